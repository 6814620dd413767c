"""Honest drafts that leave something to the prose. A false link is not proved, and a true one not refuted."""

import pytest

from vscheck import check
from vscheck.drafts.attempts import proof
from vscheck.drafts.links import read_draft
from vscheck.reading.documents import read_document
from vscheck.runner.replay import replay

SGD = "vectors = ['x', 'g']; random = ['g']; given = ['x_{t+1} = x_t - \\eta g_t', '\\E[g_t] = 0']"
POINTS = "vectors = ['x', 'y', '\\theta']; functions = ['f', 'h', 'F']"
COMPOSITE = POINTS + r"; given = ['F(x) = f(x) + h(x) \; \forall x', 'convex(h)', 'L > 0']"
OPERATOR = r"vectors = ['x', 'y', 'u', 'v']; given = ['\|A(x) - A(y)\| \le \|x - y\| \; \forall x, y']"
RUN = (
    r"vectors = ['x', 'z']; functions = ['f']; "
    r"given = ['convex(f)', 'smooth(f, 1)', 'x_{t+1} = x_t - \nabla f(x_t)', '\|x_0 - z\| \le 1']"
)
PAIR = r"random = ['U', 'V']; given = ['\E[U^2] = 1', '\E[V^2] = 1', '\E[U] = 0', 'S = U + V']"
TOTAL = r"integers = ['n']; given = ['\sum_{i=1}^n p_i = 1', 'n \ge 2']"
DESCENT = r"F(y) \le f(x_0) + \nabla f(x_0)^\top (y - x_0) + \frac L2 \|y - x_0\|^2 + h(y)"


def draft(declared, words, *links):
    lines = "".join(f"% vscheck: {each}\n" for each in declared.replace("]; ", "]\n").split("\n"))
    return f"{lines}{words}\n" + "".join(f"\\[ {each} \\]\n" for each in links)


def standing(checked, *parts):
    return checked(draft(*parts)).claims[-1].link.standing


@pytest.mark.parametrize(
    ("declared", "words", "link"),
    [
        (
            "random = ['X']",
            r"Let $X_1, X_2 \in \mathbb{R}^{d \times d}$.",
            r"\E e^{X_1 + X_2} = \E[e^{X_1} e^{X_2}]",
        ),
        ("random = ['W']; vectors = ['u', 'v']", "", r"\langle W u, v \rangle = \langle u, W v \rangle"),
        (SGD, r"Let $x_0 \sim \mathcal N(0, I)$. Then", r"\E\|x_0\|^2 = \|x_0\|^2"),
        (
            POINTS + r"; given = ['f(x_+) \le f(x) \; \forall x']",
            "",
            r"f(x_+) \le f(y)",
        ),
        (
            r"random = ['X']; given = ['2m = X_1 + X_2']",
            "Let $m$ be the sample mean.",
            r"\E[m X_1] = m \E[X_1]",
        ),
        (r"random = ['X']; given = ['c X \le 1']", "Here $c$ is computed from $X$.", r"\E[c X] = c \E[X]"),
        (r"random = ['W']; given = ['\E[W_t] = m']", r"Let $\tau$ be a stopping time.", r"\E[W_\tau] = m"),
        (
            r"vectors = ['g']; random = ['g']; given = ['\E\|g_t\|^2 \le 1', '\eta_t > 0']",
            r"We use the step $\eta_t = 1/\sqrt{\sum_{s=1}^t \|g_s\|^2}$. Then",
            r"\E[\eta_t^2 \|g_t\|^2] \le \eta_t^2",
        ),
        (SGD, "With a random initialisation,", r"\E\|x_0\|^2 = \|x_0\|^2"),
        (SGD, "We start from $x_0 = g_0$. Then", r"\E\|x_0\|^2 = \|x_0\|^2"),
        (SGD + r"; given = ['\E\|x_0\|^2 = 1']", "", r"\E\|x_0 - x^*\|^2 = \|x_0 - x^*\|^2"),
        (r"vectors = ['g']; random = ['g']; given = ['\eta \|g\| \le 1']", "", r"\E[\eta g] = \eta \E[g]"),
        (
            r"vectors = ['g']; random = ['g']; given = ['b_{t+1} \ge \|g_t\|']",
            "",
            r"\E[b_t g_t] = b_t \E[g_t]",
        ),
    ],
)
def test_what_may_be_random_or_a_matrix_gives_no_proof(tmp_path, declared, words, link):
    (tmp_path / "paper.tex").write_text(draft(declared, words, link), encoding="utf-8")
    (read,) = read_draft(read_document(tmp_path / "paper.tex")).links.values()
    assert not any(proof(first, [*first.given, *first.assumed], 0.03) for first in read.readings[:1])


