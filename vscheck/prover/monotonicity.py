"""Proves g ≥ 0 from g ≥ 0 at an anchor and the sign of g′ between there and the point in question.

This is the mean value theorem. Its premises are new problems, so g′ may in turn be differentiated. It
settles bounds that are tight somewhere, such as Pinsker's and Hoeffding's, which no enclosure can.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

from flint import arb

from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import NoValue, Number, TooCoarse, fraction, precision
from vscheck.expressions.logic import compare, conditions, connect, negation
from vscheck.expressions.terms import HALF, ONE, ZERO, Term, apply, number, variable
from vscheck.prover.algebra import Algebra
from vscheck.prover.derivatives import LARGEST_TERM, continuous, derivative, differentiable, is_smooth
from vscheck.prover.exact import essential, numerator
from vscheck.prover.polynomials import Poly
from vscheck.prover.proofs import Budget, Proof, Prover
from vscheck.prover.ranges import Ranges
from vscheck.prover.rearrange import roots
from vscheck.prover.sampling import Estimate
from vscheck.prover.search import Search

RULE = "The mean value theorem joins the steps."
_AT_LIMIT = "the limit"
_FAR = number(2**20)


class Limit(NamedTuple):
    """An anchor that x only tends to: from `start` on, g(x) ≥ -`error`, which tends to 0."""

    start: Term
    error: Term  # In the variable _X.
    upwards: bool


_X = variable(("x",))
_LIMITS = (
    Limit(_FAR, _X ** Fraction(-1, 2), upwards=True),
    Limit(-_FAR, (-_X) ** Fraction(-1, 2), upwards=False),
    Limit(ONE / _FAR, _X**HALF, upwards=False),
)
_TO_ZERO = _LIMITS[2]


class Route(NamedTuple):
    g: Term  # It has the sign of the goal's gap, wherever the hypotheses hold.
    name: Any
    anchor: Term | Limit
    is_tight: bool


def by_monotonicity(
    problem: Problem, search: Search, budget: Budget, provers: tuple[Prover, Prover], tries: int
) -> Proof | None:
    """The second prover takes the premises about limits, and the first takes the others."""
    if problem.facts[-1].op not in ("lt", "le") or not search.misses:
        return None
    if len(list(problem.facts[-1].walk())) > LARGEST_TERM:
        return None
    with precision(256):
        routes = _Routes(problem, search, budget).best(tries)
    for route in routes:
        share, proof = budget.share(0.9 if route is routes[-1] else 0.6), Proof(rules=frozenset([RULE]))
        for label, premise in _premises(problem, route):
            step = provers[label == _AT_LIMIT](premise, share)
            if not isinstance(step, Proof):
                break
            proof += step.named(label)
        else:
            return proof
    return None


def _premises(problem: Problem, route: Route) -> Iterator[tuple[str, Problem]]:
    """Problems that must have no solution, each with its label."""
    g, name, anchor, is_tight = route
    x, given, is_strict = variable(name), problem.hypotheses, problem.facts[-1].op == "le"
    yield from _breaking("continuity", given, continuous(g, name))
    if isinstance(anchor, Limit):
        floor = [compare("gt", x)] * (anchor is _TO_ZERO)
        ways = [
            (
                _beside(problem, x, "gt" if anchor.upwards else "lt").plus(*floor),
                "le" if anchor.upwards else "ge",
            )
        ]
        far = ways[0][0].plus(compare("gt" if anchor.upwards else "lt", x, anchor.start))
        yield from _breaking(_AT_LIMIT, given, *floor)
        yield from _breaking(
            _AT_LIMIT, far, continuous(g, name), compare("ge", g, -anchor.error.replace({_X: x}))
        )
    else:
        ways = [
            (_beside(problem, x, "lt").plus(compare("gt", x, anchor)), "ge"),
            (_beside(problem, x, "gt").plus(compare("lt", x, anchor)), "le"),
        ]
        there = compare("gt" if is_strict and not is_tight else "ge", g.replace({x: anchor}))
        apart = [compare("ne", x, anchor)] * (is_strict and is_tight)
        defined = connect("and", [*conditions(anchor), continuous(g, name).replace({x: anchor})])
        yield from _breaking(f"at {x} = {anchor}", given, defined, there, *apart)
    for way, sign in ways:
        with precision(96):
            if any(map(Ranges.under(way).shows, map(negation, way.facts))):
                continue
        yield from _breaking("differentiability", way, differentiable(g, name))
        smooth = differentiable(g, name)
        way = replace(way.plus(smooth), implied=frozenset(smooth.parts("and")) - set(way.facts))
        with precision(96):
            algebra = Algebra(Ranges.under(way))
            slope = algebra.term(essential(algebra, algebra.lower(derivative(g, name))))
        sign = sign[0] + "t" if is_strict and is_tight else sign
        yield f"the derivative in {x}", way.plus(negation(compare(sign, slope)))


def _breaking(label: str, region: Problem, *claims: Term) -> Iterator[tuple[str, Problem]]:
    for claim in (part for formula in claims for part in formula.parts("and")):
        with precision(96):
            is_shown = Ranges.under(region).shows(claim)
        if not is_shown:
            yield label, region.plus(negation(claim))
        region = region.plus(claim)


def _beside(problem: Problem, x: Term, op: str) -> Problem:
    """A region that has every real x below (`lt`) or above (`gt`) one that meets the hypotheses."""
    facts = problem.hypotheses.facts
    bounds = [
        f
        for f in facts
        if f.op in ("lt", "le") and x in f.args and x.value not in f.args[f.args[0] == x].names
    ]
    plain = Problem((*(f for f in facts if x.value not in f.names), *bounds), problem.integers)
    with precision(96):
        ranges = Ranges.under(plain)
        others = [
            f
            for f in facts
            if f not in plain.facts and f not in (*conditions(problem.facts[-1]), *problem.implied)
        ]
        is_plain = all(map(ranges.shows, others))
    integers = problem.integers - {x.value}
    if not is_plain:  # The old x stays, under a new name.
        end = variable(next(new for k in count(1) if (new := (x.value, k)) not in problem.names))
        integers |= {end.value} if x.value in problem.integers else set()
        return Problem(problem.hypotheses.replace({x: end}).facts, integers).plus(compare(op, x, end))
    lows, highs = ([f for f in bounds if f.args[side] == x] for side in (1, 0))
    spans = [
        compare("le" if low.op == high.op == "le" else "lt", low.args[0], high.args[1])
        for low in lows
        for high in highs
        if low.args[0].names or high.args[1].names
    ]
    kept = [compare("lt", *bound.args) for bound in (highs if op == "lt" else lows)]
    return Problem(tuple(f for f in plain.facts if f not in bounds), integers).plus(*spans, *kept)


class _Routes:
    """Picks the routes that look right at sample points, and whose derivatives look simplest."""

    def __init__(self, problem: Problem, search: Search, budget: Budget) -> None:
        self.problem, self.sampler, self.budget = problem, search.sampler, budget
        self.ranges = Ranges.under(self.problem.hypotheses)
        self.algebra = Algebra(self.ranges)
        recipes = [recipe for _, recipe in search.misses]
        self.points = []
        for recipe in recipes[:: 1 + len(recipes) // 40]:
            point = {name: _value(variable(name), recipe) for name in recipe}
            if all(abs(value) < 1e9 for value in point.values()):
                self.points.append(point)

    def best(self, tries: int) -> list[Route]:
        ranked: dict[object, tuple[float, int, Route]] = {}
        for g in self._forms():
            for name in g.names[:4]:
                if is_smooth(g, name) and self.budget:
                    slope = essential(self.algebra, self.algebra.lower(derivative(g, name)))
                    hardness = _hardness(slope, name) + len(slope) / 20
                    for anchor in self._anchors(g, name, slope):
                        self.budget.spend(1)
                        if self._looks_right(g, name, anchor):
                            is_tight = isinstance(anchor, Limit) or self._vanishes(
                                g.substitute({name: anchor})
                            )
                            cost = hardness + 2.5 * (not is_tight) + 1.5 * isinstance(anchor, Limit)
                            cost += 0 if isinstance(anchor, Limit) else min(len(str(anchor)), 200) / 30
                            ranked.setdefault(
                                (name, anchor, slope), (cost, len(ranked), Route(g, name, anchor, is_tight))
                            )
        return [route for *_, route in sorted(ranked.values())[:tries]]

    def _forms(self) -> list[Term]:
        """Terms with the sign of the gap. In some a logarithm stands alone, so the derivative has none."""
        left, right = self.problem.facts[-1].args
        algebra = self.algebra
        gap = algebra.lower(left - right)
        cleared = numerator(algebra, gap)
        if len(cleared) > LARGEST_TERM // 2 or len(cleared.atoms) > 24:
            return []
        polys = [gap, cleared]
        for atom in cleared.atoms:
            if atom.kind in ("log", "Q", "exp") and not atom.constant:
                powers = sorted({dict(key).get(atom, 0) for key, _ in cleared})
                factor = Poly(
                    (tuple(item for item in key if item[0] != atom or atom.kind == "exp"), c)
                    for key, c in cleared
                    if dict(key).get(atom, 0) == powers[-1]
                )
                for divisor in (factor, -factor):
                    if self.ranges.of(algebra.term(divisor)).positive:
                        polys.append(algebra.divide(cleared, divisor))
        for fact in self.problem.hypotheses.facts:
            if fact.op == "lt" and fact.args[0] == ZERO and len(divisor := algebra.lower(fact.args[1])) > 1:
                polys.append(algebra.divide(cleared, divisor))
        halves = [Poly((key, abs(c)) for key, c in cleared if c * sign > 0) for sign in (1, -1)]
        for a, b in ((left, right), tuple(map(algebra.term, halves))):
            is_exponential = any(part.op in ("exp", "pow") for part in (a - b).walk())
            if is_exponential and self.ranges.of(a).positive and self.ranges.of(b).positive:
                polys.append(algebra.lower(apply("log", a) - apply("log", b)))
        return list(dict.fromkeys(map(algebra.term, polys)))[:10]

    def _anchors(self, g: Term, name: Any, slope: Poly) -> list[Term | Limit]:
        found = [ZERO, ONE, *(variable(other) for other in g.names if other != name)]
        found += [root for root, needs, _ in self.sampler.boundaries[name] if needs <= set(g.names) - {name}]
        span = self.ranges.of(variable(name))
        if span.bounded and 1e-30 < abs(centre := (span.low + span.high) / 2) < 1e30:
            found.append(number(fraction(centre).limit_denominator(64)))
        found += roots(self.algebra.term(slope), ZERO, name, self.algebra)
        left, right = self.problem.facts[-1].args
        for part in (left - right).walk():
            if part.op in ("log", "exp") and name in part.names:
                found += roots(part.args[0], ONE if part.op == "log" else ZERO, name, self.algebra)
        distinct = {self.algebra.lower(anchor): anchor for anchor in reversed(found[:16])}
        return [*(a for a in map(self.algebra.term, reversed(distinct)) if name not in a.names), *_LIMITS]

    def _vanishes(self, term: Term) -> bool:
        return all(abs(_value(term, point)) < 1e-50 for point in self.points[:12])

    def _looks_right(self, g: Term, name: Any, anchor: Term | Limit) -> bool:
        slope = derivative(g, name)
        for point in self.points:
            x = point[name]
            if isinstance(anchor, Limit):
                target = _value(anchor.start, {}) * (1 if anchor is _TO_ZERO else 1 + abs(x))
                target = target * x if anchor is _TO_ZERO else target
                floor = -_value(anchor.error, {_X.value: target})
                way = [x + (target - x) * share for share in (2**-30, 2**-22, 2**-18, 0.5, 0.999)]
            else:
                target, floor = _value(anchor, point), arb(0)
                way = [target + (x - target) * share for share in (0.01, 0.5, 0.99)]
            there = _value(g, point | {name: target})
            if not floor.is_finite() or there.is_nan() or there < floor or (floor < 0 and there > -floor):
                return False
            if any(_value(slope, point | {name: y}) * (x - target) < 0 for y in way):
                return False
        return True


def _value(term: Term, point: dict[Any, Any]) -> Number:
    """NaN where the term has no value, and a ball that holds every number where that is unclear."""
    try:
        value = arb(Estimate(point).value(term))
    except NoValue:
        return arb.nan()
    except TooCoarse:
        return arb(0, arb.pos_inf())
    return arb(0, arb.pos_inf()) if value.is_nan() else value


def _hardness(poly: Poly, name: Any) -> float:
    weights = {"log": 2.0, "exp": 1.5, "Q": 3.0}
    parts = {part for atom in poly.atoms for part in atom.term.walk() if name in part.names}
    return (
        sum(weights.get(part.op, 0.125) for part in parts)
        + sum(e < 1 for key, _ in poly for _, e in key) / 10
    )
