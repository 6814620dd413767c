"""The paper's model: one data set, a run of descent for each tuning, and the observables of both."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from vscheck import Extremes, Instance, Model, Observed, Point
from vscheck.numerics.descent import Block, Descent, Start, descend
from vscheck.numerics.flow import approach
from vscheck.numerics.gram import Array
from vscheck.numerics.loss import Loss
from vscheck.numerics.svm import NotSeparable, NotVerified, Separator, leave_one_out, max_margin

from .data import GROUPS, Dataset, draw, group_labels, group_means, number
from .flips import SEEN, as_seen
from .lazy import Lazy

DATA = frozenset({"group", "gram", "projection", "start_margin", "start_correlation"})
FLOW = "the limit is found by following descent, and then gradient flow in log time"
DISJOINT_FEATURES = (
    "the groups' means are ν± = μ_c ± μ_s, with the core mean μ_c orthogonal to the spurious mean μ_s, and "
    "R± = ‖μ_c‖² ± ‖μ_s‖²"
)
GAUSSIAN_NOISE = (
    "each zᵢ = yᵢxᵢ is its group's mean plus noise qᵢ; the qᵢ are independent and N(0, I) in d dimensions, "
    "and the groups are fixed before they are drawn"
)
LOG_TIME = 1e9
"""How far the flow is followed, unless a setting gives `log_time`."""
PACE = 1.0
"""Only the end of the flow is wanted, and long steps in log time lead there too."""
FIRST_STEPS = 30


def loss_of(point: Point, data: Dataset) -> Loss:
    scale, weight, shift = (
        np.where(data.group == 1, number(point[f"{name}_plus"]), number(point[f"{name}_minus"]))
        for name in ("Delta", "omega", "iota")
    )
    return Loss(scale, weight, shift, logistic=bool(point["logistic"]))


def means_of(point: Point) -> Array:
    return group_means(number(point["R_plus"]), number(point["R_minus"]))


def start_of(point: Point, data: Dataset) -> Array:
    """The coefficients of w⁰: along z₁ − zₙ, which pulls those two examples' gradients apart."""
    coefficients = np.zeros(data.gram.size)
    if point["start_norm"] != 0:
        coefficients[[0, -1]] = 1, -1
        coefficients *= number(point["start_norm"]) / np.sqrt(coefficients @ (data.gram @ coefficients))
    return coefficients


def scaled_ratios(point: Point, block: Observed) -> Array:
    """The largest Δᵢℓ′ᵢ/(Δⱼℓ′ⱼ) at each step of a block."""
    scales, extremes = (
        np.array([[number(point["Delta_plus"])], [number(point["Delta_minus"])]]),
        block["gradient"],
    )
    with np.errstate(all="ignore"):
        ratios: Array = (scales * extremes.highest).max(axis=0) / (scales * extremes.lowest).min(axis=0)
    return ratios


def surrounds_origin(gram: Array) -> bool:
    """Whether a convex combination of the examples vanishes, which a linear program settles at any rank."""
    from scipy.optimize import linprog  # Slow to import, and seldom needed.

    rows = np.vstack([gram / gram.diagonal().max(), np.ones(len(gram))])
    return bool(linprog(np.zeros(len(gram)), A_eq=rows, b_eq=np.append(np.zeros(len(gram)), 1)).success)


