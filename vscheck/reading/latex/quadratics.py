"""The special case in which a function is a·‖x‖²/2 + ⟨b, x⟩ + c.

The language has no "for all x", and no function for each round. But a quadratic meets a hypothesis at every
point if its coefficients meet one, and those of each round are a sequence. So a counterexample can be found.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from vscheck.expressions.logic import rational_value
from vscheck.expressions.quadratics import Quadratic
from vscheck.expressions.terms import (
    BINDERS,
    CLASSES,
    OF_A_FUNCTION,
    ONE,
    ZERO,
    Term,
    apply,
    call,
    join,
    variable,
)
from vscheck.reading.latex.scope import Provenance, spelled
from vscheck.reading.latex.sorts import Sorting
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.names import OPERATOR


class Coefficients(NamedTuple):
    """Those of a·‖x‖² + ⟨b, x⟩ + c, or of the vector a·x + b. None stands for 0."""

    a: Term | None = None
    b: Term | None = None
    c: Term | None = None


class Quadratics:
    """Writes out the `functions`, and those of the rounds. It raises NotRead where that is not exact."""

    def __init__(self, scope: Sorting, functions: Collection[str], facts: Sequence[Term]) -> None:
        self.scope, self.functions = scope, {*functions, *scope.rounds}
        self.stated = [part for fact in facts for part in fact.parts("and")]

    def _of(self, function: str) -> Quadratic:
        """A Lipschitz function is linear, and so is that of a round unless it must be curved."""
        scope, index = self.scope, self.scope.rounds.get(function)
        atom = scope.origins[function].atom
        _require(atom is not None and not scope.declares("random", atom))
        assert atom is not None
        letter = function[:-1] if index is None else spelled(atom.text)
        own = {name for name in scope.rounds if name.startswith(f"{letter}_")} | {function}
        classes = {fact.op for fact in self.stated if fact.value in own}
        a, b, c = (f"{each}_{{{letter}}}" + "_" * (index is not None and each != "a") for each in "abc")
        scope.origins |= dict.fromkeys((a, b, c), Provenance(atom))
        scope.found.vectors.add(b)
        is_linear = "lipschitz" in classes or (index is not None and "strongly_convex" not in classes)
        slope, level = (variable(name) if index is None else call(name, index) for name in (b, c))
        return Quadratic(None if is_linear else variable(a), slope, level)

    def term(self, term: Term) -> Term:
        args = tuple(map(self.term, term.args))
        if term.op not in OF_A_FUNCTION or term.value not in self.functions:
            return Term(term.op, args, term.value) if args else term
        _require(term.op in ("call", "grad", "prox"))
        if term.op == "prox":
            _require(not args[0].functions)
            self.scope.implied[apply("gt", args[0], 0)] = None
        return self._of(term.value).at(term.op, *args)

    def of_a_difference(self, formula: Term, *points: str) -> Term:
        """A formula in x − y and ∇f(x) − ∇f(y) alone, with x for that difference."""
        _require(is_of_differences(formula, *points))
        values = {}
        for name, (gap, opposite) in _differences(formula, *points).items():
            values[gap] = _times((self._of(name).a or ZERO) if name else ONE, variable(points[0])) or ZERO
            values[opposite] = -values[gap]
        return self.term(formula.replace(values))

    def hypothesis(self, fact: Term) -> Term:
        """One that is enough for it."""
        if fact.op == "and":
            return join("and", list(map(self.hypothesis, fact.args)))
        if fact.op not in (*CLASSES, "minimum") or fact.value not in self.functions:
            return self.term(fact)
        return join("and", self._of(fact.value).conditions(fact.op, *map(self.term, fact.args)))

    def everywhere(self, formula: Term, x: Term) -> Term:
        """What makes a formula hold for all x. Its functions are written out already."""
        if formula.op in ("and", "implies"):
            parts = formula.args[formula.op == "implies" :]
            return join("and", [self.everywhere(part, x) for part in parts])
        _require(formula.op in ("eq", "le", "ge") and self.scope.is_vector(x))
        small, large = formula.args[:: -1 if formula.op == "ge" else 1]
        if formula.op != "eq" and small.op == "abs":
            both = (apply("le", side, large) for side in (small.args[0], -small.args[0]))
            return self.everywhere(apply("and", *both), x)
        if formula.op != "eq" and small.op == "norm" and x.value not in large.names:
            return apply("and", apply("ge", large, 0), self.everywhere(apply("le", small**2, large**2), x))
        if formula.op != "eq" and small.op == "norm" and (length := apply("norm", x)) in large.parts("mul"):
            factor = join("mul", [each for each in large.parts("mul") if each != length])
            _require(x.value not in factor.names and large.parts("mul").count(length) == 1)
            squared = apply("le", small**2, factor**2 * length**2)
            return apply("and", apply("ge", factor, 0), self.everywhere(squared, x))
        if formula.op == "eq":
            pairs = zip(self._in(small, x), self._in(large, x), strict=True)
            return join("and", [self._equal(*pair) for pair in pairs if any(pair)])
        a, b, c = (each or ZERO for each in self._in(large - small, x))
        middle = [apply("le", apply("norm", b) ** 2, a * c * 4)] if b != ZERO else []
        return join("and", [apply("ge", a, 0), apply("ge", c, 0), *middle])

    def _equal(self, left: Term | None, right: Term | None) -> Term:
        if left and right:
            return apply("eq", left, right)
        other = left or right or ZERO
        return apply("eq", apply("norm", other) if self.scope.is_vector(other) else other, 0)

    def _in(self, term: Term, x: Term) -> Coefficients:
        """Its coefficients as a function of x."""
        op, args, is_vector = term.op, term.args, self.scope.is_vector(term)
        if x.value not in term.names or term == x:
            return Coefficients(a=ONE) if term == x else Coefficients(**{"b" if is_vector else "c": term})
        if op == "add":
            return Coefficients(*(_plus(*own) for own in zip(*(self._in(y, x) for y in args), strict=True)))
        if op == "pow" and args[0].op == "norm" and rational_value(args[1]) == 2:
            op, args = "dot", args[0].args * 2
        if op == "dot":
            (s, u, _), (r, v, _) = (self._in(each, x) for each in args)
            return Coefficients(_times(s, r), _plus(_times(s, v), _times(r, u)), _dot(u, v))
        (place, *others) = (k for k, each in enumerate(args) if x.value in each.names)
        is_linear = op in ("neg", "mul", "sum") or (op == "div" and place == 0)
        _require(is_linear and not others and self.scope.is_vector(args[place]) == is_vector)
        _require(op not in BINDERS or place == len(args) - 1)
        inner = self._in(args[place], x)
        return Coefficients(*(y and Term(op, (*args[:place], y, *args[place + 1 :])) for y in inner))


def is_of_differences(formula: Term, *points: str) -> bool:
    """Whether it has its two points only as x − y and ∇f(x) − ∇f(y)."""
    gaps = {gap: ZERO for pair in _differences(formula, *points).values() for gap in pair}
    return set(points).isdisjoint(formula.replace(gaps).names)


def _differences(formula: Term, *points: str) -> dict[str, tuple[Term, Term]]:
    """Both orders of each, under the name of its function."""
    ends = {"": list(map(variable, points))}
    ends |= {name: [Term("grad", (x,), name) for x in ends[""]] for name in formula.functions}
    return {name: (x - y, y - x) for name, (x, y) in ends.items()}


def written_out(names: Iterable[str]) -> set[str]:
    """The letters of the functions that have their coefficients among these names."""
    found = filter(None, (re.match(r"[abc]_\{(.+?)\}", name) for name in names))
    return {each[1].partition("_")[0].removesuffix(OPERATOR) for each in found}


def _plus(*terms: Term | None) -> Term | None:
    return join("add", own) if (own := list(filter(None, terms))) else None


def _times(factor: Term | None, term: Term | None) -> Term | None:
    return factor and term and (term if factor == ONE else factor * term)


def _dot(u: Term | None, v: Term | None) -> Term | None:
    return u and v and apply("dot", u, v)


def _require(condition: object) -> None:
    if not condition:
        raise NotRead("quadratics are no special case of it", 0)
