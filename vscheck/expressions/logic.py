"""Where formulas are true, false and undefined, as formulas built from `and`, `or`, <, <=, == and !=."""

from functools import lru_cache
from typing import Any

from flint import fmpq

from vscheck.expressions.evaluate import SIGNS, Evaluation, NoValue, TooCoarse
from vscheck.expressions.terms import FALSE, RELATIONS, TRUE, ZERO, Term, apply, join

_NEGATIONS = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


def compare(op: str, left: Term, right: Term = ZERO) -> Term:
    return apply({"gt": "lt", "ge": "le"}[op], right, left) if op in ("gt", "ge") else apply(op, left, right)


def connect(op: str, formulas: list[Term]) -> Term:
    neutral, absorbing = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    parts = dict.fromkeys(part for f in formulas for part in f.parts(op) if part != neutral)
    return absorbing if absorbing in parts else join(op, list(parts))


@lru_cache(maxsize=1 << 14)
def where(formula: Term, value: bool = True, defined: bool = True) -> Term:
    """Where the formula has this truth value. With `defined`, the terms that decide it must have values."""
    op, args = formula.op, formula.args
    if op in RELATIONS:
        relation = compare(op if value else _NEGATIONS[op], *args)
        return connect("and", [*(conditions(formula) if defined else ()), relation])
    if op == "not":
        return where(args[0], not value, defined)
    if op == "implies":
        return where(apply("or", apply("not", args[0]), args[1]), value, defined)
    if op == "iff":
        cases = ([where(args[0], v, defined), where(args[1], v == value, defined)] for v in (True, False))
        return connect("or", [connect("and", case) for case in cases])
    if op in ("and", "or"):
        return connect("and" if (op == "and") == value else "or", [where(a, value, defined) for a in args])
    return TRUE if (op == "true") == value else FALSE


def negation(formula: Term) -> Term:
    return where(formula, False, defined=False)


def has_value(formula: Term) -> Term:
    return connect("or", [where(formula, True), where(formula, False)])


@lru_cache(maxsize=1 << 14)
def conditions(term: Term) -> tuple[Term, ...]:
    """What must hold for a term or a formula to be defined, innermost first."""
    if term.op == "if":
        test, then, otherwise = term.args
        branches = [where(test, True), *conditions(then)], [where(test, False), *conditions(otherwise)]
        partial = any(map(conditions, term.args))
        return (connect("or", [connect("and", branch) for branch in branches]),) if partial else ()
    inner = [condition for argument in term.args for condition in conditions(argument)]
    if inner and term.is_formula and term.op not in RELATIONS:
        return (has_value(term),)
    return tuple(c for c in dict.fromkeys([*inner, own_condition(term)]) if c != TRUE)


def own_condition(term: Term) -> Term:
    """What must hold for a term to be defined, once its arguments are."""
    if term.op == "log":
        return _sign("gt", term.args[0])
    if term.op == "div":
        return _sign("ne", term.args[1])
    if term.op != "pow":
        return TRUE
    base, exponent = term.args
    power = rational_value(exponent)
    if power is not None and power.q == 1:
        return TRUE if power >= 0 else _sign("ne", base)
    if power is not None:
        return _sign("ge" if power > 0 else "gt", base)
    whole = apply("eq", apply("floor", exponent), exponent)
    at_zero, below = [_sign("ge", base), _sign("ge", exponent)], [_sign("lt", base), whole]
    return connect("or", [_sign("gt", base), connect("and", at_zero), connect("and", below)])


def _sign(op: str, term: Term) -> Term:
    value = rational_value(term)
    if value is None:
        return compare(op, term)
    return TRUE if (value > 0) - (value < 0) in SIGNS[op] else FALSE


@lru_cache(maxsize=1 << 14)
def rational_value(term: Term) -> Any:
    """The value, as an `fmpq`, of a term that is plain arithmetic on numbers. Otherwise None."""
    if term.op not in ("num", "add", "neg", "mul", "div", "pow") or any(
        rational_value(argument) is None for argument in term.args
    ):
        return None
    try:
        value = Evaluation({}).value(term)
    except (NoValue, TooCoarse):
        return None
    return value if isinstance(value, fmpq) else None


def is_whole(term: Term, integers: frozenset[Any]) -> bool:
    """Whether the form of a term shows that it is an integer."""
    if term.op == "pow":
        power = rational_value(term.args[1])
        return power is not None and power.q == 1 and power >= 0 and is_whole(term.args[0], integers)
    if term.op in ("add", "neg", "mul", "abs", "min", "max"):
        return all(is_whole(argument, integers) for argument in term.args)
    if term.op == "num":
        return bool(term.value.denominator == 1)
    return term.op in ("floor", "ceiling") or (term.op == "var" and term.value in integers)
