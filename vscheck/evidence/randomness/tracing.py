"""Counts the lines that a model's own code runs, which measures its cost and can stop it when it loops."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "sympy", "mpmath", "numba", "llvmlite", "vscheck"}


class Runaway(BaseException):
    """The model ran more lines than it was allowed. Its own `except Exception` cannot swallow this."""


@dataclass
class LineCount:
    lines: int = 0


@contextlib.contextmanager
def traced(most: float, in_library: Callable[[str, FrameType], None] | None = None) -> Iterator[LineCount]:
    """`in_library` is shown each call of a library's function, with the library's name."""
    count = LineCount()

    def on_line(frame: FrameType, event: str, _: object) -> Any:
        count.lines += 1
        if count.lines > most:
            raise Runaway
        return on_line

    def on_call(frame: FrameType, event: str, _: object) -> Any:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in LIBRARIES:
            return on_line
        if in_library:
            in_library(package, frame)
        return None

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield count
    finally:
        sys.settrace(before)
