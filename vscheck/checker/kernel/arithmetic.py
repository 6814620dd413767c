"""Hands a step to the scalar prover, with each sum and each observable as an unknown of its own.

Sums are first put in a normal form, which is all that the kernel knows of them: they are linear,
Σᵢ 1 is the number of examples, and the order of summation is free.
"""

import itertools
import re
from functools import cache

import sympy
from sympy import Add, Basic, Expr, Mul, Symbol
from sympy.logic.boolalg import Boolean

from vscheck import prover
from vscheck.checker.kernel.syntax import fresh, require_range
from vscheck.claims.verdicts import Verdict
from vscheck.expressions.language import Binder, Index, Total, is_observable, substitute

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


_named: dict[str, Basic] = {}


@cache
def scalar(node: Basic) -> Basic:
    """A normal formula over plain variables. Different unknowns never share a variable."""
    if node.is_Symbol or is_observable(node) or isinstance(node, Binder):
        name = "v_" + re.sub(r"[^0-9A-Za-z]+", "_", str(node))
        while _named.setdefault(name, node) != node:
            name += "_"
        variable = (
            Symbol(name, integer=True) if node.is_Symbol and node.is_integer else Symbol(name, real=True)
        )
        return variable if isinstance(node, Expr) else variable > 0
    if isinstance(node, sympy.Rel):
        return node.func(*map(scalar, node.args), evaluate=False)
    return node.func(*map(scalar, node.args)) if node.args else node


@cache
def obligations(hypotheses: tuple[Boolean, ...], goal: Boolean) -> tuple[str, ...] | None:
    """The solver's problems that show the goal to follow, or None. Every term is known to have a value."""
    decision = prover.entails([scalar(each) for each in hypotheses], scalar(goal), assume_defined=True)
    return tuple(each.smtlib for each in decision.obligations) if decision.verdict == Verdict.PROVED else None
