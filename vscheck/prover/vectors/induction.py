"""Proves a claim about an iteration for every number of steps, by induction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.indices import tidied
from vscheck.checker.vectors.expansion import Expansion
from vscheck.expressions.logic import compare, negation
from vscheck.expressions.terms import CLASSES, Term, call, join, number
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.layers import HINTS, Rest
from vscheck.prover.vectors.direct import first_of, settle
from vscheck.prover.vectors.features import Features
from vscheck.prover.vectors.iteration import Iteration, iteration_of
from vscheck.prover.vectors.lemmas import is_exponential
from vscheck.prover.vectors.potentials import QuadraticPotential
from vscheck.prover.vectors.workbench import Workbench, by_scalars, has_vectors, subterms
from vscheck.reading.hints import STEP

# Whether V has gradients, the degree of its coefficients, and how far the multipliers raise that degree.
FIRST_TRIES = ((False, 1, 0), (False, 2, 0), (False, 1, 1), (False, 2, 1))
LATER_TRIES = ((True, 2, 0), (False, 3, 0), (False, 4, 0), (False, 3, 1), (True, 2, 1), (False, 2, 2))


def by_potential(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method for iterations, in the list of `layers`."""
    if not problem.declared.vectors or all(fact.op != "for_all" for fact in problem.facts):
        return None
    if problem.declared.varies(problem.formula) or any(p.op in ("E", "P") for p in problem.formula.walk()):
        return None
    return first_of(_attempts(Workbench(problem, budget.share(0.7))))


def _attempts(bench: Workbench) -> Iterator[Certificate | None]:
    budget = bench.budget
    bench.then("tidy")
    if bench.problem.facts[-1].op == "exists":
        bench.then("instance", (len(bench.problem.facts) - 1, bench.problem.fresh("T")))
    _write_out_results(bench)
    if (iteration := iteration_of(bench.problem)) is None:
        return
    if is_local(bench.problem) and (found := settle(bench.problem, budget.share(0.2, 100))):
        yield bench.reduction.closed(found)
    if _by_jensen(bench, iteration):
        iteration = iteration_of(bench.problem) or iteration
    starts = [n for n in (iteration.start, iteration.start + 1) if _is_reached(n, iteration, budget)]
    for claim in _memberships(iteration):
        any(_induct(bench, replace(iteration, start=n), claim, budget.share(0.1)) for n in starts)
    problem = bench.problem.with_integers(iteration.t.value)
    each = [replace(iteration, problem=problem, start=start) for start in starts]
    yield from (found and bench.reduction.closed(found) for found in _inductions(each, budget))


def is_local(problem: Problem) -> bool:
    """Whether the last fact may be about one step: it has no sum, and no term such as x(0)."""
    parts = problem.facts[-1].walk()
    return not any(part.op == "sum" or (part.op == "call" and not part.names) for part in parts)


def _is_reached(start: int, iteration: Iteration, budget: WorkBudget) -> bool:
    return bool(by_scalars(iteration.problem.plus(compare("lt", iteration.horizon, number(start))), budget))


def _inductions(each: Sequence[Iteration], budget: WorkBudget) -> Iterator[Certificate | None]:
    """Plain inductions and potentials, from each start, the likeliest first."""
    tried: set[tuple[object, ...]] = set()

    @cache
    def search_for(iteration: Iteration, is_rich: bool, given: Term | None) -> QuadraticPotential | None:
        try:
            return QuadraticPotential(
                iteration, Features(iteration, is_rich, given and _moved(given, iteration)), budget
            )
        except ZeroDivisionError:  # As for an average of no terms.
            return None

    def potentials(
        tries: Sequence[tuple[bool, int, int]], given: Term | None = None
    ) -> Iterator[Certificate | None]:
        for is_rich, degree, extra in tries:
            for iteration in (one for one in each if one.problem.facts[-1].op in ("lt", "le")):
                if budget and (search := search_for(iteration, is_rich, given)):
                    template = search.template(degree)
                    if (key := (iteration.start, extra, *template)) not in tried:
                        tried.add(key)
                        yield search.attempt(template, extra)

    def plainly(units: float, invariant: Term | None = None) -> Iterator[Certificate | None]:
        for iteration in each:
            bench, goal = Workbench(iteration.problem, budget), iteration.problem.facts[-1]
            claim = _moved(invariant, iteration) if invariant else iteration.moved(negation(goal))
            if _induct(bench, iteration, claim, budget.share(0.3, units)):
                found = settle(bench.problem, budget.share(0.2))
                yield found and bench.reduction.closed(found)

    if (hint := HINTS.get().potential) is not None:
        yield from plainly(3000, hint) if hint.is_formula else potentials(((False, 0, 0), *FIRST_TRIES), hint)
    is_geometric = any(is_exponential(part) for one in each for part in subterms(one.problem.facts[-1]))
    for attempts in [potentials(FIRST_TRIES), plainly(600)][:: -1 if is_geometric else 1]:
        yield from attempts
    yield from potentials(LATER_TRIES)


