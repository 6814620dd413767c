"""The functions with which a claim is written in Python."""

from typing import Any

import sympy
from sympy import Expr, Implies, Ne, Symbol
from sympy.logic.boolalg import Boolean

from vscheck.errors import InputError
from vscheck.expressions.floats import without_floats
from vscheck.expressions.language import (
    Exists,
    ForAll,
    Index,
    Level,
    Limit,
    Observable,
    OperatorNorm,
    Row,
    Total,
    as_formula,
    function_of,
    substitute,
    t,
)
from vscheck.expressions.operators import is_vector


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


def levels(names: str) -> tuple[Symbol, ...]:
    """Variables, such as a tail bound's threshold, that a proof may set as it likes when it cites a fact.

    >>> levels("u v")
    (u, v)
    """
    return tuple(Level(name, real=True) for name in names.split())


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
        if type(index) is Symbol and index == Symbol(
            index.name, integer=True
        ):  # It counts from 0, as t does.
            step = Index(index.name, "step")
            index, formula = step, substitute(formula, {index: step})
        if not isinstance(index, Index):
            raise InputError(
                f"for_all ranges over indices, and {index} is not one: "
                "see integers(), examples() and one_of()"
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


def operator_norm(rows: Index, columns: Index, entry: Expr) -> Expr:
    """The largest singular value of the matrix with this entry in each row and column.

    >>> from vscheck import evaluate
    >>> i, j = examples("i j", 2)
    >>> evaluate(operator_norm(i, j, observable("A", i, j)(i, j)), {"A": [[3, 0], [0, -4]]})
    4.0
    """
    entry = sympy.sympify(entry, strict=True)
    if rows == columns or not all(isinstance(k, Index) and k.role == "example" for k in (rows, columns)):
        raise InputError(f"operator_norm takes two indices from examples(), and not {rows} and {columns}")
    if not isinstance(entry, Expr) or is_vector(entry):
        raise InputError(f"the entries of a matrix are numbers, and {entry} is not one")
    return OperatorNorm(rows, Row(columns, entry))


def limit(body: Expr) -> Expr:
    """The limit of the body as t → ∞, for use in an observable's definition.

    >>> observable("margin", equals=limit(observable("m", t)(t)))
    margin()
    """
    return Limit(t, body)


def observable(
    name: str,
    *indices: Index,
    equals: Expr | None = None,
    shown: str | None = None,
    cited: str = "",
    vector: bool = False,
    means: str = "",
) -> Any:
    """A named quantity of the data or the run: a function of the indices, or a plain term without any.

    `equals` defines it from other observables. `shown` is its notation, as in "ℓ′_{i,t}".
    If the definition is really a cited result, `cited` is that claim's id. A proof that unfolds it cites it.
    It is a vector if it `equals` one, or with `vector=True`. `means` says in words what it is.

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
    vector = vector or (definition is not None and is_vector(definition))
    observable = Observable(name, indices, shown, definition, cited=cited, is_vector=vector, means=means)
    function = function_of(observable)
    return function if indices else function()


def iterates(function: Any, initially: Expr | int, then: Expr) -> None:
    """Define an observable whose last index is t by its value at 0, and that at t + 1 from those at t.

    >>> x = observable("x", t)
    >>> iterates(x, initially=1, then=x(t) / 2)
    >>> from vscheck import evaluate
    >>> evaluate(x(3), {})
    0.125
    """
    observable: Observable = function.observable
    if (
        observable.indices[-1:] != (t,)
        or observable.definition is not None
        or observable.recurrence is not None
    ):
        raise InputError(f"{observable.name} must have t as its last index, and no other definition")
    if observable.in_use:
        raise InputError(f"define {observable.name} before any claim mentions it")
    first, following = (without_floats(sympy.sympify(each, strict=True)) for each in (initially, then))
    observable.recurrence = (first, following)
