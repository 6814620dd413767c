"""LaTeX that is typed in, held against plain text and against SymPy's printer."""

import random

import pytest
import sympy

from vscheck import Claim, InputError, Model, check, grid, prove, solve
from vscheck.claims.statement import Statement
from vscheck.claims.toml_file import read_claims
from vscheck.expressions.symbolic import to_sympy

VECTORS = {"vectors": ["x", "y"], "functions": ["f"]}


def value(text, **declared):
    return Statement.of(f"{text} = {text}", **declared).goal.args[0]


@pytest.mark.parametrize(
    ("plain", "spellings"),
    [
        (
            "a/b",
            [r"\frac{a}{b}", r"\frac ab", r"\dfrac a{b}", r"{a \over b}", r"a \div b", r"\nicefrac{a}{b}"],
        ),
        ("1/2*a^2*b", [r"\frac12 a^2b", r"\tfrac{1}{2}\,{a}^{2} \cdot b", r"\frac 1 2 a² \times b"]),
        ("sqrt(2)*a", [r"\sqrt2a", r"\sqrt{2} a", r"\sqrt 2 \cdot a"]),
        ("a^(1/3)", [r"\sqrt[3]{a}", r"a^{\frac13}", r"a^{1/3}\,"]),
        ("abs(a)", [r"\lvert a\rvert", r"\left|a\right|", r"\big|a\big|", r"\abs{a}", r"\vert a\vert"]),
        ("abs(abs(a) - abs(b))", [r"\,||a| - |b||", r"\bigl||a| - |b|\bigr|"]),
        ("abs(a)*b*abs(c)", [r"\,|a|b|c|"]),
        ("log(2*a^2)", [r"\log 2a^2", r"\ln(2a^2)", r"\log{2a^2}", r"\operatorname{log}\left[2a^2\right]"]),
        ("log(a)^2", [r"\log^2 a", r"(\log a)^2", r"\log(a)^2"]),
        ("log(a)*b", [r"\log a \cdot b", r"\log(a) b"]),
        ("log(a)*log(b)", [r"\log a \log b"]),
        ("log(log(a))", [r"\log\log a"]),
        ("log2(a)", [r"\log_2 a", r"\log_{2}(a)"]),
        ("exp(-a)", [r"e^{-a}\,", r"\mathrm{e}^{-a}", r"\exp(-a)", r"\exp\left\{-a\right\}"]),
        ("max(a, 0)", [r"\max\{a, 0\}", r"\max(a,0)", r"[a]_+\,", r"\left(a\right)^+"]),
        ("floor(a) + ceil(b)", [r"\lfloor a \rfloor + \left\lceil b \right\rceil"]),
        ("1000 + 0.5", [r"1\,000 + .5", r"1{,}000 + \,0.5"]),
        ("eta*(1 - eta)", [r"\eta(1 - \eta)", r"\eta\,[1 - η]", r"\eta \Bigl(1 - eta\Bigr)"]),
        ("lambda_max + OPT", [r"\lambda_{\max} + \mathrm{OPT}", r"\lambda_\text{max} + \text{OPT}"]),
        ("epsilon", [r"\epsilon", r"\varepsilon", r"\eps"]),
        (
            "norm(x)",
            [r"\|x\|", r"\lVert x\rVert_2", r"\left\|x\right\|", r"\norm{x}", r"\,||x||", r"\,norm(x)"],
        ),
        ("dot(x, y)", [r"x^\top y", r"\,x^T y", r"x \cdot y", r"\langle x, y\rangle", r"{x}^{\mathsf T}y"]),
        ("a*dot(x - y, x)", [r"a \cdot (x - y)^\intercal x"]),
        ("dot(grad(f, x), y)", [r"\nabla f(x)^\top y", r"\ip{\nabla f(x)}{y}", r"\langle f'(x), y\rangle"]),
        ("f(x)^2", [r"f\left(x\right)^2", r"f^2(x)\,", r"{f(x)}^2\,"]),
    ],
)
def test_spellings(plain, spellings):
    for latex in spellings:
        assert value(latex, **VECTORS) == value(plain, **VECTORS), latex


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\sum_{k=1}^n a_k + 1", "sum(a(k), k, 1, n) + 1"),
        (r"\sum^{n}_{k=0} \frac{a_{k+1}}{2}", "sum(a(k + 1)/2, k, 0, n)"),
        (r"c + a_1 + a_2 + \dots + a_n", "c + sum(a(k), k, 1, n)"),
        (r"1 + c + \cdots + c^{n-1}", "sum(c^k, k, 0, n - 1)"),
        (r"c - \frac1n - \frac2n - \dots - \frac nn", "c - sum(k/n, k, 1, n)"),
        (r"\sum_{k \in [n]} a_k - a_1", "sum(a(k), k, 1, n) - a(1)"),
        (r"\sum\limits_{0 \le k < n} k", "sum(k, k, 0, n - 1)"),
        (r"\sum_{k \in \{2, \dots, n\}} k", "sum(k, k, 2, n)"),
        (r"\prod_{k=1}^n a_k \prod_{k=1}^n k", "prod(a(k), k, 1, n)*prod(k, k, 1, n)"),
        (r"\binom nk + {n \choose 2} + n!", "binomial(n, k) + binomial(n, 2) + n!"),
        (r"\E X^2 Y - \mathbb{E}[X]^2", "E[X^2*Y] - E[X]^2"),
        (r"\E X \E Y + \Var(X)", "E[X]*E[Y] + Var[X]"),
        (r"\Pr\{|X| > 1\} + \mathbb{P}(X < 0, Y < 0)", "P[|X| > 1] + P[X < 0 and Y < 0]"),
        (r"\|x^{n+1} - x^{(n)}\|", "norm(x(n + 1) - x(n))"),
    ],
)
def test_sums_and_expectations(latex, plain):
    declared = {"integers": ["n"], "random": ["X", "Y"], "vectors": ["x"]}
    if "binom" in latex:
        declared["integers"] = ["n", "k"]
    assert value(latex, **declared) == value(plain, functions=["a"], **declared)


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"a, b \ge 0", "a >= 0 and b >= 0"),
        (r"0 < a, b \le 1", "0 < a <= 1 and 0 < b <= 1"),
        (r"a > 0, \quad b < a", "a > 0 and b < a"),
        (r"a \in (0, 1] \text{ and } b \in [a, \infty)", "0 < a <= 1 and a <= b"),
        (r"a \in \{-1, 1\}", "a == -1 or a == 1"),
        (r"a > 0 \implies b \ne 0", "a > 0 => b != 0"),
        (r"c_{t+1} \le c_t", "for_all(t, c(t + 1) <= c(t))"),
        (r"c_t \le c_{t-1}", "for_all(t, t >= 1 => c(t) <= c(t - 1))"),
        (r"c_{t+1} = 1/\sqrt t", "for_all(t, t >= 1 => c(t + 1) == 1/sqrt(t))"),
        (r"\forall t \ge 2: c_{t+1} > 0", "for_all(t, t >= 2 => c(t + 1) > 0)"),
        (r"c_{t+1} > 0 \text{ for } t = 1, \dots, 5", "for_all(t, 1 <= t <= 5 => c(t + 1) > 0)"),
    ],
)
def test_hypotheses(latex, plain):
    (read,), (meant,) = (Statement.of("z > 0", [each], functions=["c"]).hypotheses for each in (latex, plain))
    assert read.parts("and") == meant.parts("and")


