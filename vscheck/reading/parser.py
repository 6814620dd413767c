"""Reads claims and values from text. Nothing is evaluated as code, and nothing is simplified."""

import re
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from itertools import pairwise
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from flint import arb, fmpq, fmpz

from vscheck.errors import InputError
from vscheck.expressions.evaluate import Evaluation, NoValue, TooCoarse, precision
from vscheck.expressions.terms import HALF, PI, RELATIONS, Term, apply, call, join, number, variable
from vscheck.reading.advice import unknown_function
from vscheck.reading.names import lost_power, misreading, name_key, spelled_as, with_euler
from vscheck.reading.pasting import check_pasting
from vscheck.reading.tokens import NO_NORMS, Token, error_at, tokenize

if TYPE_CHECKING:
    import sympy

DEEPEST_BRACKETS = 40
DEEPEST_TREE = 100
LARGEST_EXPONENT = 100_000  # Of ten, in a number or a power.

_RELATIONS = {sign: op for op, sign in RELATIONS.items()} | {">~": "gtrsim"}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_RESERVED = {name: name for name in ("exp", "log", "sqrt", "abs", "min", "max")} | {"ln": "log"}
_FUNCTIONS = _RESERVED | {"floor": "floor", "ceil": "ceiling", "ceiling": "ceiling"}
_BINDERS = {op: f"{op}(term, k, first, last)" for op in ("sum", "prod")} | {"for_all": "for_all(t, formula)"}
_LABEL = "this looks like the equation's number or label; remove it, or write * for a product"
# What a bracket holds if it labels an equation: (2), [3.1], (2-1), (AM-GM); or perhaps (4a), (ii), (A1).
_NUMBERED = re.compile(r"[\d.]+'*|\d+[-–]\d+|[A-Z][a-zA-Z]+[-–][A-Z][a-zA-Z]+")
_BESIDE_A_DASH = re.compile(
    r"^\s*(\d+\.|[(\[{][\d.]+[a-z]?[)\]}])(\s+[-−–+]\S|\s\s)|([-–]{2}|—)\s*[(\[{][\d.]+[a-z]?[)\]}][\s.,;]*$"
)
_SHORT_LABEL = r"[\d.]+[a-z]|[A-Z]\.?\d+|i{2,3}|iv"
_LETTERED = re.compile(r"[\d.]*([^\W\d]\w*'*)|([A-Z])[-–]\d+")

IsSequence = Callable[[str], bool]
"""Which names take indices, as x does in x(t). After any other name, a bracket is refused."""


def parse(text: str, is_sequence: IsSequence | None = None) -> Term:
    """A formula or a term."""
    parser = _Parser(text, is_sequence)
    return parser.finish(parser.equivalence())


def parse_formula(text: str, is_sequence: IsSequence | None = None) -> Term:
    parser = _Parser(text, is_sequence)
    formula = parser.finish(parser.formula(parser.equivalence))
    check_pasting(text, parser.tokens)
    return formula


def parse_term(text: str, is_sequence: IsSequence | None = None) -> Term:
    parser = _Parser(text, is_sequence)
    return parser.finish(parser.term(parser.equivalence))


def parse_value(text: str, known: Mapping[str, Any] = MappingProxyType({})) -> "sympy.Expr":
    """The exact value of text such as `1e12`, `1/80` or `d^0.6/4`, whose names take their `known` values."""
    from vscheck.expressions.symbolic import from_sympy, to_sympy

    values = {name_key(name): value for name, value in known.items()}
    written = parse_term(text) if "e" in values else with_euler(parse_term(text))
    for name in written.names:
        if name_key(name) not in values:
            names = f" (names allowed here: {', '.join(known)})" if known else ""
            raise InputError(f"{text!r} is not a number: {name} has no value{names}")
    term = written.substitute({name: from_sympy(values[name_key(name)]) for name in written.names})
    check_size(term)
    with precision(2048):
        at = Evaluation({}, is_zero=lambda tie: bool(to_sympy(tie, evaluate=True).expand() == 0))
        for part in (part for part in term.walk() if not part.names):
            try:
                at.value(part)
            except (NoValue, TooCoarse):
                raise InputError(f"{text!r} is not a number: {part} has no value") from None
            _check_range(part, at, LARGEST_EXPONENT)
            if part.op == "pow":  # SymPy would write out every digit.
                base, exponent = map(at.value, part.args)
                digits = base.height_bits() if isinstance(base, fmpq) else 2
                if digits * abs(exponent) > 8 * LARGEST_EXPONENT:
                    raise InputError(f"{text!r} has too many digits to hold exactly")
    return to_sympy(term, evaluate=True)


