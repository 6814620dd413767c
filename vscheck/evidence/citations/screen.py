"""Requests to try a cited claim at its listed settings, far from them, and where proofs use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from vscheck.claims.context import Context
from vscheck.evidence.citations.tour import Screened, Tour, reporting
from vscheck.evidence.citations.widening import Widening
from vscheck.evidence.sampling.witness import read_point


@dataclass(frozen=True)
class Screen:
    """A request to try a cited claim on the model of one experiment, at and far from its settings."""

    claim: str
    experiment: int
    seconds: ClassVar[float] = 0.7

    def run(self, context: Context) -> Screened:
        found = Screened()
        with reporting(found):
            tour = Tour(context, self.claim, self.experiment)
            found.listed = tour.listed()
            # The claim's own model, if its experiments all use others, is there for the proofs' settings.
            if tour.claim.evidence[self.experiment].profiles:
                found.far = Widening(tour).visits()
            tour.look_again()
        return found


@dataclass(frozen=True)
class ScreenUses:
    """A request to try a cited claim at the settings of each claim that uses it, with the levels as set."""

    claim: str
    experiment: int
    users: tuple[tuple[Mapping[str, str], ...], ...]
    levels: tuple[str, ...]
    seconds: ClassVar[float] = 0.5

    def run(self, context: Context) -> Screened:
        found = Screened()
        with reporting(found):
            tour = Tour(context, self.claim, self.experiment)
            found.data_levels = [
                name for name in self.levels if any(site.data_depends_on(name) for site in tour.sites[:3])
            ]
            found.used = tour.used([list(map(read_point, points)) for points in self.users])
            tour.look_again()
        return found
