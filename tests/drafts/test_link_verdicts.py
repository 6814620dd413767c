"""Which links are proved, which are blamed, and what the others are said to need."""

import pytest

from vscheck import check
from vscheck.checker import InvalidCertificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.drafts import answers, links
from vscheck.expressions.terms import ZERO, apply, call, variable
from vscheck.runner import drafts
from vscheck.runner.replay import replay

DESCENT = r"""
% vscheck: vectors = ['v', 'd']
% vscheck: integers = ['N']
% vscheck: given = ['N \ge 1', 'h > 0', 'B > 0', 'v_{k+1} = v_k - h d_k', '\|d_k\| \le B']
\begin{align}
\sum_{k=1}^N \|v_{k+1} - v_k\|^2 &= h^2 \sum_{k=1}^N \|d_k\|^2 \\
&\le h^2 B^2 N \\
&\le h B^2 N
\end{align}
\[ h \sum_{k=1}^N d_k = v_1 - v_N \]
\[ h B \le C \]
"""


def standings(report):
    return [result.link.standing for result in report.claims]


def test_a_link_is_blamed_only_under_its_declarations(checked):
    report = checked(DESCENT)
    assert [str(each.verdict) for each in report.claims] == [
        "proved",
        "proved",
        "refuted",
        "refuted",
        "undecided",
    ]
    assert [each.location.line for each in report.claims] == [6, 7, 8, 10, 11]
    assert "index" in report.claims[3].reason and "C is neither declared" in report.claims[4].reason
    assert [each.ok for each in report.claims] == [True, True, False, False, True]
    assert [each.outcome for each in replay(report)] == ["confirmed"] * 4 + ["skipped"]
    bare = checked("\n".join(line for line in DESCENT.splitlines() if "vscheck" not in line))
    assert {str(each.verdict) for each in bare.claims} == {"undecided"} and bare.ok


@pytest.mark.parametrize(
    ("body", "standing"),
    [
        (r"\[ a \le b \]", "refuted"),
        (r"\[ a \le 2 \]", "proved"),  # It takes the hypothesis on b too.
        (r"Suppose that \[ a \le b \]", "open"),
        (r"\begin{assumption} \[ a \le b \] \end{assumption}", "open"),
        (r"\[ a \le b \quad \text{for the best step} \]", "open"),
        (r"\[ a = b/2 \]", "open"),  # It may be a choice of a.
        (r"\[ \max_{u} \phi(u) \le b \]", "open"),
        (r"\[ \sum_{i=1}^3 i + b = 6 + 3b \]", "conditional"),  # It holds if the sum takes in b.
        (r"\[ \sum_{i=1}^3 i + b = 6 + 2b \]", "refuted"),
        (r"\[ \frac{a}{a - b} - \frac{b}{a - b} = 1 \]", "proved"),
        (r"\[ \frac{1}{a - a} \ge 1 \]", "open"),
        (r"\[ \sqrt{-b} \ge 1 \]", "open"),
    ],
)
def test_what_spares_a_link(checked, body, standing):
    report = checked("% vscheck: given = ['0 < b \\le 1', '0 < a \\le 2b']\n" + body)
    assert standings(report) in ([[standing]] if standing != "open" else [["open"], ["conditional"]])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (r"Suppose \[ a \le 1 \] and \[ 1 \le b. \] Then", ""),
        (r"Set \[ a = b. \] Then", ""),
        (r"Let $a \le b$. Since \[ a \ge 0, \] we get", ""),
        (r"\begin{lemma} Let $a \le b$. Then \[ a \ge 0 \] \end{lemma} \begin{proof}", r"\end{proof}"),
        (r"\begin{assumption} \[ a \le b \] \end{assumption} \section{Analysis}", ""),
        (r"If $a \le b$,", ""),
        (r"For $a \in (0, b]$ we have", ""),
        ("", r"whenever $a \le b$."),
        ("", r"by the choice $a \le b$."),
        ("", r"Here we used $a \le b$."),
        (r"\begin{lemma} If $a \le b$, then $b < 0$. \end{lemma} \begin{proof}", r"\end{proof}"),
        (r"Let $a \le b$. " + "We recall some facts. " * 12, ""),
        (r"Case 1: $a \ge b$. Then \[ a > 0 \] Case 2: $a \le b$. Then \[ b > 0 \] and so", ""),
        (r"Let $a \le c$ and $c \le b$.", ""),
        (r"If $a > b$ we are done. Otherwise", ""),
        (r"Suppose \[ a \le c \] and \[ c \le d \] and also that \[ d \le b. \] Then", ""),
        (r"With probability $1/2$, \[ a \le b. \] Hence", ""),
        (r"\[ a^3 := b^3 \] Hence", ""),
    ],
)
def test_a_counterexample_meets_what_the_document_assumes(checked, before, after):
    text = f"% vscheck: given = ['a > 0', 'b > 0']\n{before} \\[ a^2 \\le LIMIT \\] {after}"
    true, false = (checked(text.replace("LIMIT", limit)) for limit in ("b^2", "b^2/2"))
    assert (standings(true)[-1], standings(false)[-1]) == ("conditional", "refuted")
    assert replay(false)[-1].outcome == "confirmed"


