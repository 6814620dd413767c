"""Products of facts, held against a point at which the facts are known to hold."""

from collections import Counter
from fractions import Fraction
from math import prod
from random import Random

from vscheck.checker.problem import Problem
from vscheck.checker.rules.relaxation import Relaxation
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import apply, join, number, variable
from vscheck.prover import recheck
from vscheck.prover.smt.products import chosen_products


def status(facts):
    with precision(96):
        relaxation = Relaxation(Problem(tuple(facts)), split_logs=True)
    factors = relaxation.factors(20)
    return recheck(relaxation.linear_text(factors, chosen_products(relaxation, factors)))


def test_facts_that_hold_at_a_point_are_never_contradicted():
    random, statuses = Random(0), Counter()
    for _ in range(60):
        point = {name: random.choice((-2, -1, 0, 0, 1, 2, Fraction(1, 2))) for name in "xyz"}
        facts = [
            compare("ge" if x == 0 else "gt" if x > 0 else "lt", variable(name)) for name, x in point.items()
        ][: random.randint(1, 3)]
        for _ in range(4):
            rows = [(random.choice((-2, -1, 1)), random.choices("xyz", k=random.randint(1, 3))) for _ in "ab"]
            term = join("add", [apply("mul", c, *map(variable, names)) for c, names in rows])
            value = sum(c * prod(map(point.get, names)) for c, names in rows)
            op = random.choice(("le", "ge", "eq", "lt"))
            facts.append(compare(op, term, number(value + Fraction(op == "lt", 8))))
        statuses[status(facts)] += 1
    assert statuses == {"sat": 60}


def test_two_facts_are_multiplied_together():
    x, y = variable("x"), variable("y")
    given = [compare("le", x, number(1)), compare("le", y, number(1))]
    assert status([*given, compare("lt", x * y + 1, x + y)]) == "unsat"
    assert status([*given, compare("le", x * y + 1, x + y)]) == "sat"
