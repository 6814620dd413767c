"""Formulas of a document, whose sorts are inferred and which may have several readings."""

import random
from fractions import Fraction

import pytest
from scipy.integrate import quad

from vscheck import InputError, prove
from vscheck.claims.latex import read_link
from vscheck.claims.statement import Statement
from vscheck.claims.typeset import typeset
from vscheck.prover import decide
from vscheck.reading.latex.usage import Usage

PIECES = r"""a x x_t A f e 1 2 ( ) ( ) { } [ ] ^ _ + - = \le , | \| \frac \sqrt \sum_{t=1}^T \sum \log \E \Pr
\nabla ^\top ^T \cdot / ! ' \max \max_x \in \forall \langle \rangle \bar \text{if} \mathbb{1} \Pi_C \prod
\int f(x) convex \quad \dots \R \{ \} \implies \over \begin{cases} \end{cases} & \\ () {} \partial_i"""


def read(formula, *elsewhere, given=(), conditions=(), **declared):
    return read_link(formula, given, declared, Usage.of([formula, *elsewhere]), conditions)


def goals(*args, **more):
    return [str(each.statement.goal) for each in read(*args, **more)]


@pytest.mark.parametrize(
    ("formula", "inferred"),
    [
        (r"\|a - \eta b\| \le c", {"a": "vector", "b": "vector"}),
        (r"f(y) \ge \nabla f(x)^\top g", {"f": "function", "x": "vector", "y": "vector", "g": "vector"}),
        (r"\E[cX] = c \E[X]", {"X": "random"}),
        (r"\sum_{t=1}^T a_t \le b_s", {"T": "integer", "a": "sequence"}),
        (r"w \cdot x \le R\|w\|", {"w": "vector", "x": "vector"}),
        (r"\Var[aX + b] \ge 0", {"X": "random"}),
        (r"\nabla_w L(w) = 0", {"L": "function", "w": "vector"}),
        (r"t(a_{t+1} - b) = 0", {"t": "integer", "a": "sequence"}),
        (r"z_{1-p} \ge p", {}),
        (r"\gamma^T R \le 1", {}),
    ],
)
def test_sorts_are_inferred(formula, inferred):
    assert read(formula)[0].inferred == inferred


@pytest.mark.parametrize(
    ("formula", "readings"),
    [
        (r"a/bc = 1", ["a/(b*c) == 1", "a/b*c == 1"]),
        (r"\log ab = 1", ["log(a*b) == 1", "log(a)*b == 1"]),
        (r"\log 1/a = 1", ["log(1/a) == 1", "log(1)/a == 1"]),
        (r"\sum_{k=1}^n k + 1 = 0", ["sum(k, k, 1, n) + 1 == 0", "sum(k + 1, k, 1, n) == 0"]),
        (r"\sum_{k=1}^n a_k - k = 0", ["sum(a(k) - k, k, 1, n) == 0", "sum(a(k), k, 1, n) - k == 0"]),
        (r"\E(X - m)^2 = m", ["E[(X - m)^2] == m", "E[X - m]^2 == m"]),
        (r"\E[X]^2 = 0", ["E[X]^2 == 0"]),
        (r"\log \sum_{k=1}^n k e^k = 0", ["log(sum(k*exp(k), k, 1, n)) == 0"]),
        (r"\max_w h(w, 1) + w_t = 0", ["max_w h(w, 1) + w_t == 0"]),
    ],
)
def test_each_reading_is_returned(formula, readings):
    assert goals(formula) == readings


MOMENTUM = [r"m_t = \beta m_{t-1} + g_t", "x_{t+1} = x_t - m_t"]


@pytest.mark.parametrize(
    ("mean", "term", "is_known"),
    [
        (r"\E_t[{}]", "x_t", True),
        (r"\E_t[{}]", "m_{t-1}", True),
        (r"\E_t[{}]", "m_t", False),
        (r"\E_t[{}]", "x_{t+1}", False),
        (r"\E[{} \mid \mathcal F_t]", "x_t", True),
        (r"\E[{} \lvert \mathcal F_{t-1}]", "x_t", True),
        (r"\E[{} \mid \mathcal F_{t-2}]", "x_t", False),
        (r"\E[{} \mid x_t]", "x_t", True),
        (r"\E[{} \mid x_t]", "m_{t-1}", False),
        (r"\E[{} \mid g_t]", "x_t", False),
        (r"\E[{} \mid x_t > 0]", "x_t", False),
        (r"\E_{x_t}[{}]", "x_t", False),
    ],
)
def test_what_the_past_decides_comes_out_of_a_conditional_mean(mean, term, is_known):
    given = [*MOMENTUM, mean.replace("{}", "g_t") + " = c"]
    reading = read(f"{mean.replace('{}', term)} = {term}", given=given, random=["g"])[0]
    assert reading.cases or not reading.may_be_blamed
    assert reading.statement.declared.varies(reading.statement.goal.args[1]) != is_known


