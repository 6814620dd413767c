"""Each witness is rebuilt as explicit vectors, and held against the paper's formulas written out afresh."""

import itertools
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from sympy import Integer

from vscheck import Sample, check
from vscheck.evidence.randomness.drawing import Drawing
from vscheck.paper.errata import lemma_8 as lemma_8_errata
from vscheck.paper.model.crafted import KNOBS, Edges, crafted, is_realisable
from vscheck.paper.model.mixture import mixture
from vscheck.paper.model.regime import C1
from vscheck.paper.model.settings import SMALL_C0, brisk, ce, corners, runs, vs
from vscheck.reading.parser import parse_value

c1 = float(C1)
CONSTANTS = {"C0": Integer(SMALL_C0), "c1": C1}


def vectors(gram, projection, r_plus, r_minus):
    """z₁ … zₙ and ν₊, ν₋ in n + 2 coordinates. Cholesky fails unless such vectors exist."""
    means = np.array([[r_plus, r_minus], [r_minus, r_plus]])
    rows = np.linalg.cholesky(np.block([[means, projection.T], [projection, gram]]))
    return rows[2:], rows[:2]


def in_good_event(z, nu, side, p):
    L, G, P = np.log(p.n / p.delta), z @ z.T, z @ nu.T
    everyone, distinct = np.arange(len(z)), ~np.eye(len(z), dtype=bool)
    expected = np.where(side[:, None] == side, p.R_plus, p.R_minus)
    return (
        np.all((p.d / c1 <= G.diagonal()) & (G.diagonal() <= c1 * p.d))
        and np.all(abs(P[everyone, side] - p.R_plus) <= p.R_plus / 2)
        and np.all(abs(P[everyone, 1 - side] - p.R_minus) <= c1 * np.sqrt(p.R_plus * L))
        and np.all(abs(G - expected)[distinct] <= c1 * np.sqrt(p.d * L))
    )


def numbers(point):
    return SimpleNamespace(**{name: float(value) for name, value in point.items()})


@cache
def witness(claim, C):
    [result] = check(claim, profile="quick", pins={"C0": C}, jobs=1).claims
    assert result.verdict == "refuted"
    point = {name: parse_value(value) for name, value in result.witness.items()}
    p = numbers(point)
    model = crafted if "overlap" in point else mixture
    instance = Drawing(model, point, int(p.seed), int(p.draw), None).instance()
    everyone = np.arange(int(p.n))
    gram = instance.values["gram"](everyone[:, None], everyone)
    p.z, p.nu = vectors(gram, instance.values["projection"], p.R_plus, p.R_minus)
    p.side = (everyone >= p.n - p.n_minus).astype(int)
    p.Delta, p.omega, p.iota = (
        np.where(p.side, getattr(p, f"{name}_minus"), getattr(p, f"{name}_plus"))
        for name in ("Delta", "omega", "iota")
    )
    return p


def descent(p, eta, steps):
    """Eq. (3): the iterates and their gradients."""
    away = p.z[0] - p.z[-1]
    w, iterates, gradients = p.start_norm * away / np.linalg.norm(away), [], []
    for _ in range(steps + 1):
        iterates.append(w)
        gradients.append(p.Delta * p.omega * np.exp(p.iota - p.Delta * (p.z @ w)))
        w = w + eta * gradients[-1] @ p.z
    return np.array(iterates), np.array(gradients)


def holds_35(p, start, noise):
    t, t1, own = int(p.t), int(p.t1), int(p.b == -1)
    iterates, gradients = descent(p, p.eta, t + 1)
    rho, sums = iterates @ p.nu[own], gradients[t1 : t + 1].sum(axis=0)
    gain = sums[p.side == own].sum() / 2 + (p.R_minus / p.R_plus - noise) * sums[p.side != own].sum()
    assert t > t1
    return rho[t + 1] >= rho[int(start)] + p.eta * p.R_plus * gain


def largest_ratio(p, eta, steps):
    scaled = p.Delta * descent(p, eta, steps)[1]
    return np.max(scaled.max(axis=1) / scaled.min(axis=1))


