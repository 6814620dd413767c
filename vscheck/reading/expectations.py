"""Stops SymPy from dropping an expectation.

`sympy.stats` takes whatever is not one of its own random variables for a constant, so `Expectation(m**2)`
is `m**2` and `variance(m)` is 0 before a claim sees them. It asks `is_random`, which is open to extension.
"""

from sympy import Basic, Expr, preorder_traversal
from sympy.stats.rv import is_random, random_symbols

from vscheck.errors import InputError
from vscheck.expressions import language  # It may be the very module that is importing SymPy.
from vscheck.reading.callers import call_by_user

_ADVICE = (
    "claims cannot state expectations, variances or probabilities; have the sampler return the quantity, "
    "or use fails_with_probability"
)
_OPERATORS = ("sympy.stats.rv", "sympy.stats.rv_interface", "sympy.stats.symbolic_probability")
_sympy_answer = is_random.dispatch(Expr)


@is_random.register(Expr)  # type: ignore[untyped-decorator]
def _is_random(term: Expr) -> bool:
    answer = bool(_sympy_answer(term))
    if language.observables_in(term) or (not answer and term.free_symbols and _is_asked_for_a_claim()):
        raise InputError(f"SymPy would take {term} for a constant and drop its expectation: {_ADVICE}")
    return answer


def _is_asked_for_a_claim() -> bool:
    """Whether a module that uses vscheck has called `E`, `variance` or the like with nothing random.

    SymPy asks the same of a distribution's parameters and of constant factors, and must get its answer.
    """
    call = call_by_user()
    if call is None or call.f_globals["__name__"] not in _OPERATORS:
        return False
    return not any(random_symbols(each) for each in call.f_locals.values() if isinstance(each, Basic))


def refuse_expectations(node: Basic) -> None:
    """Refuse what `sympy.stats` leaves standing, such as `Variance(m)` and `Probability(m > 0)`."""
    for part in preorder_traversal(node):
        if str(type(part).__module__).startswith("sympy.stats"):
            raise InputError(f"{part} is not read: {_ADVICE}")
