"""Certificates: trees of steps, as plain data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from vscheck.errors import InputError
from vscheck.expressions.evaluate import NoValue, TooCoarse

# What goes wrong when a hint has the wrong type or size, or points at nothing.
_MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


class InvalidCertificate(Exception):
    """The certificate does not show what it was offered for. That says nothing about the claim.

    >>> require(1 > 2, "a box is not ruled out")
    Traceback (most recent call last):
    vscheck.checker.certificate.InvalidCertificate: a box is not ruled out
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
    >>> [each.rule for each in step.walk()]
    ['keep', 'enclosure']
    """

    rule: str
    hints: tuple[Any, ...] = ()
    by: tuple["Certificate", ...] = ()

    def walk(self) -> Iterator["Certificate"]:
        """This step, and all that it rests on."""
        yield self
        for step in self.by:
            yield from step.walk()
