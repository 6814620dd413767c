"""Tells a counterexample from data on which the model's own arithmetic has broken down.

Ordinary code is right on ordinary data. Far out, 1 − cdf(x) has no digits left, a sigmoid is exactly 1, and
the 1e-12 in log(p + 1e-12) is all there is. A nudge does not show this, since such values are wrong steadily.
So the witness is moved back toward an ordinary draw, to where the claim first fails, and the model is
examined there.
"""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from scipy.special import erf, erfinv

from vscheck.claims.model import Instance, Model
from vscheck.evidence.adversary.target import Look, Target
from vscheck.evidence.randomness.noise import values_of
from vscheck.evidence.randomness.steering import Steering, Tape, is_continuous, reach_of, widened
from vscheck.evidence.randomness.tracing import is_library

GUARD = 1e-7
"""A number this small in a model's code may be there only to guard a division or a logarithm."""
ROUGH = 1e-7
"""Of an observable's size. Its third differences at small steps are far below this if it has its digits."""


def is_artefact(target: Target, ordinary: Look, witness: Look) -> bool:
    paths = {
        name: [_as_normal(name, end) for end in (np.resize(ordinary.tape.get(name, [0.0]), len(x)), x)]
        for name, x in witness.tape.items()
    }

    def between(share: float, shift: float = 0) -> Tape:
        """The shift moves the continuous draws alone."""
        return {
            name: _from_normal(name, start + (share + shift * is_continuous(name)) * (end - start))
            for name, (start, end) in paths.items()
        }

    first = _first_failure(lambda share: _fails(target.look(between(share))))
    mildest = between(first)
    if _passes(target.look(mildest, widened)):
        return True
    with _smaller_guards(target.drawing.model):
        unguarded, usual = target.look(mildest), target.look(ordinary.tape)
    if _passes(unguarded) and usual and np.isclose(usual.gap, ordinary.gap, rtol=1e-4, atol=0):
        return True
    if _underflows(target, mildest) and not _underflows(target, ordinary.tape):
        return True
    for spacing in (1e-5, 1e-4):
        usual_roughness, *further = (
            _roughness(target, [between(share * first, -k * spacing) for k in range(10)])
            for share in (0, 0.7, 0.8, 0.9, 1)
        )
        if any(
            rough > max(ROUGH * size, 1e3 * usual_roughness.get(name, (np.inf, 0))[0])
            for probe in further
            for name, (rough, size) in probe.items()
        ):
            return True
    return False


def _as_normal(stream: str, numbers: Any) -> Any:
    """On this scale every law has smooth quantiles, even near the ends of its range."""
    return np.asarray(numbers) if reach_of(stream) > 1 else erfinv(numbers)


def _from_normal(stream: str, numbers: Any) -> Any:
    return numbers if reach_of(stream) > 1 else erf(numbers)


def _fails(look: Look | None) -> bool:
    return look is not None and look.violation is not None


def _passes(look: Look | None) -> bool:
    return look is not None and look.violation is None


def _first_failure(fails: Callable[[float], bool]) -> float:
    high = next((k / 8 for k in range(1, 8) if fails(k / 8)), 1.0)
    low = high - 1 / 8
    for _ in range(8):
        middle = (low + high) / 2
        low, high = (low, middle) if fails(middle) else (middle, high)
    return high


def _underflows(target: Target, tape: Tape) -> bool:
    made = target.made(Steering(tape))
    return made is not None and "underflow" in made[1]


def _roughness(target: Target, tapes: list[Tape]) -> dict[str, tuple[float, float]]:
    """For each observable along these nearby tapes: its median third difference, and its size.

    A kink or a jump spoils only some of the differences, and lost digits spoil them all.
    """
    instances: list[Instance] = [made[0] for tape in tapes if (made := target.made(Steering(tape)))]
    found = {}
    for name in target.observables if len(instances) == len(tapes) else ():
        with contextlib.suppress(KeyError, ValueError, TypeError):  # It is not an array of one shape.
            values = np.array([values_of(name, each) for each in instances], dtype=float)
            differences = np.median(np.abs(np.diff(values, 3, axis=0)), axis=0)
            found[name] = float(differences.max(initial=0)), float(np.abs(values).max(initial=0))
    return found


@contextlib.contextmanager
def _smaller_guards(model: Model) -> Iterator[None]:
    """Meanwhile, each tiny number in the model's own functions is a thousand times smaller."""
    functions = [model.draw, model.iterate, *vars(type(model)).values()]
    with contextlib.ExitStack() as stack:
        for function in functions:
            if not isinstance(function, FunctionType) or is_library(function.__module__):
                continue
            code, names = function.__code__, function.__globals__
            used = {name: names[name] for name in _names_in(code) if name in names}
            nearby = (*used.values(), *inspect.getclosurevars(function).nonlocals.values())
            functions += [each for each in nearby if isinstance(each, FunctionType) and each not in functions]
            for name in (name for name, value in used.items() if isinstance(value, float)):
                stack.callback(names.__setitem__, name, names[name])
                names[name] = _smaller(names[name])
            for part in ("__code__", "__defaults__"):
                stack.callback(setattr, function, part, getattr(function, part))
                setattr(function, part, _smaller(getattr(function, part)))
        yield


def _names_in(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each))
    return [*code.co_names, *inner]


def _smaller(value: Any) -> Any:
    if isinstance(value, CodeType):
        return value.replace(co_consts=_smaller(value.co_consts))
    if type(value) is tuple:
        return tuple(map(_smaller, value))
    return value / 1000 if isinstance(value, float) and 0 < abs(value) <= GUARD else value
