"""Digests of claims files, by which `replay` sees that one has changed since its report was made."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from vscheck.claims.results import Report
from vscheck.runner.library import Source
from vscheck.runner.neighbours import is_users, placed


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
    """The user's files that were loaded, and those that their import statements name.

    A function may import a file only once it is called, and the calling program may have imported one before.
    """
    files = {**source.files, **source.outside}
    names = list(files)
    for name in names:
        for file in _imports(placed(source.folder / name, source.folder), files[name], source):
            other = os.path.relpath(placed(file, source.folder), source.folder)
            if other not in files:
                files[other] = file.read_bytes()
                names.append(other)
    return files


def _imports(script: Path, content: bytes, source: Source) -> Iterator[Path]:
    """The user's files that a script's import statements may name."""
    try:
        nodes = list(ast.walk(ast.parse(content))) if script.suffix.lower() == ".py" else []
    except (SyntaxError, ValueError):  # It is watched, and nothing can be imported through it.
        nodes = []
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for alias in node.names:
                parts = list(filter(None, f"{module}.{alias.name}".split(".")))
                roots = (
                    [script.parents[min(level, len(script.parents)) - 1]]
                    if level
                    else _roots(parts[0], source)
                )
                for root in roots:
                    files = (
                        file for k in range(len(parts)) for file in _files_of(root.joinpath(*parts[: k + 1]))
                    )
                    yield from (file for file in files if level or root == source.folder or is_users(file))


def _roots(name: str, source: Source) -> list[Path]:
    """The first folder with a module of this name. A package with no __init__.py may be in any."""
    roots = [source.folder, *source.search_path]
    return [root for root in roots if _files_of(root / name)][:1] or roots


def _files_of(module: Path) -> list[Path]:
    return [file for file in (module.with_suffix(".py"), module / "__init__.py") if file.is_file()]