@pytest.mark.parametrize(
    ("before", "is_blamed"),
    [
        ("By the boundedness assumption,", True),
        ("Let us now bound the error:", True),
        ("The case $a = 0$ is trivial. Otherwise", True),
        ("The iterates satisfy", True),
        ("We obtain the recursion", True),
        (r"\begin{proof} For $a = b = 1$ this is clear. If nothing is played, we stop. Otherwise", True),
        ("Suppose that for all inputs, we have", False),
        ("Setting the derivative to zero gives", False),
        ("Suppose not. Then", False),
        (r"Since $a \ll b$,", False),
        ("Optimising over $a$,", False),
        ("Let $a$ be the smallest root. Then", False),
        ("The error is small once", False),
        ("We need", False),
        ("Choose $a$ so that", False),
        ("The loop stops when", False),
        ("Then with probability at least $1/2$,", False),
        ("For $b$ large enough,", False),
    ],
)
def test_which_words_spare_a_link(checked, before, is_blamed):
    report = checked(f"% vscheck: given = ['a > 0', 'b > 0']\n{before} \\[ a^2 \\le b \\]")
    assert (standings(report) == ["refuted"]) == is_blamed


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"\[ S_k = \sum_{i=1}^k a_i \] \[ S_{k+1} - S_k = a_{k+1} \]", ["conditional"]),
        (r"\[ F(z) = z^2 + h \] \[ F(0) \ge h \]", ["open"]),
        (r"\[ v_1 = 0 \] \[ v_2 = -h d_1 \]", ["conditional"]),
        (r"\[ h = 1/2 \] \[ h \le 1 \] \[ h \ge 1 \]", ["open", "conditional", "refuted"]),
        (r"\[ d_k = (v_k - v_{k+1})/h \] \[ d_k = (v_k + v_{k+1})/h \]", ["proved", "refuted"]),
    ],
)
def test_definitions_beside_a_declared_update_rule(checked, body, expected):
    declarations = r"""
        % vscheck: vectors = ['v', 'd']
        % vscheck: functions = ['S', 'a', 'F']
        % vscheck: given = ['h > 0', 'v_{k+1} = v_k - h d_k']
    """
    assert standings(checked(declarations + body)) == expected


