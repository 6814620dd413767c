"""Tries families of sequences, in floats and far out, and has the checker compute the one that fails."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product, takewhile
from random import Random
from typing import Any, NamedTuple

from flint import fmpq

from vscheck.checker.arithmetic.points import enclose
from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.sequences.tails import SequenceTail, is_endless
from vscheck.checker.witnesses import specialised
from vscheck.expressions.evaluate import fraction, precision
from vscheck.expressions.terms import HALF, ONE, ZERO, Term, apply, call, number, variable
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.search.sampling import Recipe, Sampler
from vscheck.prover.sequences.laws import Laws, certified
from vscheck.prover.sequences.onward import kept_ranges
from vscheck.prover.sequences.shapes import least
from vscheck.prover.sequences.simulation import FAILURES, Simulation
from vscheck.prover.sequences.starts import FirstTerms, first_terms, unfolded

_NOTHING_LEFT = Certificate("point", ((),))
_SIMPLE = [
    number(Fraction(text)) for text in ("1", "1/2", "2", "0", "1/10", "10", "-1", "9/10", "3", "1/100", "100")
]
_TERMS_PER_UNIT = 500
_LONG_RUN = 2000  # Steps.


class TrialSequences(NamedTuple):
    """Values for the variables, tails for the sequences, and their first terms as far as these are used."""

    recipe: Recipe
    tails: dict[Any, SequenceTail]
    first: FirstTerms


class FamilySearch:
    """For problems whose only names are real numbers and real sequences."""

    def __init__(self, laws: Laws) -> None:
        self.laws, self.problem, self.random = laws, laws.problem, Random(0)
        scalar = self.problem.scalar_facts
        self.sampler = Sampler(scalar)
        self.endless = [fact for fact in self.problem.facts if is_endless(fact)]
        finite = [fact for fact in self.problem.facts if fact not in self.endless]
        self.goal = finite[-1:]
        self.cheap = [fact for fact in finite[:-1] if fact in scalar.facts]
        self.costly = [fact for fact in finite[:-1] if fact not in scalar.facts]
        self.counters = [name for name in self.problem.names if name in self.problem.integers]
        self.given = first_terms(finite, laws.tails, self.problem)
        self.is_run = bool(laws.tails) and not set(self.endless) <= set(laws.stated)  # Its laws meet bounds.
        self.drawn, self.refused = 0, 0
        self.misses: list[tuple[float, TrialSequences]] = []

    def run(self, budget: WorkBudget, reach: int) -> Certificate | None:
        """A witness whose whole numbers are at most about `reach`."""
        is_fixed = not self.laws.names and len(self.problem.names) <= min(1, len(self.counters))
        found: list[TrialSequences] = []
        best = [trial for _, trial in sorted(self.misses, key=lambda miss: -miss[0])[:3]]
        for turn in range(1 if is_fixed else 2000):
            if not budget or self.refused > 8:
                break
            is_far = turn < len(best) or turn % 12 == 0
            trial = (
                best[turn]
                if turn < len(best)
                else self._climbed()
                if turn % 2 and turn > 30
                else self._draw()
            )
            budget.spend(0.3)
            limit = reach if is_far else min(reach, 100)
            found += filter(
                None, [trial and self._scan(trial, min(limit, int(budget.left * 50) + 100), budget)]
            )
            if found and (turn % 6 == 5 or is_fixed or not budget):
                if chain := self._first_certified(found, budget):
                    return chain
                found = []
        return self._first_certified(found, budget)

    def beyond_reach(self, budget: WorkBudget) -> Certificate | None:
        """A witness with a huge whole number, by a bound on its sums, if the nearest miss is far out."""
        if self.laws.names or not self.misses:
            return None
        trial = max(self.misses, key=lambda miss: miss[0])[1]
        for name in (n for n in self.counters if (v := trial.recipe[n]).op == "num" and v.value > 1000):
            for digits in (9, 30, 500):
                recipe = trial.recipe | {name: number(10**digits)}
                values = tuple(
                    (variable(each), recipe[each].substitute(recipe)) for each in self.problem.names
                )
                if budget and (
                    chain := certified(self.problem, "suffices", (values,), _NOTHING_LEFT, budget)
                ):
                    return chain
        return None

    def _first_certified(self, found: list[TrialSequences], budget: WorkBudget) -> Certificate | None:
        def size(trial: TrialSequences) -> float:
            values = [*trial.recipe.values(), *trial.first.values(), *(t.value for t in trial.tails.values())]
            counts = (abs(Simulation.of(trial.recipe).values[name]) for name in self.counters)
            return sum(len(str(value)) for value in values) + 8 * sum(math.log2(1 + c) for c in counts)

        def lasts(trial: TrialSequences) -> bool:
            """A run with short steps may leave its bounds late. Far out, floats overflow or tie."""
            run = self._simulation(trial)
            run.horizon = _LONG_RUN
            is_kept = not any(-math.inf < run.margin(fact) < -1e-6 for fact in self.endless)
            budget.spend(run.work / _TERMS_PER_UNIT)
            return is_kept

        trials: Iterable[TrialSequences] = sorted(found, key=size)[:3]
        if self.is_run:
            lasting = (trial for trial in trials if budget.left > -_LONG_RUN / 10 and lasts(trial))
            trials = (plain if lasts(plain := self._plainer(trial, budget)) else trial for trial in lasting)
        return next(filter(None, (self._certify(trial, budget) for trial in trials)), None)

    def _plainer(self, trial: TrialSequences, budget: WorkBudget) -> TrialSequences:
        """With constant tails and round numbers where they will do, which makes the proofs easier."""

        def changes(old: TrialSequences, name: Any) -> Iterator[TrialSequences]:
            was = old.tails[name].value if name in old.tails else old.recipe[name]
            for value in takewhile(was.__ne__, _SIMPLE[:7]):
                if name in old.tails:
                    yield old._replace(tails=old.tails | {name: old.tails[name]._replace(value=value)})
                elif name not in self.counters or value.value.denominator == 1:
                    yield old._replace(recipe=old.recipe | {name: value})

        def holds(new: TrialSequences) -> bool:
            budget.spend(0.2)
            with suppress(*FAILURES):
                run = self._simulation(new._replace(first=(first := dict(new.first))))
                is_met = all(run.margin(fact) > 0 for fact in (*self.cheap, *self.goal, *self.costly))
                return is_met and self._goes_on(run, 60) and first == new.first
            return False

        for name in (*(each for each in trial.tails if each not in self.laws.tails), *trial.recipe):
            trial = next(filter(holds, changes(trial, name)), trial)
        return trial

    def continued(
        self, values: dict[Term, Term], point: dict[Any, Term], starts: dict[Any, int], budget: WorkBudget
    ) -> Certificate | None:
        """A witness that starts with a solution of the problem that `unroll` has written out."""
        laws, k = self.laws, self.laws.k
        recipe = {name: values.get(variable(name), point.get(name, ONE)) for name in self.problem.names}
        first = {term: value for name, value in point.items() if (term := laws.term_named(name))}
        first = {(a, j): v for (a, j), v in first.items() if a not in laws.tails or j < laws.tails[a].start}
        choices = []
        for name, start in starts.items():
            last = first.get((name, start - 1), ONE)
            plain = [
                law.replace({call(name, number(start - 1)): last}) for law in laws.continuations(name, start)
            ]
            # A closed form goes first, since what a recurrence keeps takes an induction to show.
            plain = sorted([*plain, last * HALF ** (k - (start - 1))], key=lambda law: name in law.functions)
            choices.append([*plain, *(self._law(name) for _ in range(8))])
        ranks = sorted(islice(product(*(range(len(each)) for each in choices)), 2000), key=sum)
        tries = 0
        for rank in ranks[:100]:
            chosen = zip(starts.items(), choices, rank, strict=True)
            tails = {
                name: SequenceTail(call(name, k), start, each[place]) for (name, start), each, place in chosen
            }
            trial = TrialSequences(recipe, laws.tails | tails, dict(first))
            budget.spend(0.3)
            if self._goes_on(self._simulation(trial), max(starts.values(), default=0) + 60):
                if chain := self._certify(trial, budget, "unroll"):
                    return chain
                if (tries := tries + 1) > 2:
                    break
        return None

    def _pick(self, options: list[Term]) -> Term:
        """The early draws keep to the first options."""
        return self.random.choice(options[: 2 + self.drawn // 2])

    def _draw(self) -> TrialSequences | None:
        self.drawn += 1
        start = {name: self._pick(_SIMPLE) for name in self.problem.names}
        with precision(96):
            recipe = self.sampler.draw(self.sampler.problem.facts, start if self.drawn % 4 else None)
        if recipe is None:
            return None
        tails = dict(self.laws.tails)
        for name in (name for name in self.laws.names if name not in tails):
            begin = max([0, *(edge.start for edge in self.laws.edges if edge.name == name)])
            law = _SIMPLE[(0, 3, 1)[self.drawn - 1]] if self.drawn <= 3 else self._law(name)
            begin = max([begin, *(index + 1 for other, index in self.given if other == name)])
            later = self.random.choice((0, 0, 0, 1, 2, 2, 4, 8)) if self.drawn > 8 else 0
            needs_one = any(p.op == "div" and self.laws.k in p.args[1].walk() for p in law.walk())
            tails[name] = SequenceTail(call(name, self.laws.k), max(begin, int(needs_one)) + later, law)
        first = {(name, index): v for (name, index), v in self.given.items() if index < tails[name].start}
        return TrialSequences(start | recipe, tails, first)

    def _law(self, name: Any) -> Term:
        """A closed form or a recurrence: on an edge that the facts leave, between two, or with no regard."""
        k, choose = self.laws.k, self.random.choice
        own = list(dict.fromkeys(edge.value for edge in self.laws.edges if edge.name == name))
        if self.is_run:
            own = [self.laws.steered(value, choose((ZERO, HALF, ONE))) for value in own]
        shares = [
            HALF,
            ONE / k,
            ONE / k**HALF,
            HALF**k,
            ONE / k**2,
            number(-1) ** k,
            (number(-1) ** k + 1) / 2,
        ]
        share = self._pick(
            [*shares, ONE - ONE / (k + 1), number(Fraction(9, 10)) ** k, number(Fraction(1, 100))]
        )
        size = self._pick(_SIMPLE)
        shape = choose(
            (size, _times(size, share), _times(size, self._pick([k + 1, number(2) ** k, (k + 1) ** 2])))
        )
        options = [shape]
        if own:
            edge, other = choose(own), choose(own)
            between = _times(edge, share) if other in (edge, ZERO) else other + (edge - other) * share
            options += [edge, edge, between, shape if edge == ZERO else _beside(edge, shape, choose((1, -1)))]
        if near := self.laws.neighbours(name):
            options += [choose(near), choose(near)]
        if self.counters and self.drawn > 20 and self.random.random() < 0.25:
            early = apply("lt", choose((k, k * 2)), variable(choose(self.counters)))
            return apply("if", early, *self.random.sample([*options, ZERO, size], 2))
        return choose(options)

    def _climbed(self) -> TrialSequences | None:
        """One of the nearest misses, with one real value changed."""
        if not self.misses:
            return self._draw()
        self.misses = sorted(self.misses, key=lambda miss: -miss[0])[:20]
        trial = self.misses[int(len(self.misses) * self.random.random() ** 4)][1]
        recipe, first = dict(trial.recipe), dict(trial.first)
        places: list[tuple[dict[Any, Term], Any]] = [(first, term) for term in first]
        places += [(recipe, name) for name in recipe if name not in self.counters]
        for holder, key in self.random.sample(places, min(len(places), self.random.choice((1, 1, 2)))):
            if holder[key].op == "num" and key not in self.given:
                old, factor = (
                    holder[key].value,
                    Fraction(self.random.choice((1, 5, 8, 9, 11, 12, 20, 100)), 10),
                )
                new = self.random.choice((old * factor, old * factor, 1 - (1 - old) * factor))
                holder[key] = number(Fraction(f"{float(new):.4g}")) if 1e-30 < abs(new) < 1e30 else ZERO
        return TrialSequences(recipe, trial.tails, first)

    def _simulation(self, trial: TrialSequences) -> Simulation:
        floats: dict[tuple[Any, int], float] = {}

        def first(name: Any, index: int) -> float:
            if (name, index) not in floats:
                earlier = [value for (other, _), value in trial.first.items() if other == name][-1:]
                options = earlier if earlier and self.random.random() < 0.4 else _SIMPLE
                floats[name, index] = run.value(trial.first.setdefault((name, index), self._pick(options)))
            return floats[name, index]

        run = Simulation(Simulation.of(trial.recipe).values, trial.tails, first)
        if self.is_run:  # Near its limit, a gap such as f(xₜ) − f⋆ is lost in rounding.
            run.noise = 1e-3
        return run

    def _goes_on(self, run: Simulation, horizon: int) -> bool:
        run.horizon = horizon
        return all(run.margin(fact) > 0 for fact in self.endless)

    def _scan(self, trial: TrialSequences, reach: int, budget: WorkBudget) -> TrialSequences | None:
        """The trial with the first value of one whole number at which all facts seem to hold."""
        name = self.random.choice(self.counters) if self.counters else None
        laws = [*trial.recipe.values(), *(tail.value for tail in trial.tails.values())]
        is_shared = not any(name in law.names for law in laws)  # The sequences are the same for each value.
        runs: list[Simulation] = []

        def margin(value: int | None) -> tuple[float, TrialSequences]:
            changed = trial if value is None else trial._replace(recipe=trial.recipe | {name: number(value)})
            if not (runs and is_shared):
                runs.append(self._simulation(changed))
            run = runs[-1]
            run.values.update({} if value is None else {name: value})
            budget.spend(0.02)
            if not all(run.margin(fact) > 0 for fact in self.cheap):
                return -math.inf, changed
            found = min(map(run.margin, self.goal), default=1.0)
            is_checked = found > 0 or len(seen) == 0
            far = 12 if found <= 0 else 40 + min(abs(value or 0), 3000)
            if is_checked and not (self._goes_on(run, far) and all(run.margin(f) > 0 for f in self.costly)):
                raise LookupError
            return found, changed

        seen: list[tuple[float, TrialSequences]] = []
        try:
            low = least(variable(name), self.problem) if name else None
            before = None
            for value in _grid(low, reach) if name else [None]:
                found, changed = margin(value)
                if found > 0:
                    while value is not None and before is not None and value - before > 1:
                        inner, nearer = margin(middle := (before + value) // 2)
                        before, value, changed = (
                            (before, middle, nearer) if inner > 0 else (middle, value, changed)
                        )
                    return changed
                before = value
                seen += [(found, changed)] * (found > -math.inf)
                if sum(run.work for run in runs[-3:]) > 12 * reach:
                    break
        except FAILURES:
            return None
        finally:
            budget.spend(sum(run.work for run in runs) / _TERMS_PER_UNIT)
        # A tie, as at the first index of a tight bound, leads nowhere.
        self.misses += (
            [max(near, key=lambda miss: miss[0])] if (near := [m for m in seen if m[0] < -1e-6]) else []
        )
        return None

    def _certify(
        self, trial: TrialSequences, budget: WorkBudget, rule: str = "compute"
    ) -> Certificate | None:
        exact: dict[Any, Term] = {}
        for name in Simulation.of(trial.recipe).values:
            exact[name] = _worked_out(trial.recipe[name].substitute(exact))
        values = [(variable(name), exact[name]) for name in self.problem.names]
        for (name, index), value in sorted(trial.first.items()):
            written = unfolded(value, trial.first, trial.tails).substitute(exact)
            values.append((call(name, number(index)), _worked_out(written)))
        start = max([0, *(tail.start - 1 for tail in trial.tails.values())])
        landmarks = [value for _, value in values if value.op == "num"]
        ranges = list(kept_ranges(self._simulation(trial), landmarks, start)) if self.is_run else None
        lowest = start + 1 if self.is_run else -1
        horizons = tuple(
            max(self._horizon(fact, trial), -1 if fact in self.laws.stated else lowest)
            for fact in self.problem.facts
        )
        hints = tuple(values), horizons, self.laws.hints(trial.tails.values())
        with suppress(InvalidCertificate):  # Where a fact reaches into a tail, only `compute` has its values.
            if rule == "unroll" and specialised(self.problem, rule, hints).problem.names:
                rule = "compute"
        chain = certified(self.problem, rule, hints, _NOTHING_LEFT, budget, ranges)
        self.refused += chain is None
        return chain

    def _horizon(self, fact: Term, trial: TrialSequences) -> int:
        """The last index at which the fact is about a first term that no recurrence accounts for."""
        lasts = [-1]
        for name, each in self.laws.offsets(fact).items():
            if tail := trial.tails.get(name):
                lasts.append(tail.start - 1 - (max(each) if name in tail.value.functions else min(each)))
        return max(lasts)


def _worked_out(term: Term) -> Term:
    value = None if term.functions else enclose(term, {})
    return number(fraction(value)) if isinstance(value, fmpq) else term


def _beside(edge: Term, gap: Term, side: int) -> Term:
    return edge if gap == ZERO else edge + gap if side > 0 else edge - gap


def _times(size: Term, shape: Term) -> Term:
    return {ZERO: ZERO, ONE: shape, number(-1): -shape}.get(size, size * shape)


def _grid(low: int | None, reach: int) -> Iterator[int]:
    """Each of the first values, and then steps of about a third."""
    step = 0
    while step <= reach:
        yield (low or 0) + step
        step += 1 if step < 8 else step // 3
    yield from (-1, -2) * (low is None)
