"""Verdicts, witnesses, orders of growth, best constants and single steps."""

from pathlib import Path

import pytest
import sympy
from sympy import Eq, Implies, Rational, exp, log, sqrt

import vscheck
from vscheck.checker.verdicts import link_problems
from vscheck.claims.statement import Statement
from vscheck.claims.toml_file import read_claims
from vscheck.errors import InputError
from vscheck.expressions.functions import Q
from vscheck.prover import decide, entails, recheck, recheck_witness, solve_constant, strategy
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.methods import monotonicity
from vscheck.prover.search import solutions
from vscheck.reading.parser import parse_value

CASES = read_claims(Path(__file__).parents[2] / "benchmarks" / "prover_cases.toml")
# Every failing claim of the benchmark is run, and a quarter of the others, which are slower.
SAMPLE = [case for index, case in enumerate(CASES) if case.expect != "proved" or index % 4 == 1]
OUT_OF_REACH = {"no-closed-form", "irrational-ratio", "log-sum-exp-lipschitz"}


@pytest.mark.parametrize("case", [c for c in SAMPLE if c.id not in OUT_OF_REACH], ids=lambda case: case.id)
def test_benchmark_verdicts(case, monkeypatch):
    is_valid, answers = strategy.is_valid, []
    monkeypatch.setattr(strategy, "is_valid", lambda *pair: answers.append(is_valid(*pair)) or answers[-1])
    decision = decide(case.statement)
    assert all(answers), "the checker rejected an honest method's certificate"
    assert decision.verdict == case.expect
    if decision.witness is not None:
        assert recheck_witness(case.statement, decision.witness) == case.expect


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("log(1 + x) >= x/2", ["0 <= x <= 2.513"]),
        ("1/x >= 1", ["-1 <= x <= 1", "x != 0"]),  # It falls all the way, but across a pole.
        ("exp(x) > 1 + x", []),
        ("x^2*exp(-x) <= 0.54", ["x >= 0"]),
        ("Q(x) <= exp(-x^2/2)/(2 + x^2)", ["x >= 0"]),
        ("log(1 + 1/x) >= 1/(x + 0.499)", ["x >= 1"]),
        ("sqrt(x) + sqrt(y) <= sqrt(x + y) or x > 5", ["x >= 0", "y >= 0"]),
        ("x^y >= x*y^2", ["0 <= x <= 2", "0 <= y <= 1.001"]),
    ],
)
def test_a_near_miss_is_not_proved_even_if_no_witness_is_found(claim, given, monkeypatch):
    statement = Statement.of(claim, given)
    assert decide(statement).verdict == "refuted"
    monkeypatch.setattr(solutions.SolutionSearch, "check", lambda *_: None)
    monkeypatch.setattr(monotonicity._Routes, "_looks_right", lambda *_: True)
    # With no example of the hypotheses, a proof of the claim would never be offered to the checker.
    problem = link_problems(statement)[0].problem
    assert strategy.solve(problem, WorkBudget(720)) is None


def test_a_witness_is_short_and_comes_with_each_side_that_is_no_number():
    decision = decide(Statement.of("x^2 + y <= 50", ["x > 0", "y == 2*x"]))
    x, y = (parse_value(decision.witness[name]) for name in "xy")
    assert y == 2 * x and x.is_Integer and 0 < x <= 100
    assert decision.sides == {"x^2 + y": str(x**2 + y)}


def test_sides_read_well():
    assert vscheck.prove("Q(x) >= 1/4", ["x == 1"]).sides == ["Q(x) ≈ 0.158655"]
    assert vscheck.prove("x^2 <~ 1", ["x > 1"]).sides == ["x^2 = t^2"]
    assert list(decide(Statement.of("not (log(x) > 0 or x < 0)", ["x == -1"])).sides) == ["x"]


@pytest.mark.parametrize(
    ("claim", "given", "verdict"),
    [
        ("1/x > 0 => x >= 0", [], "undefined"),
        ("y > 0 => sqrt(x) > 2 => y + x^2 > 0", [], "undefined"),
        ("1/x > 0 => x >= 0", ["x != 0"], "proved"),
        ("x > 0 => log(x) > 0 => x > 1", [], "proved"),
        ("x > 0 and log(x) > 0 => x > 1", [], "proved"),
    ],
)
def test_a_true_conclusion_does_not_excuse_an_undefined_premise(claim, given, verdict):
    statement = Statement.of(claim, given)
    decision = decide(statement)
    assert decision.verdict == verdict
    assert verdict == "proved" or recheck_witness(statement, decision.witness) == verdict


