"""What a claim adds to SymPy: typed indices, the binders over them, and observables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import sympy
from sympy import Basic, Eq, Expr, Implies, Ne, Or, Symbol
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from vscheck.errors import InputError
from vscheck.expressions.floats import without_floats

Role = Literal["example", "choice", "step", "milestone"]
RANGED = (sympy.Sum, sympy.Product)


def reals(names: str) -> tuple[Symbol, ...]:
    """Real parameters or constants, as in `d, delta = reals("d delta")`.

    >>> reals("d delta")
    (d, delta)
    """
    return tuple(sympy.symbols(names, real=True, seq=True))


def integers(names: str) -> tuple[Symbol, ...]:
    """Integer parameters, as in `n, k = integers("n k")`.

    >>> (n,) = integers("n")
    >>> (n + 1).is_integer
    True
    """
    return tuple(sympy.symbols(names, integer=True, seq=True))


class Level(Symbol):  # type: ignore[misc]
    """A real variable on which the data does not depend."""

    __slots__ = ()


def levels(names: str) -> tuple[Symbol, ...]:
    """Variables, such as a tail bound's threshold, that a proof may set as it likes when it cites a fact.

    >>> levels("u v")
    (u, v)
    """
    return tuple(Level(name, real=True) for name in names.split())


class Index(Symbol):  # type: ignore[misc]
    """An integer variable that knows what it ranges over."""

    __slots__ = ("choices", "role", "size")
    role: Role
    size: Expr
    choices: tuple[int, ...]

    def __new__(cls, name: str, role: Role, size: Expr | int = 0, choices: Sequence[int] = ()) -> Index:
        index: Index = Symbol.__xnew__(cls, name, integer=True)
        index.role, index.size, index.choices = role, sympy.sympify(size, strict=True), tuple(choices)
        return index

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.role, self.size, self.choices), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, self.role, self.size, self.choices)

    @property
    def counts_steps(self) -> bool:
        return self.role in ("step", "milestone")

    def contains(self, term: Expr) -> Boolean:
        """The condition for an integer term to be in this index's range."""
        if self.role == "choice":
            return Or(*(Eq(term, choice) for choice in self.choices))
        return term >= 0 if self.counts_steps else (term >= 0) & (term < self.size)

    def renamed(self, name: str) -> Index:
        return Index(name, self.role, self.size, self.choices)


def examples(names: str, count: Expr | int) -> tuple[Index, ...]:
    """Indices over 0 … count − 1.

    >>> i, j = examples("i j", 5)
    >>> i.contains(j + 1)
    (j + 1 >= 0) & (j + 1 < 5)
    """
    return tuple(Index(name, "example", size=count) for name in names.replace(",", " ").split())


def one_of(name: str, *choices: int) -> Index:
    """An index over a few labels, such as the groups +1 and −1.

    >>> one_of("b", 1, -1).choices
    (1, -1)
    """
    return Index(name, "choice", choices=choices)


def milestone(name: str) -> Index:
    """A second time in a claim. Proofs cover all its values; runs try a sparse set.

    >>> s, x = milestone("s"), observable("x", t)
    >>> for_all(s, t, x(t) <= x(s), where=s <= t)
    ForAll(s, ForAll(t, Implies(s <= t, x(t) <= x(s))))
    """
    return Index(name, "milestone")


t = Index("t", "step")
"""The step of a run: 0, 1, 2, …

>>> observable("x", t)(t + 1)
x(t + 1)
"""


class Binder(Basic):  # type: ignore[misc]
    """A node whose body is read for every value of an index."""

    @property
    def index(self) -> Index:
        index: Index = self.args[0]
        return index

    @property
    def body(self) -> Basic:
        return self.args[1]

    @property
    def free_symbols(self) -> set[Symbol]:
        return set(self.body.free_symbols - {self.index})

    def _eval_subs(self, old: Basic, new: Basic) -> Basic | None:
        return self if self.index in old.free_symbols else None


class ForAll(Binder, Boolean):  # type: ignore[misc]
    """The body holds at every value of the index."""


class Exists(Binder, Boolean):  # type: ignore[misc]
    """The body holds at some value of the index."""


