"""Numba, with its cache on disk wherever that can be written."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import guvectorize, njit


def compiled(function: Callable[..., Any]) -> Any:
    """A division by zero gives inf or NaN, as in NumPy."""
    return _cached(partial(njit, nogil=True, error_model="numpy"), function)


def compiled_ufunc(types: str, layout: str) -> Callable[[Callable[..., None]], Any]:
    return partial(_cached, partial(guvectorize, [types], layout))


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    try:
        return decorator(cache=True)(function)
    except RuntimeError:  # neither the package's directory nor the user's cache can be written
        return decorator()(function)