def test_the_broken_link_or_direction_is_named():
    assert "Link 2 of 3, x <= x^2," in decide(Statement.of("0 <= x <= x^2 <= 1", ["0 < x < 1"])).reason
    assert "from x^2 > 1 to x > 1" in decide(Statement.of("x > 1 <=> x^2 > 1")).reason
    assert "log(x - 1) has no value" in decide(Statement.of("log(x - 1) < x", ["x >= 1"])).reason


def test_an_edited_witness_shows_nothing():
    statement = Statement.of("log(n) <= x", ["n >= 0", "x > 0"], ["n"])
    assert recheck_witness(statement, {"n": "3", "x": "1"}) == "refuted"
    assert recheck_witness(statement, {"n": "0", "x": "1"}) == "undefined"
    for n, x in [("3", "log(3)"), ("7/2", "1"), ("3", "-1"), ("3", "1/0"), ("3", "y"), ("3", "1 +")]:
        assert recheck_witness(statement, {"n": n, "x": x}) is None
    assert recheck_witness(statement, {"n": "3"}) is None


def test_a_pole_without_a_closed_form_is_located():
    statement = Statement.of("1/(x^3 - x - 1) != 0")
    decision = decide(statement)
    assert (decision.verdict, decision.witness) == ("undefined", None)
    assert "x ≈ 1.32472" in decision.reason
    assert recheck_witness(statement, {}) == "undefined"
    assert decide(Statement.of("1/(x^3 - x - 1) != 0", ["x > 1.325"])).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("log(abs(x + exp(x))) > 0", []),
        ("1/(x*exp(x) - 1) > 100 or y > 0", ["y < 0"]),
        ("1/(max(x*exp(x), 1/2) - 1) > 100", []),
    ],
)
def test_a_pole_behind_a_kink_or_a_disjunct_outranks_a_refutation(claim, given):
    assert decide(Statement.of(claim, given), effort=0.05).verdict == "undefined"


def test_a_jump_is_no_pole_and_a_missed_pole_is_no_refutation():
    jump = Statement.of("1/(floor(x) + exp(x)/100 - 1/2) > 100", ["0 <= x <= 2"])
    assert decide(jump, effort=0.2).verdict == "refuted"
    pell = Statement.of("1/(n^2 - 61*m^2 - 1) > 1", ["n >= 2", "m >= 1"], ["n", "m"])  # At n = 1766319049.
    decision = decide(pell, effort=0.05)
    assert decision.verdict == "undecided" and "is false at" in decision.reason


def test_a_family_must_be_unbounded_and_inside_the_hypotheses():
    statement = Statement.of("x*n <~ n", ["0 < x <= n"], ["n"])
    assert recheck_witness(statement, decide(statement).family) == "refuted"
    for n, x in [("t", "1"), ("t", "2 - 1/t"), ("t", "t^2"), ("t + 1/2", "t"), ("1e9", "1e9")]:
        assert recheck_witness(statement, {"n": n, "x": x}) is None
    assert (
        recheck_witness(Statement.of("x <~ n", ["n > 0", "x <~ n"]), {"n": "1", "x": "t", "K": "t"}) is None
    )


def test_a_named_constant_really_bounds_the_ratio():
    given = ["n >= 1", "0 < x <= 5*n + 2"]
    constant = decide(Statement.of("x^2 <~ n^2", given)).constant
    assert 49 <= parse_value(constant) <= 100
    assert decide(Statement.of("-x <~ 1", ["x > 0"]), effort=0.1).verdict == "undecided"


def test_one_constant_serves_every_link():
    assert decide(Statement.of("x <~ 2*x and 2*x <~ x", ["x > 0"])).constant == "2"
    assert decide(Statement.of("x^2 <~ y^2 and 3*x <~ y", ["y > 0", "x <~ y"])).constant == "3*K^2"


def test_no_constant_helps_where_the_right_side_vanishes():
    statement = Statement.of("n <~ n*log(n)", ["n >= 1"], ["n"])
    decision = decide(statement)
    assert (decision.verdict, decision.witness) == ("refuted", {"n": "1"})
    assert [recheck_witness(statement, {"n": n}) for n in "12"] == ["refuted", None]
    assert decide(Statement.of("log(1 + x) <~ x", ["x >= 0"])).verdict == "proved"  # Both vanish at 0.


