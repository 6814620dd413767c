"""Gradient descent on an L-smooth convex function: the descent lemma by sampling, the 1/t rate by proof."""

from collections.abc import Iterator

import numpy as np

from vscheck import Claim, Fact, Model, Observed, Proof, at_every_step, grid, observable, reals, replace, t

eta, L = reals("eta L")
gap = observable("gap", t, shown="(f(x_{t}) − f^{*})")
slope = observable("slope", t, shown="‖∇f(x_{t})‖")
distance = observable("distance", t, shown="‖x_{t} − x^{*}‖")


def log_cosh(rng: np.random.Generator, dimension: int, L: float) -> Observed:
    """f(x) = Σ log cosh((Ax)ᵢ) is convex, least at 0, and L-smooth if ‖A‖² = L."""
    A = rng.standard_normal((dimension, dimension))
    return {"A": A * np.sqrt(L) / np.linalg.norm(A, 2), "start": rng.standard_normal(dimension)}


def descend(data: Observed, eta: float) -> Iterator[Observed]:
    A, x = data["A"], data["start"]
    while True:
        gradient, value = A.T @ np.tanh(A @ x), np.log1p(2 * np.sinh(A @ x / 2) ** 2).sum()
        yield {"gap": value, "slope": np.linalg.norm(gradient), "distance": np.linalg.norm(x)}
        x = x - eta * gradient


model = Model(log_cosh, grid(dimension=[2, 10], L=4, eta=[0.05, 0.25, 0.45]), iterate=descend)
falls = at_every_step(gap(t + 1) <= gap(t) - eta / 2 * slope(t) ** 2)
closes_in = at_every_step(2 * eta * gap(t + 1) <= distance(t) ** 2 - distance(t + 1) ** 2)

lemma = Claim("descent.lemma", given=[eta > 0, eta * L <= 1], holds=[falls, closes_in], model=model)
long_steps = lemma.variant("descent.long-steps", given=[eta > 0, eta * L < 2], holds=falls, expect="refuted")


def by_a_potential(p: Proof) -> Fact:
    lower = p.have(gap(t + 1) <= gap(t), falls)
    potential = 2 * eta * t * gap(t) + distance(t) ** 2 <= distance(0) ** 2
    kept = p.induction(potential, base=[], step=[p.suppose(potential), lower, closes_in], name="potential")
    return p.have(rate.conclusion, kept)


rate = Claim(
    "descent.rate",
    given=[eta > 0, falls, closes_in],
    holds=at_every_step(gap(t) <= distance(0) ** 2 / (2 * eta * t), since=1),
    proof=by_a_potential,
    model=model,
    controls=[replace(distance(0), distance(0) / t)],
)