class Mixture(Model):
    """The Gaussian mixture of Section II-A. Descent's limit is taken to be the SVM, as (14) says."""

    assumes: Sequence[str] = (DISJOINT_FEATURES, GAUSSIAN_NOISE)

    def drawn_from(self, point: Point) -> Point:
        return {name: point[name] for name in ("n", "n_minus", "d", "R_plus", "R_minus")}

    def dataset(self, rng: np.random.Generator, point: Point) -> Dataset:
        groups = group_labels(int(point["n"]), int(point["n_minus"]))
        return draw(rng, groups, number(point["d"]), means_of(point))

    def instances(
        self, rng: np.random.Generator, points: Sequence[Point], horizons: Sequence[int]
    ) -> list[Instance]:
        data = self.dataset(rng, points[0])
        instances = self.on(data, points, horizons)
        if not any("xi" in point for point in points):
            return instances
        coins = self.coins(rng, data.gram.size)
        return [self.with_flips(each, data, coins, at) for each, at in zip(instances, points, strict=True)]

    def coins(self, rng: np.random.Generator, size: int) -> Array:
        """A label is flipped if its coin is below ξ."""
        return rng.random(size)

    def with_flips(self, instance: Instance, data: Dataset, coins: Array, point: Point) -> Instance:
        """If the setting has a ξ, the instance gains the observables of training on flipped labels."""
        if "xi" not in point:
            return instance
        is_flipped = coins < number(point["xi"])
        seen, training = as_seen(data, is_flipped, point)
        trained = self.on(seen, [training], [0])[0].values
        drawn = {"flipped": 1.0 * is_flipped, "factor": [number(point["f_plus"]), number(point["f_minus"])]}
        values = {**instance.values, **drawn, **{f"seen_{name}": trained[name] for name in SEEN}}
        return replace(instance, values=values, data=DATA | set(drawn))

    def on(self, data: Dataset, points: Sequence[Point], horizons: Sequence[int]) -> list[Instance]:
        """The instances of one data set. Runs with the same horizon share their passes over G."""

        @Lazy
        def svm(plus: float, minus: float) -> Separator:
            return max_margin(data.gram, np.where(data.group == 1, plus, minus))

        blocks: dict[int, Iterator[Observed]] = {}
        for horizon in set(horizons):
            runs = [run for run, its in enumerate(horizons) if its == horizon]
            passes = itertools.tee(_descend(data, [points[run] for run in runs], horizon), len(runs))
            blocks |= {run: _pick(passes[place], place) for place, run in enumerate(runs)}
        return [
            Instance(self.observe(data, point, svm), blocks[run], DATA) for run, point in enumerate(points)
        ]

    def observe(self, data: Dataset, point: Point, svm: Callable[[float, float], Separator]) -> Observed:
        """What does not depend on t. The costly observables are functions, computed if a claim asks."""
        gram, projection = data.gram, data.projection

        def separator() -> Separator:
            return svm(number(point["Delta_plus"]), number(point["Delta_minus"]))

        def best_margin() -> float:
            try:
                return float(1 / svm(1.0, 1.0).norm)
            except NotSeparable:
                return 0.0
            except NotVerified:
                if surrounds_origin(gram.dense()):
                    return 0.0
                raise

        @Lazy
        def direction() -> Array:
            coefficients = self.limit(data, point, separator)
            return coefficients / float(np.sqrt(coefficients @ (gram @ coefficients)))

        # Pairs are evaluated a few rows at a time, and each piece asks for these again.
        start_margins = Lazy(lambda: gram @ start_of(point, data))
        limit_margins = Lazy(lambda: gram @ direction())
        left_out = Lazy(lambda: leave_one_out(gram, loss_of(point, data).scale))
        values = {
            "group": data.group,
            "gram": data.entries,
            "start_margin": lambda i: start_margins()[i],
            "start_energy": lambda: start_of(point, data) @ start_margins(),
            "separator": separator,
            "dual": lambda i: separator().coefficients[i],
            "svm_margin": lambda i: separator().margins[i],
            "svm_norm": lambda: separator().norm,
            "left_out_dual": lambda k, i: left_out()[k, i],
            "best_margin": best_margin,
            "is_separable": lambda: best_margin() > 0,
            "limit_margin": lambda i: limit_margins()[i],
        }
        if projection is None:
            return values
        plus, minus = means_of(point)
        return values | {
            "projection": projection,
            # In coordinates of their own plane, where they can be compared with each other only.
            "core_mean": (plus + minus) / 2,
            "spurious_mean": (plus - minus) / 2,
            "start_correlation": lambda b: (start_of(point, data) @ projection)[(1 - b) // 2],
            "limit_correlation": lambda b: (direction() @ projection)[(1 - b) // 2],
        }

    def limit(self, data: Dataset, point: Point, separator: Callable[[], Separator]) -> Array:
        """Coefficients of the direction that descent tends to."""
        return separator().coefficients


class Followed(Mixture):
    """The same mixture, with the limit found by following descent and not from the SVM.

    No run of descent gets near its limit. But as the loss falls so does its curvature, and the steps come
    ever closer to gradient flow, which can be followed in log time.
    """

    def limit(self, data: Dataset, point: Point, separator: Callable[[], Separator]) -> Array:
        loss, matrix, alpha = loss_of(point, data), data.gram.dense(), start_of(point, data)
        losses = []
        with np.errstate(all="ignore"):
            for _ in range(FIRST_STEPS):
                values, gradients = loss_and_gradient(loss, matrix @ alpha)
                losses.append(values.sum())
                alpha = alpha + number(point["eta"]) * gradients
        if not losses[-1] <= losses[0]:
            raise ArithmeticError("the steps of descent raise the loss, so the flow does not stand for them")
        onward = replace(loss, shift=loss.shift - loss.scale * (matrix @ alpha))
        horizon = number(point.get("log_time", LOG_TIME))
        coefficients: Array = alpha + approach(data.gram, onward, horizon, PACE)[1][-1]
        return coefficients


def loss_and_gradient(loss: Loss, margins: Array) -> tuple[Array, Array]:
    """Each example's ℓ and ℓ′."""
    exponent = loss.shift - loss.scale * margins
    if loss.logistic:
        return loss.weight * np.logaddexp(0, exponent), loss.scale * loss.weight * expit(exponent)
    return loss.weight * np.exp(exponent), loss.scale * loss.weight * np.exp(exponent)


def _pick(passes: Iterator[list[Observed]], place: int) -> Iterator[Observed]:
    return (blocks[place] for blocks in passes)


def _descend(data: Dataset, points: Sequence[Point], horizon: int) -> Iterator[list[Observed]]:
    starts = [start_of(point, data) for point in points]
    runs = [
        Descent(
            loss_of(point, data),
            number(point["eta"]),
            Start(data.gram @ start, number(point["start_norm"])) if start.any() else None,
        )
        for point, start in zip(points, starts, strict=True)
    ]
    probes = np.array([data.group == b for b in GROUPS], dtype=float)
    if data.projection is not None:
        probes = np.vstack([probes, data.projection.T])
    for blocks in descend(data.gram, runs, horizon, probes, (data.group == -1).astype(int), block=2**14):
        yield [_observed(block, probes[2:] @ start) for block, start in zip(blocks, starts, strict=True)]


def _observed(block: Block, start_correlation: Array) -> Observed:
    values = {
        "norm": block.norm,
        "loss": block.loss,
        "gradient_norm": block.gradient_norm,
        "group_gradient": block.gradient_sums,
        "group_weight": block.coefficient_sums[:2],
        "gradient": Extremes("group", GROUPS, block.lowest, block.highest),
    }
    if len(start_correlation):
        values["correlation"] = start_correlation[:, None] + block.coefficient_sums[2:]
    return values


mixture, followed = Mixture(), Followed()
