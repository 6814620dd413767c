"""Numba, with its cache on disk wherever that can be written."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """A division by zero gives inf or NaN, as in NumPy."""
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # neither the package's directory nor the user's cache can be written
        return njit(function, nogil=True, error_model="numpy")
