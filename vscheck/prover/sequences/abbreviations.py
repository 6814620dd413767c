"""Sees a claim about sequences of numbers in one whose terms are means, lengths or values."""

from collections.abc import Iterator

from vscheck.checker.certificate import Certificate
from vscheck.checker.hints import is_scalar_operator
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.indices import SUMS, linear, tidied
from vscheck.expressions.terms import BINDERS, ONE, Term, apply, call
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.layers import Rest, rule_out
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.shapes import is_real, is_term
from vscheck.prover.sequences.witnesses import by_families
from vscheck.prover.vectors.direct import first_of
from vscheck.prover.vectors.workbench import by_scalars, is_square_norm

_MOST_TERMS = 5
_LOOK = 40  # Units of work, for a counterexample.


def by_abbreviations(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method in the list of `layers`."""
    goal = problem.facts[-1]
    is_unrolled = any(part.op == "pow" and part.args[1].names for part in goal.walk())
    is_unrolled &= any(fact.op == "for_all" for fact in problem.facts)
    if goal.op not in ("lt", "le", "ne") or not goal.functions or problem.declared.is_vector(goal.args[0]):
        return None
    if not is_unrolled and all(part.op not in SUMS for part in goal.walk()):
        return None
    return first_of(_attempts(closing.opened(problem), WorkBudget(0.8 * budget.left)))


def _attempts(known: Reduction, budget: WorkBudget) -> Iterator[Certificate | None]:
    k = known.problem.fresh("k")
    terms = list(dict.fromkeys(_families(known.problem.facts[-1], k, known.problem)))
    for fact in (each for each in known.problem.facts if each.op == "for_all" and terms):
        own = list(_families(fact, k, known.problem))
        if own.count(terms[0]) > 1:  # A recurrence for the goal's term may have others.
            terms = list(dict.fromkeys([*terms, *own]))
    if not 0 < len(terms) <= _MOST_TERMS:
        return
    for fact in known.problem.facts[:-1]:
        if fact.op == "eq" and fact.args[0].op == "norm":  # As v(0) = 0 is written.
            square = apply("eq", *(side**2 for side in fact.args))
            if proof := by_scalars(premises(known.problem, "cases", (square,))[0].problem, budget):
                known = known.then("cases", square, by=(proof,))
    for number, term in enumerate(terms, 1):
        known = known.then("abbreviate", call(f"a{'′' * number}", k), term)
    problem = known.problem
    real = [fact for fact in problem.facts if is_real(fact, problem)]
    if problem.facts[-1] in real:
        known = known.keeping(tuple(real))
        # What the terms stood for is often needed.
        if not by_families(known.problem, budget.share(0.2, _LOOK)):
            yield (found := rule_out(known.problem, budget)) and known.closed(found)


def _families(term: Term, k: Term, problem: Problem) -> Iterator[Term]:
    """Its largest parts that are no arithmetic on real terms, at the index k."""
    is_plain = is_scalar_operator(term.op) or term.op in BINDERS or is_term(term, problem)
    if is_plain and not is_square_norm(term):
        yield from (each for part in term.args for each in _families(part, k, problem))
    elif general := _at_any_index(term, k, problem):
        yield general


def _at_any_index(term: Term, k: Term, problem: Problem) -> Term | None:
    """With k for its least index, if all its indices are a number apart."""
    terms = [part for part in term.walk() if is_term(part, problem)]
    indices = [linear(part.args[0]) for part in terms]
    offsets = [index.pop(ONE, 0) for index in indices]
    if not terms or any(index != indices[0] for index in indices) or problem.declared.varies(term):
        return None
    moved = {x: call(x.value, k + (offset - min(offsets))) for x, offset in zip(terms, offsets, strict=True)}
    general = tidied(term.replace(moved), problem.with_integers(k.value))
    return general if set(general.names) <= {*problem.names, k.value} and k.value in general.names else None
