"""Says, by evaluation alone, what a point shows about a statement."""

from collections.abc import Mapping

from flint import arb, fmpq

from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.expressions.evaluate import fraction, precision
from vscheck.expressions.terms import RELATIONS, Term, apply, number
from vscheck.prover.points import enclose, is_integer, outcome
from vscheck.prover.proofs import Solution
from vscheck.prover.results import Decision


def judge(statement: Statement, point: Solution) -> Decision | None:
    """`undefined` or `refuted`, if the point shows either."""
    if not all(is_integer(point[name]) for name in statement.integers):
        return None
    if any(outcome(apply("eq", value, value), {}) is not True for value in point.values()):
        return None  # A coordinate such as 1/0 is no number.
    witness = {name: str(point[name]) for name in statement.names}
    place = f" at {spell(witness)}" if witness else ""
    failed = [result for h in statement.hypotheses if (result := outcome(h, point)) is not True]
    links = {} if failed else {link: outcome(link, point) for link in statement.goal.parts("and")}
    results = failed if len(failed) == 1 else [] if failed else [_premises(statement, point), *links.values()]
    for result in results:
        if isinstance(result, Term):
            allowed = f", which the {'other ' * bool(failed)}hypotheses allow" * (
                len(statement.hypotheses) > len(failed)
            )
            return Decision(
                Verdict.UNDEFINED, f"{result} has no value{place}{allowed if place else ''}.", witness
            )
    if False not in links.values():
        return None
    description, comparison = _broken_part(statement.goal, point)
    reason = f"{description or 'The claim'} is false{place}."
    return Decision(Verdict.REFUTED, reason, witness, sides(comparison, point) if comparison else None)


def _premises(statement: Statement, point: Solution) -> bool | Term | None:
    """The outcome of the first premise of a claim `A => B => C` that does not hold."""
    premises = statement.as_implication()[0][len(statement.hypotheses) :]
    return next((result for premise in premises if (result := outcome(premise, point)) is not True), True)


def spell(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def _broken_part(formula: Term, point: Solution) -> tuple[str, Term | None]:
    """The link or direction that makes a formula false, and a false comparison in it."""
    if formula.op in RELATIONS:
        return "", formula
    if formula.op == "iff":
        premise, conclusion = formula.args if outcome(formula.args[0], point) is True else formula.args[::-1]
        arrow = "=>" if premise is formula.args[0] else "<="
        return f"The direction {arrow}, from {premise} to {conclusion},", _broken_part(conclusion, point)[1]
    if formula.op == "and":
        links = formula.parts("and")
        link = next(link for link in links if outcome(link, point) is False)
        inner, comparison = _broken_part(link, point)
        return inner or f"Link {links.index(link) + 1} of {len(links)}, {link},", comparison
    if formula.op == "implies":
        return _broken_part(formula.args[1], point)
    defined = (p for p in formula.walk() if p.op in RELATIONS and isinstance(outcome(p, point), bool))
    return "", next(defined, None)


def sides(comparison: Term, point: Solution) -> dict[str, str]:
    """Each side's value, to as many digits as tell the two apart. A side that is a number needs none."""
    texts: list[str] = []
    for digits in (6, 12, 24, 48):
        texts = [_readable(side, point, digits) for side in comparison.args]
        if texts[0] != texts[1]:
            break
    else:
        texts = [_readable(side, point, 6) for side in comparison.args]
    return {
        str(side): text for side, text in zip(comparison.args, texts, strict=True) if not is_numeral(side)
    }


def is_numeral(term: Term) -> bool:
    """Whether the term is written as a number, such as 0.1 or -1/4."""
    return term.op == "num" or (term.op in ("div", "neg") and all(map(is_numeral, term.args)))


def _readable(term: Term, point: Solution, digits: int) -> str:
    value = enclose(term, point, 4 * digits + 40)
    if value is None:
        return "out of range"
    if isinstance(value, fmpq) and len(exact := str(number(fraction(value)))) <= digits + 4:
        return exact
    with precision(4 * digits + 40):
        return "≈ 0" if arb(value).contains(0) else f"≈ {arb(value).str(digits, radius=False)}"
