"""Chooses which facts to multiply together, before each monomial is taken for an unknown of its own.

This is how a step in many variables is done by hand: "multiply (2) by ηt, and add (1)". What is left is
linear, so the solver is quick where its complete method for polynomials would run out of work.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations, product

from vscheck.checker.arithmetic.polynomials import Constraint, Monomial, monomial
from vscheck.checker.rules.relaxation import Powers, Relaxation, monomials, sign_of

MOST_PRODUCTS = 300
MOST_MONOMIALS = 60  # In the facts.

Factors = tuple[int, int | Powers]  # The number of a fact, and another's number or a monomial.


def powers(key: Monomial) -> Powers:
    """A monomial, as a hint."""
    return tuple((int(atom), exponent) for atom, exponent in key)


def chosen_products(relaxation: Relaxation, facts: list[Constraint]) -> tuple[Factors, ...] | None:
    """Products that may cancel against the facts. None if the facts are too long to multiply."""
    if len(monomials(facts)) > MOST_MONOMIALS:
        return None
    found: dict[Constraint, Factors] = {}
    for formula, factors in _products(relaxation, facts):
        found.setdefault(formula, factors)
        if len(found) == MOST_PRODUCTS:
            break
    return tuple(found.values())


def _products(relaxation: Relaxation, facts: list[Constraint]) -> Iterator[tuple[Constraint, Factors]]:
    """Those that can cancel against the facts come first."""
    wanted, scaled = monomials(facts), []
    for formula, factors in _scaled(relaxation, facts, wanted):
        scaled.append(formula)
        yield formula, factors
    for (i, first), (j, second) in combinations(enumerate(facts), 2):
        if 1 < min(len(first.poly), len(second.poly)) and len(first.poly) * len(second.poly) <= 16:
            pair = relaxation.product(first, second)
            if any(key in wanted and key not in first.poly.terms | second.poly.terms for key, _ in pair.poly):
                yield pair, (i, j)
    yield from _scaled(relaxation, facts, {key: None for key in monomials(scaled) if key not in wanted})


def _scaled(
    relaxation: Relaxation, facts: list[Constraint], wanted: Mapping[Monomial, None]
) -> Iterator[tuple[Constraint, Factors]]:
    """Each fact times the monomials that turn one of its own into a wanted one."""
    for place, fact in enumerate(facts):
        quotients = (
            monomial([*target, *((atom, -e) for atom, e in key)])
            for target, key in product(wanted, fact.poly.terms)
            if key and len(fact.poly) > 1
        )
        for quotient in dict.fromkeys(q for q in quotients if q and all(e > 0 for _, e in q)):
            if fact.op == "=" or sign_of(quotient):
                yield relaxation.product(fact, powers(quotient)), (place, powers(quotient))
