"""The compiled inner loop of `flow.approach`: one implicit step, by Newton's method."""

import math

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from vscheck.numerics.compiling import compiled
from vscheck.numerics.gram import Array

NEWTON_STEPS = 12
SCALE, LOG_FACTOR, SHIFT = range(3)  # The rows of a loss: Δ, log(Δ·ω) and ι.
LOWER = ord("L")

# Numba's own Cholesky fails by raising, and then never frees its matrix. Known by name, this can be cached.
binding.add_symbol("vscheck_dposv", get_cython_function_address("scipy.linalg.cython_lapack", "dposv"))
_dposv = types.ExternalFunction("vscheck_dposv", types.void(*[types.voidptr] * 8))


@compiled
def log_gradient(loss: Array, is_logistic: bool, i: int, margin: float) -> tuple[float, float]:
    """Example i's log ℓ′, and the negative of its derivative in the margin."""
    exponent = loss[SHIFT, i] - loss[SCALE, i] * margin
    if not is_logistic:
        return loss[LOG_FACTOR, i] + exponent, loss[SCALE, i]
    log_sigmoid = min(exponent, 0.0) - math.log1p(math.exp(-abs(exponent)))
    return loss[LOG_FACTOR, i] + log_sigmoid, loss[SCALE, i] / (1 + math.exp(exponent))


@compiled
def _log_omega(level: float) -> float:
    """The y with y + eʸ = level. The function is convex, so Newton's method falls to it from above."""
    y = math.log(level) if level > 1 else level
    for _ in range(20):
        power = math.exp(y)
        change = (y + power - level) / (1 + power)
        y -= change
        if not change > 1e-8:  # What is left is about its square.
            break
    return y


@compiled
def _solve(system: Array, vector: Array) -> bool:
    """Overwrite the system, and put system⁻¹·vector in the vector. False if it is not positive definite."""
    part, numbers = np.empty(1, np.uint8), np.empty(3, np.intc)
    part[0], numbers[0], numbers[1] = LOWER, len(vector), 1
    size, columns, status = numbers.ctypes, numbers[1:].ctypes, numbers[2:].ctypes
    _dposv(part.ctypes, size, columns, system.ctypes, size, vector.ctypes, size, status)
    return bool(numbers[2] == 0)


@compiled
def implicit_step(
    matrix: Array,
    loss: Array,
    is_logistic: bool,
    base: Array,
    reach: float,
    log_time: float,
    log_speed: Array,
) -> bool:
    """Solve u = log_time + log ℓ′(base + reach·eᵘ), from the guess in `log_speed` and in its place.

    False if that fails, as it does after an overflow.
    """
    size = len(base)
    system, work = np.empty((size, size)), np.empty((6, size))
    move, reached, residual, curvature, root, scaled = work[0], work[1], work[2], work[3], work[4], work[5]
    for _ in range(NEWTON_STEPS):
        for i in range(size):
            move[i] = reach * math.exp(log_speed[i])
            reached[i] = base[i] + move[i]
        margins = matrix @ reached
        for i in range(size):
            value, slope = log_gradient(loss, is_logistic, i, margins[i])
            residual[i], curvature[i] = log_time + value - log_speed[i], max(slope, 1e-100)
            root[i] = math.sqrt(move[i] * curvature[i])
            scaled[i] = root[i] * residual[i] / curvature[i]
        # (I + diag(curvature)·G·diag(move))·change = residual, made symmetric.
        for i in range(size):
            for j in range(size):
                system[i, j] = matrix[i, j] * (root[i] * root[j])
            system[i, i] += 1
        if not _solve(system, scaled):
            return False
        for i in range(size):
            scaled[i] *= root[i]
        pulls, is_settled = matrix @ scaled, True
        for i in range(size):
            change = residual[i] - curvature[i] * pulls[i]
            # Step in u + a·eᵘ, in which an example's own equation is linear: a step in u would overshoot.
            log_stiffness = math.log(reach * loss[SCALE, i] * matrix[i, i])
            own = math.exp(log_speed[i] + log_stiffness)
            log_omega = _log_omega(log_speed[i] + log_stiffness + own + (1 + own) * change)
            log_speed[i] = log_omega - log_stiffness
            if not math.isfinite(log_speed[i]):
                return False
            is_settled &= abs(change) * min(1.0, max(own, math.exp(log_omega))) < 1e-6
        if is_settled:
            return True
    return False
