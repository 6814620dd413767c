"""Proves claims about expectations: it gathers lemmas that hold surely, and hands on what they leave."""

from collections.abc import Iterable, Iterator

from vscheck.checker.certificate import Certificate
from vscheck.checker.expectations.steps import sure_part
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.expressions.terms import QUANTIFIERS, Term
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.expectations import lemmas
from vscheck.prover.expectations.moments import Moments, has_expectation, outermost
from vscheck.prover.layers import Rest
from vscheck.prover.strategy import solve

LEMMA_UNITS = 250


def by_expectations(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """Each stage adds lemmas, and the problem is then tried again."""
    if not has_expectation(problem.formula):
        return None
    finite = [f for f in problem.facts if not any(part.op in QUANTIFIERS for part in f.walk())]
    if not finite:
        return None
    search = _Gathering(Reduction(problem).keeping(tuple(finite)), budget, rest)
    return next(filter(None, search.attempts()), None)


class _Gathering:
    def __init__(self, reduction: Reduction, budget: WorkBudget, rest: Rest) -> None:
        self.reduction, self.budget, self.rest = reduction, budget, rest
        self.moments, self.declared = Moments(reduction.problem), reduction.problem.declared
        self.goal, self.tried = reduction.problem.facts[-1], set[Term]()
        self.open: dict[Term, None] = {}  # Lemmas that used up their work, and may hold all the same.
        self.settled: Problem | None = None  # The last problem that more work would not rule out.

    def attempts(self) -> Iterator[Certificate | None]:
        moments = self.moments
        if self._has_vectors(self.reduction.problem) or self.declared.varies(self.goal):
            yield self._finish(0.4)
        if guesses := list(lemmas.variances(moments)):
            self._gather(guesses)
            yield self._finish(0.3)
        share = self.budget.share(0.3, 1500)
        if sum(self._add(lemma, share.share(0.7)) for lemma in lemmas.linearised_goal(moments)):
            yield self._finish(0.3)
        for stage in (
            (lemmas.nearby_linearity,),
            (lemmas.linearity, lemmas.signs),
            (lemmas.hypotheses, lemmas.convexity, lemmas.markov),
            (lemmas.comparisons, lemmas.cells),
            (lemmas.parabolas,),
        ):
            self._gather(guess for source in stage for guess in source(moments))
            yield self._finish(0.15)
        self._gather(lemmas.truncations(moments))
        for u, v in lemmas.correlated(moments):
            self.reduction = self.reduction.then("cauchy_schwarz", u, v)
            self._gather(lemmas.products(moments, u, v))
        yield self._finish(0.5 if self.open else 0.9)
        for lemma in list(self.open):
            self.tried.remove(lemma)
            self._add(lemma, self.budget.share(0.4))
        yield self._finish(0.9)

    def _has_vectors(self, problem: Problem) -> bool:
        return not set(self.declared.vectors).isdisjoint((*problem.names, *problem.formula.functions))

    def _gather(self, guesses: Iterable[lemmas.Guess]) -> None:
        for guess in guesses:
            any(self._add(lemma, self.budget.share(0.1, LEMMA_UNITS)) for lemma in guess)

    def _add(self, lemma: Term, budget: WorkBudget) -> bool:
        """Whether the lemma is now among the facts."""
        problem = self.reduction.problem
        is_of_means = has_expectation(lemma) and not self.declared.varies(lemma)
        if lemma in problem.facts or lemma in self.tried or not budget or not is_of_means:
            return lemma in problem.facts
        self.tried.add(lemma)
        surely = Reduction(premises(problem, "expectation", (lemma,))[0].problem)
        *known, denied = surely.problem.facts
        # Facts about other expectations than its coefficients would only slow the search down.
        own = set(outermost(denied))
        useful = [
            f for f in known if f != self.goal and (own.issuperset(outermost(f)) or self.declared.varies(f))
        ]
        if proof := self._ruled_out(surely.keeping((*useful, denied)), budget):
            self.reduction = self.reduction.then("expectation", lemma, by=(proof,))
        elif budget.left < 0.2 * LEMMA_UNITS:
            self.open[lemma] = None
        return proof is not None

    def _finish(self, share: float) -> Certificate | None:
        problem, budget = self.reduction.problem, self.budget.share(share)
        if problem == self.settled or (units := budget.left) <= 0:
            return None
        found = self._last_step(problem, budget)
        self.settled = problem if budget.left > units / 2 else None
        return found

    def _last_step(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        if self.declared.varies(self.goal):
            return self._ruled_out(
                self.reduction.keeping(tuple(f for f in problem.facts if not sure_part(f))), budget
            )
        if self._has_vectors(problem):
            return self._ruled_out(self.reduction.then("mean_square"), budget)
        fixed = (f for f in problem.facts if not (self.declared.varies(f) or sure_part(f)))
        return self._ruled_out(self.reduction.keeping(tuple(fixed)), budget)

    def _ruled_out(self, reduction: Reduction, budget: WorkBudget) -> Certificate | None:
        """Most guesses are false, so for numbers the search for a solution goes first."""
        budget.spend(2)
        if (
            self._has_vectors(reduction.problem)
            or reduction.problem.declared.vectors != self.declared.vectors
        ):
            found = self.rest(reduction.problem, budget)
            return found and reduction.closed(found)
        named = reduction.then("name")
        result = solve(named.problem, budget) if named.problem.facts else None
        return named.closed(result) if isinstance(result, Certificate) else None
