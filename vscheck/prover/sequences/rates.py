"""Reads the recurrence a(k + 1) ≤ q·a(k) + b off a bound such as a(T) ≤ qᵀ·a(0) + b·Σ qʲ."""

from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import distance, tidied
from vscheck.expressions.terms import ONE, Term, apply, call, join
from vscheck.prover.sequences.comparison import summands, totals_in
from vscheck.prover.sequences.shapes import is_term, outside


def one_step(claim: Term, problem: Problem) -> Term | None:
    """For every k. None unless the left side has one late index, and the right side the powers of one rate.

    >>> from vscheck.claims.statement import Statement
    >>> claim = Statement.of("a(T) <= q^T*a(0) + b*sum(q^j, j, 0, T - 1)", integers=["T"], functions=["a"])
    >>> one_step(claim.goal, Problem((), frozenset("T")))
    for_all(k, a(k + 1) <= q*a(k) + b)
    """
    if claim.op != "le":
        return None
    (small, large), k = claim.args, problem.fresh("k", claim)
    terms = [part for part in small.walk() if is_term(part, problem)]
    powers = (x for x in large.walk() if x.op == "pow" and x.args[1].names and not x.args[0].functions)
    rates = {x.args[0] for x in powers if x.args[1].op == "var" or (terms and _is_at(x.args[1], terms[0]))}
    if len(rates) != 1 or not terms or not terms[0].names or any(x.args != terms[0].args for x in terms):
        return None
    (rate,), errors = rates, []
    for part in summands(large):
        if totals := totals_in(part):
            factors = [each for each in part.parts("mul") if each not in totals]
            errors.append(join("mul", factors).replace(dict.fromkeys(totals, ONE)))
        elif all(x.op != "pow" or x.args[0] != rate for x in outside(part)):
            errors.append((ONE - rate) * part)  # The limit of the geometric sum.
    before, after = (small.replace({x: call(x.value, index) for x in terms}) for index in (k, k + 1))
    step = apply("le", after, join("add", [rate * before, *errors]))
    if not set(terms[0].names).isdisjoint(step.names) or any(each.functions for each in errors):
        return None
    return apply("for_all", k, apply("ge", k, 0), tidied(step, problem.with_integers(k.value)))


def _is_at(exponent: Term, term: Term) -> bool:
    return distance(exponent, term.args[0]) is not None
