"""The order in which proofs of a problem with sums or sequences are tried.

SymPy is imported only once plain induction has failed, which spares most claims its start-up.
"""

from collections.abc import Iterator
from itertools import islice

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.indices import SUMS
from vscheck.checker.sequences.steps import MOST_WRITTEN_OUT
from vscheck.prover.attempts import Reduction, WorkBudget, is_valid
from vscheck.prover.layers import Rest
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.finishing import Finisher
from vscheck.prover.sequences.guesses import (
    classical_sums,
    geometric_sums,
    invariants,
    own_lemmas,
    stronger_lemmas,
    triangles,
)
from vscheck.prover.sequences.induction import Inducer, counters
from vscheck.prover.sequences.shapes import edges, has_sequences, is_unrolled, outside

_MOST_POTENTIALS = 12


def by_induction(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method for the layer of sums and sequences. It also takes scalar problems with n! or b^n."""
    start = closing.opened(problem, MOST_WRITTEN_OUT) if has_sequences(problem) or problem.is_scalar else None
    if start is None or not start.problem.facts:
        return None
    if not problem.is_scalar and not has_sequences(start.problem):
        found = rest(start.problem, budget)
    else:
        found = ProofSearch(rest).prove(start.problem, budget)
    return found and start.closed(found)


def _by_computing(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """For a goal of plain numbers whose sums are not too long."""
    goal = problem.facts[-1]
    ends = [end for part in goal.walk() if part.op in SUMS for end in part.args[1:3] if end.op == "num"]
    if (
        goal.names
        or goal.functions
        or not ends
        or (longest := max(abs(end.value) for end in ends)) > 50 * budget.left
    ):
        return None
    budget.spend(float(longest) / 50)
    return step if is_valid(problem, step := Certificate("evaluate")) else None


class ProofSearch:
    def __init__(self, rest: Rest) -> None:
        self.finisher = Finisher(rest)
        self.inducer = Inducer(self.finisher)

    def prove(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        if problem.facts[-1].op == "or" and not problem.is_scalar:
            return self.finisher.close(problem, budget.share(0.2, 200)) or self._by_cases(problem, budget)
        for found in self._attempts(problem, budget):
            if found or not budget:
                return found
        return None

    def _by_cases(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        """Each way in which the goal may fail is a goal of its own."""
        ways, proofs = problem.facts[-1].args, []
        _, *cases = (each.problem for each in premises(problem, "cases", ways))
        for place, (way, case) in enumerate(zip(ways, cases, strict=True)):
            kept = Reduction(case).keeping(problem.hypotheses.plus(way).facts)
            start = closing.opened(kept.problem)
            if (
                found := self.prove(start.problem, budget.share(1 if place == len(ways) - 1 else 0.7))
            ) is None:
                return None
            proofs.append(kept.closed(start.closed(found)))
        return Certificate("cases", ways, (Certificate("tidy", (), (Certificate("clash"),)), *proofs))

    def _attempts(self, problem: Problem, budget: WorkBudget) -> Iterator[Certificate | None]:
        close, inducer = self.finisher.close, self.inducer
        if not problem.is_scalar:
            yield closing.by_indices(problem)
            yield _by_computing(problem, budget)
            yield close(problem, budget.share(0.4 if counters(problem) else 0.9))
        own = (
            edges(problem, problem.fresh("k"))
            if problem.declared.vectors and not is_unrolled(problem)
            else []
        )
        if any(e.name in problem.declared.vectors and e.name in e.value.functions for e in own):
            budget = budget.share(0.25)  # The method for vectors has tried its potentials already.
        # An induction gets nowhere without the value of a geometric sum, or the sign of a term in a log.
        geometric, logs = list(geometric_sums(problem)), outside(problem.facts[-1])
        is_early = bool(geometric) or any(x.op == "log" and x.args[0].op == "call" for x in logs)
        for n in counters(problem)[: 0 if is_early else 2]:
            yield from (inducer.prove(problem, each, budget.share(0.3)) for each in own_lemmas(problem, n))
        known = Reduction(problem)
        for hints in classical_sums(problem):
            known = known.then("series", *hints)
        for lemma in (*triangles(problem), *geometric):
            known = inducer.with_lemma(known, lemma, budget.share(0.4)) or known
        known = inducer.with_invariants(known, invariants(problem), budget.share(0.3))
        for found in self._with_more(known.problem, budget, known.problem != problem or is_early):
            yield found and known.closed(found)

    def _with_more(self, problem: Problem, budget: WorkBudget, is_new: bool) -> Iterator[Certificate | None]:
        inducer = self.inducer
        yield self.finisher.close(problem, budget.share(0.2)) if is_new else None
        has_sums = any(part.op in SUMS for part in outside(problem.facts[-1]))
        for n in counters(problem)[:2]:
            lemmas = [*own_lemmas(problem, n)] * is_new + [*stronger_lemmas(problem, n)]
            yield from (inducer.prove(problem, each, budget.share(0.25)) for each in lemmas)
        if has_sums:
            yield from self._by_potentials(problem, budget.share(0.7))
        for lemma in (each for n in counters(problem)[:2] for each in own_lemmas(problem, n)):
            yield inducer.prove_from_later(problem, lemma, budget.share(0.3))
        if problem.is_scalar:
            return
        if not has_sums:
            yield from self._by_potentials(problem, budget.share(0.7))
        yield self._by_each_sum(problem, budget.share(0.8))
        linear = inducer.with_linear_forms(Reduction(problem), budget.share(0.5))
        if linear.steps:
            yield (found := self.finisher.close(linear.problem, budget.share(0.7))) and linear.closed(found)
            yield (found := self._by_simpler_sums(linear.problem, problem, budget)) and linear.closed(found)

    def _by_simpler_sums(self, problem: Problem, before: Problem, budget: WorkBudget) -> Certificate | None:
        """Bounds on the sums into which the new equations take the goal's sums apart."""
        known = closing.unguarded(Reduction(problem))
        for fact in known.problem.facts[:-1]:
            is_new = fact.op == "eq" and fact not in before.facts and fact in known.problem.facts
            is_new = is_new and not problem.declared.varies(fact)
            if is_new and fact.args[0] in outside(known.problem.facts[-1]):
                known = known.then("rewrite", known.problem.facts.index(fact), False)
        if known.problem.facts[-1] == problem.facts[-1]:
            return None
        known = closing.prepared(known, budget, eager=False)
        found = next(filter(None, self._by_potentials(known.problem, budget.share(0.7))), None)
        found = found or self._by_each_sum(known.problem, budget)
        return found and known.closed(found)

    def _by_potentials(self, problem: Problem, budget: WorkBudget) -> Iterator[Certificate | None]:
        """One lemma that gives the goal."""
        from vscheck.prover.sequences.bounds import BoundSearch

        search = BoundSearch(problem)
        yield from (self.inducer.prove(problem, lemma, budget.share(0.4)) for lemma in search.unrolled())
        for target in [*search.joint()] or search.each():
            for lemmas in islice(search.lemmas(target, budget), _MOST_POTENTIALS):
                self.inducer.is_stuck = False
                for lemma in lemmas if lemmas and self.inducer.may_step(problem, lemmas[-1], budget) else ():
                    yield (
                        None
                        if self.inducer.is_stuck
                        else self.inducer.prove(problem, lemma, budget.share(0.4))
                    )

    def _by_each_sum(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        """Bounds on each sum alone, which give the goal together."""
        from vscheck.prover.sequences.bounds import BoundSearch

        search, known = BoundSearch(problem), Reduction(problem)
        targets = list(search.each())
        for target in targets if len(targets) > 1 else ():
            share, count = budget.share(0.8), 0
            for lemmas in islice(search.lemmas(target, share), _MOST_POTENTIALS // 2):
                each = (self.inducer.add(known, lemma, share.share(0.8)) for lemma in lemmas[:2])
                if count < 2 and (more := next(filter(None, each), None)):
                    known, count = more, count + 1
                    if found := self.finisher.close(known.problem, budget.share(0.3)):
                        return known.closed(found)
        return None
