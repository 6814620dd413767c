"""A NumPy generator whose numbers can be chosen, or nudged in their last digits.

Each line of a sampler that draws from it reads a stream of its own. A stream holds a standard normal's
value, or 2u − 1 for the quantile u of any other law, so any streams give values that the sampler can get.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

FARTHEST = 30.0
"""In standard deviations. Much further out, ordinary code such as log(1 + exp(−x)) loses all its digits."""
EDGE = 1 - 2e-9
SEEDS = 10**6
"""A whole number from a wider range is taken for a seed, which there is no use in steering."""

Tape = Mapping[str, Sequence[float] | np.ndarray]
"""Streams by name, such as "uniform 2" for the second line that draws, if it calls `uniform`."""


def _integers(
    u: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: bool = False
) -> Any:
    low, high = (np.asarray(end, dtype=float) for end in ((0, low) if high is None else (low, high)))
    is_small = np.all((high - low <= SEEDS) & (np.abs(low) < 2**52))
    return low + np.floor(u * (high - low + endpoint)) if is_small else np.nan


def _binomial(u: Any, n: Any, p: Any, size: Any = None) -> Any:
    n, p = np.asarray(n), np.asarray(p)
    # The tails are so thin that the last quantiles would stop well short of 0 and n.
    count = np.where(np.abs(2 * u - 1) > EDGE**2, n * (u > 0.5), np.ceil(special.bdtrik(u, n, p)))
    return np.where((p == 0) | (p == 1) | (n == 0), n * p, np.clip(count, 0, n))


def _dirichlet(u: Any, alpha: Any, size: Any = None) -> Any:
    weights = special.gammaincinv(alpha, u)
    return weights / weights.sum(axis=-1, keepdims=True)


# Each takes the stream's numbers, and then the arguments of NumPy's method of that name.
NORMAL: dict[str, Callable[..., Any]] = {
    "standard_normal": lambda z, *_, **__: z,
    "normal": lambda z, loc=0, scale=1, size=None: loc + z * scale,
}
CONTINUOUS: dict[str, Callable[..., Any]] = {
    "random": lambda u, *_, **__: u,
    "uniform": lambda u, low=0, high=1, size=None: low + np.subtract(high, low) * u,
    "lognormal": lambda u, mean=0, sigma=1, size=None: np.exp(mean + special.ndtri(u) * sigma),
    "standard_exponential": lambda u, *_, **__: -np.log1p(-u),
    "exponential": lambda u, scale=1, size=None: -np.log1p(-u) * scale,
    "standard_gamma": lambda u, shape, *_, **__: special.gammaincinv(shape, u),
    "gamma": lambda u, shape, scale=1, size=None: special.gammaincinv(shape, u) * scale,
    "chisquare": lambda u, df, size=None: 2 * special.gammaincinv(np.divide(df, 2), u),
    "beta": lambda u, a, b, size=None: special.betaincinv(a, b, u),
    "dirichlet": _dirichlet,
    "laplace": lambda u, loc=0, scale=1, size=None: (
        loc - np.sign(u - 0.5) * np.log1p(-abs(2 * u - 1)) * scale
    ),
    "logistic": lambda u, loc=0, scale=1, size=None: loc + special.logit(u) * scale,
    "gumbel": lambda u, loc=0, scale=1, size=None: loc - np.log(-np.log(u)) * scale,
    "standard_t": lambda u, df, size=None: special.stdtrit(df, u),
    "standard_cauchy": lambda u, size=None: np.tan(np.pi * (u - 0.5)),
    "rayleigh": lambda u, scale=1, size=None: np.sqrt(-2 * np.log1p(-u)) * scale,
    "weibull": lambda u, a, size=None: (-np.log1p(-u)) ** np.divide(1, a),
    "pareto": lambda u, a, size=None: np.expm1(-np.log1p(-u) / a),
    "power": lambda u, a, size=None: u ** np.divide(1, a),
}
DISCRETE: dict[str, Callable[..., Any]] = {
    "integers": _integers,
    "binomial": _binomial,
    "poisson": lambda u, lam=1, size=None: np.where(np.equal(lam, 0), 0, np.ceil(special.pdtrik(u, lam))),
    "geometric": lambda u, p, size=None: np.maximum(np.ceil(np.log1p(-u) / np.log1p(np.negative(p))), 1),
}
ONLY_NUDGED = ("f", "noncentral_chisquare", "noncentral_f", "triangular", "vonmises", "wald")


def reach_of(stream: str) -> float:
    """How far from 0 a stream's numbers may lie."""
    return FARTHEST if stream.split()[0] in NORMAL else EDGE


def is_continuous(stream: str) -> bool:
    return stream.split()[0] in NORMAL | CONTINUOUS


