"""Formulas whose first reading could prove a false step, or blame a true one."""

import pytest
import sympy

from vscheck import InputError, prove
from vscheck.claims.draft_records import Location
from vscheck.claims.latex import read_link
from vscheck.claims.statement import Statement
from vscheck.drafts.answers import DraftLink, answer
from vscheck.drafts.questions import LinkClaim
from vscheck.expressions.symbolic import to_sympy
from vscheck.reading.latex.usage import Usage


def read(formula, elsewhere=(), given=(), **declared):
    return read_link(formula, given, declared, Usage.of([formula, *given, *elsewhere]))


def answered(formula, **context):
    readings = read(formula, **context)
    excuse = "" if all(each.may_be_blamed for each in readings) else "it is not declared"
    link = DraftLink(
        "a", Location(file="a", line=1), formula, tuple(map(LinkClaim.of, readings)), excuse=excuse
    )
    return answer(link)


@pytest.mark.parametrize(
    ("formula", "elsewhere", "proviso"),
    [
        (r"\E[XY] = X\E[Y]", [], "X is not random"),
        (r"\E[gh] = g\E[h]", [r"g \sim N"], "g is not random"),
        (r"\E[gh] = g\E[h]", [r"\E[g] = 0"], "g is not random"),
        (r"\E[g_t x_t] = x_t \E[g_t]", [], "x_t is not random"),
        (r"\E[h(X, 1) Y] = h(X, 1) \E[Y]", [], "h(X, 1) is not random"),
        (r"\E[\hat h Y] = \hat h \E[Y]", [], "is not random"),
        ("AB = BA", [], "A and B are numbers"),
        ("(A + B)^2 = A^2 + 2AB + B^2", [], "A and B are numbers"),
        ("e^{A + B} = e^A e^B", [], "A and B are numbers"),
        (r"\phi(a + b) + \phi(a - b) = \phi(2a)", [r"\phi \le 1"], "is a product"),
    ],
)
def test_what_holds_only_in_a_special_case_says_so(formula, elsewhere, proviso):
    found = answered(formula, elsewhere=elsewhere)
    assert found.standing == "conditional" and proviso in found.reading.choice


@pytest.mark.parametrize(
    ("formula", "context"),
    [
        (r"\E[aX + b] = a\E[X] + b", {}),
        (r"\E[XY \mid Y] = Y\E[X \mid Y]", {}),
        (r"\E_t[g_t x_t] = x_t \E_t[g_t]", {}),
        (r"\E[g_t x_t] = x_t \E[g_t]", {"random": ["g"], "given": ["x_t > 0"]}),
        (r"\E[(X + Y)^2] = \E[X^2] + 2\E[XY] + \E[Y^2]", {}),
        ("(GD)^2 = G^2 D^2", {}),
        ("AB = BA", {"given": ["A > 0"]}),
        (r"2AB \le A^2 + B^2", {}),
        (r"\pi e \le 9", {}),
        (r"e^x \ge 1 + x", {"elsewhere": ["e = y - z"]}),
    ],
)
def test_the_plain_case_is_still_proved(formula, context):
    assert answered(formula, **context).standing == "proved"


@pytest.mark.parametrize(
    ("formula", "context"),
    [
        (r"\E_t[g_{t+1}] = m_{t+1}", {"given": [r"\E_t[g_t] = m_t"], "random": ["g", "m"]}),
        (
            r"\E[\|x_t\|_1 y] = \|x_t\|_1 \E[y]",
            {"given": ["x_{t+1} = x_t - g_t"], "random": ["g", "y"], "vectors": ["x", "g"]},
        ),
        (r"\E^\pi[X] \E[X] = \E[X]^{\pi + 1}", {}),
        (r"\hat{\E}[XY] = X \hat{\E}[Y]", {}),
        (r"\E_\sigma[\sigma_i c] = \sigma_i \E_\sigma[c]", {}),
        (r"\E[a_I Y] = a_I \E[Y]", {"random": ["I", "Y"]}),
        (r"\E[a_i Y] = a_i \E[Y]", {"elsewhere": [r"i \sim U", "a_{i+1}"]}),
        (r"\E[Y \nabla f_{i_t}(x)] = \E[Y] \nabla f_{i_t}(x)", {"random": ["Y"], "integers": ["t"]}),
        (r"\sum_{i=1}^n p_i \le 0", {"given": [r"p_{i^*} \le 0"], "integers": ["i^*"]}),
        (r"V^\pi \ge 0", {"given": ["V > 0"]}),
        (r"\pi \ge 3", {"elsewhere": [r"\pi \in \Pi"]}),
        (r"e \ge 2", {"elsewhere": [r"e = y - \hat y"]}),
        (r"\sum_{i=1}^n \mathrm{loss_i} = n \mathrm{loss_i}", {}),
        (r"\sum_{t=1}^T a_t \le T", {"given": [r"a_T \le 1"]}),
    ],
)
def test_a_false_step_is_not_proved(formula, context):
    assert answered(formula, **context).standing != "proved"


