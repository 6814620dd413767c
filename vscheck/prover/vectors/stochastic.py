"""Proves a rate in expectation, by the invariant that proves the same claim with its E's left out."""

from collections.abc import Iterator
from dataclasses import replace

from vscheck.checker.certificate import Certificate
from vscheck.checker.expectations.steps import sure_part
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.steps import MOST_WRITTEN_OUT
from vscheck.checker.vectors.expansion import Expansion
from vscheck.expressions.terms import QUANTIFIERS, Term, apply
from vscheck.prover.attempts import WorkBudget, is_valid
from vscheck.prover.expectations.proofs import by_expectations
from vscheck.prover.layers import Rest
from vscheck.prover.vectors.direct import first_of, settle
from vscheck.prover.vectors.induction import by_potential, is_local
from vscheck.prover.vectors.instances import instantiate, patterns, sequence_terms, unfold_sums
from vscheck.prover.vectors.iteration import iteration_of
from vscheck.prover.vectors.workbench import Workbench, is_square_norm, subterms


def by_mean_potential(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method for iterations of random vectors, in the list of `layers`."""
    goal, declared = problem.facts[-1], problem.declared
    if set(declared.random).isdisjoint(declared.vectors) or declared.varies(goal):
        return None
    return first_of(_attempts(Workbench(problem, budget), rest))


def _attempts(bench: Workbench, rest: Rest) -> Iterator[Certificate | None]:
    bench.then("tidy")
    if bench.problem.facts[-1].op == "exists":
        bench.then("instance", (len(bench.problem.facts) - 1, bench.problem.fresh("T")))
    problem, budget = bench.problem, bench.budget
    plain = _without_chance(problem)
    if _erased(problem.facts[-1]) not in plain.facts[-1:] or all(f.op != "for_all" for f in plain.facts):
        return
    iteration, rules = iteration_of(plain), (fact for fact in plain.facts if fact.op == "for_all")
    if iteration and not any(is_defined for rule in rules for *_, is_defined in patterns(rule, plain)):
        return  # A recurrence for the means alone is one of numbers.
    if iteration and is_local(plain):
        step = Workbench(problem, budget.share(0.5, 1000))
        step.without(
            {fact for fact in problem.facts if any(x.op == "call" and not x.names for x in fact.walk())}
        )
        found = _closed(step)
        yield found and bench.reduction.closed(found)
    model = by_potential(plain, budget, rest) if iteration else None
    if iteration and model is None:
        return
    inductions = [step.hints for step in model.walk() if step.rule == "induction"] if model else []
    if not (iteration and inductions):  # A set number of steps is written out.
        found = _closed(Workbench(problem, budget.share(0.5)))
        yield found and bench.reduction.closed(found)
        return
    for t, start, invariant in inductions[-1:]:  # Any before it only keep the iterates in their set.
        hints = t, start, _in_the_mean(invariant, problem.with_integers(t.value))
        base, step, last = (Workbench(each.problem, budget) for each in premises(problem, "induction", hints))
        for lemma in (fact for fact in last.problem.facts if fact not in problem.facts):
            last.then("instance", (last.problem.facts.index(lemma), iteration.horizon))
            last.without({lemma})
        proofs: list[Certificate] = []
        for part in (base, step, last):
            if (proof := _closed(part)) is None:
                break
            proofs.append(proof)
        else:
            yield bench.reduction.closed(Certificate("induction", hints, tuple(proofs)))


def _erased(term: Term) -> Term:
    """The term as if nothing were random. That only guides the search."""
    if sure := sure_part(term):
        return _erased(sure)
    if term.op == "E":
        return _erased(term.args[0])
    return Term(term.op, tuple(map(_erased, term.args)), term.value) if term.args else term


def _without_chance(problem: Problem) -> Problem:
    declared = problem.declared

    def has_meaning(fact: Term) -> bool:
        """E[g] == v does not make g equal to v."""
        parts = (sure_part(fact) or fact).walk()
        return not any(p.op in ("Var", "P") or (p.op == "E" and declared.is_vector(p)) for p in parts)

    facts = map(_erased, filter(has_meaning, problem.facts))
    return Problem(tuple(dict.fromkeys(facts)), problem.integers, replace(declared, random=()))


def _in_the_mean(term: Term, problem: Problem) -> Term:
    """With E around each random part. Only the problem's own expectations are known to be finite."""
    if not problem.declared.varies(term):
        return term
    if term.op == "sum":
        bodies = (part.args[3] for part in subterms(*problem.facts) if part.op == "sum")
        own = (Term("sum", (*term.args[:3], body)) for body in bodies if _erased(body) == term.args[3])
        return next(own, apply("E", term))
    if term.op in ("dot", "call", "norm", "var") or is_square_norm(term):
        return next(_respelled(term, problem), apply("E", term))
    return Term(term.op, tuple(_in_the_mean(part, problem) for part in term.args), term.value)


def _respelled(term: Term, problem: Problem) -> Iterator[Term]:
    """E[term] as a fixed term plus one of the problem's expectations, at another index."""
    own = {part.value: part for part in sequence_terms(problem, term)}
    expansion = Expansion(_without_chance(problem))
    for (inside,) in (part.args for part in problem.formula.walk() if part.op == "E"):
        moved = inside.replace({x: own.get(x.value, x) for x in sequence_terms(problem, inside)})
        is_number = not problem.declared.is_vector(moved)
        if is_number and {*moved.names} <= {*problem.names, *term.names}:
            gap = expansion.term(expansion.scalar(term - moved))
            if not problem.declared.varies(gap):
                yield apply("E", moved) + gap


def _closed(bench: Workbench) -> Certificate | None:
    """Rules out a problem by the instances that it would need if nothing were random."""
    bench.then("tidy", MOST_WRITTEN_OUT)
    bench.settle_alternatives()
    unfold_sums(bench)
    plain = Workbench(_without_chance(bench.problem), bench.budget)
    before = plain.problem.facts
    unfold_sums(plain)
    splits = [fact for fact in plain.problem.facts if fact not in before]
    facts, uses = list(enumerate(bench.problem.facts)), instantiate(plain)
    bench.then("instance", *((k, value) for own, value in uses for k, fact in facts if _erased(fact) == own))
    bench.without({fact for _, fact in facts if any(part.op in QUANTIFIERS for part in fact.walk())})
    bench.settle_alternatives()
    for equation in splits:
        _add_mean(bench, equation)
    found = by_expectations(bench.problem, bench.budget.share(0.6), settle)
    return found and bench.reduction.closed(found)


def _add_mean(bench: Workbench, equation: Term) -> None:
    """Add the expectation of an equation that splits a sum."""
    lemma = apply("eq", *(apply("E", side) for side in equation.args))
    surely = Workbench(premises(bench.problem, "expectation", (lemma,))[0].problem, bench.budget)
    unfold_sums(surely)
    if is_valid(surely.problem, clash := Certificate("clash")):
        bench.then("expectation", lemma, by=(surely.reduction.closed(clash),))
