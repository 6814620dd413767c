"""Checks that all of a model's randomness comes from the generator that it is given.

Otherwise its draws cannot be made again or, with a seed of its own, are all one draw.
"""

import contextlib
import gc
import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy as np
from sympy import Expr

from vscheck.claims.model import Instance, Model
from vscheck.evidence.randomness.drawing import Drawing
from vscheck.evidence.randomness.tracing import traced

DRAWS = 3
FIRST_STEPS = 20
DRAWS_OF_WHOLE_NUMBERS = 12  # Two draws of a count or a flag often agree by chance.
ADVICE = "Take all randomness from its argument `rng`, and pass `rng` on to libraries."


@lru_cache(maxsize=256)
def foreign_randomness(model: Model, point: frozenset[tuple[str, Expr]], has_run: bool) -> str:
    """What is wrong with the model's randomness at this setting, if anything is."""
    try:
        with np.errstate(all="ignore"):
            return _fault(Drawing(model, dict(point), 0, 0, FIRST_STEPS if has_run else None))
    except (Exception, SystemExit):  # The draws themselves report this.
        return ""


def _fault(drawing: Drawing) -> str:
    markers, repeated = itertools.count(1), None
    for number in range(DRAWS_OF_WHOLE_NUMBERS):
        again = replace(drawing, number=number)
        with _other_generators(next(markers)):  # Whatever the first call imports or caches happens here.
            first = _numbers(again.instance())
        with _other_generators(next(markers)) as states:
            second = _numbers(again.instance())
        if differing := [name for name in first if not _agree(first[name], second.get(name))]:
            return (
                f"The model gave two values of '{differing[0][1]}' for the same random numbers, so its draws "
                f"cannot be made again. It keeps state, or has another source of randomness. {ADVICE}"
            )
        repeated = states if repeated is None else repeated & states
        if number + 1 >= DRAWS and any(np.any(values != np.round(values)) for values in first.values()):
            break
    if repeated:
        return f"The model seeds a generator of its own, so part of every draw is the same. {ADVICE}"
    return ""


def _numbers(instance: Instance) -> dict[tuple[int, str], Any]:
    return {
        (place, name): np.array(value, dtype=float)
        for place, observed in enumerate((instance.values, *instance.blocks))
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
def _other_generators(marker: int) -> Iterator[set[str]]:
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
        with traced(math.inf, note_seeding):
            yield states
        keys = [np.random.get_state(legacy=False), *(each.state for each in legacy)]
        states.update(each["state"]["key"].tobytes().hex() for each in keys)
    finally:
        np.random.set_state(theirs[0])
        random.setstate(theirs[1])
