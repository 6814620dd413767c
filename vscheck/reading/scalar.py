"""Reads a scalar claim, in text or SymPy, into terms with one spelling for each name."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import sympy

from vscheck.errors import InputError
from vscheck.expressions.sorts import require_scalar
from vscheck.expressions.symbolic import as_real, assumptions, from_sympy
from vscheck.expressions.terms import RELATIONS, Term, join, variable
from vscheck.reading.expectations import refuse_expectations
from vscheck.reading.folding import refuse_settled
from vscheck.reading.names import (
    EULER,
    as_product,
    bounded_alone,
    check_pi,
    is_exponential_base,
    name_key,
    one_spelling,
    spelled_as,
    spelling,
    with_euler,
)
from vscheck.reading.parser import check_names, check_size, parse_formula
from vscheck.reading.tokens import check_escapes, is_name

_STATED = ("real", "positive", "negative", "nonnegative", "nonpositive", "zero", "integer", "even", "odd")


class Reading(NamedTuple):
    """The fields of a `Statement`."""

    goal: Term
    hypotheses: tuple[Term, ...]
    integers: tuple[str, ...]
    doubts: tuple[tuple[str, Term], ...]


def read_scalar(
    claim: Any, given: Iterable[Any], integers: Iterable[Any], declared: Iterable[str], is_typed: bool = True
) -> Reading:
    """`is_typed` is False for formulas that vscheck has derived, which may well be True or False."""
    symbols: dict[str, Any] = {}
    written = [claim, *_listed(given)]
    formulas = [_read(formula, symbols) for formula in written]
    whole = [str(name) for name in _listed(integers)]
    for symbol in symbols.values():
        _check_assumptions(symbol)
        named = {symbol: variable(spelling(symbol.name))}
        facts = (fact.substitute(named) for fact in assumptions(symbol))
        formulas += [fact for fact in facts if fact not in formulas[1:]]
        whole += [symbol.name] if symbol.is_integer else []
    formulas = one_spelling(formulas)
    names = join("and", formulas).names
    if is_typed:
        refuse_settled([claim], "the conclusion", True, False)
        refuse_settled(written[1:], "a hypothesis", False)
        # A Symbol's sign is lost with the hypothesis that it made True, if only text has its name.
        if any(name_key(name) not in symbols for name in names):
            refuse_settled(written[1:], "a hypothesis", True)
    whole = [_integer(name, names) for name in whole]
    declared = {spelled_as(name, names) for name in (*declared, *whole, *symbols)}
    formulas, doubts = _as_meant(formulas, [text for text in written if isinstance(text, str)], declared)
    return Reading(
        formulas[0], tuple(formulas[1:]), tuple(n for n in names if n in whole), tuple(doubts.items())
    )


def _as_meant(
    formulas: list[Term], texts: list[str], declared: set[str]
) -> tuple[list[Term], dict[str, Term]]:
    """Settle the names that may be no variables: `e`, and products without a sign, such as `xy`."""
    (goal, *premises), everything = formulas, join("and", formulas)
    names = everything.names
    while goal.op == "implies":
        premise, goal = goal.args
        premises.append(premise)
    # A name that is one side of a premise, as in `Lb > 0`, may well be one variable.
    comparisons = (part for premise in premises for part in premise.walk() if part.op in RELATIONS)
    sides = {side.value for part in comparisons for side in part.args if side.op == "var"}
    products = {name: as_product(name, names) for name in names if name in sides - declared}
    doubts = {name: product for name, product in products.items() if product}
    alone = bounded_alone(premises)
    check_pi(map(parse_formula, texts), premises, declared)
    for text in texts:
        check_names(text, everything, {*declared, *doubts, *(alone & sides)})
    if "e" not in names or "e" in declared | alone:
        return formulas, doubts
    if is_exponential_base("e", everything):
        return list(map(with_euler, formulas)), {name: with_euler(other) for name, other in doubts.items()}
    return formulas, doubts | {"e": EULER}


def _integer(written: str, names: tuple[str, ...]) -> str:
    """The variable that is declared whole. A spare name is harmless, unless it looks like a slip."""
    check_escapes(written)
    name = spelled_as(written.strip(), names)
    if name not in names and (
        not is_name(name) or name_key(name).lower() in (name_key(n).lower() for n in names)
    ):
        raise InputError(f"the integer {name!r} is not one of the variables: {', '.join(names)}")
    return name


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _read(formula: Any, symbols: dict[str, Any]) -> Term:
    if isinstance(formula, str):
        return parse_formula(formula)
    if isinstance(formula, bool):
        raise InputError(f"got Python's {formula}, not a formula: write an equation as Eq(a, b), or as text")

    refuse_expectations(formula)
    term = from_sympy(formula, scalar=False)
    check_size(term)
    require_scalar(term)
    names = {symbol: spelling(symbol.name) for symbol in term.names}
    for symbol, name in names.items():
        other = symbols.setdefault(name_key(name), symbol)
        if other != symbol and (other.name == symbol.name or other.assumptions0 != symbol.assumptions0):
            raise InputError(f"two different Symbols are named {name}; give them the same assumptions")
    return term.substitute({symbol: variable(name) for symbol, name in names.items()})


def _check_assumptions(symbol: sympy.Symbol) -> None:
    """Refuse a Symbol that assumes more than `assumptions` can state, since a witness might break it."""
    real = as_real(symbol)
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
