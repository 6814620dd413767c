"""What a claim adds to SymPy: typed indices, the binders over them, and observables."""

from __future__ import annotations

import copyreg
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

import sympy
from sympy import Basic, Eq, Expr, Or, Symbol
from sympy.core.function import AppliedUndef, UndefinedFunction
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from vscheck.errors import InputError

Role = Literal["example", "choice", "step", "milestone"]
RANGED = (sympy.Sum, sympy.Product)


class Level(Symbol):  # type: ignore[misc]
    """A real variable on which the data does not depend."""

    __slots__ = ()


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


t = Index("t", "step")
"""The step of a run: 0, 1, 2, …

>>> from vscheck import observable
>>> observable("x", t)(t + 1)
x(t + 1)
"""


class Scope(Basic):  # type: ignore[misc]
    """A node whose inside is read at many indices or outcomes, so that no case split can move out of it."""

    def has(self, *patterns: Any) -> bool:
        # In a Sum and in a case's condition, SymPy lifts the cases out of each node that says it has some.
        return patterns != (sympy.Piecewise,) and bool(super().has(*patterns))


class Binder(Scope):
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


class MatrixAxis(Binder, Expr):  # type: ignore[misc]
    """One of the two binders of an operator norm, which is `OperatorNorm(i, Row(j, entry))`."""

    is_commutative = True
    is_real = True
    is_number = False


class OperatorNorm(MatrixAxis):
    """The largest singular value of the matrix that has the body as its row at each value of the index."""


class Row(MatrixAxis):
    """The row that has the body as its entry at each value of the index."""


class Held(Scope):
    """A sum or a product that SymPy leaves as it is.

    SymPy would move cases about in its own, compare one of numbers by an estimate that can be far out, and
    take a product of zeros for 0 though it may have no terms.
    """

    is_commutative = True
    is_number = False

    def __new__(cls, body: Expr, *limits: Sequence[Expr]) -> Any:
        return Expr.__new__(cls, body, *(sympy.Tuple(*each) for each in limits))

    def _eval_is_zero(self) -> None:
        return None


class HeldSum(Held, sympy.Sum):  # type: ignore[misc]
    pass


class HeldProduct(Held, sympy.Product):  # type: ignore[misc]
    pass


def as_formula(formula: object) -> Boolean:
    if isinstance(formula, bool):
        raise InputError(
            f"got Python's {formula} in place of a formula: write Eq(a, b) and Ne(a, b) for == and !="
        )
    if not isinstance(formula, Boolean) or isinstance(formula, Expr):
        raise InputError(f"expected an inequality or another formula, got {formula!r}")
    return formula


@dataclass(eq=False)
class Observable:
    """A named quantity of a model. With neither definition nor recurrence, it is part of the data."""

    name: str
    indices: tuple[Index, ...]
    shown: str | None
    definition: Expr | None
    recurrence: tuple[Expr, Expr] | None = None
    in_use: bool = False
    """Once a claim mentions it, it may not gain a recurrence, which would change what that claim says."""
    cited: str = ""
    is_vector: bool = False
    means: str = ""

    @property
    def is_computed(self) -> bool:
        """Whether it has a definition that can be evaluated, which a limit cannot."""
        return self.definition is not None and not self.definition.has(Limit)


class _FunctionOfObservable(UndefinedFunction):  # type: ignore[misc]
    """An observable has one function. SymPy would build a set each time it hashed or compared it."""

    __hash__, __eq__ = type.__hash__, type.__eq__


class _Applied(AppliedUndef):  # type: ignore[misc]
    _mhash: int | None

    def __hash__(self) -> int:
        """SymPy hashes by name, so each observable defined again would slow every cache that holds it."""
        if self._mhash is None:
            self._mhash = hash((self.observable, self.args))
        return self._mhash

    @classmethod
    @cache
    def class_key(cls) -> Any:
        return super().class_key()


@cache
def function_of(observable: Observable) -> Any:
    """What gives the observable's terms, when it is applied to indices."""
    options = {"real": True, "nargs": len(observable.indices), "observable": observable}
    return _FunctionOfObservable(observable.name, bases=(_Applied,), **options)


copyreg.pickle(_FunctionOfObservable, lambda function: (function_of, (function.observable,)))


def put_in_use(node: Basic) -> None:
    for observable in observables_behind(node):
        observable.in_use = True


def is_observable(node: Basic) -> bool:
    return isinstance(node, AppliedUndef) and hasattr(node, "observable")


@cache
def observables_in(node: Basic) -> tuple[Expr, ...]:
    """In the order of the arguments. SymPy's own traversal of an And differs from process to process."""
    inner = (term for argument in node.args for term in observables_in(argument))
    return (node, *inner) if is_observable(node) else tuple(inner)


@lru_cache(maxsize=2**14)
def _free_in(node: Basic) -> frozenset[Symbol]:
    return frozenset(node.free_symbols)


