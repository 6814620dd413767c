"""Runs a short program on long series, and finds where the slack between two of its results is least.

It goes a few hundred steps at a time, so that what it works out stays in the processor's nearest cache.
"""

import math
from typing import Any

import numpy as np

from vscheck.numerics.compiling import compiled, compiled_ufunc
from vscheck.numerics.gram import Array

# An instruction is an operation, the register that it writes, and two operands. An operand is a register or,
# if negative, the complement of a column of `starts`. The second of the first three is one of `constants`.
CONSTANT, PLUS_CONSTANT, TIMES_CONSTANT = range(3)
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, ABSOLUTE, LESS, AT_MOST = range(3, 11)
STRIDE = 512


@compiled
def _apply(operation: int, out: Array, x: Array, y: Array, constant: float) -> None:
    """A comparison gives 1 or 0, or NaN if it meets one."""
    steps = range(len(out))
    if operation == CONSTANT:
        for k in steps:
            out[k] = constant
    elif operation == PLUS_CONSTANT:
        for k in steps:
            out[k] = x[k] + constant
    elif operation == TIMES_CONSTANT:
        for k in steps:
            out[k] = x[k] * constant
    elif operation == ADD:
        for k in steps:
            out[k] = x[k] + y[k]
    elif operation == SUBTRACT:
        for k in steps:
            out[k] = x[k] - y[k]
    elif operation == MULTIPLY:
        for k in steps:
            out[k] = x[k] * y[k]
    elif operation == DIVIDE:
        for k in steps:
            out[k] = x[k] / y[k]
    elif operation == POWER:
        for k in steps:
            out[k] = x[k] ** y[k]
    elif operation == ABSOLUTE:
        for k in steps:
            out[k] = abs(x[k])
    elif operation == LESS:
        for k in steps:
            out[k] = 1.0 if x[k] < y[k] else 0.0 if x[k] >= y[k] else math.nan
    else:
        for k in steps:
            out[k] = 1.0 if x[k] <= y[k] else 0.0 if x[k] > y[k] else math.nan


@compiled
def _slack(guard: float, gap: float, left: float, right: float) -> float:
    return math.inf if guard == 0 else guard * gap / max(abs(left), abs(right))


@compiled
def _least(guard: Array, gap: Array, left: Array, right: Array, least: float) -> tuple[float, int]:
    """The least slack and its place, if that is below `least` or is NaN. Otherwise the place is −1."""
    records, place = 0, -1
    for k in range(len(gap)):  # Counting goes several steps at a time, and looking for a place does not.
        records += not _slack(guard[k], gap[k], left[k], right[k]) >= least
    for k in range(len(gap) if records else 0):
        slack = _slack(guard[k], gap[k], left[k], right[k])
        if not (slack >= least or math.isnan(least)):
            least, place = slack, k
    return least, place


@compiled_ufunc(
    "void(i8[:, ::1], i8[::1], f8[:, ::1], i8[:, ::1], f8[::1], i8, f8[:, ::1], f8[::1])",
    "(lines,a),(b),(cases,c),(cases,d),(e),(),(f,g),(h)",
)
def least_slack(
    program: Any,
    results: Any,
    constants: Array,
    starts: Any,
    series: Array,
    steps: int,
    registers: Array,
    found: Array,
) -> None:
    """Fill `found` with the least slack, its case and step, and the two sides there. NaN if any slack is.

    Each case has a row of `constants`, and a row of `starts` that says where in `series` it reads step 0.
    `results` are the operands for the guard, the gap and the two sides. As a ufunc, it tells `np.errstate`
    of an overflow or underflow on the way.
    """

    def read(operand: int, piece: tuple[int, int, int]) -> Array:
        case, first, count = piece
        return (
            registers[operand, :count] if operand >= 0 else series[starts[case, ~operand] + first :][:count]
        )

    least = found[0] = math.inf
    # A slack that keeps falling would set a record at every step, so the last step gets a first look.
    for begin in (steps - 1, 0):
        for case in range(len(starts)):
            for first in range(begin, steps, STRIDE):
                piece = case, first, min(STRIDE, steps - first)
                for line in range(len(program)):
                    operation, x, y = program[line, 0], program[line, 2], program[line, 3]
                    out = read(program[line, 1], piece)
                    if operation > TIMES_CONSTANT:
                        _apply(operation, out, read(x, piece), read(y, piece), 0.0)
                    elif operation != CONSTANT or first == begin:
                        _apply(operation, out, read(x, piece), out, constants[case, y])
                left, right = read(results[2], piece), read(results[3], piece)
                least, k = _least(read(results[0], piece), read(results[1], piece), left, right, least)
                if k >= 0:
                    found[0], found[1], found[2], found[3], found[4] = (
                        least,
                        case,
                        first + k,
                        left[k],
                        right[k],
                    )
        least = np.nextafter(least, math.inf)  # Of equal slacks, the first is wanted.
