"""A NumPy generator whose numbers can be chosen, or nudged in their last digits.

Each line of a sampler that draws from it reads a stream of its own. A stream holds a standard normal's
value, or 2u − 1 for the quantile u of any other law, so any streams give values that the sampler can get.
"""

import copy
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from vscheck.evidence.randomness.tracing import Runaway

FARTHEST = 9.0
"""In standard deviations. The tail beyond it is below 1e-18."""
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


def _multinomial(u: Any, n: Any, pvals: Any, size: Any = None) -> Any:
    """Each count is binomial, given those before it. The last takes what is left."""
    counts, chances = np.zeros(u.shape), np.asarray(pvals, dtype=float)
    for k in range(u.shape[-1]):
        rest = 1 - chances[..., :k].sum(axis=-1)
        chance = np.where(rest > chances[..., k], chances[..., k] / rest, 1) if k < u.shape[-1] - 1 else 1
        counts[..., k] = _binomial(u[..., k], (n - counts.sum(axis=-1)).astype(int), chance)
    return counts if np.isfinite(counts).all() else np.nan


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
    "multinomial": _multinomial,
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


Change = Callable[[Any, bool], Any]
"""What is done to each call's values, given whether its law is discrete."""


def nudged(size: float, seed: int) -> Change:
    """Each continuous draw changes at random by this share, or by a few units in its last place."""
    rng = np.random.Generator(np.random.PCG64(seed))

    def change(values: Any, is_discrete: bool) -> Any:
        if is_discrete:
            return values
        share = max(size, 4 * float(np.finfo(values.dtype).eps))
        return (values * (1 - share * rng.uniform(0.25, 1, values.shape))).astype(values.dtype)

    return change


def scaled(factor: float, least_size: int) -> Change:
    """Each discrete draw of so many numbers becomes floats, times the factor."""
    return lambda values, is_discrete: (
        values * factor if is_discrete and values.size >= least_size else values
    )


def widened(values: Any, is_discrete: bool) -> Any:
    """Each continuous draw gets the machine's longest floats, which NumPy then computes in."""
    return values if is_discrete else values.astype(np.longdouble)


