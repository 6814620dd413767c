"""SymPy expressions as a paper would print them. Nothing is simplified, so a claim reads as it was stated."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import Any

import sympy
from sympy import Basic, Expr, S
from sympy.core.function import AppliedUndef

from vscheck.claims.arrangement import (
    SIGNS,
    chains_of,
    is_negated,
    is_reciprocal,
    offset_last,
    rank_in_product,
    rank_in_sum,
    reads_as_decimal,
    sorted_by_sympy,
    without_sign,
)
from vscheck.claims.boxes import (
    COMMA,
    MINUS,
    THIN,
    Binding,
    Box,
    at_least,
    connected,
    decimal,
    fenced,
    from_latex,
    identifier,
    infix,
    juxtaposed,
    negated,
    notation,
    row,
    scripted,
    spaced,
    text_at_least,
    tight,
    token,
    words,
)
from vscheck.claims.records import LINE_BREAK, Formula
from vscheck.claims.written import Both, Extreme, Plus, as_written, size_of
from vscheck.expressions.language import (
    Binder,
    ForAll,
    Index,
    is_observable,
    observables_in,
    substitute,
    summed,
)
from vscheck.expressions.terms import Term
from vscheck.reading.names import HOLE, OPERATOR

_FENCES = {"floor": "⌊⌋", "ceiling": "⌈⌉"}
_CONSTANTS = {
    S.Pi: token("mi", "π"),
    S.Exp1: row([token("mi", "exp"), fenced(token("mn", "1"))]),  # A claim may have a variable named e.
    S.Infinity: token("mi", "∞"),
    S.ComplexInfinity: token("mi", "undefined"),
    S.NaN: token("mi", "undefined"),
    S.true: token("mi", "true"),
    S.false: token("mi", "false"),
}


def typeset(expr: Any, name: str = "") -> Formula:
    """An expression or a formula, as plain text and as MathML. A `Term` is shown as it was typed."""
    box = layout(as_written(expr) if isinstance(expr, Term) else sympy.sympify(expr, strict=True))
    return formula_of(box, name)


def formula_of(box: Box, name: str = "") -> Formula:
    return Formula(text=box.text, mathml=f'<math displaystyle="true">{box.mathml}</math>', name=name)


@lru_cache(maxsize=4096, typed=True)
def layout(expr: Basic) -> Box:
    names = {symbol.name for symbol in expr.atoms(sympy.Symbol)}
    looks = Counter(identifier(name).text for name in names)
    return _Printer(frozenset(name for name in names if looks[identifier(name).text] > 1)).show(expr)


class _Printer:
    def __init__(self, literal: frozenset[str], small: bool = False) -> None:
        self.literal = literal  # Names such as x1 and x_1, which would otherwise look the same.
        self.small = small  # In a script, where a fraction is written with a slash.
        self.script = self if small else _Printer(literal, small=True)

    def show(self, node: Basic) -> Box:
        if node.is_Atom and node in _CONSTANTS:
            return _CONSTANTS[node]
        if is_observable(node):
            return self.observable(node)
        if isinstance(node, AppliedUndef) and HOLE in node.name:
            return from_latex(node.name, self.script.show(offset_last(node.args[0])))
        if isinstance(node, AppliedUndef):
            return self.call(node.name, [offset_last(argument) for argument in node.args])
        if getattr(node, "rel_op", None) in SIGNS:
            left, right = self.told_apart(node.lhs, node.rhs)
            return self.chain([left, SIGNS[node.rel_op], right])
        for kind in type(node).__mro__:
            if method := getattr(self, f"show_{kind.__name__}", None):
                box: Box = method(node)
                return box
        return self.call(type(node).__name__, node.args) if node.args else token("mi", str(node))

    def show_Abs(self, node: Expr) -> Box:
        inside = node.args[0]
        # SymPy picks the sign inside the bars. A quantity reads better before the value that it is near.
        if inside.is_Add and sorted_by_sympy(inside.args):
            observed = [term for term in inside.args if list(observables_in(term))]
            inside = -inside if observed and all(map(is_negated, observed)) else inside
        return fenced(self.show(inside), "|", "|")

    def call(self, name: str, arguments: Sequence[Basic]) -> Box:
        if name in _FENCES:
            return fenced(self.show(arguments[0]), *_FENCES[name])
        if name == "log" and len(arguments) == 2:
            head, arguments = scripted(token("mi", name), self.script.show(arguments[1])), arguments[:1]
        else:
            head = identifier(name.lower() if name in ("Min", "Max") else name)
        # log(n/δ) keeps to one line, as it does in print.
        flat = name == "log" and not arguments[0].has(sympy.Add, Plus, Extreme, sympy.Function, Binder)
        return row([head, fenced(row(map((self.script if flat else self).show, arguments), between=COMMA))])

    def observable(self, node: Expr) -> Box:
        observable = node.observable
        if observable.shown is None:
            return self.call(observable.name, node.args) if node.args else identifier(observable.name)
        inline, in_scripts, unshown = {}, {}, []
        for index, value in zip(observable.indices, node.args, strict=True):
            inline[index.name], in_scripts[index.name] = self.show(value), self.script.show(value)
            if set(index.choices) == {1, -1} and value in (1, -1):
                in_scripts[index.name] = tight("+") if value == 1 else MINUS
            if not re.search(rf"(?<![^\W_]){re.escape(index.name)}(?![^\W_])", observable.shown):
                unshown.append(inline[index.name])
        box = notation(observable.shown, inline, in_scripts)
        return row([at_least(Binding.POWER, box), fenced(row(unshown, between=COMMA))]) if unshown else box

    # Vectors, sets and expectations. A class of functions is shown as it is typed.

    def show_Str(self, node: Basic) -> Box:
        return identifier(node.name)

    def show_norm(self, node: Expr) -> Box:
        return fenced(self.show(node.args[0]), "‖", "‖")

    def show_dot(self, node: Expr) -> Box:
        return fenced(row(map(self.show, node.args), between=COMMA), "⟨", "⟩")

    def show_grad(self, node: Expr) -> Box:
        name = node.args[0].name
        value = self.call(name.removesuffix(OPERATOR), node.args[1:])
        return value if name.endswith(OPERATOR) else row([tight("∇"), value])

    def show_contains(self, node: Basic) -> Box:
        return self.chain([node.args[1], "∈", node.args[0]])

    def show_E(self, node: Expr) -> Box:
        name = type(node).__name__
        sign = Box(name, f'<mi mathvariant="normal">{name}</mi>')
        return row([sign, fenced(self.show(node.args[0]), "[", "]")])

    show_Var = show_P = show_E

    def show_Conditional(self, node: Expr) -> Box:
        sign = scripted(Box("E", '<mi mathvariant="normal">E</mi>'), self.script.show(node.args[1]))
        return row([sign, fenced(self.show(node.args[0]), "[", "]")])

    # Terms.

    def show_factorial(self, node: Expr) -> Box:
        return row([at_least(Binding.ATOM, self.show(node.args[0])), tight("!")], Binding.POWER)

    def show_binomial(self, node: Expr) -> Box:
        top, bottom = map(self.show, node.args)
        stack = Box("", f'<mfrac linethickness="0">{top.whole}{bottom.whole}</mfrac>', tall=True)
        return fenced(stack)._replace(text=f"binomial({top.text}, {bottom.text})")

    def show_Symbol(self, node: Expr) -> Box:
        return token("mi", node.name) if node.name in self.literal else identifier(node.name)

    def show_Number(self, node: Expr) -> Box:
        if node.is_negative:
            return negated(self.show(-node))
        if node.is_Float:
            return decimal(Decimal(str(node)).normalize())
        if node.is_Integer:
            return decimal(Decimal(node.p))
        if reads_as_decimal(node):
            return decimal(Decimal(f"{node.p * 10**12 // node.q}e-12").normalize())
        return self.quotient(self.show(S(node.p)), self.show(S(node.q)))

    def show_Add(self, node: Expr) -> Box:
        terms = list(node.args)
        # The parser's variables have no assumptions. What it read stays in order, even if that is SymPy's.
        typed = not is_negated(terms[0]) and all(symbol.is_real is None for symbol in node.free_symbols)
        if sorted_by_sympy(terms) and not (typed and node.free_symbols):
            shares = {term.as_coeff_Mul()[0] for term in terms}
            if len(shares) == 1 and (share := shares.pop()).is_Rational and share.p == 1 < share.q:
                # SymPy spreads the half over (a + b)/2.
                return self.quotient(self.show(node * share.q), self.show(S(share.q)))
            counting = all(term.is_Symbol and term.is_integer for term in terms[1:])  # t + 1, but 1 + x
            terms.sort(key=lambda term: (is_negated(term), term.is_Number == counting, *rank_in_sum(term)))
        boxes = [self.show(terms[0])]
        for term in terms[1:]:
            if is_negated(term):
                boxes += [infix("−"), at_least(Binding.OPERATOR, self.product(without_sign(term)))]
            else:
                box = self.show(term)
                boxes += [infix("+"), fenced(box) if box.text.startswith("−") else box]
        return row(boxes, Binding.SUM)

    def show_Mul(self, node: Expr) -> Box:
        return negated(self.product(without_sign(node))) if is_negated(node) else self.product(node.args)

    def product(self, factors: Sequence[Expr]) -> Box:
        above, below = [], []
        free = sorted_by_sympy(factors)
        ratio = free and any(map(is_reciprocal, factors))
        for factor in sorted(factors, key=rank_in_product) if free else factors:
            if factor.is_Rational and factor.q > 1 and len(factors) > 1 and not reads_as_decimal(factor):
                above += [S(factor.p)] * (factor.p != 1)
                below.append(S(factor.q))
            elif is_reciprocal(factor):
                power = -factor.exp
                below.append(factor.base if power == 1 else sympy.Pow(factor.base, power, evaluate=False))
            elif ratio and isinstance(factor, sympy.exp) and is_negated(factor.args[0]):
                below.append(sympy.exp(-factor.args[0], evaluate=False))
            else:
                above.append(factor)
        top, bottom = [self.show(factor) for factor in above], [self.show(factor) for factor in below]
        if not bottom:
            return juxtaposed(top)
        # A tall factor reads better beside the fraction than on top of it.
        cut = next((k for k, box in enumerate(top) if box.tall), len(top))
        if len(top) == 1 and not all(factor.is_Number for factor in below):
            cut = 1
        return juxtaposed([self.quotient(juxtaposed(top[:cut]), juxtaposed(bottom)), *top[cut:]])

    def quotient(self, top: Box, bottom: Box) -> Box:
        line = row([at_least(Binding.QUOTIENT, top), tight("/"), at_least(Binding.POWER, bottom)])
        if self.small:
            return line._replace(binding=Binding.QUOTIENT)
        return Box(line.text, f"<mfrac>{top.whole}{bottom.whole}</mfrac>", Binding.QUOTIENT, tall=True)

    def show_Pow(self, node: Expr) -> Box:
        if is_reciprocal(node):
            return self.product([node])
        base = self.show(node.base)
        if node.exp is S.Half:
            text = "√" + text_at_least(Binding.ATOM, base)
            return Box(text, f"<msqrt>{base.whole}</msqrt>", Binding.POWER, base.tall)
        return scripted(at_least(Binding.ATOM, base), above=self.script.show(node.exp))

    def show_Total(self, node: Binder) -> Box:
        index = self.show(node.index)
        sign = Box(scripted(token("mo", "Σ"), index).text + " ", f"<munder><mo>∑</mo>{index.whole}</munder>")
        return row([sign._replace(tall=True), self.operand(node.body)], Binding.OPERATOR)

    def show_Sum(self, node: Expr, letter: str = "Σ", mark: str = "∑") -> Box:
        body, variable, first, last = summed(node)
        start, end = row([self.show(variable), tight("="), self.show(first)]), self.show(last)
        text = f"{letter}_{{{start.text}}}^{{{end.text}}} "
        sign = Box(text, f"<munderover><mo>{mark}</mo>{start.whole}{end.whole}</munderover>")
        return row([sign._replace(tall=True), self.operand(body)], Binding.OPERATOR)

    def show_Product(self, node: Expr) -> Box:
        return self.show_Sum(node, "Π", "∏")

    def show_OperatorNorm(self, node: Binder) -> Box:
        indices = row([self.show(node.index), tight(","), self.show(node.body.index)])
        matrix = scripted(fenced(self.show(node.body.body)), indices)
        return scripted(fenced(matrix, "‖", "‖"), words("op"))

    def show_Limit(self, node: Binder) -> Box:
        towards = row([self.show(node.index), tight("→"), _CONSTANTS[S.Infinity]])
        sign = Box(f"lim_{{{towards.text}}} ", f"<munder><mi>lim</mi>{towards.whole}</munder>{THIN}")
        return row([sign._replace(tall=True), self.operand(node.body)], Binding.OPERATOR)

    def operand(self, body: Basic) -> Box:
        return at_least(Binding.OPERATOR, self.show(body))

    def show_Piecewise(self, node: Expr) -> Box:
        cases = [
            (self.show(value), words("otherwise") if when is S.true else row([words("if "), self.show(when)]))
            for value, when in node.args
        ]
        text = "; ".join(f"{value.text} {when.text}" for value, when in cases)
        rows = "".join(f"<mtr><mtd>{value.whole}</mtd><mtd>{when.whole}</mtd></mtr>" for value, when in cases)
        return Box(f"{{{text}}}", f"<mrow><mo>{{</mo><mtable>{rows}</mtable></mrow>", tall=True)

    # What was typed as text.

    def show_Plus(self, node: Expr) -> Box:
        boxes = [self.show(node.args[0])]
        for term in node.args[1:]:
            sign, size = ("+", term) if size_of(term) is None else ("−", size_of(term))
            boxes += [infix(sign), at_least(Binding.OPERATOR, self.show(size))]
        return row(boxes, Binding.SUM)

    def show_Negated(self, node: Expr) -> Box:
        return negated(self.show(node.args[0]))

    def show_Times(self, node: Expr) -> Box:
        return juxtaposed([self.show(factor) for factor in node.args])

    def show_Over(self, node: Expr) -> Box:
        return self.quotient(*map(self.show, node.args))

    def show_Raised(self, node: Expr) -> Box:
        return scripted(at_least(Binding.ATOM, self.show(node.args[0])), above=self.script.show(node.args[1]))

    def show_Extreme(self, node: Expr) -> Box:
        return self.call(node.args[0].name, node.args[1:])

    def show_Both(self, node: Basic) -> Box:
        runs: list[list[Any]] = []
        for part in node.args:
            sign = SIGNS.get(getattr(part, "rel_op", ""))
            if sign and runs and len(runs[-1]) > 1 and runs[-1][-1] == part.lhs and not part.lhs.is_Number:
                runs[-1] += [sign, part.rhs]
            else:
                runs.append([part.lhs, sign, part.rhs] if sign else [part])
        boxes = [self.chain(run) if len(run) > 1 else self.show(run[0]) for run in runs]
        return boxes[0] if len(boxes) == 1 else connected(boxes, "and", Binding.AND)

    # Formulas.

    def chain(self, links: Sequence[Any]) -> Box:
        """Terms with a relation's sign between each two."""
        boxes = (infix(link) if isinstance(link, str) else self.operand_of_relation(link) for link in links)
        return row(boxes, Binding.RELATION)

    def told_apart(self, left: Basic, right: Basic) -> tuple[Basic, Basic]:
        """An observable whose notation is the other side gives way to its definition. Or it reads a = a."""
        for side, other in ((right, left), (left, right)):
            own = side.observable if is_observable(side) and side != other else None
            if (
                own
                and own.shown
                and own.definition is not None
                and self.show(side).text == self.show(other).text
            ):
                meant = substitute(own.definition, dict(zip(own.indices, side.args, strict=True)))
                return (left, meant) if side is right else (meant, right)
        return left, right

    def operand_of_relation(self, side: Basic) -> Box:
        return at_least(Binding.SUM, self.show(side))

    def show_And(self, node: Basic) -> Box:
        chains, others = chains_of(node.args)
        boxes = [*map(self.chain, chains), *map(self.show, others)]
        return boxes[0] if len(boxes) == 1 else connected(boxes, "and", Binding.AND)

    def show_Or(self, node: Basic) -> Box:
        return connected([self.show(each) for each in node.args], "or", Binding.OR)

    show_Either = show_Or

    def show_Not(self, node: Basic) -> Box:
        return row([words("not "), fenced(self.show(node.args[0]))], Binding.RELATION)

    def show_Implies(self, node: Basic, sign: str = "⇒") -> Box:
        sides = (at_least(Binding.OR, self.show(side)) for side in node.args)
        return row(sides, Binding.IMPLICATION, between=spaced(sign))

    def show_Equivalent(self, node: Basic) -> Box:
        return self.show_Implies(node, "⇔")

    def show_Binder(self, node: Binder) -> Box:
        kind, body = type(node), node
        indices: list[Index] = []
        conditions: list[Basic] = []
        while isinstance(body, kind) and not any(each.has(body.index) for each in conditions):
            indices.append(body.index)
            body = body.body
            if kind is ForAll and isinstance(body, sympy.Implies):
                premise = body.args[0]
                conditions += premise.args if isinstance(premise, Both) else sympy.And.make_args(premise)
                body = body.args[1]
        ranges = [(index, self.range_of(index, indices[k:], conditions)) for k, index in enumerate(indices)]
        groups = (
            row([row((self.show(index) for index, _ in group), between=COMMA), extent])
            for extent, group in groupby(ranges, key=lambda pair: pair[1])
        )
        # With no sequence in sight, nothing else would show that the index is whole.
        whole = "whole " * (all(index.role == "step" for index in indices) and not node.has(AppliedUndef))
        head = [
            words(("for all " if kind is ForAll else "for some ") + whole),
            row(groups, between=words(", ")),
        ]
        if conditions:
            head += [words(" with "), self.show(sympy.And(*conditions, evaluate=False))]
        colon = words(": ")
        prefix = row([*head, colon._replace(mathml=THIN + colon.mathml)])
        # The line breaks after the colon sooner than inside the quantifier.
        prefix = prefix._replace(mathml=prefix.whole + LINE_BREAK) if len(prefix.text) < 42 else prefix
        return row([prefix, self.show(body)], Binding.QUANTIFIER)

    def range_of(self, index: Index, unbound: Sequence[Index], conditions: list[Basic]) -> Box:
        """What an index ranges over. A step takes a condition such as t ≥ t₁ out of the list as its range."""
        if index.role == "example":
            return row([infix("∈"), fenced(self.show(index.size), "[", "]")])
        if index.role == "choice":
            both = set(index.choices) == {1, -1}
            choices = [row([tight("±"), self.show(S.One)])] if both else map(self.show, map(S, index.choices))
            return row([infix("∈"), fenced(row(choices, between=COMMA), "{", "}")])
        for condition in conditions:
            if isinstance(condition, sympy.Ge | sympy.Gt) and condition.lhs == index:
                start = condition.rhs
                if not start.has(*unbound) and (isinstance(start, Index) or start.is_nonnegative):
                    conditions.remove(condition)
                    return row([infix(SIGNS[condition.rel_op]), self.show(start)])
        return row([infix("≥"), self.show(S.Zero)])
