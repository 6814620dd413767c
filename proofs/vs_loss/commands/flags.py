"""Turns the flags of `instance` and `sweep` into exact settings of the paper's model."""

import itertools
import re
from collections.abc import Mapping

import sympy

from vscheck.claims.model import Point
from vscheck.errors import InputError
from vscheck.reading.parser import parse_term, parse_value

from .problem import require_valid

PARAMETERS = {
    "n": "n",
    "minority": "n_minus",
    "d": "d",
    "r_plus": "R_plus",
    "r_minus": "R_minus",
    "delta": "delta",
}
COUNTS = ("n", "minority", "d")
MOST_CELLS = 100_000


def listed(text: str) -> list[str]:
    """The items of a comma list. A comma inside brackets belongs to its expression."""
    items, depth = [""], 0
    for piece in re.split(r"([(),])", text):
        depth += (piece == "(") - (piece == ")")
        items = [*items, ""] if piece == "," and not depth else [*items[:-1], items[-1] + piece]
    return list(dict.fromkeys(item.strip() for item in items))


def value_of(flag: str, text: str, known: Point) -> sympy.Expr:
    try:
        value = parse_value(text, known)
    except InputError as error:
        raise InputError(f"--{flag.replace('_', '-')}: {error}") from None
    if flag not in (*COUNTS, "steps", "trials") or value.is_Integer:
        return value
    if value.is_Rational and not parse_term(text).names:
        raise InputError(f"--{flag} must be a whole number, not {text}")
    return sympy.floor(value + sympy.Rational(1, 2))


def by_flag(point: Point) -> Point:
    return {flag: point[name] for flag, name in PARAMETERS.items() if name in point}


def problem(texts: Mapping[str, str]) -> Point:
    """One setting. A value may mention the other flags; a count that a formula gives is rounded."""
    known: dict[str, sympy.Expr] = {}
    pending = dict(texts)
    while pending:
        ready = [flag for flag, text in pending.items() if not _mentions(flag, text) & set(pending)]
        if not ready:
            raise InputError(f"the values of {' and '.join(pending)} are defined in terms of each other")
        known |= {flag: value_of(flag, pending.pop(flag), known) for flag in ready}
    point = {name: known[flag] for flag, name in PARAMETERS.items()}
    require_valid(point)
    return point


def _mentions(flag: str, text: str) -> set[str]:
    try:
        return set(parse_term(text).names)
    except InputError as error:
        raise InputError(f"--{flag.replace('_', '-')}: {error}") from None


def problem_grid(texts: Mapping[str, str]) -> list[tuple[dict[str, str], Point]]:
    """Every combination of the comma lists, as typed and as a setting."""
    lists = [listed(text) for text in texts.values()]
    if sympy.prod(map(len, lists)) > MOST_CELLS:
        raise InputError(f"the grid has more than {MOST_CELLS:,} cells")
    cells = [dict(zip(texts, combination, strict=True)) for combination in itertools.product(*lists)]
    return [(cell, problem(cell)) for cell in cells]