class Total(Binder, Expr):  # type: ignore[misc]
    """The sum of the body over the examples."""

    is_commutative = True
    is_real = True
    is_number = False


class Limit(Binder, Expr):  # type: ignore[misc]
    """The body's limit as the step tends to infinity. No run reaches it, so a model must supply its value."""

    is_commutative = True
    is_real = True
    is_number = False


def as_formula(formula: object) -> Boolean:
    if isinstance(formula, bool):
        raise InputError(
            f"got Python's {formula} in place of a formula: write Eq(a, b) and Ne(a, b) for == and !="
        )
    if not isinstance(formula, Boolean) or isinstance(formula, Expr):
        raise InputError(f"expected an inequality or another formula, got {formula!r}")
    return formula


def for_all(*indices_and_body: Index | Boolean, where: Boolean = sympy.true) -> Boolean:
    """`for_all(i, b, body, where=condition)`: the body holds wherever the condition does.

    >>> (i,) = examples("i", 5)
    >>> x = observable("x", i)
    >>> for_all(i, x(i) <= x(i + 1), where=i < 4)
    ForAll(i, Implies(i < 4, x(i) <= x(i + 1)))
    """
    *indices, body = indices_and_body
    formula = Implies(as_formula(where), as_formula(body))
    for index in reversed(indices):
        if not isinstance(index, Index):
            raise InputError(
                f"for_all ranges over indices, and {index} is not one: see examples() and one_of()"
            )
        formula = ForAll(index, formula)
    return formula


def for_pairs(i: Index, j: Index, body: Boolean) -> Boolean:
    """The body holds for all distinct i and j.

    >>> i, j = examples("i j", 5)
    >>> for_pairs(i, j, observable("G", i, j)(i, j) < 1)
    ForAll(i, ForAll(j, Implies(Ne(i, j), G(i, j) < 1)))
    """
    return for_all(i, j, body, where=Ne(i, j))


def at_every_step(body: Boolean, since: Expr | int = 0) -> Boolean:
    """The body holds for all t ≥ since.

    >>> at_every_step(observable("loss", t)(t) <= 1 / t, since=1)
    ForAll(t, Implies(t >= 1, loss(t) <= 1/t))
    """
    return for_all(t, body, where=sympy.true if since == 0 else t >= since)


def eventually(start: Index, body: Boolean) -> Boolean:
    """There is a step `start` (a milestone, which the body may mention) after which the body always holds.

    >>> eventually(milestone("s"), observable("loss", t)(t) < 1)
    Exists(s, ForAll(t, Implies(t > s, loss(t) < 1)))
    """
    return Exists(start, for_all(t, body, where=t > start))


def total(index: Index, body: Expr) -> Expr:
    """The sum of the body over an index of examples.

    >>> (i,) = examples("i", 5)
    >>> total(i, observable("x", i)(i) ** 2)
    Total(i, x(i)**2)
    """
    if not isinstance(index, Index) or index.counts_steps:
        raise InputError(f"total takes an index from examples(); write Sum(term, ({index}, first, last))")
    return Total(index, sympy.sympify(body, strict=True))


def limit(body: Expr) -> Expr:
    """The limit of the body as t → ∞, for use in an observable's definition.

    >>> observable("margin", equals=limit(observable("m", t)(t)))
    margin()
    """
    return Limit(t, body)


@dataclass(eq=False)
class Meaning:
    """What an observable stands for. With neither definition nor recurrence, it is part of the data."""

    name: str
    indices: tuple[Index, ...]
    shown: str | None
    definition: Expr | None
    recurrence: tuple[Expr, Expr] | None = None
    in_use: bool = False
    """Once a claim mentions it, it may not gain a recurrence, which would change what that claim says."""
    cited: str = ""

    @property
    def is_computed(self) -> bool:
        """Whether it has a definition that can be evaluated, which a limit cannot."""
        return self.definition is not None and not self.definition.has(Limit)


