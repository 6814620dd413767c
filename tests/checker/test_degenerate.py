"""No leaf rules out a problem that has a solution, also where ranges shrink to a point and terms vanish."""

from fractions import Fraction
from random import Random

import pytest

from vscheck.checker import Certificate, InvalidCertificate
from vscheck.checker.arithmetic.points import outcome
from vscheck.checker.problem import Premise, Problem
from vscheck.checker.rules import check_premises
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import RELATIONS, apply, number, variable

x, y, HALF = variable("x"), variable("y"), Fraction(1, 2)
SOLVER = Certificate("solver", (True, (), 64, True))
STEPS = [
    Certificate("enclosure"),
    SOLVER,
    Certificate("boxes", ((x, y), (None,), ())),
    Certificate("restate", ("numerator",), (SOLVER,)),
]
UNARY = ("neg", "neg", "neg", "exp", "log", "abs", "floor", "ceiling", "Q")
BINARY = ("add", "mul", "div", "pow", "min", "max")


def term(random, depth):
    if depth == 0:
        return random.choice([x, y, x, y, number(random.choice([0, 1, -1, 2, HALF]))])
    op = random.choice([*UNARY, *BINARY, *["power"] * 6])
    if op == "power":
        return term(random, depth - 1) ** random.choice([HALF, Fraction(1, 3), 3 * HALF, -HALF, -1, 2, 0, 41])
    return apply(op, *(term(random, depth - 1) for _ in range(1 + (op in BINARY))))


def test_a_problem_with_a_solution_is_never_ruled_out():
    random, tried = Random(0), 0
    for _ in range(700):
        point = {name: number(random.choice([0, 0, 0, 0, 1, -1, HALF])) for name in "xy"}
        bounds = [compare(op, variable(name), point[name]) for name in "xy" for op in ("le", "ge")]
        sides = term(random, random.choice((2, 2, 3))), term(random, 0)
        relations = (compare(op, *sides) for op in RELATIONS if op != "lesssim")
        if true := [fact for fact in relations if outcome(fact, point, (96, 384)) is True]:
            problem = Problem(()).plus(*random.sample(bounds, random.choice((2, 4, 4))), random.choice(true))
            for step in STEPS:
                with pytest.raises(InvalidCertificate):
                    list(check_premises([Premise("", problem)], [step]))
            tried += 1
    assert tried > 350
