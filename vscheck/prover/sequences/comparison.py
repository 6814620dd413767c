"""Compares sums term by term: they are linear, they are monotone, and their differences telescope."""

from collections.abc import Iterator
from itertools import product

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.indices import at, distance, linear, tidied
from vscheck.checker.vectors.expansion import Expansion
from vscheck.checker.vectors.ratios import Ratio
from vscheck.expressions.logic import compare, negation
from vscheck.expressions.terms import ONE, ZERO, Term, apply, join
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.expectations.moments import has_expectation
from vscheck.prover.layers import Rest
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.finishing import Finisher
from vscheck.prover.sequences.shapes import is_term, is_unrolled, outside, shows
from vscheck.prover.sequences.totals import Parts, body_at, shares_of_totals, weighted
from vscheck.prover.vectors.direct import by_squares, first_of
from vscheck.prover.vectors.stochastic import by_mean_potential
from vscheck.prover.vectors.workbench import Workbench, by_scalars
from vscheck.reading.names import every_name

_MOST_SUMMANDS = 60
_MOST_POTENTIALS = 3
_UNITS = 400  # Of work, for one potential.


def summands(term: Term) -> list[Term]:
    """The term multiplied out, as far as its outermost arithmetic goes. A sign is outermost in each summand.

    >>> from vscheck.reading.parser import parse_term
    >>> summands(parse_term("a - (b - (c + d)^2)/2"))
    [a, -(b/2), (c + d)^2/2]
    """
    if term.op == "add":
        return [each for part in term.args for each in summands(part)]
    if term.op == "neg":
        return [each.args[0] if each.op == "neg" else -each for each in summands(term.args[0])]
    if term.op not in ("mul", "div") and not (term.op == "dot" and totals_in(term)):
        return [term]
    factors = [
        [part] if term.op == "div" and place else summands(part) for place, part in enumerate(term.args)
    ]
    found = []
    for _, chosen in zip(range(_MOST_SUMMANDS + 1), product(*factors), strict=False):
        size = Term(term.op, tuple(each.args[0] if each.op == "neg" else each for each in chosen))
        found.append(-size if sum(each.op == "neg" for each in chosen) % 2 else size)
    return found if len(found) <= _MOST_SUMMANDS else [term]


