"""The class of a function that a hypothesis puts together, as F(w) = f(w) + λ‖w‖² for all w does."""

from collections.abc import Sequence

from vscheck.expressions.logic import rational_value
from vscheck.expressions.terms import ZERO, Term, call, join, number, variable
from vscheck.reading.latex.series import as_written


def class_of(formula: Term, point: str, facts: Sequence[Term]) -> Term | None:
    """That the function on its left is convex or strongly convex, if the classes of its parts show that."""
    if formula.op != "eq" or formula.args[0] != call(function := formula.args[0].value, variable(point)):
        return None
    moduli = _moduli(formula.args[1], variable(point), facts)
    if moduli is None or function in formula.args[1].functions:
        return None
    return (
        Term("strongly_convex", (as_written(join("add", moduli)),), function)
        if moduli
        else Term("convex", (), function)
    )


def _moduli(term: Term, x: Term, facts: Sequence[Term]) -> list[Term] | None:
    """Those of its strongly convex parts. None if a part is not known to be convex in x."""
    op, args = term.op, term.args
    if x.value not in term.names:
        return []
    if op == "call" and args == (x,):
        own = [
            fact.args
            for fact in facts
            if fact.op in ("convex", "strongly_convex") and fact.value == term.value
        ]
        plain = [each for each in own if all(part.op != "set" for part in each)]
        return list(sorted(plain, key=len)[-1]) if plain else None
    if op == "pow" and args[0].op == "norm" and rational_value(args[1]) == 2:
        moving = [part for part in args[0].args[0].parts("add") if x.value in part.names]
        return [number(2)] if moving in ([x], [-x]) else None
    inner = [_moduli(each, x, facts) for each in args] if op in ("add", "mul", "div") else [None]
    found = [each for each in inner if each is not None]
    if len(found) < len(inner):
        return None
    if op == "add":
        return [modulus for each in found for modulus in each]
    place, *others = (n for n, each in enumerate(args) if x.value in each.names)
    factors = (each for n, each in enumerate(args) if n != place)
    if others or (op == "div" and place) or not all(_is_positive(each, facts) for each in factors):
        return None
    return [Term(op, (*args[:place], modulus, *args[place + 1 :])) for modulus in found[place]]


def _is_positive(term: Term, facts: Sequence[Term]) -> bool:
    if term.op in ("mul", "div", "add"):
        return all(_is_positive(each, facts) for each in term.args)
    if term.op == "num":
        return bool(term.value > 0)
    for fact in (each for each in facts if each.op in ("lt", "le", "gt", "ge")):
        low, high = fact.args[:: -1 if fact.op[0] == "g" else 1]
        if high == term and low.op == "num" and (low.value > 0 or (low == ZERO and fact.op[1] == "t")):
            return True
    return False
