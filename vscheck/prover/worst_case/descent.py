"""Searches coordinates directly, for what is not linear in the Gram matrix and for parameters as well."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.optimize import minimize

from vscheck.prover.worst_case.landscape import Floats, Landscape
from vscheck.prover.worst_case.rounding import jacobian

MOST_COORDINATES = 40
_BOUND, _ROOM = 100.0, 1e-3


def climbs(landscape: Landscape, starts: int, seed: int) -> Iterator[Floats]:
    """Approximate solutions: the last fact is pushed as far as the others allow, and then all together."""
    random, count = np.random.default_rng(seed), len(landscape.free)
    if not landscape.inequalities or not 0 < count <= MOST_COORDINATES:
        return
    goal = landscape.inequalities[-1]
    comparison = next(part for part in goal.walk() if part.is_formula)
    parts = [part for side in comparison.args for part in side.parts("add")]
    room = np.array([_ROOM * (fact.op in ("lt", "ne")) for fact in landscape.inequalities[:-1]])

    def relative(points: Floats) -> Floats:
        """The goal's slack counts for the size of its sides, or else all vectors would shrink to nothing."""
        at = landscape.at(points)
        slacks = at.slacks()
        size = abs(at.values(parts)).sum(axis=1) + 0.01 * (points**2).mean(axis=1) + 1e-9
        return np.column_stack([slacks[:, -1] / size, slacks[:, :-1] - room, at.residuals()])

    def common(points: Floats) -> Floats:
        """The last coordinate is the room that all facts have."""
        at = landscape.at(points[:, :-1])
        return np.column_stack([points[:, -1], at.slacks() - points[:, -1:], at.residuals()])

    points = random.normal(size=(200, count)) * random.choice([0.3, 1, 1, 3], size=(200, count))
    with np.errstate(all="ignore"):
        table = relative(points)
    bounds = len(landscape.inequalities)
    misses = (table[:, 1:bounds] < 0).sum(axis=1) - np.tanh(table[:, 0])
    for start in points[np.argsort(np.nan_to_num(misses, nan=np.inf), kind="stable")[:starts]]:
        if not landscape.budget:
            return
        point, height = _ascend(relative, start, bounds, landscape)
        if height > 1e-7:
            inner, height = _ascend(common, np.append(point, 0), bounds + 1, landscape, most=0.05)
            yield from [inner[:-1]] * (height > 0)
            yield point


def _ascend(
    function: Callable[[Floats], Floats],
    start: Floats,
    bounds: int,
    landscape: Landscape,
    most: float = _BOUND,
) -> tuple[Floats, float]:
    """Raises the first column. Those up to `bounds` stay non-negative, and the rest stay 0."""

    @lru_cache(maxsize=1)
    def values(point: bytes) -> Floats:
        found: Floats = np.nan_to_num(function(np.frombuffer(point)[None])[0], nan=-1e3).clip(-1e9, 1e9)
        return found

    @lru_cache(maxsize=1)
    def slopes(point: bytes) -> Floats:
        landscape.budget.spend(0.15 + len(start) ** 2 * bounds / 2e5)
        return jacobian(function, np.frombuffer(point))

    def constraint(kind: str, part: slice) -> Any:
        return {
            "type": kind,
            "fun": lambda x: values(x.tobytes())[part],
            "jac": lambda x: slopes(x.tobytes())[part],
        }

    settings: dict[str, Any] = {
        "fun": lambda x: -values(x.tobytes())[0],
        "jac": lambda x: -slopes(x.tobytes())[0],
        "bounds": [(-_BOUND, _BOUND)] * (len(start) - 1) + [(-_BOUND, most)],
        "constraints": [constraint("ineq", slice(1, bounds)), constraint("eq", slice(bounds, None))],
        "options": {"maxiter": 40, "ftol": 1e-10},
    }
    with np.errstate(all="ignore"):
        # SLSQP cannot take more equations than unknowns, and SciPy may then write past its workspace.
        is_overdetermined = len(values(start.tobytes())) - bounds > len(start)
        point = start if is_overdetermined else minimize(x0=start, method="SLSQP", **settings).x
        found = values(point.tobytes())
    is_feasible = (found[1:bounds] > -1e-6).all() and (abs(found[bounds:]) < 1e-6).all()
    return point, float(found[0]) if is_feasible else -np.inf
