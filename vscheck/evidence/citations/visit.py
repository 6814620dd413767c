"""What many draws at one setting show of a cited claim."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import sympy
from scipy.special import bdtrc, rel_entr
from sympy import Expr, Symbol

from vscheck.claims.claim import Claim
from vscheck.claims.model import Point
from vscheck.claims.records import Record
from vscheck.claims.results import Sweep
from vscheck.evidence.citations.settings import (
    Place,
    exactly,
    free_indices,
    in_failure,
    places,
    rungs,
    symbols_of,
)
from vscheck.evidence.citations.stack import Array, Population, Stack
from vscheck.evidence.evaluation.arithmetic import ROUNDING, noting_range
from vscheck.evidence.evaluation.parameters import Unevaluable
from vscheck.evidence.evaluation.regime import as_text, on_data, parameters_of, unmet
from vscheck.evidence.sampling.trials import model_of, named_steps
from vscheck.expressions.language import Level, substitute
from vscheck.facts import Law

BOUNDS = np.concatenate(
    [1 - np.geomspace(0.01, 0.3, 8), np.geomspace(0.6, 1e-4, 72), np.geomspace(5e-5, 1e-13, 20)]
)
"""They are close together, since the bound on a count may fail only just below one of its values. The last
are beyond the power of draws, but there a few outliers give a heavy tail away."""
EXPECTED = 2.9
"""Draws have power at a level if the bound allows at least so many of them to fail."""
SUSPICION = 1e-5
"""The p-value below which a count of failures is suspect. Only fresh draws can then reject the bound."""
MOST_PLACES, MOST_LAW_PLACES = 64, 12


class Visit(Record):
    setting: dict[str, str]
    draws: int = 0
    error: str = ""
    suspect: dict[str, str] | None = None
    """The setting with the level and indices at which the claim seems to fail."""
    needs: int = 0
    """How many fresh draws would show that."""
    cost: float = 0.0
    """The work of one draw."""
    failures: int = 0
    bound: float = 0.0
    """How many draws failed there, and the rate that the claim allows."""
    unmentioned: str = ""
    """The parameter that was moved to get here, if the claim does not speak of it."""
    excess: float = 1.0
    """The least p-value, over the levels, of the count of failures."""
    sweeps: list[Sweep] = []
    misfit: str = ""
    chance: float = 1.0
    """The property of a law that fits worst, and its p-value, corrected for the number of tests here."""
    left_range: bool = False
    """Whether a float overflowed or underflowed in a draw, so that a 0 may stand for a tiny number."""
    inexact: str = ""
    discrepancies: list[float] = []
    """Of an estimate, as its model is refined."""


@lru_cache(maxsize=1024)
def _on_a_draw(claim: Claim) -> sympy.Basic:
    """That the claim holds on a draw."""
    given = sympy.And(*(each.formula for each in on_data(claim)))
    return substitute(sympy.Implies(given, claim.conclusion), claim.values)


class Site:
    """A cited claim at one setting, on the model of one of its experiments."""

    def __init__(self, claim: Claim, experiment: int, point: Point, horizon: int, seed: int) -> None:
        self.claim, self.experiment, self.seed, self._horizon = claim, experiment, seed, horizon
        indices = {index.name for index in free_indices(claim)}
        self.point = {name: value for name, value in point.items() if name not in indices}
        self.visit = Visit(setting=as_text(self.point))
        self._formula = _on_a_draw(claim)
        self.is_blank = False
        self.cost = 0.0
        """The work of a draw, once it has been counted."""

    def at(self, **changes: Expr) -> "Site":
        return Site(self.claim, self.experiment, self.point | changes, self._horizon, self.seed)

    @cached_property
    def places(self) -> list[Place]:
        """Empty if the setting is outside the hypotheses."""
        most = MOST_LAW_PLACES if isinstance(self.claim, Law) else MOST_PLACES
        return places(self.claim, self.point, self._horizon, most)

    @cached_property
    def source(self) -> Population:
        claim, horizon = self.claim, self._horizon
        if horizon and self.places:
            horizon = max([horizon, *named_steps(claim, parameters_of(claim, self.point | self.places[0]))])
        nodes = (self._formula, *(claim.terms.values() if isinstance(claim, Law) else ()))
        model = model_of(claim, self.experiment)
        return Population(model, self.point, parameters_of(claim, self.point), horizon, nodes, self.seed)

    @cached_property
    def _axes(self) -> dict[Symbol, Array]:
        return {i: np.array([int(each[i.name]) for each in self.places]) for i in free_indices(self.claim)}

    def data_depends_on(self, name: str) -> bool:
        """Whether the same random numbers give other observables at another value of a parameter."""
        if name in self.source.model.takes:
            return True
        value, (mine, _) = self.point[name], replace(self.source).first
        others = [value / 2, value / 10**9, 2 * abs(value) + 1, -abs(value) - 1]
        if any(isinstance(each, Level) and each.name == name for each in symbols_of(self.claim)):
            others.append(10**9 * (abs(value) + 1))
        for other in others:
            try:
                theirs, _ = replace(self.source, point=self.point | {name: other}).first
            except (Exception, SystemExit):  # The model reads the value, and cannot take this one.
                return True
            if not all(np.array_equal(mine[each], theirs[each], equal_nan=True) for each in mine):
                return True
        return False

    def _stacks(self, draws: int, copies: int = 1) -> Iterator[Stack]:
        self.visit.draws = draws
        return self.source.stacks(draws, copies * len(self.places))

    def examine(self, draws: int, levels: Sequence[Symbol]) -> None:
        """Fill in the visit. `levels` may be swept, since the data does not depend on them."""
        if self.claim.failure is not None:
            self._sweep(draws, levels)
        elif self.claim.tolerance:
            self.visit.discrepancies = [self.discrepancy(draws)]
        else:
            self._search(draws)

    def _slacks(self, draws: int) -> Array:
        """By place and draw."""
        slacks = np.concatenate([each.slack(self._formula, self._axes)[0] for each in self._stacks(draws)], 1)
        self.is_blank = not np.isfinite(slacks).any()
        return slacks

    def _search(self, draws: int) -> None:
        with noting_range() as notes:
            failures = np.sum(self._slacks(draws) < -ROUNDING, axis=1)
            if failures.any():
                _ = replace(self.source).first  # It was drawn before, with nothing noted.
        self.visit.left_range = bool(notes)
        if failures.any():
            self.visit.suspect = as_text(self.point | self.places[np.argmax(failures)])
            self.visit.needs = math.ceil(20 * draws / failures.max())

    def discrepancy(self, draws: int) -> float:
        """How far an estimate is from exact: the root mean square of each draw's worst relative error."""
        worst = np.fmax.reduce(-self._slacks(draws), axis=0, initial=0)
        return float(np.sqrt(np.mean(worst**2)))

    def _ladders(self, draws: int, levels: Sequence[Symbol]) -> dict[Symbol | None, tuple[Array, Array]]:
        """For each level, its own value and then those of smaller and smaller bounds, with the bounds."""
        claim, somewhere = self.claim, self.point | self.places[0]
        own = float(parameters_of(claim, somewhere).value(claim.failure))
        bounds = BOUNDS[:: 8 if isinstance(claim, Law) else 1]
        ladders: dict[Symbol | None, tuple[Array, Array]] = {}
        for level in levels:
            values, chances = rungs(claim, somewhere, level, bounds)
            ladders[level] = np.append(float(self.point[level.name]), values), np.append(own, chances)
        return ladders or {None: (np.zeros(1), np.array([own]))}

    def _sweep(self, draws: int, levels: Sequence[Symbol]) -> None:
        claim, ladders = self.claim, self._ladders(draws, levels)
        failures: dict[Symbol | None, Array] = dict.fromkeys(ladders, 0)
        terms = []
        for stack in self._stacks(draws, max(len(values) for values, _ in ladders.values())):
            for level, (values, _) in ladders.items():
                failures[level] += np.sum(
                    stack.slack(self._formula, self._axes, level, values) < -ROUNDING, 2
                )
            if isinstance(claim, Law):
                filled = {name: substitute(term, claim.values) for name, term in claim.terms.items()}
                terms.append(stack.terms(filled, self._axes, claim.over))
        if isinstance(claim, Law):
            self._fit(claim, {name: np.concatenate([each[name] for each in terms], 1) for name in terms[0]})
        self.visit.sweeps = []
        for level, (values, bounds) in ladders.items():
            self._suspect(level, values, np.clip(bounds, 0, 1), failures[level])
            for last in np.flatnonzero(bounds[1:] * draws >= EXPECTED)[-1:] + 1:
                assert level is not None
                self.visit.sweeps += [
                    Sweep(level=level.name, value=values[last], bound=bounds[last], draws=draws)
                ]

    def _suspect(self, level: Symbol | None, values: Array, bounds: Array, counts: Array) -> None:
        """Of the rungs that fail too often, keep the one at which the fewest fresh draws would show it."""
        visit, worst = self.visit, counts.max(axis=1)
        rates, chances = worst / visit.draws, bdtrc(worst - 1, visit.draws, bounds)
        visit.excess = min(visit.excess, float(chances.min()) * len(self.places))
        entropies = rel_entr(rates, bounds) + rel_entr(1 - rates, 1 - bounds)
        for rung in np.flatnonzero(chances * len(self.places) < SUSPICION):
            needs = math.ceil(max(25 / entropies[rung], 5 / rates[rung]))
            point = self.point | self.places[np.argmax(counts[rung])]
            point |= {level.name: exactly(values[rung])} if level is not None and rung else {}
            if (visit.suspect is None or needs < visit.needs) and not unmet(self.claim, point):
                visit.suspect, visit.needs = as_text(point), needs
                visit.failures, visit.bound = int(worst[rung]), float(bounds[rung])

    def _fit(self, law: Law, terms: dict[str, Array]) -> None:
        if not all(np.isfinite(each).all() for each in terms.values()):
            raise Unevaluable("a term of the law is infinite or has no value")
        chances = [
            (float(chance), name, place)
            for k, place in enumerate(self.places)
            for name, chance in law.tests(**{name: each[k] for name, each in terms.items()}).items()
        ]
        least, name, place = min(chances, key=lambda each: each[0])
        self.visit.misfit = name + " at " * bool(place) + ", ".join(f"{i} = {v}" for i, v in place.items())
        self.visit.chance = min(least * len(chances), 1.0)

    def free_levels(self) -> list[Symbol]:
        """The variables of the failure probability on which the data does not depend."""
        sizes = {each for index in self.claim.bound_indices for each in index.size.free_symbols}
        return [
            each
            for each in in_failure(self.claim)
            if (isinstance(each, Level) or not each.is_integer) and each not in sizes
            if not self.data_depends_on(each.name)
        ]