def by_comparison(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method for a goal that is linear in its sums, in the list of `layers`."""
    if (
        not problem.facts
        or problem.facts[-1].op not in ("lt", "le", "ne")
        or not totals_in(problem.facts[-1])
        or is_unrolled(problem)
    ):
        return None
    return first_of(_attempts(problem, budget.share(0.4), rest))


def totals_in(term: Term) -> list[Term]:
    """The sums that are in no binder's body."""
    return [part for part in outside(term) if part.op == "sum"]


def _attempts(problem: Problem, budget: WorkBudget, rest: Rest) -> Iterator[Certificate | None]:
    start = _with_same_ends(closing.opened(problem))
    if start is None or (split := _weighted(start.problem)) is None:
        return
    # The comparison of the terms may use only the expectations that the hypotheses have, and so are finite.
    for _, total in split[0]:
        if has_expectation(total):
            start = start.then("cases", apply("eq", total, total), by=(Certificate("clash"),))
    for more in (*shares_of_totals(start.problem, *split), []):
        parts, others = [*split[0], *more], [*split[1], *(-weighted(*each, start.problem) for each in more)]
        comparison = _SumComparison(start.problem, parts, others, rest)
        budget.spend(3)
        for potential in comparison.potentials()[: 1 if more else _MOST_POTENTIALS]:
            found = comparison.proof(potential, budget.share(0.6, _UNITS))
            yield found and start.closed(found)


def _with_same_ends(reduction: Reduction, steps: int = 6) -> Reduction | None:
    """With the goal's sums shifted, or with a few of their terms taken out, so that their ends agree."""
    problem = reduction.problem
    totals = totals_in(problem.facts[-1])
    if len({total.args[1:3] for total in totals}) < 2:
        return reduction if totals else None
    gaps = [[distance(totals[0].args[n], total.args[n]) for n in (1, 2)] for total in totals]
    known = [(low, high) for low, high in gaps if low is not None and high is not None]
    if len(known) < len(totals) or not steps:
        return None
    low, high = min(known, key=lambda ends: ends[1] - ends[0])
    total, (first, last) = next(each for each in zip(totals, known, strict=True) if each[1] != (low, high))
    if last - first == high - low:
        further = closing.attempt(reduction, "reindex", total, ONE * (first - low), False)
    else:
        cut = total.args[1] if first < low else tidied(total.args[2] - 1, problem)
        further = closing.attempt(reduction, "split", total, cut)
    return further and _with_same_ends(further, steps - 1)


def _weighted(problem: Problem) -> tuple[Parts, list[Term]] | None:
    """The gap that the claim says is not negative, or is 0: its sums with their weights, and the rest."""

    def weight(term: Term, total: Term) -> Term | None:
        if term == total:
            return ONE
        place, *others = (n for n, part in enumerate(term.args) if total in outside(part))
        if others or term.op not in ("neg", "mul", "div", "dot") or (term.op == "div" and place):
            return None
        inner, op = weight(term.args[place], total), term.op.replace("dot", "mul")
        return inner and Term(op, (*term.args[:place], inner, *term.args[place + 1 :]))

    parts, others, goal = [], [], problem.facts[-1]
    for each in summands(goal.args[0] - goal.args[1]):
        totals = totals_in(each)
        if len(totals) == 1 and (factor := weight(each, totals[0])) is not None:
            parts.append((factor, totals[0]))
        else:
            others.append(each)
    return (parts, others) if parts else None


class _SumComparison:
    def __init__(self, problem: Problem, parts: Parts, others: list[Term], rest: Rest) -> None:
        self.problem, self.parts, self.others, self.rest = problem, parts, others, rest
        self.k = problem.fresh("j")
        self.inside = problem.with_integers(self.k.value)
        self.expansion, self.goal = Expansion(self.inside), problem.facts[-1]
        self.first, self.last = parts[0][1].args[1:3]
        self.body = body_at(parts, self.k, self.inside)
        self.is_vector = problem.declared.is_vector(self.body)
        self.zero = ZERO * self.body.replace({self.k: self.first}) if self.is_vector else ZERO

    def total(self, terms: list[Term]) -> Term:
        return join("add", terms) if terms else self.zero

    def change(self, potential: Term, start: Term, end: Term) -> Term:
        return at(potential, self.k, end, self.inside) - at(potential, self.k, start, self.inside)

    def spare(self, potential: Term) -> Term:
        """What is left of the gap, once the sums have given way to the potential."""
        return self.total(self.others) + self.change(potential, self.first, self.last + 1)

    def potentials(self) -> list[Term]:
        """Those that leave the least to prove come first."""

        def length(potential: Term) -> tuple[bool, int]:
            terms = (self.body - self.change(potential, self.k, self.k + 1), self.spare(potential))
            values = [self.expansion.value(term) for term in terms]
            return all(values), sum(len(value.top if isinstance(value, Ratio) else value) for value in values)

        value = self.expansion.value(self.body)
        if (
            isinstance(value, Ratio)
            and value
            and self.k.value not in (term := self.expansion.term(value)).names
        ):
            return [self.k * term]  # All the terms are the same.
        found = [each for guess in dict.fromkeys(self._telescopes()) for each in self._with_shares(guess)]
        return list(dict.fromkeys([*self._from_the_start(), *sorted(found, key=length)]))

    def _from_the_start(self) -> Iterator[Term]:
        """As in a regret bound: what the claim has of the first iterate falls, and the rest is shared out."""
        problem, count = self.inside, tidied(self.last - self.first + 1, self.inside)

        def early(part: Term) -> dict[Term, Term]:
            terms = (p for p in outside(part) if is_term(p, problem) and p.args[0] == self.first)
            return {term: Term("call", (self.k,), term.value) for term in terms}

        bounds = (fact.args for fact in problem.facts[:-1] if fact.op == "le" and fact.args[1].op == "var")
        known = {bound: side for side, bound in bounds if early(side)}
        others = [each.replace(known) for each in self.others]
        falling = [each.replace(early(each)) for each in others if early(each)]
        if falling and not self.is_vector and shows(problem, compare("gt", count)):
            share = self.total([each for each in others if not early(each)]) / count
            if not any(is_term(part, problem) for part in share.walk()):
                yield tidied(self.total(falling), problem) - self.k * share

    def _telescopes(self) -> Iterator[Term]:
        """From the latest terms in the body, from what the claim has at either end, or none."""
        k, problem = self.k, self.inside

        def terms(part: Term, origin: Term) -> dict[Term, int]:
            gaps = ((p, distance(origin, p.args[0])) for p in part.walk() if is_term(p, problem))
            return {term: gap for term, gap in gaps if gap is not None}

        moving = terms(self.body, k)
        later = {a for a, b in product(moving, repeat=2) if a.value == b.value and moving[a] > moving[b]}
        if latest := [each for each in summands(self.body) if not later.isdisjoint(each.walk())]:
            yield at(self.total(latest), k, k - 1, problem)
        yield self.zero
        for origin, shift in ((self.last, 1), (self.first, 0)):
            ends = [(each, terms(each, origin)) for each in self.others]
            moved = [
                each.replace(
                    {term: Term("call", (k + (gap - shift),), term.value) for term, gap in own.items()}
                )
                for each, own in ends
                if own
            ]
            if moved:
                yield tidied(-self.total(moved) if shift else self.total(moved), problem)

    def _with_shares(self, potential: Term) -> Iterator[Term]:
        """The potential; and with what it leaves over shared out among the terms."""
        yield potential
        count, expansion = tidied(self.last - self.first + 1, self.problem), self.expansion
        if self.is_vector:
            each = {
                n: c / expansion.scalar(count) for n, c in expansion.vector(self.spare(potential)).items()
            }
            yield from [potential - self.k * expansion.term(each)] if each else []
            return
        spare = expansion.scalar(self.spare(potential))
        shares = [spare / expansion.scalar(count)] * shows(self.problem, compare("gt", count))
        for name in (name for name, times in linear(count).items() if name != ONE and times == 1):
            place = expansion.scalar(name).monomials[0][0][0][0]
            slope = spare.derivative(place)
            shares += [slope] * (not slope.derivative(place))
        for share in (expansion.term(share) for share in shares if share):
            if not any(is_term(part, self.problem) for part in share.walk()):
                yield potential - self.k * share

    def proof(self, potential: Term, budget: WorkBudget) -> Certificate | None:
        relation = "eq" if self.goal.op == "ne" else "le"
        hints = self.k, relation, potential, *self.parts
        *conditions, each, known = (premise.problem for premise in premises(self.problem, "summed", hints))
        proofs = [closing.by_indices(condition) or by_scalars(condition, budget) for condition in conditions]
        if (
            all(proofs)
            and (end := self._concluded(known, potential, budget))
            and (step := self._shown(each, budget))
        ):
            return Certificate("summed", hints, (*filter(None, proofs), step, end))
        return None

    def _shown(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        """That a comparison holds, which may have sums of its own."""
        if not (gap := Expansion(problem).gap(goal := problem.facts[-1])) and goal.op != "le":
            return _by_identity(problem, budget, (goal, ONE))
        if gap.rational is not None and gap.rational > 0 and goal.op != "ne":
            return None
        if totals_in(goal) and goal != self.goal and (found := by_comparison(problem, budget, self.rest)):
            return found
        few, finisher = Reduction(problem).keeping(bearing(problem)), Finisher(self.rest)
        if goal.op == "lt" and not totals_in(goal):
            from vscheck.prover.factors import by_signs  # That module builds on this one.

            if found := by_signs(few.problem, budget.share(0.7), finisher.close):
                return few.closed(found)
        # The method for vectors follows an update rule further than the one for sequences does.
        is_plain = not totals_in(goal) and not has_expectation(few.problem.formula)
        found = by_squares(few.problem, budget.share(0.6), self.rest) if is_plain else None
        if not is_plain and not totals_in(goal):
            found = by_mean_potential(few.problem, budget.share(0.8), self.rest)
        if found := found or (finisher.close(few.problem, budget.share(0.7)) if budget else None):
            return few.closed(found)
        return finisher.close(problem, budget) if few.steps and budget else None

    def _concluded(self, known: Problem, potential: Term, budget: WorkBudget) -> Certificate | None:
        """The claim is the sum of the comparison, which is the last fact but one, and of a lemma."""
        goal, added, expansion = self.goal, known.facts[-2], Expansion(known)
        gap = goal.args[0] - goal.args[1]
        spare = expansion.value(gap - (added.args[1] - added.args[0]))
        if goal.op == "ne":
            weight = -ONE if self.is_vector else -gap
            if not spare:
                return _by_identity(known, budget, (goal, ONE), (added, weight))
            if self.is_vector:
                return None
        elif not spare:
            return _by_identity(known, budget, (goal, ONE), (added, ONE)) if goal.op == "lt" else None
        else:
            weight = ONE
        # Squared lengths are best left as they are written.
        is_curved = any(part.op == "norm" for part in self.spare(potential).walk())
        left = tidied(self.spare(potential), known) if is_curved else expansion.term(spare)
        lemma = apply({"ne": "eq", "lt": "le", "le": "lt"}[goal.op], ZERO, left)
        denied, given = (premise.problem for premise in premises(known, "cases", (lemma,)))
        kept = Reduction(denied).keeping((*self.problem.facts[:-1], negation(lemma)))
        shown = _by_lengths(kept.problem, budget) if is_curved else None
        if totals_in(lemma):  # The values of these sums may be among the facts.
            shown = shown or by_scalars(kept.problem, budget)
            shown = shown or (by_squares(kept.problem, budget, self.rest) if known.declared.vectors else None)
        else:
            shown = shown or self._shown(kept.problem, budget.share(0.5))
        end = shown and _by_identity(given, budget, (goal, ONE), (added, weight), (lemma, weight))
        return shown and end and Certificate("cases", (lemma,), (kept.closed(shown), end))


def bearing(problem: Problem) -> tuple[Term, ...]:
    """The facts, without the inequalities between numbers that bring in other names."""
    rules = [fact for fact in problem.facts if fact.op == "eq" or not problem.is_scalar_part(fact)]
    reached, count = set(every_name(problem.facts[-1])), -1
    while count < len(reached):
        count = len(reached)
        reached.update(*(names for names in map(every_name, rules) if not reached.isdisjoint(names)))
    reached |= problem.integers
    return tuple(fact for fact in problem.facts if reached.issuperset((*fact.names, *fact.functions)))


def _by_lengths(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """With each norm as a number that is not negative."""
    bench, norms = Workbench(problem, budget), [p for p in outside(problem.facts[-1]) if p.op == "norm"]
    found = by_scalars(bench.problem, budget) if bench.then("axioms", *norms) else None
    return found and bench.reduction.closed(found)


def _by_identity(problem: Problem, budget: WorkBudget, *multiples: tuple[Term, Term]) -> Certificate | None:
    """The step `squares`, where these multiples of facts add up to 0."""
    hints = ((), *((ONE.value, (fact,), weight) for fact, weight in multiples))
    proofs = [_nonzero(premise.problem, budget) for premise in premises(problem, "squares", hints)]
    return Certificate("squares", hints, tuple(filter(None, proofs))) if all(proofs) else None


def _nonzero(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """That a divisor is not 0, which a `for_all` may have to show."""
    return by_scalars(problem, budget) or Finisher(lambda *_: None).close(problem, budget.share(0.5, 60))