def observable(
    name: str, *indices: Index, equals: Expr | None = None, shown: str | None = None, cited: str = ""
) -> Any:
    """A named quantity of the data or the run: a function of the indices, or a plain term without any.

    `equals` defines it from other observables. `shown` is its notation, as in "ℓ′_{i,t}".
    If the definition is really a cited result, `cited` is that claim's id. A proof that unfolds it cites it.

    >>> (i,) = examples("i", 5)
    >>> x = observable("x", i)
    >>> x(0) <= observable("mean", equals=total(i, x(i)) / 5)
    x(0) <= mean()
    """
    if not isinstance(name, str) or not all(isinstance(index, Index) for index in indices):
        raise InputError(f"the indices of {name} must come from examples() or one_of(), or be vscheck's t")
    definition = None if equals is None else without_floats(sympy.sympify(equals, strict=True))
    if definition is not None:
        loose = {symbol for symbol in definition.free_symbols if isinstance(symbol, Index)} - set(indices)
        if loose:
            raise InputError(
                f"the definition of {name} uses the index {loose.pop()}, which {name} does not take"
            )
    meaning = Meaning(name, indices, shown, definition, cited=cited)
    function = sympy.Function(name, real=True, nargs=len(indices), meaning=meaning)
    return function if indices else function()


def iterates(function: Any, initially: Expr | int, then: Expr) -> None:
    """Define an observable whose last index is t by its value at 0, and that at t + 1 from those at t.

    >>> x = observable("x", t)
    >>> iterates(x, initially=1, then=x(t) / 2)
    >>> from vscheck import evaluate
    >>> evaluate(x(3), {})
    0.125
    """
    meaning: Meaning = function.meaning
    if meaning.indices[-1:] != (t,) or meaning.definition is not None or meaning.recurrence is not None:
        raise InputError(f"{meaning.name} must have t as its last index, and no other definition")
    if meaning.in_use:
        raise InputError(f"define {meaning.name} before any claim mentions it")
    first, following = (without_floats(sympy.sympify(each, strict=True)) for each in (initially, then))
    meaning.recurrence = (first, following)


def put_in_use(node: Basic) -> None:
    for meaning in meanings_in(node):
        meaning.in_use = True


def is_observable(node: Basic) -> bool:
    return isinstance(node, AppliedUndef) and hasattr(node, "meaning")


@cache
def observables_in(node: Basic) -> tuple[Expr, ...]:
    """In the order of the arguments. SymPy's own traversal of an And differs from process to process."""
    inner = (term for argument in node.args for term in observables_in(argument))
    return (node, *inner) if is_observable(node) else tuple(inner)


