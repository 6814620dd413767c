"""A tail bound together with the law from which it follows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from sympy import Abs, Expr, S, exp
from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim
from vscheck.claims.model import exact
from vscheck.claims.typeset import typeset
from vscheck.errors import InputError
from vscheck.expressions.language import Index, observables_in, unfold
from vscheck.expressions.notation import levels

(level,) = levels("level")
Side = Literal["both", "upper", "lower"]
Tests = Callable[..., Mapping[str, float]]


class Law(Claim):
    """A cited tail bound, whose law the run tests. No sample reaches the tail where a proof uses it.

    `tests` gets each of the `terms` by name, as an array with an axis for the draws and one for each index
    in `over`. It returns a p-value for each property of the law. `assumed` is what no test can establish.
    `needs` are the conditions on the parameters, and `standard` names the bound.

    >>> from vscheck import Model, facts, observable
    >>> tail = facts.gaussian("tail", observable("G"), variance=4, model=Model())
    >>> tail.law, tail.failure
    ('G is normal, with mean 0 and variance 4', 2*exp(-level))
    """

    def __init__(
        self,
        id: str,
        *,
        law: str,
        standard: str,
        terms: Mapping[str, Expr],
        tests: Tests,
        over: Sequence[Index] = (),
        assumed: Sequence[str] = (),
        needs: Sequence[Boolean] = (),
        given: Any = (),
        **options: Any,
    ) -> None:
        if any(unfold(term).has(level) for term in terms.values()):
            raise InputError(f"{id}: a law cannot mention `level`, which belongs to its tail bound")
        if options.get("model") is None or {"proof", "estimate"} & set(options):
            raise InputError(f"{id}: a law needs a model to be tested on, and takes no proof or estimate")
        open_needs = [each for each in needs if each != S.true and is_fixed(each)]
        super().__init__(id, given=[given, level > 0, open_needs], **{"cited": standard, **options})
        if not all(is_fixed(each.formula) for each in self.given):
            raise InputError(
                f"{id}: the hypotheses of a law must be about parameters, and not about the data"
            )
        self.law, self.terms, self.tests = law, dict(terms), tests
        self.over, self.assumed = tuple(over), tuple(assumed)


def tail(deviation: Expr, side: Side, above: Expr, below: Expr | None = None) -> dict[str, Any]:
    """The statement of a tail bound. Two sides share the bound `above`, which is never the smaller."""
    if side == "both":
        return {"holds": Abs(deviation) <= above, "fails_with_probability": 2 * exp(-level)}
    if side not in ("upper", "lower"):
        raise InputError(f"side must be 'both', 'upper' or 'lower', not {side!r}")
    holds = deviation <= above if side == "upper" else deviation >= -(above if below is None else below)
    return {"holds": holds, "fails_with_probability": exp(-level)}


def is_fixed(term: Expr) -> bool:
    return not observables_in(unfold(term))


def fixed(id: str, **values: Any) -> list[Expr]:
    """Parameters of a law for which the bound is false if they are random."""
    terms = {name: exact(value) for name, value in values.items()}
    for name, term in terms.items():
        if not is_fixed(term):
            raise InputError(f"{id}: `{name}` must not depend on the data, and {shown(term)} does")
    return list(terms.values())


def examples_of(id: str, term: Any, *indices: Any) -> Expr:
    """A term that has a value for each example."""
    for index in indices:
        if not (isinstance(index, Index) and index.role == "example" and index in exact(term).free_symbols):
            raise InputError(f"{id}: {index} must be an index from examples() on which {term} depends")
    return exact(term)


def shown(term: Expr) -> str:
    return typeset(term).text
