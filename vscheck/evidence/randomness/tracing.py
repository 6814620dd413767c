"""Counts what a model's code does. That measures its cost without a clock, and can stop it when it loops."""

import contextlib
import math
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

NUMERICAL = {"numpy", "scipy"}
LIBRARIES = sys.stdlib_module_names | NUMERICAL | {"sympy", "mpmath", "numba", "llvmlite", "vscheck"}


class Runaway(BaseException):
    """The model did more than it was allowed. Its own `except Exception` cannot swallow this."""


@dataclass
class LineCount:
    lines: int = 0
    """Of the model's own code. A call into NumPy or SciPy counts as one."""


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in LIBRARIES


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
        if package in NUMERICAL:
            on_line(frame, event, None)
        if in_library:
            in_library(package, frame)
        return None

    with hooked(on_call):
        yield count


@contextlib.contextmanager
def hooked(on_call: Callable[..., Any]) -> Iterator[None]:
    """A debugger's or a coverage tool's own hook is put back afterwards."""
    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


def scratch_megabytes(run: Callable[[], object]) -> float:
    """The memory that a call holds at once and then frees."""
    with contextlib.ExitStack() as stack:
        if not tracemalloc.is_tracing():
            tracemalloc.start()
            stack.callback(tracemalloc.stop)
        tracemalloc.reset_peak()
        run()
        kept, peak = tracemalloc.get_traced_memory()
    return (peak - kept) / 2**20


def cost_of(draw: Callable[[], object]) -> float:
    """In milliseconds, roughly, but counted, so that load changes no verdict.

    Compiled code is judged by the memory that it needs, as if that were a matrix to be factorised.
    """
    draw()  # The first call may import, and fill caches.
    with traced(math.inf) as count:
        megabytes = scratch_megabytes(draw)
    return count.lines / 200 + (15 * 8.0 ** math.floor(math.log(megabytes, 4)) if megabytes >= 1 else 0)
