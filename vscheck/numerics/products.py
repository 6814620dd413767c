"""The product of G with each run's gradient, which is nearly all the work of a step.

A full pass over G costs n². But successive gradients lie on a smooth curve, which a dozen vectors span
to within rounding for thousands of steps. So each run keeps a few directions whose products are known,
and makes a pass only when no combination of them matches its gradient to ACCURACY in every entry.
The step is then taken along that combination, for the coefficients and the margins alike.
"""

from typing import NamedTuple

import numpy as np

from vscheck.numerics.gram import Array, Gram
from vscheck.numerics.simd import LANES, Code, Count, Loop, Memory, Variable, Vector, aligned_zeros, totals

ACCURACY = 1e-13  # relative; what rounding may cost a sum of a thousand terms
CAPACITY = 24  # directions that a run keeps before it starts afresh; a multiple of four
# It also starts afresh when an entry has moved by this factor against the others, since a combination
# would then reach the entry by cancellation.
SPREAD = 8.0
SMALL = 88  # up to this n a pass is as quick as a combination

# A run's vectors. Directions are orthogonal once multiplied by METRIC, the reciprocal of the first.
GRADIENT, PRODUCT, RESIDUAL, METRIC, DIRECTIONS = range(5)
IMAGES = DIRECTIONS + CAPACITY
# A run's numbers: directions in use, whether it waits for a pass, and for each direction the reciprocal of
# its square and the amount of it in the gradient.
KNOWN, WAITING, NORMALISERS = range(3)
AMOUNTS = NORMALISERS + CAPACITY


