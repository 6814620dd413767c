"""What the rules need to know of a formula's shape. Nothing here proves anything."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise

import sympy
from sympy import And, Basic, Eq, Expr, Implies, Ne, Not, Or, Symbol
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from vscheck.expressions.functions import Q
from vscheck.expressions.language import (
    Binder,
    ForAll,
    Index,
    Limit,
    Meaning,
    Total,
    is_observable,
    observables_in,
    substitute,
    t,
)


class ProofError(Exception):
    """A rule does not apply, or a step does not follow."""


class Witness(sympy.Dummy):  # type: ignore[misc]
    """A value that a fact says exists. It may depend on the data."""

    __slots__ = ()


def free_indices(*nodes: Basic) -> set[Index]:
    return {symbol for node in nodes for symbol in node.free_symbols if isinstance(symbol, Index)}


def fresh(index: Index, taken: frozenset[Symbol] | set[Symbol]) -> Index:
    while index in taken:
        index = index.renamed(index.name + "′")
    return index


def put(node: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """`substitute`, for values that may be any terms."""
    return _put(node, tuple(values.items())) if values else node


@cache
def _put(node: Basic, pairs: tuple[tuple[Symbol, Expr], ...]) -> Basic:
    values = dict(pairs)
    for symbol, value in values.items():
        if _sums_cases(value) and any(symbol in case.cond.free_symbols for case in node.atoms(ExprCondPair)):
            raise ProofError(f"cannot put {value} in the condition of a case: name it with let")
    for power in _powers(node):
        if not power.free_symbols.isdisjoint(values) and _loses_values(substitute(power, values)):
            raise ProofError(f"SymPy would rewrite {power[0] ** power[1]} there: name its base with let")
    return substitute(node, values)


@cache
def _powers(node: Basic) -> list[sympy.Tuple]:
    return [sympy.Tuple(*each.args) for each in node.atoms(sympy.Pow) if not each.exp.is_Integer]


def _loses_values(power: sympy.Tuple) -> bool:
    """SymPy writes √(xy²) as √x·|y| and 0⁻ᵐ as ∞ᵐ, which lack values that the originals have."""
    base, exponent = power
    if base == 0:
        return not exponent.is_number and (base**exponent).has(sympy.zoo)
    may_vanish = (each.is_zero is None and (each.is_nonnegative or each.is_nonpositive) for each in base.args)
    return base.is_Mul and not (base.is_nonnegative or exponent.is_integer) and any(may_vanish)


def defined_as(term: Expr) -> Expr:
    return put(term.meaning.definition, dict(zip(term.meaning.indices, term.args, strict=True)))


def _sums_cases(node: Basic) -> bool:
    """In a case's condition, SymPy would lift such inner cases out of their sum, and so free its index."""
    return any(each.has(sympy.Piecewise) for each in node.atoms(Binder))


def conjuncts(formula: Boolean) -> tuple[Boolean, ...]:
    return formula.args if isinstance(formula, And) else (formula,)


@cache
def opened(formula: Boolean) -> Boolean:
    """The formula without its outer `for_all`s. Their indices become free, and apart from those that were."""

    def open_up(part: Boolean, taken: frozenset[Symbol]) -> Boolean:
        if not part.has(ForAll):
            return part
        if isinstance(part, ForAll):
            index = fresh(part.index, taken)
            body = part.body if index == part.index else substitute(part.body, {part.index: index})
            return open_up(body, taken | {index})
        if isinstance(part, And):
            return And(*(open_up(each, taken) for each in part.args))
        if isinstance(part, Implies):  # SymPy would make A ⇒ A true, even where A has no value.
            return Implies(part.args[0], open_up(part.args[1], taken), evaluate=False)
        return part

    return open_up(formula, frozenset(formula.free_symbols))


def is_step(term: Expr) -> bool:
    """Whether a term is plainly a step: a sum of steps and whole numbers."""
    return all(
        (part.is_Integer and part >= 0) or (isinstance(part, Index) and part.counts_steps)
        for part in sympy.Add.make_args(term)
    )


