"""Hands a problem that is not scalar to the methods for its layers: sequences, expectations and vectors.

A method is a function of a problem, a budget and `rest`. It gives None at once if the problem lacks its
layer. Otherwise it takes the layer off, and calls `rest` on what is left, which tries the later methods and
then the scalar prover.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

from flint import arb

from vscheck.checker.arithmetic.points import PRECISIONS
from vscheck.checker.certificate import Certificate, InvalidCertificate, rejecting_malformed
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.witnesses import check_solution
from vscheck.expressions.evaluate import NoValue, TooCoarse, precision
from vscheck.expressions.sorts import Sort
from vscheck.expressions.terms import RELATIONS, Term
from vscheck.prover.attempts import Reduction, Resolution, WorkBudget, is_valid
from vscheck.prover.reasons import is_numeral, sides
from vscheck.prover.search.crossing import crossing
from vscheck.prover.search.solutions import SolutionSearch
from vscheck.prover.strategy import prove, solve
from vscheck.reading.hints import Hints

_NO_HINTS = Hints()
HINTS = ContextVar("hints", default=_NO_HINTS)  # Those of the statement that is being decided.

Rest = Callable[[Problem, WorkBudget], Certificate | None]

_INDUCTION = "vscheck.prover.sequences.proofs:by_induction"
_RUN = "vscheck.prover.vectors.runs:by_a_run"
_PARTS = "vscheck.prover.parts:by_parts"
# From the outer layer to the inner. They are imported when needed, so that a scalar claim starts quickly.
PROOF_METHODS: list[str] = [
    # A user's multipliers, simpler forms of the goal, and iterations of vectors, which may need a potential.
    "vscheck.prover.vectors.hints:by_multipliers",
    "vscheck.prover.expectations.totals:by_sure_sums",
    "vscheck.prover.sequences.comparison:by_comparison",
    "vscheck.prover.sequences.correlations:by_cauchy_schwarz",
    "vscheck.prover.sequences.abbreviations:by_abbreviations",
    "vscheck.prover.sequences.plainer:by_plainer_sums",
    "vscheck.prover.factors:by_factors",
    "vscheck.prover.vectors.induction:by_potential",
    "vscheck.prover.vectors.stochastic:by_mean_potential",
    # Sequences.
    _INDUCTION,
    # Expectations.
    "vscheck.prover.expectations.proofs:by_expectations",
    # Vectors.
    "vscheck.prover.vectors.direct:by_squares",
]
WITNESS_METHODS: list[str] = [
    # Expectations. A random sequence becomes a fixed one for each outcome.
    "vscheck.prover.expectations.tables:by_outcomes",
    # Sequences.
    "vscheck.prover.vectors.rest_points:at_rest",
    "vscheck.prover.sequences.witnesses:by_unrolling",
    # Vectors.
    "vscheck.prover.worst_case:by_worst_case",
]
_FIRST_LOOK = 150  # Units of work.


class Witness(NamedTuple):
    """Specialisations, ending in a point or a crossing, that show a problem to have a solution."""

    chain: Certificate


def resolve(
    problem: Problem, budget: WorkBudget, is_likely_met: bool = False
) -> Certificate | Witness | None:
    """A certificate that the problem has no solution, or a witness, or None."""
    units = budget.left
    if chain := satisfy(problem, budget.share(0.5) if is_likely_met else budget.share(0.1, _FIRST_LOOK)):
        return Witness(chain)
    if proof := rule_out(problem, budget.share(0.6)):
        return proof
    spare = WorkBudget(0.8 * units)  # It takes nothing from the other methods.
    if chain := satisfy(problem, budget):
        return Witness(chain)
    found: Certificate | None = None if is_likely_met else resolve_name(_PARTS)(problem, spare)
    return found if found and is_valid(problem, found) else None


def rule_out(problem: Problem, budget: WorkBudget, start: int = 0) -> Certificate | None:
    """A certificate that the problem has no solution, by the methods from `start` on."""
    if problem.is_scalar:
        further = WorkBudget(0.3 * budget.left, budget)
        return prove(problem, budget) or (_by_counting(problem, further) if _counts(problem) else None)
    if is_valid(problem, clash := Certificate("clash")):
        return clash
    if not start and (plain := _by_numbers(problem, WorkBudget(0.1 * budget.left))):
        return plain
    for place, method in list(enumerate(PROOF_METHODS))[start:]:
        found: Certificate | None = resolve_name(method)(problem, budget, partial(rule_out, start=place + 1))
        if found is not None and is_valid(problem, found):
            return found
    named = Reduction(problem).then("name")
    found = prove(named.problem, budget) if named.problem.facts else None
    return found and named.closed(found)


def with_fact(known: Reduction, fact: Term, is_used: Callable[[Term], bool], budget: WorkBudget) -> Reduction:
    """With one more fact, if it can be proved from those that `is_used` admits."""
    denied = Reduction(premises(known.problem, "cases", (fact,))[0].problem)
    denied = denied.keeping(tuple(filter(is_used, denied.problem.facts)))
    proof = rule_out(denied.problem, budget)
    return known.then("cases", fact, by=(denied.closed(proof),)) if proof else known


def _by_numbers(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """A goal about the parameters alone, such as that a power has a value, seldom needs the iterates."""
    others = {*problem.declared.vectors, *problem.declared.random}
    facts = tuple(x for x in problem.facts if not x.functions and others.isdisjoint(x.names))
    if not others or facts == problem.facts or facts[-1:] != problem.facts[-1:]:
        return None
    kept = Reduction(problem).keeping(facts)
    return (found := rule_out(kept.problem, budget)) and kept.closed(found)


def solve_scalar(problem: Problem, budget: WorkBudget) -> Resolution:
    """As `strategy.solve`, with induction for a goal that has n! or a power such as 2^n."""
    if not _counts(problem):
        return solve(problem, budget)
    in_full = WorkBudget(budget.left, budget)  # A failed induction takes nothing from the other methods.
    found = solve(problem, budget.share(0.1, 2 * _FIRST_LOOK))
    found = _by_counting(problem, budget.share(0.3)) if found is None else found
    return solve(problem, in_full) if found is None else found


def _counts(problem: Problem) -> bool:
    parts = problem.facts[-1].walk() if problem.facts and problem.integers else ()
    counted = (
        p.args[1:] if p.op == "pow" else p.args for p in parts if p.op in ("pow", "factorial", "binomial")
    )
    return any(name in problem.integers for terms in counted for term in terms for name in term.names)


def _by_counting(problem: Problem, budget: WorkBudget) -> Certificate | None:
    found: Certificate | None = resolve_name(_INDUCTION)(problem, budget, prove)
    return found if found and is_valid(problem, found) else None


def satisfy(problem: Problem, budget: WorkBudget, start: int = 0) -> Certificate | None:
    """A chain that shows the problem to have a solution, by the methods from `start` on."""
    if problem.is_scalar:
        found = solve(problem, budget.share(0.8)) if problem.facts else {}
        if not isinstance(found, dict):
            return None if found else crossing(problem, budget)
        point = SolutionSearch(problem, WorkBudget(0)).tidy(found) if found else found
        return Certificate("point", (tuple(point[name] for name in problem.names),))
    spare = WorkBudget(0.8 * budget.left)  # It takes nothing from the other methods.
    for place, method in list(enumerate(WITNESS_METHODS))[start:]:
        chain: Certificate | None = resolve_name(method)(problem, budget, partial(satisfy, start=place + 1))
        if chain is not None and is_solution(problem, chain):
            return chain
    chain = resolve_name(_RUN)(problem, spare) if problem.declared.vectors else None
    return chain if chain and is_solution(problem, chain) else None


def is_solution(problem: Problem, chain: Certificate) -> bool:
    """Whether the checker agrees that the problem has a solution."""
    try:
        with rejecting_malformed():
            check_solution(problem, chain)
    except InvalidCertificate:
        return False
    return True


def sides_at(problem: Problem, chain: Certificate) -> dict[str, str] | None:
    """The values of the sides of the last fact, which each specialisation keeps last."""
    found, goal = check_solution(problem, chain), problem.facts[-1]
    is_point = not any(value.names for value in found.point.values())
    if goal.op not in RELATIONS or problem.sort_of(goal.args[0]) is Sort.VECTOR or not is_point:
        return None
    if chain.rule == "compute":
        return _computed_sides(problem, chain)
    if not found.last.facts or (last := found.last.facts[-1]).op != goal.op:
        return None
    values = sides(last, found.point)
    pairs = [(side, end) for side, end in zip(goal.args, last.args, strict=True) if not is_numeral(side)]
    return {str(side): values.get(str(end), str(end)) for side, end in pairs}


def _computed_sides(problem: Problem, chain: Certificate) -> dict[str, str] | None:
    from vscheck.checker.sequences.tails import Extension
    from vscheck.checker.sequences.unrolling import Computation

    goal, extension = problem.facts[-1], Extension(problem, *chain.hints)
    with precision(PRECISIONS[0]):
        run = Computation(extension)
        try:
            values = [arb(run.value(side)) for side in extension.problem.facts[-1].args]
        except (NoValue, TooCoarse):
            return None
        digits = next((d for d in (6, 12) if len({value.str(d, radius=False) for value in values}) > 1), 18)
        texts = [f"≈ {value.str(digits, radius=False)}" for value in values]
    return {str(side): text for side, text in zip(goal.args, texts, strict=True) if not is_numeral(side)}
