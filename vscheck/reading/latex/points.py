"""Hypotheses for all points x. A proof takes them at a few points, and a counterexample has quadratics."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from vscheck.expressions.terms import BINDERS, EXPECTATIONS, Term, apply, call, join, variable
from vscheck.reading.latex.atoms import MathAtom, stem
from vscheck.reading.latex.binders import is_least
from vscheck.reading.latex.curvature import class_of
from vscheck.reading.latex.doubts import lone_points
from vscheck.reading.latex.quadratics import Quadratics, is_of_differences
from vscheck.reading.latex.ranges import comparisons, free_indices
from vscheck.reading.latex.scope import Provenance
from vscheck.reading.latex.sorts import Sorting
from vscheck.reading.latex.tokens import NotRead

_MOST_POINTS = 8
_FIXED = re.compile(r"⋆|_(\d+|[ijkntKNT])$")  # As x⋆, x₀ and xₜ are, whatever x is.


def at_the_points(scope: Sorting, fact: Term, goal: Term, facts: Sequence[Term]) -> Term:
    """With what it says for all x also at each point where the link or a hypothesis takes its functions."""
    parts, whole = list(fact.parts("and")), join("and", [goal, *facts])
    for formula, names in scope.general:
        # A mean that holds at each fixed point need not hold at a random one.
        is_plain = all(part.op not in (*EXPECTATIONS, *BINDERS) for part in formula.walk())
        if is_plain and _is_in(formula, fact) and not _has_dependents(scope, formula, names, facts):
            parts += _instances(scope, formula, names, whole)
            parts += filter(None, [class_of(formula, names[0], whole.parts("and")[len(goal.parts("and")) :])])
    return join("and", list(dict.fromkeys(parts))) if scope.general else fact


def _instances(scope: Sorting, formula: Term, names: Sequence[str], whole: Term) -> Iterator[Term]:
    uses = (x for x in whole.walk() if x.op in ("call", "grad", "minimum") and x.value in _functions(formula))
    taken = dict.fromkeys(use.args[0] for use in uses)
    points = [x for x in taken if not names[1:] or x.value not in names][: _MOST_POINTS // len(names)]
    if len(names) == 1 and formula.op in ("le", "ge") and all(p.op != "grad" for p in formula.walk()):
        points += _after_a_step(_functions(formula), whole)
    choices = ([x for x in points if scope.is_vector(x) == scope.is_vector(variable(n))] for n in names)
    distinct: Iterable[tuple[Term, ...]] = (x for x in product(*choices) if len(set(x)) == len(x))
    if len(names) == 2 and is_of_differences(formula, *names):  # The other order mostly says the same.
        distinct = (pair for pair in distinct if points.index(pair[0]) < points.index(pair[1]))
    for each in distinct:
        instance = formula.substitute(dict(zip(names, each, strict=True)))
        is_lipschitz = names[1:] and instance.op == "le" and instance.args[0].op == "norm"
        yield apply("le", *(side**2 for side in instance.args)) if is_lipschitz else instance


def _after_a_step(functions: set[str], whole: Term) -> list[Term]:
    """A lower bound at x − ∇f(x)/L bounds the gradient of a smooth f at x, for the first such x."""
    smooth = {x.value: x.args[0] for x in whole.parts("and") if x.op == "smooth" and len(x.args) == 1}
    slopes = (x for x in whole.walk() if x.op == "grad" and x.value in functions.intersection(smooth))
    return [slope.args[0] - slope / smooth[slope.value] for slope in islice(slopes, 1)]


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
        if more[1:] or _has_dependents(scope, formula, [point, *more], facts):
            raise NotRead("too many points vary in it", 0)
        for part in formula.parts("and"):
            plain = quadratics.of_a_difference(part, point, *more) if more else quadratics.term(part)
            met[part] = quadratics.everywhere(plain, variable(point))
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
    stated = (part for other, _ in scope.general for part in other.parts("and"))
    general = {
        part for part in stated if all(side.op != "var" for side in part.args)
    }  # These define no name.
    own = (fact for fact in facts if not _is_in(formula, fact))
    others = comparisons(
        join("and", [part for fact in own for part in fact.parts("and") if part not in general])
    )
    ties = (each for each in others if each.op == "eq" and not set(points).isdisjoint(each.names))
    return (
        any(not _FIXED.search(name) and stem(name.partition("_")[0]) in map(stem, points) for name in names)
        or any(names.intersection(each.names) for each in ties)
        or any(scope.hides(formula, point) for point in points)
    )
