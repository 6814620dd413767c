"""Links with conditional expectations, and with names that have two indices."""

import pytest

from vscheck.claims.latex import read_link
from vscheck.prover import decide
from vscheck.runner.replay import replay

SGD = r"""
% vscheck: vectors = ['x', 'g', 'v']
% vscheck: random = ['g']
% vscheck: given = ['x_{t+1} = x_t - \eta g_t', '\eta > 0', 'MEAN']
"""
HEDGE = r"""
% vscheck: integers = ['N', 't', 'i']
% vscheck: given = ['N \ge 1', '\eta > 0', 'w_t(i) > 0', '0 \le \ell_t(i) \le 1']
% vscheck: given = ['w_{t+1}(i) = w_t(i) e^{-\eta \ell_t(i)}']
"""


def only(report):
    (result,) = report.claims
    assert replay(report)[0].outcome != "failed"
    return result


@pytest.mark.parametrize(
    ("link", "verdict"),
    [
        (r"\E_t \langle g_t, x_t \rangle = \langle v_t, x_t \rangle", "proved"),
        (r"\E[\E_t \|g_t\|^2] = \E \|g_t\|^2", "proved"),
        (r"\E_t[x_{t+1}] = x_t + \eta v_t", "refuted"),
        (r"\E_t \|g_t\|^2 = \|v_t\|^2", "refuted"),  # It takes noise to break this one.
    ],
)
def test_a_step_given_the_past(checked, link, verdict):
    assert only(checked(SGD.replace("MEAN", r"\E_t[g_t] = v_t") + rf"\[ {link} \]")).verdict == verdict


@pytest.mark.parametrize(
    ("mean", "link"),
    [
        # The next iterate has the noise in it.
        (r"\E_t[g_t] = v_t", r"\E \langle g_t, x_{t+1} \rangle = \E \langle v_t, x_{t+1} \rangle"),
        # An event, or another law, has no tower rule.
        (r"\E[g_t \mid A] = v_t", r"\E[g_t] = \E[v_t]"),
        (r"\E_Q[g_t] = v_t", r"\E[g_t] = \E[v_t]"),
    ],
)
def test_the_tower_rule_goes_no_further_than_it_holds(checked, mean, link):
    assert only(checked(SGD.replace("MEAN", mean) + rf"\[ {link} \]")).verdict != "proved"


@pytest.mark.parametrize(
    ("given", "link"),
    [
        # The step of AdaGrad depends on the draw, however its recurrence is written.
        (r"b_{t+1}^2 = b_t^2 + g_t^2, \E_t g_t = v_t", r"\E_t[g_t b_{t+1}] = v_t b_{t+1}"),
        (r"\eta_t |g_t| \le 1, \E_t g_t = v_t", r"\E_t[\eta_t g_t] = \eta_t v_t"),
        (r"x_{t+1} - x_t = -g_t, \E g_t = 0", r"\E[g_t^2] = 0"),
        (r"x_{t+1} = x_t - g_t, \E_t g_t = v_t", r"\E_t[g_t v_{t+1}] = v_t v_{t+1}"),
        (r"\E_t g_t = v_t", r"\E[g_t x_{t+1}] = \E[v_t x_{t+1}]"),
        (r"x_t = x_{t-1} - g_{t-1}, \E_{i_t} g_{t-1} = 0", r"\E_{i_t}[g_{t-1}^2] = 0"),
        (r"c_t |g_t| \le 1, \E_t g_t = v_t", r"\E_t[c_t g_t] = c_t v_t"),
        (r"y_t + g_t = x_t, \E_t g_t = v_t", r"\E_t[g_t y_t] = v_t y_t"),
        (r"x_{t+1} = x_t - g_t, \E_t g_t = v_t", r"\E[g_t \bar x_T] = \E[v_t \bar x_T]"),
        (r"x_{t+1} = x_t - g_t, \E_t g_t = v_t", r"\E_t[g_t x_{t+1/2}] = v_t x_{t+1/2}"),
        (r"\E_t[g_t(i)] = v_t(i)", r"\E_t[g_{t+1}(i)] = v_{t+1}(i)"),
        (r"Q_{t+1}(i) = Q_t(i) + g_t, \E g_t = 0", r"\E[Q_{t+1}(i)] = Q_t(i)"),
        (r"\E[g \mid \mathcal F] = M", r"\E[g] = M"),
        (r"\E[g \mid \mathcal F] \le Y", r"\E[g] \le Y"),
        (r"\E[g \mid Y] = Y", r"\E[g] = Y"),
        (r"\E[g^2 \mid A] = 0", "g^2 = 0"),
    ],
)
def test_what_may_depend_on_the_draw_is_not_taken_for_known(given, link):
    reading = read_link(link, [given], {"random": ["g"], "integers": ["t", "i"]})[0]
    assert decide(reading.statement, effort=0.03).verdict not in ("proved", "vacuous")


@pytest.mark.parametrize(
    ("declared", "body"),
    [
        (
            "random = ['X', 'H']\n% vscheck: given = ['\\E_t X_t = 0', '\\E_t[H_t^2 X_t^2] \\le 1']",
            r"Here $H_t$ is known at time $t$. \[ \E_t[H_t X_t] = 0 \]",
        ),
        (r"given = ['p_i \ge 0', '\sum_{i=1}^N p_i = 1']", r"\[ p_i \le 1 \]"),
        (
            "integers = ['t', 'i']\n% vscheck: given = ['p_t(i) \\ge 0']",
            r"Suppose that $p_t \in \Delta_N$. \[ p_t(i) \le 1 \]",
        ),
        (r"given = ['\Delta_i = \mu_1 - \mu_i', '\Delta_i > 0', '\mu_2 \ge 0']", r"\[ \mu_2 < \mu_1 \]"),
    ],
)
def test_a_counterexample_is_one_that_the_author_would_accept(checked, declared, body):
    assert checked(f"% vscheck: {declared}\n{body}").ok


def test_a_counterexample_names_its_case(checked):
    result = only(checked(SGD.replace("MEAN", r"\E_t[g_t] = v_t") + r"\[ \E_t[x_{t+1}] = x_t \]"))
    assert result.verdict == "refuted" and "nothing is random" in result.reason


@pytest.mark.parametrize(
    ("link", "verdict"),
    [
        (r"w_{t+1}(i) \le w_t(i)", "proved"),
        (r"\sum_{i=1}^N w_{t+1}(i) = \sum_{i=1}^N w_t(i) e^{-\eta \ell_t(i)}", "proved"),
        (r"w_{t+1}(i) \ge w_t(i)", "refuted"),
    ],
)
def test_the_weights_of_experts(checked, link, verdict):
    assert only(checked(HEDGE + rf"\[ {link} \]")).verdict == verdict


def test_two_members_of_a_round_are_not_taken_for_one(checked):
    link = r"\[ w_t(i) - w_t(1) = 0 \]"
    assert only(checked(HEDGE + link)).verdict != "proved"


def test_the_gap_of_one_arm_is_not_that_of_every_arm(checked):
    arms = r"% vscheck: given = ['\Delta_i = \mu_1 - \mu_i', '\Delta_i > 0']" + "\n"
    report = checked(arms + r"\[ \mu_i < \mu_1 \] \[ \sum_{i=1}^K a_i \le a_{i+1} \]")
    assert report.claims[0].verdict == "proved"