def check_names(text: str, formula: Term, declared: Collection[str]) -> None:
    """Refuse a name in the text such as `xy`, `etaL` or `logx`, if the formula has its pieces as names."""
    for token in tokenize(text):
        name = spelled_as(token.text, formula.names)
        is_free = token.kind == "name" and name in formula.names and name not in declared
        if is_free and (advice := misreading(name, formula) or lost_power(text, token.position, formula)):
            message = f"{token.text} would be one variable; {advice}, or give the variable another name"
            raise error_at(text, token.position, message)


def check_size(term: Term) -> None:
    """Refuse a tree that is nested too deeply, or that has a constant like 9^9^9^9."""
    depth: dict[Term, int] = {}
    constant: set[Term] = set()
    at = Evaluation({})
    try:
        parts = list(term.walk())
    except RecursionError:
        raise InputError(f"the expression is nested more than {DEEPEST_TREE} deep") from None
    for part in parts:
        # Each `<=>` doubles what is inside it, so few may nest.
        depth[part] = (12 if part.op == "iff" else 1) + max((depth[a] for a in part.args), default=0)
        if depth[part] > DEEPEST_TREE:
            raise InputError(f"the expression is nested more than {DEEPEST_TREE} deep")
        if part.op not in ("var", "call") and constant.issuperset(part.args):
            constant.add(part)
        if part in constant and part.op in ("pow", "exp"):
            # A power is written out in digits sooner or later, but exp(1e20) never is.
            _check_range(part, at, LARGEST_EXPONENT if part.op == "pow" else 10**100)


def _check_range(constant: Term, at: Evaluation, digits: int) -> None:
    with precision(512):
        try:
            size, limit = abs(arb(at.value(constant))), ((digits + 1) * arb(10).log()).exp()
        except (NoValue, TooCoarse):
            return
        if not size < limit or (size > 0 and size * limit < 1):
            raise InputError(
                f"{str(constant)[:60]} is astronomically large or small: it has over {number(digits)} digits"
            )