@pytest.mark.parametrize(
    ("latex", "reason"),
    [
        (r"x^\top A y = y^\top A x", "matrices"),
        (r"\langle Ax, y\rangle = \langle x, Ay\rangle", "matrices"),
        (r"\|A^{-1} x\| \ge 0", "matrices"),
        (r"\|\nabla^2 f(x)\| \ge 0", "matrices"),
        (r"\|x\|_1 \ge \|x\|", "Euclidean"),
        (r"\|x\|_* \ge 0", "Euclidean"),
        (r"\langle x, y\rangle_A \ge 0", "Euclidean"),
        (r"\|a\| \ge 0", "declare a"),
        (r"u^T v \le v^T u", "power or a transposition"),
        (r"\sum_{i=1}^n x_i^2 \ge 0", "coordinates"),
        (r"xy \ge 0", "two vectors"),
        (r"\|x^2\| \ge 0", "vector where a number"),
        (r"|x| \ge 0", "vector where a number"),
        (r"e^{i\theta} \ne 0", "complex"),
        (r"a \pm b \ge 0", "±"),
        (r"a_1 + a_3 + \dots + a_n \ge 0", "dots"),
        (r"1 + a^2 + \dots + a^n \ge 0", "dots"),
        (r"1 - \frac12 + \dots + \frac1n \ge 0", "dots"),
        (r"2 + 4 + \dots + 2n \ge 0", "dots"),
        (r"\int_0^1 e^t dt \ge 0", "sums of powers"),
        (r"\sum_{k=1}^\infty 2^{-k} = 1", "finite"),
        (r"\sum_k a_k \ge 0", "ends"),
        (r"\sum_{t=1}^T a_t - a_{t+1} \le a_1", "outside"),
        (r"\sum_{i=1}^n a_{ij} \ge 0", "one index"),
        (r"\E[X \mid Y] \ge 0", "conditioning"),
        (r"\E_Y[X] \ge 0", "subscript"),
        (r"\E(X - a)^2 \ge 0", "two ways"),
        (r"1/2a \ge 0", "two ways"),
        (r"\log 1/a \ge 0", "two ways"),
        (r"2\frac12 \ge 2", "mixed number"),
        (r"a^10 \ge 0", "braces"),
        (r"a^b^c \ge 0", "two superscripts"),
        (r"{a + b}^2 \ge 0", "do not show"),
        (r"a^+ \ge 0", "positive part"),
        (r"\sin^{-1} a \le 2", "inverse"),
        (r"g(a + b) \ge 0", "declare g"),
        (r"\frac{da}{db} = \frac ab", "derivatives"),
        (r"\max_a a \ge 0", "not read"),
        (r"\epsilon = \varepsilon", "one name"),
        (r"a \approx a", "no exact relation"),
        (r"\|\Pi_C(x)\| \ge 0", "convex_set"),
        (r"0 \le a - O(b)", "whole right side"),
        (r"\mystery \ge 0", "mystery"),
        (r"\frac{a \ge 0", "not closed"),
        (r"a \le", "missing"),
        ("(" * 50 + "a" + ")" * 50 + r"\ge 0", "nested"),
        (r"\log " * 200 + r"a \ge 0", "nested"),
        (r"a + " * 6000 + r"a \ge 0", "limit"),
        (r"9^{9^{9^9}} \ge 0", "astronomically"),
    ],
    ids=lambda each: each[:30],
)
def test_refusals(latex, reason):
    with pytest.raises(InputError, match=reason):
        Statement.of(latex, random=["X", "Y"] if r"\E" in latex else [], **VECTORS)


