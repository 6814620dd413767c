"""Lets claims files import the user's other files, without a trace in the program that checks them."""

import contextlib
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from vscheck.paper import FOLDER

_NOT_THE_USERS = (
    Path(sysconfig.get_path("stdlib")).resolve(),
    Path(__file__).resolve().parents[1],
    FOLDER,
)


class Neighbours:
    """The modules of one folder, by relative or plain name. Two folders may each have a `notation.py`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.package = "vscheck_claims_" + hashlib.sha256(bytes(folder)).hexdigest()[:12]
        root = importlib.util.module_from_spec(ModuleSpec(self.package, None, is_package=True))
        root.__path__ = [str(folder)]
        self._modules = {self.package: root}
        self._path = [*sys.path, str(folder)]
        self._imported: list[ModuleType] = []

    @cached_property
    def _names(self) -> set[str]:
        places = [*self.folder.glob("*.py"), *(each.parent for each in self.folder.glob("*/__init__.py"))]
        return {place.stem for place in places if not _is_library(place.stem)}

    @property
    def files(self) -> list[Path]:
        """The user's files that have been imported, from this folder or any other."""
        modules = list(dict.fromkeys([*self._modules.values(), *self._imported]))
        for module in modules:  # A module that was loaded by its path may be known only to its importer.
            held = dict.fromkeys(each for each in vars(module).values() if isinstance(each, ModuleType))
            modules += [each for each in held if each not in modules and is_users(_file(each))]
        return [placed(file, self.folder) for module in modules if (file := _file(module)).is_file()]

    @property
    def search_path(self) -> tuple[Path, ...]:
        """`sys.path`, as the claims files have left it."""
        return tuple(Path(each).resolve() for each in self._path)

    @contextlib.contextmanager
    def importable(self) -> Iterator[None]:
        """For as long as the user's code runs, since a function may import a neighbour when it is called."""
        names = self._names  # Found before Python starts to ask `find_spec`.
        hidden = {
            name: module
            for name, module in list(sys.modules.items())
            if name in self._modules or (_top(name) in names and not self._owns(name, module))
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
            new = {name: sys.modules[name] for name in set(sys.modules) - before}
            users = {name: module for name, module in new.items() if is_users(_file(module))}
            self._imported += [module for module in users.values() if module not in self._imported]
            # The next load reads the user's packages afresh, but compiled code can be loaded only once.
            compiled = [name for name in users if _file(users[name]).name.endswith(tuple(EXTENSION_SUFFIXES))]
            afresh = set(map(_top, users)) - set(map(_top, compiled)) - before
            own = [name for name in new if _top(name) in afresh or self._owns(name, new[name])]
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
        top = _top(name)
        if top in (self.package, "vscheck"):
            return top == self.package
        # A folder with no __init__.py is a module with a path and no file.
        places = [_file(module), *map(Path, getattr(module, "__dict__", {}).get("__path__", ()))]
        return any(
            each == self.folder / f"{top}.py" or each.is_relative_to(self.folder / top) for each in places
        )


def is_users(file: Path) -> bool:
    """Whether a file is outside the standard library, the installed packages and vscheck."""
    if {"site-packages", "dist-packages"} & set(file.parts) or not file.is_file():
        return False
    return not any(map(file.resolve().is_relative_to, _NOT_THE_USERS))


def placed(file: Path, folder: Path) -> Path:
    """One spelling of a file's path. A link inside the folder keeps its name there."""
    return file if file.is_relative_to(folder) and ".." not in file.parts else file.resolve()


def _top(name: str) -> str:
    return name.partition(".")[0]


def _file(module: ModuleType) -> Path:
    # Asking a lazy module for an attribute would run its code.
    return Path(getattr(module, "__dict__", {}).get("__file__") or "")


def _is_library(name: str) -> bool:
    """A user's `random.py` must not take the place of the module that vscheck and its libraries import."""
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    return (
        name in (*sys.stdlib_module_names, "__main__", "vscheck")
        or PathFinder.find_spec(name, installed) is not None
    )