def substitute(node: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """Replace free symbols all at once, renaming any bound index that would capture a replacement."""
    values = {symbol: value for symbol, value in values.items() if symbol in node.free_symbols}
    if not values:
        return node
    if not node.has(Binder, *RANGED):
        return node.xreplace(values)
    if not isinstance(node, (Binder, *RANGED)):
        return node.func(*(substitute(argument, values) for argument in node.args))
    taken = node.free_symbols.union(*(sympy.sympify(value).free_symbols for value in values.values()))
    if isinstance(node, RANGED):
        body, variable, *ends = summed(node)
        fresh = variable
        while fresh in taken:
            fresh = Symbol(fresh.name + "′", integer=True)
        ends = [substitute(end, values) for end in ends]
        return node.func(substitute(body, {**values, variable: fresh}), (fresh, *ends))
    index = node.index
    while index in taken:
        index = index.renamed(index.name + "′")
    return node.func(index, substitute(node.body, {**values, node.index: index}))


def summed(node: sympy.Sum | sympy.Product) -> tuple[Expr, Symbol, Expr, Expr]:
    """SymPy's sum or product as its body, and its outermost variable with its first and last value."""
    *inner, (variable, first, last) = node.limits
    return node.func(node.function, *inner) if inner else node.function, variable, first, last


def formulas_of(meaning: Meaning) -> tuple[Expr, ...]:
    """An observable's definition, or its first value and its next."""
    return meaning.recurrence or (() if meaning.definition is None else (meaning.definition,))


def meanings_in(*nodes: Basic, opens: Callable[[Meaning], object] = bool) -> dict[Meaning, None]:
    """The observables in some expressions and, in turn, in the formulas of each that `opens`."""
    found: dict[Meaning, None] = {}
    pending = list(nodes)
    while pending:
        for term in observables_in(pending.pop()):
            if term.meaning not in found:
                found[term.meaning] = None
                pending += formulas_of(term.meaning) if opens(term.meaning) else ()
    return found


def put(node: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """`substitute`, for values that may be any terms. It refuses where SymPy would change the meaning."""
    return _put(node, tuple(values.items())) if values else node


@cache
def _put(node: Basic, pairs: tuple[tuple[Symbol, Expr], ...]) -> Basic:
    values = dict(pairs)
    for symbol, value in values.items():
        if _sums_cases(value) and any(symbol in case.cond.free_symbols for case in node.atoms(ExprCondPair)):
            raise InputError(f"cannot put {value} in the condition of a case: name it with let")
    for power in _powers(node):
        if not power.free_symbols.isdisjoint(values) and _loses_values(substitute(power, values)):
            raise InputError(f"SymPy would rewrite {power[0] ** power[1]} there: name its base with let")
    return substitute(node, values)


@cache
def _powers(node: Basic) -> list[sympy.Tuple]:
    return [sympy.Tuple(*each.args) for each in node.atoms(sympy.Pow) if not each.exp.is_Integer]


def _loses_values(power: sympy.Tuple) -> bool:
    """SymPy writes √(xy²) as √x·|y| and 0⁻ᵐ as ∞ᵐ, which lack values that the originals have."""
    base, exponent = power
    if base == 0:
        return not exponent.is_number and (base**exponent).has(sympy.zoo)
    may_vanish = (each.is_zero is None and (each.is_nonnegative or each.is_nonpositive) for each in base.args)
    return base.is_Mul and not (base.is_nonnegative or exponent.is_integer) and any(may_vanish)


def defined_as(term: Expr) -> Expr:
    return put(term.meaning.definition, dict(zip(term.meaning.indices, term.args, strict=True)))


def _sums_cases(node: Basic) -> bool:
    """In a case's condition, SymPy would lift such inner cases out of their sum, and so free its index."""
    return any(each.has(sympy.Piecewise) for each in node.atoms(Binder))


def is_step(term: Expr) -> bool:
    """Whether a term is plainly a step: a sum of steps and whole numbers."""
    return all(
        (part.is_Integer and part >= 0) or (isinstance(part, Index) and part.counts_steps)
        for part in sympy.Add.make_args(term)
    )


@cache
def unfolded(node: Basic, meanings: frozenset[Meaning]) -> Basic:
    """Replace these observables by their definitions, and by their recurrences at 0 and at a step plus 1."""
    if not any(term.meaning in meanings for term in observables_in(node)):
        return node
    parts = [unfolded(argument, meanings) for argument in node.args]
    if isinstance(node, ExprCondPair) and _sums_cases(parts[1]):
        raise InputError(
            f"cannot unfold {node.cond}: a case's condition cannot sum terms that have cases of their own"
        )
    node = node.func(*parts)
    if not is_observable(node) or node.meaning not in meanings:
        return node
    if node.meaning.recurrence is None:
        return unfolded(defined_as(node), meanings)
    (first, following), (*others, step) = node.meaning.recurrence, node.args
    if step != 0 and not is_step(step - 1):
        return node
    values = dict(zip(node.meaning.indices, (*others, step - 1), strict=True))
    return unfolded(put(first if step == 0 else following, values), meanings)


@cache
def unfold(node: Basic, keep: frozenset[str] = frozenset()) -> Basic:
    """Replace observables by their definitions, down to the data, recurrences, limits and those in `keep`."""
    return unfolded(node, frozenset(m for m in meanings_in(node) if m.is_computed and m.name not in keep))


def at(node: Basic, point: Mapping[str, Expr]) -> Basic:
    """The expression with its definitions unfolded and the named parameters set to exact values.

    >>> (d,) = reals("d")
    >>> at(observable("rate", equals=1 / d) + 1, {"d": sympy.Integer(4)})
    5/4
    """
    node = unfold(node)
    return substitute(
        node, {symbol: point[symbol.name] for symbol in node.free_symbols if symbol.name in point}
    )
