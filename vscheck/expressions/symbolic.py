"""Conversion between SymPy expressions and syntax trees. Neither direction simplifies."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy

from vscheck.errors import InputError
from vscheck.expressions.floats import unrounded
from vscheck.expressions.functions import Lesssim, Q
from vscheck.expressions.terms import (
    CONNECTIVES,
    FALSE,
    ONE,
    PI,
    TRUE,
    ZERO,
    Term,
    apply,
    join,
    number,
    variable,
)

_CLASSES = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "exp": sympy.exp,
    "log": sympy.log,
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
    "Q": Q,
    "floor": sympy.floor,
    "ceiling": sympy.ceiling,
    "lt": sympy.Lt,
    "le": sympy.Le,
    "gt": sympy.Gt,
    "ge": sympy.Ge,
    "eq": sympy.Eq,
    "ne": sympy.Ne,
    "lesssim": Lesssim,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "implies": sympy.Implies,
    "iff": sympy.Equivalent,
}
_OPERATORS = {cls: op for op, cls in _CLASSES.items()}
_STATED = ("real", "positive", "negative", "nonnegative", "nonpositive", "zero", "integer", "even", "odd")
_NO_VALUE = ONE / ZERO
_CONSTANTS = {
    sympy.pi: PI,
    sympy.true: TRUE,
    sympy.false: FALSE,
    sympy.E: apply("exp", 1),
    sympy.zoo: _NO_VALUE,
    sympy.nan: _NO_VALUE,
}


def from_sympy(expression: Any) -> Term:
    """The tree of a SymPy expression or Python number. Its variables are named by the Symbols themselves."""
    try:
        return _convert(sympy.sympify(expression, strict=True))
    except sympy.SympifyError:
        raise InputError(f"{expression!r} is neither a number nor a SymPy expression") from None
    except RecursionError:
        raise InputError("the expression is nested too deeply") from None


@lru_cache(maxsize=1 << 16, typed=True)
def _convert(expression: Any) -> Term:
    if expression.is_Symbol:
        return variable(expression)
    if expression.is_Rational:
        return number(Fraction(expression.p, expression.q))
    if expression.is_Float:
        if (term := _unrounded(expression)) is None:
            raise InputError(
                f"the float {float(expression)!r} was rounded from some other number; write that number "
                f"with SymPy's Rational, sqrt or log, or Rational('{float(expression)!r}') for this decimal"
            )
        return term
    if expression in _CONSTANTS:
        return _CONSTANTS[expression]
    if isinstance(expression, sympy.Piecewise):
        otherwise = _NO_VALUE
        for value, condition in reversed(expression.args):
            branch = _convert(value)
            if branch.is_formula or not _convert(condition).is_formula:
                raise InputError(f"{expression} mixes up numbers and conditions")
            otherwise = (
                branch if condition == sympy.true else apply("if", _convert(condition), branch, otherwise)
            )
        return otherwise
    if isinstance(expression, sympy.ITE):
        return _convert(expression.to_nnf(simplify=False))
    if type(expression) not in _OPERATORS:
        raise InputError(f"{expression} is not supported in a scalar claim")
    op, args = _OPERATORS[type(expression)], [_convert(a) for a in expression.args]
    if any(argument.is_formula != (op in CONNECTIVES) for argument in args):
        raise InputError(f"{expression} mixes up numbers and conditions")
    if op == "log" and len(args) == 2:
        return apply("log", args[0]) / apply("log", args[1])
    if op == "iff":
        return join("and", [apply("iff", args[0], other) for other in args[1:]])
    return apply(op, *args)


def _unrounded(value: sympy.Float) -> Term | None:
    # Floats of different precisions are unequal. One that Python cannot hold was given by its digits.
    return unrounded(float(value)) if value == sympy.Float(float(value)) else number(Fraction(str(value)))


def without_floats(node: sympy.Basic) -> sympy.Basic:
    """Each float as the number that it was rounded from, if that is plain, and else as its decimal."""

    def exactly(value: sympy.Float) -> sympy.Expr:
        return to_sympy(_unrounded(value) or number(Fraction(repr(float(value)))), evaluate=True)

    return node.xreplace({value: exactly(value) for value in node.atoms(sympy.Float)})


def check_assumptions(symbol: sympy.Symbol) -> None:
    """Refuse a Symbol that assumes more than `assumptions` can state, since a witness might break it."""
    real = _as_real(symbol)
    weaker = sympy.Symbol(
        "x", **{name: value for name, value in real.assumptions0.items() if name in _STATED}
    )
    for name, value in sorted(real.assumptions0.items(), key=lambda item: item[::-1], reverse=True):
        is_gapped = name in ("integer", "even", "odd") and not value and not real.is_integer
        if is_gapped or weaker.assumptions0.get(name) != value:
            raise InputError(
                f"{symbol} is assumed {'' if value else 'not '}to be {name}, which a scalar claim cannot "
                "say; give a Symbol only a sign, integer=True or a parity"
            )


@lru_cache(maxsize=1 << 12)
def _as_real(symbol: sympy.Symbol) -> sympy.Symbol:
    """Every variable is real, so `negative=False` says x ≥ 0, though SymPy does not draw that conclusion."""
    try:
        return sympy.Symbol(symbol.name, **(symbol.assumptions0 | {"real": True}))
    except ValueError:
        raise InputError(f"{symbol} is declared not to be a real number") from None


def assumptions(symbol: sympy.Symbol) -> list[Term]:
    """What a Symbol's own assumptions say of its sign and parity, as hypotheses."""
    x = variable(symbol)
    if symbol.is_real is False:
        raise InputError(f"{symbol} is declared not to be a real number")
    symbol = _as_real(symbol)
    signs = {"positive": "gt", "negative": "lt", "nonnegative": "ge", "nonpositive": "le"}
    facts = [apply(op, x, 0) for name, op in signs.items() if getattr(symbol, f"is_{name}")][:1]
    if not facts and symbol.is_zero is False:
        facts.append(apply("ne", x, 0))
    if symbol.is_zero:
        facts.append(apply("le", x, 0))
    if symbol.is_even or symbol.is_odd:
        facts.append(apply("eq" if symbol.is_even else "ne", apply("floor", x / 2) * 2, x))
    return facts


def to_sympy(term: Term, evaluate: bool = False) -> Any:
    """The SymPy form, by default as it was written. Its variables are plain Symbols."""
    if term.op == "num":
        return sympy.Rational(term.value.numerator, term.value.denominator)
    if term.op == "var":
        return sympy.Symbol(term.value) if isinstance(term.value, str) else term.value
    if not term.args:
        return {"pi": sympy.pi, "true": sympy.true, "false": sympy.false}[term.op]
    args = [to_sympy(a, evaluate) for a in term.args]
    if term.op == "if":
        return sympy.Piecewise((args[1], args[0]), (args[2], True), evaluate=evaluate)
    if term.op == "lesssim":
        return Lesssim(*args)
    if term.op in ("mul", "neg", "div"):
        if term.op == "neg":
            args.insert(0, sympy.S.NegativeOne)
        if term.op == "div":
            args[1] = sympy.Pow(args[1], -1, evaluate=evaluate)
        factors = [factor for a in args for factor in sympy.Mul.make_args(a) if factor != 1]
        if term.op == "neg" and factors[1:] and factors[1].is_Rational:
            factors[:2] = [-factors[1]]
        return sympy.Mul(*factors, evaluate=evaluate)
    return _CLASSES[term.op](*args, evaluate=evaluate)