def at_random(stream: str, size: Any, rng: np.random.Generator) -> Any:
    """Numbers for a stream that give its law."""
    return rng.standard_normal(size) if reach_of(stream) > 1 else rng.uniform(-EDGE, EDGE, size)


@dataclass
class Steering:
    """What a steered generator does, and what it saw. Without a tape it gives NumPy's own numbers.

    `nudge` is the relative size of a random change to each float. At 0 it is a few units in the last place.
    """

    tape: Tape | None = None
    nudge: float | None = None
    seed: int = 0
    rows: dict[str, int] = field(default_factory=dict)
    """How many numbers of each stream belong together, as the coordinates of one example or step do."""
    floats: int = 0
    """How many floats were drawn."""

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng(self.seed)
        self._names: dict[object, str] = {}
        self._read: dict[str, list[Any]] = {}
        self._places: dict[str, int] = {}

    @property
    def used(self) -> dict[str, Any]:
        """The tape as far as it was read. Where it ran out, it goes on at random."""
        return {name: np.concatenate(pieces) for name, pieces in self._read.items()}

    def numbers(self, method: str, caller: object, shape: tuple[int, ...]) -> Any:
        assert self.tape is not None
        name = self._names.setdefault((method, caller), f"{method} {len(self._names) + 1}")
        start, size = self._places.get(name, 0), int(np.prod(shape))
        numbers = np.asarray(self.tape.get(name, ())[start : start + size], dtype=float)
        if len(numbers) < size:
            numbers = np.concatenate([numbers, at_random(name, size - len(numbers), self._rng)])
        numbers = numbers.clip(-reach_of(name), reach_of(name))
        self._places[name] = start + size
        self._read.setdefault(name, []).append(numbers)
        self.rows[name] = max(size if start or not shape else size // max(shape[0], 1), 1)
        return numbers.reshape(shape)

    def changed(self, method: str, caller: object, drawn: Any, arguments: Any, named: Any) -> Any:
        values = np.asarray(drawn)
        law = NORMAL.get(method) or CONTINUOUS.get(method) or DISCRETE.get(method)
        is_seed = method == "integers" and np.isnan(_integers(0, *arguments, **named)).any()
        if self.tape is not None and law and not is_seed:
            numbers = self.numbers(method, caller, values.shape)
            with np.errstate(all="ignore"):
                chosen = law(numbers if method in NORMAL else (numbers + 1) / 2, *arguments, **named)
            if method == "random":  # It never gives 1, which rounding to single precision might.
                chosen = np.minimum(chosen, 1 - np.finfo(values.dtype).epsneg)
            values = np.where(np.isfinite(chosen), chosen, values).astype(values.dtype)
        if values.dtype.kind == "f":
            self.floats += values.size
            if self.nudge is not None:
                size = max(self.nudge, 4 * float(np.finfo(values.dtype).eps))
                values = (values * (1 - size * self._rng.uniform(0.25, 1, values.shape))).astype(values.dtype)
        if isinstance(drawn, np.ndarray):
            drawn[...] = values  # It may be the caller's `out`.
            return drawn
        return type(drawn)(values)


def _caller() -> object:
    """The place in the sampler that called the generator."""
    frame = inspect.currentframe()
    assert frame and frame.f_back and frame.f_back.f_back
    return frame.f_back.f_back.f_code, frame.f_back.f_back.f_lasti


class SteeredGenerator(np.random.Generator):
    """NumPy builds `choice`, `permutation` and `multivariate_normal` on the methods that it overrides."""

    def __init__(self, bit_generator: np.random.BitGenerator, steering: Steering) -> None:
        super().__init__(bit_generator)
        self.steering = steering

    def spawn(self, n_children: int) -> list[np.random.Generator]:
        return [SteeredGenerator(each, self.steering) for each in self.bit_generator.spawn(n_children)]

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if self.steering.tape is None or axis:
            super().shuffle(x, axis)
            return
        order = np.argsort(self.steering.numbers("shuffle", _caller(), (len(x),)), kind="stable")
        x[:] = x[order] if isinstance(x, np.ndarray) else [x[k] for k in order]


def _steered(name: str) -> Callable[..., Any]:
    def method(self: SteeredGenerator, *arguments: Any, **named: Any) -> Any:
        # NumPy draws first, so that it checks the arguments and settles the shape and type.
        drawn = getattr(np.random.Generator, name)(self, *arguments, **named)
        return self.steering.changed(name, _caller(), drawn, arguments, named)

    return method


for _name in (*NORMAL, *CONTINUOUS, *DISCRETE, *ONLY_NUDGED):
    setattr(SteeredGenerator, _name, _steered(_name))