@pytest.mark.parametrize(
    ("declared", "words", "link"),
    [
        (
            POINTS + "; given = ['G > 0']",
            r"Assume that $\|\nabla f(\theta)\| \le G$ everywhere. Then",
            r"\|\nabla f(y)\| + \|\nabla f(\theta)\| \le 2G",
        ),
        (
            POINTS + "; given = ['convex(f)']",
            r"Let $f : \mathbb{R}^d \to [0, 1]$. Then",
            r"f(x) - f(y) \le 1",
        ),
        (POINTS + r"; given = ['\|y\| \le 1']", r"Let $\|x\|_1 \le 1$. Then", r"x^\top y \le 1"),
        (POINTS + "; given = ['convex(f)']", r"Let $f(x) = \|x\|^2$ for all $x$. Then", r"f(x) + f(y) \ge 0"),
        (
            POINTS + r"; given = ['\|x\| \le \|y\|']",
            r"Suppose that $x \perp y$. Then",
            r"\|x + y\| \ge \|y\|",
        ),
        (RUN, "Let $z$ be a minimiser of $f$. Then", r"\|x_{t+1} - z\| \le \|x_t - z\|"),
        (POINTS + r"; given = ['f(x) - f(y) \le 1']", "Let $y$ be the minimiser. Then", r"f(y) \le f(x)"),
        (PAIR, "Since $U$ and $V$ are independent,", r"\E[S^2] = 2"),
        (TOTAL, "Let $p$ be a probability vector. Then", r"\sum_{i=1}^n p_i^2 \le 1"),
        (r"random = ['U']; given = ['\Var(U) = v', 'm > 0']", "As $U$ is unbiased,", r"\E[(U - m)^2] = v"),
        (OPERATOR, "Resolvents are firmly nonexpansive, so", r"\langle A(u) - A(v), u - v \rangle \ge 0"),
        (POINTS + "; given = ['smooth(f, 1)']", "By convexity,", r"f(x) - f(y) \le \nabla f(x)^\top (x - y)"),
        (POINTS + r"; given = ['\|y\| \le B']", "As $x$ is in the unit ball,", r"x^\top y \le B"),
        (r"random = ['Z']; given = ['\E[Z] = 0']", "For a standard Gaussian $Z$,", r"\E[Z^2] = 1"),
        (r"random = ['Z']; given = ['\Var[Z] = 1']", "The noise has mean zero, so", r"\E[Z^2] = 1"),
        (r"given = ['\gamma > 0']", r"For the discount factor $\gamma$, we have", r"\gamma^2 \le \gamma"),
        (OPERATOR, "Let $A$ be skew-symmetric. Then", r"\langle A(u) - A(v), u - v \rangle = 0"),
        (COMPOSITE, "Non-negativity of $h$ gives", r"f(y) \le F(y)"),
        (COMPOSITE, "By $L$-smoothness of $f$,", DESCENT),
        (COMPOSITE, "By the convexity of $f$,", r"2F((x_0 + y)/2) \le F(x_0) + F(y)"),
    ],
)
def test_a_link_is_refuted_without_the_words_that_make_it_true(checked, declared, words, link):
    assert standing(checked, declared, words, link) != "refuted"
    assert standing(checked, declared, "We have", link) == "refuted"


@pytest.mark.parametrize(
    "words",
    [
        r"Let $\|\cdot\|$ be an arbitrary norm.",
        r"Fix a norm $\|\cdot\|$.",
        "We work in a Banach space.",
        r"Here $\|\cdot\|$ is the sup norm.",
    ],
)
def test_a_norm_is_not_euclidean_where_the_prose_allows_any(checked, words):
    links = r"\|x + y\|^2 + \|x - y\|^2 = 2\|x\|^2 + 2\|y\|^2", r"\|x + y\| \le \|x\| + \|y\|"
    report = checked(draft("vectors = ['x', 'y']", words, *links))
    assert [each.verdict for each in report.claims] == ["undecided", "proved"]
    euclidean = r"Here $\|\cdot\|$ is the Euclidean norm."
    assert checked(draft("vectors = ['x', 'y']", euclidean, *links)).claims[0].verdict == "proved"


@pytest.mark.parametrize(
    ("given", "words", "link"),
    [
        ("'minimum(f, x)'", "", r"\|\nabla f(x)\| \le 0"),
        (r"'minimum(f, x, C)', 'y \in C'", "", r"\langle \nabla f(x), y - x \rangle \ge 0"),
        (r"'y \in C'", r"Let $x \in \arg\min_{u \in C} f(u)$. Then", r"f(x) \le f(y)"),
    ],
)
def test_a_minimiser_meets_its_first_order_condition(checked, given, words, link):
    declared = POINTS + f"; given = ['convex(f)', 'convex_set(C)', {given}]"
    report = checked(draft(declared, words, link, r"\|x - y\|^2 = \|x\|^2 + \|y\|^2"))
    assert [each.verdict for each in report.claims] == ["undecided", "refuted"]


