"""Sums whose terms are roots, means or lengths. Each false twin is false by a constant alone."""

import numpy as np
import pytest
from sympy import sympify

from vscheck.checker import InvalidCertificate
from vscheck.checker.rules import premises
from vscheck.checker.verdicts import link_problems
from vscheck.checker.witnesses import check_solution
from vscheck.claims.statement import Statement
from vscheck.expressions.terms import apply, call, variable
from vscheck.prover import decide
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.layers import rule_out, satisfy

WEIGHTS = [
    "for_all(i, p(i) > 0)",
    "for_all(i, q(i) > 0)",
    "sum(p(i), i, 1, n) == 1",
    "sum(q(i), i, 1, n) == 1",
]
j, n = variable("j"), variable("n")


def statement(claim, given=()):
    text = " ".join([claim, *given])
    names = {"functions": "pqW", "vectors": "v", "random": "W" * ("E[" in text)}
    used = {kind: [name for name in own if f"{name}(" in text] for kind, own in names.items()}
    used["vectors"] += ["m"] * ("norm(m)" in text)
    return Statement.of(claim, ["n >= 1", *given], integers=["n"], **used)


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (
            "sum(abs(p(i) - q(i)), i, 1, n) <= {}*sqrt(sum((sqrt(p(i)) - sqrt(q(i)))^2, i, 1, n))"
            "*sqrt(sum((sqrt(p(i)) + sqrt(q(i)))^2, i, 1, n))",
            WEIGHTS[:2],
        ),
        ("sum(p(i)*log(p(i)/q(i)), i, 1, n) <= {}*sum(p(i)^2/q(i), i, 1, n) - 1", WEIGHTS),
        ("sum(min(p(i), q(i)), i, 1, n) == {} - sum(abs(p(i) - q(i)), i, 1, n)/2", WEIGHTS),
        (
            "sum(norm(v(i) - m)^2, i, 1, n) == sum(norm(v(i))^2, i, 1, n) - {}*n*norm(m)^2",
            ["m == sum(v(i), i, 1, n)/n"],
        ),
        ("E[sum((W(i) + 1)^2 - 1, i, 1, n)] == sum(E[W(i)^2] + {}*2*E[W(i)], i, 1, n)", []),
        ("norm(sum(v(i), i, 1, n)/n) <= {}*sum(norm(v(i)), i, 1, n)/n", []),
        (
            "E[W(n)^2] <= (1 - r)^n*E[W(0)^2] + {}*sum((1 - r)^i, i, 0, n - 1)",
            ["0 < r < 1", "for_all(k, E[W(k + 1)^2] <= (1 - r)*E[W(k)^2] + 1)"],
        ),
        (
            "log(W(n)) == {}*sum(log(1 + p(i)), i, 1, n)",
            ["W(0) == 1", "for_all(i, 0 <= p(i) <= 1)", "for_all(i, W(i + 1) == W(i) + p(i + 1)*W(i))"],
        ),
    ],
)
def test_it_is_proved_and_its_twin_is_refuted(claim, given):
    verdicts = [decide(statement(claim.format(factor), given), effort=0.5).verdict for factor in ("1", "0.5")]
    assert verdicts == ["proved", "refuted"]


def test_a_table_meets_the_moments_of_a_mean_of_uncorrelated_terms():
    given = ["n >= 2", "for_all(i, E[W(i)] == 0)", "for_all(i, Var[W(i)] == 1)"]
    problem = problem_of("n < 0", [*given, "Var[sum(W(i), i, 1, n)] == n"])
    found = check_solution(problem, satisfy(problem, WorkBudget(700))).spelling
    weights = np.array(sympify(found["probabilities"]), dtype=float)
    rows = np.array([sympify(found[f"W({i + 1})"]) for i in range(int(found["n"]))], dtype=float)
    assert np.allclose(rows @ weights, 0) and np.allclose(rows**2 @ weights, 1)
    assert rows.sum(axis=0) ** 2 @ weights == pytest.approx(len(rows))


def problem_of(claim, given=()):
    return link_problems(statement(claim, given))[0].problem


@pytest.mark.parametrize(("mixed", "is_shown"), [(1, True), (2, False)])
def test_cauchy_schwarz_needs_its_inequality_in_each_term(mixed, is_shown):
    p, q = call("p", j), call("q", j)
    totals = [apply("sum", j, 1, n, body) for body in (p * q * mixed, p**2, q**2)]
    problem = problem_of("p(1) < q(1)")
    each, _ = premises(problem, "correlated", (variable("k"), *totals))
    assert bool(rule_out(each.problem, WorkBudget(200))) == is_shown
    with pytest.raises(InvalidCertificate):
        premises(problem, "correlated", (variable("k"), *totals[:2], apply("sum", j, 2, n, q**2)))


def test_an_abbreviation_is_taken_at_each_index_and_only_there():
    problem = problem_of("norm(v(n + 1) - v(n)) <= sum(norm(v(i) - v(i - 1)) + norm(v(i) - v(0)), i, 2, n)")
    step = apply("norm", call("v", j + 1) - call("v", j))
    (left,) = premises(problem, "abbreviate", (call("a", j), step))
    assert str(left.problem.facts[-1]) == "sum(a(k₁ - 1) + norm(v(k₁) - v(0)), k₁, 2, n) < a(n)"


@pytest.mark.parametrize(
    ("new", "term"),
    [
        (call("p", j), apply("E", call("W", j))),
        (call("a", n), apply("E", call("W", n))),
        (call("a", j), call("W", j)),
        (call("a", j), apply("E", call("W", j)) * variable("k₁")),
    ],
)
def test_an_abbreviation_is_new_and_stands_for_a_fixed_term(new, term):
    with pytest.raises(InvalidCertificate):
        premises(problem_of("sum(E[W(i)], i, 1, n) <= p(n)"), "abbreviate", (new, term))
