"""Loads claims from `.py` and `.toml` files and from folders of them. The paper is one such folder."""

import ast
import atexit
import contextlib
import difflib
import fnmatch
import hashlib
import importlib
import importlib.util
import re
import shutil
import sys
import tempfile
from collections import UserDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from vscheck.claims.claim import Claim, Paper
from vscheck.claims.toml_file import read_claims
from vscheck.errors import InputError, located
from vscheck.paper import FOLDER

PAPER_PACKAGE = "vscheck.paper"


@dataclass(frozen=True)
class Source:
    """A file or folder with the content of all that it loaded, from which a worker can load it again."""

    path: Path
    folder: Path
    files: Mapping[str, bytes] = field(repr=False)

    def load(self) -> "Library":
        if not self.files:  # The paper, which every installation has.
            return load(FOLDER)
        places = {self.folder / name: content for name, content in self.files.items()}
        if all(place.is_file() and place.read_bytes() == content for place, content in places.items()):
            return load(self.path)
        copy = Path(tempfile.mkdtemp(prefix="vscheck-"))  # Another machine, or edited since the run began.
        atexit.register(shutil.rmtree, copy, ignore_errors=True)
        for name, content in self.files.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
        return load(copy / self.path.relative_to(self.folder))


@dataclass(frozen=True)
class Library:
    claims: Mapping[str, Claim]
    paper: Paper | None = None
    source: Source | None = None
    """None for claims that were handed over as objects."""

    @property
    def origin(self) -> str | None:
        """What a report names as the claims' file: nothing for the paper, and no path for objects."""
        return "" if self.source is None else str(self.source.path) if self.source.files else None


def by_id(claims: Iterable[Claim]) -> dict[str, Claim]:
    found: dict[str, Claim] = {}
    for claim in claims:
        if found.setdefault(claim.id, claim) is not claim:
            raise InputError(f"the id {claim.id!r} is used twice")
    return found


def load(path: Path) -> Library:
    path = path.resolve()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    folder = path if path.is_dir() else path.parent
    files = _claims_files(path) if path.is_dir() else [path]
    if other := [file for file in files if file.suffix.lower() not in (".py", ".toml")]:
        raise InputError(f"{other[0]}: a claims file ends in .py or .toml")
    scripts = [file for file in files if file.suffix.lower() == ".py"]
    objects, read = _run(scripts, folder)
    claims = [each for each in objects if isinstance(each, Claim)] + [
        Claim(entry.id, holds=entry.statement, source=entry.source, expect=entry.expect)
        for file in files
        if file not in scripts
        for entry in read_claims(file)
    ]
    if not claims:
        raise InputError(f"{path}: found no claims; state each Claim at the top level of the file")
    paper = next((each for each in objects if isinstance(each, Paper)), None)
    if paper is not None and paper.order:
        claims.sort(key=lambda claim: _rank(claim.id, paper.order))
    contents = (
        {}
        if path == FOLDER
        else {str(file.relative_to(folder)): file.read_bytes() for file in (*files, *read)}
    )
    return Library(by_id(claims), paper, Source(path, folder, contents))


def _claims_files(folder: Path) -> list[Path]:
    """The claims files of a folder and, if it is a Python package, of the packages inside it."""
    entries = [each for each in sorted(folder.iterdir()) if not each.name.startswith(("_", "."))]
    files = [
        each
        for suffix in (".py", ".toml")
        for each in entries
        if each.suffix.lower() == suffix and each.name not in ("pyproject.toml", "conftest.py")
    ]
    packages = [each for each in entries if all((at / "__init__.py").is_file() for at in (folder, each))]
    return files + [file for package in packages for file in _claims_files(package)]


def _module_name(package: str, script: Path, folder: Path) -> str:
    return ".".join([package, *script.parent.relative_to(folder).parts, script.stem.replace(".", "_")])


def _run(scripts: Sequence[Path], folder: Path) -> tuple[list[object], list[Path]]:
    """What the scripts define, and the files of the folder that they imported."""
    if not scripts:
        return [], []
    if folder == FOLDER:
        names = (_module_name(PAPER_PACKAGE, script, folder) for script in scripts)
        return _defined(map(importlib.import_module, names)), []
    package = "vscheck_claims_" + hashlib.sha256(bytes(folder)).hexdigest()[:12]
    with _importing_from(folder, package) as imported:
        try:
            modules = [_import(_module_name(package, script, folder), script) for script in scripts]
        except (Exception, SystemExit) as error:
            raise InputError(located(error)) from None
    # A lemma imported from vscheck is used by the file, not stated in it.
    theirs = {
        id(each)
        for each in _defined(
            m for n, m in list(sys.modules.items()) if n.startswith((PAPER_PACKAGE, "vscheck.api"))
        )
    }
    return [each for each in _defined(modules) if id(each) not in theirs], imported


_imported: dict[Path, list[str]] = {}