def test_a_share_is_one_of_those_in_its_total(checked):
    declared = r"integers = ['K']; given = ['p_i = w_i / \sum_{j=1}^K w_j', 'w_i > 0', 'K \ge 2']"
    assert standing(checked, declared, "", r"p_i \le 1") != "refuted"


@pytest.mark.parametrize("words", ["The $X_{i=1}$ are fixed.", r"See $\label{a=b}$ above."])
def test_prose_whose_equals_sign_sets_no_name_stops_nothing(checked, words):
    assert standing(checked, "given = ['a > 0']", words, r"a \le 2a") == "proved"


def test_a_start_that_is_only_inside_expectations_may_be_fixed(checked):
    assert standing(checked, SGD, "", r"\E \langle g_0, x_0 \rangle = 0") == "conditional"


def test_an_equation_for_a_step_size_is_no_rearranged_update_rule(checked):
    declared = r"vectors = ['x', 'g']; given = ['\eta_t > 0', 'x_{t+1} = x_t - \eta_t g_t']"
    report = checked(draft(declared, "", r"\eta_t = 1/(1 + \|g_t\|)", r"\eta_t g_t = x_t - x_{t+1}"))
    assert [each.verdict for each in report.claims] == ["proved"]


@pytest.mark.parametrize(
    "total",
    [r"'S_1 = 0', 'S_{t+1} = S_t + a_t'", r"'S_t = \sqrt{V_t}', 'V_t = \sum_{s=1}^t a_s'"],
)
def test_a_step_size_starts_where_its_sum_does(checked, total):
    given = rf"integers = ['T']; given = [{total}, 'a_t > 0', '\eta_t = 1/S_t', 'T \ge 2']"
    report = checked(draft(given, "", r"\eta_T S_T = 1", r"\eta_T S_T = 2"))
    assert [each.verdict for each in report.claims] == ["proved", "refuted"]


def test_a_chain_serves_as_a_lemma_up_to_its_slip(checked):
    declared = (
        r"vectors = ['x', 'g']; functions = ['f']; integers = ['T']; given = ['smooth(f, L)', 'T \ge 1', "
        r"'x_{t+1} = x_t - \nabla f(x_t)/L', '\|\nabla f(x_t)\|^2 \ge L \Delta_t', '\Delta_t = f(x_t) - m']"
    )
    chain = r"\Delta_{t+1} \le \Delta_t - \frac{1}{2L}\|\nabla f(x_t)\|^2 \le \Delta_t/2 \le \Delta_t/2 - 1"
    report = checked(draft(declared, "", chain, r"\Delta_T \le 2^{-T} \Delta_0"))
    assert [each.verdict for each in report.claims] == ["proved", "proved", "refuted", "proved"]
    assert "failed" not in [each.outcome for each in replay(report)]


@pytest.mark.parametrize(
    ("link", "verdict"),
    [
        (r"\sum_{t=1}^\infty 3q^{2t} = 3q^2/(1 - q^2)", "proved"),
        (r"\sum_{t=1}^\infty q^t = 1/(1 - q)", "refuted"),
        (r"\sum_{k=2}^\infty \frac{q^k}{k!} = e^q - 1 - q", "proved"),
        (r"\sum_{t=1}^\infty \frac{q}{t^2} \le 2q", "proved"),
        # These diverge, for some q or for all.
        (r"\sum_{t=0}^\infty (2q)^t = 1/(1 - 2q)", "undecided"),
        (r"\sum_{t=1}^\infty q \, 2^t \le q", "undecided"),
    ],
)
def test_a_series_has_its_value_only_where_it_converges(checked, link, verdict):
    assert checked(draft("given = ['0 < q < 1']", "", link)).claims[0].verdict == verdict


def test_a_rate_in_the_mean_is_proved_from_the_step_that_it_unrolls(checked):
    declared = (
        r"vectors = ['e', 'g']; random = ['g']; integers = ['T']; given = ['0 < r < 1', 'T \ge 1', "
        r"'e_0 = 0', 'e_{t+1} = (1 - r) e_t + r g_t', '\E\|g_t\|^2 \le G^2']"
    )
    report = checked(draft(declared, "", r"\E\|e_T\|^2 \le r G^2 \sum_{j=0}^{T-1} (1 - r)^j"))
    assert report.claims[0].verdict == "proved" and "failed" not in [each.outcome for each in replay(report)]


def test_a_comment_inside_a_display_of_markdown_is_skipped(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("$$\n(a + 1)^2 = a^2 + 2a + 1 <!-- expand -->\n\\ge 2a\n$$\n", encoding="utf-8")
    assert [(each.location.line, each.verdict) for each in check(path).claims] == [
        (2, "proved"),
        (3, "proved"),
    ]
