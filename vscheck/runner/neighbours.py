"""Lets claims files import the files beside them, without a trace in the program that checks them."""

import contextlib
import hashlib
import importlib.util
import site
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType


class Neighbours:
    """The modules of one folder, by relative or plain name. Two folders may each have a `notation.py`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.package = "vscheck_claims_" + hashlib.sha256(bytes(folder)).hexdigest()[:12]
        root = importlib.util.module_from_spec(ModuleSpec(self.package, None, is_package=True))
        root.__path__ = [str(folder)]
        self._modules = {self.package: root}
        self._path = [*sys.path, str(folder)]

    @cached_property
    def _names(self) -> set[str]:
        places = [*self.folder.glob("*.py"), *(each.parent for each in self.folder.glob("*/__init__.py"))]
        return {place.stem for place in places if not _is_library(place.stem)}

    @property
    def files(self) -> list[Path]:
        """Those that have been imported."""
        return [file for module in self._modules.values() if (file := _file(module)).name]

    @contextlib.contextmanager
    def importable(self) -> Iterator[None]:
        """For as long as the user's code runs, since a function may import a neighbour when it is called."""
        names = self._names  # Found before Python starts to ask `find_spec`.
        hidden = {
            name: module
            for name, module in list(sys.modules.items())
            if name in self._modules or (name.partition(".")[0] in names and not self._owns(name, module))
        }
        for name in hidden:
            del sys.modules[name]
        before, path = set(sys.modules), sys.path[:]
        sys.modules.update(self._modules)
        sys.path[:] = self._path
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            own = [name for name in set(sys.modules) - before if self._owns(name, sys.modules[name])]
            self._modules |= {name: sys.modules.pop(name) for name in own}
            sys.meta_path.remove(self)
            self._path, sys.path[:] = sys.path[:], path
            sys.modules.update(hidden)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python asks this first, so a neighbour comes before a namesake in the working directory."""
        return PathFinder.find_spec(name, [str(self.folder)]) if name in self._names else None

    def _owns(self, name: str, module: ModuleType) -> bool:
        top = name.partition(".")[0]
        if top in (self.package, "vscheck"):
            return top == self.package
        # A folder with no __init__.py is a module with a path and no file.
        places = [_file(module), *map(Path, getattr(module, "__dict__", {}).get("__path__", ()))]
        return any(
            each == self.folder / f"{top}.py" or each.is_relative_to(self.folder / top) for each in places
        )


def _file(module: ModuleType) -> Path:
    return Path(getattr(module, "__file__", None) or "")


def _is_library(name: str) -> bool:
    """A user's `random.py` must not take the place of the module that vscheck and its libraries import."""
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    return (
        name in (*sys.stdlib_module_names, "__main__", "vscheck")
        or PathFinder.find_spec(name, installed) is not None
    )
