"""Hands a step to the scalar checker, with each sum and each observable as an unknown of its own.

Sums are first put in a normal form, which is all that the kernel knows of them: they are linear,
Σᵢ 1 is the number of examples, and the order of summation is free.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import sympy
from sympy import Add, Basic, Expr, Mul, Symbol
from sympy.logic.boolalg import Boolean

from vscheck.checker import (
    Certificate,
    Entailment,
    InvalidCertificate,
    Ruling,
    check_entailment,
    check_statement,
)
from vscheck.checker.kernel.syntax import atoms_of, fresh, require_range
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.expressions.language import Index, Total, is_observable, substitute

Question = Entailment | Statement
Proposer = Callable[[Question, float], Certificate | None]
"""Offers a certificate, with so much effort. It may be a prover or a saved report, and is not trusted."""

HIGHEST_POWER = 4
"""Beyond this, a power under a sum is not multiplied out, and nested sums are not reordered."""


@cache
def normal(node: Basic) -> Basic:
    """The same formula, with every sum over a single product whose factors all depend on its indices."""
    if not node.has(Total) or is_observable(node):
        return node
    if isinstance(node, Total):
        require_range(node)
        terms = _multiplied_out(normal(node.body), node.index)
        return Add(*(outside * _product_sum(node.index, inside) for outside, inside in terms))
    return node.func(*map(normal, node.args))


def _multiplied_out(body: Expr, index: Index) -> list[tuple[Expr, Expr]]:
    """The body as a sum of products, each split into what is free of the index and what is not."""
    if index not in body.free_symbols:
        return [(body, sympy.S.One)]
    if body.is_Add:
        return [term for part in body.args for term in _multiplied_out(part, index)]
    factors = _factors(body)
    if len(factors) == 1:
        return [(sympy.S.One, body)]
    choices = itertools.product(*(_multiplied_out(factor, index) for factor in factors))
    return [(Mul(*(term[0] for term in terms)), Mul(*(term[1] for term in terms))) for terms in choices]


def _factors(product: Expr) -> list[Expr]:
    factors = []
    for factor in Mul.make_args(product):
        is_repeated = factor.is_Pow and factor.exp.is_Integer and 1 < factor.exp <= HIGHEST_POWER
        factors += [factor.base] * int(factor.exp) if is_repeated else [factor]
    return factors


def _product_sum(index: Index, product: Expr) -> Expr:
    """Σ of a product, with the sums among its factors pulled out and the indices in a standard order."""
    if index not in product.free_symbols:
        return index.size * product
    indices, factors = [index], []
    for factor in _factors(product):
        while isinstance(factor, Total):
            indices.append(fresh(factor.index, product.free_symbols | set(indices)))
            factor = substitute(factor.body, {factor.index: indices[-1]})
        factors.append(factor)
    body = Mul(*factors)

    def nested(order: tuple[Index, ...]) -> Expr:
        names = {old: fresh(old.renamed(f"#{place}"), body.free_symbols) for place, old in enumerate(order)}
        result = substitute(body, names)
        for name in names.values():
            result = Total(name, result)
        return result

    orders = itertools.permutations(indices) if len(indices) <= HIGHEST_POWER else [tuple(indices)]
    return min(map(nested, orders), key=str)


def unknowns_in(formulas: Iterable[Basic]) -> dict[Basic, Symbol]:
    """A variable for each unknown. Its name depends on these formulas alone, so that replay finds it."""
    names: dict[str, Basic] = {}
    for atom in dict.fromkeys(atom for formula in formulas for atom in atoms_of(formula)):
        name = _name(atom)
        while name in names:
            name += "_"
        names[name] = atom
    return {atom: _variable(name, bool(atom.is_Symbol and atom.is_integer)) for name, atom in names.items()}


def scalar(formulas: Sequence[Boolean]) -> list[Boolean]:
    """Normal formulas over plain variables. Different unknowns never share a variable."""
    variables = unknowns_in(formulas)
    return [_over(each, tuple(map(variables.get, atoms_of(each)))) for each in formulas]


@cache
def _name(atom: Basic) -> str:
    return "v_" + re.sub(r"[^0-9A-Za-z]+", "_", str(atom))


@cache
def _variable(name: str, is_integer: bool) -> Symbol:
    return Symbol(name, integer=True) if is_integer else Symbol(name, real=True)


@cache
def _over(node: Basic, variables: tuple[Symbol, ...]) -> Basic:
    """The node, with these variables for its unknowns in turn."""
    if atoms_of(node) == (node,):
        return variables[0] if isinstance(node, Expr) else variables[0] > 0
    named = dict(zip(atoms_of(node), variables, strict=True))
    parts = [_over(each, tuple(map(named.get, atoms_of(each)))) for each in node.args]
    if isinstance(node, sympy.Rel):
        return node.func(*parts, evaluate=False)
    return node.func(*parts) if parts else node


class ScalarSteps:
    """The scalar steps of one proof. A certificate counts only once the checker has verified it."""

    def __init__(self, propose: Proposer) -> None:
        self._propose = propose
        self.certificates: dict[Question, Certificate] = {}
        self.obligations: dict[str, None] = {}

    def shows(self, hypotheses: Iterable[Boolean], goal: Boolean, effort: float = 1) -> bool:
        """Whether the goal follows. Every term is known to have a value."""
        step = _entailment(tuple(each for each in dict.fromkeys(hypotheses) if each != sympy.true), goal)
        return self._verified(step, effort) is not None

    def ruling(self, statement: Statement, effort: float = 1) -> Ruling | None:
        return self._verified(statement, effort)

    def _verified(self, question: Question, effort: float) -> Ruling | None:
        certificate = self._propose(question, effort)
        ruling = None if certificate is None else _ruling(question, certificate)
        if certificate is not None and ruling is not None:
            self.certificates[question] = certificate
            self.obligations |= {each.smtlib: None for each in ruling.obligations}
        return ruling


@cache
def _entailment(hypotheses: tuple[Boolean, ...], goal: Boolean) -> Entailment:
    *given, wanted = scalar([*hypotheses, goal])
    return Entailment.of(given, wanted, assume_defined=True)


@cache
def _ruling(question: Question, certificate: Certificate) -> Ruling | None:
    try:
        if isinstance(question, Statement):
            return check_statement(question, certificate)
        return Ruling(Verdict.PROVED, obligations=check_entailment(question, certificate))
    except InvalidCertificate:
        return None