@pytest.mark.parametrize(
    ("declared", "words", "true", "false"),
    [
        ("vectors = ['u', 'v']", "Let $f$ be convex.", r"2f(u) \le f(u + v) + f(u - v)", r"f(u) \le f(v)"),
        ("vectors = ['u', 'v']", "For a unit vector $u$,", r"u^\top v \le \|v\|", r"u^\top v \le 1"),
        ("vectors = ['u']", "", r"f(u^*) \le f(u)", r"f(u) \le f(u^*)"),
        ("given = ['T > 0']", "After $T$ rounds,", r"T \le T^2", r"2T \le T^2"),
        ("integers = ['T', 't']", "", r"a_t^2 \le \sum_{s=1}^T a_s^2", r"a_t \le \sum_{s=1}^T a_s"),
        ("random = ['X', 'Y']", "They are independent, so", r"\E[XY] = \E[X]\E[Y]", r"\E[X^2] = \E[X]^2"),
        (
            r"given = ['w_{t+1} = w_t + X_t', '\E[X_t] = 0']",
            "",
            r"\E[w_{t+1}^2] = w_t^2 + \E[X_t^2]",
            r"\E[w_{t+1}^2] = w_t^2 - \E[X_t^2]",
        ),
    ],
)
def test_a_step_that_is_true_as_it_is_meant_is_not_blamed(checked, declared, words, true, false):
    common = "% vscheck: functions = ['f', 'a']\n% vscheck: random = ['X']\n% vscheck: given = ['c > 0']"
    reports = [checked(f"{common}\n% vscheck: {declared}\n{words} \\[ {link} \\]") for link in (true, false)]
    assert [str(each.claims[0].verdict) for each in reports] == ["undecided", "refuted"]
    assert replay(reports[1])[0].outcome == "confirmed"


@pytest.mark.parametrize(
    "body",
    [
        r"Let $S = X^2$. \[ \E[XS] = S \E[X] \]",
        r"\[ h = 1/k \] \[ \sum_{k=1}^N h = N h \]",
        r"\[ a_N = 0 \] \[ a_k^2 \le 0 \]",
    ],
)
def test_what_a_document_defines_is_not_taken_for_fixed(checked, body):
    report = checked("% vscheck: random = ['X']\n% vscheck: given = ['c > 0']\n" + body)
    assert report.claims[-1].verdict == "undecided" and not report.claims[-1].link.earlier


def test_nothing_is_shown_by_contradicting_the_declarations(checked):
    report = checked(
        "% vscheck: given = ['a < 0']\n" + r"\[ a \ge 0 \quad \text{if } a > 0 \] \[ |a| b = a b \]"
    )
    assert [str(each.verdict) for each in report.claims] == ["undecided"] * 2
    assert "a > 0" not in report.claims[1].reason


def test_an_earlier_link_serves_as_a_lemma_only_if_it_is_proved(checked, monkeypatch):
    real = answers.attempts
    monkeypatch.setattr(
        answers, "attempts", lambda link, *rest: real(link, *rest) if "b" not in link.goal.functions else ()
    )
    given = r"% vscheck: given = ['a_0 \le 1', 'a_{t+1} \le a_t', 'b_t \le 3a_t']"
    assert standings(checked(given + "\n" + r"\[ a_t \le 0 \] \[ b_t \le 0 \]")) == ["refuted"] * 2
    report = checked(given + "\n" + r"\[ a_t \le 1 \] \[ b_t \le 3 \]")
    assert [str(each.verdict) for each in report.claims] == ["proved"] * 2
    assert report.claims[1].certificate["steps"][-2]["rule"] == "cases"
    assert [each.outcome for each in replay(report)] == ["confirmed"] * 2


def test_a_repair_says_which_occurrence_it_changes(checked):
    (result,) = checked(r"\[ \sum_{k=1}^N (b_{k+1} - b_k) + b_N = b_N - b_1 + b_N \]").claims
    assert "in place of the last" in result.reason


def test_a_repair_says_what_it_needs(checked):
    (result,) = checked("% vscheck: given = ['a < 1']\n\\[ 2a \\le a \\]").claims
    assert result.verdict == "refuted" and "opposite inequality holds if a > 0" in result.reason


def test_a_declared_first_term_is_not_skipped(checked):
    (result,) = checked("% vscheck: given = ['a_0 = 1', 'a_{k+1} = a_k/2']\n\\[ a_k \\le 1/2 \\]").claims
    assert (result.verdict, result.reason) == ("undecided", "It holds if k ≥ 1.")


def test_an_order_is_blamed_if_no_dependence_of_its_constant_saves_it(checked):
    report = checked(
        "% vscheck: given = ['s > 0', 'n \\ge 1']\n" + r"\[ s n \lesssim n \] \[ s n^2 \lesssim n \]"
    )
    assert [str(each.verdict) for each in report.claims] == ["undecided", "refuted"]
    assert replay(report)[1].outcome == "confirmed"


