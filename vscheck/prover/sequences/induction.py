"""Induction on the claim itself, or on a stronger one, from the first index or from a later one."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.indices import SUMS, at, distance, linear, tidied
from vscheck.checker.sequences.steps import MOST_WRITTEN_OUT
from vscheck.expressions.logic import compare, connect, is_whole
from vscheck.expressions.terms import ONE, QUANTIFIERS, Term, number
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.finishing import Finisher
from vscheck.prover.sequences.shapes import index_of, indexed, least, outside, plus, unknowns

_LATER = (1, 2, 3, 5, 8, 15, 30)


class Lemma(NamedTuple):
    """A claim about k, to be shown by induction from `start`, and then used at `end`."""

    k: Term
    start: Term
    claim: Term
    end: Term
    strong: bool = False

    @property
    def hints(self) -> tuple[Term, Term, Term, bool]:
        return self.k, self.start, self.claim, self.strong


def counters(problem: Problem) -> list[Term]:
    """What the goal's sums, sequences, powers and factorials count up to, the likeliest first."""
    goal = problem.facts[-1]
    indices = [index_of(part) for part in indexed(goal, problem)]
    for part in outside(goal):
        indices += (
            part.args[1:] if part.op == "pow" else part.args if part.op in ("factorial", "binomial") else ()
        )
    found = (atom for index in indices if is_whole(index, problem.integers) for atom in unknowns(index))
    fixed = [atom for atom in dict.fromkeys(found) if atom.names and not problem.declared.varies(atom)]
    # Of m <= n, it is n that counts.
    return sorted(
        fixed,
        key=lambda n: any(
            f.op in ("le", "lt") and f.args[0] == n and f.args[1] in fixed for f in problem.facts
        ),
    )


def starts(problem: Problem, n: Term) -> list[Term]:
    """The least values of n that the facts give. Where they give none, the value at which a sum is empty."""
    found = []
    for fact in problem.facts[:-1]:
        if (
            fact.op in ("le", "lt")
            and problem.is_scalar_part(fact)
            and is_whole(fact.args[0] - fact.args[1], problem.integers)
        ):
            gap = linear(fact.args[1] - fact.args[0])
            if gap.get(n) == 1 and set(gap) - {n, ONE}:
                found.append(tidied(fact.args[0] - fact.args[1] + n + int(fact.op == "lt"), problem))
    if (low := least(n, problem)) is not None:
        found.append(number(low))
    for total in (part for part in outside(problem.facts[-1]) if part.op in SUMS and not found):
        if linear(total.args[2]).get(n) == 1:
            found.append(tidied(total.args[1] - 1 - total.args[2] + n, problem))
    return [start for start in found if not set(start.names) & set(n.names)] or [number(0)]


