"""Installs the hooks in SymPy as soon as SymPy is loaded, which a claim given as text never needs.

They must be in place before a user builds a formula, so it is too late to install them when one is read.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

_HOOKS = ("vscheck.reading.calculus", "vscheck.reading.expectations", "vscheck.reading.folding")


def hook_sympy() -> None:
    """Install them now if SymPy has been imported, and otherwise at the end of its import."""
    if "sympy" in sys.modules:
        for name in _HOOKS:
            import_module(name)
    else:
        sys.meta_path.insert(0, _SympyFinder())


class _SympyFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "sympy":
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, _SympyFinder))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.origin:
            spec.loader = _SympyLoader(name, spec.origin)
        return spec


class _SympyLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        hook_sympy()
