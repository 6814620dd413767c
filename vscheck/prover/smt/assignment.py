"""Reads the solver's model back."""

from collections.abc import Mapping
from fractions import Fraction

from flint import arb, fmpq

from vscheck.checker.arithmetic.points import enclose
from vscheck.checker.arithmetic.polynomials import Atom, Constraint, Exponent, Poly
from vscheck.checker.smt.script import Script, Unknown
from vscheck.expressions.evaluate import SIGNS, Number, rational

_SIGNS = {">": SIGNS["gt"], ">=": SIGNS["ge"], "=": SIGNS["eq"], "distinct": SIGNS["ne"]}


class Assignment:
    """The solver's values. They guide the search for axioms and witnesses, and prove nothing."""

    def __init__(self, script: Script, values: Mapping[str, str]) -> None:
        self._powers: dict[Unknown, Number] = {
            u: fmpq(values.get(n, "1")) for u, n in script.unknowns.items()
        }
        self._roots: dict[Atom, Exponent] = {}
        for atom, exponent in script.unknowns:
            self._roots.setdefault(atom, exponent)

    def power(self, atom: Atom, exponent: Exponent) -> Number:
        if (atom, exponent) not in self._powers:
            root = self._roots.get(atom)
            base, times = self._powers.get((atom, root or 1), arb.nan()), Fraction(exponent) / (root or 1)
            is_exact = times.denominator == 1 and abs(times) < 100 and base != 0
            self._powers[atom, exponent] = (
                base ** int(times) if is_exact else arb(base) ** arb(rational(times))
            )
        return self._powers[atom, exponent]

    def complete(self, formula: Constraint) -> None:
        """Give their true values to the formula's constants and exponentials that the solver has not met."""
        for comparison in formula.comparisons():
            for atom in comparison.poly.atoms:
                if atom not in self._roots and (atom, 1) not in self._powers:
                    is_exp = atom.kind == "exp"
                    value = (
                        arb(self.value(atom.argument)).exp()
                        if is_exp
                        else atom.constant and enclose(atom.term, {})
                    )
                    self._powers[atom, 1] = value or arb.nan()

    def value(self, poly: Poly) -> Number:
        total = fmpq(0)
        for key, product in poly:
            for atom, exponent in key:
                product = product * self.power(atom, exponent)
            total = total + product
        return total

    def violates(self, formula: Constraint) -> bool:
        if formula.op in ("and", "or"):
            return (any if formula.op == "and" else all)(map(self.violates, formula.parts))
        value = self.value(formula.poly)
        sign = 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None
        return sign is not None and sign not in _SIGNS[formula.op]
