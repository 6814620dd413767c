"""Hypotheses for all points x. A proof takes them at a few points, and a counterexample has quadratics."""

from collections.abc import Iterator, Sequence
from itertools import product

from vscheck.expressions.terms import BINDERS, EXPECTATIONS, Term, apply, call, join, variable
from vscheck.reading.latex.atoms import MathAtom, stem
from vscheck.reading.latex.binders import is_least
from vscheck.reading.latex.doubts import lone_points
from vscheck.reading.latex.quadratics import Quadratics
from vscheck.reading.latex.ranges import comparisons, free_indices
from vscheck.reading.latex.scope import Provenance
from vscheck.reading.latex.sorts import Sorting
from vscheck.reading.latex.tokens import NotRead

_MOST_POINTS = 8


def at_the_points(scope: Sorting, fact: Term, goal: Term, facts: Sequence[Term]) -> Term:
    """With what it says for all x also at each point where the link or a hypothesis takes its functions."""
    parts, whole = list(fact.parts("and")), join("and", [goal, *facts])
    for formula, names in scope.general:
        # A mean that holds at each fixed point need not hold at a random one.
        is_plain = all(part.op not in (*EXPECTATIONS, *BINDERS) for part in formula.walk())
        if is_plain and _is_in(formula, fact) and not _has_dependents(scope, formula, names, facts):
            parts += _instances(scope, formula, names, whole)
    return join("and", list(dict.fromkeys(parts))) if scope.general else fact


def _instances(scope: Sorting, formula: Term, names: Sequence[str], whole: Term) -> Iterator[Term]:
    uses = (x for x in whole.walk() if x.op in ("call", "grad", "minimum") and x.value in _functions(formula))
    points = list(dict.fromkeys(use.args[0] for use in uses))[: _MOST_POINTS // len(names)]
    choices = ([x for x in points if scope.is_vector(x) == scope.is_vector(variable(n))] for n in names)
    return (formula.substitute(dict(zip(names, each, strict=True))) for each in product(*choices))


def with_a_minimum(scope: Sorting, fact: Term) -> Term:
    """A special case of f(xₜ) ≥ c at each step, which holds wherever the iterates go: f has a minimum."""
    low, high = fact.args[:: -1 if fact.op == "ge" else 1] if fact.op in ("le", "ge") else (fact, fact)
    is_bound = high.op == "call" and high.value.endswith("(") and bool(free_indices(high))
    if not is_bound or free_indices(low) or scope.origins[high.value].hidden:
        return fact
    name = "argmin_{" + high.value[:-1] + "}"
    scope.origins.setdefault(name, Provenance(MathAtom("name", name, 0)))
    scope.found.vectors.add(name)
    least = apply("le", low, call(high.value, variable(name)))
    return apply("and", is_least(variable(name), high.value), least)


def of_a_round(scope: Sorting) -> set[str]:
    """The letters of the functions that have an index, as f_t has."""
    functions = (origin for name, origin in scope.origins.items() if name.endswith("("))
    heads = {atom.head for atom, hidden in functions if atom and any(map(scope.is_index, hidden))}
    return scope.found.per_round | heads


def for_all_points(scope: Sorting, goal: Term, facts: Sequence[Term]) -> list[tuple[Term, list[str]]]:
    """What is given for all x, or may be meant so, with the names of the points."""
    parts = [part for fact in facts for part in fact.parts("and")]
    stated = {part for formula, _ in scope.general for part in formula.parts("and")}
    lone = {part: [x for _, x in lone_points(part, goal, parts)] for part in parts if part not in stated}
    return [*scope.general, *((part, list(dict.fromkeys(names))) for part, names in lone.items() if names)]


def as_quadratics(scope: Sorting, goal: Term, facts: Sequence[Term]) -> list[Term]:
    """The goal and the facts, where the functions of those hypotheses and of the rounds are quadratic."""
    general = for_all_points(scope, goal, facts)
    functions = {name for formula, _ in general for name in _functions(formula)}
    quadratics, met = Quadratics(scope, functions, [*facts, *scope.implied]), dict[Term, Term]()
    for formula, (point, *more) in general:
        if more or _has_dependents(scope, formula, [point], facts):
            raise NotRead("more than one point varies in it", 0)
        met |= {x: quadratics.everywhere(quadratics.term(x), variable(point)) for x in formula.parts("and")}
    implied, scope.implied = scope.implied, {}
    scope.implied |= dict.fromkeys(map(quadratics.hypothesis, implied))
    parts = ([met.get(x) or quadratics.hypothesis(x) for x in fact.parts("and")] for fact in facts)
    return [quadratics.term(goal), *(join("and", each) for each in parts)]


def _functions(formula: Term) -> set[str]:
    return {name for name in formula.functions if name.endswith("(")}


def _is_in(formula: Term, fact: Term) -> bool:
    return {*formula.parts("and")} <= {*fact.parts("and")}


def _has_dependents(scope: Sorting, formula: Term, points: Sequence[str], facts: Sequence[Term]) -> bool:
    """Whether a name in it may change with a point, as x⁺ does with x, and the g of g = ∇f(x)."""
    names = set(formula.names).difference(points)
    others = comparisons(join("and", [fact for fact in facts if not _is_in(formula, fact)]))
    ties = (each for each in others if each.op == "eq" and not set(points).isdisjoint(each.names))
    return (
        any("⋆" not in name and "_" not in name and stem(name) in map(stem, points) for name in names)
        or any(names.intersection(each.names) for each in ties)
        or any(scope.hides(formula, point) for point in points)
    )
