"""Syntax trees of scalar terms and formulas.

SymPy simplifies as it builds (x/x becomes 1), which loses the points where a term has no value.
A `Term` keeps what was written, and is cheap to hash, pickle and evaluate.
"""

from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from typing import Any

RELATIONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=", "lesssim": "<~"}
CONNECTIVES = ("and", "or", "not", "implies", "iff", "true", "false")
FUNCTIONS = ("exp", "log", "abs", "min", "max", "Q", "floor", "ceiling")


class Term:
    """An operator with its arguments. A leaf, `num` or `var`, has a `value`: a Fraction or a name.

    The other operators are `pi`, `add`, `mul`, `neg`, `div`, `pow`, `if` (condition, then, else), and those
    of FUNCTIONS, RELATIONS and CONNECTIVES.
    """

    __slots__ = ("_hash", "_names", "args", "op", "value")

    def __init__(self, op: str, args: tuple["Term", ...] = (), value: Any = None) -> None:
        self.op, self.args, self.value = op, args, value
        self._hash = hash((op, args, value))
        self._names: tuple[Any, ...] | None = None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Term)
            and self._hash == other._hash
            and (self.op, self.value, self.args) == (other.op, other.value, other.args)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.op, self.args, self.value)

    def __repr__(self) -> str:
        return _write(self, 0)

    def __add__(self, other: "Operand") -> "Term":
        return apply("add", self, other)

    def __sub__(self, other: "Operand") -> "Term":
        return apply("add", self, apply("neg", other))

    def __mul__(self, other: "Operand") -> "Term":
        return apply("mul", self, other)

    def __truediv__(self, other: "Operand") -> "Term":
        return apply("div", self, other)

    def __pow__(self, other: "Operand") -> "Term":
        return apply("pow", self, other)

    def __neg__(self) -> "Term":
        return number(-self.value) if self.op == "num" else apply("neg", self)

    @property
    def is_formula(self) -> bool:
        return self.op in RELATIONS or self.op in CONNECTIVES

    def walk(self) -> Iterator["Term"]:
        """Each distinct subterm once, arguments before the terms that use them."""
        seen: dict[Term, None] = {}

        def visit(term: Term) -> None:
            if term not in seen:
                for argument in term.args:
                    visit(argument)
                seen[term] = None

        visit(self)
        return iter(seen)

    @property
    def names(self) -> tuple[Any, ...]:
        """The variables, in the order in which they first occur."""
        if self._names is None:
            inside = (name for argument in self.args for name in argument.names)
            self._names = (self.value,) if self.op == "var" else tuple(dict.fromkeys(inside))
        return self._names

    def substitute(self, values: Mapping[Any, "Term"]) -> "Term":
        """The term with values in place of the variables that they name."""
        return self.replace({variable(name): value for name, value in values.items()})

    def replace(self, subterms: Mapping["Term", "Term"]) -> "Term":
        new = dict(subterms)
        for term in self.walk():
            if term not in new:
                new[term] = Term(term.op, tuple(new[a] for a in term.args)) if term.args else term
        return new[self]

    def parts(self, op: str) -> list["Term"]:
        """The operands of nested uses of one operator: `parts("and")` lists the conjuncts."""
        return [part for a in self.args for part in a.parts(op)] if self.op == op else [self]


Operand = Term | Fraction | int


def number(value: Fraction | int) -> Term:
    return Term("num", value=Fraction(value))


def variable(name: Hashable) -> Term:
    return Term("var", value=name)


def apply(op: str, *args: Operand) -> Term:
    return Term(op, tuple(a if isinstance(a, Term) else number(a) for a in args))


def join(op: str, parts: list[Term]) -> Term:
    """The sum, product, conjunction or disjunction of any number of parts."""
    if not parts:
        return {"add": ZERO, "mul": ONE, "and": TRUE, "or": FALSE}[op]
    return parts[0] if len(parts) == 1 else Term(op, tuple(parts))


ZERO, ONE, HALF = number(0), number(1), number(Fraction(1, 2))
PI, TRUE, FALSE = Term("pi"), Term("true"), Term("false")

_LOGIC = {"iff": (" <=> ", 1), "implies": (" => ", 2), "or": (" or ", 3), "and": (" and ", 4)}
_NOT, _RELATION, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5, 12)


def _write(term: Term, context: int) -> str:
    """The term in the syntax that the parser reads, bracketed if it binds more loosely than its context."""
    text, strength = _spell(term)
    return f"({text})" if strength < context else text


def _spell(term: Term) -> tuple[str, int]:
    op, args = term.op, term.args
    if op == "num":
        return _spell_number(term.value)
    if op in _LOGIC:
        sign, strength = _LOGIC[op]
        return sign.join(_write(a, strength + 1) for a in args), strength
    if op in RELATIONS:
        return f"{_write(args[0], _SUM)} {RELATIONS[op]} {_write(args[1], _SUM)}", _RELATION
    if op == "not":
        return f"not {_write(args[0], _SUM)}", _NOT
    if op == "add":
        rest = (
            f" - {_write(a.args[0], _PRODUCT)}" if a.op == "neg" else f" + {_write(a, _PRODUCT)}"
            for a in args[1:]
        )
        return _write(args[0], _SUM) + "".join(rest).replace(" + -", " - "), _SUM
    if op in ("mul", "div"):
        factors = [_write(args[0], _PRODUCT), *(_write(a, _POWER) for a in args[1:])]
        return ("*" if op == "mul" else "/").join(factors), _PRODUCT
    if op == "neg":
        return f"-{_write(args[0], _POWER)}", _SIGN
    if op == "pow" and args[1] == HALF:
        return f"sqrt({args[0]})", _ATOM
    if op == "pow":
        return f"{_write(args[0], _ATOM)}^{_write(args[1], _ATOM)}", _POWER
    if args:
        return f"{op}({', '.join(map(repr, args))})", _ATOM
    return str(term.value) if op == "var" else op, _ATOM


def _spell_number(value: Fraction) -> tuple[str, int]:
    from flint import fmpz  # Python refuses to print an integer of over 4,300 digits.

    top, bottom = str(fmpz(value.numerator)), str(fmpz(value.denominator))
    strength = _SIGN if value < 0 else _ATOM
    if bottom == "1":
        digits = top.rstrip("0")
        zeros = len(top) - len(digits)
        return (f"{digits}e{zeros}" if zeros > 6 else top), strength
    places = next((k for k in range(len(bottom) - 1, len(bottom) + 12) if 10**k % value.denominator == 0), 0)
    if places and value.denominator > 1000:
        digits = str(fmpz(int(abs(value) * 10**places)))
        if places > len(digits) + 5:
            return f"{'-' * (value < 0)}{digits}e-{places}", strength
        if len(digits) <= len(top) + 2:
            digits = digits.zfill(places + 1)
            return f"{'-' * (value < 0)}{digits[:-places]}.{digits[-places:]}", strength
    return f"{top}/{bottom}", _PRODUCT
