"""The pool of solver processes. Each serves one thread at a time, and lasts until it overruns."""

import atexit
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from vscheck.errors import InternalError

Status = Literal["unsat", "sat", "unknown"]
Process = subprocess.Popen[str]

_idle: defaultdict[str, list[Process]] = defaultdict(list)


class RefusedQuery(InternalError):
    """The solver could not read a script."""


class Answer(NamedTuple):
    status: Status
    model: Mapping[str, str] = MappingProxyType({})
    work: int = 0


def ask(solver: str, smtlib: str, method: str, work: int, seconds: float) -> Answer:
    """The limit is `work`, the solver's own count of steps. `seconds` of processor time are a backstop."""
    process = _take(solver)
    assert process.stdin and process.stdout
    query = {"smtlib": smtlib, "method": method, "work": work, "seconds": seconds}
    line = ""
    try:
        with suppress(BrokenPipeError):
            print(json.dumps(query), file=process.stdin, flush=True)
            line = process.stdout.readline()
    finally:
        if line:
            _idle[solver].append(process)
        else:
            _stop(process)
    answer: dict[str, Any] = (
        json.loads(line) if line else {"status": "unknown", "work": int(seconds * 1_000_000)}
    )
    if "error" in answer:
        raise RefusedQuery(f"{solver} refused a query: {' '.join(answer['error'].split())[:200]}")
    return Answer(**answer)


def _take(solver: str) -> Process:
    with suppress(IndexError):
        while (process := _idle[solver].pop()).poll() is not None:
            _stop(process)
        return process
    process = subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), solver],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops the solver.
    )
    assert process.stdout
    if not process.stdout.readline():
        _stop(process)
        raise InternalError(f"the solver {solver} did not start; check that `import {solver}` works")
    return process


def _stop(process: Process) -> None:
    process.kill()
    with suppress(BrokenPipeError), process:
        pass  # Leaving the block closes the pipes and waits.


@atexit.register
def _stop_idle() -> None:
    for processes in _idle.values():
        while processes:
            _stop(processes.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # A child must not talk to its parent's solvers.