def test_a_step_given_the_past_is_proved():
    given = [r"x^{k+1} = x^k - \gamma g^k", r"\E_k g^k = \nabla f(x^k)", "convex(f)", r"\gamma > 0"]
    step = r"\E_k\|x^{k+1} - x^*\|^2 \le \|x^k - x^*\|^2 - 2\gamma(f(x^k) - f(x^*)) + \gamma^2\E_k\|g^k\|^2"
    assert decide(read(step, given=given, vectors=["x", "g"])[0].statement).verdict == "proved"


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        (r"\E\langle g_t, x_t \rangle = \E\langle v_t, x_t \rangle", True),
        (r"\E\langle g_t, x_{t+1} \rangle = \E\langle v_t, x_{t+1} \rangle", False),
        (r"\E g_t = v_t", False),
    ],
)
def test_a_hypothesis_given_the_past_speaks_of_plain_expectations(formula, holds):
    given = ["x_{t+1} = x_t - g_t", r"\E_t g_t = v_t"]
    reading = read(formula, given=given, vectors=["x", "g", "v"], random=["g"])[0]
    assert (decide(reading.statement, effort=0.1 if holds else 0.03).verdict == "proved") == holds


def test_orders_are_chained():
    assert goals(r"O(2T) = O(T)") == goals(r"2T \in O(T)") == goals("2T = O(T)")


def test_a_condition_on_the_terms_of_a_sum_is_about_each():
    reading = read(r"\sum_{t=1}^T a_t \le T", conditions=[r"a_t \le 1"])[0]
    assert decide(reading.statement).verdict == "proved"


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        (r"\min_{t=0,\dots,T-1} a_t \le \frac1T \sum_{t=0}^{T-1} a_t", True),
        (r"\sum_{t=1}^T a_t \le T \max_{t \in [T]} a_t", True),
        (r"\min_{1 \le t \le T} a_t \le a_0 + 0 a_{T+1}", False),
        (r"\min_{1 \le t \le T} X_t \le \E[X_1] + 0 X_{T+1}", False),
    ],
)
def test_the_least_term_of_a_range_bounds_each(formula, holds):
    reading = read(formula, given=[r"T \ge 1"])[0]
    assert (decide(reading.statement, effort=0.03).verdict == "proved") == holds


def test_use_elsewhere_counts():
    assert goals("g(x + y) = 1") == ["g(x + y) == 1"]
    assert goals("c(x + y) = 1", "c > 0")[0] == "c*(x + y) == 1"
    assert goals("g(x + y) = 1", "g > 0") == ["g(x + y) == 1", "g*(x + y) == 1"]
    assert goals("a_t = 1") == ["a_t == 1"]
    assert goals("a_t = 1", "b_{t+1}") == ["a(t) == 1"]
    assert not read("a_t = (1 - t) a + tb", "b_{t+1}")[0].statement.integers
    assert goals(r"u \cdot v = 1") == ["u*v == 1"]
    assert goals(r"u \cdot v = 1", r"\|u - v\|") == ["dot(u, v) == 1"]
    assert goals("w^k = 1", "w > 0") == ["w^k == 1"]
    assert goals("w^k = 1") == ["w(k) == 1", "w^k == 1"]
    assert goals("w^k = 1", r"\|w^k\|")[0] == "w(k) == 1"


@pytest.mark.parametrize(
    "evidence",
    [r"A, B \in \mathbb{R}^{n \times n}", r"A \succeq B", r"x^\top A x", r"\|A\|_F", r"\mathrm{tr}(A)"],
)
def test_matrices_do_not_commute(evidence):
    assert goals("AB = BA") == ["A*B == B*A"]
    with pytest.raises(InputError, match="matrices"):
        read("AB = BA", evidence, r"\frac{1}{A}")


