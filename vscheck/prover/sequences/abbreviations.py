"""Sees a claim about sequences of numbers in one whose terms are means, lengths or values."""

from collections.abc import Iterator

from vscheck.checker.certificate import Certificate
from vscheck.checker.hints import is_scalar_operator
from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import SUMS, at, linear, tidied
from vscheck.checker.vectors.expansion import Expansion
from vscheck.expressions.terms import BINDERS, ONE, ZERO, Term, apply, call
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.layers import Rest, rule_out, with_fact
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.shapes import is_real, is_term
from vscheck.prover.sequences.witnesses import by_families
from vscheck.prover.vectors.direct import first_of
from vscheck.prover.vectors.workbench import is_square_norm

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
    if any(fact.op == "strongly_convex" for fact in known.problem.facts):  # For μ ≤ L.
        known = known.then("axioms")
    terms = list(dict.fromkeys(_families(known.problem.facts[-1], k, known.problem)))
    for fact in (each for each in known.problem.facts if each.op == "for_all" and terms):
        own = list(_families(fact, k, known.problem))
        if own.count(terms[0]) > 1:  # A recurrence for the goal's term may have others.
            terms = list(dict.fromkeys([*terms, *own]))
    if not 0 < len(terms) <= _MOST_TERMS:
        return
    for start in [each for term in terms for each in _starts(term, k, known.problem)]:
        known = with_fact(known, start, _has_no_binder, budget.share(0.2))
    for number, term in enumerate(terms, 1):
        known = known.then("abbreviate", call(f"a{'′' * number}", k), term)
    problem = known.problem
    # A fixed length, such as the ‖z‖² of a first term, may stay.
    lengths = {x: ONE for x in problem.formula.walk() if is_square_norm(x) and not x.functions}
    real = [fact for fact in problem.facts if is_real(fact.replace(lengths), problem)]
    if problem.facts[-1] in real:
        known = known.keeping(tuple(real))
        # What the terms stood for is often needed.
        if not by_families(known.problem, budget.share(0.2, _LOOK)):
            yield (found := rule_out(known.problem, budget)) and known.closed(found)


def _has_no_binder(term: Term) -> bool:
    return all(part.op not in BINDERS for part in term.walk())


def _starts(term: Term, k: Term, problem: Problem) -> Iterator[Term]:
    """The value of a term at an index at which an equation gives its sequence, as v(0) = 0 does."""
    for name, value in (fact.args for fact in problem.facts[:-1] if fact.op == "eq"):
        is_zero = name.op == "norm" and value == ZERO
        name = name.args[0] if is_zero else name
        if not is_term(name, problem) or name.names or name.value not in term.functions:
            continue
        early = at(term, k, name.args[0], problem)
        inner = early.args[0] if early.op == "E" else early
        expansion = Expansion(problem)
        plain = inner.replace({name: ZERO * name if is_zero else value})
        # A zero is dropped from a sum, so that ‖0 − z‖ is spelt as the goal has it.
        alike = (x for x in problem.facts[-1].walk() if x.op == inner.op and not x.functions)
        same = (x for x in alike if not problem.declared.is_vector(x) and not expansion.scalar(x - plain))
        plain = next(same, plain if expansion.scalar(plain) else ZERO)
        if not problem.declared.varies(plain):
            yield apply("eq", early, plain)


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
