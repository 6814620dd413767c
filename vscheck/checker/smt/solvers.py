"""The pool of solver processes. Each serves one thread at a time, and lasts until it overruns."""

import atexit
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from vscheck.errors import InternalError

Status = Literal["unsat", "sat", "unknown"]
Process = subprocess.Popen[str]

_Z3_METHODS = ("nlsat", "smt", "nlsat-written", "nlsat-shuffled", "default")
_CVC5_METHODS = ("", "nl-cov=true nl-ext=none", "nl-cov=false nl-ext=full nl-ext-tplanes=true")
ATTEMPTS = {  # Each solver's methods, with rising limits of work.
    "z3": [(method, work) for work in (60_000, 1_000_000) for method in _Z3_METHODS],
    "cvc5": [(method, work) for work in (50_000, 500_000) for method in _CVC5_METHODS],
}

_refuted: set[bytes] = set()  # Digests of the scripts to which z3 has answered "unsat".
_idle: defaultdict[str, list[Process]] = defaultdict(list)


class RefusedQuery(InternalError):
    """The solver could not read a script."""


class Answer(NamedTuple):
    status: Status
    model: Mapping[str, str] = MappingProxyType({})
    work: int = 0


def is_unsatisfiable(smtlib: str) -> bool:
    """Whether z3 refutes the script. If it has done so in a method's search, it is not asked again."""
    return sha256(smtlib.encode()).digest() in _refuted or status_of("z3", smtlib) == "unsat"


def status_of(solver: str, smtlib: str) -> Status:
    """The first definite answer that one of the solver's methods gives."""
    for method, work in ATTEMPTS[solver]:
        status = ask(solver, smtlib, method, work + len(smtlib), seconds=4 if solver == "cvc5" else 20).status
        if status != "unknown":
            return status
    return "unknown"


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
    if solver == "z3" and answer["status"] == "unsat":
        _refuted.add(sha256(smtlib.encode()).digest())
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