class Inducer:
    """Proves lemmas by induction, and problems by such lemmas."""

    def __init__(self, finisher: Finisher) -> None:
        self.finisher = finisher
        self.is_stuck = False  # The last step that was tried looked true, and was not proved.
        self._is_nested = False

    def add(self, known: Reduction, lemma: Lemma, budget: WorkBudget) -> Reduction | None:
        """The problem with the lemma at its end, if the lemma can be proved."""
        if (step := self._induction(known.problem, lemma, budget)) is None:
            return None
        used = _used(known.problem, lemma)
        return Reduction(used.problem, (*known.steps, step, *used.steps))

    def with_lemma(self, known: Reduction, lemma: Lemma, budget: WorkBudget) -> Reduction | None:
        """The problem with the lemma for all k, if it can be proved."""
        if (step := self._induction(known.problem, lemma, budget)) is None:
            return None
        return Reduction(premises(known.problem, "induction", lemma.hints)[2].problem, (*known.steps, step))

    def _induction(self, problem: Problem, lemma: Lemma, budget: WorkBudget) -> Certificate | None:
        """The step `induction`, with its base and its step."""
        if not self.may_step(problem, lemma, budget):
            return None
        kept = _step(problem, lemma)
        step, base = kept.problem, premises(problem, "induction", lemma.hints)[0].problem
        if (first := self.written_out(base, budget.share(0.5))) is None:
            return None
        second = self.finisher.close(step, budget.share(0.5) if self._is_deep(step, lemma) else budget)
        if second is None and self._is_deep(step, lemma):
            form = self.with_linear_forms(_peeled(step, lemma.k), budget)
            second = (found := self.finisher.close(form.problem, budget)) and form.closed(found)
        self.is_stuck = second is None and not self.finisher.is_hopeless(step, budget)
        return second and Certificate("induction", lemma.hints, (first, kept.closed(second)))

    def may_step(self, problem: Problem, lemma: Lemma, budget: WorkBudget) -> bool:
        """Whether the step of the induction survives a short search."""
        if not _is_admitted(problem, lemma):
            return False
        step = _step(problem, lemma).problem
        return bool(budget) and (self._is_deep(step, lemma) or not self.finisher.is_hopeless(step, budget))

    def _is_deep(self, step: Problem, lemma: Lemma) -> bool:
        """Whether the terms of a sum change from k to k + 1, or the new term is such a sum."""

        def changes(total: Term) -> bool:
            inner = (p for p in total.args[3].walk() if p.op == "sum")
            return lemma.k.value in total.args[3].names or any(
                total.args[0].value in p.args[3].names for p in inner
            )

        return not self._is_nested and any(changes(p) for p in outside(step.formula) if p.op == "sum")

    def with_linear_forms(self, known: Reduction, budget: WorkBudget) -> Reduction:
        """With each sum as a combination of simpler ones."""
        from vscheck.prover.sequences.linearity import linear_forms

        self._is_nested = True
        for lemma in linear_forms(known.problem):
            known = self.add(known, lemma, budget.share(0.5)) or known
        self._is_nested = False
        return known

    def with_invariants(
        self, known: Reduction, lists: Iterable[list[Lemma]], budget: WorkBudget
    ) -> Reduction:
        """With the first lemma of each list that can be proved, for all k."""
        for lemmas in lists:
            for lemma in (each for each in lemmas if _is_admitted(known.problem, each)):
                base, at_k, _ = (each.problem for each in premises(known.problem, "induction", lemma.hints))
                if self.finisher.is_hopeless(base, budget):
                    continue
                if not self.finisher.is_hopeless(
                    at_k.with_facts(f for f in at_k.facts if f != lemma.claim), budget
                ):
                    break  # It may well follow from the hypotheses with no induction.
                if more := self.with_lemma(known, lemma, budget.share(0.3, 200)):
                    known = more
                    break
        return known

    def written_out(self, problem: Problem, budget: WorkBudget) -> Certificate | None:
        """Closes a problem whose sums may have numbers for their ends."""
        short = closing.opened(problem, MOST_WRITTEN_OUT)
        found = self.finisher.close(short.problem, budget)
        return found and short.closed(found)

    def prove(self, problem: Problem, lemma: Lemma, budget: WorkBudget) -> Certificate | None:
        """Rules out the problem by the lemma, with the values below its start as cases of their own."""
        reached = compare("ge", lemma.end, lemma.start)
        early, late = (each.problem for each in premises(problem, "cases", (reached,)))
        if (
            not budget
            or not _is_admitted(late, lemma)
            or self.finisher.is_hopeless(_used(late, lemma).problem, budget)
        ):
            return None
        if (used := self.add(Reduction(late), lemma, budget.share(0.8))) is None:
            return None
        after = self.finisher.close(used.problem, budget.share(0.8))
        before = after and self.below(early, problem.facts[-1], lemma, budget)
        return before and after and Certificate("cases", (reached,), (before, used.closed(after)))

    def prove_from_later(self, problem: Problem, lemma: Lemma, budget: WorkBudget) -> Certificate | None:
        """As `prove`, from the first of some later starts from which the step may hold."""
        later = [
            lemma._replace(start=plus(lemma.start, more, problem))
            for more in _LATER[: 3 if lemma.claim.functions else None]
        ]
        if self.may_step(problem, lemma, budget) or not self.may_step(problem, later[-1], budget):
            return None
        hopeful = (each for each in later if self.may_step(problem, each, budget))
        return next(
            filter(None, (self.prove(problem, each, budget.share(0.6)) for each in islice(hopeful, 3))), None
        )

    def below(self, problem: Problem, goal: Term, lemma: Lemma, budget: WorkBudget) -> Certificate | None:
        """Rules out a problem in which the lemma's end is below its start, one value after another."""
        if found := closing.by_indices(problem):
            return found
        reduction = Reduction(problem).keeping((*(fact for fact in problem.facts if fact != goal), goal))
        problem, (n, *_) = reduction.problem, unknowns(lemma.end) or [lemma.end]
        highest = tidied(lemma.start - 1 - lemma.end + n, problem)
        counts = (distance(start, highest) for start in starts(problem, n))
        count = min((c for c in counts if c is not None and c >= -1), default=-1)
        if linear(lemma.end).get(n) != 1 or count > MOST_WRITTEN_OUT:
            return None
        values = [plus(highest, -back, problem) for back in range(count + 1)]
        options = [
            *(compare("eq", n, value) for value in values),
            compare("lt", n, plus(highest, -count, problem)),
        ]
        cover, *cases = (each.problem for each in premises(problem, "cases", tuple(options)))
        proofs = [closing.by_indices(cover) or self.finisher.close(cover, budget.share(0.2))]
        for option, case in zip(options, cases, strict=True):
            if not proofs[-1]:
                return None
            left = Reduction(case)
            left = left.then("rewrite", case.facts.index(option), False) if option.op == "eq" else left
            found = closing.by_indices(left.problem) or self.written_out(left.problem, budget.share(0.5))
            proofs.append(found and left.closed(found))
        complete = tuple(filter(None, proofs))
        return reduction.closed(Certificate("cases", tuple(options), complete)) if proofs[-1] else None