def assert_tuned(p):
    shares = np.where(p.side, p.n_minus, p.n - p.n_minus) / p.n
    assert np.all((shares / 2 <= p.Delta) & (p.Delta <= 2 * shares))
    assert np.ptp(np.log(p.omega * p.Delta**2) + p.iota) < 1e-12


def repaired_step(p):
    return np.log(2) / (8 * c1 * p.d * np.sum(p.omega * np.exp(p.iota)))


# The paper leaves C₀ unnamed, so each failure must outlast a larger one.
at_two_constants = pytest.mark.parametrize("C", [SMALL_C0, 3 * SMALL_C0])


@at_two_constants
@pytest.mark.parametrize("claim", ["lemma-8.index", "lemma-8.constant", "eq-44.initial-loss", "remark-1"])
def test_a_witness_meets_assumption_2_and_the_good_event(claim, C):
    p = witness(claim, C)
    L = np.log(p.n / p.delta)
    assert p.n >= C * np.log(1 / p.delta)
    assert (p.R_plus + p.R_minus) / 2 >= C * L
    assert p.d >= max(C * p.R_plus * p.n, C * p.n**2 * L)
    assert in_good_event(p.z, p.nu, p.side, p)


@at_two_constants
def test_the_index_alone_breaks_35(C):
    p = witness("lemma-8.index", C)
    assert not holds_35(p, p.t, c1 / np.sqrt(C))
    assert holds_35(p, p.t1, c1 / np.sqrt(C))


@at_two_constants
def test_the_constant_alone_breaks_35(C):
    p = witness("lemma-8.constant", C)
    assert not holds_35(p, p.t1, c1 / C)
    assert holds_35(p, p.t1, c1 / np.sqrt(C))
    assert [name for name in KNOBS if getattr(p, name)] == ["lean_plus"]


@at_two_constants
def test_the_step_size_alone_breaks_37(C):
    p = witness("eq-44.initial-loss", C)
    assert_tuned(p)
    assert p.eta <= np.log(2) / (8 * c1 * p.d * p.n)
    assert largest_ratio(p, p.eta, int(p.t)) > 4 * c1**2
    assert largest_ratio(p, repaired_step(p), 500) <= 4 * c1**2


@at_two_constants
def test_remark_1_fails_after_its_base_case_and_with_a_smaller_step(C):
    p = witness("remark-1", C)
    assert_tuned(p)
    assert 0 < p.start_norm <= p.c0 / np.sqrt(p.d)
    assert p.eta <= repaired_step(p)
    c3 = np.exp(4 * p.c0 * c1)
    assert largest_ratio(p, p.eta, 0) <= c3 < largest_ratio(p, p.eta, int(p.t)) <= 4 * c1**2
    assert largest_ratio(p, p.eta / 50, 100 * int(p.t)) > c3


def test_the_adversary_shows_the_constant_in_35_where_random_draws_do_not():
    drawn = lemma_8_errata.constant.variant(
        "drawn", evidence=[Sample(runs(corners, (ce, vs), brisk), draws=10, steps=50)]
    )
    [result] = check(drawn, profile="quick", jobs=1).claims
    assert (result.verdict, result.trials.violations) == ("refuted", 0)
    assert result.steering
    assert result.trials.count >= 90


@pytest.mark.parametrize("centre", Edges((ce,)).centres(CONSTANTS), ids=["lone", "balanced"])
def test_every_crafted_point_is_made_of_real_vectors_in_the_good_event(centre):
    for knobs in itertools.product((-1, 0, 1), repeat=len(KNOBS)):
        point = centre | dict(zip(KNOBS, map(Integer, knobs), strict=True))
        data, p = crafted.dataset(None, point), numbers(point)
        z, nu = vectors(data.gram.dense(), data.projection, p.R_plus, p.R_minus)
        assert is_realisable(data, point)
        assert in_good_event(z, nu, (data.group == -1).astype(int), p)


def test_inner_products_that_no_vectors_have_are_not_vouched_for():
    point = Edges((ce,)).centres(CONSTANTS)[-1] | {"overlap": Integer(20)}
    data = crafted.dataset(None, point)
    assert np.linalg.eigvalsh(data.gram.dense()).min() < 0
    assert not crafted.on(data, [point], [0])[0].is_realisable()