def substitute(node: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """Replace free symbols all at once, renaming any bound index that would capture a replacement."""
    free = _free_in(node)
    values = {old: _held(sympy.sympify(new)) for old, new in values.items() if old in free}
    if not values:
        return node
    if not node.has(Binder, *RANGED):
        return node.xreplace(values)
    if not isinstance(node, (Binder, *RANGED)):
        return node.func(*(substitute(_held(argument), values) for argument in node.args))
    taken = free.union(*(value.free_symbols for value in values.values()))
    if isinstance(node, RANGED):
        body, variable, *ends = summed(node)
        fresh = variable
        while fresh in taken:
            fresh = Symbol(fresh.name + "′", integer=True)
        ends = [substitute(end, values) for end in ends]
        return ranged(node.func, substitute(body, {**values, variable: fresh}), fresh, *ends)
    index = node.index
    while index in taken:
        index = index.renamed(index.name + "′")
    return node.func(index, substitute(node.body, {**values, node.index: index}))


def ranged(kind: Any, body: Expr, variable: Symbol, first: Expr, last: Expr) -> Expr:
    """SymPy's Sum or Product. A range that runs backwards is empty, where SymPy would negate the sum."""
    is_sum = issubclass(kind, sympy.Sum)
    if (last - first).is_negative or (is_sum and body == 0):
        return sympy.S.Zero if is_sum else sympy.S.One
    node = (HeldSum if is_sum else HeldProduct)(body, (variable, first, last))
    is_numeric = not (node.free_symbols or node.has(AppliedUndef))
    if is_numeric or body.is_zero or body.atoms(sympy.Piecewise):
        return node
    return (sympy.Sum if is_sum else sympy.Product)(*node.args)


def _held(node: Basic) -> Basic:
    """The same node. If it is a number, SymPy will not estimate the sums in it."""
    if not (node.is_number and node.has(*RANGED)):
        return node
    return ranged(node.func, *summed(node)) if isinstance(node, RANGED) else node.func(*map(_held, node.args))


def summed(node: sympy.Sum | sympy.Product) -> tuple[Expr, Symbol, Expr, Expr]:
    """SymPy's sum or product as its body, and its outermost variable with its first and last value."""
    *inner, (variable, first, last) = node.limits
    return node.func(node.function, *inner) if inner else node.function, variable, first, last


def formulas_of(observable: Observable) -> tuple[Expr, ...]:
    """An observable's definition, or its first value and its next."""
    return observable.recurrence or (() if observable.definition is None else (observable.definition,))


def observables_behind(*nodes: Basic, opens: Callable[[Observable], object] = bool) -> dict[Observable, None]:
    """The observables in some expressions and, in turn, in the formulas of each that `opens`."""
    found: dict[Observable, None] = {}
    pending = list(nodes)
    while pending:
        for term in observables_in(pending.pop()):
            if term.observable not in found:
                found[term.observable] = None
                pending += formulas_of(term.observable) if opens(term.observable) else ()
    return found


def put(node: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """`substitute`, for values that may be any terms. It refuses where SymPy would change the sense."""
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
    return put(term.observable.definition, dict(zip(term.observable.indices, term.args, strict=True)))


def _sums_cases(node: Basic) -> bool:
    """In a case's condition, SymPy would lift such inner cases out of their Sum, and so free its index."""
    return any(each.has(sympy.Piecewise) for each in node.atoms(*RANGED))


def is_step(term: Expr) -> bool:
    """Whether a term is plainly a step: a sum of steps and whole numbers."""
    return all(
        (part.is_Integer and part >= 0) or (isinstance(part, Index) and part.counts_steps)
        for part in sympy.Add.make_args(term)
    )


@cache
def unfolded(node: Basic, observables: frozenset[Observable]) -> Basic:
    """Replace these observables by their definitions, and by their recurrences at 0 and at a step plus 1."""
    if not any(term.observable in observables for term in observables_in(node)):
        return node
    if isinstance(node, RANGED):
        return ranged(node.func, *(unfolded(part, observables) for part in summed(node)))
    parts = [_held(unfolded(argument, observables)) for argument in node.args]
    if isinstance(node, ExprCondPair) and _sums_cases(parts[1]):
        raise InputError(
            f"cannot unfold {node.cond}: a case's condition cannot sum terms that have cases of their own"
        )
    node = node.func(*parts)
    if not is_observable(node) or node.observable not in observables:
        return node
    if node.observable.recurrence is None:
        return unfolded(defined_as(node), observables)
    (first, following), (*others, step) = node.observable.recurrence, node.args
    if step != 0 and not is_step(step - 1):
        return node
    values = dict(zip(node.observable.indices, (*others, step - 1), strict=True))
    return unfolded(put(first if step == 0 else following, values), observables)


@cache
def unfold(node: Basic, keep: frozenset[str] = frozenset()) -> Basic:
    """Replace observables by their definitions, down to the data, recurrences, limits and those in `keep`."""
    return unfolded(
        node, frozenset(m for m in observables_behind(node) if m.is_computed and m.name not in keep)
    )


def at(node: Basic, point: Mapping[str, Expr]) -> Basic:
    """The expression with its definitions unfolded and the named parameters set to exact values.

    >>> from vscheck import observable, reals
    >>> (d,) = reals("d")
    >>> at(observable("rate", equals=1 / d) + 1, {"d": sympy.Integer(4)})
    5/4
    """
    node = unfold(node)
    return substitute(
        node, {symbol: point[symbol.name] for symbol in node.free_symbols if symbol.name in point}
    )
