"""What each operator takes and gives."""

import re
from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any

from vscheck.errors import InputError
from vscheck.expressions.logic import is_whole
from vscheck.expressions.terms import BINDERS, RELATIONS, Term


class Sort(StrEnum):
    """A whole number is a real one too. Vectors belong to one real inner-product space."""

    TRUTH = "T"
    WHOLE = "W"
    REAL = "R"
    VECTOR = "V"


Signature = Mapping[str, Sort]
"""From a regular expression for the letters of the arguments' sorts, to the result's. N is W or R."""

T, W, R, V = Sort
SIGNATURES: dict[str, Signature] = {
    **{op: {"": R} for op in ("num", "pi")},
    **{op: {"": T} for op in ("true", "false")},
    **{op: {"N": R} for op in ("exp", "log", "abs", "Q", "floor", "ceiling")},
    **{op: {"N+": R} for op in ("min", "max")},
    "add": {"N+": R, "V+": V},
    "neg": {"N": R, "V": V},
    "mul": {"N+": R, "N*VN*": V},
    "div": {"NN": R, "VN": V},
    "pow": {"NN": R},
    "dot": {"VV": R},
    "norm": {"V": R},
    "if": {"TNN": R, "TVV": V},
    **{op: {"NN|VV" if op in ("eq", "ne") else "NN": T} for op in RELATIONS},
    **{op: {"T+": T} for op in ("and", "or")},
    **{op: {"TT": T} for op in ("implies", "iff")},
    "not": {"T": T},
    "defined": {"N|V": T},
    **{op: {"WTT": T} for op in ("for_all", "exists")},
    "sum": {"WWWN": R, "WWWV": V},
    "prod": {"WWWN": R},
    "limit": {"WN": R, "WV": V},
}
SEQUENCE: Signature = {"W*": R}
_WORDS = {T: "a condition", W: "a whole number", R: "a number", V: "a vector"}
_NOTHING: Mapping[Any, Any] = MappingProxyType({})


def sort_of(
    term: Term, variables: Mapping[Any, Sort] = _NOTHING, functions: Mapping[Any, Signature] = _NOTHING
) -> Sort:
    """The term's sort, or an InputError if it has none. What is not declared is real, or a function of reals.

    >>> from vscheck.expressions.terms import apply, variable
    >>> x = variable("x")
    >>> sort_of(x * 2, {"x": Sort.WHOLE}).name, sort_of(apply("dot", x, x / 2), {"x": Sort.VECTOR}).name
    ('WHOLE', 'REAL')
    """
    known: dict[Term, Sort] = {}
    integers = frozenset(name for name, sort in variables.items() if sort is W)

    def find(part: Term) -> Sort:
        if part not in known:
            known[part] = variables.get(part.value, R) if part.op == "var" else applied(part)
        return known[part]

    def applied(part: Term) -> Sort:
        if part.op in BINDERS and part.args and part.args[0].op == "var":
            inside = {**variables, part.args[0].value: W}
            sorts = [
                sort_of(a, inside, functions) if part.binds(k) else find(a) for k, a in enumerate(part.args)
            ]
        else:
            sorts = [] if part.op in BINDERS else list(map(find, part.args))
        signature = functions.get(part.value, {"N*": R}) if part.op == "call" else SIGNATURES.get(part.op, {})
        for pattern, sort in signature.items():
            if re.fullmatch(pattern.replace("N", "[WR]"), "".join(sorts)):
                return W if sort is R and is_whole(part, integers) else sort
        given = ", ".join(_WORDS[sort] for sort in sorts) or "nothing"
        raise InputError(f"`{part.value if part.op == 'call' else part.op}` cannot be applied to {given}")

    return find(term)


def is_random(term: Term, random: frozenset[Any]) -> bool:
    """Whether the term depends on a variable or a function that is marked as random."""
    return not random.isdisjoint((*term.names, *term.functions))


def require_scalar(formula: Term) -> None:
    """The prover has no rule for a binder or a sequence, so none may reach it."""
    for part in formula.walk():
        if part.op in BINDERS or part.op in ("call", "defined"):
            advice = "; a Claim with a model can test it" * (part.op in BINDERS)
            raise InputError(f"{part} is not supported in a scalar claim{advice}")
    if sort_of(formula) is not Sort.TRUTH:
        raise InputError(f"{formula} is a number, where a condition such as x >= 0 is needed")