def in_range(index: Index, term: Expr) -> Boolean:
    """The condition for a term to be a value of the index."""
    if index.role != "choice" and not term.is_integer:
        raise ProofError(f"{term} stands for the index {index}, and is not known to be a whole number")
    if is_step(term) if index.counts_steps else isinstance(term, Index) and term.renamed(index.name) == index:
        return sympy.true
    return index.contains(term)


_TOTAL = (
    *(sympy.Add, sympy.Mul, sympy.exp, sympy.Abs, sympy.Min, sympy.Max, sympy.floor, sympy.ceiling, Q),
    *(sympy.Rel, sympy.logic.boolalg.BooleanFunction, sympy.Tuple),
)


def _own_conditions(node: Basic) -> Iterator[Boolean]:
    if node in (sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I):
        yield sympy.false
    elif isinstance(node, Limit):
        raise ProofError(f"no fact in use says that the limit of {node.body} exists")
    elif isinstance(node, sympy.log) and len(node.args) == 1:
        yield node.args[0] > 0
    elif isinstance(node, sympy.Pow):
        base, power = node.args
        if_whole = Ne(base, 0) | (power >= 0)
        if power.is_integer:
            yield if_whole
        else:  # A symbol in the exponent may yet be given a whole value.
            is_whole = Eq(sympy.floor(power), power)
            yield (base >= 0 if power.is_positive else base > 0) | (is_whole & if_whole)
    elif is_observable(node):
        yield from map(in_range, node.meaning.indices, node.args)
    elif node.args and not isinstance(node, _TOTAL):
        raise ProofError(f"the kernel does not know where {node} has a value")


@cache
def conditions(node: Basic) -> tuple[Boolean, ...]:
    """What is enough for every term to have a value, innermost first."""
    found: list[Boolean] = []
    if isinstance(node, Binder) and not isinstance(node, Limit):
        require_range(node)
        found += [ForAll(node.index, each) for each in conditions(node.body)]
    elif isinstance(node, Implies):
        guard, body = node.args
        found += [*conditions(guard), *(Implies(guard, each) for each in conditions(body))]
    elif isinstance(node, sympy.Piecewise):
        earlier = sympy.false
        for value, case in node.args:
            found += [Implies(Not(earlier), each) for each in conditions(case)]
            found += [Implies(And(Not(earlier), case), each) for each in conditions(value)]
            earlier = Or(earlier, case)
        found.append(earlier)
    else:
        own = list(_own_conditions(node))
        found += [*(each for argument in node.args for each in conditions(argument)), *own]
    return tuple(dict.fromkeys(each for each in found if each != sympy.true))


def require_range(binder: Binder) -> None:
    if not isinstance(binder.index, Index):
        raise ProofError(f"only an index can be bound, and {binder.index} is not one")
    if isinstance(binder, Total) and binder.index.role != "example":
        raise ProofError(f"a total ranges over examples, and {binder.index} does not")


def formulas_of(meaning: Meaning) -> tuple[Expr, ...]:
    """An observable's definition, or its first value and its next."""
    return meaning.recurrence or (() if meaning.definition is None else (meaning.definition,))


def meanings_in(*nodes: Basic) -> dict[Meaning, None]:
    """The observables in some expressions and, in turn, in their definitions."""
    found: dict[Meaning, None] = {}
    pending = list(nodes)
    while pending:
        for term in observables_in(pending.pop()):
            if term.meaning not in found:
                found[term.meaning] = None
                pending += formulas_of(term.meaning)
    return found


