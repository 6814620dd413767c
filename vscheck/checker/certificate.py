"""Certificates: trees of steps, as plain data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import fmpq

from vscheck.errors import InputError
from vscheck.expressions.evaluate import NoValue, TooCoarse, fraction, rational
from vscheck.expressions.terms import Term, number, variable

# What goes wrong when a hint has the wrong type or size, or points at nothing.
_MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


class InvalidCertificate(Exception):
    """The certificate does not show what it was offered for. That says nothing about the claim.

    >>> Certificate.from_json({"terms": []})
    Traceback (most recent call last):
    vscheck.checker.certificate.InvalidCertificate: it is malformed (KeyError: 'steps')
    """


def require(condition: object, otherwise: str) -> None:
    """Reject the certificate unless the condition holds."""
    if not condition:
        raise InvalidCertificate(otherwise)


@contextmanager
def rejecting_malformed() -> Iterator[None]:
    """Turn the errors that bad hints cause into a rejection."""
    try:
        yield
    except (*_MALFORMED, InputError, NoValue, TooCoarse) as error:
        raise InvalidCertificate(f"it is malformed ({type(error).__name__}: {str(error)[:100]})") from error


@dataclass(frozen=True)
class Certificate:
    """One step: a rule, the hints that say how to apply it, and the steps that it rests on.

    A hint is a term, a Fraction, an int, a bool, a word, None, or a tuple of hints. A step does not say what
    it shows: the checker works that out from the statement.

    >>> step = Certificate("keep", (0, 2), by=(Certificate("enclosure"),))
    >>> Certificate.from_json(step.to_json()) == step
    True
    """

    rule: str
    hints: tuple[Any, ...] = ()
    by: tuple["Certificate", ...] = ()

    def walk(self) -> Iterator["Certificate"]:
        """This step, and all that it rests on."""
        yield self
        for step in self.by:
            yield from step.walk()

    def to_json(self) -> dict[str, Any]:
        """A table of terms and a table of steps. A row refers to earlier rows, and the last step is this."""
        places: dict[Term, int] = {}
        steps: list[dict[str, Any]] = []

        def write(hint: Any) -> Any:
            if isinstance(hint, Term):
                for part in () if hint in places else hint.walk():
                    places.setdefault(part, len(places))
                return f"#{places[hint]}"
            if isinstance(hint, tuple):
                return [write(item) for item in hint]
            return str(rational(hint)) if isinstance(hint, Fraction) else hint

        def add(step: Certificate) -> int:
            steps.append({"rule": step.rule, "hints": write(step.hints), "by": [add(s) for s in step.by]})
            return len(steps) - 1

        add(self)
        rows = [
            [t.op, write(t.value)] if t.op in ("num", "var") else [t.op, *map(places.get, t.args)]
            for t in places
        ]
        return {"terms": rows, "steps": steps}

    @staticmethod
    def from_json(data: Any) -> "Certificate":
        """The certificate that `to_json` wrote."""
        terms: list[Term] = []
        steps: dict[int, Certificate] = {}

        def read(hint: Any) -> Any:
            if isinstance(hint, list):
                return tuple(map(read, hint))
            if isinstance(hint, str) and not hint[0].isalpha():
                return terms[int(hint[1:])] if hint[0] == "#" else fraction(fmpq(hint))
            require(hint is None or isinstance(hint, str | int), f"{hint!r:.40} is no hint")
            return hint

        with rejecting_malformed():
            for op, *args in data["terms"]:
                if op in ("num", "var"):
                    terms.append(number(fraction(fmpq(*args))) if op == "num" else variable(str(*args)))
                else:
                    terms.append(Term(str(op), tuple(terms[place] for place in args)))
            for place, row in enumerate(data["steps"]):
                steps[place] = Certificate(
                    str(row["rule"]), read(row["hints"]), tuple(map(steps.pop, row["by"]))
                )
            (last,) = steps.values()
            return last
