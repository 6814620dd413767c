"""Decides a statement that has no `<~`: first definedness, then vacuity, then the claim itself."""

from collections.abc import Iterator

from vscheck.checker.problem import Problem
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InternalError
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import conditions, has_value, negation, where
from vscheck.expressions.terms import ONE, RELATIONS, TRUE, Term
from vscheck.prover.crossing import crossing, with_equations
from vscheck.prover.proofs import Budget, Outcome, Proof, Solution
from vscheck.prover.ranges import Ranges
from vscheck.prover.results import Decision
from vscheck.prover.search import Search
from vscheck.prover.strategy import solve
from vscheck.prover.witnesses import judge, spell

TRIED = "Axioms for exp, log and Q, derivatives, interval subdivision and a search at all scales were tried"
NOT_SHOWN_DEFINED = "It could not be shown that every term is defined"
_FIRST_TRY = 600  # Units of work.


def decide_plain(statement: Statement, budget: Budget) -> Decision:
    allowed = region(statement.hypotheses, statement)
    links = statement.goal.parts("and")
    proof, doubt = Proof(), ""
    needs = [
        (region(statement.hypotheses[:i] + statement.hypotheses[i + 1 :], statement), h)
        for i, h in enumerate(statement.hypotheses)
    ]
    premises = statement.as_implication()[0]
    for i in range(len(statement.hypotheses), len(premises)):  # A true conclusion excuses no premise.
        needs.append((region(tuple(premises[:i]), statement), premises[i]))
    for context, formula in [*needs, *((allowed, link) for link in links)]:
        for problem, condition in open_conditions(context, formula):
            outcome, place = _solve_or_locate(problem, budget)
            if isinstance(outcome, dict) and (failure := _failure(statement, problem, outcome)):
                return failure
            if place:
                reason = f"A term has no value at a point with {place}, where {condition} fails"
                return Decision(
                    Verdict.UNDEFINED, f"{reason}. A change of sign shows it; no exact value was found."
                )
            if isinstance(outcome, Proof):
                proof += outcome.named(f"the terms are defined, as {condition}")
            else:
                doubt = doubt or (
                    f"{NOT_SHOWN_DEFINED}, which needs {condition}. "
                    "Add that as a hypothesis, or prove it on its own."
                )

    may_be_undefined = doubt
    example, place = _solve_or_locate(allowed, budget) if allowed.facts else ({}, None)
    if isinstance(example, Proof):
        obligations = example.named("the hypotheses have no solution").obligations
        kind = " with whole values for the integers" * bool(statement.integers)
        return Decision(Verdict.VACUOUS, f"The hypotheses have no solution{kind}.", obligations=obligations)
    if example is None and not place:
        doubt = doubt or (
            "No point was found that meets all the hypotheses, so they may contradict each other. "
            "Solving an equation among them for one variable would help."
        )

    for index, link in enumerate(links):
        problem = allowed.plus(where(link, False))
        outcome = solve(problem, budget.share(1 if link is links[-1] else 0.6))
        if isinstance(outcome, dict) and (failure := _failure(statement, problem, outcome)):
            return unless_undefined(failure, may_be_undefined)
        if isinstance(outcome, Proof):
            proof += outcome.named(str(link))
        else:
            subject = "the claim" if len(links) == 1 else f"link {index + 1} of {len(links)}, {link},"
            doubt = doubt or (
                f"{TRIED}; {subject} was neither proved nor refuted. "
                "Split it into a chain of smaller steps, bound its variables, or raise the effort."
            )
    if doubt:
        return Decision(Verdict.UNDECIDED, doubt)
    return Decision(Verdict.PROVED, _reason(statement, proof, example), obligations=proof.obligations)


def unless_undefined(failure: Decision, doubt: str) -> Decision:
    """`undefined` outranks `refuted`, so a refutation is the verdict only once every term is defined."""
    if doubt and failure.verdict is Verdict.REFUTED:
        return Decision(Verdict.UNDECIDED, f"{failure.reason} So it is either refuted or undefined. {doubt}")
    return failure


def _solve_or_locate(problem: Problem, budget: Budget) -> tuple[Outcome, str | None]:
    """The outcome; or, if an equation has a root but no exact one is soon found, the root's place."""
    is_equation = bool(with_equations(problem))
    if is_equation and (outcome := solve(problem, budget.share(0.4, _FIRST_TRY))) is not None:
        return outcome, None
    if is_equation and (place := crossing(problem, budget)):
        return None, place
    return solve(problem, budget.share(0.4)), None


def region(hypotheses: tuple[Term, ...], statement: Statement) -> Problem:
    return Problem((), frozenset(statement.integers)).plus(*(where(h) for h in hypotheses))


def open_conditions(context: Problem, formula: Term) -> Iterator[tuple[Problem, Term]]:
    """The formula's domain conditions that ranges do not settle, each with the problem of breaking it."""
    if not conditions(formula):
        return
    with precision(96):
        ranges = Ranges.under(context)
        if all(ranges.shows(c) for part in formula.walk() if part.op in RELATIONS for c in conditions(part)):
            return
        needed = conditions(formula) if formula.op in RELATIONS else (has_value(formula),)
        settled = [ranges.shows(condition) for condition in needed]
    for condition, is_settled in zip(needed, settled, strict=True):
        if not is_settled and condition != TRUE:
            yield context.plus(negation(condition)), condition
        context = context.plus(condition)


def _failure(statement: Statement, problem: Problem, solution: Solution) -> Decision | None:
    """The verdict at a solution, once it has been tidied and checked again against the statement itself."""
    unconstrained = dict.fromkeys(statement.names, ONE)
    for point in (Search(problem, Budget(0)).tidy(solution), solution):
        if decision := judge(statement, unconstrained | point):
            return decision
    return None


def _reason(statement: Statement, proof: Proof, example: Outcome) -> str:
    reason = "The claim holds wherever the hypotheses do" if statement.hypotheses else "The claim holds"
    point = dict.fromkeys(statement.names, ONE) | (example if isinstance(example, dict) else {})
    if judge(statement, point):
        raise InternalError(f"a proved claim fails at {spell(point)}")
    rules = "".join(f" {rule}" for rule in sorted(proof.rules))
    return f"{reason}, and every term is defined.{rules}"
