"""Stops SymPy from taking an observable for a constant, as it does when it makes `diff(m, eta)` 0.

It never asks a term that lacks the variable, so there is no hook, and its public methods are wrapped.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from sympy import Derivative, Expr, Integral, Limit, Symbol, flatten

from vscheck.errors import InputError
from vscheck.expressions import language  # It may be the very module that is importing SymPy.
from vscheck.reading.callers import call_by_user

Operands = Callable[..., tuple[Expr, Iterable[Any]]]
_CALCULUS = ("diff", "limit", "integrate", "doit", "guarded")
"""What the user called. Other functions, such as `solve`, differentiate for ends of their own."""


def _guard(owner: type, method: str, operands: Operands) -> None:
    original = getattr(owner, method)

    @functools.wraps(original)
    def guarded(*arguments: Any, **options: Any) -> Any:
        term, variables = operands(*arguments)
        symbols = [each for each in variables if isinstance(each, Symbol)]
        call = call_by_user() if symbols and language.observables_in(term) else None
        if call is not None and call.f_code.co_name in _CALCULUS:
            raise InputError(
                f"SymPy would take the observables in {term} for constants in {symbols[0]}. Have the sampler "
                "return the derivative, integral or limit, or work with Symbols and then put observables in"
            )
        return original(*arguments, **options)

    setattr(owner, method, guarded)


_guard(Expr, "diff", lambda term, *variables: (term, flatten(variables)))
_guard(Derivative, "doit", lambda node: (node.expr, node.variables))
_guard(Integral, "doit", lambda node: (node.function, node.variables))
_guard(Limit, "doit", lambda node: (node.args[0], [node.args[1]]))
