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
    [r"Let $\|\cdot\|$ be an arbitrary norm.", r"Fix a norm $\|\cdot\|$.", "We work in a Banach space."],
)
def test_a_norm_is_not_euclidean_where_the_prose_allows_any(checked, words):
    links = r"\|x + y\|^2 + \|x - y\|^2 = 2\|x\|^2 + 2\|y\|^2", r"\|x + y\| \le \|x\| + \|y\|"
    report = checked(draft("vectors = ['x', 'y']", words, *links))
    assert [each.verdict for each in report.claims] == ["undecided", "proved"]
    assert checked(draft("vectors = ['x', 'y']", "", *links)).claims[0].verdict == "proved"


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
