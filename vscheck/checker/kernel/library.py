"""Runs each proof once, and keeps the theorems that result. Nothing else can supply a theorem."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vscheck.checker.kernel.limits import passing_to_the_limit
from vscheck.checker.kernel.proof import Proof, Theorem
from vscheck.checker.kernel.satisfy import require_unrefuted
from vscheck.checker.kernel.syntax import ProofError, formulas_of, meanings_in
from vscheck.claims.claim import Claim
from vscheck.claims.model import Point
from vscheck.claims.results import ProofRecord, Step
from vscheck.claims.typeset import typeset
from vscheck.errors import InternalError
from vscheck.expressions.language import Index, Level


@dataclass(frozen=True)
class Checked:
    """A claim at its pinned constants, the record of its proof, and the claims that it cites directly."""

    claim: Claim
    record: ProofRecord
    cited: tuple[Claim, ...] = ()


def check_proofs(claims: Sequence[Claim], pins: Point) -> dict[str, Checked]:
    """By id: each of the claims that has a proof, and each proved claim that those use. Lemmas come first."""
    library = _Library(pins, {claim.id: claim for claim in claims})
    for claim in claims:
        if claim.proof is not None and claim.id not in library.checked:
            library.check(claim)
    return library.checked


class _Library:
    def __init__(self, pins: Point, claims: dict[str, Claim]) -> None:
        self.pins, self.claims = pins, claims
        self.checked: dict[str, Checked] = {}
        self.theorems: dict[str, Theorem] = {}
        self.under_way: list[str] = []

    def check(self, claim: Claim) -> None:
        assert claim.proof is not None
        used: dict[str, Claim] = {}

        def look_up(other: Claim) -> Theorem:
            if not isinstance(other, Claim):
                raise ProofError(f"only a claim can be used, and not {other!r:.60}")
            if self.claims.setdefault(other.id, other) is not other:
                raise ProofError(f"two different claims have the id {other.id}")
            if other.id in self.under_way:
                cycle = [*self.under_way[self.under_way.index(other.id) :], other.id]
                raise ProofError(f"the proof is circular: {' uses '.join(cycle)}")
            used[other.id] = other
            return self.theorem(other)

        pinned, reason = claim.pinned(self.pins), ""
        proof = Proof(pinned, look_up)
        self.under_way.append(claim.id)
        try:
            self.theorems[claim.id] = proof._finish(claim.proof)
        except InternalError:
            raise
        except (Exception, SystemExit) as error:  # A user's proof function may raise anything.
            reason = _explained(error, claim)
        finally:
            self.under_way.pop()
        trail = proof._trail
        record = ProofRecord(
            complete=claim.id in self.theorems,
            reason=reason,
            steps=[Step(formula=typeset(formula, name), rule=rule) for name, formula, rule in proof._steps],
            uses=[name for name, other in used.items() if other.proof is not None],
            cites=sorted(trail.cites_directly | proof._inherited),
            cites_directly=sorted(trail.cites_directly),
            hypotheses_used=[
                name for name in dict.fromkeys(proof._hypotheses.values()) if name in trail.hypotheses
            ],
            obligations=list(trail.obligations),
        )
        cited = (*used.values(), passing_to_the_limit)
        self.checked[claim.id] = Checked(
            pinned, record, tuple(c for c in cited if c.id in trail.cites_directly)
        )

    def theorem(self, claim: Claim) -> Theorem:
        if claim.proof is None:
            if not claim.cited:
                raise ProofError(f"{claim.id} has no proof and is not cited, so it cannot be used")
            if claim.id not in self.theorems:
                require_unrefuted(claim)
                self.theorems[claim.id] = _on_trust(claim)
        elif claim.id not in self.checked:
            self.check(claim)
        if claim.id not in self.theorems:
            raise ProofError(f"it uses {claim.id}, which is not proved")
        return self.theorems[claim.id]


def _on_trust(claim: Claim) -> Theorem:
    """A cited claim, unpinned: trust covers what was stated. Its data may depend on all but its levels."""
    nodes = [claim.conclusion, *(each.formula for each in claim.given), *filter(None, [claim.failure])]
    meanings = meanings_in(*nodes)
    # A constant that no formula mentions may still be read by the model.
    symbols = set(claim.values).union(*(node.free_symbols for node in (*nodes, *claim.values.values())))
    parameters = {symbol for symbol in symbols if meanings and not isinstance(symbol, Level)}
    hidden = [each for meaning in meanings for each in (*meaning.indices, *formulas_of(meaning))]
    sizes = [index.size for node in (*nodes, *hidden) for index in node.atoms(Index)]
    parameters.update(*(node.free_symbols for node in (*hidden, *sizes)))
    return Theorem(claim, frozenset(parameters), claim.model if meanings else None, (claim.id,))


def _explained(error: BaseException, claim: Claim) -> str:
    """One line, with the innermost place in the folder of the claim's proof."""
    message = " ".join(str(error).split())
    if not isinstance(error, ProofError):
        message = f"{type(error).__name__}: {message}"
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if Path(frame.filename).parent != Path(__file__).parent]
    code = getattr(getattr(claim.proof, "func", claim.proof), "__code__", None)
    theirs = [
        frame for frame in outside if code and Path(frame.filename).parent == Path(code.co_filename).parent
    ]
    return f"{Path(theirs[-1].filename).name}, line {theirs[-1].lineno}: {message}" if theirs else message
