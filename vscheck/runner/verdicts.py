"""Combines a claim's proof, its samples and the fate of what it rests on into one verdict."""

from collections.abc import Mapping, Sequence

from vscheck.claims.results import ClaimResult, ProofRecord
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.prover import Decision
from vscheck.runner.tasks import Drawn


def from_decision(result: ClaimResult, statement: Statement, decision: Decision) -> None:
    result.verdict, result.reason, result.witness = decision.verdict, decision.reason, decision.witness
    result.sides = [f"{side} = {value}".replace("= ≈", "≈") for side, value in (decision.sides or {}).items()]
    result.scalar, result.certificate = statement.to_json(), decision.certificate
    if decision.constant is not None:
        result.constants["K"] = decision.constant
    if decision.verdict is Verdict.PROVED or decision.obligations:
        result.proof = ProofRecord(complete=True, obligations=[each.smtlib for each in decision.obligations])


def from_proof(result: ClaimResult, record: ProofRecord, sampled: bool) -> None:
    """A claim with a proof is proved or undecided, unless its samples show it to be false."""
    result.proof, result.depends_on, result.cites = record, record.uses, record.cites
    sampling = Verdict(result.verdict)
    if sampling.status == "FAIL":
        if record.complete and sampling is not Verdict.VACUOUS:
            result.reason += (
                " Yet its proof checks, so a cited fact is false or the model does not match its definitions."
            )
    elif not record.complete:
        _undecided(result, f"The proof fails: {record.reason}")
    elif sampled and sampling is not Verdict.SUPPORTED:
        _undecided(result, f"The proof checks, but its cross-check does not. {result.reason}")
    else:
        cross_check = f" Cross-check: {result.reason[0].lower()}{result.reason[1:]}" if sampled else ""
        result.verdict, result.reason = (
            Verdict.PROVED,
            f"Proved in {len(record.steps)} named steps.{cross_check}",
        )


def with_exhibit(result: ClaimResult, drawn: Drawn) -> None:
    result.charts += drawn.charts
    if drawn.error and Verdict(result.verdict).status == "PASS":
        _undecided(result, f"An exhibit could not be drawn: {drawn.error}")


def settle(results: Mapping[str, ClaimResult], lemmas: Mapping[str, Sequence[str]], strict: bool) -> None:
    """Nothing stays proved that rests on a claim which is not, or on a cited fact that failed.

    `lemmas` gives all that each proof uses, also by way of lemmas that are not among the results.
    """

    def weak_support(result: ClaimResult) -> list[ClaimResult]:
        used = [results[id] for id in lemmas.get(result.id, ()) if id in results]
        cited = [results[id] for id in result.cites if id in results]
        return [each for each in used if each.verdict is not Verdict.PROVED] + [
            each for each in cited if Verdict(each.verdict).status == "FAIL"
        ]

    while falling := [r for r in results.values() if r.verdict is Verdict.PROVED and weak_support(r)]:
        for result in falling:
            weak = weak_support(result)[0]
            _undecided(result, f"Its proof rests on {weak.id}, which is {weak.verdict}.")
    for result in results.values():
        result.ok = Verdict(result.verdict).meets(None if strict else result.expect)


def _undecided(result: ClaimResult, reason: str) -> None:
    result.verdict, result.reason = Verdict.UNDECIDED, reason