@dataclass
class Steering:
    """What a steered generator does, and what it saw. Without a tape it gives NumPy's own numbers."""

    tape: Tape | None = None
    change: Change | None = None
    seed: int = 0
    most: float = np.inf
    """How many numbers the model may draw."""
    rows: dict[str, int] = field(default_factory=dict)
    """How many numbers of each stream belong together, as the coordinates of one example or step do."""
    continuous: int = 0
    discrete: int = 0
    """How many numbers of each kind were drawn."""

    def __post_init__(self) -> None:
        self._given: dict[int, tuple[object, Any]] = {}
        self.is_choosing = False
        self._names: dict[object, str] = {}
        self._read: dict[str, list[Any]] = {}
        self._places: dict[str, int] = {}

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(self.seed))

    @property
    def used(self) -> dict[str, Any]:
        """The tape as far as it was read. Where it ran out, it goes on at random."""
        return {name: np.concatenate(pieces) for name, pieces in self._read.items()}

    def numbers(self, method: str, caller: object, shape: tuple[int, ...]) -> Any:
        assert self.tape is not None
        name = self._names.setdefault((method, caller), f"{method} {len(self._names) + 1}")
        start, size = self._places.get(name, 0), math.prod(shape)
        numbers = np.asarray(self.tape.get(name, ())[start : start + size], dtype=float)
        if len(numbers) < size:
            numbers = np.concatenate([numbers, at_random(name, size - len(numbers), self._rng)])
        numbers = numbers.clip(-reach_of(name), reach_of(name))
        self._places[name] = start + size
        self._read.setdefault(name, []).append(numbers)
        self.rows[name] = max(size if start or not shape else size // max(shape[0], 1), 1)
        return numbers.reshape(shape)

    def chosen(self, method: str, caller: object, drawn: Any, arguments: Any, named: Any) -> Any:
        """The tape's values in place of those that NumPy drew."""
        law = NORMAL.get(method) or CONTINUOUS.get(method) or DISCRETE.get(method)
        if self.tape is None or law is None:
            return drawn
        numbers = self.numbers(method, caller, drawn.shape)
        with np.errstate(all="ignore"):
            values = law(numbers if method in NORMAL else (numbers + 1) / 2, *arguments, **named)
        if method == "random":  # It never gives 1, which rounding to single precision might.
            values = np.minimum(values, 1 - np.finfo(drawn.dtype).epsneg)
        return np.where(np.isfinite(values), values, drawn).astype(drawn.dtype)

    def changed(self, values: Any, is_discrete: bool) -> Any:
        if self.is_choosing:  # These are the places that `choice` picks.
            return values
        self.discrete, self.continuous = (
            self.discrete + is_discrete * values.size,
            self.continuous + (not is_discrete) * values.size,
        )
        if self.discrete + self.continuous > self.most:
            raise Runaway
        return self.change(values, is_discrete) if self.change else values

    def once(self, state: int, call: object, values: Callable[[], Any]) -> Any:
        """A generator that is copied or wound back gives the same numbers again, as coupled runs need."""
        if state not in self._given:
            self._given[state] = call, values()
        if self._given[state][0] != call:
            raise ValueError("a generator that is wound back and then used in another way cannot be steered")
        return np.array(self._given[state][1])


def _caller() -> object:
    """The place in the sampler that called the generator."""
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    assert frame is not None
    return frame.f_code, frame.f_lasti


class SteeredGenerator(np.random.Generator):
    """NumPy builds `permutation`, `multivariate_normal` and much of `choice` on these methods."""

    def __init__(self, bit_generator: np.random.BitGenerator, steering: Steering) -> None:
        super().__init__(bit_generator)
        self.steering = steering

    def __deepcopy__(self, memo: object) -> "SteeredGenerator":
        return SteeredGenerator(copy.deepcopy(self.bit_generator), self.steering)

    def spawn(self, n_children: int) -> list[np.random.Generator]:
        return [SteeredGenerator(each, self.steering) for each in self.bit_generator.spawn(n_children)]

    @property
    def _state(self) -> int:
        state: Any = self.bit_generator.state
        return hash((state["state"]["state"], state["has_uint32"]))

    def _order(self, count: int) -> Any:
        state, caller = self._state, _caller()
        super().random()
        numbers = self.steering.once(state, count, lambda: self.steering.numbers("order", caller, (count,)))
        return np.argsort(numbers, kind="stable")

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if self.steering.tape is None or axis:
            super().shuffle(x, axis)
        else:
            order = self._order(len(x))
            x[:] = x[order] if isinstance(x, np.ndarray) else [x[k] for k in order]

    def choice(self, a: Any, size: Any = None, replace: Any = True, p: Any = None, **more: Any) -> Any:  # type: ignore[override]
        self.steering.is_choosing = True
        try:
            drawn = super().choice(a, size, replace, p, **more)
        finally:
            self.steering.is_choosing = False
        values = np.asarray(drawn)
        if self.steering.tape is not None and not replace and p is None and size is not None and not more:
            count = len(a) if np.ndim(a) else int(a)
            places = self._order(count)[: int(np.prod(size))].reshape(size) if count <= SEEDS else None
            values = values if places is None else np.asarray(a)[places] if np.ndim(a) else places
        return _like(drawn, self.steering.changed(values, True) if values.dtype.kind in "iuf" else values)


def _like(drawn: Any, values: Any) -> Any:
    """An array where NumPy gave one, and else a number of NumPy's type, unless it has been given another."""
    if isinstance(drawn, np.ndarray):
        return values
    return type(drawn)(values) if values.dtype == np.asarray(drawn).dtype != object else values[()]


def _steered(name: str) -> Callable[..., Any]:
    def method(self: SteeredGenerator, *arguments: Any, **named: Any) -> Any:
        steering, state, caller = self.steering, self._state, _caller()
        # NumPy draws first, so that it checks the arguments and settles the shape and type.
        drawn = getattr(np.random.Generator, name)(self, *arguments, **named)
        is_seed = name == "integers" and np.isnan(_integers(0, *arguments, **named)).any()
        if is_seed or state == self._state:
            return drawn

        def values() -> Any:
            chosen = steering.chosen(name, caller, np.asarray(drawn), arguments, named)
            return steering.changed(chosen, name in DISCRETE)

        call = name, np.shape(drawn), [np.asarray(each).tobytes() for each in (*arguments, *named.values())]
        found = steering.once(state, call[:2] if "out" in named else call, values)
        if "out" in named:
            drawn[...] = found
            return drawn
        return _like(drawn, found)

    return method


for _name in (*NORMAL, *CONTINUOUS, *DISCRETE, *ONLY_NUDGED):
    setattr(SteeredGenerator, _name, _steered(_name))
