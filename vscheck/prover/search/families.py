"""Looks for a family of points, in a whole number t, along which the ratio in a `<~` has no bound."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from vscheck.checker.arithmetic.algebra import Algebra
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.orders import Orders
from vscheck.checker.problem import Problem
from vscheck.checker.verdicts import region
from vscheck.expressions.evaluate import NoValue, TooCoarse, precision
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import HALF, ONE, Term, apply, number
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.reasons import spell
from vscheck.prover.search.sampling import Estimate, Recipe, Sampler, may_hold

_SMALL, _LARGE = 2**12, 2**40  # Values of t at which a family is tried before it is proved.


def families(orders: Orders, link: Term, budget: WorkBudget, draws: int) -> list[Recipe]:
    """The shortest families along which the ratio of the sides seems to grow."""
    problem = region(orders.rest).plus(*(compare("gt", side) for side in link.args))
    sampler, found = _FamilySampler(problem, orders.t, orders.k.value, draws), {}
    with precision(256):
        for _ in range(draws):
            budget.spend(0.5)
            recipe = sampler.draw(problem.facts)
            if recipe is not None and _seems_unbounded(link, problem, recipe, orders.t):
                family = _in_terms_of(orders.t, recipe)
                if orders.k.value not in family or not family[orders.k.value].names:
                    found[spell(dict(sorted(family.items())))] = family
            if len(found) >= 12:
                break
    return [found[text] for text in sorted(found, key=len)[:4]]


def _seems_unbounded(link: Term, problem: Problem, recipe: Recipe, t: Term) -> bool:
    ratios = []
    for value in (2**4, _SMALL, _LARGE):
        at = Estimate(recipe | {t.value: fmpq(value)})
        if value > 2**4 and not all(may_hold(fact, at) for fact in problem.facts):
            return False
        try:
            ratios.append(arb(at.value(link.args[0] / link.args[1])))
        except (NoValue, TooCoarse):
            ratios.append(arb.nan())
    return bool(ratios[2] > ratios[1] * 1.25 and not ratios[2] - ratios[1] < (ratios[1] - ratios[0]) / 4)


def lower_bounds(ratio: Term, rates: list[Term], t: Term) -> Iterator[tuple[Term, int, int]]:
    """A rate, a divisor and a first t, such that ratio ≥ rate/divisor at a few values of t."""
    for rate in rates:
        for start in (2, 16, _SMALL):
            with precision(256):
                try:
                    gaps = [
                        arb(Estimate({t.value: fmpq(at)}).value(rate / ratio))
                        for at in (start, 4 * start, 64 * start, _LARGE, _LARGE * 2**10)
                    ]
                except (NoValue, TooCoarse):
                    continue
                sizes = (s for s in (1, 2, 10, 100, 10**4, 10**8, 10**30) if not any(gap > s for gap in gaps))
                size = None if gaps[-1] > gaps[-2] * 1.001 else next(sizes, None)
            if size:
                yield rate, size if start == 2 else 10 * size, start


class _FamilySampler(Sampler):
    """Draws recipes in which every step is a power or an exponential of t."""

    def __init__(self, problem: Problem, t: Term, constant: Any, seed: int) -> None:
        super().__init__(Problem(problem.facts, problem.integers | {t.value}), seed)
        self.given, self._constant = {t.value: fmpq(_SMALL)}, constant
        self._large = [t, t, t, t, t**2, t**2, t**3, t**4, t**8, t**HALF, apply("exp", t), number(2) ** t]

    def magnitude(self) -> Term:
        large = self.random.choice(self._large)
        return self.random.choice((large, large, large, ONE / large, ONE / large, ONE, number(2)))

    def share(self) -> Term:
        return number(Fraction(self.random.choice((1, 4, 8, 8, 8, 12, 15)), 16))

    def propose(self, name: Any, earlier: set[Any]) -> Term:
        if name == self._constant:
            return number(self.random.choice((1, 1, 2, 2, 10, 1000)))
        luck = self.random.random()
        is_forced = any(forced and needs <= earlier for _, needs, forced in self.boundaries[name])
        return self.magnitude() if luck < 0.35 and not is_forced else super().propose(name, earlier)


def _in_terms_of(t: Term, recipe: Recipe) -> Recipe:
    family: Recipe = {}
    for name, term in recipe.items():
        family[name] = tidied(term.substitute(family), t)
    return family


def tidied(term: Term, t: Term) -> Term:
    """The term, or its normal form for t ≥ 2 if that is shorter."""
    with precision(96):
        integers = frozenset([t.value])
        algebra = Algebra(Ranges.under(Problem((compare("ge", t, number(2)),))), integers)
        return min(algebra.term(algebra.lower(term)), term, key=lambda form: len(str(form)))