@cache
def require_well_founded(meaning: Meaning) -> None:
    """A recurrence may look only backwards, since x(t + 1) = x(t + 1) + 1 would prove anything."""
    assert meaning.recurrence is not None

    def looks_back(node: Basic, allowed: bool) -> bool:
        if is_observable(node) and meaning in meanings_in(node.func(*node.meaning.indices)):
            if node.meaning.definition is not None:
                inner = looks_back(defined_as(node), allowed)
            else:
                lag = t - node.args[-1]
                inner = allowed and lag.is_Integer and lag >= 0
            if not inner:
                return False
        allowed &= not (isinstance(node, Binder) and node.index == t)
        return all(looks_back(argument, allowed) for argument in node.args)

    first, following = meaning.recurrence
    own = set(meaning.indices)
    if free_indices(first) - (own - {t}) or free_indices(following) - own:
        raise ProofError(f"the recurrence of {meaning.name} uses an index that it may not")
    if not (looks_back(first, False) and looks_back(following, True)):
        raise ProofError(f"the recurrence of {meaning.name} is circular")


@cache
def unfolded(node: Basic, meanings: frozenset[Meaning]) -> Basic:
    """Replace these observables by their definitions, and by their recurrences at 0 and at a step plus 1."""
    if not any(term.meaning in meanings for term in observables_in(node)):
        return node
    parts = [unfolded(argument, meanings) for argument in node.args]
    if isinstance(node, ExprCondPair) and _sums_cases(parts[1]):
        raise ProofError(f"cannot unfold under the sum in the condition {node.cond}: name the sum with let")
    node = node.func(*parts)
    if not is_observable(node) or node.meaning not in meanings:
        return node
    if node.meaning.recurrence is None:
        return unfolded(defined_as(node), meanings)
    (first, following), (*others, step) = node.meaning.recurrence, node.args
    if step != 0 and not is_step(step - 1):
        return node
    values = dict(zip(node.meaning.indices, (*others, step - 1), strict=True))
    return unfolded(put(first if step == 0 else following, values), meanings)


def require_distinct_names(*nodes: Basic) -> None:
    """A reader, a model and `--set` all go by names, so a claim cannot have two things under one."""
    meanings = meanings_in(*nodes)
    everything = [*nodes, *(each for meaning in meanings for each in formulas_of(meaning))]
    everything += [index.size for node in everything for index in node.atoms(Index)]
    symbols = {each for node in everything for each in node.free_symbols if not isinstance(each, Index)}
    for kind, things in (("symbols", symbols), ("observables", meanings)):
        names = sorted(each.name for each in things)
        if repeated := [name for name, following in pairwise(names) if name == following]:
            raise ProofError(f"two different {kind} are named {repeated[0]}: make it once, and import it")


def is_generic(term: Expr) -> bool:
    """Whether an observable's arguments are distinct indices that take all of their values."""
    pairs = zip(term.meaning.indices, term.args, strict=True)
    whole = all(isinstance(given, Index) and given.renamed(own.name) == own for own, given in pairs)
    return whole and len(set(term.args)) == len(term.args)


def valued_everywhere(formula: Boolean) -> Iterator[Meaning]:
    """The observables that must have a value at all indices, if an opened formula holds at all indices."""
    for part in conjuncts(formula):
        if isinstance(part, sympy.Rel) and not part.has(sympy.Piecewise):
            yield from (term.meaning for term in atoms_of(part) if is_observable(term) and is_generic(term))


@cache
def atoms_of(node: Basic) -> tuple[Basic, ...]:
    """What arithmetic sees as unknowns: symbols, observables, and anything under a binder."""
    if node.is_Symbol or is_observable(node) or isinstance(node, Binder):
        return (node,)
    return tuple(dict.fromkeys(atom for argument in node.args for atom in atoms_of(argument)))


def is_linear(node: Basic) -> bool:
    """Whether a formula is linear in its symbols, but for absolute values, and mentions no data."""
    if node.is_Mul:
        return sum(not factor.is_number for factor in node.args) <= 1 and all(map(is_linear, node.args))
    if isinstance(node, sympy.Rel | sympy.Add | sympy.Abs):
        return all(map(is_linear, node.args))
    return bool(isinstance(node, Expr) and (node.is_Symbol or (node.is_number and not atoms_of(node))))
