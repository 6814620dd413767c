"""Label noise: training on the mixture's examples after some of their labels are flipped.

The data stays as drawn, so zᵢ, bᵢ and n_b belong to the clean labels. A tilde marks what training sees.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from sympy import Eq, Float, Min, Piecewise, sqrt

from vscheck import InputError, Point, Q, integers, observable, reals, total
from vscheck.numerics.gram import Gram

from .data import GROUPS, Dataset, number
from .notation import b, gram, group, i, j, member, n, projection

(xi,) = reals("xi")
(regrouped,) = integers("regrouped")  # 1 if training reads the groups from the flipped labels, and else 0.

flipped = observable("flipped", i, shown="F_{i}", means="1 if example i's label is flipped, and else 0")
flips = observable(
    "flips", b, equals=total(i, member(i, b) * flipped(i)), shown="k_{b}", means="the flips in group b"
)
sign = observable("sign", i, equals=1 - 2 * flipped(i), shown="s_{i}", means="−1 if flipped, and else 1")

seen_group = observable(
    "seen_group",
    i,
    equals=Piecewise((-group(i), Eq(flipped(i), 1) & Eq(regrouped, 1)), (group(i), True)),
    shown="b̃_{i}",
    means="the group in which training sees example i",
)
seen_member = observable(
    "seen_member",
    i,
    b,
    equals=Piecewise((1, Eq(seen_group(i), b)), (0, True)),
    shown="𝟙[b̃_{i} = b]",
    means="1 if training sees example i in group b, and else 0",
)
seen_size = observable(
    "seen_size", b, equals=total(i, seen_member(i, b)), shown="ñ_{b}", means="group b's size in training"
)
factor = observable(
    "factor", b, shown="f_{b}", means="Δ_b over the suggested ñ_b/n; it may depend on the data and the flips"
)
seen_scale = observable(
    "seen_scale", b, equals=factor(b) * seen_size(b) / n, shown="Δ̃_{b}", means="the Δ_b that training uses"
)

# The SVM (14) on the flipped labels, as w̃ = Σ β̃ᵢsᵢzᵢ, and the limit of descent on them.
seen_gram = observable(
    "seen_gram",
    i,
    j,
    equals=sign(i) * sign(j) * gram(i, j),
    shown="⟨z̃_{i}, z̃_{j}⟩",
    means="an inner product of the examples z̃ᵢ = sᵢzᵢ that training sees",
)
seen_dual = observable("seen_dual", i, shown="β̃_{i}", means="a coefficient of the SVM on the flipped labels")
seen_svm_margin = observable(
    "seen_svm_margin",
    i,
    equals=total(j, seen_gram(i, j) * seen_dual(j)),
    shown="⟨z̃_{i}, w̃⟩",
    means="an example's margin under the SVM w̃ on the flipped labels",
)
seen_svm_norm = observable(
    "seen_svm_norm",
    equals=sqrt(total(i, seen_dual(i) * seen_svm_margin(i))),
    shown="‖w̃‖",
    means="the norm of the SVM on the flipped labels",
)
seen_svm_correlation = observable(
    "seen_svm_correlation",
    b,
    equals=total(i, seen_dual(i) * sign(i) * projection(i, b)),
    shown="⟨w̃, ν_{b}⟩",
    means="the correlation of group b's clean mean with the SVM on the flipped labels",
)
seen_limit_correlation = observable(
    "seen_limit_correlation",
    b,
    shown="⟨w̃^{∞}, ν_{b}⟩",
    means="the correlation with ν_b of the unit vector to which descent on the flipped labels tends, from "
    "zero and with small enough steps",
)
error_after_flips = observable(
    "error_after_flips",
    equals=Q(Min(seen_limit_correlation(1), seen_limit_correlation(-1))),
    shown="ℛ̃_{wst}^{∞}",
    means="the worst-group error on clean test examples, after descent on the flipped labels",
    cited="lemma-3",
)
SEEN = ("dual", "svm_margin", "svm_norm", "limit_correlation")
"""The model's observables of which there is a `seen_` one too."""
_as_float = lru_cache(maxsize=1024)(Float)  # Most of the values come again in each draw.


def as_seen(data: Dataset, is_flipped: NDArray[np.bool_], point: Point) -> tuple[Dataset, Point]:
    """The training set after the flips, and the VS-loss with Δ_b = f_b·ñ_b/n, ω = 1 and ι = −2 log Δ."""
    assert data.projection is not None
    if not (point["f_plus"].is_positive and point["f_minus"].is_positive):
        raise InputError("the VS-loss needs a positive Δ")
    signs = np.where(is_flipped, -1, 1)
    groups = data.group * signs if point["regrouped"] == 1 else data.group
    excess = data.gram.excess * signs
    excess *= signs[:, None]
    seen = Dataset(Gram(data.gram.shift, excess), groups, data.projection * signs[:, None])
    # With this ι, the loss's curvature at the start is at most the trace.
    training = {"eta": 0.1 / data.gram.diagonal().sum(), "logistic": 0, "start_norm": 0}
    for each, side in zip(GROUPS, ("plus", "minus"), strict=True):
        scale = number(point[f"f_{side}"]) * max(int(np.count_nonzero(groups == each)), 1) / len(groups)
        training |= {f"Delta_{side}": scale, f"omega_{side}": 1, f"iota_{side}": -2 * np.log(scale)}
    return seen, {**point, **{name: _as_float(value) for name, value in training.items()}}
