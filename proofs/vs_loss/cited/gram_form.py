"""What is true of the observables because they are inner products of real vectors. Proofs cite it."""

from collections.abc import Iterator

import numpy as np
from sympy import And, Eq, Implies, Rational, sqrt

from vscheck import (
    Claim,
    Model,
    Observed,
    Sample,
    at_every_step,
    for_all,
    for_pairs,
    instead,
    replace,
    t,
    total,
)

from ..model.data import GROUPS, group_labels, group_means
from ..model.mixture import mixture
from ..model.notation import (
    Delta,
    R_plus,
    b,
    best_margin,
    correlation,
    dual,
    gradient_norm,
    gram,
    group,
    i,
    j,
    level,
    margin,
    member,
    norm,
    row_sum,
    size,
    start_correlation,
    start_margin,
    svm_margin,
    svm_norm,
)
from ..model.regime import la_loss, separable, two_groups, valid_loss, zero_start
from ..model.settings import ce, tiny, vs

LINEAR_ALGEBRA = "Linear algebra: the observables are inner products of the vectors zᵢ, ν₊, ν₋ and wᵗ"


def vectors(
    rng: np.random.Generator, n: int, n_minus: int, d: int, R_plus: float, R_minus: float, start_norm: float
) -> Observed:
    """The model with its vectors written out, so that nothing is computed from the Gram matrix."""
    groups, means = group_labels(n, n_minus), np.pad(group_means(R_plus, R_minus), ((0, 0), (0, d - 2)))
    z = means[(groups == GROUPS[1]).astype(int)] + rng.standard_normal((n, d))
    start = rng.standard_normal(d)
    start *= start_norm / np.linalg.norm(start)
    products = {"gram": z @ z.T, "projection": z @ means.T, "start_margin": z @ start}
    return products | {
        "start_correlation": means @ start,
        "group": groups,
        "z": z,
        "means": means,
        "w": start,
    }


def plain_descent(data: Observed, eta: float, logistic: int, params: Observed) -> Iterator[Observed]:
    majority = np.asarray(data["group"]) == 1
    scale, weight, shift = (
        np.where(majority, float(params[f"{name}_plus"]), float(params[f"{name}_minus"]))
        for name in ("Delta", "omega", "iota")
    )
    z, w, coefficients = data["z"], data["w"], np.zeros(len(data["z"]))
    while True:
        odds = np.exp(shift - scale * (z @ w))
        gradients = scale * weight * (odds / (1 + odds) if logistic else odds)
        yield {
            "alpha": coefficients,
            "margin": z @ w,
            "norm": np.linalg.norm(w),
            "correlation": data["means"] @ w,
            "gradient_norm": np.linalg.norm(gradients @ z),
        }
        w, coefficients = w + eta * gradients @ z, coefficients + eta * gradients


definitions = [
    Eq(each(*each.observable.indices), each.observable.definition)
    for each in (margin, correlation, norm, gradient_norm)
]

gram_form = Claim(
    "gram-form",
    title="The observables are inner products",
    source="Section II-A and eqs. (3) and (17)",
    cited=LINEAR_ALGEBRA,
    note="It is tested on explicit vectors, as are the observables' definitions from the Gram matrix.",
    given=two_groups,
    holds={
        "groups": for_all(i, Eq(group(i), 1) | Eq(group(i), -1)),
        "sizes": for_all(b, Eq(total(i, member(i, b)), size(b))),
        "symmetry": for_all(i, j, Eq(gram(i, j), gram(j, i))),
        "lengths": for_all(i, gram(i, i) >= 0) & at_every_step((norm(t) >= 0) & (gradient_norm(t) >= 0)),
        "examples": for_all(i, j, gram(i, j) ** 2 <= gram(i, i) * gram(j, j)),
        "iterate": for_all(t, i, margin(i, t) ** 2 <= gram(i, i) * norm(t) ** 2),
        "means": for_all(t, b, correlation(t, b) ** 2 <= R_plus * norm(t) ** 2, where=R_plus >= 0),
        "zero start": for_all(
            i, b, Eq(start_margin(i), 0) & Eq(start_correlation(b), 0), where=zero_start.formula
        ),
        "definitions": for_all(t, i, b, And(norm(t) >= 0, *definitions)),
    },
    model=mixture,
    evidence=[
        Sample(
            [tiny(), tiny(d=3, start_norm=Rational(1, 2))],
            model=Model(vectors, iterate=plain_descent),
            draws=5,
            steps=30,
        )
    ],
    controls=[
        replace(R_plus, R_plus / 100),
        instead("orthogonal examples", for_pairs(i, j, Eq(gram(i, j), 0))),
    ],
)

# At d = 8 some of the six examples lie off the margin.
crowded_and_not = [tiny(d=d) | tuning(tiny()) | {"level": 1} for d in (8, 400) for tuning in (ce, vs)]
scaled_margin = Delta(group(i)) * svm_margin(i)

svm_form = Claim(
    "gram-form.svm",
    title="The SVM's dual solution meets the KKT conditions",
    source="Section III-E, eq. (14)",
    cited="Convex duality, for the cost-sensitive SVM (14) written as w = Σ βᵢzᵢ",
    given=[two_groups, valid_loss, separable],
    holds={
        "signs": for_all(i, dual(i) >= 0),
        "feasible": for_all(i, scaled_margin >= 1),
        "slackness": for_all(i, Eq(scaled_margin, 1), where=dual(i) > 0),
        "norm": svm_norm > 0,
        "best margin": Implies(la_loss.formula, Eq(best_margin * svm_norm, 1)),
    },
    estimate="the SVM is solved in floating point",
    tolerance=1e-8,
    model=mixture,
    evidence=[Sample(crowded_and_not, draws=10)],
    controls=[instead("every example on the margin", for_all(i, Eq(scaled_margin, 1)))],
)

margin_form = Claim(
    "gram-form.margin",
    title="The best margin is at least that of the sum of the examples",
    source="Lemma 5, with the witness w̃ = Σ zᵢ",
    cited="The definition of the best margin (21), as a maximum over unit vectors",
    given=[two_groups, level > 0, for_all(i, row_sum(i) >= level)],
    holds=best_margin >= level / sqrt(total(i, row_sum(i))),
    model=mixture,
    evidence=[Sample([tiny(d=10**4, level=9000), tiny(d=100, level=20)], draws=10)],
    controls=[replace(level, 2 * level)],
)
