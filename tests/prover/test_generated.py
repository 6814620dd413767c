"""Verdicts on random claims, held against mpmath, which shares no code with the prover.

GENERATED_CLAIMS=10000 makes the long run, and GENERATED_FROM sets its first seed.
"""

import os
from collections import Counter
from fractions import Fraction
from random import Random

import mpmath
import pytest
import sympy

from vscheck.claims.statement import Statement
from vscheck.errors import InputError
from vscheck.expressions.logic import where
from vscheck.prover import decide, recheck_witness
from vscheck.prover.methods import monotonicity
from vscheck.prover.search import solutions

COUNT = int(os.environ.get("GENERATED_CLAIMS", "100"))
FIRST = int(os.environ.get("GENERATED_FROM", "0"))
NUMBERS = ["1", "2", "3", "1/2", "1/3", "-1", "0", "5/4", "10", "-2"]
RANGES = [
    "{x} > 0",
    "{x} >= 0",
    "{x} >= 1",
    "0 < {x} < 1",
    "0 <= {x} <= 1",
    "-1 <= {x} <= 2",
    "{x} < 0",
    "{x} != 0",
]
mp = mpmath.mp.clone()
mp.dps = 120


class Undefined(Exception):
    pass


class Unclear(Exception):
    """Too near a tie, or too large, for this precision."""


def sign(a, b=0):
    """Rationals are compared exactly."""
    if isinstance(a, Fraction) and isinstance(b, Fraction | int):
        return (a > b) - (a < b)
    a, b = real(a), real(b)
    if abs(a - b) <= 1e-70 * (1 + abs(a) + abs(b)):
        raise Unclear
    return 1 if a > b else -1


def real(x):
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else mp.mpf(x)


def power(a, b):
    is_whole = isinstance(b, Fraction) and b.denominator == 1
    if not abs(real(b)) < 300:
        raise Unclear
    if is_whole and (b >= 0 or sign(a)):
        return a ** int(b) if b else Fraction(1)
    if sign(a) < 0 and not isinstance(b, Fraction):
        sign(b, mp.nint(b))
    if sign(a) < 0 or (sign(a) == 0 and sign(b) < 0):
        raise Undefined
    return real(a) ** real(b) if sign(a) else Fraction(sign(b) == 0)


def value(tree, point):
    if isinstance(tree, str):
        return point[tree] if tree in point else Fraction(tree)
    op, *args = tree[0], *(value(part, point) for part in tree[1:])
    if op == "^":
        result = power(*args)
    elif op in ("exp", "Q", "log"):
        if op == "log" and sign(args[0]) <= 0:
            raise Undefined
        if op != "log" and not abs(real(args[0])) < 1e4:
            raise Unclear
        result = {"exp": mp.exp, "log": mp.log, "Q": lambda x: mp.ncdf(-x)}[op](real(args[0]))
    else:
        if op == "/" and sign(args[1]) == 0:
            raise Undefined
        a, b = args[0], args[-1]
        if not all(isinstance(x, Fraction) for x in args):
            a, b = real(a), real(b)
        exact = {"+": lambda: a + b, "-": lambda: a - b, "*": lambda: a * b, "/": lambda: a / b}
        result = (exact | {"min": lambda: min(a, b), "max": lambda: max(a, b), "abs": lambda: abs(a)})[op]()
    if not isinstance(result, Fraction) and not abs(result) < 1e25:
        raise Unclear
    return result


