"""What a hypothesis says beyond its formula: classes in words, and for which indices it holds."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

from vscheck.expressions.terms import BINDERS, EXPECTATIONS, Term, apply, join, variable
from vscheck.reading.latex.atoms import Row, atoms_in, stem
from vscheck.reading.latex.conditions import Conditions
from vscheck.reading.latex.doubts import lone_points
from vscheck.reading.latex.past import conditional_means
from vscheck.reading.latex.quadratics import Quadratics
from vscheck.reading.latex.ranges import (
    comparisons,
    first_value,
    free_indices,
    is_about_one_term,
    is_bound_on,
    with_values,
)
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import Usage

_MOST_POINTS = 8
_CLASS = re.compile(
    r"\s*(?:convex|(?P<constant>[^\s-]+)\s*-\s*(?P<kind>smooth|[Ll]ipschitz|strongly +convex))[\s.]*"
)


def with_classes(text: str) -> str:
    r"""A hypothesis in words, with the words of plain text.

    >>> print(with_classes(r"f \text{ is convex and } L\text{-smooth}"))
    convex(f), smooth(f, L)
    """
    found = re.fullmatch(r"\s*([^\s{}]+)\s*(\\text\{.*)", text)
    words = re.sub(r"\\text\{([^{}]*)\}", r" \1 ", found[2]).replace("$", " ") if found else ""
    parts = [_CLASS.fullmatch(each) for each in re.split(r"\band\b|,", re.sub(r"^\s*is\b", "", words))]
    if not found or not all(parts):
        return text
    kinds = ((part["kind"] or "convex", part["constant"]) for part in parts if part)
    return ", ".join(
        f"{'_'.join(kind.lower().split())}({found[1]}{f', {size}' if size else ''})" for kind, size in kinds
    )


def universal(
    scope: Conditions, fact: Term, firsts: Mapping[str, int], others: Sequence[Term], is_one_step: bool
) -> Term:
    """A free index in a hypothesis is universal. `others` has the goal, and then all the hypotheses.

    Given the past of one step, a conditional expectation is known at that step only.
    """
    parts, stated = [], fact.parts("and") if free_indices(fact) else [fact]
    for part in stated:
        indices = free_indices(part)
        # A range beside it limits an index, and so does any s ≤ t that goes with a_s ≤ a_t.
        ties = (each for each in others[1:] if len(each.names) > 1 and set(each.names) <= set(indices))
        ranges = list(dict.fromkeys((*stated, *ties)))
        for index in reversed(indices):
            if is_about_one_term(part, index, others):
                continue
            is_conditional = is_one_step and index in scope.conditioned and conditional_means(part)
            if name := scope.hides(part, index) or (is_conditional and "an expectation"):
                scope.caveats[f"what is given of {name.rstrip('_^({')} is taken at one {index} only"] = None
                continue
            written = with_values(with_values(part, others[1:]), others[1:])
            own, start = (first_value(each, index, firsts) for each in (part, written))
            if (guards := [each for each in ranges if is_bound_on(each, index)]) or start > own:
                ranges, start = [each for each in ranges if each not in guards], max(start, own)
                guards += [apply("ge", variable(index), start)] * bool(start)
                body = apply("implies", join("and", guards), part)
            else:
                body = scope.from_the_start(part, index, firsts)
            part = apply("for_all", variable(index), apply("ge", variable(index), 0), body)
        parts.append(part)
    return join("and", parts)


def at_the_points(scope: Conditions, fact: Term, others: Sequence[Term]) -> Term:
    """With what it says for all x also at each point where the `others` take its functions."""
    parts = list(fact.parts("and"))
    for formula, names in scope.general:
        functions = {name for name in formula.functions if name.endswith("(")}
        # A mean that holds at each fixed point need not hold at a random one.
        is_plain = all(part.op not in (*EXPECTATIONS, *BINDERS) for part in formula.walk())
        if (
            not is_plain
            or not {*formula.parts("and")} <= {*parts}
            or any(map(partial(scope.hides, formula), names))
        ):
            continue
        if any(
            _depends(name, names, [x for x in others if x != fact])
            for name in formula.names
            if name not in names
        ):
            continue
        uses = (
            x
            for x in join("and", list(others)).walk()
            if x.op in ("call", "grad", "minimum") and x.value in functions
        )
        points = list(dict.fromkeys(use.args[0] for use in uses))[: _MOST_POINTS // len(names)]
        choices = ([x for x in points if scope.is_vector(x) == scope.is_vector(variable(n))] for n in names)
        parts += (formula.substitute(dict(zip(names, each, strict=True))) for each in product(*choices))
    return join("and", list(dict.fromkeys(parts))) if scope.general else fact


def of_a_round(scope: Conditions) -> set[str]:
    """The letters of the functions that have an index, as f_t has."""
    atoms = (
        atom
        for name, (atom, hidden) in scope.origins.items()
        if name[-1] == "(" and any(map(scope.is_index, hidden))
    )
    return scope.found.per_round | {atom.head for atom in atoms if atom}


def for_all_points(scope: Conditions, goal: Term, facts: Sequence[Term]) -> list[tuple[Term, list[str]]]:
    """What is given for all x, or may be meant so, with the names of the points."""
    parts = [part for fact in facts for part in fact.parts("and")]
    stated = {part for formula, _ in scope.general for part in formula.parts("and")}
    lone = {part: [x for _, x in lone_points(part, goal, parts)] for part in parts if part not in stated}
    return [*scope.general, *((part, list(dict.fromkeys(names))) for part, names in lone.items() if names)]


def as_quadratics(scope: Conditions, goal: Term, facts: Sequence[Term]) -> list[Term]:
    """The goal and the facts, where the functions of those hypotheses and of the rounds are quadratic."""
    general = for_all_points(scope, goal, facts)
    functions = {name for formula, _ in general for name in formula.functions if name.endswith("(")}
    quadratics, met = Quadratics(scope, functions, [*facts, *scope.implied]), dict[Term, Term]()
    for formula, (point, *more) in general:
        others = [goal, *(fact for fact in facts if not {*formula.parts("and")} <= {*fact.parts("and")})]
        is_tied = any(_depends(name, [point], others) for name in formula.names if name != point)
        if more or is_tied or scope.hides(formula, point):
            raise NotRead("more than one point varies in it", 0)
        met |= {x: quadratics.everywhere(quadratics.term(x), variable(point)) for x in formula.parts("and")}
    implied, scope.implied = scope.implied, {}
    scope.implied |= dict.fromkeys(map(quadratics.hypothesis, implied))
    parts = ([met.get(x) or quadratics.hypothesis(x) for x in fact.parts("and")] for fact in facts)
    return [quadratics.term(goal), *(join("and", each) for each in parts)]


def _depends(name: str, points: Sequence[str], others: Sequence[Term]) -> bool:
    """Whether it may change with one of the points, as x⁺ does with x, and the g of g = ∇f(x)."""
    is_kin = "⋆" not in name and "_" not in name and stem(name) in map(stem, points)
    equations = (each for each in comparisons(join("and", list(others[1:]))) if each.op == "eq")
    return is_kin or any(name in each.names and not set(points).isdisjoint(each.names) for each in equations)


def particular_indices(hypotheses: Sequence[Row], own: Usage) -> frozenset[str]:
    """The subscripts that nothing varies, and that the hypotheses set beside a number: μ_i beside μ_1."""
    scripts = {(atom.text, shown(atom.sub)) for row in hypotheses for atom in atoms_in(row) if atom.sub}
    numbered = {letter for letter, script in scripts if script.isdigit()}
    letters = {script for letter, script in scripts if letter in numbered and script in ("i", "j", "a")}
    return frozenset(letters - own.indices - own.bare)
