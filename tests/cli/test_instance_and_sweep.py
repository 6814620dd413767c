"""`instance` against descent on explicit data, and `sweep` against published numbers."""

import csv
import pickle

import numpy as np
import pytest
from scipy import optimize, stats


@pytest.fixture
def arrays():
    rng = np.random.default_rng(3)
    y = rng.choice([-1, 1], 14)
    a = y * rng.permutation([1] * 11 + [-1] * 3)
    mu_c, mu_s = rng.normal(size=9), rng.normal(size=11) / 2
    return {
        "X": np.hstack([np.outer(y, mu_c), np.outer(a, mu_s)]) + rng.normal(size=(14, 20)),
        "y": y,
        "a": a,
        "mu_c": mu_c,
        "mu_s": mu_s,
    }


@pytest.fixture
def on(cli):
    def run(arrays, *options):
        np.savez("data.npz", **arrays)
        return cli("instance", "--data", "data.npz", "--json", *options)

    return run


@pytest.mark.parametrize("loss", ["vs", "la", "ce", "vs-logistic", "la-logistic", "ce-logistic"])
def test_runs_equal_textbook_descent_and_an_independent_svm(on, arrays, loss):
    z, b = arrays["y"][:, None] * arrays["X"], arrays["y"] * arrays["a"]
    means = np.array([np.r_[arrays["mu_c"], sign * arrays["mu_s"]] for sign in (1, -1)])
    share = np.where(b == 1, 11 / 14, 3 / 14)
    scale, shift = {"vs": (share, -2 * np.log(share)), "la": (1, -np.log(share)), "ce": (1, 0)}[loss[:2]]
    w, ratio = np.zeros(20), 0
    for step in range(5001):
        odds = np.exp(shift - scale * (z @ w))
        gradient = scale * (odds / (1 + odds) if "logistic" in loss else odds)
        ratio = max(ratio, (scale * gradient).max() / (scale * gradient).min())
        w = w + 1e-3 * gradient @ z * (step < 5000)
    rows = np.reshape(scale, (-1, 1)) * z
    dual = optimize.nnls(
        np.linalg.cholesky(rows @ rows.T).T, np.linalg.solve(np.linalg.cholesky(rows @ rows.T), np.ones(14))
    )[0]
    svm = dual @ rows

    run = on(arrays, "--loss", loss, "--eta", "1e-3", "--steps", 5000).json["runs"][loss]
    assert [run["norm"], *run["correlation"], run["max_scaled_ratio"]] == pytest.approx(
        [np.linalg.norm(w), *(means @ w), ratio], rel=1e-9
    )
    assert run["limit"] == pytest.approx(
        {
            "norm": np.linalg.norm(svm),
            "support_fraction": np.mean(dual > 0),
            "worst_group_error": stats.norm.sf((means @ svm).min() / np.linalg.norm(svm)),
        },
        rel=1e-6,
    )


def test_files_as_people_save_them(on, arrays):
    clean = on(arrays).json
    coded = arrays | {"y": arrays["y"] > 0, "a": ((arrays["a"] + 1) // 2).astype(np.uint8)[:, None]}
    assert on(coded | {"X": np.asfortranarray(arrays["X"]), "notes": np.array(["extra"])}).json == clean


def test_without_the_means_their_claims_are_skipped(on, arrays):
    ran = on({name: arrays[name] for name in ("X", "y", "a")})
    assert (ran.code, ran.json["regime"]["C"], ran.json["runs"]["vs"]["correlation"]) == (0, None, None)
    assert {ran.claims[id]["verdict"] for id in ("theorem-1", "lemma-8.lower")} == {"skipped"}
    assert ran.claims["lemma-7.upper"]["verdict"] != "skipped"


def test_data_that_cannot_be_separated(on, arrays):
    arrays["X"][1] = -arrays["X"][0] * arrays["y"][0] * arrays["y"][1]
    ran = on(arrays)
    assert (ran.code, ran.json["runs"]["vs"]["limit"], ran.json["runs"]["vs"]["separable"]) == (
        0,
        None,
        False,
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda f: f | {"X": f["X"] * np.nan}, "NaN"),
        (lambda f: f | {"X": f["X"] * 1e200}, "overflow"),
        (lambda f: f | {"X": f["X"].T}, "rows"),
        (lambda f: f | {"X": f["X"].astype(object)}, "pickle"),
        (lambda f: f | {"y": f["y"] + 2}, "coded"),
        (lambda f: f | {"a": f["y"]}, "minority group is empty"),
        (lambda f: f | {"mu_s": f["mu_c"]}, "columns"),
        (lambda f: {"X": f["X"], "y": f["y"]}, "a is missing"),
    ],
)
def test_bad_arrays(on, arrays, change, words):
    ran = on(change(arrays))
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert words in ran.err