def holds(comparison, point):
    left, op, right = comparison
    order = sign(value(left, point), value(right, point))
    return {"<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0, "!=": order != 0}[op]


def text(tree):
    if isinstance(tree, str):
        return f"({tree})"
    op, *args = tree[0], *map(text, tree[1:])
    return f"({op.join(args)})" if op in "+-*/^" else f"{op}({', '.join(args)})"


def term(random, leaves, depth):
    if depth == 0 or random.random() < 0.12:
        return random.choice(leaves if random.random() < 0.7 else NUMBERS)
    a, b = term(random, leaves, depth - 1), term(random, leaves, random.randrange(depth))
    safe = [
        ("log", ("+", "1", ("^", a, "2"))),
        ("/", b, ("+", "1", ("abs", a))),
        ("log", ("+", "1", ("exp", a))),
    ]
    usual = [(op, a, b) for op in "++--**/^"] + [(op, a) for op in ("exp", "exp", "log", "abs", "Q")]
    powers = [("^", a, exponent) for exponent in ("2", "3", "1/2", "-1", "1/3", "3/2")]
    return random.choice([*safe, *usual, *powers, ("min", a, b), ("max", a, b)])


def replaced(tree, old, new):
    return (
        (new if tree == old else tree)
        if isinstance(tree, str)
        else tuple(replaced(t, old, new) for t in tree)
    )


class Case:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.names = ["x", "y", "z"][: random.choice((1, 1, 1, 2, 2, 3))]
        self.integers = [name for name in self.names if random.random() < 0.15]
        self.given = []
        for name in self.names:
            words = random.choice([*RANGES, ""]).format(x=name).split()
            self.given += [tuple(words[i : i + 3]) for i in range(0, len(words) - 1, 2)]
        if random.random() < 0.25:
            self.given.append(
                (term(random, self.names, 2), random.choice(("<", "<=")), term(random, self.names, 1))
            )
        self.points = [self.point() for _ in range(40)]
        left, op = (
            term(random, self.names, random.choice((2, 2, 3))),
            random.choice(("<", "<=", "<=", ">", ">=", ">=")),
        )
        kind = random.random()
        if kind < 0.35:  # Tight where x meets the anchor.
            anchor = random.choice(["0", "1", "1/2", self.names[-1]])
            slope = ("*", random.choice(["0", "0", "1", "-1", "1/2"]), ("-", "x", anchor))
            right = ("+", replaced(left, "x", anchor), slope)
        else:
            right = term(random, self.names, 2) if kind < 0.7 else "0"
        if kind > 0.5:
            right = ("+", right, self.near_miss(("-", left, right), max if "<" in op else min))
        self.claim = left, op, right

    def point(self):
        def coordinate(name):
            size = Fraction(self.random.randint(1, 99), 50) * Fraction(10) ** self.random.choice(
                (-4, -1, 0, 0, 0, 1, 3)
            )
            x = self.random.choice((size, size, size, -size, Fraction(self.random.choice(NUMBERS))))
            return Fraction(round(x)) if name in self.integers else x

        return {name: coordinate(name) for name in self.names}

    def near_miss(self, gap, extreme):
        """A constant just either side of the most extreme gap among the sample points."""
        gaps = [0.0]
        for point in self.points:
            try:
                gaps += [float(real(value(gap, point)))] * all(holds(h, point) for h in self.given)
            except (Undefined, Unclear):
                continue
        best = extreme(gaps[1:] or gaps)
        return f"{best:.{self.random.choice((1, 3, 6))}g}" if abs(best) < 1e30 else "1"

    def status(self, point):
        """What the point shows: outside, undefined, false or true. None if that is unclear."""

        def truth(comparison):
            try:
                return holds(comparison, point)
            except Undefined:
                return "undefined"

        try:
            failed = [result for h in self.given if (result := truth(h)) is not True]
            if failed:
                return "undefined" if failed == ["undefined"] else "outside"
            return str(truth(self.claim)).lower()
        except Unclear:
            return None

    def statement(self):
        claim, *given = (f"{text(a)} {op} {text(b)}" for a, op, b in (self.claim, *self.given))
        return Statement.of(claim, given, self.integers)


def check(case, statement, decision):
    seen = {case.status(point) for point in [*case.points, *(case.point() for _ in range(20))]}
    if decision.verdict == "proved":
        assert not seen & {"false", "undefined"}
    if decision.verdict == "vacuous":
        assert not seen & {"false", "true"}
    if decision.witness is not None:
        assert recheck_witness(statement, decision.witness) == decision.verdict
        point = dict.fromkeys(case.names, Fraction(1))
        for name, written in decision.witness.items():
            if len(written) > 300 or "e" in written.replace("exp", ""):
                written = written.replace("ceiling", "")
                if not 1e-300 < abs(sympy.N(written)) < 1e300:
                    return
            exact = sympy.sympify(written, rational=True)
            point[name] = Fraction(exact.p, exact.q) if exact.is_Rational else mp.mpf(exact.evalf(130))
        assert case.status(point) in (None, "false" if decision.verdict == "refuted" else "undefined")


def cases(first, count):
    for seed in range(first, first + count):
        case = Case(seed)
        try:
            yield seed, case, case.statement()
        except InputError as error:
            assert "astronomically" in str(error)


def test_no_verdict_contradicts_high_precision_evaluation():
    verdicts = Counter()
    for seed, case, statement in cases(FIRST, COUNT):
        try:
            decision = decide(statement, effort=0.1)
            check(case, statement, decision)
        except Exception as error:
            error.add_note(f"seed {seed}: {statement}")
            raise
        verdicts[str(decision.verdict)] += 1
    print(dict(verdicts))
    assert min(verdicts[name] for name in ("proved", "refuted", "undefined")) > COUNT / 20
    assert verdicts["undecided"] < COUNT / 10


@pytest.fixture
def blindfold(monkeypatch):
    """Hides every counterexample from the prover, so that an unsound rule is not masked by the search."""
    check = solutions.SolutionSearch.check

    def apply(goal):
        def blind(self, recipe):
            return check(self, recipe) if self.problem.facts[-1] in goal else None

        monkeypatch.setattr(solutions.SolutionSearch, "check", blind)
        monkeypatch.setattr(monotonicity._Routes, "_looks_right", lambda *_: True)

    return apply


def test_no_rule_proves_a_false_claim_when_the_search_is_blind(blindfold):
    tried = 0
    for seed, case, statement in cases(FIRST + 10**6, COUNT // 3):
        statuses = Counter(map(case.status, case.points))
        if statuses["true"] > statuses["false"] > 0:
            blindfold(
                [fact for hypothesis in statement.hypotheses for fact in where(hypothesis).parts("and")]
            )
            verdict = decide(statement, effort=0.06).verdict
            assert verdict not in ("proved", "vacuous"), f"seed {seed}: {statement}"
            tried += verdict == "undecided"
    assert tried > COUNT / 50
