"""Loads claims from `.py` and `.toml` files and from folders of them. The paper is one such folder."""

import atexit
import contextlib
import difflib
import fnmatch
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from vscheck.claims.claim import Claim
from vscheck.claims.presentation import Paper
from vscheck.claims.toml_file import read_claims
from vscheck.errors import InputError
from vscheck.paper import FOLDER
from vscheck.runner.neighbours import Neighbours
from vscheck.runner.scripts import stated_in

if TYPE_CHECKING:
    from vscheck.drafts.links import Draft

DOCUMENTS, DECLARATIONS = (".tex", ".md"), ".vscheck.toml"


@dataclass(frozen=True)
class Source:
    """A file or folder with the content of all that it loaded, from which a worker can load it again."""

    path: Path
    folder: Path
    files: Mapping[str, bytes] = field(repr=False)
    outside: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The user's modules that it imported from other folders, by their paths from this one."""
    search_path: tuple[Path, ...] = ()
    """Where its code looks for modules."""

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
    importable: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
    """Run the claims' own code inside this, so that it can import the files beside it."""
    draft: "Draft | None" = None
    """A document has links in place of claims."""

    @property
    def ids(self) -> Collection[str]:
        return self.draft.links if self.draft else self.claims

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
    if path.suffix.lower() in DOCUMENTS and path.is_file():
        return _document(path)
    if path.name.endswith(DECLARATIONS):
        raise InputError(
            f"{path} holds declarations; name the document beside it, which finds them by itself"
        )
    files = claims_files(path) if path.is_dir() else [path]
    if other := [file for file in files if file.suffix.lower() not in (".py", ".toml")]:
        raise InputError(f"{other[0]}: a claims file ends in .py or .toml, and a document in .tex or .md")
    scripts = [file for file in files if file.suffix.lower() == ".py"]
    neighbours = Neighbours(folder)
    objects = stated_in(scripts, neighbours)
    claims = [each for each in objects if isinstance(each, Claim)] + [
        Claim(
            entry.id,
            holds=entry.statement,
            title=entry.title,
            source=entry.source,
            note=entry.note,
            expect=entry.expect,
        )
        for file in files
        if file not in scripts
        for entry in read_claims(file)
    ]
    if not claims:
        if path.is_dir() and (documents := sorted(path.glob("*.tex"))):
            raise InputError(f"{path}: found no claims; name a document itself, such as {documents[0]}")
        raise InputError(f"{path}: found no claims; state each Claim at the top level of the file")
    paper = next((each for each in objects if isinstance(each, Paper)), None)
    if paper is not None and paper.order:
        claims.sort(key=lambda claim: _rank(claim.id, paper.order))
    loaded = () if path == FOLDER else (*files, *neighbours.files)
    contents, outside = (
        {
            os.path.relpath(file, folder): file.read_bytes()
            for file in loaded
            if file.is_relative_to(folder) == inside
        }
        for inside in (True, False)
    )
    importable = neighbours.importable if scripts and contents else contextlib.nullcontext
    return Library(
        by_id(claims), paper, Source(path, folder, contents, outside, neighbours.search_path), importable
    )


def _document(path: Path) -> Library:
    from vscheck.drafts.links import read_draft  # Other claims need no reader of LaTeX.
    from vscheck.reading.documents import read_document

    draft = read_draft(read_document(path))
    if not draft.links:
        cause = "".join(f"; {note}" for note in draft.document.notes[:1])
        raise InputError(f"{path}: found no displayed equation or inequality that claims anything{cause}")
    contents = {name: (path.parent / name).read_bytes() for name in draft.document.files}
    return Library({}, source=Source(path, path.parent, contents), draft=draft)


def claims_files(folder: Path) -> list[Path]:
    """The claims files of a folder and, if it is a Python package, of the packages inside it."""
    entries = [each for each in sorted(folder.iterdir()) if not each.name.startswith(("_", "."))]
    files = [
        each
        for suffix in (".py", ".toml")
        for each in entries
        if each.suffix.lower() == suffix and each.name not in ("pyproject.toml", "conftest.py")
        if not each.name.endswith(DECLARATIONS)
    ]
    packages = [each for each in entries if all((at / "__init__.py").is_file() for at in (folder, each))]
    return files + [file for package in packages for file in claims_files(package)]


