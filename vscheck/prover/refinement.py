"""Shows that a problem has no solution, by telling the solver more each time it finds a spurious one."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import combinations, islice
from typing import Any, NamedTuple

from flint import arb, fmpq

from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import Number, gaussian_tail, nearest_below, precision
from vscheck.expressions.logic import rational_value
from vscheck.prover import axioms
from vscheck.prover.algebra import Algebra, Pair
from vscheck.prover.points import enclose
from vscheck.prover.polynomials import Formula, Poly, above, both, same_sign
from vscheck.prover.products import linearised
from vscheck.prover.proofs import Budget, Outcome, Proof, Solution
from vscheck.prover.ranges import Ranges
from vscheck.prover.results import Obligation
from vscheck.prover.smtlib import Model, Script, Unknown
from vscheck.prover.solvers import Answer, ask

WORK_PER_UNIT = 2000  # z3's steps in a unit of the budget.
WORK_PER_CHARACTER = 1  # What it needs merely to read and simplify a script.
AXIOMS_A_ROUND = 6
MOST_PAIRS = 24
FEW_UNKNOWNS = 10  # Up to here, z3's complete method is also its fastest.


class Plan(NamedTuple):
    """Each round adds broken axioms from the first of the `families` that has any."""

    families: tuple[str, ...]
    rounds: int
    attempts: tuple[tuple[str, int], ...]  # z3's methods, each with its limit of work.
    monomials: bool = False  # Whether each monomial is put in log space.


_LIGHT = (("nlsat", 60_000), ("nlsat-written", 30_000), ("nlsat-shuffled", 30_000))
_HEAVY = (*_LIGHT, ("default", 200_000), ("nlsat", 1_000_000))
_IN_INTEGERS = (("smt", 8_000), ("nlsat", 15_000))
_LINEARISED = (("smt", 4_000),)
_LINEAR = (("smt", 40_000),)
QUICK = Plan(("order", "tangents", "curvature", "constants"), 5, _LIGHT)
CONVEX = Plan(("order", "tangents", "products", "convexity", "curvature", "growth", "constants"), 14, _LIGHT)
NUMERIC = Plan(("order", "growth", "numbers", "constants"), 24, _LIGHT)
LOG_SPACE = Plan(("order", "tangents", "convexity", "ratios"), 14, _LIGHT, monomials=True)
PATIENT = CONVEX._replace(attempts=_HEAVY)


def refine(
    problem: Problem,
    plan: Plan,
    budget: Budget,
    check: Callable[[list[dict[Any, Number]]], Solution | None] | None = None,
) -> Outcome:
    """`check` is shown the points that each model suggests, and ends the search if it returns a solution."""
    with precision(192):
        state = _Abstraction(problem, plan)
    asked_in_integers = False
    for _ in range(plan.rounds):
        if not budget:
            break
        smtlib = state.text()
        is_large = len(state.script.unknowns) > FEW_UNKNOWNS or "QF_LRA" in smtlib
        answer = _solve(smtlib, _LINEARISED * is_large + plan.attempts[:1], budget)
        if answer.status == "unknown" and budget:
            linear = linearised(state.script, state.bounds())
            if linear and _solve(linear, _LINEAR, budget).status == "unsat":
                return Proof((Obligation("", linear),))
            answer = _solve(smtlib, plan.attempts[1:], budget)
        if answer.status == "sat":
            with precision(192):
                model = Model(state.script, answer.model)
                is_fractional = any(
                    model.power(a, 1) != model.power(a, 1).floor() for a in state.script.exponents if a.whole
                )
            if is_fractional and not asked_in_integers:
                asked_in_integers = True
                in_integers = state.text(integers=True)
                if (second := _solve(in_integers, _IN_INTEGERS, budget)).status != "unknown":
                    smtlib, answer = in_integers, second
        if answer.status != "sat":
            return Proof((Obligation("", smtlib),)) if answer.status == "unsat" else None
        with precision(192):
            model = Model(state.script, answer.model)
            if check and (solution := check(state.points(model))) is not None:
                return solution
            if not state.improve(model):
                break
    return None


def _solve(smtlib: str, attempts: tuple[tuple[str, int], ...], budget: Budget) -> Answer:
    for method, work in attempts:
        reading = len(smtlib) * WORK_PER_CHARACTER
        answer = ask("z3", smtlib, method, work + reading, seconds=1 + work / 200_000)
        budget.spend(3 + len(smtlib) / 1000 + answer.work / WORK_PER_UNIT)
        if answer.status != "unknown" or not budget:
            break
    return answer


class _Abstraction:
    """The problem in polynomials, with the axioms that have been needed so far."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.plan, self.script, self.bits, self.round = plan, Script(), 20, 0
        logs = [
            part
            for part in problem.formula.walk()
            if part.op in ("log", "exp") or (part.op == "pow" and not _is_simple_power(part.args[1]))
        ]
        # A lone logarithm has no law to obey, and is cheaper as one unknown.
        self.algebra = Algebra(Ranges.under(problem), problem.integers, len(logs) > 1 or plan is not QUICK)
        facts = [self.algebra.formula(fact) for fact in problem.facts]
        self.script.defines_constants = not self.algebra.tails
        for fact in facts:
            self.script.add(fact)
        for comparison in both(*facts).comparisons():
            self._take_logs(comparison.poly)
        for atom in list(self.script.exponents) if plan.monomials else ():
            if atom.kind == "log" and len(atom.argument) > 1:  # A sum is at most k times its largest part.
                for size in _positive_parts(atom.argument):
                    self._relate(size * len(atom.argument))
        self._told: set[object] = set()
        self._tell_basics()

    def _take_logs(self, poly: Poly) -> None:
        """A comparison of two monomials is linear in the logarithms of their atoms."""
        sizes = _positive_parts(poly)
        if len(sizes) == len(poly) == 2:
            is_exponential = any(
                not atom.constant and (atom.kind == "exp" or e.denominator > 4 or e > 10)
                for key, _ in poly.cleared()
                for atom, e in key
            )
            if self.plan.monomials or (is_exponential and self.algebra.split_logs):
                u = self.algebra.log(sizes[0]) - self.algebra.log(sizes[1])
                self.script.add(axioms.sign(Pair(u, *sizes)))
        elif self.plan.monomials:
            for size in sizes:
                self._relate(size * (1 / size.content))

    def _relate(self, value: Poly) -> None:
        self.algebra.note(self.algebra.log(value), value)

    def _tell_basics(self) -> None:
        """What is told of each new atom without waiting for a model."""
        while True:
            self.script.choose_unknowns()
            formulas = []
            for atom, exponent in self.script.unknowns:
                power = Poly.product([(atom, exponent)])
                if exponent != 1 and not atom.constant and power not in self._told:
                    self._told.add(power)
                    is_root = self.script.is_root(atom, exponent)
                    if atom.positive and (not is_root or self._has_log(atom)):
                        self._relate(power)
                    elif not is_root:
                        size = Poly.of(atom) ** (1 if atom.nonnegative or exponent % 2 else 2)
                        formulas += [same_sign(power, size), same_sign(power - 1, size - 1)]
            for pair in self.algebra.pairs.values():
                if pair not in self._told:
                    self._told.add(pair)
                    formulas += [] if pair.u.constant else [axioms.sign(pair), above(pair.top)]
            for x, q in self.algebra.tails.items():
                formulas += [axioms.tail_order(x, q, Poly(), Poly.of(Fraction(1, 2))), above(1, q)]
            if not sum(map(self.script.add, formulas)):
                return

    def _has_log(self, atom: Any) -> bool:
        inside = atom.argument if atom.kind == "base" else Poly.of(atom)
        return atom.kind == "exp" or ("log", inside) in self.algebra.atoms

    def text(self, integers: bool = False) -> str:
        return self.script.text(integers, self.bounds())

    def bounds(self) -> dict[Unknown, tuple[Any, Any]]:
        """Rationals either side of each constant."""
        bounds = {}
        for atom, exponent in self.script.unknowns:
            if atom.constant and (value := enclose(atom.term**exponent, {}, self.bits + 44)) is not None:
                with precision(self.bits + 64):
                    bounds[atom, exponent] = axioms.rounded(value, self.bits)
        return bounds

    def points(self, model: Model) -> list[dict[Any, Number]]:
        """The model's variables; and the same, as its logarithms and exponentials would have them."""
        atoms = self.script.exponents
        plain = {atom.term.value: model.power(atom, 1) for atom in atoms if atom.kind == "var"}
        implied = {}
        for atom in atoms:
            if atom.kind == "log" and atom.term.args[0].op == "var":
                implied[atom.term.args[0].value] = arb(model.power(atom, 1)).exp()
        return [plain, plain | implied] if implied else [plain]

    def improve(self, model: Model) -> bool:
        """Add axioms that the model breaks. False if there are none."""
        self.round += 1
        added = self._add_broken(self._integers(model), model)
        for family in self.plan.families:
            if family == "constants":
                facts = (fact for atom in list(self.script.exponents) for fact in atom.facts)
                added += self._add_broken(facts, model) or self._sharpen_constants()
            else:
                added += self._add_broken(getattr(self, f"_{family}")(model), model)
            if added and family not in ("order", "growth"):
                break
        if self.round % 8 == 0:
            self._sharpen_constants()
        self._tell_basics()
        return added > 0

    def _add_broken(self, candidates: Iterable[Formula], model: Model) -> int:
        broken = (formula for formula in candidates if model.violates(formula) and self.script.add(formula))
        return len(list(islice(broken, AXIOMS_A_ROUND)))

    def _sharpen_constants(self) -> bool:
        if self.bits > 1000 or not any(atom.constant for atom in self.script.exponents):
            return False
        self.bits *= 3
        return True

    def _pairs(self) -> list[Pair]:
        return list(self.algebra.pairs.values())[-MOST_PAIRS:]  # The goal's come last.

    def _both_ways(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            if not pair.u.constant:
                yield from (pair, pair.inverse())

    def _quotients(self) -> Iterator[Pair]:
        for a, b in combinations(reversed(self._pairs()), 2):
            yield from (a.times(b.inverse()), a.times(b))

    def _tails(self) -> Iterator[tuple[Poly, Poly]]:
        for x, q in list(self.algebra.tails.items()):
            yield from ((x, q), (-x, 1 - q))

    def _integers(self, model: Model) -> Iterator[Formula]:
        whole = [Poly.of(atom) for atom in self.script.exponents if atom.whole][:8]
        for poly in [*whole, *(a + b * s for a, b in combinations(whole, 2) for s in (-1, 1))]:
            if isinstance(value := model.value(poly), fmpq):
                yield axioms.integer_gap(poly, fmpq(value.floor()))

    def _order(self, model: Model) -> Iterator[Formula]:
        for (x, q), (y, r) in combinations(self._tails(), 2):
            yield axioms.tail_order(x, q, y, r)
        yield from (axioms.sign(pair) for pair in self._quotients() if not pair.u.constant)

    def _products(self, model: Model) -> Iterator[Formula]:
        pairs = self._pairs()[-8:]
        for index, first in enumerate(pairs):
            for second in pairs[index:]:
                others = (third for third in pairs if third not in (first, second))
                for pair in (first.times(second).times(third.inverse()) for third in others):
                    if not pair.u.constant and len(pair.top) + len(pair.bottom) > 2:
                        yield axioms.sign(pair)

    def _tangents(self, model: Model) -> Iterator[Formula]:
        yield from map(axioms.tangent, self._both_ways(self._pairs()))
        yield from self._tail_bounds(model, 3)

    def _convexity(self, model: Model) -> Iterator[Formula]:
        yield from map(axioms.tangent, self._both_ways(self._quotients()))
        if self.algebra.tails:
            peak = self.algebra.density(Poly())
            for (x, q), (y, r) in combinations(self._tails(), 2):
                yield from (axioms.tail_slope(x, q, y, r, peak), axioms.tail_slope(y, r, x, q, peak))

    def _curvature(self, model: Model) -> Iterator[Formula]:
        for pair in self._both_ways(self._pairs()):
            yield from axioms.curvature(pair)
        yield from self._tail_bounds(model, 7)

    def _tail_bounds(self, model: Model, count: int) -> Iterator[Formula]:
        for x, q in self._tails():
            if not x.constant and model.value(x) > 0:
                gaussian, peak = self.algebra.exp(x * x * Fraction(-1, 2)), self.algebra.density(Poly())
                for bound in islice(axioms.tail_bounds(x, q, gaussian * peak, peak, gaussian), count):
                    model.complete(bound)
                    yield bound

    def _growth(self, model: Model) -> Iterator[Formula]:
        for pair in self._both_ways(self._pairs()):
            if model.value(pair.u) > 1:
                bounds = (axioms.growth(pair, k) for k in range(1, 13 if len(pair.u) == 1 else 4))
                yield from islice(filter(model.violates, bounds), 1)

    def _numbers(self, model: Model) -> Iterator[Formula]:
        for pair in self._pairs():
            yield from self._cut(pair, model)
        for x, q in self.algebra.tails.items():
            at, error = model.value(x), model.value(q) - gaussian_tail(model.value(x))
            for bits in (3, 6, 12, 24) if not x.constant else ():
                c = axioms.rounded(at, bits)[0 if error > 0 else 1]
                if c is not None and model.violates(cut := axioms.tail_at(x, q, c, bits + 12)):
                    yield cut
                    break
        yield from self._tail_bounds(model, 3)

    def _ratios(self, model: Model) -> Iterator[Formula]:
        for pair in (*self._pairs(), *self._quotients()):
            yield from self._cut(pair, model)

    def _cut(self, pair: Pair, model: Model) -> Iterator[Formula]:
        """Tangents or chords, at short numbers, that part the model's point from the graph of exp."""
        top, bottom = model.value(pair.top), model.value(pair.bottom)
        if pair.u.constant or not (top > 0 and bottom > 0):
            return
        u, logarithm = arb(model.value(pair.u)), (arb(top) / bottom).log()
        # The side that the problem names is exact, and the other is to be bounded there.
        is_log = all(atom.kind == "log" or atom.constant for atom in pair.u.atoms)
        for centre in (logarithm, u) if is_log else (u, logarithm):
            if not abs(centre) < 2000:
                centre = arb(2000 if centre > 0 else -2000)
            for bits in (1, 3, 5, 8, 12, 18, 30):
                step = fmpq(1, 2**bits)
                a = nearest_below(centre / step) * step
                if logarithm < u:
                    cuts = [axioms.tangent_at(pair, c, 2 * bits + 8) for c in (a, a + step)]
                else:
                    cuts = [
                        axioms.chord(pair, a, a + step, 2 * bits + 8),
                        axioms.tangent_at(pair.inverse(), -a, 2 * bits + 8),
                    ]
                if abs(u - logarithm) * 4 > step * step and any(map(model.violates, cuts)):
                    yield both(*cuts)
                    return


def _positive_parts(poly: Poly) -> list[Poly]:
    return [Poly([(key, abs(c))]) for key, c in poly if all(atom.positive for atom, _ in key)]


def _is_simple_power(exponent: Any) -> bool:
    power = rational_value(exponent)
    return power is not None and power.q <= 4 and abs(power) <= 10
