"""Points of the good event that no random draw comes near, and the search among them.

A lemma "on the good event" must hold at each of its points, however unlikely. Here every example sits at
the centre of the event, except where a knob (−1, 0 or 1) moves it to an edge:

- `length_plus`, `length_minus`: a group's squared norms, to (19b) or (19a);
- `lean_plus`, `lean_minus`: a group's projections on the other group's mean, to an end of (19d);
- `overlap`: the inner products across the groups, to an end of (19e).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from hypothesis import strategies as st
from sympy import Expr, Integer

from vscheck import Instance, Point, Sample, Search
from vscheck.numerics.gram import Array, Gram

from .data import GROUPS, Dataset, group_labels
from .mixture import Mixture
from .settings import HALF, Setting, Tuning, cautious, least_n, problem, with_run

KNOBS = ("length_plus", "length_minus", "lean_plus", "lean_minus", "overlap")
EDGE = 0.99  # How far a knob goes, so that rounding cannot take the point out of the event.


def _mean_products(point: Point) -> Array:
    same, across = float(point["R_plus"]), float(point["R_minus"])
    return np.array([[same, across], [across, same]])


class Crafted(Mixture):
    def drawn_from(self, point: Point) -> Point:
        return {**super().drawn_from(point), **{name: point[name] for name in (*KNOBS, "c1", "delta")}}

    def dataset(self, rng: np.random.Generator, point: Point) -> Dataset:
        n, d, c1 = int(point["n"]), float(point["d"]), float(point["c1"])
        lengths, leans, (overlap,) = np.split(EDGE * np.array([float(point[each]) for each in KNOBS]), [2, 4])
        room, means, across = (
            c1 * np.sqrt(np.log(n / float(point["delta"]))),
            _mean_products(point),
            1 - np.eye(2),
        )
        group = group_labels(n, int(point["n_minus"]))
        side = (group == GROUPS[1]).astype(int)
        gram = (means + across * overlap * room * np.sqrt(d))[np.ix_(side, side)]
        np.fill_diagonal(gram, d * c1 ** lengths[side])
        projection = means + across * leans[:, None] * room * np.sqrt(means[0, 0])
        return Dataset(Gram(0, gram), group, projection[side])

    def on(self, data: Dataset, points: Sequence[Point], horizons: Sequence[int]) -> list[Instance]:
        return [
            replace(each, is_realisable=lambda: is_realisable(data, points[0]))
            for each in super().on(data, points, horizons)
        ]


def is_realisable(data: Dataset, point: Point) -> bool:
    """Whether vectors in d dimensions surely have these inner products with each other and with ν₊ and ν₋.

    They do if what the means leave unexplained is positive definite. It is asked to be diagonally dominant
    with a tenth to spare, which is far more than rounding can change.
    """
    assert data.projection is not None
    if 2 * abs(point["R_minus"]) >= point["R_plus"] or point["d"] < data.gram.size + 2:
        return False
    rest = data.gram.dense() - data.projection @ np.linalg.solve(_mean_products(point), data.projection.T)
    return bool(np.all(np.abs(rest).sum(axis=1) < 1.9 * rest.diagonal()))


crafted = Crafted()


@dataclass(frozen=True)
class Edges:
    """Evidence at the edges of the good event: each tuning, with one minority example or with half of them.

    (B) is tight and δ is ½. There are as few examples as (A) allows or, without it, 16.
    """

    tunings: tuple[Tuning, ...]
    step: Callable[[Point], Expr] = cautious
    with_A: bool = True

    def centres(self, constants: Point) -> list[Setting]:
        return _centres(self, constants["C0"], constants["c1"])

    def strategy(self, constants: Point) -> st.SearchStrategy[Setting]:
        knobs = st.fixed_dictionaries({name: st.sampled_from([0, -1, 1]) for name in KNOBS})
        return st.builds(dict.__or__, st.sampled_from(self.centres(constants)), knobs)

    def one_at_a_time(self, constants: Point) -> list[Setting]:
        turned = [{name: Integer(end)} for name in KNOBS for end in (-1, 1)]
        return [centre | knob for centre in self.centres(constants) for knob in turned]

    def search(self, steps: int) -> Search:
        """Follows the slack downhill to a point that breaks the claim, and shrinks it towards the centre."""
        return Search(self.strategy, examples=150, climb=True, model=crafted, steps=steps)

    def sample(self) -> Sample:
        return Sample(self.one_at_a_time, draws=1, model=crafted)


@cache
def _centres(edges: Edges, C0: Expr, c1: Expr) -> list[Setting]:
    n = least_n(C0, HALF) if edges.with_A else 16
    centre = dict.fromkeys(KNOBS, Integer(0)) | {"c1": c1}
    return [
        with_run(problem(C0, n, n_minus, HALF), tuning, edges.step) | centre
        for n_minus in (1, n // 2)
        for tuning in edges.tunings
    ]