@pytest.mark.parametrize("given", [r"x \in \R^1", r"\|\nabla f_t(x_{t+1})\| \le 1", r"\forall y: f(y) \ge 0"])
def test_a_hypothesis_is_never_weakened(given):
    with pytest.raises(InputError, match=r"read whole|only over an index"):
        Statement.of(r"\|x_0\| \le 1", [given], **VECTORS)


def test_decorations_make_other_names():
    names = [
        "a",
        r"\bar a",
        r"\hat a",
        r"\tilde a",
        "a^*",
        "a_*",
        "a'",
        "a''",
        r"\mathbf{a}",
        "a_1",
        "a^{(1)}",
    ]
    assert len(value(" + ".join(names)).names) == len(names)
    assert value(r"\overline{a_1} + a^{\prime\prime} + a^\star") == value(r"\bar a_1 + a'' + {a}^{*}")


def test_e_is_the_number_unless_it_is_bounded():
    assert prove(r"e \ge 2").verdict == "proved"
    assert prove(r"e \ge 2", given=["0 < e < 1"]).verdict == "refuted"


def test_a_free_index_is_universal():
    given = ["a_0 = 1", r"a_{n+1} = \frac{a_n}{2} + 1"]
    assert prove(r"a_n \le 2", given).verdict == "proved"
    assert prove(r"a_n > 1", given).verdict == "refuted"