@pytest.mark.parametrize(
    "formula",
    [
        r"\langle Hx, y\rangle = \langle x, Hy\rangle",
        r"\|x + y\|_1^2 + \|x - y\|_1^2 = 2\|x\|_1^2 + 2\|y\|_1^2",
        r"\|x + y\|^2 + \|x - y\|^2 = 2\|x\|^2 + 2\|y\|^2 + 0\|g\|_*",
        r"\E[X \mid Y] = \E[X \mid Z]",
        r"\E_i[a_i] = a_i + 0 a_{i+1}",
        r"\E[h(X, 1) X] = h(X, 1) \E[X]",
        r"\sum_{t=1}^T f_t(u) = T f_1(v)",
        r"\sum_{i=1}^n \max_j a_{ij} = n \max_j a_{ij}",
        r"\sum_x x p_x^2 \ge \sum_x p_x^2",
        r"\max_x f(x) - g(x) = \max_x f(x) - \max_x g(x)",
        r"f''(x) = f'(x)",
    ],
)
def test_what_is_not_interpreted_is_neither_proved_nor_blamed(formula):
    reading = read(formula, given=["n > 0"])[0]
    assert reading.opaque and not reading.may_be_blamed
    assert decide(reading.statement).verdict != "proved"


@pytest.mark.parametrize(
    ("formula", "given"),
    [
        (r"\sum_{t=1}^T D(u, x_t) - D(u, x_{t+1}) = D(u, x_1) - D(u, x_{T+1})", []),
        (r"\sum_{t=1}^T f_t(x_t) - f_t(u) \le \sum_{t=1}^T \nabla f_t(x_t)^\top (x_t - u)", ["convex(f_t)"]),
        (r"\sum_{t=1}^T \|\nabla f_t(x_t)\|^2 \le G^2 T", [r"\|\nabla f_t(x_t)\| \le G"]),
        (r"\|Ax - b\|^2 = \|Ax\|^2 - 2b^\top A x + \|b\|^2", []),
    ],
)
def test_what_holds_of_any_such_term_is_proved(formula, given):
    assert decide(read(formula, given=given)[0].statement).verdict == "proved"


@pytest.mark.parametrize(
    "formula", [r"o(x) - o(x) = 0", r"\sup_x O(x) = \sup_x O(x)", r"\|a \pm b\|_1 = 1", r"S = \{x : x > 0\}"]
)
def test_what_has_no_one_value_is_refused(formula):
    with pytest.raises(InputError):
        read(formula)


def test_who_answers_for_a_name():
    declared = {"vectors": ["x"], "functions": ["f"], "given": ["L > 0"]}
    assert read(r"f(x_{t+1}) \le L\|\bar x - x^* + x^+\|", **declared)[0].may_be_blamed
    assert read(r"f(\hat x) - f^* \le c", **declared)[0].undeclared == ("x̂", "f⋆", "c")


def test_a_hypothesis_that_is_not_read_forbids_blame():
    (reading,) = read("a > 0", given=["a < 1", r"a \approx 1"])
    assert reading.given[1] is None and not reading.may_be_blamed
    (reading,) = read("a^2 > 0", given=["b < 1"], conditions=[r"a \in I"])
    assert "side conditions" in reading.caveats[0]


def test_implied_ranges():
    assert list(map(str, read(r"\sum_{k=1}^n k = a_{t-1}")[0].assumed)) == ["t >= 1", "n >= 1"]
    assert not read(r"\sum_{k=1}^n k > 0", given=[r"n \ge 0"])[0].assumed


def test_any_jumble_is_read_or_refused():
    pieces = PIECES.split()
    rng, count = random.Random(0), 0
    for _ in range(3000):
        left, right = (" ".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in "lr")
        for attempt in (read, Statement.of):
            try:
                count += bool(attempt(rf"{left} \le {right}"))
            except InputError:
                continue
    assert count > 30


def test_a_term_that_is_not_interpreted_is_shown_as_written():
    goal = read(r"\sum_{t=1}^T D(u, x_{t+1}) \le 2\max_{x \in C} f(x)")[0].statement.goal
    assert "D(u, xₜ₊₁)" in typeset(goal).text and "(max_{x∈C}f(x))" in typeset(goal).text


