"""Verdicts, witnesses, orders of growth, best constants and single steps."""

from pathlib import Path

import pytest
import sympy
from sympy import Eq, Implies, Rational, exp, log, sqrt

from vscheck.claims.errors import InputError
from vscheck.claims.functions import Q
from vscheck.claims.parser import parse_value
from vscheck.claims.statement import Statement
from vscheck.claims.toml_file import read_claims
from vscheck.prover import decide, entails, monotonicity, recheck, recheck_witness, search, solve_constant

CASES = read_claims(Path(__file__).parents[2] / "benchmarks" / "prover_cases.toml")
# Every failing claim of the benchmark is run, and a quarter of the others, which are slower.
SAMPLE = [case for index, case in enumerate(CASES) if case.expect != "proved" or index % 4 == 1]
OUT_OF_REACH = {"no-closed-form", "irrational-ratio", "log-sum-exp-lipschitz"}


@pytest.mark.parametrize("case", [c for c in SAMPLE if c.id not in OUT_OF_REACH], ids=lambda case: case.id)
def test_benchmark_verdicts(case):
    decision = decide(case.statement)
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
    monkeypatch.setattr(search.Search, "check", lambda *_: None)
    monkeypatch.setattr(monotonicity._Routes, "_looks_right", lambda *_: True)
    monkeypatch.setattr("vscheck.prover.plain.crossing", lambda *_: "anywhere")
    assert decide(statement, effort=0.06).verdict == "undecided"


def test_a_witness_is_short_and_comes_with_both_sides():
    decision = decide(Statement.of("x^2 + y <= 50", ["x > 0", "y == 2*x"]))
    x, y = (parse_value(decision.witness[name]) for name in "xy")
    assert y == 2 * x and x.is_Integer and 0 < x <= 100
    assert decision.sides == {"x^2 + y": str(x**2 + y), "50": "50"}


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
