"""Witnesses that are whole runs on a line. Each is run again here, by a plain loop over its own numbers."""

import numpy as np
import pytest
from sympy import lambdify, sympify

from vscheck.checker import InvalidCertificate
from vscheck.checker.arithmetic.points import outcome
from vscheck.checker.verdicts import link_problems
from vscheck.checker.witnesses import check_solution, specialised
from vscheck.claims.statement import Statement
from vscheck.expressions.terms import number, variable
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.sequences.witnesses import by_families
from vscheck.prover.vectors.runs import by_a_run
from vscheck.reading.parser import parse_term


def denial(claim, *given):
    text = " ".join((claim, *given))
    declared = {"vectors": "xsz", "functions": "fap", "integers": "k"}
    used = {kind: [name for name in names if name in text] for kind, names in declared.items()}
    return link_problems(Statement.of(claim, given, **used))[0].problem


def witness(method, *claim):
    problem = denial(*claim)
    chain = method(problem, WorkBudget(600))
    return chain and check_solution(problem, chain).spelling


def number_of(text, **names):
    return float(sympify(text, locals=names))


def test_an_implicit_step_has_a_run():
    given = "strongly_convex(f, 1)", "minimum(f, z)", "h > 0", "k >= 1"
    rule = "for_all(t, x(t + 1) == x(t) - h*grad(f, x(t + 1)))"
    found = witness(by_a_run, "norm(x(k) - z) <= exp(-h*k)*norm(x(0) - z)", *given, rule)
    h, k, z, x = (number_of(found[name]) for name in ("h", "k", "z", "x(0)"))
    f = sympify(found["f(x)"])
    curvature, start = float(f.diff("x", 2)), x
    assert curvature >= 1 and float(f.diff("x").subs("x", z)) == 0
    for _ in range(int(k)):
        x = (x + h * curvature * z) / (1 + h * curvature)
    assert abs(x - z) > np.exp(-h * k) * abs(start - z)


def test_a_run_of_frank_wolfe_keeps_its_bounds():
    found = witness(
        by_a_run,
        "f(x(k)) - f(z) <= dot(grad(f, x(k)), s(k) - x(k))",
        *("convex(f)", "k >= 0", "for_all(t, x(t + 1) == x(t) + 2/(t + 2)*(s(t) - x(t)))"),
        *("for_all(t, norm(s(t) - x(t)) <= 2)", "for_all(t, dot(grad(f, x(t)), s(t) - z) <= 0)"),
    )
    f, slope = (lambdify("x", sympify(found["f(x)"]).diff("x", order)) for order in (0, 1))
    k, z, x = (number_of(found[name]) for name in ("k", "z", "x(0)"))
    tail = next(value for name, value in found.items() if name.startswith("s(t) for"))
    for t in range(500):
        s = number_of(found.get(f"s({t})", tail), t=t, z=z, x=lambda _, x=x: x)
        assert abs(s - x) <= 2 + 1e-9 and slope(x) * (s - z) <= 1e-9
        assert t != k or f(x) - f(z) > slope(x) * (s - x)
        x += 2 / (t + 2) * (s - x)


def test_a_run_that_leaves_its_bound_after_a_million_steps_is_no_witness():
    given = "for_all(t, x(t + 1) == (1 + 1/10^6)*x(t))", "for_all(t, norm(x(t)) <= 1)"
    assert witness(by_a_run, "norm(x(0)) <= 0", *given) is None


def test_weights_that_add_up_to_one_are_solved_for():
    given = "k >= 2", "for_all(i, p(i) > 0)", "sum(p(i), i, 1, k) == 1", "H == -sum(p(i)*log(p(i)), i, 1, k)"
    found = witness(by_families, "H >= log(k)", *given)
    k, tail = int(found["k"]), next(value for name, value in found.items() if name.startswith("p(t) for"))
    p = np.array([number_of(found.get(f"p({i})", tail), t=i) for i in range(1, k + 1)])
    assert p.min() > 0 and p.sum() == pytest.approx(1) and -p @ np.log(p) < np.log(k) - 1e-9


@pytest.mark.parametrize(
    ("fact", "holds"),
    [
        ("convex(f)", lambda f, g, x, y: f(x) >= f(y) + g(y) * (x - y) - 1e-9),
        ("strongly_convex(f, 2)", lambda f, g, x, y: (g(x) - g(y)) * (x - y) >= 2 * (x - y) ** 2 - 1e-9),
        ("smooth(f, 2)", lambda f, g, x, y: abs(g(x) - g(y)) <= 2 * abs(x - y) + 1e-9),
        ("lipschitz(f, 2)", lambda f, g, x, y: abs(f(x) - f(y)) <= 2 * abs(x - y) + 1e-9),
        ("minimum(f, z)", lambda f, g, x, y: f(x) >= f(1) - 1e-9),
    ],
)
def test_a_parabola_is_admitted_only_if_it_is_in_the_class(fact, holds):
    facts = specialised(denial("f(x) < f(x)", fact), "line", ()).problem.hypotheses.formula
    xs, ys = np.random.default_rng(0).normal(0, 5, (2, 200))
    admitted = 0
    for a, b in np.ndindex(9, 9):
        a, b = (a - 4) * ("curvature(f)" in facts.names), b - 4
        if outcome(facts, {"curvature(f)": number(a), "slope(f)": number(b), "z": number(1)}) is True:
            admitted += 1
            assert holds(np.poly1d([a / 2, b, 0]), np.poly1d([a, b]), xs, ys).all()
    assert admitted


@pytest.mark.parametrize("claim", ["convex(f)", "smooth(f, 1) or f(x) > 0", "minimum(f, z)"])
def test_a_parabola_is_not_taken_where_a_class_is_denied(claim):
    with pytest.raises(InvalidCertificate):
        specialised(denial(claim, "f(x) > f(z)"), "line", ())


@pytest.mark.parametrize(("name", "value"), [("y", "y + 1"), ("k", "1/2"), ("k", "y"), ("z", "1")])
def test_a_variable_takes_no_value_of_another_sort_or_that_has_itself(name, value):
    with pytest.raises(InvalidCertificate):
        specialised(denial("a(k) < y + norm(z)"), "substitute", (variable(name), parse_term(value)))
