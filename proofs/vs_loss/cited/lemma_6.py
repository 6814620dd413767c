"""Lemma 6: on separable data, descent with a small step lowers the loss and drives the norm to infinity."""

from sympy import Integer, sqrt

from vscheck import Claim, Named, Point, Sample, at_every_step, eventually, replace, t

from ..model.mixture import mixture
from ..model.notation import Delta_minus, Delta_plus, eta, gradient_norm, level, loss, norm, t0
from ..model.regime import C1, norms_above, separable, small_step, two_groups, valid_loss, zero_start
from ..model.settings import UNSCALED, WINDOW, Setting, named_loss, rounded_down, runs, small_corners, tiny

# With (19a) and the small step, this keeps η below the inverse smoothness wherever the loss is at most ℒ(0).
moderate_scales = Named("Δ ≤ 2", (Delta_plus <= 2) & (Delta_minus <= 2))
well_behaved = [two_groups, valid_loss, zero_start, moderate_scales, small_step, norms_above, separable]

every_loss = (
    *WINDOW,
    *UNSCALED,
    *(lambda point, name=name: named_loss(name, point) for name in ("vs-logistic", "ce-logistic")),
)


# Outside the hypotheses, where descent does not behave: so many examples in the plane that no line separates
# them, and a step so large that it overshoots. A statement that left out either hypothesis would fail here.
_plane = tiny(n=40, n_minus=10, d=2, R_plus="0.1", R_minus=0, c1=20, eta="0.00001")
beyond_the_edge = [
    _plane,
    _plane | {"n": Integer(12), "n_minus": Integer(3), "d": Integer(12), "eta": Integer(1)},
]


def with_levels(constants: Point) -> list[Setting]:
    """A short run can pass only a low level: about ten steps' worth of one example's gradient."""
    settings = runs(small_corners, every_loss)({"C0": Integer(10)})
    inside = [
        each | {"c1": C1, "level": rounded_down(10 * each["eta"] * sqrt(each["d"]))} for each in settings
    ]
    return inside + [each | {"level": Integer(10)} for each in beyond_the_edge]


lemma_6 = Claim(
    "lemma-6",
    title="The loss falls and the norm grows without bound",
    source="Lemma 6, eq. (27)",
    cited="Ji, Dudík, Schapire and Telgarsky (COLT 2020), as the paper cites it",
    given=well_behaved,
    holds={
        "(27)": at_every_step(loss(t + 1) - loss(t) <= -eta / 2 * gradient_norm(t) ** 2),
        "falling loss": at_every_step(loss(t + 1) <= loss(t)),
        "growing norm": eventually(t0, norm(t) >= level),
    },
    model=mixture,
    evidence=[Sample(with_levels, draws=4)],
    controls=[replace(eta, 4 * eta)],
)
