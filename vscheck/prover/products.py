"""Multiplies facts together, and then takes each monomial for an unknown of its own.

This is how a step in many variables is done by hand: "multiply (2) by ηt, and add (1)". What is left is
linear, so the solver is quick where its complete method for polynomials would run out of work.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations, islice, product
from typing import Any

from vscheck.prover.polynomials import Formula, Monomial, Poly, above, at_least, monomial
from vscheck.prover.smtlib import Script, Unknown, write_linear

MOST_PRODUCTS = 300
MOST_MONOMIALS = 60  # In the facts.


def linearised(script: Script, bounds: Mapping[Unknown, tuple[Any, Any]]) -> str | None:
    """A linear script that has a solution if this one has. None if the facts are too long to multiply."""
    facts = [fact._replace(poly=fact.poly.cleared()) for fact in script.formulas if _is_factor(fact)]
    if len(_monomials(facts)) > MOST_MONOMIALS:
        return None
    for unknown, (low, high) in bounds.items():
        constant = Poly.product([unknown])
        facts += [at_least(a, b) for a, b in ((constant, low), (high, constant)) if None not in (a, b)]
    products = dict.fromkeys(islice(_products(facts), MOST_PRODUCTS))
    formulas = [*(fact for fact in script.formulas if not _is_factor(fact)), *facts, *products]
    signs = [sign for key in _monomials(formulas) if (sign := _sign(key))]
    return write_linear([*formulas, *signs])


def times(first: Formula, second: Formula) -> Formula:
    """The product of two comparisons with zero, each by >, >= or =."""
    ops = {first.op, second.op}
    return Formula("=" if "=" in ops else ">=" if ">=" in ops else ">", first.poly * second.poly)


def _products(facts: list[Formula]) -> Iterator[Formula]:
    """Those that can cancel against the facts come first."""
    wanted = _monomials(facts)
    scaled = dict.fromkeys(_scaled(facts, wanted))
    yield from scaled
    for first, second in combinations(facts, 2):
        if 1 < min(len(first.poly), len(second.poly)) and len(first.poly) * len(second.poly) <= 16:
            pair = times(first, second)
            if any(key in wanted and key not in first.poly.terms | second.poly.terms for key, _ in pair.poly):
                yield pair
    yield from _scaled(facts, {key: None for key in _monomials(list(scaled)) if key not in wanted})


def _scaled(facts: list[Formula], wanted: Mapping[Monomial, None]) -> Iterator[Formula]:
    """Each fact times the monomials that turn one of its own into a wanted one."""
    for fact in (fact for fact in facts if len(fact.poly) > 1):
        quotients = (
            monomial([*target, *((atom, -e) for atom, e in key)])
            for target, key in product(wanted, fact.poly.terms)
            if key
        )
        for quotient in dict.fromkeys(q for q in quotients if q and all(e > 0 for _, e in q)):
            if fact.op == "=":
                yield Formula("=", fact.poly * Poly.product(quotient))
            elif sign := _sign(quotient):
                yield times(fact, sign)


def _sign(key: Monomial) -> Formula | None:
    if not all(atom.nonnegative or e % 2 == 0 for atom, e in key):
        return None
    return (above if all(atom.nonzero for atom, _ in key) else at_least)(Poly.product(key))


def _is_factor(fact: Formula) -> bool:
    return fact.op in (">", ">=", "=")


def _monomials(formulas: list[Formula]) -> dict[Monomial, None]:
    return {key: None for formula in formulas for c in formula.comparisons() for key, _ in c.poly if key}
