"""What a hypothesis says beyond its formula: classes in words, and for which indices it holds."""

import re
from collections.abc import Mapping, Sequence

from vscheck.expressions.terms import Term, apply, join, variable
from vscheck.reading.latex.atoms import Row, atoms_in
from vscheck.reading.latex.conditions import Conditions
from vscheck.reading.latex.past import conditional_means
from vscheck.reading.latex.ranges import (
    first_value,
    free_indices,
    is_about_one_term,
    is_bound_on,
    with_values,
)
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.usage import Usage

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
            written = with_values(part, others[1:])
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


def particular_indices(hypotheses: Sequence[Row], own: Usage) -> frozenset[str]:
    """The subscripts that nothing varies, and that the hypotheses set beside a number: μ_i beside μ_1."""
    scripts = {(atom.text, shown(atom.sub)) for row in hypotheses for atom in atoms_in(row) if atom.sub}
    numbered = {letter for letter, script in scripts if script.isdigit()}
    letters = {script for letter, script in scripts if letter in numbered and script in ("i", "j", "a")}
    return frozenset(letters - own.indices - own.bare)
