"""Tells a SymPy call that states a claim from the calls that other code makes, which are left alone."""

import inspect
import traceback
from itertools import takewhile
from types import FrameType

_ON_THE_WAY = ("vscheck.reading.", "functools", "sympy.")


def call_by_user() -> FrameType | None:
    """The outermost SymPy function that is running, if its caller is a module that imports from vscheck."""
    frames = [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
    inside = list(takewhile(lambda frame: _module(frame).startswith(_ON_THE_WAY), frames))
    caller = frames[len(inside)]
    homes = (
        getattr(each, key, "") for each in caller.f_globals.values() for key in ("__module__", "__name__")
    )
    return inside[-1] if any(str(home).partition(".")[0] == "vscheck" for home in homes) else None


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
