"""Tells a link that gives a name its meaning from one that claims something."""

import re
from collections.abc import Iterator

from vscheck.checker.sequences.indices import distance
from vscheck.claims.typeset import typeset
from vscheck.drafts.questions import LinkClaim, free_names
from vscheck.expressions.terms import OF_A_FUNCTION, ZERO, Term, variable


def defined_function(link: LinkClaim) -> Term | None:
    """The left side of h(x) = x², where h is a function of a number, so that h(x) stands as an unknown."""
    if link.goal.op != "eq" or (name := link.goal.args[0]).op != "var" or name.value not in link.opaque:
        return None
    written = re.fullmatch(r"(\w)\((\w)\)", name.value)
    others = {typeset(variable(each)).text for each in link.goal.args[1].names}
    is_general = written and written[2] in others and not any(f"{written[1]}(" in each for each in others)
    return name if is_general else None


def named_by(link: LinkClaim, side: int) -> Term | None:
    """A side of an equation, if it is a name, a term of a sequence or an f(x) that the other explains."""
    if link.goal.op != "eq":
        return None
    name, value = link.goal.args[side], link.goal.args[1 - side]
    if name.op == "norm" and value == ZERO:  # It is how x = 0 is read.
        name = name.args[0]
    if name.op not in ("var", "call") or (name.value in link.integers and name.op == "call"):
        return None
    if name.value not in free_names(value):
        is_function = name.op == "call" and any(map(link.declared.is_vector, name.args))
        is_general = all(x.op == "var" and x.value in value.names for x in name.args)
        return name if is_general or not is_function else None
    others = [part for part in value.walk() if part.op == "call" and part.value == name.value]
    if side or not others or link.declared.is_vector(name.args[0]):
        return None
    # An update rule.
    return name if all((distance(each.args[0], name.args[0]) or 0) > 0 for each in others) else None


def is_determined(name: Term, link: LinkClaim) -> bool:
    """Whether a declared equation settles the name, so that another equation for it is a claim."""
    equations = [each for given in link.declarations for each in _equations(given)]
    if name.op == "var":
        # An update rule has a step size in it, and leaves that free.
        return any(
            name in each.args or (name.value in each.names and link.problem.is_scalar_part(each))
            for each in equations
        )
    sides = [
        side for each in equations for side in each.args if (side.op, side.value) == ("call", name.value)
    ]
    if name.names:
        return any(side.names for side in sides)
    # A recurrence leaves its first term open.
    is_first = name.args[0].op == "num" and name.args[0].value <= 1
    rules = [each for each in equations if any(side.names and side in sides for side in each.args)]
    is_recurrence = all(all(name.value in side.functions for side in each.args) for each in rules)
    return name in sides or (bool(rules) and not (is_first and is_recurrence))


def is_loose(name: str, link: LinkClaim) -> bool:
    """Whether no declaration relates the name to another, so that at most its range is given."""
    related = (free_names(each) - set(link.integers) for each in link.declarations)
    return not any(name in names and len(names) > 1 for names in related)


def is_placed(point: str, link: LinkClaim) -> bool:
    """Whether a declaration says which point it is, and not only how far it is from others."""
    parts = (part for each in link.declarations for part in each.walk())
    return any(
        (part.op in OF_A_FUNCTION or part.op in ("eq", "dot")) and point in part.names for part in parts
    )


def is_rearranged(name: Term, link: LinkClaim) -> bool:
    """Whether the link solves a declared equation for the name, as g = (x − y)/η does y = x − ηg."""
    names = free_names(link.goal) - set(link.integers)
    equations = (each for given in link.declarations for each in _equations(given))
    related = (each for each in equations if not names.isdisjoint(free_names(each.args[0])))
    return names != {name.value} and any(names <= free_names(each) for each in related)


def _equations(formula: Term) -> Iterator[Term]:
    if formula.op in ("for_all", "implies"):
        yield from _equations(formula.args[-1])
    elif formula.op == "eq":
        yield formula
