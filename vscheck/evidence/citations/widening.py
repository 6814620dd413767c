"""Takes a cited claim far from its listed settings, since a proof may use it wherever its hypotheses hold."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import sympy
from sympy import Expr

from vscheck.evidence.citations import work
from vscheck.evidence.citations.settings import free_indices, names_of, symbols_of
from vscheck.evidence.citations.tour import Tour, reporting
from vscheck.evidence.citations.visit import Site, Visit

FACTORS = (2, 4, 10, 30, 100, 1000)
FEW_FACTORS = (10, 1000)
"""For a real parameter of a costly model. A count keeps its small steps, which show how the work grows."""
HALVINGS = 10
"""Of the step that leaves the hypotheses, to find their edge."""
LARGE_COUNT = 2e6
"""The work of a draw up to which a cheap model's counts grow, since a small bias shows only in long sums."""
MIXED = 8
"""Settings at which all the parameters move at once."""


class Widening:
    def __init__(self, tour: Tour) -> None:
        self.tour, claim, first = tour, tour.claim, tour.first
        self.mentioned = names_of(claim)
        self.counts = {each.name for each in symbols_of(claim) if each.is_integer}
        indices = {*claim.bound_indices, *free_indices(claim)}
        self.counts |= {each.name for index in indices for each in index.size.free_symbols}
        fixed = {each.name for each in (*tour.levels, *filter(None, [claim.refined_by]))}
        self.names = [
            name
            for name in first.point
            if name not in fixed and (name in self.mentioned or first.data_depends_on(name))
        ]
        self.share = tour.budget.far / (len(FACTORS) * len(self.names) + MIXED)
        cost, affordable = tour.cost(first), self.share * tour.profile.effort / tour.budget.fewest
        self.most, self.is_costly = max(affordable, 4 * cost), cost > affordable

    def visits(self) -> list[Visit]:
        """Each parameter moves in turn, outward from both ends of its listed range. Then all move at once."""
        first, visits = self.tour.first, []
        reached = {name: {first.point[name]: 1.0} for name in self.names if name in self.mentioned}
        for name in self.names:
            sites = sorted(
                (s for s in self.tour.sites if name in s.point), key=lambda site: float(site.point[name])
            )
            whole = name in self.counts
            factors = FEW_FACTORS if self.is_costly and name in self.mentioned and not whole else FACTORS
            downward = _downward(sites[0].point[name], factors, whole)
            highest = max(sites, key=lambda site: float(site.point[name]))
            for start, values in (
                (sites[0], downward),
                (highest, _upward(highest.point[name], factors, whole)),
            ):
                for site, growth in self._walk(start, name, self._to_the_edge(start, name, values)):
                    site.visit.unmentioned = "" if name in self.mentioned else name
                    visits.append(site.visit)
                    if name in reached and not site.visit.error:
                        reached[name][site.point[name]] = growth
        rng = np.random.default_rng(0)
        for _ in range(MIXED if len(reached) > 1 else 0):
            moves = {name: list(each)[rng.integers(len(each))] for name, each in reached.items()}
            growth = math.prod(max(reached[name][value], 1) for name, value in moves.items())
            if growth * self._bulk(first) <= self.most and self._visit(site := first.at(**moves), self.most):
                visits.append(site.visit)
        return visits

    def _bulk(self, site: Site) -> float:
        return max(site.cost - self.tour.overhead, 1)

    def _to_the_edge(self, start: Site, name: str, values: Sequence[Expr]) -> Iterator[Expr]:
        """The values, and where they step out of the hypotheses, one on the way and one at the edge."""
        inside: Expr | None = start.point[name]
        for value in values:
            if _is_inside(start.at(**{name: value})):
                yield (inside := value)
            elif inside is not None:
                # The factors have already come close to 0.
                between = list(self._halvings(start, name, inside, value)) if value else []
                yield from dict.fromkeys(between[-1:] if self.is_costly else between[:1] + between[-1:])
                inside = None

    def _halvings(self, start: Site, name: str, inside: Expr, outside: Expr) -> Iterator[Expr]:
        for _ in range(HALVINGS):
            middle = (inside + outside) / 2
            middle = sympy.floor(middle) if name in self.counts else middle
            if middle in (inside, outside):
                return
            if _is_inside(start.at(**{name: middle})):
                yield (inside := middle)
            else:
                outside = middle

    def _walk(self, start: Site, name: str, values: Iterable[Expr]) -> Iterator[tuple[Site, float]]:
        """The settings inside the hypotheses, each with the growth of the work, while that stays bounded."""
        last, growth = self._bulk(start), 1.0
        is_sum = name in self.counts and self.tour.claim.failure is not None and not self.is_costly
        most = max(self.most, LARGE_COUNT * is_sum)
        for value in values:
            # The steps get longer, so the next may multiply the work by the cube of the last growth.
            if last * max(growth, 1) ** 3 > 10 * most:
                return
            if self._visit(site := start.at(**{name: value}), most):
                if site.cost:
                    growth, last = self._bulk(site) / last, self._bulk(site)
                yield site, last / self._bulk(self.tour.first)
                if site.visit.error == work.TOO_MUCH:
                    return

    def _visit(self, site: Site, most: float) -> bool:
        """Whether the setting is inside the hypotheses."""
        with reporting(site.visit):
            if not site.places:
                return False
            if (cost := self.tour.cost(site, most)) > most:
                raise work.TooMuchWork
            self.tour.examine(site, self.tour.draws(self.share, cost), far=True)
        return True


def _is_inside(site: Site) -> bool:
    """A setting at which the hypotheses cannot be evaluated counts, so that its visit reports why."""
    with reporting(site.visit):
        return bool(site.places)
    return True


def _upward(value: Expr, factors: Sequence[int], whole: bool) -> list[Expr]:
    if value:
        return [value * factor for factor in factors]
    return [sympy.Rational(each) for each in (*(() if whole else ("1/100", "1/2")), 1, *factors)]


def _downward(value: Expr, factors: Sequence[int], whole: bool) -> list[Expr]:
    """Toward 0 and past it. A whole value stays whole while it can, since a model may count with it."""
    smaller = {
        sympy.floor(each) if value.is_Integer and (whole or float(each) >= 1) else each
        for each in (value / factor for factor in factors)
    }
    # The least counts are where a textbook's bound most often needs a hypothesis that was left out.
    smaller |= {sympy.Integer(each) for each in ((1, 2, 3) if whole else (1,)) if each < float(value)}
    values = [
        *sorted(smaller, key=lambda each: abs(float(each)), reverse=True),
        sympy.S.Zero,
        -(value or sympy.S.One),
    ]
    return [each for each in dict.fromkeys(values) if each != value]