class _Parser:
    """Recursive descent: one method for each level of precedence, loosest first."""

    def __init__(self, text: str, is_sequence: IsSequence | None) -> None:
        self.text, self.tokens, self.is_sequence = text, tokenize(text), is_sequence
        self.index = self.depth = self.bars = 0
        if label := _BESIDE_A_DASH.search(text):
            raise error_at(text, label.start(), _LABEL)

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def take(self, *kinds: str) -> Token | None:
        if self.next.kind not in kinds:
            return None
        self.index += 1
        return self.tokens[self.index - 1]

    def error(self, message: str, token: Token | None = None) -> InputError:
        return error_at(self.text, (token or self.next).position, message)

    def finish(self, result: Term) -> Term:
        self.close("end")
        check_size(result)
        return result

    def close(self, kind: str) -> None:
        if not self.take(kind):
            if kind != "end":
                raise self.error(f"expected {kind!r}")
            hint = " (decimals take a point, and conditions are joined by `and`)" * (self.next.kind == ",")
            raise self.error(f"unexpected {self.next.text!r}{hint}")

    def formula(self, level: Callable[[], Term]) -> Term:
        return self.as_formula(level())

    def as_formula(self, result: Term) -> Term:
        if not result.is_formula:
            if self.next.kind in (",", *_BRACKETS.values()) and not self.depth:
                self.close("end")
            hint = " (`=>` is implication; did you mean `>=`?)" if self.next.kind == "=>" else ""
            raise self.error(f"expected a comparison such as <={hint}")
        return result

    def term(self, level: Callable[[], Term]) -> Term:
        start = self.next
        return self.as_term(level(), start)

    def as_term(self, result: Term, start: Token) -> Term:
        if result.is_formula:
            raise self.error("expected a number here, not a condition", start)
        return result

    def operands(self, sign: str, level: Callable[[], Term]) -> list[Term]:
        parts = [level()]
        while self.next.kind == sign:
            self.as_formula(parts[0])
            self.take(sign)
            parts.append(self.formula(level))
        return parts

    def equivalence(self) -> Term:
        parts = self.operands("<=>", self.implication)
        return join("and", [apply("iff", a, b) for a, b in pairwise(parts)] or parts)

    def implication(self) -> Term:
        *premises, result = self.operands("=>", self.disjunction)
        for premise in reversed(premises):
            result = apply("implies", premise, result)
        return result

    def disjunction(self) -> Term:
        return join("or", self.operands("or", lambda: join("and", self.operands("and", self.negation))))

    def negation(self) -> Term:
        if self.take("not"):
            return apply("not", self.formula(lambda: self.nested(self.negation)))
        start, left, links = self.next, self.sum(), []
        while sign := self.take(*_RELATIONS):
            op, right = _RELATIONS[sign.kind], self.term(self.sum)
            self.as_term(left, start)
            links.append(apply("lesssim", right, left) if op == "gtrsim" else apply(op, left, right))
            left = right
        return join("and", links or [left])

    def sum(self) -> Term:
        start, parts = self.next, [self.product()]
        while sign := self.take("+", "-"):
            self.as_term(parts[0], start)
            part = self.term(self.product)
            parts.append(part if sign.kind == "+" else -part)
        return join("add", parts)

    def product(self) -> Term:
        start, factors, dividing = self.next, [self.signed()], False
        # Between bars, the next bar closes them.
        while self.next.kind in (
            "*",
            "/",
            "name",
            "number",
            "share",
            "√",
            *_BRACKETS,
            *"|" * (not self.bars),
        ):
            self.as_term(factors[0], start)
            sign = self.take("*", "/")
            if sign is None:
                self.check_unwritten_product(dividing)
            dividing = sign is not None and sign.kind == "/"
            factor = self.term(self.signed)
            factors = [join("mul", factors) / factor] if dividing else [*factors, factor]
        return join("mul", factors)

    def check_unwritten_product(self, dividing: bool) -> None:
        """2x and (a + b)(a - b) are products. What could be read two ways, as 1/2x can, is refused."""
        previous = [token.kind for token in self.tokens[max(self.index - 3, 0) : self.index]]
        last, word = previous.pop(), self.next.text
        is_call = self.next.kind in ("√", "|") or (self.next.kind == "name" and _function(word) is not None)
        if self.next.kind in ("number", "share") or (last == "name" and not is_call) or word.startswith("_"):
            raise self.error("expected an operator such as *")
        self.check_label()
        previous = previous[:-1] if previous[-1:] == ["-"] else previous
        if dividing or (last in ("number", "name") and previous[-1:] in (["^"], ["√"])):
            raise self.error("this product can be read two ways; add brackets or *")

    def check_label(self) -> None:
        """Refuse a product without a sign if one of its two factors may be a pasted label."""
        before, after = self.tokens[: self.index], self.tokens[self.index :]
        if re.search(r"\s\s|[\t\n\u2001\u2003]", self.next.gap) or (
            before[-1].text.endswith(".") and self.next.gap
        ):
            raise self.error("a wide gap or a list's number parts two factors; remove any label, or write *")
        brackets = []
        if self.next.kind in _BRACKETS:
            closing = next((each for each in after if each.kind in _BRACKETS.values()), after[-1])
            brackets.append((self.next, closing))
        if before[-1].kind in _BRACKETS.values():
            place = max(k for k, each in enumerate(before) if each.kind in _BRACKETS)
            if not place or before[place - 1].kind not in ("name", "^", "√"):  # Not log(2) or x^(2).
                brackets.append((before[place], before[-1]))
        for opening, closing in brackets:
            inside = self.text[opening.position + 1 : closing.position].strip()
            lettered = _LETTERED.fullmatch(inside)
            # The x of 2(x) is a factor if it is used again, and no space sets it apart.
            uses = [each for each in self.tokens if lettered and each.text in lettered.groups()]
            if _NUMBERED.fullmatch(inside) or (lettered and (self.next.gap or len(uses) < 2)):
                raise self.error(_LABEL, opening)

    def signed(self) -> Term:
        if sign := self.take("+", "-"):
            operand = self.term(lambda: self.nested(self.signed))
            return operand if sign.kind == "+" else -operand
        start, base = self.next, self.atom()
        if raised := self.take("raised"):
            base = self.as_term(base, start) ** self.number(raised)
            if self.next.kind == "^":
                raise self.error("this power can be read two ways; add brackets")
        if self.take("^"):
            return self.as_term(base, start) ** self.term(lambda: self.nested(self.signed))
        return base

    def nested(self, level: Callable[[], Term]) -> Term:
        self.depth += 1
        if self.depth > DEEPEST_BRACKETS:
            raise self.error(f"the expression is nested more than {DEEPEST_BRACKETS} deep")
        result = level()
        self.depth -= 1
        return result

    def atom(self) -> Term:
        if token := self.take("number"):
            return self.number(token)
        if token := self.take("share"):
            return number(Fraction(token.text))
        if token := self.take(*_BRACKETS):
            inside = self.nested(self.equivalence)
            self.close(_BRACKETS[token.kind])
            return inside
        if token := self.take("|"):
            self.bars += 1
            is_double = self.next.kind == "|"
            inside = self.term(lambda: self.nested(self.sum))
            if is_double and inside.op == "abs":
                raise self.error(NO_NORMS, token)
            self.bars -= 1
            self.close("|")
            return apply("abs", inside)
        if self.take("√"):
            inside = self.term(lambda: self.nested(self.atom))
            if self.next.kind in ("^", "raised"):
                raise self.error("the power may be inside the root or outside it; use sqrt(…)")
            return inside**HALF
        token = self.take("name")
        if token is None:
            raise self.error("expected a number, a name or a bracket")
        if token.text in ("pi", "π"):
            return PI
        if self.next.kind in _BRACKETS:
            return self.call(token)
        if token.text == "Q" or token.text.lower() in _RESERVED:
            raise self.error(f"{token.text} needs its argument in brackets, as in {token.text}(x)")
        return variable(token.text)

    def call(self, name: Token) -> Term:
        op = _function(name.text)
        if name.text.lower() == "norm":
            raise self.error(NO_NORMS, name)
        if name.text.lower() in _BINDERS:
            return self.binder(name)
        closing = _BRACKETS[self.next.kind]
        if op is None:
            is_sequence = self.is_sequence and self.is_sequence(name.text)
            inside = self.text[self.next.position + 1 :].partition(closing)[0].strip()
            if self.next.gap and (_NUMBERED.fullmatch(inside) or re.fullmatch(_SHORT_LABEL, inside)):
                raise self.error(_LABEL)
            if not is_sequence:
                raise self.error(unknown_function(name.text), name)
        self.index += 1
        args = [self.term(lambda: self.nested(self.sum))]
        while self.take(","):
            args.append(self.term(lambda: self.nested(self.sum)))
        self.close(closing)
        if op is None:
            return call(name.text, *args)
        if (len(args) > 1) != (op in ("min", "max")):
            wanted = "one argument" if len(args) > 1 else "two or more arguments"
            raise self.error(f"{name.text} takes {wanted}", name)
        return args[0] ** HALF if op == "sqrt" else apply(op, *args)

    def binder(self, name: Token) -> Term:
        op, closing = name.text.lower(), _BRACKETS[self.next.kind]
        self.index += 1
        args = [self.nested(self.equivalence)]
        while self.take(","):
            args.append(self.nested(self.equivalence))
        self.close(closing)
        formulas = [argument.is_formula for argument in args]
        if op == "for_all" and formulas == [False, True] and args[0].op == "var":
            return apply(op, args[0], apply("ge", args[0], 0), args[1])
        if op != "for_all" and formulas == [False] * 4 and args[1].op == "var":
            return apply(op, *args[1:], args[0])
        raise self.error(f"write {_BINDERS[op]}", name)

    def number(self, token: Token) -> Term:
        mantissa, _, exponent = token.text.lower().partition("e")
        whole, _, decimals = mantissa.partition(".")
        if len(whole) > 1 and whole.startswith("0"):  # Such as the end of 1,000.
            raise self.error("a number has no leading zero and no commas", token)
        if len(exponent) > 8 or abs(int(exponent or 0)) > LARGEST_EXPONENT:
            raise self.error(f"the exponent is beyond ±{LARGEST_EXPONENT}", token)
        return number(int(fmpz(whole + decimals)) * Fraction(10) ** (int(exponent or 0) - len(decimals)))


def _function(name: str) -> str | None:
    return "Q" if name == "Q" else _FUNCTIONS.get(name.lower())
