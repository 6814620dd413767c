"""What is left of a link once its sides' common parts are gone, as ‖g‖ ≤ G is of η‖g‖²/2 ≤ ηG²/2.

It takes parameters to be positive, and need not be right: the checker decides whether it gives the link.
"""

from collections.abc import Iterator
from typing import Any

from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import distance, tidied
from vscheck.checker.vectors.expansion import Expansion
from vscheck.checker.vectors.ratios import Ratio, monomials
from vscheck.drafts.questions import body_of
from vscheck.expressions.terms import ZERO, Term, apply, join, variable
from vscheck.prover.factors import gap_in_parts, sides_of
from vscheck.prover.sequences.comparison import summands

_POSITIVE = ("var", "norm", "exp", "abs", "pow", "P", "Var", "pi")
_MOST_ROUNDS = 4


def size(term: Term) -> int:
    """The number of symbols in a term."""
    return (term.op not in ("neg", "mul", "add")) + sum(map(size, term.args))


def residual(link: Term, problem: Problem) -> Term:
    """The shortest form of a comparison that was found.

    >>> from vscheck.claims.statement import Statement
    >>> residual(Statement.of("a + sqrt(c*x^2/2) <= sqrt(y^2*c/2) + a").goal, Problem(()))
    x <= y
    """
    if link.op in ("ge", "gt"):
        return _mirrored(residual(_mirrored(link), problem))
    if link.op not in ("le", "lt", "eq") or problem.declared.is_vector(link.args[0]):
        return link
    try:
        return min(_forms(link, problem, _MOST_ROUNDS), key=lambda form: size(body_of(form)))
    except ZeroDivisionError:
        return link


def without_losses(link: Term) -> Term:
    """A stronger inequality, whose smaller side lacks the squares and lengths that are taken from it."""
    if link.op in ("ge", "gt"):
        return _mirrored(without_losses(_mirrored(link)))
    if link.op not in ("le", "lt"):
        return link
    kept = [each for each in summands(link.args[0]) if each.op != "neg" or not _is_size(each.args[0])]
    return apply(link.op, join("add", kept), link.args[1])


def _mirrored(formula: Term) -> Term:
    if formula.op in ("for_all", "implies"):
        return Term(formula.op, (*formula.args[:-1], _mirrored(formula.args[-1])))
    return apply({"ge": "le", "gt": "lt", "le": "ge", "lt": "gt"}[formula.op], *formula.args[::-1])


def _forms(link: Term, problem: Problem, rounds: int) -> Iterator[Term]:
    yield link
    if not rounds:
        return
    for cancelled in dict.fromkeys(_cancelled(link, problem)):
        yield cancelled
        left, right = cancelled.args
        is_power = left.op == "pow" and left.args[1:] == right.args[1:]
        if left.op == right.op and (
            is_power or left.op in ("exp", "log") or (left.op, link.op) == ("E", "le")
        ):
            yield from _forms(apply(link.op, left.args[0], right.args[0]), problem, rounds - 1)
        elif left.op == right.op == "prod" and left.args[:3] == right.args[:3]:
            k, first, last, body = left.args
            yield _for_each(k, first, last, apply(link.op, body, right.args[3]))
        elif "sum" in (part.op for part in cancelled.walk()):
            yield from _termwise(cancelled, problem, rounds - 1)


def _termwise(link: Term, problem: Problem, rounds: int) -> Iterator[Term]:
    """A comparison of each term, where what is outside the sums is shared out among them."""
    totals = [part for part in link.walk() if part.op == "sum" and set(part.names) <= set(link.names)]
    if not totals or any(distance(t.args[n], totals[0].args[n]) != 0 for t in totals for n in (1, 2)):
        return
    index, first, last, _ = totals[0].args
    k = variable(index.value) if index.value not in link.names else problem.fresh("k", link)
    count, inside = tidied(last - first + 1, problem), problem.with_integers(k.value)
    each = link.replace({total: count * total.args[3].replace({total.args[0]: k}) for total in totals})
    for form in _forms(each, inside, rounds):
        if form.op == link.op and k.value in form.names and set(last.names).isdisjoint(form.names):
            yield _for_each(k, first, last, form)


def _for_each(k: Term, first: Term, last: Term, form: Term) -> Term:
    extent = apply("and", apply("le", first, k), apply("le", k, last))
    return apply("for_all", k, apply("ge", k, 0), apply("implies", extent, form))


def _cancelled(link: Term, problem: Problem) -> Iterator[Term]:
    """With the parts of the sides as they are written, and with inner products multiplied out."""
    yield _compared(link.op, *gap_in_parts(link, problem))
    if any(part.op in ("dot", "norm") for part in link.walk()):
        gap = (expansion := Expansion(problem)).scalar(link.args[1] - link.args[0])
        squares = (
            apply("norm", a.args[0]) ** 2 if a.op == "dot" and a.args[0] == a.args[1] else a
            for a in expansion.atoms
        )
        yield _compared(link.op, gap, list(squares))


def _compared(relation: str, gap: Ratio, atoms: list[Term]) -> Term:
    """0 against the gap, without its positive factors, and with each term on the side where it is added."""
    if not gap:
        return apply(relation, ZERO, ZERO)

    def is_positive(polynomial: Any) -> bool:
        terms = list(monomials(polynomial))
        powers = (each for own, _ in terms for each in own)
        return all(c > 0 for _, c in terms) and all(e % 2 == 0 or _is_size(atoms[n]) for n, e in powers)

    left = gap.top.context().constant(1)
    for polynomial in (gap.top, gap.bottom):
        content, factors = polynomial.factor()
        left *= 1 if content > 0 else -1
        for factor, times in factors:
            is_kept = not is_positive(factor) and (polynomial is gap.top if relation == "eq" else times % 2)
            left *= factor if is_kept else 1
    return apply(relation, *sides_of(left, atoms))


def _is_size(atom: Term) -> bool:
    """Whether the term is likely to be positive. A sequence of numbers is mostly one of step sizes."""
    if atom.op in ("E", "sum"):
        return _is_size(atom.args[-1])
    if atom.op in ("mul", "div", "num"):
        return all(map(_is_size, atom.args)) and (atom.op != "num" or atom.value > 0)
    return atom.op in _POSITIVE or (atom.op == "call" and atom.value in ("eta", "gamma", "alpha", "lambda"))
