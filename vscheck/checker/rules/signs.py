"""Rules that turn the last fact, an inequality, into one that is easier to work with."""

from collections.abc import Iterator
from typing import Any

from vscheck.checker.arithmetic.algebra import Algebra
from vscheck.checker.arithmetic.exact import numerator
from vscheck.checker.arithmetic.polynomials import Poly
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.certificate import require
from vscheck.checker.hints import as_count, as_term
from vscheck.checker.problem import Premise, Problem
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import ZERO, Term, apply

Selection = tuple[int, ...] | None  # Some of the numerator's monomials, or None for the sides as written.


def restate(problem: Problem, form: str, hint: Any = None) -> Iterator[Premise]:
    """a < b becomes g < 0, where g has the sign of a − b."""
    with precision(256):
        g = Inequality(problem).same_sign(form, hint)
    yield Premise("", problem.hypotheses.plus(compare(problem.facts[-1].op, g)))


def raise_sides(problem: Problem, degree: int, on_left: Selection) -> Iterator[Premise]:
    """0 ≤ a < b gives 0 < b and 0 < bᵏ − aᵏ."""
    with precision(96):
        inequality = Inequality(problem)
        high, gap = inequality.raised(as_count(degree, 100), on_left)
        facts = [compare(problem.facts[-1].op, ZERO, side) for side in (high, inequality.algebra.term(gap))]
    yield Premise("", problem.hypotheses.plus(*facts))


class Inequality:
    """The last fact of a problem, a < b or a ≤ b, where the other facts hold."""

    def __init__(self, problem: Problem) -> None:
        self.given, self.fact = problem.hypotheses, problem.facts[-1]
        require(self.fact.op in ("lt", "le"), "the last fact is no inequality")
        self.ranges = Ranges.under(self.given)
        self.algebra = Algebra(self.ranges)
        self.gap = self.algebra.lower(self.fact.args[0] - self.fact.args[1])
        self.numerator = numerator(self.algebra, self.gap)

    def same_sign(self, form: str, hint: Any = None) -> Term:
        """A term with the sign of a − b."""
        if form == "quotient":
            require(self._is_positive(as_term(hint)), "a divisor is not known to be positive")
            require(divisor := self.algebra.lower(hint), "a divisor is zero")
            return self.algebra.term(self.algebra.divide(self.numerator, divisor))
        if form == "logarithms":
            left, right = self.sides(hint)
            require(
                self._is_positive(left) and self._is_positive(right), "a side is not known to be positive"
            )
            return self.algebra.term(self.algebra.lower(apply("log", left) - apply("log", right)))
        return self.algebra.term({"expanded": self.gap, "numerator": self.numerator}[form])

    def raised(self, degree: int, on_left: Selection) -> tuple[Term, Poly]:
        """The larger side, and a polynomial with the sign of the gap between the sides' powers."""
        low, high = self.sides(on_left)
        require(self.ranges.of(low).low >= 0, "the smaller side may be negative")
        return high, numerator(self.algebra, self.algebra.lower(high**degree - low**degree))

    def sides(self, on_left: Selection) -> tuple[Term, Term]:
        """Two terms that compare as a and b do."""
        if on_left is None:
            return self.fact.args[0], self.fact.args[1]
        left = Poly(item for place, item in enumerate(self.numerator) if place in on_left)
        return self.algebra.term(left), self.algebra.term(left - self.numerator)

    def _is_positive(self, term: Term) -> bool:
        return compare("gt", term) in self.given.facts or self.ranges.of(term).positive
