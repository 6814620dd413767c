"""The function a·‖x‖²/2 + ⟨b, x⟩ + c of a vector x, and what puts it in each class."""

from typing import NamedTuple

from vscheck.expressions.terms import ONE, ZERO, Term, apply, join


class Quadratic(NamedTuple):
    """A linear one has no curvature `a`. Only such a one can be Lipschitz.

    >>> from vscheck.expressions.terms import variable
    >>> a, b, c, x = map(variable, "abcx")
    >>> Quadratic(a, b, c).at("grad", x), Quadratic(None, b, c).at("call", x)
    (a*x + b, dot(b, x) + c)
    """

    a: Term | None
    b: Term
    c: Term

    def at(self, op: str, *args: Term) -> Term:
        """Its `call`, `grad` or `prox`. The last needs a positive step, and a ≥ 0."""
        (a, b, c), x = self, args[-1]
        if op == "call":
            return join("add", [*([a / 2 * apply("norm", x) ** 2] if a else []), apply("dot", b, x), c])
        if op == "grad":
            return a * x + b if a else b
        moved = x + -args[0] * b
        return moved / (ONE + args[0] * a) if a else moved

    def conditions(self, op: str, *args: Term) -> list[Term]:
        """Facts under which it is in a class, or has a `minimum`, on the whole space and so on any set."""
        a = self.a or ZERO
        if op == "minimum":
            members = (Term("in", args[:1], where.value) for where in args[1:])
            return [apply("ge", a, 0), apply("eq", self.b, -a * args[0]), *members]
        signs = [apply("gt", constant, 0) for constant in args[:1]]
        if op == "lipschitz":
            return [*signs, *[apply("eq", a, 0)] * bool(self.a), apply("le", apply("norm", self.b), args[0])]
        if op == "smooth":
            return [*signs, apply("le", -args[0], a), apply("le", a, args[0])]
        return [*signs, apply("ge", a, args[0] if args else 0)]