def _is_admitted(problem: Problem, lemma: Lemma) -> bool:
    """Whether the checker takes the claim. A guess may have an expectation that is not known to be finite."""
    try:
        problem.with_integers(lemma.k.value).as_formula(lemma.claim)
    except InvalidCertificate:
        return False
    return True


def _step(problem: Problem, lemma: Lemma) -> Reduction:
    """The step of the induction, without the facts about sums and terms that the lemma does not mention."""
    step, own = premises(problem, "induction", lemma.hints)[1].problem, set(lemma.claim.walk())

    def matters(fact: Term) -> bool:
        totals = [part for part in indexed(fact, problem) if index_of(part).names]
        return fact not in problem.facts or fact.op in QUANTIFIERS or not totals or not own.isdisjoint(totals)

    return Reduction(step).keeping(tuple(filter(matters, step.facts)))


def _peeled(step: Problem, k: Term) -> Reduction:
    """The step, with what is new at k + 1 split off each sum in its goal."""
    reduction = closing.unguarded(closing.opened(step))
    for total in (
        p for p in outside(reduction.problem.facts[-1]) if p.op in SUMS and k.value in p.args[2].names
    ):
        reduction = closing.attempt(reduction, "split", total, at(total.args[2], k, k - 1, step)) or reduction
    return reduction


def _used(problem: Problem, lemma: Lemma) -> Reduction:
    """From the problem that the step `induction` leaves, to one that has the lemma at its end only."""
    rest = premises(problem, "induction", lemma.hints)[2].problem
    new = [fact for fact in rest.facts if fact not in problem.facts]
    used = Reduction(rest).then("instance", *((rest.facts.index(fact), lemma.end) for fact in new))
    return used.keeping(tuple(fact for fact in used.problem.facts if fact not in new))


def up_to(k: Term, start: Term, claim: Term, end: Term, strong: bool = False) -> Lemma:
    """The lemma for k <= end only, so that its step may use what is known up to there."""
    return Lemma(k, start, connect("or", [compare("gt", k, end), claim]), end, strong)
