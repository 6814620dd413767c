"""Hypotheses for all x, and functions of a round. A counterexample to these has quadratic functions."""

import numpy as np
import pytest
from sympy import sympify

from vscheck.runner.replay import replay

POINTS = "% vscheck: vectors = ['x', 'y', 'z', 'g']\n% vscheck: functions = ['f', 'h', 'F']\n"


def verdicts(checked, given, *links, words=""):
    report = checked(
        f"{POINTS}% vscheck: given = [{given}]\n{words} " + "".join(rf"\[ {x} \]" for x in links)
    )
    assert "failed" not in [each.outcome for each in replay(report)]
    return [each.verdict for each in report.claims]


@pytest.mark.parametrize(
    ("given", "true", "false"),
    [
        (
            r"'f(x) \ge m \quad \forall x', '\Delta_k = f(y_k) - m'",
            r"\Delta_{k+1} \ge 0",
            r"\Delta_{k+1} \ge 1",
        ),
        (
            r"'f(x) \ge 0 \; \forall x', 'smooth(f, L)'",
            r"\|\nabla f(y)\|^2 \le 2L f(y)",
            r"\|\nabla f(y)\|^2 \le L f(y)",
        ),
        (
            r"'F(x) = h(x) + c \|x\|^2 \; \forall x', 'c > 0', 'convex(h)', 'minimum(F, z)'",
            r"F(y) - F(z) \ge c \|y - z\|^2",
            r"F(y) - F(z) \ge 2c \|y - z\|^2",
        ),
        (
            r"'\|A(x) - A(y)\| \le L \|x - y\| \; \forall x, y', 'z^{k+1/2} = z^k - A(z^k)'",
            r"\|A(z^{k+1/2}) - A(z^k)\|^2 \le L^2 \|A(z^k)\|^2",
            r"\|A(z^{k+1/2}) - A(z^k)\|^2 \le L \|A(z^k)\|^2",
        ),
        (r"'F(x) = f(x) + h(x) \; \forall x', 'h(y) \ge 0'", r"F(y) \ge f(y)", r"F(y) \le f(y)"),
        (r"'\|\nabla f(x)\| \le G \; \forall x'", r"\|\nabla f(y)\|^2 \le G^2", r"\|\nabla f(y)\|^2 \le G"),
        (
            r"'convex(f_t)', 'g_t = \nabla f_t(y_t)', 'T \ge 1'",
            r"\sum_{t=1}^T f_t(y_t) - f_t(z) \le \sum_{t=1}^T g_t^\top (y_t - z)",
            r"\sum_{t=1}^T f_t(y_t) - f_t(z) \le \sum_{t=1}^T g_t^\top (z - y_t)",
        ),
    ],
)
def test_a_link_is_decided_either_way(checked, given, true, false):
    assert verdicts(checked, given, true, false) == ["proved", "refuted"]


def test_prose_that_repeats_a_given_spares_nothing(checked):
    given = r"'F(x) = f(x) + h(x) \; \forall x'"
    assert verdicts(checked, given, r"F(y) \le f(y)", words="Let $F = f + h$. Then") == ["refuted"]


def test_the_quadratic_of_a_counterexample_meets_the_hypothesis_everywhere(checked):
    given = r"'f(x) \ge m + \|x - z\|^2 \quad \forall x'"
    (result,) = checked(
        rf"{POINTS}% vscheck: given = [{given}]" + "\n\\[ f(y) \\ge m + 2\\|y - z\\|^2 \\]"
    ).claims
    at = {name: np.array(sympify(value), dtype=float, ndmin=1) for name, value in result.witness.items()}

    def excess(x, weight):
        value = at["a_{f}"] * (x @ x) / 2 + at["b_{f}"] @ x + at["c_{f}"]
        return (value - at["m"] - weight * (x - at["z"]) @ (x - at["z"])).item()

    points = np.random.default_rng(0).standard_normal((200, len(at["y"]))) * np.logspace(-2, 2, 200)[:, None]
    assert excess(at["y"], 2) < 0 and min(excess(x, 1) for x in points) > -1e-9


@pytest.mark.parametrize(
    ("given", "words", "link"),
    [
        # This holds by the hypothesis at points that no formula has.
        (r"'convex(f)', 'f(x) \le 1 \; \forall x'", "", r"f(y) = f(z)"),
        # These hold by what the document says.
        ("'smooth(h, L)'", r"Suppose $h(x) \ge 0$ for all $x$. Then", r"h(y) + h(x) \ge 0"),
        (r"'F(x) = f(x) + h(x) \; \forall x'", r"Let $h(x) \ge 0$. Then", r"f(y) \le F(y)"),
        (r"'F(x) = f(x) + h(x) \; \forall x'", "Let $x^*$ minimise $F$. Then", r"f(x^*) + h(x^*) \le F(y)"),
        (r"'convex(f_t)', 'T \ge 1'", r"Let $f_t : K \to [0, 1]$. Then", r"\sum_{t=1}^T f_t(y) \le T"),
        (r"'convex(f_t)', 'T \ge 1'", r"Put \[ f_t(x) := \|x\|^2 \] Then", r"\sum_{t=1}^T f_t(y) \ge 0"),
        (
            r"'convex(f_t)', '\mu > 0', 'T \ge 1'",
            r"The losses are $\mu$-strongly convex.",
            r"\sum_{t=1}^T f_t(y) - f_t(z) \ge \sum_{t=1}^T (\nabla f_t(z)^\top (y - z) + \mu\|y - z\|^2/2)",
        ),
    ],
)
def test_a_true_link_without_a_proof_is_not_blamed(checked, given, words, link):
    assert verdicts(checked, given, link, words=words) == ["undecided"]


def test_a_mean_at_each_fixed_point_is_not_one_at_a_random_point(checked):
    given = r"'\E \langle g, \nabla f(x) \rangle = 0 \quad \forall x']" + "\n% vscheck: random = ['g', 'y'"
    assert verdicts(checked, given, r"\E \langle g, \nabla f(y) \rangle = 0") == ["undecided"]