def test_damaged_files(cli, arrays, tmp_path):
    np.savez_compressed("whole.npz", **arrays)
    whole = (tmp_path / "whole.npz").read_bytes()
    for content in (b"", whole[:500], whole[:200] + bytes(50) + whole[250:], pickle.dumps(arrays)):
        (tmp_path / "data.npz").write_bytes(content)
        ran = cli("instance", "--data", "data.npz")
        assert (ran.code, ran.err.count("\n")) == (2, 1)


@pytest.mark.parametrize("command", ["instance", "sweep"])
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--minority 0", "minority"),
        ("--delta 1", "delta"),
        ("--r-plus 4 --r-minus -5", "cannot exceed"),
        ("--d nan", "--d"),
        ("--d 1e30", "d must be"),
        ("--n 1e7", "memory"),
        ("--n 10.5", "whole"),
        ("--n d --d n", "each other"),
        ("--loss hinge", "unknown loss"),
    ],
)
def test_bad_parameters(cli, command, flags, words):
    ran = cli(command, *flags.split())
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert words in ran.err


def test_inside_the_regime_the_lemmas_hold_and_outside_it_they_are_not_blamed(cli):
    inside = cli("instance", "--json")
    assert inside.code == 0
    assert {
        inside.claims[id]["verdict"] for id in ("theorem-1", "theorem-2", "lemma-9", "lemma-10", "eq-15")
    } == {"holds-here"}
    outside = cli("instance", "--n", 200, "--minority", 4, "--d", "1e4", "--delta", "0.05", "--json")
    assert (outside.code, outside.claims["theorem-1"]["verdict"]) == (0, "outside")
    assert outside.json["regime"]["C"] == pytest.approx(1e4 / (200**2 * np.log(200 / 0.05)))


def rows(cli, tmp_path, *flags):
    assert cli("sweep", *flags, "--out", "s", "--jobs", 1).code == 0
    assert "<svg" in (tmp_path / "s/sweep.html").read_text()
    with (tmp_path / "s/sweep.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("n", "d", "share"), [(40, 200, 0.445), (40, 300, 0.8075), (60, 500, 0.8125), (80, 900, 0.945)]
)
def test_support_vector_shares_agree_with_ardeshir_sanford_and_hsu(cli, tmp_path, n, d, share):
    (row,) = rows(cli, tmp_path, "--n", n, "--d", d, "--r-plus", 0, "--loss", "ce", "--trials", 1200)
    assert abs(float(row["all_support"]) - share) < 3 * np.sqrt(share * (1 - share) * (1 / 400 + 1 / 1200))
    assert float(row["all_support_low"]) < float(row["all_support"]) < float(row["all_support_high"])


def test_a_sweep_has_a_row_for_each_cell_and_loss(cli, tmp_path):
    found = rows(
        cli,
        tmp_path,
        "--n",
        30,
        "--minority",
        "max(1, n/10),n/2",
        "--d",
        "3,1e18",
        "--r-plus",
        "1",
        "--trials",
        4,
    )
    assert list(found[0])[:8] == [
        "n",
        "minority",
        "d",
        "r_plus",
        "r_minus",
        "loss",
        "trials",
        "worst_group_error",
    ]
    assert [(row["minority"], row["d"], row["loss"]) for row in found] == [
        (minority, d, loss) for minority in ("3", "15") for d in ("3", str(10**18)) for loss in ("vs", "la")
    ]
    assert (found[-3]["separable"], found[-3]["worst_group_error"], found[-1]["all_support"]) == (
        "0",
        "",
        "1.0",
    )
