"""The settings of a cited claim: those listed, with values for its free indices and levels."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import sympy
from sympy import Expr, Rational, Symbol

from vscheck.claims.claim import Claim
from vscheck.claims.experiments import Sample, Search
from vscheck.claims.model import Model, Point
from vscheck.evidence.citations.stack import Array, at_levels
from vscheck.evidence.evaluation.parameters import Missing, parameters_in
from vscheck.evidence.evaluation.regime import on_parameters, parameters_of, unmet
from vscheck.evidence.sampling.search import generated, settings_of, strategy_of
from vscheck.evidence.sampling.trials import model_of
from vscheck.expressions.language import Index, Level, substitute

Place = dict[str, Expr]
"""A value for each free index."""

LEVELS = np.outer(10.0 ** np.arange(-12, 7), np.unique(np.geomspace(1000, 9999, 1000).round())).ravel()
"""The values that a level may take: numbers of four digits, from 1e-9 to 1e10."""
MODERATE = 0.1
"""A failure probability that a few hundred draws can confirm."""
TOO_SMALL = 1e-3


@lru_cache(maxsize=1024)
def symbols_of(claim: Claim) -> list[Symbol]:
    """The variables of the statement, without its constants."""
    nodes = [claim.conclusion, *(each.formula for each in claim.given), claim.failure or sympy.S.Zero]
    return sorted(set().union(*(substitute(node, claim.values).free_symbols for node in nodes)), key=str)


@lru_cache(maxsize=1024)
def names_of(claim: Claim) -> set[str]:
    """The parameters that the claim speaks of, also through definitions and ranges."""
    nodes = [claim.conclusion, *(each.formula for each in claim.given), *claim.values.values()]
    return {*(name for node in nodes for name in parameters_in(node)), *map(str, symbols_of(claim))}


def free_indices(claim: Claim) -> list[Index]:
    return [each for each in symbols_of(claim) if isinstance(each, Index)]


def in_failure(claim: Claim) -> list[Symbol]:
    """The variables on which the failure probability depends."""
    symbols = substitute(claim.failure or sympy.S.Zero, claim.values).free_symbols
    return [each for each in symbols_of(claim) if each in symbols and not isinstance(each, Index)]


def models_of(claim: Claim) -> dict[Model, int]:
    """Each model that gives ordinary draws, with the first experiment on it."""
    found: dict[Model, int] = {}
    for place, experiment in enumerate(claim.evidence):
        if isinstance(experiment, Search) or (isinstance(experiment, Sample) and experiment.planted is None):
            found.setdefault(model_of(claim, place), place)
    return found


def listed(claim: Claim, model: Model, seed: int, searches: bool = True) -> list[Point]:
    """The settings of the claim's experiments on a model. Without any, the model's and those of the rest."""

    def of(place: int) -> list[Point]:
        experiment = claim.evidence[place]
        if isinstance(experiment, Search) and (experiment.strategy or model_of(claim, place).strategy):
            return generated(strategy_of(claim, place), seed, 8) if searches else []
        return settings_of(claim, getattr(experiment, "settings", None) or model_of(claim, place).settings)

    active = [place for place, each in enumerate(claim.evidence) if each.profiles]
    own = [place for place in active if model_of(claim, place) is model]
    points = [point for place in own or active for point in of(place)]
    if not own:
        points[:0] = [point for point in settings_of(claim, model.settings) if point or not any(points)]
    return distinct(points)


def distinct(points: list[Point]) -> list[Point]:
    return list({frozenset(point.items()): point for point in points}.values())


def places(claim: Claim, point: Point, horizon: int, most: int) -> list[Place]:
    """Values of the free indices that meet the hypotheses here: all, or those at the ends and some others."""
    if not (indices := free_indices(claim)):
        return [] if unmet(claim, point) else [{}]
    whole = parameters_of(claim, point).whole
    ranges = [i.choices or range(horizon + 1 if i.counts_steps else whole(i.size)) for i in indices]
    found = (
        {index.name: sympy.Integer(value) for index, value in zip(indices, values, strict=True)}
        for values in _candidates(tuple(ranges), most)
    )
    return list(itertools.islice((each for each in found if not unmet(claim, {**point, **each})), most))


@lru_cache(maxsize=256)
def _candidates(ranges: tuple[Sequence[int], ...], most: int) -> list[tuple[int, ...]]:
    rng = np.random.default_rng(0)
    if math.prod(map(len, ranges)) <= 4 * most:
        others = list(itertools.product(*ranges))
        others = [others[place] for place in rng.permutation(len(others))]
    else:
        others = [tuple(each[int(rng.integers(len(each)))] for each in ranges) for _ in range(2 * most)]
    ends = itertools.product(*([*each[:1], *each[-1:]] for each in ranges))
    return list(dict.fromkeys(itertools.chain(ends, others)))


def rungs(claim: Claim, point: Point, level: Symbol, bounds: Array) -> tuple[Array, Array]:
    """A level's values inside the hypotheses near some failure probabilities, and the probability at each."""
    failure, parameters = substitute(claim.failure, claim.values), parameters_of(claim, point)
    given = (on_parameters(substitute(each.formula, claim.values)) for each in claim.given)
    inside = sympy.And(*(each for each in given if each is not None and each.has(level)))
    wanted = np.log(bounds)
    for values in (LEVELS, -LEVELS):
        values = np.unique(np.rint(values)) if level.is_integer else values
        with np.errstate(all="ignore"):
            chances = at_levels(failure, parameters, level, values)
            usable = np.flatnonzero((chances > 0) & (chances < 1))
            usable = usable[at_levels(inside, parameters, level, values[usable])] if len(usable) else usable
        if len(usable):
            usable = usable[np.argsort(chances[usable], kind="stable")]
            logs = np.log(chances[usable])
            nearest = np.rint(np.interp(wanted, logs, np.arange(len(logs)))).astype(int)
            chosen = usable[np.unique(nearest[np.abs(logs[nearest] - wanted) < 1])[::-1]]
            return values[chosen], chances[chosen]
    return np.empty(0), np.empty(0)


