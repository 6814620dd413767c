"""Gradient flow in log time, which reaches times that no run with a constant step can.

The direction of w settles like 1/log t. In s = log(1 + t/t₀) the flow dα/dt = ℓ′ reads
dα/ds = exp(s + log t₀ + log ℓ′), whose solution becomes a straight line, so an implicit method can take
steps in proportion to s. Nothing here uses the max-margin solution.
"""

import numpy as np

from vscheck.numerics.gram import Array, Gram
from vscheck.numerics.loss import Loss

MAX_SETBACKS = 2000  # a logistic loss that starts saturated turns a sharp corner for each example


class Stalled(ArithmeticError):
    """The flow cannot be followed further in float64, as happens when the data cannot be separated."""


def approach(gram: Gram, loss: Loss, horizon: float = 1e6, pace: float = 0.3) -> tuple[Array, Array]:
    """Follow dw/dt = −∇L(w) from zero until log t is about `horizon`.

    Returns log t, increasing, and a row of coefficients α for each; t stands for step size × steps.
    `pace` is the relative length of a step in log time, and the error along the way goes as its square.
    """
    from vscheck.numerics import newton  # Numba is slow to import, and stating a claim does not need it.

    loss.check(gram.size)
    if not (1 <= horizon < np.inf and 0 < pace <= 1):
        raise ValueError("the horizon must be finite and at least 1, and the pace in (0, 1]")
    if gram.diagonal().min() <= 0:
        raise Stalled("the flow has no limit: an example is zero")
    matrix, lengths = gram.dense(), np.sqrt(gram.diagonal())
    form = np.array([loss.scale, np.log(loss.scale) + np.log(loss.weight), loss.shift]), bool(loss.logistic)
    log_gradient = np.array([newton.log_gradient(*form, i, 0.0)[0] for i in range(gram.size)])
    # t₀: the time in which the fastest of the exponents moves by about one.
    top = log_gradient.max()
    log_unit = -top - np.log(np.max(loss.scale * (np.abs(matrix) @ np.exp(log_gradient - top))))

    times, path = [0.0], [np.zeros(gram.size)]
    log_speed = log_unit + log_gradient
    step, setbacks = pace / 16, 0
    while times[-1] < horizon:
        # The second-order backward difference formula: α = base + reach·dα/ds, at the new time.
        base, reach = path[-1], step
        if len(times) > 1:
            ratio = step / (times[-1] - times[-2])
            base = base + ratio**2 / (1 + 2 * ratio) * (path[-1] - path[-2])
            reach = step * (1 + ratio) / (1 + 2 * ratio)
        solved = log_speed.copy()
        if not newton.implicit_step(matrix, *form, base, reach, times[-1] + step + log_unit, solved):
            step, setbacks = step / 4, setbacks + 1
            if setbacks > MAX_SETBACKS or step < 1e-14 * times[-1]:
                raise Stalled(f"the flow cannot be followed past log t = {times[-1] + log_unit:.3g}")
            continue
        log_speed = solved
        times.append(times[-1] + step)
        path.append(base + reach * np.exp(log_speed))
        shares = path[-1] / (lengths @ path[-1])
        if shares @ matrix @ shares < 1e-14:  # Σ αᵢzᵢ cancels to within rounding
            raise Stalled("the flow has no direction to tend to: the data cannot be separated")
        step = min(2 * step, pace * max(1.0, times[-1]))
    reached = np.array(times[1:])
    return log_unit + reached + np.log(-np.expm1(-reached)), np.array(path[1:])