@pytest.mark.parametrize("power", ["1/2", "-1/2", "-1", "-2", "-3/2", "3"])
def test_the_integral_of_a_power_is_that_of_quadrature(power):
    area = quad(lambda x: 3 * x ** float(Fraction(power)) + 1 / x, 2, 5)[0]
    integral = rf"\int_2^5 (3x^{{{power}}} + \frac{{1}}{{x}}) \, dx"
    assert prove(rf"{area - 1e-6:.8f} \le {integral} \le {area + 1e-6:.8f}")


def test_an_integral_across_a_pole_has_no_value():
    assert prove(r"\int_{-1}^1 \frac{dx}{x^2} \le 0").verdict == "undefined"


def test_half_steps_are_a_sequence_of_their_own():
    given = ["x_{k+1/2} = x_k + 1", "x_{k+1} = x_{k+1/2} + 1"]
    verdicts = (
        decide(read(goal, given=given)[0].statement, effort=0.1).verdict
        for goal in (r"x_{k+\frac12} = x_{k-1/2} + 2", "x_{k+1/2} = x_k")
    )
    assert list(verdicts) == ["proved", "refuted"]


def test_a_covariance_is_written_out():
    assert goals(r"\operatorname{Cov}(X, Y) = 0") == ["E[X*Y] - E[X]*E[Y] == 0"]


def test_a_typed_recurrence_that_would_pin_a_random_term_is_refused():
    with pytest.raises(InputError, match="ties the random"):
        prove(
            "E[g(1)^2] == g(1)^2",
            ["for_all(t, b(t + 1)^2 == b(t)^2 + g(t)^2)"],
            functions=["b"],
            random=["g"],
        )


@pytest.mark.parametrize(
    ("formula", "given"),
    [
        (r"f(x^+) \le f(y)", [r"f(x^+) < f(x) \quad \forall x"]),
        (
            r"f(y) \le f(x) + g^\top (y - x)",
            [r"g = \nabla f(x)", r"f(y) \ge f(x) + g^\top (y - x) \; \forall x, y"],
        ),
        (r"f(y) \le 1", [r"\forall x, \|x\| \le 1, f(x) \le 1"]),
        (r"f(y) = 0", [r"(\forall x: f(y) \le f(x)) \implies f(y) = 0", r"f(y) \le f(x)"]),
    ],
)
def test_for_all_points_says_no_more_than_it_does(formula, given):
    reading = read(formula, given=given, vectors=["x", "y", "g"], functions=["f"])[0]
    assert decide(reading.statement, effort=0.03).verdict not in ("proved", "vacuous")


def test_a_step_size_starts_where_its_sum_has_a_term():
    reading = read(r"\eta_1 \le -1", given=["a_t > 0", r"\eta_t = 1/\sqrt{\sum_{s=1}^t a_s}"])[0]
    assert decide(reading.statement, effort=0.3).verdict == "refuted"


def test_the_first_half_step_is_one_of_its_sequence():
    assert decide(read(r"a_{1/2} \le 1", given=[r"a_{k+1/2} \le 1"])[0].statement).verdict == "proved"


def test_the_mean_of_a_sum_of_random_vectors_is_no_error():
    given = [r"\bar x = \frac1T \sum_{s=1}^T x_s", r"\E \|x_t\|^2 \le 1"]
    reading = read(r"\E[g^\top \bar x] = 0", given=given, vectors=["x", "g"], random=["x", "g"])[0]
    assert decide(reading.statement, effort=0.3).verdict != "proved"


def test_a_random_name_with_a_variance_is_no_matrix_of_another_section():
    assert goals(r"\Var[X] = 1", r"X \in \mathbb{R}^{n \times d}", random=["X"]) == ["Var[X] == 1"]


def test_a_dimension_in_a_fraction_is_no_differential_and_a_bare_divergence_is_a_name():
    assert goals(r"\frac{d s}{d s + 1} \le \mathrm{KL}") == ["d*s/(d*s + 1) <= KL"]


def test_a_risk_of_a_hypothesis_is_the_value_of_a_function():
    reading = read(r"L(\hat h) \le \hat L(\hat h)", given=[r"|L(\hat h) - \hat L(\hat h)| \le 1"])[0]
    assert reading.may_be_blamed and decide(reading.statement).verdict == "refuted"