def _moved(hint: Term, iteration: Iteration) -> Term:
    return tidied(hint.replace({STEP: iteration.t + iteration.shift}), iteration.problem)


def _write_out_results(bench: Workbench) -> None:
    """Replace a name that stands for a result of the iteration, such as the average of its points."""
    for place in range(len(bench.problem.facts) - 1):
        problem = bench.problem
        for backwards in (False, True) if problem.facts[place].op == "eq" else ():
            name, value = problem.facts[place].args[:: -1 if backwards else 1]
            is_result = has_vectors(value, problem.declared) and not problem.integers.isdisjoint(value.names)
            if name.op == "var" and name.value not in value.names and is_result:
                bench.then("rewrite", place, backwards)


def _by_jensen(bench: Workbench, iteration: Iteration) -> bool:
    """Turn a claim about f at an average of points into one about the average of its values."""
    problem, goal = bench.problem, bench.problem.facts[-1]
    for value, total, count in _averages(problem):
        k, first, last, body = total.args
        factors = [call(value.value, x) if problem.declared.is_vector(x) else x for x in body.parts("mul")]
        values = tidied(Term("sum", (k, first, last, join("mul", factors))), problem)
        attempt, later = bench.copy(), replace(iteration, start=iteration.start + 1, is_bounded=False)
        claim = iteration.moved(compare("le", count * value, values))
        if not _induct(attempt, later, claim, bench.budget.share(0.3)):
            continue
        attempt.then("instance", (len(attempt.problem.facts) - 2, iteration.horizon))
        weaker = goal.replace({value: values / count})
        denied = Reduction(premises(attempt.problem, "cases", (weaker,))[0].problem)
        denied = denied.keeping((*problem.scalar_facts.facts, *denied.problem.facts[-3:]))
        if proof := settle(denied.problem, bench.budget.share(0.2)):
            attempt.then("cases", weaker, by=(denied.closed(proof),))
            kept = [fact for fact in problem.facts[:-1] if total not in subterms(fact)]
            bench.reduction = attempt.reduction.keeping((*kept, weaker))
            return True
    return False


def _averages(problem: Problem) -> Iterator[tuple[Term, Term, Term]]:
    """Each f(total/count) in the last fact, with that sum of vectors and that number."""
    for value in subterms(problem.facts[-1]):
        if value.op == "call" and problem.declared.is_vector(value.args[0]):
            vector = (expansion := Expansion(problem)).vector(value.args[0])
            for place, factor in vector.items() if len(vector) == 1 else ():
                if expansion.basis[place].op == "sum":
                    yield value, expansion.basis[place], expansion.term(factor**-1)


def _memberships(iteration: Iteration) -> Iterator[Term]:
    """That the state stays in the set on which it is projected."""
    if all(fact.op not in CLASSES for fact in iteration.problem.facts):  # Then it is of no use.
        return
    for part in iteration.problem.formula.walk():
        for side, other in (part.args, part.args[::-1]) if part.op == "eq" else ():
            if other.op == "proj":
                yield from (Term("in", (s,), other.value) for s in iteration.state if s.value == side.value)


def _induct(bench: Workbench, iteration: Iteration, claim: Term, budget: WorkBudget) -> bool:
    """Add the claim about t as a fact for all t, if it follows by plain induction."""
    proofs: tuple[Certificate, ...] = ()
    for premise in premises(bench.problem, "induction", iteration.hints(claim))[:2]:
        if (proof := settle(premise.problem, budget)) is None:
            return False
        proofs += (proof,)
    return bench.then("induction", *iteration.hints(claim), by=proofs)
