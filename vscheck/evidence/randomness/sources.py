"""Checks that all of a model's randomness comes from the generator that it is given.

Otherwise its draws cannot be made again or, with a seed of its own, are all one draw.
"""

import contextlib
import gc
import itertools
import math
import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy as np
from sympy import Expr

from vscheck.claims.model import Instance, Model
from vscheck.evidence.randomness.drawing import Drawing
from vscheck.evidence.randomness.tracing import traced

DRAWS = 3
DRAWS_OF_WHOLE_NUMBERS = 12  # Two draws of a count or a flag often agree by chance.
ADVICE = "Take all randomness from its argument `rng`, and pass `rng` on to libraries."


Calls = tuple[tuple[str, tuple[int, ...]], ...]
"""Observables by name, each with indices at which to call it if the model gives it as a function."""


@dataclass(frozen=True)
class Sources:
    varying: frozenset[str] = frozenset()
    """What the model gave two values of, for the same random numbers."""
    has_fixed_seed: bool = False

    def fault(self, observables: Collection[str]) -> str:
        if varying := sorted(self.varying.intersection(observables)):
            return (
                f"The model gave two values of '{varying[0]}' for the same random numbers, so its draws "
                f"cannot be made again. It keeps state, or has another source of randomness. {ADVICE}"
            )
        if self.has_fixed_seed:
            return f"The model seeds a generator of its own, so part of every draw is the same. {ADVICE}"
        return ""


@lru_cache(maxsize=1024)
def sources_of(
    model: Model, point: frozenset[tuple[str, Expr]], horizon: int | None, calls: Calls
) -> Sources:
    """Makes a draw twice. If a generator is seeded, more draws show whether the seed is always the same."""
    markers, varying, repeated = itertools.count(1), set[str](), None
    # An error is for the draws themselves to report.
    with contextlib.suppress(Exception, SystemExit), np.errstate(all="ignore"):
        for number in range(DRAWS_OF_WHOLE_NUMBERS):
            drawing = Drawing(model, dict(point), 0, number, horizon)
            with _other_generators(next(markers), traces=False):  # The first call may import.
                first = _numbers(drawing.instance(), calls)
            with _other_generators(next(markers), traces=True) as seeds:
                second = _numbers(drawing.instance(), calls)
            varying.update(key[1] for key in first if not _agree(first[key], second.get(key)))
            repeated = seeds if repeated is None else repeated & seeds
            has_floats = any(np.any(values != np.round(values)) for values in first.values())
            if has_floats and (not repeated or number + 1 >= DRAWS):
                break
    return Sources(frozenset(varying), bool(repeated))


def _numbers(instance: Instance, calls: Calls) -> dict[tuple[int, str], Any]:
    values = instance.values
    called = {name: values[name](*map(np.array, at)) for name, at in calls if callable(values.get(name))}
    return {
        (place, name): np.array(value, dtype=float)
        for place, observed in enumerate((called, values, *instance.blocks))
        for name, value in observed.items()
        if is_numeric(value)
    }


def is_numeric(value: Any) -> bool:
    with contextlib.suppress(ValueError):  # A ragged list.
        return isinstance(value, int | float | list | tuple | np.ndarray | np.generic) and (
            np.asarray(value).dtype.kind in "biuf"
        )
    return False


def _agree(first: Any, second: Any) -> bool:
    """A solver with a random start may differ in its last digits."""
    if second is None or first.shape != second.shape:
        return False
    scale = np.max(np.abs(first), where=np.isfinite(first), initial=0)
    return bool(np.allclose(first, second, rtol=0, atol=1e-9 * scale, equal_nan=True))


@contextlib.contextmanager
def _other_generators(marker: int, traces: bool) -> Iterator[set[str]]:
    """Yields a set that gets each seed that is used meanwhile, and the last state of each legacy generator.

    The global one starts from another state each time, so only a seed can bring it to the same end.
    """
    states, legacy = set[str](), list[Any]()

    def note_seeding(library: str, frame: FrameType) -> None:
        if library == "random" and frame.f_code.co_name == "seed" and frame.f_locals["a"] is not None:
            states.add(repr(frame.f_locals["a"]))
        # A new NumPy generator passes its SeedSequence through a function that is written in Python.
        arguments = frame.f_locals.get("args") if library == "numpy" else None
        if isinstance(arguments, tuple) and arguments and isinstance(arguments[0], np.random.SeedSequence):
            seed = arguments[0]
            states.add(repr((seed.entropy, seed.spawn_key)))
            # RandomState starts from the system's entropy, and takes its seed afterwards.
            if isinstance(seed.entropy, int) and seed.entropy > 2**96 and len(legacy) < 3:
                legacy.extend(each for each in gc.get_referrers(seed) if isinstance(each, np.random.MT19937))

    theirs = np.random.get_state(), random.getstate()
    np.random.seed(marker)
    random.seed(marker)
    try:
        with traced(math.inf, note_seeding) if traces else contextlib.nullcontext():
            yield states
        keys = [each.state["state"]["key"] for each in legacy]
        if (last := np.random.get_state(legacy=False)["state"]["key"])[0] != marker:
            keys.append(last)
        states.update(each.tobytes().hex() for each in keys)
    finally:
        np.random.set_state(theirs[0])
        random.setstate(theirs[1])