def test_a_failure_in_sorting_one_link_does_not_stop_the_rest(checked, monkeypatch):
    real = links.named_by
    monkeypatch.setattr(
        links, "named_by", lambda link, side: 1 / 0 if "b" in link.goal.names else real(link, side)
    )
    assert standings(checked(r"\[ a + b \le b + a \] \[ a^2 \ge 0 \]")) == ["unread", "proved"]


def test_a_definition_is_no_claim_and_binds_a_counterexample(checked):
    report = checked(
        r"""
        % vscheck: vectors = ['p', 'q', 'r']
        % vscheck: given = ['c > 0']
        \[ q = c p \label{eq:q} \]
        \[ r_{k+1} = r_k - c p \]
        \[ s := \|p\| \]
        \[ \|q\|^2 = c^2 \|p\|^2 \]
        \[ \|q\|^2 = c \|p\|^2 \]
        """
    )
    assert [each.location.line for each in report.drafts[0].definitions] == [4, 5, 6]
    assert standings(report) == ["conditional", "refuted"]
    assert "paper.tex:4 (eq:q)" in report.claims[0].reason


def test_contradictory_declarations_prove_nothing(checked):
    report = checked("% vscheck: given = ['a > 1', 'b > 0', 'b < 0']\n\\[ a > 0 \\] \\[ a + b = b + a \\]")
    assert [str(each.verdict) for each in report.claims] == ["vacuous", "proved"]
    assert "b > 0; b < 0" in report.claims[0].reason and not report.ok


def test_a_link_whose_terms_have_no_values_is_not_proved(checked):
    (result,) = checked("% vscheck: given = ['a = b']\n\\[ \\frac{a - b}{a - b} = 1 \\]").claims
    assert result.verdict == "undecided" and "no values" in result.reason


def test_a_counterexample_respects_the_words_before_the_display(checked):
    (result,) = checked("% vscheck: given = ['a > 0', 'b > 0']\nFor $a = 2b$ we get \\[ a \\ge b \\]").claims
    assert (result.verdict, [each.text for each in result.link.needs]) == ("undecided", ["a = 2b"])


def test_a_step_count_is_not_negative(checked):
    (result,) = checked("% vscheck: given = ['0 < r < 1', 'a_{k+1} = r a_k']\n\\[ r^k \\le 1 \\]").claims
    assert result.verdict == "proved" and [each.text for each in result.link.taken] == ["k ≥ 0"]


def test_a_counterexample_meets_hypotheses_that_the_link_does_not_mention(checked):
    (result,) = checked("% vscheck: given = ['a > 0', 'c = 7']\n\\[ a^2 \\ge a \\]").claims
    assert result.witness["c"] == "7"


@pytest.mark.parametrize(
    ("link", "needs"),
    [
        (r"K + \frac{h}{4}\|d\|^2 \le \frac{h B^2}{4} + K", ["‖d‖ ≤ B", "h > 0"]),
        (r"\sqrt{1 + p q} \le \sqrt{1 + p}", ["q ≤ 1", "p > 0"]),
        (r"F(u) + \langle \nabla F(u), v - u\rangle \le F(v)", ["convex(F)"]),
    ],
)
def test_what_a_step_needs(checked, link, needs):
    (result,) = checked(rf"\[ {link} \]").claims
    assert (result.verdict, [each.text for each in result.link.needs]) == ("undecided", needs)


@pytest.mark.parametrize(
    ("link", "fault"),
    [
        (r"\|u - v\|^2 = \|u\|^2 + 2\langle u, v\rangle + \|v\|^2", "a sign"),
        (r"\|u - h v\|^2 = \|u\|^2 - h\langle u, v\rangle + h^2\|v\|^2", "a factor"),
        (r"\|u - h v\|^2 = \|u\|^2 - 2h\langle u, v\rangle + h\|v\|^2", "a power"),
        (r"\sum_{k=0}^{N} (b_{k+1} - b_k) = b_N - b_0", "an index"),
        (r"\sqrt{p} + \sqrt{q} \le \sqrt{p + q}", "reversed"),
    ],
)
def test_a_likely_slip_is_named_and_not_blamed(checked, link, fault):
    (result,) = checked(rf"\[ {link} \]").claims
    assert (result.verdict, result.link.standing) == ("undecided", "slip") and fault in result.reason


