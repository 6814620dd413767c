"""The hypotheses that the results share: Assumption 2, the tuning (5), step sizes and the good event."""

from sympy import Abs, Eq, Rational, exp, log, sqrt

from vscheck import Named, for_all, for_pairs

from .notation import (
    C0,
    Delta,
    Delta_minus,
    Delta_plus,
    L,
    R_minus,
    R_plus,
    b,
    best_margin,
    c1,
    c4,
    core_energy,
    d,
    delta,
    epsilon,
    eta,
    first_scaled_gradient,
    gram,
    group,
    i,
    iota_minus,
    iota_plus,
    j,
    logistic,
    loss_at_zero,
    mean_product,
    n,
    n_minus,
    omega_minus,
    omega_plus,
    projection,
    size,
    start_norm,
)

# The values of c₁ and C₀ on the paper's own route, and of C₀ on the sharp route.
C1 = Rational(21, 10)
PAPER_C0 = 2**17
SHARP_C0 = 450

two_groups = Named("two groups", (n_minus >= 1) & (n_minus < n))
valid_means = Named("means", Abs(R_minus) <= R_plus)
confidence = Named("confidence", (delta > 0) & (delta <= Rational(1, 2)))

# Each condition weakens as C falls, so "for some C ≥ C₀" is the same as "for C₀".
A = Named("(A)", n >= C0 * log(1 / delta))
B = Named("(B)", core_energy >= C0 * L)
C = Named("(C)", d >= C0 * R_plus * n)
D = Named("(D)", d >= C0 * n**2 * L)
setup = [two_groups, valid_means, confidence]
assumption_2 = [*setup, A, B, C, D]
# (A) serves the union bound alone, so what is deterministic on the good event does without it.
assumption_2_without_A = [*setup, B, C, D]

seven_examples = Named("n ≥ 7", n >= 7)
core_dominates = Named("core dominates", R_minus >= 0)

valid_loss = Named(
    "positive parameters",
    (Delta_plus > 0) & (Delta_minus > 0) & (omega_plus > 0) & (omega_minus > 0) & (eta > 0),
)
exponential = Named("exponential loss", Eq(logistic, 0))
zero_start = Named("zero start", Eq(start_norm, 0))
descent = [valid_loss, exponential, zero_start]

window = Named("(5), Δ", for_all(b, (size(b) / (2 * n) <= Delta(b)) & (Delta(b) <= 2 * size(b) / n)))
balance = Named(
    "(5), ω and ι",
    Eq(omega_plus * exp(iota_plus) / (omega_minus * exp(iota_minus)), Delta_minus**2 / Delta_plus**2),
)
tuning = [window, balance]
proportional = Named("Δ ∝ n_b", Eq(Delta_plus * n_minus, Delta_minus * (n - n_minus)))
la_loss = Named("LA-loss", Eq(Delta_plus, 1) & Eq(Delta_minus, 1))

# The step size after (44), with the true initial loss in place of n.
largest_small_step = log(2) / (8 * c1 * d * loss_at_zero)
small_step = Named("small step", eta <= largest_small_step)
# The sharp route needs only that one step changes an example's own loss by at most a factor e.
sharp_step = Named("moderate step", eta * d * first_scaled_gradient(1) <= 1)

norms_above = Named("(19a)", for_all(i, gram(i, i) <= c1 * d))
norms_below = Named("(19b)", for_all(i, gram(i, i) >= d / c1))
own_mean = Named("(19c)", for_all(i, Abs(projection(i, group(i)) - R_plus) <= R_plus / 2))
other_mean = Named(
    "(19d)", for_all(i, Abs(projection(i, -group(i)) - R_minus) <= c1 * sqrt(R_plus) * sqrt(L))
)
pairs = Named(
    "(19e)", for_pairs(i, j, Abs(gram(i, j) - mean_product(group(i), group(j))) <= c1 * sqrt(d) * sqrt(L))
)
good_event = [norms_above, norms_below, own_mean, other_mean, pairs]
separable = Named("separable", best_margin > 0)

# The sharp route's event, and the values of ε and c₄ with which it is likely at SHARP_C0.
SHARP_EVENT = {epsilon: Rational(3, 1000), c4: Rational(51, 25)}
sharp_norms = Named("norms", for_all(i, Abs(gram(i, i) - d) <= epsilon * d))
sharp_means = Named(
    "projections",
    for_all(i, b, Abs(projection(i, b) - mean_product(group(i), b)) <= 2 * sqrt(R_plus) * sqrt(L)),
)
sharp_pairs = Named("pairs", pairs.formula.subs(c1, c4))
sharp_event = [sharp_norms, sharp_means, sharp_pairs]
