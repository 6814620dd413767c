"""One draw of a model, which can be made again: as it was, steered, or nudged."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vscheck.claims.model import Instance, Model, Point
from vscheck.evidence.evaluation.parameters import Unevaluable
from vscheck.evidence.evaluation.regime import as_text
from vscheck.evidence.randomness.steering import SteeredGenerator, Steering, Tape


def setting_key(model: Model, point: Point) -> str:
    return repr((model.name, sorted(as_text(model.drawn_from(point)).items())))


def generator(seed: int, key: str, draw: int) -> np.random.Generator:
    """The randomness of one draw. It depends on nothing else, so neither do results on how work is split."""
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(key.encode()).digest()[:16]), draw])


def instances_of(model: Model, rng: np.random.Generator, runs: Sequence[tuple[Point, int]]) -> list[Instance]:
    """An instance for each setting and horizon, all from one draw."""
    instances = list(model.instances(rng, *zip(*runs, strict=True)))
    if len(instances) != len(runs) or not all(isinstance(each, Instance) for each in instances):
        raise Unevaluable(f"{model.name} must return one instance for each setting, as an Instance")
    return instances


@dataclass(frozen=True)
class Drawing:
    model: Model
    point: Point
    seed: int
    number: int
    horizon: int | None
    """None if its run is not needed."""
    tape: Tape | None = None
    """The random numbers, if an adversary chose them."""

    def rng(self) -> np.random.Generator:
        return generator(self.seed, setting_key(self.model, self.point), self.number)

    def instance(self, rng: np.random.Generator | None = None) -> Instance:
        """The instance with its whole run, so that none of the model's code is left to run later."""
        (made,) = instances_of(self.model, rng or self.rng(), [(self.point, self.horizon or 0)])
        return replace(made, blocks=[] if self.horizon is None else list(made.blocks))

    def steered(self, steering: Steering) -> Instance:
        """A generator that the model seeds from `rng` is steered too."""
        rng, default_rng = SteeredGenerator(self.rng().bit_generator, steering), np.random.default_rng

        def derived(seed: Any = None) -> np.random.Generator:
            made = default_rng(seed)
            is_new = seed is not None and not isinstance(seed, np.random.Generator | np.random.BitGenerator)
            return SteeredGenerator(made.bit_generator, steering) if is_new else made

        np.random.default_rng = derived
        try:
            return self.instance(rng)
        finally:
            np.random.default_rng = default_rng