def test_a_hypothesis_that_may_be_meant_for_every_point_binds_a_counterexample():
    declared = {"vectors": ["x"], "functions": ["f"], "given": [r"\|\nabla f(x)\| \le G"]}
    assert answered(r"\|\nabla f(x_t)\| \le G", **declared).standing in ("open", "conditional")
    assert answered(r"\|\nabla f(x)\| \le G/2", **declared).standing == "refuted"
    with pytest.raises(InputError, match="every x"):
        prove(r"\|\nabla f(x_t)\| \le G", **declared)
    with pytest.raises(InputError, match="every i"):
        prove(r"a_1 \ge 0", [r"a_i \ge 0"])


@pytest.mark.parametrize(
    ("claim", "given", "verdict"),
    [
        (r"\sum_{t=1}^T a_t \le 0", [r"a_T \le 0"], "refuted"),
        (r"\sum_{t=1}^T (a_t - a_{t+1}) \le a_1", [r"a_{T+1} \ge 0"], "proved"),
        (r"a_N \le 1", [r"a_{N+1} \le a_N", "a_0 = 1"], "proved"),
        (r"S_{N+1} = S_N + a_{N+1}", [r"S_N = \sum_{i=1}^N a_i", r"N \ge 0"], "proved"),
        (r"a_0 \le 1", [r"a_{t+1} \le 1, \quad t \ge 5"], "refuted"),
        (r"a_2 \le 1", [r"a_{t+1} \le 1, \quad t \ge 5"], "refuted"),
        (r"a_7 \le 1", [r"a_{t+1} \le 1, \quad t \ge 5"], "proved"),
        (r"\sum_{t=1}^n a_t \le 0", [r"a_n \le 0"], "proved"),
        (r"\sum_{t=1}^n a_t \le a_1", [r"a_{n+1} = 0", r"n \ge 1"], "refuted"),
        (r"\sum_{s=1}^t \eta_s = t\eta", [r"\eta_t = \eta"], "proved"),
        (r"\sum_{s=1}^t 1 = t", [r"t \le 9"], "proved"),
        (r"a_5 \le a_2", [r"s \le t", r"a_{s+1} \le a_{t+1}"], "refuted"),
        (r"x \le 1", [r"x \le y \text{ where } y = 1"], "proved"),
        (r"x \le 1", [r"x \le y \text{ if } y = 1"], "refuted"),
        (r"e \ge 2", ["e = x - y"], "refuted"),
        (r"\pi \ge 3", [r"\pi = pq"], "refuted"),
        (r"0{,}125 + 1{,}000 \le 1000.2", [], "proved"),
    ],
)
def test_typed_claims(claim, given, verdict):
    assert prove(claim, given).verdict == verdict


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        (r"2\frac12 = 1", "mixed number"),
        (r"\sqrt 25 = 5", "braces"),
        ("[x] + [y] = [x + y]", "whole part"),
        (r"x > 1 \implies x > 2 \implies x > 0", "chain"),
        ("dP/dQ = P/Q", "derivatives"),
        ("|z|^2 = z^2", "complex"),
    ],
)
def test_refusals_in_a_document(formula, reason):
    with pytest.raises(InputError, match=reason):
        read(formula, [r"z \in \mathbb{C}"])


def test_only_a_hypothesis_that_bears_on_a_link_spares_it():
    given = ["a > 0", r"\|x\|_1 \le b"]
    assert answered(r"a^2 \ge a", given=given).standing == "refuted"
    for tie in ("a = b", r"\|x\| \le a", r"\max_z az \le 1"):
        assert not read(r"a^2 \ge a", given=[*given, tie])[0].may_be_blamed


def test_a_power_of_an_index_is_no_iterate():
    assert str(read("a_{t+1} = t^p", elsewhere=["t^0"])[0].statement.goal) == "a(t + 1) == t^p"


def test_an_order_without_the_index():
    assert prove("a(t) <= O(d)", integers=["t"], functions=["a"]).verdict != "proved"


