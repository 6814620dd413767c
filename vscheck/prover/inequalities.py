"""Works on a statement that has no `<~`: first definedness, then vacuity, then the claim itself."""

from dataclasses import dataclass, replace

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.verdicts import domain_problems, link_problems, region
from vscheck.checker.witnesses import check_solution, is_scalar, outcome_at
from vscheck.expressions.implication import Implication
from vscheck.expressions.terms import ONE, Term
from vscheck.prover.answers import next_steps
from vscheck.prover.answers.clashes import narrowed
from vscheck.prover.attempts import Resolution, Solution, WorkBudget
from vscheck.prover.layers import Witness, resolve, satisfy, sides_at, solve_scalar
from vscheck.prover.reasons import spell, why_proved, why_refuted, why_undefined
from vscheck.prover.search.crossing import crossing, place_of, with_equations
from vscheck.prover.search.solutions import SolutionSearch
from vscheck.prover.strategy import solve

_FIRST_TRY = 600  # Units of work.


@dataclass(frozen=True)
class Proposal:
    """A certificate for the checker, and the words that go with it. With none, the reason is the doubt."""

    certificate: Certificate | None
    reason: str
    sides: dict[str, str] | None = None
    false_at: Solution | None = None
    example: Solution | None = None  # With a proof, a point at which it can be tested.
    defined: Certificate | str = ""  # That every term is defined, or why that is in doubt.

    @property
    def is_proof(self) -> bool:
        return self.certificate is not None and self.certificate.rule == "proved"


def propose_inequality(statement: Implication, budget: WorkBudget, to_refute: bool = False) -> Proposal:
    """A proposal for the statement."""
    defined = _show_defined(statement, budget)
    if isinstance(defined, Proposal):
        return defined
    return replace(_for_claim(statement, defined, budget, to_refute), defined=defined)


def _show_defined(statement: Implication, budget: WorkBudget) -> Proposal | Certificate | str:
    """A proposal that the statement is undefined; or a certificate that it is not; or the doubt."""
    steps, doubt = [], ""
    for place, (problem, condition) in enumerate(domain_problems(statement)):
        found, root = _solve_or_locate(problem, budget) if is_scalar(statement) else _resolve(problem, budget)
        if root and not is_scalar(statement):
            reason = f"A term has no value{_place(problem, root)}, where {condition} fails."
            return Proposal(Certificate("undefined", (place,), (root,)), reason)
        if (
            isinstance(found, dict)
            and (failure := _failure(statement, problem, found))
            and failure.false_at is None
        ):
            return failure
        if root:
            reason = f"A term has no value at a point with {place_of(root)}, where {condition} fails"
            pole = Certificate("pole", (place,), (root,))
            return Proposal(pole, f"{reason}. A change of sign shows it; no exact value was found.")
        if isinstance(found, Certificate):
            steps.append(found)
        else:
            doubt = doubt or (
                f"It could not be shown that every term is defined, which needs {condition}. "
                "Prove that as a claim of its own, and add it as a hypothesis."
            )
    return doubt or Certificate("defined", by=tuple(steps))


def _for_claim(
    statement: Implication, defined: Certificate | str, budget: WorkBudget, to_refute: bool
) -> Proposal:
    allowed = region(statement)
    if allowed.is_scalar:
        found, example = _solve_or_locate(allowed, budget) if allowed.facts else ({}, None)
    else:
        found, example = _resolve(allowed, budget, is_likely_met=True)
    if isinstance(found, Certificate):
        clash, reason = narrowed(statement, found, budget)
        return Proposal(Certificate("vacuous", by=(clash,)), reason)
    point = {name: (found or {}).get(name, ONE) for name in statement.names}
    if found is not None:
        example = Certificate("point", (tuple(point[name] for name in allowed.names),))
    steps = [
        defined,
        example
        or "No point was found that meets all the hypotheses, so they may contradict each other. "
        + next_steps.for_the_hypotheses(allowed),
    ]
    links = link_problems(statement)
    for index, (link, problem) in enumerate(links, 1):
        share = budget.share(1 if index == len(links) else 0.6)
        if is_scalar(statement):
            found, witness = solve_scalar(problem, share), None
        else:
            found, witness = (None, satisfy(problem, share)) if to_refute else _resolve(problem, share, 1)
        if witness:
            subject = "The claim" if len(links) == 1 else f"Link {index} of {len(links)}, {link},"
            reason = f"{subject} is false{_place(problem, witness)}."
            refuted = Certificate("refuted", (index - 1,), (witness,))
            return refutation(Proposal(refuted, reason, sides_at(problem, witness)), defined)
        if isinstance(found, dict) and (failure := _failure(statement, problem, found)):
            return failure if failure.false_at is None else refutation(failure, defined)
        subject = "the claim" if len(links) == 1 else f"link {index} of {len(links)}, {link}"
        steps.append(
            found
            if isinstance(found, Certificate)
            else f"No proof and no counterexample was found for {subject}. " + next_steps.for_a_link(problem)
        )
    if doubts := [step for step in steps if isinstance(step, str)]:
        return Proposal(None, doubts[0])
    proof = Certificate("proved", by=tuple(step for step in steps if isinstance(step, Certificate)))
    return Proposal(proof, why_proved(statement, proof), example=point)


def refutation(failure: Proposal, defined: Certificate | str) -> Proposal:
    """`undefined` outranks `refuted`, so a refutation is complete only once every term is defined."""
    assert failure.certificate is not None
    if isinstance(defined, str):
        return Proposal(None, f"{failure.reason} So it is either refuted or undefined. {defined}")
    return replace(failure, certificate=replace(failure.certificate, by=(defined, *failure.certificate.by)))


def _solve_or_locate(problem: Problem, budget: WorkBudget) -> tuple[Resolution, Certificate | None]:
    """The resolution; or, if an equation has a root but no exact one is soon found, a crossing."""
    is_equation = bool(with_equations(problem))
    if is_equation and (found := solve(problem, budget.share(0.4, _FIRST_TRY))) is not None:
        return found, None
    if is_equation and (root := crossing(problem, budget)):
        return None, root
    return solve(problem, budget.share(0.4)), None


def _resolve(
    problem: Problem, budget: WorkBudget, part: float = 0.4, is_likely_met: bool = False
) -> tuple[Resolution, Certificate | None]:
    """For a statement that is not scalar: that the problem has no solution, or else a witness."""
    found = resolve(problem, budget.share(part), is_likely_met)
    return (None, found.chain) if isinstance(found, Witness) else (found, None)


def _place(problem: Problem, witness: Certificate) -> str:
    spelling = check_solution(problem, witness).spelling
    if len(spelling) > 12:  # A result lists its witness too.
        return " at the witness"
    return f" at {spell(spelling)}" if spelling else ""


def _failure(statement: Implication, problem: Problem, solution: Solution) -> Proposal | None:
    """What a solution shows about the statement itself, once it has been tidied."""
    for values in (SolutionSearch(problem, WorkBudget(0)).tidy(solution), solution):
        point = {name: values.get(name, ONE) for name in statement.names}
        result, hints = outcome_at(statement, point), (tuple(point.values()),)
        if isinstance(result, Term):
            return Proposal(Certificate("undefined", hints), why_undefined(statement, point, result))
        if result is False:
            return Proposal(Certificate("refuted", hints), *why_refuted(statement, point), false_at=point)
    return None