@contextlib.contextmanager
def _importing_from(folder: Path, package: str) -> Iterator[list[Path]]:
    """Let scripts import their neighbours, by relative or plain name, as those files stand now."""
    for name in (name for names in _imported.values() for name in names):
        sys.modules.pop(name, None)
    before, files = set(sys.modules), list[Path]()
    sys.modules[package] = importlib.util.module_from_spec(ModuleSpec(package, None, is_package=True))
    sys.modules[package].__path__ = [str(folder)]
    importlib.invalidate_caches()
    # Bytecode is keyed by a time in seconds, so it could outlive a quick edit.
    sys.dont_write_bytecode, writing = True, sys.dont_write_bytecode
    sys.path.append(str(folder))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield files
    finally:
        sys.dont_write_bytecode = writing
        _imported[folder] = [package]
        for name in set(sys.modules) - before:
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            top = name.partition(".")[0]
            if (
                top != "vscheck"
                and file.is_relative_to(folder)
                and (top == package or file.relative_to(folder).parts[0] in (top, f"{top}.py"))
            ):
                _imported[folder].append(name)
                files.append(file)


def _import(name: str, script: Path) -> ModuleType:
    # A neighbour may have imported it already, by either name.
    for known in (sys.modules.get(name), sys.modules.get(script.stem)):
        if known is not None and getattr(known, "__file__", None) == str(script):
            return known
    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = str(script), name.rpartition(".")[0]
    if script.stem not in sys.modules and getattr(
        importlib.util.find_spec(script.stem.partition(".")[0]), "origin", None
    ) == str(script):
        sys.modules[script.stem] = module
    names = _TopLevel(vars(module))
    exec(
        compile(_Naming().visit(ast.parse(script.read_bytes(), script)), script, "exec"), vars(module), names
    )
    vars(module).pop(_Naming.NAME, None)
    vars(module)["claims without a name"] = names.lost()
    return module


class _TopLevel(UserDict[str, object]):
    """A file's names. It remembers each claim that had one, so that none goes unchecked in silence."""

    def __init__(self, names: dict[str, object]) -> None:
        self.data = names
        self._claims: dict[str, Claim] = {}

    def __setitem__(self, name: str, value: object) -> None:
        self.data[name] = value
        if isinstance(value, Claim):
            self._claims[value.id] = value

    def lost(self) -> list[Claim]:
        named = {each.id for each in _among(self.data.values()) if isinstance(each, Claim)}
        return [claim for id, claim in self._claims.items() if id not in named]


class _Naming(ast.NodeTransformer):
    """Gives a name to the value of a call that stands alone at the top level, such as `Claim(...)`."""

    NAME = "the last call"

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            named = ast.Assign([ast.Name(self.NAME, ast.Store())], node.value)
            return ast.fix_missing_locations(ast.copy_location(named, node))
        return node if isinstance(node, ast.FunctionDef | ast.ClassDef) else self.generic_visit(node)


def _defined(modules: Iterable[ModuleType]) -> list[object]:
    return _among(value for module in modules for value in vars(module).values())


def _among(values: Iterable[object]) -> list[object]:
    found: list[object] = []
    for value in values:
        members = (
            value.values()
            if isinstance(value, dict)
            else value
            if isinstance(value, list | tuple)
            else [value]
        )
        found += [each for each in members if isinstance(each, Claim | Paper)]
    return found


def _rank(id: str, order: Sequence[str]) -> tuple[int, list[str]]:
    place = next((k for k, pattern in enumerate(order) if fnmatch.fnmatchcase(id, pattern)), len(order))
    return place, [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", id)]


def matching(pattern: str, ids: Iterable[str]) -> list[str]:
    return [id for id in ids if id == pattern or fnmatch.fnmatchcase(id, pattern)]


def _is_path(target: str | Path) -> bool:
    # Path("") is the current folder, whose files an unset shell variable must not run.
    return (
        isinstance(target, Path)
        or target.lower().endswith((".py", ".toml"))
        or (target != "" and Path(target).exists())
    )


def select(targets: Sequence[str | Path | Claim]) -> tuple[list[Library], list[str]]:
    """The libraries that the targets name, and the ids chosen from them. No target means the whole paper.

    Ids and globs narrow the files given beside them; one that matches nothing there is sought in the paper.
    """
    objects = [target for target in targets if isinstance(target, Claim)]
    names = [target for target in targets if not isinstance(target, Claim)]
    patterns = [str(name) for name in names if not _is_path(name)]
    libraries = [
        load(path) for path in dict.fromkeys(Path(name).resolve() for name in names if _is_path(name))
    ]
    libraries += [Library(by_id(objects))] if objects else []
    own = list(by_id(claim for library in libraries for claim in library.claims.values()))
    chosen = [id for pattern in patterns for id in matching(pattern, own)] or list(own)
    elsewhere = [pattern for pattern in patterns if not matching(pattern, own)] if targets else ["*"]
    if elsewhere:
        paper = load(FOLDER)
        for pattern in elsewhere:
            if not (ids := matching(pattern, paper.claims)):
                known = [*own, *paper.claims]
                close = matching(f"{pattern}.*", known) or difflib.get_close_matches(pattern, known, n=1)
                hint = f"did you mean {', '.join(close)}?" if close else "`vscheck list` shows the ids"
                raise InputError(f"no claim or file is named {pattern!r}; {hint}")
            chosen += ids
        libraries.append(paper)
    every = by_id(claim for library in libraries for claim in library.claims.values())
    wanted = set(chosen)
    return libraries, [id for id in every if id in wanted]