def test_one_failure_does_not_stop_the_rest(checked, monkeypatch):
    real = drafts.answer
    monkeypatch.setattr(
        drafts, "answer", lambda link, effort: real(link, effort) if "2" in link.latex else 1 / 0
    )
    report = checked(r"\[ a + b \le b + a \] \[ a^2 \ge 0 \]", strict=True)
    assert [(str(each.verdict), each.ok) for each in report.claims] == [
        ("undecided", False),
        ("proved", True),
    ]


def test_sums_are_added_up_only_over_one_range_and_a_fresh_index():
    k, j, n = map(variable, "kjn")
    short, long = (apply("sum", k, 1, last, call("a", k)) for last in (n, n + 1))
    problem = Problem((apply("lt", short, long),), frozenset("n"))
    for hints in (
        (j, "le", ZERO, (n, short), (n, long)),
        (n, "le", ZERO, (j, short)),
        (j, "le", ZERO, (j, short)),
    ):
        with pytest.raises(InvalidCertificate):
            premises(problem, "summed", hints)
    # With n = -1 the sum is empty, and yet the potential changes.
    assert premises(problem, "summed", (j, "le", j, (n, short)))[0].problem.facts[-1] == apply("lt", n, 0)


@pytest.mark.parametrize(
    ("declared", "body", "standing"),
    [
        ("integers = ['q']", r"3 \cdot q^0 + q^1 = q + 3", "proved"),
        ("integers = ['q']", r"3 \cdot q^0 + q^1 = q + 4", "refuted"),
        ("integers = []", r"q^0 + q^1 + q^2 = \frac{q^3 - 1}{q - 1}", "conditional"),
    ],
)
def test_a_raised_0_or_1_may_be_a_power(checked, declared, body, standing):
    report = checked(f"% vscheck: {declared}\n% vscheck: given = ['q \\ge 2']\n\\[ {body} \\]")
    assert standings(report) == [standing]


@pytest.mark.parametrize(
    ("words", "is_binary"),
    [
        ("All logarithms are to base 2.", True),
        (r"Throughout, $\log$ is the base-$2$ logarithm and $\ln$ the natural one.", True),
        (r"We write $\log$ for the binary logarithm.", True),
        ("The base of all logarithms is two.", True),
        (r"We write $\log = \log_2$.", True),
        (r"Here $\log x$ means $\log_2 x$.", True),
        ("All logarithms in this paper are binary.", True),
        ("Unlike Shannon, who takes logarithms to base 2, we work in nats.", False),
        (r"We use $\log$ for the natural logarithm, and $\log_2$ for the logarithm in base 2.", False),
        (r"Here $\lg$ is the logarithm to base 2.", False),
        ("Logarithms are natural, not base 2.", False),
        ("The plot has a base 10 logarithm on its axis.", False),
    ],
)
def test_the_prose_may_give_the_logarithm_its_base(checked, words, is_binary):
    links = r"\[ \log(2n) - \log n = 1 \] \[ \log(1 + n) \le n \] \[ \ln(1 + n) \le n \]"
    report = checked(f"{words}\n\\section{{A}}\n% vscheck: given = ['n > 0']\n{links}")
    assert standings(report) == [*(["proved", "refuted"] if is_binary else ["refuted", "proved"]), "proved"]


def test_a_mention_of_bits_spares_a_link_that_holds_in_base_2(checked):
    text = "% vscheck: given = ['M \\ge 1', '2^M \\le N']\n\\[ 2M \\le 2\\log N \\] \\[ 2M \\le \\log N \\]"
    assert standings(checked(text)) == ["refuted", "refuted"]
    assert standings(checked("We count in bits.\n" + text)) == ["conditional", "refuted"]


