"""Hands what is left of a problem to the later methods or to the scalar prover, without needless facts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from vscheck.checker.arithmetic.algebra import Algebra
from vscheck.checker.arithmetic.derivatives import derivative, is_smooth
from vscheck.checker.certificate import Certificate
from vscheck.checker.hints import is_scalar_operator
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, ONE, QUANTIFIERS, ZERO, Term, join, variable
from vscheck.prover.attempts import Reduction, Resolution, WorkBudget
from vscheck.prover.layers import Rest
from vscheck.prover.methods.cases import by_enclosure
from vscheck.prover.methods.monotonicity import by_monotonicity
from vscheck.prover.methods.refinement import QUICK, Plan, refine
from vscheck.prover.search.rearrange import roots
from vscheck.prover.search.solutions import SolutionSearch
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.shapes import is_term, outside, ranges_of, shows
from vscheck.prover.strategy import prove, solve
from vscheck.prover.vectors.workbench import is_square_norm

_ONCE = QUICK._replace(rounds=1)


class Finisher:
    """Rules out problems without induction, and remembers what it has found."""

    def __init__(self, rest: Rest) -> None:
        self.rest = rest
        self._plain: dict[Problem, Certificate | None] = {}
        self._forms: dict[tuple[Problem, bool], Reduction] = {}
        self._solved: dict[Problem, bool] = {}
        self._failed: set[Problem] = set()

    def close(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        """A certificate that the problem has no solution."""
        for form in self.forms(problem, budget):
            if found := closing.by_clash(form.problem):
                return form.closed(found)
            if budget and (found := self._finish(form.problem, budget)):
                return form.closed(found)
        return None

    def is_hopeless(self, problem: Problem, budget: WorkBudget) -> bool:
        """Whether a short search solves all that `close` would try to rule out."""
        return all(
            not has_other_layers(form.problem) and self._is_solved(_named(form.problem).problem, budget)
            for form in self.forms(problem, budget)
        )

    def forms(self, problem: Problem, budget: WorkBudget) -> Iterator[Reduction]:
        """The problem with the instances that it plainly needs, and then with more."""
        yield (first := self._form(problem, budget, eager=False))
        if any(part.op in BINDERS for part in outside(problem.formula)):
            second = self._form(problem, budget, eager=True)
            yield from [second] * (set(second.problem.facts) != set(first.problem.facts))

    def _form(self, problem: Problem, budget: WorkBudget, eager: bool) -> Reduction:
        if (problem, eager) not in self._forms:
            reduction = closing.prepared(closing.opened(problem), budget, eager)
            reduction = closing.with_signs(reduction, lambda term: self._plainly(term, budget))
            self._forms[problem, eager] = closing.with_common_powers(reduction)
        return self._forms[problem, eager]

    def _plainly(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        """A proof with little work, for the sign of a term."""
        # Only a `for_all` can speak of the term at a fresh index, so the facts about other terms are dropped.
        facts = (f for f in problem.facts[:-1] if f.op == "for_all" or not _has_indexed(f, problem))
        kept = Reduction(problem).keeping((*facts, *problem.facts[-1:]))
        if kept.problem not in self._plain:
            form = self._form(kept.problem, budget, eager=False)
            named = _named(form.problem)
            result: Resolution = by_enclosure(named.problem) if named.problem.facts else {}
            if result is None and not self._is_solved(named.problem, budget, 8):
                result = refine(named.problem, QUICK, budget.share(0.2, 40))
            found = named.closed(result) if isinstance(result, Certificate) else None
            if found is None and has_other_layers(form.problem):
                found = self._by_rest(form.problem, budget.share(0.1, 30))
            self._plain[kept.problem] = found and form.closed(found)
        proof = self._plain[kept.problem]
        return proof and kept.closed(proof)

    def _by_rest(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        kept = Reduction(problem).keeping(tuple(f for f in problem.facts if f.op not in QUANTIFIERS))
        found = self.rest(kept.problem, budget) if kept.problem.facts else None
        return found and kept.closed(found)

    def _is_solved(self, problem: Problem, budget: WorkBudget, samples: int = 12) -> bool:
        """Whether a few samples, or the solver's first model, meet the facts."""
        if problem not in self._solved:
            found: Resolution = by_enclosure(problem) if problem.facts else {}
            if found is None:
                search = SolutionSearch(problem, WorkBudget(30, budget))
                found = search.sample(samples)
                found = (
                    refine(problem, _ONCE, WorkBudget(40, budget), search.near) if found is None else found
                )
            self._solved[problem] = isinstance(found, dict)
        return self._solved[problem]

    def _finish(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        if has_other_layers(problem):
            # Powers mostly come from a recurrence, which may be one of numbers such as E‖x(t)‖².
            return _by_named_terms(problem, budget) or self._by_rest(problem, budget.share(0.7))
        named = _named(problem)
        if not named.problem.facts or self._solved.get(named.problem):
            return None
        if found := by_enclosure(named.problem) or _by_algebra(named.problem, budget):
            return named.closed(found)
        if closing.whole_powers(problem) and (found := _by_named_terms(problem, budget)):
            return found
        plain = _inside_logarithms(named.problem)
        if plain.steps and (found := _by_algebra(plain.problem, budget, QUICK)):
            return named.closed(plain.closed(found))
        found = self._scalar(named.problem, budget)
        return found and named.closed(found)

    def _scalar(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        if problem in self._failed or self._is_solved(problem, budget):
            return None
        found = self._at_the_bounds(problem, budget.share(0.6)) or solve(problem, budget.share(0.8))
        if not isinstance(found, Certificate):
            self._failed.add(problem)
            self._solved[problem] = found is not None
            return None
        return found

    def _at_the_bounds(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        """Proves the goal with a bound in place of a sum or a term, which leaves fewer variables."""
        for x, bound, lemma in islice(_eliminations(problem), 4):
            first, second = (each.problem for each in premises(problem, "cases", (lemma,)))
            kept = _relevant(Reduction(first).keeping(tuple(f for f in first.facts if x not in f.names)))
            if not budget or self._is_solved(kept.problem, budget):
                continue
            if isinstance(joined := refine(second, QUICK, budget.share(0.3, 150)), Certificate):
                proof = (
                    _by_algebra(kept.problem, budget)
                    or self._by_secant(kept.problem, bound, budget.share(0.4))
                    or self._scalar(kept.problem, budget)
                )
                return proof and Certificate("cases", (lemma,), (kept.closed(proof), joined))
        return None

    def _by_secant(self, problem: Problem, bound: Term, budget: WorkBudget) -> Certificate | None:
        """Proves the goal with a slope in place of the growth of a bound from k to k + 1."""
        goal, between = problem.facts[-1], problem.fresh("ξ", bound)
        curved = [
            p for p in bound.walk() if p.op in ("log", "exp") or (p.op == "pow" and p.args[1].op != "num")
        ]
        counters = [
            name for name in join("add", curved).names if name in problem.integers and name in goal.names
        ]
        for k in (variable(name) for name in counters if is_smooth(bound, name)):
            slope = derivative(bound.replace({k: between}), between.value)
            nothing, gap = bound.replace({k: k + 1}) - bound - slope, goal.args[0] - goal.args[1]
            rough, given = (each.problem for each in premises(problem, "secant", (bound, k, between)))
            simpler = min(
                (_simplified(gap + nothing * sign, given) for sign in (1, -1)), key=lambda t: len(str(t))
            )
            lemma = compare("ge" if goal.op == "lt" else "gt", simpler)
            first, second = (each.problem for each in premises(given, "cases", (lemma,)))
            facts = (f for f in first.facts if f != goal and not (f.op == "eq" and between.value in f.names))
            kept = _relevant(Reduction(first).keeping(tuple(facts)))
            if not self._is_solved(kept.problem, budget) and (joined := _by_algebra(second, budget)):
                smooth = prove(rough, budget.share(0.7))
                proof = _by_slope(kept.problem, budget.share(0.6)) or prove(kept.problem, budget.share(0.7))
                if smooth and proof:
                    lemma_step = Certificate("cases", (lemma,), (kept.closed(proof), joined))
                    return Certificate("secant", (bound, k, between), (smooth, lemma_step))
        return None


def _simplified(term: Term, problem: Problem) -> Term:
    with precision(96):
        algebra = Algebra(ranges_of(problem), problem.integers)
        return algebra.term(algebra.lower(term))


def _by_slope(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """By one derivative. This is the integral test: a monotone term is extreme at an end of its step."""
    search = SolutionSearch(problem, budget)
    search.sample(16)

    def premise(each: Problem, share: WorkBudget, implied: frozenset[Term]) -> Certificate | None:
        return by_enclosure(each) or prove(each, share)

    return by_monotonicity(problem, frozenset(), search, budget, (premise, premise), 1)


def _by_named_terms(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """As variables, whole powers and means often leave a polynomial problem."""
    if not closing.whole_powers(problem) and all(
        p.op not in EXPECTATIONS for p in outside(problem.facts[-1])
    ):
        return None
    opaque = _named(problem, powers=True)
    found = _by_algebra(opaque.problem, budget) if opaque.problem.facts else None
    return found and opaque.closed(found)


def _inside_logarithms(problem: Problem) -> Reduction:
    """With log W(k + 1) in terms of W(k), so that the laws of logarithms see a product."""
    known, parts = Reduction(problem), problem.formula.walk()
    logged = {part.args[0].value for part in parts if part.op == "log" and part.args[0].op == "var"}
    rules = {
        fact.args[0].value: (place, fact.args[1].names)
        for place, fact in enumerate(problem.facts[:-1])
        if fact.op == "eq" and fact.args[0].op == "var" and fact.args[0].value not in fact.args[1].names
    }
    made: list[Any] = []  # From what a logarithm has, in the order of their making.
    for _ in rules if not logged.isdisjoint(problem.facts[-1].names) else ():
        made += [x for x, (_, names) in rules.items() if x not in made and {*logged, *made} & {*names}]
    for name in [*reversed(made), *made]:
        if name in known.problem.facts[-1].names:
            known = known.then("rewrite", rules[name][0], False)
    return _relevant(known) if known.steps else known


def _by_algebra(problem: Problem, budget: WorkBudget, plan: Plan = _ONCE) -> Certificate | None:
    found = refine(problem, plan, budget.share(0.3 if plan is _ONCE else 0.7, 60))
    return found if isinstance(found, Certificate) else None


def _eliminations(problem: Problem) -> Iterator[tuple[Any, Term, Term]]:
    """A named sum or term, with the claim that results if it is at a bound that another fact gives."""
    goal = problem.facts[-1]
    if goal.op not in ("lt", "le"):
        return
    named = [name for name in goal.names if "(" in str(name)]
    named.sort(key=lambda name: -len(name))  # An outer sum comes before those in its terms.
    for x, fact in product(named, reversed(problem.facts[:-1])):
        if fact.op not in ("lt", "le", "eq") or x not in fact.names or len(fact.names) == 1:
            continue
        with precision(96):
            bounds = roots(fact.args[0], fact.args[1], x, Algebra(ranges_of(problem), problem.integers))
        if len(bounds) != 1:
            continue
        low, high = goal.substitute({x: bounds[0]}).args
        gap = _simplified(low - high, problem)
        is_simpler = len(gap.names) < len((low - high).names) or len(str(gap)) < len(str(low - high)) / 2
        yield (
            x,
            bounds[0],
            compare("ge" if goal.op == "lt" else "gt", *((gap, ZERO) if is_simpler else (low, high))),
        )


def has_other_layers(problem: Problem) -> bool:
    """Whether expectations occur outside the binders, or vectors, unless as squared lengths of terms."""
    parts = outside(problem.formula)
    squares = (p for p in parts if is_square_norm(p) and is_term(p.args[0].args[0], problem))
    return any(
        problem.declared.is_vector(part)
        or not (part.op in BINDERS or is_term(part, problem) or is_scalar_operator(part.op))
        for part in outside(problem.formula.replace(dict.fromkeys(squares, ONE)))
    )


def _has_indexed(fact: Term, problem: Problem) -> bool:
    return any(
        part.op in BINDERS or (is_term(part, problem) and part.args[0].names) for part in outside(fact)
    )


def _named(problem: Problem, powers: bool = False) -> Reduction:
    """The scalar problem. With `powers`, whole powers become variables, of which only the size is known."""
    reduction, opaque = Reduction(problem), closing.whole_powers(problem) if powers else []
    for power in opaque:
        for size in (
            compare("gt", power),
            compare("ge", power),
            compare("le", power, ONE),
            compare("ge", power, ONE),
        ):
            if shows(problem, size):
                reduction = closing.attempt(reduction, "cases", size) or reduction
    return _relevant(reduction.then("name", *opaque))


def _relevant(reduction: Reduction) -> Reduction:
    """Without the facts that a variable outside the goal meets by being large, or by being small."""
    facts = list(reduction.problem.facts)
    facts = [f for f in facts[:-1] if f.op != "le" or Term("lt", f.args) not in facts] + facts[-1:]
    while facts:
        leanings: dict[Any, list[int]] = defaultdict(list)
        for fact in facts[:-1]:
            for name in (name for name in fact.names if name not in facts[-1].names):
                leanings[name].append(_leaning(fact, name))
        free = {
            name for name, each in leanings.items() if set(each) - {2} in ({1}, {-1}, set()) or each == [3]
        }
        if not free:
            break
        facts = [fact for fact in facts if free.isdisjoint(fact.names)]
    return reduction.keeping(tuple(facts))


def _leaning(term: Term, name: Any) -> int:
    """1 if a large value of the variable makes the term large or true, and -1 if a small one does.

    2 stands for either, as in x != 0, and 3 for an equation that can be solved for it. Otherwise it is 0.
    """
    places = [place for place, argument in enumerate(term.args) if name in argument.names]
    if term.op in ("var", "ne"):
        return 1 if term.op == "var" else 2
    inner = _leaning(term.args[places[0]], name) if len(places) == 1 else 0
    if term.op == "eq":
        return 3 * abs(inner)
    if term.op in ("lt", "le", "neg"):
        return -inner if places == [0] else inner
    is_scaled = term.op == "mul" and all(
        (a.op == "num" and a.value > 0) or name in a.names for a in term.args
    )
    return inner if term.op in ("add", "or") or is_scaled else 0