def _rank(id: str, order: Sequence[str]) -> tuple[int, list[str]]:
    place = next((k for k, pattern in enumerate(order) if fnmatch.fnmatchcase(id, pattern)), len(order))
    return place, [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", id)]


def matching(pattern: str, ids: Iterable[str]) -> list[str]:
    return [id for id in ids if id == pattern or fnmatch.fnmatchcase(id, pattern)]


def matching_in(name: str, pattern: str, ids: Collection[str]) -> list[str]:
    """The ids of the library `name` that a pattern chooses, with or without `name:` in front."""
    return matching(pattern, ids) + matching(pattern.removeprefix(f"{name}:"), ids)


def _paths_among(words: Sequence[str | Path], loaded: Callable[[Path], Library]) -> list[str | Path]:
    """A bare word is a path only if it is there, and is no id of the claims that the other targets name."""

    def has_claims(word: str | Path) -> bool:
        return Path(word).is_dir() and bool(claims_files(Path(word)))

    # Path("") is the current folder, whose files an unset shell variable must not run.
    there = [word for word in words if word != "" and os.access(word, os.F_OK)]
    ends = (".py", ".toml", *DOCUMENTS)
    plain = [word for word in words if isinstance(word, Path) or word.lower().endswith(ends)]
    plain += [word for word in there if Path(word).name != word]
    plain = plain or list(filter(has_claims, there))
    bare = [word for word in there if word not in plain]
    ids = {id for path in (plain or [FOLDER]) if bare for id in loaded(Path(path).resolve()).ids}
    return [word for word in words if word in plain or (word in bare and word not in ids)]


@dataclass(frozen=True)
class Selection:
    """The claims chosen from one library. Its name tells it from the others, as in `name:theorem-1`."""

    library: Library
    name: str
    ids: list[str]


def select(targets: Sequence[str | Path | Claim]) -> list[Selection]:
    """Each library that the targets name, narrowed by the ids and globs among them.

    With no file and no claim among the targets, the library is the paper that ships with vscheck.
    """
    if strays := [each for each in targets if not isinstance(each, Claim | str | Path)]:
        kind = type(strays[0]).__name__
        raise InputError(f"a target is a claim, a path or an id, not a {kind}: try check(*claims)")
    objects = [target for target in targets if isinstance(target, Claim)]
    words = [target for target in targets if not isinstance(target, Claim)]
    loaded = cache(load)
    named = _paths_among([word for word in words if word not in [each.id for each in objects]], loaded)
    patterns = [str(word) for word in words if word not in named]
    paths = list(dict.fromkeys(Path(word).resolve() for word in named))
    paths = paths if paths or objects else [FOLDER]
    libraries = {_name(path, paths): loaded(path) for path in paths}
    if objects:
        libraries["(python)"] = Library(by_id(objects))

    def picked(pattern: str, name: str) -> list[str]:
        spellings = (matching_in(name, each, libraries[name].ids) for each in _as_ids(pattern, paths))
        return next(filter(None, spellings), [])

    for pattern in patterns:
        if not any(picked(pattern, name) for name in libraries):
            known = list(dict.fromkeys(id for library in libraries.values() for id in library.ids))
            close = matching(f"{pattern}.*", known) or difflib.get_close_matches(pattern, known, n=1)
            hint = f"did you mean {', '.join(close)}?" if close else "`vscheck list` shows the ids"
            where = "" if len(patterns) == len(targets) else f" in {', '.join(libraries)}"
            raise InputError(f"no claim or file is named {pattern!r}{where}; {hint}")
    wanted = {
        name: {id for pattern in patterns or ["*"] for id in picked(pattern, name)} for name in libraries
    }
    return [
        Selection(library, name, [id for id in library.ids if id in wanted[name]])
        for name, library in libraries.items()
    ]


def _as_ids(pattern: str, paths: Sequence[Path]) -> Iterator[str]:
    """The terminal shows where a link is from the working folder, and its id does from the document's."""
    yield pattern
    file, _, line = pattern.rpartition(":")
    for path in paths if file else ():
        if (place := Path(file).resolve()).is_relative_to(path.parent):
            yield f"{place.relative_to(path.parent).as_posix()}:{line}"


def _name(path: Path, paths: Sequence[Path]) -> str:
    """The shortest end of the path that no other has."""
    ends = (path.parts[-length:] for length in range(1, len(path.parts) + 1))
    others = [other.parts for other in paths if other != path]
    return Path(*next(end for end in ends if all(other[-len(end) :] != end for other in others))).as_posix()
