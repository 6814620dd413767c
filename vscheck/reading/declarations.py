"""What each name of a claim is: a number, a vector, a function, a sequence or a set, and whether random."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from vscheck.errors import InputError
from vscheck.expressions.sorts import Declarations
from vscheck.expressions.terms import EXPECTATIONS, OF_A_FUNCTION, ONE, ZERO, Term, call, join
from vscheck.reading.names import every_name, name_key, spelled_as, without_latex
from vscheck.reading.tokens import check_escapes, is_name
from vscheck.reading.words import is_reserved

_NOUNS = {"vectors": "vector", "functions": "function", "random": "random name", "constants": "constant"}


def listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def declare(vectors: Any = (), functions: Any = (), random: Any = (), constants: Any = ()) -> Declarations:
    """From names, Symbols or Functions. Text may hold several names.

    >>> declare(vectors="x, y", random=["g"]).vectors
    ('x', 'y')
    """
    return Declarations(*map(_names, (vectors, functions, random, constants)))


def _names(items: Any) -> tuple[str, ...]:
    r"""A space parts two names, unless it ends a command, as in \bar x."""
    text = ",".join(map(str, listed(items)))
    names = re.findall(r"(?:\\(?:bar|hat|tilde|vec|bm|math[a-z]+|boldsymbol) +|[^ ,])+", text)
    return tuple(dict.fromkeys(map(without_latex, names)))


def declared_name(written: str, everything: Term, noun: str) -> str:
    """The name that a declaration means. A spare name is harmless, unless it looks like a slip."""
    check_escapes(written)
    names = every_name(everything)
    name = spelled_as(written.strip(), names)
    # A vector or a function that is not declared is refused where it is used.
    alike = () if noun in ("vector", "function") else (name_key(n).lower() for n in everything.names)
    if name not in names and (not is_name(name) or name_key(name).lower() in alike):
        raise InputError(f"the {noun} {name!r} is not one of the variables: {', '.join(names)}")
    return name


def settled(declared: Declarations, formulas: Sequence[Term], integers: Sequence[str]) -> Declarations:
    """The declarations in the spelling of the formulas, without the names that those lack."""
    everything = join("and", list(formulas))
    names, kinds = every_name(everything), {}
    for kind, written in vars(declared).items():
        meant = [declared_name(name, everything, _NOUNS[kind]) for name in written]
        for name in filter(is_reserved, meant):
            raise InputError(f"{name} is built in, so the {_NOUNS[kind]} needs another name")
        kinds[kind] = tuple(name for name in names if name in meant)
    for kind in ("vectors", "functions"):
        for name in set(kinds[kind]) & set(integers):
            raise InputError(f"{name} is declared both an integer and a {_NOUNS[kind]}")
    # A random name with an argument is a sequence, and so is a vector, which needs no second declaration.
    functions = (*kinds["functions"], *(name for name in kinds["random"] if name in everything.functions))
    kinds["functions"] = tuple(dict.fromkeys(name for name in functions if name not in kinds["vectors"]))
    if not any(part.op == "lesssim" for part in everything.walk()):
        kinds["constants"] = ()
    return Declarations(**kinds)


def with_equated(declared: Declarations, premises: Sequence[Term]) -> Declarations:
    """A name is random too if a premise equates it to a random term, unless a recurrence starts there."""
    equations = [sides for premise in premises for sides in _equations(premise)]
    for left, right in equations:
        if left.op == "var" and _is_start(right, equations, declared, premises):
            continue
        is_term = left.op == "call" and not any(map(declared.is_vector, left.args))
        if (left.op == "var" or is_term) and left.value not in declared.random and declared.varies(right):
            return with_equated(replace(declared, random=(*declared.random, left.value)), premises)
    return declared


def check_updates(declared: Declarations, premises: Sequence[Term]) -> None:
    """Refuse y - x == g for a random g and a fixed x and y, which would make g one and the same value."""
    for left, right in (sides for premise in premises for sides in _equations(premise)):
        leaves = [*_linear_leaves(left), *_linear_leaves(right)]
        varying = [leaf for leaf in leaves if declared.varies(leaf)]
        names = [leaf for leaf in leaves if leaf.op in ("var", "call")]
        fixed = [leaf.value for leaf in dict.fromkeys(names) if leaf not in varying]
        # A random sequence may start at a fixed value, and its recurrence may have a(t) beside a(t + 1).
        is_pinned = len(varying) == 1 and varying[0] in names and bool(varying[0].names)
        is_step = len(set(fixed)) < len(fixed) and left not in varying and right not in varying
        terms = [
            term.value for term in {*_unaveraged(left), *_unaveraged(right)} if not declared.varies(term)
        ]
        is_squared = len(set(terms)) < len(terms) and left not in varying and right not in varying
        if varying and (is_squared or (fixed and (is_pinned or is_step))):
            raise InputError(
                f"{left} == {right} ties the random {varying[0]} to what is fixed. Put the name that it "
                f"defines alone on one side, or declare that name random"
            )


def _linear_leaves(term: Term) -> Iterator[Term]:
    """What the term is made of by adding and multiplying."""
    if term.op in ("add", "neg", "mul", "div"):
        for argument in term.args:
            yield from _linear_leaves(argument)
    else:
        yield term


def _unaveraged(term: Term) -> Iterator[Term]:
    """Its terms of sequences, such as b(t), outside any expectation."""
    if term.op == "call" and term.names and not term.args[0].functions:
        yield term
    elif term.op not in EXPECTATIONS:
        yield from (each for part in term.args for each in _unaveraged(part))


def _is_start(
    term: Term, equations: Sequence[tuple[Term, ...]], declared: Declarations, premises: Sequence[Term]
) -> bool:
    """Whether it is the x(0) of a recurrence, or the x(1) that `x(1) == y` sets where no premise has x(0)."""
    if term.op != "call" or term.args not in ((ZERO,), (ONE,)):
        return False
    if term.args == (ONE,):
        parts = {part for premise in premises for part in premise.walk()}
        is_set = any(part.op == "eq" and part.args[0] == term for part in parts)
        if not is_set or call(term.value, ZERO) in parts:
            return False
    own = [
        (left.args[0], right) for left, right in equations if left.op == "call" and left.value == term.value
    ]
    steps = [index.op == "add" or term.value in right.functions for index, right in own if index.names]
    values = [right for index, right in own if index == term.args[0] and right.op != "call"]
    return bool(steps) and all(steps) and not any(map(declared.varies, values))


def _equations(formula: Term) -> Iterator[tuple[Term, ...]]:
    for part in formula.parts("and"):
        if part.op == "eq":
            yield from (part.args, part.args[::-1])
        elif part.op in ("for_all", "implies"):
            index = part.args[0] if part.op == "for_all" else None
            yield from (sides for sides in _equations(part.args[-1]) if sides[0] != index)


def of_vectors(formula: Term, declared: Declarations) -> set[str]:
    """The functions that take a vector. The others are sequences."""
    uses = (part for part in formula.walk() if part.op in OF_A_FUNCTION)
    return {part.value for part in uses if part.op != "call" or any(map(declared.is_vector, part.args))}