def exactly(value: float) -> Expr:
    return Rational(f"{value:.12g}")


def with_levels(claim: Claim, point: Point, horizon: int) -> Point:
    """The setting with a value for each level that it leaves out."""
    missing = [each.name for each in symbols_of(claim) if isinstance(each, Level) and each.name not in point]
    tried = [Rational(each) for each in ("1", "1/2", "2", "1/10", "10", "1/1000", "1000", "0", "-1")]
    for values in itertools.islice(itertools.product(tried, repeat=len(missing)), 100 if missing else 0):
        if places(claim, filled := {**point, **dict(zip(missing, values, strict=True))}, horizon, 1):
            return filled
    return point


def completed(claim: Claim, point: Point, horizon: int, movable: bool) -> Iterator[Point]:
    """A listed setting in a form that draws can support.

    It gains the indices and levels that it leaves out. A `movable` level at which the bound says nothing, or
    is too small for draws to confirm, moves to where it is moderate. The sweep still visits the listed value.
    """
    try:
        filled = with_levels(claim, point, horizon)
        indexed = all(index.name in point for index in free_indices(claim))
        found = [{}] if indexed else places(claim, filled, horizon, 2)
        settings: list[Point] = [{**filled, **each} for each in found]
    except Missing:  # The study says what is missing.
        settings = []
    for setting in settings or [point]:
        with contextlib.suppress(Missing):
            setting = _moderate(claim, setting, point, movable) if settings else setting
        yield setting


def _moderate(claim: Claim, setting: Point, as_listed: Point, movable: bool) -> Point:
    for level in (each for each in in_failure(claim) if isinstance(each, Level)):
        if unmet(claim, setting):
            break
        bound = parameters_of(claim, setting).value(claim.failure)
        if level.name not in as_listed or (movable and not TOO_SMALL <= bound < 1):
            for value in rungs(claim, setting, level, [MODERATE])[0]:
                return {**setting, level.name: exactly(value)}
    return setting
