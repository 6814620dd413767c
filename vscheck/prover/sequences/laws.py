"""The laws that a problem gives its sequences, and the proof that chosen tails obey them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import SUMS, distance
from vscheck.checker.sequences.tails import SequenceTail, is_endless
from vscheck.checker.witnesses import specialised
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import ONE, ZERO, Term, call, number
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.layers import rule_out
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.finishing import Finisher
from vscheck.prover.sequences.induction import Inducer, Lemma
from vscheck.prover.sequences.onward import by_the_laws
from vscheck.prover.sequences.shapes import (
    clauses,
    edges,
    is_real,
    is_term,
    offsets,
    outside,
)


class Laws:
    """What a problem's `for_all` facts say of its sequences."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.k = problem, problem.fresh("t")
        parts = list(problem.formula.walk())
        self.names = list(dict.fromkeys(part.value for part in parts if is_term(part, problem)))
        self.edges = edges(problem, self.k)
        self.tails: dict[Any, SequenceTail] = {}  # Those that an equation gives.
        self.stated: list[Term] = []  # The facts that say no more than one of these.
        for edge in self.edges:
            if edge.is_law and edge.name not in self.tails and edge.fact not in self.stated:
                self.tails[edge.name] = SequenceTail(call(edge.name, self.k), edge.start, edge.value)
                self.stated.append(edge.fact)
        self.stated = [fact for fact in self.stated if len(list(clauses(fact, problem))) == 1]
        self.is_real = is_real(problem.formula, problem)

    def hints(self, others: Iterable[SequenceTail] = ()) -> tuple[tuple[Any, ...], ...]:
        """The tails, each after those that it needs at its own index."""
        left, done = {tail.term.value: tail for tail in (*self.tails.values(), *others)}, []
        while left:
            waits = {name: self._waits_for(tail, left) for name, tail in left.items()}
            done.append(tuple(left.pop(min(waits, key=waits.__getitem__))))
        return tuple(done)

    def _waits_for(self, tail: SequenceTail, left: dict[Any, SequenceTail]) -> tuple[int, int]:
        used = offsets(tail.value, self.k, self.problem)
        others = [name for name in used if name in left and name != tail.term.value]
        return sum(max(used[name]) >= 0 for name in others), len(others)

    def offsets(self, fact: Term) -> dict[Any, list[int]]:
        """As `shapes.offsets`, for the index of an endless `for_all`."""
        if fact.op != "for_all" or not is_endless(fact):
            return {}
        return offsets(fact.args[2], fact.args[0], self.problem) or self.offsets(fact.args[2])

    def first_index(self, fact: Term) -> int:
        return max([0, *(clause.start for clause in clauses(fact, self.problem))])

    def term_named(self, text: Any) -> tuple[Any, int] | None:
        """The sequence and the index of a variable that `unroll` has made."""
        name, _, index = str(text).removesuffix(")").rpartition("(")
        return (name, int(index)) if name in self.names and index.removeprefix("-").isdecimal() else None

    def continuations(self, name: Any, start: int) -> list[Term]:
        """The plainest ways for a sequence to go on."""
        last, own = call(name, number(start - 1)), [edge.value for edge in self.edges if edge.name == name]
        recurrences = [value for value in own if name in value.functions]
        if name in self.problem.declared.vectors:
            return [*self._centres(name), last, ZERO * last, *own]
        return list(dict.fromkeys([*recurrences, last, *own, ZERO, ONE]))

    def steered(self, value: Term, share: Term) -> Term:
        """An edge such as c(k) = r(k) − r(k + 1), where each later term is this share of the present one."""
        later = (x for x in outside(value) if x.op == "call" and (distance(self.k, x.args[0]) or 0) > 0)
        present = {x: call(x.value, self.k) for x in later}
        return value.replace({x: y if share == ONE else share * y for x, y in present.items()})

    def neighbours(self, name: Any) -> list[Term]:
        """The other names and terms in the bounds on a sequence, as x⋆ is in ⟨g, s(k)⟩ ≤ ⟨g, x⋆⟩."""
        bounds = (edge.value for edge in self.edges if edge.name == name and edge.fact not in self.stated)
        parts = (part for bound in bounds for part in outside(bound))
        leaves = (x for x in parts if x.op == "var" or (x.op == "call" and x.args == (self.k,)))
        others = (name, *self.problem.integers, self.k.value)
        return [x for x in dict.fromkeys(leaves) if x.value not in others]

    def _centres(self, name: Any) -> Iterator[Term]:
        """Each v whose distance from the term a `for_all` speaks of, as for an inexact gradient."""
        for k, _, body in (fact.args for fact in self.problem.facts if fact.op == "for_all"):
            term = call(name, k)
            for gap in (part.args[0] for part in body.walk() if part.op == "norm"):
                near = (v for v in gap.walk() if gap in (term - v, v - term) and name not in v.functions)
                yield from (v.replace({k: self.k}) for v in near)


def certified(
    problem: Problem,
    rule: str,
    hints: tuple[Any, ...],
    then: Certificate,
    budget: WorkBudget,
    ranges: Sequence[list[Lemma]] | None = None,
) -> Certificate | None:
    """The specialisation with proofs of its premises, which may overdraw the budget.

    `ranges` has lists of bounds that the sequences may keep, if all their terms are given.
    """
    try:
        step = specialised(problem, rule, hints)
    except InvalidCertificate:
        return None
    proofs, is_at_rest = [], len(hints) > 2 and any(v.op == "call" and not v.names for *_, v in hints[2])
    for _, premise in step.premises:
        # The goal's long sums say nothing of the tails, and would be costly.
        facts = (f for f in premise.facts[:-1] if not any(part.op in SUMS for part in outside(f)))
        kept = Reduction(premise).keeping((*facts, premise.facts[-1]))
        units = min(max(150, budget.left / 4), 600)
        proof = None if ranges is None else by_the_laws(kept.problem, ranges, WorkBudget(2 * units, budget))
        if (proof := proof or _premise_shown(kept.problem, units, budget, is_at_rest)) is None:
            return None
        proofs.append(kept.closed(proof))
    return Certificate(rule, hints, (*proofs, then))


def _by_a_growing_sum(premise: Problem, budget: WorkBudget) -> Certificate | None:
    """A step size 1/√Σ‖g‖² keeps its value, as a sum that starts above 0 stays there."""
    goal = premise.facts[-1]
    running = (x for x in goal.walk() if x.op == "sum" and x.args[2] == goal.args[0] and x.args[3].functions)
    if goal.op != "exists" or not any(running):
        return None
    start = closing.opened(premise)
    problem, k = start.problem, start.problem.fresh("n")
    totals = (part for part in outside(problem.facts[-1]) if part.op == "sum")
    for total in [each for each in totals if not problem.declared.is_vector(each)][:1]:
        index, first, last, body = total.args
        lemma = Lemma(k, first, compare("gt", Term("sum", (index, first, k, body))), last)
        if found := Inducer(Finisher(rule_out)).prove(problem, lemma, budget):
            return start.closed(found)
    return None


def _premise_shown(
    premise: Problem, units: float, budget: WorkBudget, is_at_rest: bool
) -> Certificate | None:
    if proof := _by_a_growing_sum(premise, WorkBudget(2 * units, budget)):
        return proof
    if (premise.declared.vectors or is_at_rest) and premise.facts[-1].op == "exists":
        from vscheck.prover.vectors.tails import goes_on  # A claim with no vector needs no NumPy.

        if proof := goes_on(premise, WorkBudget(max(units, 300), budget)):
            return proof
    return rule_out(premise, WorkBudget(units, budget))