def test_a_sequence_may_start_at_one():
    given = ["a_1 = 1", r"a_{n+1} = \sqrt{a_n + 2}"]
    assert prove(r"a_n \ge 1", given).verdict == "proved"
    assert prove(r"a_n \ge 2", given).verdict == "refuted"
    reaching_back = Statement.of(r"\sum_{n=1}^5 a_{n-1} \ge 0", ["a_1 = 1", r"a_n \ge 0"])
    assert str(reaching_back.hypotheses[1]) == "for_all(n, a(n) >= 0)"


def test_names_may_be_latex_outside_formulas():
    best = solve(
        r"\langle \theta, \bar x\rangle \le \kappa(\|\theta\|^2 + \|\bar x\|^2) + 0\kappa",
        r"\kappa",
        vectors=r"\theta, \bar x",
    )
    assert (best.direction, best.proved) == ("at least", "1/2")


def test_hints():
    given = ["convex(f)", r"x_{t+1} = x_t - \nabla f(x_t)"]
    hints = Statement.of("f(x_T) <= 1", given, ["T"], potential=r"k\|x_k - x_0\|", **VECTORS).hints
    plain = Statement.of("f(x(T)) <= 1", [], ["T"], potential="k*norm(x(k) - x(0))", **VECTORS).hints
    assert hints == plain


@pytest.mark.parametrize("quote", ['"', "'"])
def test_toml(tmp_path, quote):
    claim = r"\E[\|x\|^2] \ge \frac{1}{2}\,\|\E x\|^2"
    (tmp_path / "a.toml").write_text(
        f"[[claim]]\nid = 'a'\nvectors = 'x'\nrandom = 'x'\nclaim = {quote}{claim}{quote}"
    )
    assert str(read_claims(tmp_path / "a.toml")[0].statement.goal) == "E[norm(x)^2] >= 1/2*norm(E[x])^2"


def test_sympy_beside_latex():
    eta = sympy.Symbol("eta", positive=True)
    assert prove(eta**2 < eta, given=[r"\eta < \frac12"]).verdict == "proved"


def test_a_claim_with_a_model():
    model = Model(lambda rng, n: {"u": rng.uniform(size=n)}, grid(n=[1, 10]))
    claims = [
        Claim(f"at-most-{k}", holds=rf"\sum_{{i=0}}^{{n-1}} u_i^2 \le \frac{{n}}{{{k}}}", model=model)
        for k in (1, 2)
    ]
    assert [each.verdict for each in check(*claims, profile="quick", jobs=1).claims] == [
        "supported",
        "refuted",
    ]


def random_term(rng, names, depth):
    if depth == 0:
        return rng.choice([*names, *names, sympy.Rational(rng.randint(1, 12), rng.randint(1, 4))])
    a, b = random_term(rng, names, depth - 1), random_term(rng, names, rng.randrange(depth))
    shapes = [
        *(lambda: a + b, lambda: a - b, lambda: a * b, lambda: -a * b, lambda: a / (b**2 + 1)),
        *(
            lambda: a ** rng.choice([2, 3, 12]),
            lambda: (a**2 + 1) ** -rng.choice(names),
            lambda: sympy.Abs(a) * b,
        ),
        *(lambda: sympy.sqrt(a**2 + 1), lambda: sympy.cbrt(a**2 + 2), lambda: sympy.log(a**2 + 2) ** 2 * b),
        *(
            lambda: sympy.exp(-(a**2) / (a**2 + 1)),
            lambda: sympy.sin(a) * b,
            lambda: sympy.Max(a, b, evaluate=False),
        ),
    ]
    return rng.choice(shapes)()


def test_what_sympy_prints_is_read_back():
    rng = random.Random(0)
    names = [sympy.Symbol(name, real=True) for name in ("x", "y", "alpha", "c_1")]
    bare = " + ".join(map(sympy.latex, names))
    for _ in range(150):
        term = random_term(rng, names, 3)
        latex = sympy.latex(
            term, mul_symbol=rng.choice([None, "dot", "times"]), ln_notation=rng.random() < 0.5
        )
        read = to_sympy(Statement.of(rf"{latex} \le {bare}").goal.args[0])
        point = {name.name: sympy.Rational(rng.randint(-9, 9), 7) for name in names}
        meant, got = (
            each.xreplace({s: point[s.name] for s in each.free_symbols}).doit() for each in (term, read)
        )
        assert meant == got or abs((meant - got).evalf(40)) < 1e-25 * (1 + abs(meant)), latex
