"""A symbolic-plus-numeric theorem checker.

The names below are the public API, with `vscheck.numerics` and `vscheck.paper`. Each is imported on
first use, so that `vscheck --help` does not wait for SymPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vscheck.reading.hooks import hook_sympy as _hook_sympy

if TYPE_CHECKING:
    from vscheck.api import *  # noqa: F403

_hook_sympy()


def __getattr__(name: str) -> Any:
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    api = import_module("vscheck.api")
    if name != "__all__" and name not in api.__all__:
        raise AttributeError(f"module 'vscheck' has no attribute '{name}'")
    return getattr(api, name)
