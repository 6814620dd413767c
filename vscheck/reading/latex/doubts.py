"""Where a formula that was read may still mean something else."""

import re
from collections.abc import Iterator, Sequence

from vscheck.expressions.terms import EXPECTATIONS, Term, join
from vscheck.reading.latex.atoms import stem
from vscheck.reading.latex.ranges import comparisons
from vscheck.reading.latex.scope import spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.sorts import Sorting
from vscheck.reading.names import HALF_STEP, every_name

_MATRIX_LETTERS = frozenset("AHPQSUVWXYZΣΛΦΓ")
_OF_MATRICES = ("eq", "add", "neg", "mul", "div", "pow", "exp", "log", "sum", "prod")
_MEMBER = re.compile(r"(.+)_[ijknst]")


def commuting(scope: Sorting, goal: Term, known: set[str]) -> list[str]:
    """The capitals that an equation multiplies with each other, if nothing shows them to be numbers."""

    def capitals(term: Term) -> dict[str, str]:
        if term.op in _OF_MATRICES:
            return {name: letter for each in term.args for name, letter in capitals(each).items()}
        atom = scope.origins[term.value].atom if term.value in scope.origins else None
        if atom is None or term.value in known or not scope.is_loose_capital(term):
            return {}
        return {shown([atom]): stem(atom.text)}

    def products(term: Term) -> Iterator[dict[str, str]]:
        if term.op in ("mul", "pow", "exp", "log"):
            factors = list(filter(None, map(capitals, term.args)))
            yield from [capitals(term)] if term.op != "mul" or len(factors) > 1 else []
        for argument in term.args if term.op in _OF_MATRICES else ():
            yield from products(argument)

    if goal.op != "eq" or any(part.op in EXPECTATIONS for part in goal.walk()):
        return []
    mixed = (own for own in products(goal) if len(own) > 1 and not _MATRIX_LETTERS.isdisjoint(own.values()))
    return list(dict.fromkeys(name for own in mixed for name in own))


def bearing_on(scope: Sorting, goal: Term, hypotheses: Sequence[Term]) -> set[str]:
    """The names of the goal, and of each hypothesis that a chain of shared letters ties to it."""

    def letters(term: Term) -> set[str]:
        names = {*term.names, *term.functions, *term.sets}
        origins = [scope.origins[name] for name in names if name in scope.origins]
        own = (each for atom, hidden in origins for each in (*hidden, *([atom.text] if atom else [])))
        return names | {spelled(stem(each)) for each in own}

    reached, pool = letters(goal), [letters(part) for fact in hypotheses for part in fact.parts("and")]
    while joined := [each for each in pool if each & reached and not each <= reached]:
        reached = reached.union(*joined)
    return reached


def meant_for_all(goal: Term, hypotheses: Sequence[Term]) -> Iterator[str]:
    """Hypotheses that bear on the goal only if a letter in them stands for any point or any index.

    So ‖∇f(x)‖ ≤ G is probably meant for every x, if x occurs nowhere else.
    """
    for hypothesis in hypotheses:
        lone = _lone_names(hypothesis, goal, hypotheses)
        for function, point in lone_points(hypothesis, goal, hypotheses):
            yield f"what is given of {function}{point}) may be meant for every {point}"
        for member in filter(None, map(_MEMBER.fullmatch, sorted(lone))):
            stated = every_name(join("and", list(hypotheses)))
            if any(
                re.fullmatch(rf"{re.escape(member[1])}_(\d+|[a-zA-Z])", n)
                for n in set(goal.names) - set(stated)
            ):
                yield f"what is given of {member[0]} may be meant for every {member[0][-1]}"
    for letter in "ija":  # What is given of the arm i may be meant of the arm 2 as well.
        own = {name for each in hypotheses if _has_member(each, letter) for name in each.names}
        for family, _, script in (name.rpartition("_") for name in goal.names if name not in own):
            if f"{family}_{letter}" in own and script.isalnum():
                yield f"what is given of {family}_{letter} may be meant for every {letter}"


def meant_for_half_steps(formulas: Sequence[Term]) -> Iterator[str]:
    """A bound on each gₜ may be meant of g_{t+1/2} too. The goal comes first among the formulas."""
    stated = comparisons(join("and", list(formulas[1:])))
    bounded = {name for each in stated if each.op != "eq" for name in each.functions}
    for name in join("and", list(formulas)).functions:
        if name.endswith(HALF_STEP) and name not in bounded and name.removesuffix(HALF_STEP) in bounded:
            yield f"what is given of {name.removesuffix(HALF_STEP)[:-1]} may be meant of its half steps too"


def _lone_names(hypothesis: Term, goal: Term, hypotheses: Sequence[Term]) -> set[str]:
    others = join("and", [goal, *(each for each in hypotheses if each is not hypothesis)])
    return set(hypothesis.names).difference(every_name(others))


def lone_points(hypothesis: Term, goal: Term, hypotheses: Sequence[Term]) -> Iterator[tuple[str, str]]:
    """Each function of the goal that the hypothesis takes at a point which occurs nowhere else, with it."""
    functions = {part.value for part in goal.walk() if part.op in ("call", "grad")}
    lone = _lone_names(hypothesis, goal, hypotheses)
    # An update such as y = x − ∇f(x) is about one x.
    is_update = hypothesis.op == "eq" and any(x.op == "var" and x.value not in lone for x in hypothesis.args)
    for part in hypothesis.walk():
        is_value = part.op in ("call", "grad") and part.value in functions and part.value.endswith("(")
        point = part.args[0].value if is_value and part.args[0].op == "var" else ""
        if point in lone and stem(point) == point and "_" not in point and not is_update:
            yield part.value, point


def _has_member(formula: Term, letter: str) -> bool:
    return any(name.endswith(f"_{letter}") for name in formula.names)