def test_the_limit_of_random_iterates_may_be_fixed():
    claim, declared = r"\E[x^* x] = x^* \E[x]", {"random": ["x"], "given": ["x > 0"]}
    assert answered(claim, **declared).reading.choice == "x⋆ is not random"
    assert prove(claim, **declared).verdict == "proved"
    assert prove(claim, random=["x", "x^*"]).verdict == "refuted"


def test_a_logarithm_over_a_confidence():
    assert str(read(r"\log 2/\delta = 1")[0].statement.goal) == "log(2/delta) == 1"
    with pytest.raises(InputError, match="two ways"):
        prove(r"\log 2/\delta \ge 0")


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"1^2 + 2^2 + \cdots + n^2 = \frac{n(n+1)(2n+1)}{6}", []),
        (r"1 + \dots + n \ge 1", []),
        (r"\sqrt{T+1} \le \sqrt T + O(1/\sqrt T)", [r"T \ge 1"]),
        (r"\sigma(z) + \sigma(-z) = 1", [r"\sigma(z) = \frac{1}{1 + e^{-z}}"]),
        (r"d(q, p) = q^2 - p", ["d(p, q) = g(p) - q", r"g(q) = q \cdot q"]),
        (r"\langle u, v \rangle \le \|u\| \|v\|", [r"u, v \in \mathbb{R}^d"]),
        (r"\|\nabla f(x)\|^2 \le 2L(f(x) - f^*)", [r"f \text{ is } L\text{-smooth}", r"f^* = \min_x f(x)"]),
        (r"\min_{x \in C} f(x) \le f(x)", [r"x \in C"]),
        (
            r"\frac\mu2 \|x - x^*\|^2 \le f(x) - f(x^*)",
            [r"f \text{ is $\mu$-strongly convex}", r"x^* \in \arg\min_{x \in \R^d} f(x)"],
        ),
    ],
)
def test_notation_that_is_written_out(claim, given):
    declared = {"functions": ["f"], "vectors": ["x"]}
    assert prove(claim, given, **declared).verdict == "proved"
    false = claim.replace(r"\ge", "<").replace(r"\le", r"+ 1 \le").replace("=", "+ 1 =")
    assert prove(false, given, **declared).verdict != "proved"


@pytest.mark.parametrize("integrand", ["1", "t*(1 - t)", "c*(a - 2*t)^3/5", "-t^2 + c", "(t + c)*(t - b)*t"])
def test_integrals_against_sympy(integrand):
    a, b, _, t = symbols = sympy.symbols("a b c t")
    body = sympy.sympify(integrand)
    text = rf"\int_a^{{b + 1}} \left({sympy.latex(body)}\right) \, \mathrm{{d}}t = a + b + c + t"
    value = to_sympy(Statement.of(text).goal.args[0])
    value = value.xreplace({each: symbols["abct".index(each.name)] for each in value.free_symbols})
    assert sympy.expand(value.doit() - sympy.integrate(body, (t, a, b + 1))) == 0


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        (r"\|x\|_1 - \|y\|_1 \le \|x - y\|_1", True),
        (r"\|x + y\|_{1/2} \le \|x\|_{1/2} + \|y\|_{1/2}", False),
        (r"\sum_{t=1}^T (\|x_t\|_1 - \|x_{t+1}\|_1) \le \|x_1\|_1", True),
        (r"(I - \eta A)(x - y) = x - y - \eta Ax + \eta Ay", True),
        (r"(I - \eta A)(x - y) = x - y - \eta Ax - \eta Ay", False),
        (r"\min_x f(x) \le f(y)", True),
        (r"\min_{x \in C} f(x) \le f(y)", False),
        (r"\E[\min_x f(x)] = \min_x f(x)", False),
        (r"\int_0^1 x_t dt = x_t", False),
        (r"(1 + x)^2 = 1 + 2x + O(x^2)", True),
        (r"1 - x^4 = 1 + O(x^2)", False),
    ],
)
def test_what_is_known_of_norms_matrices_and_minima(formula, holds):
    assert (answered(formula, elsewhere=[r"A \succeq 0"]).standing == "proved") == holds


@pytest.mark.parametrize("formula", [r"\|x\|_1", "a^{(x)}", "Ax", r"\max_z xz"])
def test_a_formula_never_loses_its_argument(formula):
    assert (
        answered("g(y) = g(z)", given=[f"g(x) = {formula}"], elsewhere=[r"A \succeq 0"]).standing != "proved"
    )


def test_a_projection_needs_a_convex_set():
    found = answered(r"\|\Pi_C(y) - x\| \le \|y - x\|", given=[r"x \in C"])
    assert (found.standing, found.reading.choice) == ("conditional", "C is closed and convex")
