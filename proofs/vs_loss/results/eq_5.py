"""The example after eq. (5): ω = 1 and ι = −2 log Δ meet the condition on ω and ι."""

from sympy import Eq, log

from vscheck import Claim

from ..model.notation import Delta_minus, Delta_plus, iota_minus, iota_plus, omega_minus, omega_plus
from ..model.regime import balance

example = Claim(
    "eq-5.example",
    title="The suggested ω and ι meet (5)",
    source="Theorem 1, after eq. (5)",
    given=[
        [Delta_plus > 0, Eq(omega_plus, 1), Eq(iota_plus, -2 * log(Delta_plus))],
        [Delta_minus > 0, Eq(omega_minus, 1), Eq(iota_minus, -2 * log(Delta_minus))],
    ],
    holds=balance.formula,
)