def workspace(gram: Gram, runs: int) -> tuple[Array, Array, Array]:
    """The arrays of `Products`."""
    width = -(-gram.size // LANES)
    return (
        _pack(gram, width),
        aligned_zeros(runs, IMAGES + CAPACITY, width),
        np.zeros((runs, AMOUNTS + CAPACITY)),
    )


def _pack(gram: Gram, width: int) -> Array:
    """The upper triangle of G in 8×8 tiles, in the order in which a pass reads them."""
    tiles = aligned_zeros(width * (width + 1) // 2, LANES)
    strip = np.zeros((LANES, width * LANES))
    done = 0
    for first in range(0, gram.size, LANES):
        rows = gram.excess[first : first + LANES, first:]
        strip[: len(rows), first : gram.size] = rows
        strip[len(rows) :] = 0
        count = width - first // LANES
        tiles[done : done + count] = strip[:, first:].reshape(LANES, count, LANES).swapaxes(0, 1)
        tiles[done].flat[: len(rows) * (LANES + 1) : LANES + 1] += gram.shift
        done += count
    return tiles.reshape(-1, LANES)


class Products(NamedTuple):
    code: Code
    tiles: Memory
    vectors: Memory  # run, which vector, position
    numbers: Memory  # run, which number

    def multiply(self) -> None:
        """Add G·(GRADIENT − RESIDUAL) to PRODUCT, for a RESIDUAL that is zero or within ACCURACY of it."""
        code, runs = self.code, self.vectors.shape[0]
        with code.branch(self.vectors.shape[2] > SMALL // LANES) as (large, small):
            with small, code.loop(0, runs) as run, self._positions() as i:
                self._strip(run, i, GRADIENT, PRODUCT)
            with large:
                with code.loop(0, runs) as run:
                    self._combine(run)
                # A strip comes from memory once, for all the runs that need it.
                with self._positions() as i, code.loop(0, runs) as run, code.when(self._waiting(run)):
                    self._strip(run, i, self._known(run) + DIRECTIONS, self._known(run) + IMAGES)
                with code.loop(0, runs) as run, code.when(self._waiting(run)):
                    self._accept_direction(run)

    def _positions(self) -> Loop:
        return self.code.loop(0, self.vectors.shape[2])

    def _known(self, run: Count) -> Count:
        return self.numbers[run, KNOWN].as_index()

    def _waiting(self, run: Count) -> Count:
        return self.numbers[run, WAITING].as_index()

    def _strip(self, run: Count, i: Count, source: Count | int, target: Count | int) -> None:
        """Add to `target` what the i-th row of tiles, and its mirror image, make of `source`."""
        code, vectors, width = self.code, self.vectors, self.vectors.shape[2]
        origin = i * width - i * (i + 1) // 2

        def tile(j: Count) -> list[Vector]:
            return [self.tiles[(origin + j) * LANES + k] for k in range(LANES)]

        own = [vectors[run, source, i, k] for k in range(LANES)]
        sums = [Variable(code, row * vectors[run, source, i]) for row in tile(i)]
        with code.loop(i + 1, width) as j:
            mirrored = vectors[run, target, j]
            for row, total, entry in zip(tile(j), sums, own, strict=True):
                total.add_product(row, vectors[run, source, j])
                mirrored = row.times_plus(entry, mirrored)
            vectors[run, target, j] = mirrored
        vectors[run, target, i] += totals([total.get() for total in sums])

    def _combine(self, run: Count) -> None:
        """Match the gradient with the known directions. If that fails, propose a new one and wait."""
        code, vectors, numbers = self.code, self.vectors, self.numbers
        with self._positions() as i:
            vectors[run, RESIDUAL, i] = vectors[run, GRADIENT, i]
        self._project(run)

        # Count the entries at fault. A comparison with NaN fails, so a NaN is at fault too.
        inexact, strayed = Variable(code, 0.0), Variable(code, 0.0)
        with self._positions() as i:
            gradient, miss = vectors[run, GRADIENT, i], abs(vectors[run, RESIDUAL, i])
            leading = numbers[run, AMOUNTS] * vectors[run, DIRECTIONS, i]
            inexact.add(miss.choose("<=", gradient * ACCURACY, 0.0, 1.0))
            strayed.add(miss.choose("<=", gradient * 0.5, 0.0, 1.0))
            strayed.add(leading.choose("<=", gradient * SPREAD, 0.0, 1.0))
            strayed.add(gradient.choose("<=", leading * SPREAD, 0.0, 1.0))
        numbers[run, WAITING] = (inexact.get() + strayed.get()).fold()

        with code.when(self._waiting(run)):
            afresh = strayed.get().fold().as_index() + (self._known(run) > CAPACITY - 1)
            with code.branch(afresh) as (forget, extend):
                with forget:
                    self._forget(run)
                with extend:
                    self._project(run)  # again, since what is left is so small that rounding has tilted it
            square, known = Variable(code, 0.0), self._known(run)
            with self._positions() as i:
                vectors[run, known + DIRECTIONS, i] = direction = vectors[run, RESIDUAL, i]
                relative = direction * vectors[run, METRIC, i]
                square.add_product(relative, relative)
            numbers[run, known + NORMALISERS] = square.get().fold().reciprocal()

    def _project(self, run: Count) -> None:
        """Move the part of RESIDUAL that the directions span, multiplied by G, into PRODUCT."""
        code, vectors, numbers, known = self.code, self.vectors, self.numbers, self._known(run)
        with code.loop(0, (known + 3) // 4) as batch:  # four at a time; unused directions are zero
            four = [batch * 4 + k for k in range(4)]
            dots = [Variable(code, 0.0) for _ in four]
            with self._positions() as i:
                weighted = vectors[run, RESIDUAL, i] * vectors[run, METRIC, i] * vectors[run, METRIC, i]
                for k, dot in zip(four, dots, strict=True):
                    dot.add_product(weighted, vectors[run, k + DIRECTIONS, i])
            for k, dot in zip(four, dots, strict=True):
                numbers[run, k + AMOUNTS] = dot.get().fold() * numbers[run, k + NORMALISERS]
            amounts = [numbers[run, k + AMOUNTS] for k in four]
            with self._positions() as i:
                residual, product = vectors[run, RESIDUAL, i], vectors[run, PRODUCT, i]
                for k, amount in zip(four, amounts, strict=True):
                    residual = (-amount).times_plus(vectors[run, k + DIRECTIONS, i], residual)
                    product = amount.times_plus(vectors[run, k + IMAGES, i], product)
                vectors[run, RESIDUAL, i], vectors[run, PRODUCT, i] = residual, product

    def _forget(self, run: Count) -> None:
        vectors, numbers = self.vectors, self.numbers
        with self.code.loop(0, self._known(run)) as k:
            numbers[run, k + NORMALISERS] = 0.0
            with self._positions() as i:
                vectors[run, k + DIRECTIONS, i] = vectors[run, k + IMAGES, i] = 0.0
        numbers[run, KNOWN] = 0.0
        with self._positions() as i:
            gradient = vectors[run, GRADIENT, i]
            vectors[run, RESIDUAL, i], vectors[run, PRODUCT, i] = gradient, 0.0
            # An entry near underflow has too few digits to take part in the fit. It is still checked.
            vectors[run, METRIC, i] = gradient.choose(">", 1e-280, gradient.reciprocal(), 0.0)

    def _accept_direction(self, run: Count) -> None:
        vectors, known = self.vectors, self._known(run)
        with self._positions() as i:
            vectors[run, PRODUCT, i] += vectors[run, known + IMAGES, i]
            vectors[run, RESIDUAL, i] = 0.0
        self.numbers[run, KNOWN] += 1.0
