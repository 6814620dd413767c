"""A link of a document, read into statements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

from vscheck.claims.statement import Statement
from vscheck.errors import InputError
from vscheck.expressions.terms import TRUE, Term
from vscheck.reading.declarations import with_equated
from vscheck.reading.latex.claims import LatexClaim, LatexReader
from vscheck.reading.latex.usage import Usage
from vscheck.reading.shorthands import with_vector_forms, with_whole_powers


@dataclass(frozen=True)
class LinkReading:
    """One way to read a link."""

    statement: Statement
    given: tuple[Term | None, ...]
    """One for each `given`, or None if it could not be read."""
    assumed: tuple[Term, ...]
    """The hypotheses that the notation implies, such as t ≥ 0 for an index."""
    inferred: Mapping[str, str]
    """The sort of each name that is no plain number, and was not declared."""
    undeclared: tuple[str, ...]
    """The goal's names that are neither declared nor in a `given`."""
    opaque: Mapping[str, str]
    """The unknowns that stand for terms which are not interpreted, each with that term as text."""
    caveats: tuple[str, ...]
    """Why a counterexample may be none to what the author wrote. They leave a proof sound."""
    choice: str
    """How it differs from the likeliest reading."""
    note: str = ""
    """What sets the statement apart from the link as it stands."""
    cases: tuple["LinkReading", ...] | None = None
    """If the statement has less than the hypotheses say, the special cases in which they are met in full."""

    @property
    def may_be_blamed(self) -> bool:
        return not self.undeclared and not self.caveats


def read_link(
    formula: str,
    given: Sequence[str] = (),
    declarations: Mapping[str, Iterable[str]] = MappingProxyType({}),
    usage: Usage | None = None,
    conditions: Sequence[str] = (),
) -> tuple[LinkReading, ...]:
    r"""The readings of a formula in a document, the likeliest first. `conditions` are its side remarks.

    >>> [each.statement.goal for each in read_link(r"\|x\|^2 \le 1/2L")]
    [norm(x)^2 <= 1/(2*L), norm(x)^2 <= 1/2*L]
    """
    usage = usage or Usage()
    try:
        return _readings(LatexReader(formula, given, declarations, usage, conditions))
    except InputError as error:
        if not conditions:
            raise
        # A side remark may use one of the link's letters for something else.
        remark = (f"the side conditions are left out: with them, {error}",)
    readings = _readings(LatexReader(formula, given, declarations, usage))
    return tuple(replace(each, caveats=each.caveats + remark) for each in readings)


def _readings(reader: LatexReader) -> tuple[LinkReading, ...]:
    readings: dict[Statement, LinkReading] = {}
    for claim in reader.readings():
        try:
            reading = _reading(claim)
        except InputError:
            if not readings:
                raise
        else:
            readings.setdefault(reading.statement, reading)
    more = ("it has more readings than were tried",) if reader.has_more_readings else ()
    return tuple(replace(each, caveats=each.caveats + more) for each in readings.values())


def _reading(claim: LatexClaim) -> LinkReading:
    written = [claim.goal, *claim.hypotheses]
    goal, *hypotheses = with_whole_powers(with_vector_forms(written, claim.declared), claim.integers)
    statement = Statement(goal, tuple(hypotheses), claim.integers, with_equated(claim.declared, hypotheses))
    final = {TRUE: TRUE} | dict(zip(claim.hypotheses, hypotheses, strict=True))
    return LinkReading(
        statement,
        tuple(fact and final[fact] for fact in claim.given),
        claim.assumed,
        claim.inferred,
        claim.undeclared,
        claim.opaque,
        claim.caveats,
        claim.choice,
        claim.note,
        tuple(map(_reading, claim.cases or ())) or None,
    )
