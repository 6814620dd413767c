"""The compiled loop behind `descend`. A run meets the same instructions whichever others are present."""

import inspect
import math
import sys
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from vscheck.numerics.compiling import compiled
from vscheck.numerics.elementary import exp, log1p
from vscheck.numerics.products import GRADIENT, PRODUCT, RESIDUAL, Products
from vscheck.numerics.simd import Code, Count, Loop, Memory, Variable, Vector, emitted

# A run's state: one value for each example, padded with zeros to whole vectors.
FIELDS = SCALE, WEIGHT, SHIFT, START_MARGINS, COEFFICIENTS, MARGINS = range(6)
SETTINGS = STEP_SIZE, START_NORM, LOGISTIC = range(3)
# The rows of a run's record. Then come one for each probe, and a sum, a lowest and a highest for each class.
NORM, LOSS, GRADIENT_NORM, PROBES = range(4)


class _Workspace(NamedTuple):
    code: Code
    work: Memory  # the vectors of `Products`
    probes: Memory  # probe, position
    members: Memory  # class, position: 1 for its examples and 0 for the others
    settings: Memory  # run, setting
    state: Memory  # run, field, position
    record: Memory  # run, row, step

    def positions(self) -> Loop:
        return self.code.loop(0, self.state.shape[2])

    def move(self, run: Count, t: Count) -> None:
        """Take the step that the last gradient asks for (none at first), and find the new gradient."""
        code, state, work = self.code, self.state, self.work
        step_size = self.settings[run, STEP_SIZE]
        square = Variable(code, 0.0)
        with self.positions() as i:
            alpha = self.direction(run, i).times_plus(step_size, state[run, COEFFICIENTS, i])
            margin = work[run, PRODUCT, i].times_plus(step_size, state[run, MARGINS, i])
            state[run, COEFFICIENTS, i], state[run, MARGINS, i], work[run, PRODUCT, i] = alpha, margin, 0.0
            # ‖w‖² − ‖w⁰‖² = (w − w⁰)·(w + w⁰)
            square.add_product(alpha, margin + state[run, START_MARGINS, i])
        start_norm = self.settings[run, START_NORM]
        self.record[run, NORM, t] = abs(start_norm.times_plus(start_norm, square.get().fold())).sqrt()

        with code.branch(self.settings[run, LOGISTIC].as_index()) as (logistic, exponential):
            with logistic:
                self.differentiate(run, t, _logistic)
            with exponential:
                self.differentiate(run, t, _exponential)

    def direction(self, run: Count, i: Count) -> Vector:
        """The gradient as it was multiplied by G."""
        return self.work[run, GRADIENT, i] - self.work[run, RESIDUAL, i]

    def differentiate(self, run: Count, t: Count, form: Callable[[Vector], tuple[Vector, Vector]]) -> None:
        state = self.state
        loss = Variable(self.code, 0.0)
        with self.positions() as i:
            scale, weight = state[run, SCALE, i], state[run, WEIGHT, i]
            value, slope = form((-scale).times_plus(state[run, MARGINS, i], state[run, SHIFT, i]))
            self.work[run, GRADIENT, i] = scale * weight * slope
            loss.add_product(weight, value)
        self.record[run, LOSS, t] = loss.get().fold()

    def observe(self, run: Count, t: Count) -> None:
        code, work, record = self.code, self.work, self.record
        with code.loop(0, self.probes.shape[0]) as probe:
            total = Variable(code, 0.0)
            with self.positions() as i:
                total.add_product(self.probes[probe, i], self.state[run, COEFFICIENTS, i])
            record[run, probe + PROBES, t] = total.get().fold()

        mass = Variable(code, 1e-300)
        with code.loop(0, self.members.shape[0]) as group:
            total, lowest, highest = Variable(code, 0.0), Variable(code, math.inf), Variable(code, 0.0)
            with self.positions() as i:
                member, gradient = self.members[group, i], work[run, GRADIENT, i]
                kept = member.choose(">", 0.0, gradient, 0.0)
                total.add(kept)
                highest.set(highest.get().at_least(kept))
                lowest.set(lowest.get().at_most(member.choose(">", 0.0, gradient, math.inf)))
            row = self.probes.shape[0] + PROBES + group * 3
            record[run, row, t] = whole = total.get().fold()
            mass.add(whole)
            # Comparisons pass over a NaN, but the sum keeps it.
            record[run, row + 1, t] = whole.choose(">=", 0.0, lowest.get().fold(Vector.at_most), whole)
            record[run, row + 2, t] = whole.choose(">=", 0.0, highest.get().fold(Vector.at_least), whole)

        # ‖∇L‖² = ℓ′·Gℓ′, with Σℓ′ taken out of one factor, or it would underflow long before ℓ′ does.
        square, reciprocal = Variable(code, 0.0), mass.get().reciprocal()
        with self.positions() as i:
            square.add_product(self.direction(run, i) * reciprocal, work[run, PRODUCT, i])
        record[run, GRADIENT_NORM, t] = abs(square.get().fold()).sqrt() * mass.get().sqrt()


def _exponential(x: Vector) -> tuple[Vector, Vector]:
    """eˣ and its derivative."""
    value = exp(x)
    return value, value


def _logistic(x: Vector) -> tuple[Vector, Vector]:
    """log(1 + eˣ) and its derivative."""
    small = exp(-abs(x))
    return x.at_least(0.0) + log1p(small), x.choose(">", 0.0, 1.0, small) / (small + 1.0)


def _write_steps(code: Code, first: Count, stop: Count, *arrays: Memory) -> None:
    products = Products(code, *arrays[:3])
    step = _Workspace(code, products.vectors, *arrays[3:])
    runs = step.state.shape[0]
    with code.loop(first, stop) as t:
        with code.loop(0, runs) as run:
            step.move(run, t)
        products.multiply()
        with code.loop(0, runs) as run:
            step.observe(run, t)


_steps = emitted(_write_steps)


def _compile() -> Any:
    # Numba's cache looks at this file and at what the function closes over, so close over the other sources.
    sources = "".join(inspect.getsource(sys.modules[part.__module__]) for part in (exp, Products, Code))
    version = zlib.crc32(sources.encode())

    def advance(*arguments: Any) -> int:
        _steps(arguments)
        return version

    return compiled(advance)


# advance(first, stop, *workspace, probes, members, settings, state, record) fills those steps of the record.
advance = _compile()