@pytest.mark.parametrize(
    ("given", "body", "standing"),
    [
        (r"0 \le \ell^t \le 1", r"\ell^{t+1} \le \ell^t", "conditional"),
        (r"0 \le \ell_i^t \le 1", r"\ell_i^{t+1} \le \ell_i^t", "conditional"),
        (r"\eta^t > 0", r"\eta^{t+1} \eta^{t-1} = (\eta^t)^2", "conditional"),
        (r"0 \le \ell^t \le 1", r"\sum_{t=1}^T \ell^t \le T", "proved"),
        (r"0 \le W^{t+1} \le W^t", r"W^{T+1} \le W^T", "proved"),
        (r"0 < \gamma < 1", r"\gamma^{t+1} \le \gamma^t", "proved"),
        (r"0 < \beta_1 < 1", r"1 - \beta_1^t \ge 1 - \beta_1", "proved"),
    ],
)
def test_a_letter_that_is_always_raised_counts_rounds(checked, given, body, standing):
    declared = f"% vscheck: integers = ['t', 'T']\n% vscheck: given = ['{given}', 't \\ge 1', 'T \\ge 1']\n"
    assert standings(checked(f"{declared}\\[ {body} \\]")) == [standing]


@pytest.mark.parametrize(
    ("given", "words", "body"),
    [
        (
            r"\eta_t > 0', '\E[g_t] = 0",
            r"The step $\eta_t$ uses $g_t$, so it is random.",
            r"\E[\eta_t g_t] = 0",
        ),
        (r"x_{t+1} = x_t - g_t", r"Let $\E_t$ denote the total expectation.", r"\E_t[x_t^2] = x_t^2"),
    ],
)
def test_what_the_prose_calls_random_is_not_taken_as_fixed(checked, given, words, body):
    declared = f"% vscheck: random = ['g']\n% vscheck: integers = ['t']\n% vscheck: given = ['{given}']\n"
    assert standings(checked(f"{declared}\\[ {body} \\]")) == ["proved"]
    assert standings(checked(f"{declared}{words} Then \\[ {body} \\]")) in (["conditional"], ["open"])


def test_a_number_is_declared_by_its_being_real(checked):
    assert (
        checked(r"% vscheck: given = ['c \in \mathbb{R}']" + "\n\\[ c^2 \\ge c \\]").claims[0].verdict
        == "refuted"
    )


def test_a_link_is_chosen_as_the_terminal_shows_it(checked, tmp_path):
    checked("\\[ a \\le a + 1 \\]\n\\[ b \\le b + 1 \\]")
    chosen = check(tmp_path / "paper.tex", f"{tmp_path / 'paper.tex'}:2", jobs=1)
    assert [each.id for each in chosen.claims] == ["paper.tex:2"]


def test_a_step_size_is_not_taken_where_its_sum_is_empty(checked):
    given = r"% vscheck: given = ['a_t > 0', 'S_t = \sum_{s=1}^t a_s', '\eta_t = 1/S_t']"
    assert standings(checked(given + "\n\\[ \\eta_1 a_1 \\le 1 \\]")) == ["proved"]


def test_declarations_that_clash_only_at_0_fail_nothing(checked):
    (result,) = checked(
        "% vscheck: given = ['b_0 = 0', 'b_t > 0', 'b_{t+1} > 0']\n\\[ b_2 \\le b_1 \\]"
    ).claims
    assert result.ok and "index 0" in result.reason


def test_a_start_outside_the_expectations_is_fixed(checked):
    report = checked(r"""
% vscheck: random = ['g']
% vscheck: given = ['x_{t+1} = x_t - g_t', '\E g_t = 0']
\[ \E[x_1] - x_0 = 0 \]
""")
    assert standings(report) == ["proved"]


@pytest.mark.parametrize(
    ("given", "body"),
    [
        (r"'m_0 = g_0', 'm_{t+1} = m_t + g_{t+1}', '\E g_t = 0'", r"\[ \E[m_0^2] = 0 \]"),
        (r"'x_{t+1} = x_t - g_t', '\E g_t = 0'", r"Start at $x_0$. \[ \E[x_1^2] = x_1^2 \]"),
    ],
)
def test_a_term_that_a_draw_makes_is_no_fixed_start(checked, given, body):
    assert standings(checked(f"% vscheck: random = ['g']\n% vscheck: given = [{given}]\n{body}")) != [
        "proved"
    ]
