"""Digests of claims files, by which `replay` sees that one has changed since its report was made."""

import ast
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from vscheck.claims.results import Report
from vscheck.runner.library import Source


def digest(contents: Iterable[bytes]) -> str:
    """It leaves out the files' names, so that they may be moved."""
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(each).digest() for each in contents))).hexdigest()


def stamp(report: Report, files: Mapping[str, Mapping[str, bytes]]) -> None:
    """`files` has, for each origin, the content of its watched files as the run began."""
    digests = {origin: digest(contents.values()) for origin, contents in files.items()}
    report.files = {origin: sorted(contents) for origin, contents in files.items()}
    for result in (*report.claims, *report.rests_on):
        result.digest = digests.get(result.origin or "", "")


def watched(source: Source) -> dict[str, bytes]:
    """The files that were loaded, and those beside them that a function will import once it is called."""
    files = dict(source.files)
    names = list(files)
    for name in names:
        for file in _imports(source.folder / name, files[name], source.folder):
            other = str(file.relative_to(source.folder))
            if other not in files:
                files[other] = file.read_bytes()
                names.append(other)
    return files


def _imports(script: Path, content: bytes, folder: Path) -> Iterator[Path]:
    """The files under the folder that a script's import statements may name."""
    try:
        nodes = list(ast.walk(ast.parse(content))) if script.suffix.lower() == ".py" else []
    except (SyntaxError, ValueError):  # It is watched, and nothing can be imported through it.
        nodes = []
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for alias in node.names:
                place = script.parents[min(level, len(script.parents)) - 1] if level else folder
                for part in filter(None, f"{module}.{alias.name}".split(".")):
                    place /= part
                    files = (place.with_suffix(".py"), place / "__init__.py")
                    yield from (file for file in files if file.is_file() and file.is_relative_to(folder))
