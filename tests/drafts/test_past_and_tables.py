"""Links with conditional expectations, and with names that have two indices."""

import pytest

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