def test_obligations_stand_alone_and_hold_no_text_of_the_user():
    decision = decide(Statement.of("log(1 + assert) >= assert - assert^2/2", ["assert >= 0"]), confirm=True)
    assert decision.confirmation == "confirmed"
    assert {recheck(step.to_json()["smtlib"]) for step in decision.obligations} == {"unsat"}


def test_the_same_statement_gets_the_same_proof():
    statement = Statement.of("x^3*exp(-x) <= 1.35", ["x >= 0"])
    first = decide(statement)
    decide(Statement.of("exp(y) > y"))
    assert first.verdict == "proved" and decide(statement) == first


@pytest.mark.parametrize(
    ("claim", "given", "direction", "best"),
    [
        ("x*(1 - x) <= c", [], "at least", Rational(1, 4)),
        ("log(1 + x) >= c*x", ["0 <= x <= 1"], "at most", log(2)),
        ("sqrt(d) <= d/40", ["d >= c", "c > 0"], "at least", 1600),
        ("x^2 + 4*x >= c", [], "at most", -4),
    ],
)
def test_a_best_constant_is_bracketed(claim, given, direction, best):
    bracket = solve_constant(Statement.of(claim, given), "c")
    proved, refuted = parse_value(bracket.proved), parse_value(bracket.refuted)
    assert bracket.direction == direction
    assert min(proved, refuted) <= best <= max(proved, refuted)
    assert abs(proved - refuted) < abs(best) / 1000


def test_a_constant_with_two_edges():
    outside = solve_constant(Statement.of("c^2 >= 2"), "c")
    assert outside.direction is None and "also proved at c = -" in outside.reason
    between = solve_constant(Statement.of("x^2 + c*x + 1 >= 0"), "c")
    assert (between.proved, between.direction) == ("2", "at most")
    assert "also refuted at c = -" in between.reason
    assert "also" not in solve_constant(Statement.of("x*(1 - x) <= c"), "c").reason


def test_whole_and_missing_constants():
    bracket = solve_constant(Statement.of("2^n >= n^3", ["n >= m", "m >= 2"], ["n", "m"]), "m")
    assert (bracket.proved, bracket.refuted) == ("10", "9")
    assert solve_constant(Statement.of("x <= c"), "c").proved is None
    with pytest.raises(InputError, match="not one of the variables"):
        solve_constant(Statement.of("x <= c"), "C")


x, y, s = sympy.symbols("x y s")
n = sympy.Symbol("n", integer=True)


@pytest.mark.parametrize(
    ("hypotheses", "goal", "assume_defined", "is_proved"),
    [
        ([x > 1, y > x], log(y) > 0, False, True),
        ([x > y, Implies(Q(x) < Q(y), s > 1)], exp(s) > 2, False, True),
        ([n > 0], n >= 1, False, True),
        ([x > 0], x >= 1, False, False),
        ([x > 1, x < 0], y > 0, False, True),
        ([Eq(s, sqrt(x))], Eq(sqrt(x), s), True, True),
        ([Eq(s, sqrt(x))], Eq(sqrt(x), s), False, False),
        ([Eq(s, sqrt(x))], x >= 0, True, False),
        ([log(x) > 1], x > 0, True, False),
        ([], sqrt(x) >= 0, True, False),
        ([Eq(s, 1 / x)], Eq(s * x, 1), True, False),
        ([x > 0], sympy.Dummy("x") > 0, True, False),
    ],
)
def test_a_step_never_assumes_a_domain(hypotheses, goal, assume_defined, is_proved):
    decision = entails(hypotheses, goal, assume_defined=assume_defined, effort=0.05)
    assert decision.verdict == ("proved" if is_proved else "undecided")


def test_a_step_that_needs_a_hypothesis_multiplied_through():
    now, then, first, eta, g, h = sympy.symbols("D E D0 e g h")
    given = [now**2 + 2 * eta * g * n <= first**2, h <= g - eta * s**2 / 2, 2 * eta * h <= now**2 - then**2]
    goal = then**2 + 2 * eta * h * (n + 1) <= first**2
    decision = entails([*given, n >= 0, eta > 0], goal)
    assert decision.verdict == "proved"
    assert {recheck(step.smtlib, "cvc5") for step in decision.obligations} == {"unsat"}
    assert entails([*given, eta > 0], goal, effort=0.05).verdict == "undecided"


@pytest.mark.parametrize("assumption", [{"negative": False}, {"extended_positive": True}])
def test_a_witness_never_breaks_what_a_symbol_assumes(assumption):
    z = sympy.Symbol("z", **assumption)
    assert decide(Statement.of(exp(z) >= 1)).verdict == "proved"
