"""What a worker needs to do a run's tasks, wherever it is."""

import contextlib
import gc
import hashlib
import platform
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vscheck.claims.context import Context
from vscheck.claims.experiments import Profile
from vscheck.claims.model import Point
from vscheck.errors import InputError
from vscheck.paper import FOLDER
from vscheck.runner.child import Child
from vscheck.runner.grounds import Claims
from vscheck.runner.library import Library, Source
from vscheck.runner.tasks import Task

LIBRARIES = (
    "cvc5",
    "hypothesis",
    "llvmlite",
    "mpmath",
    "numba",
    "numpy",
    "python-flint",
    "scipy",
    "sympy",
    "z3-solver",
)


@cache
def versions() -> dict[str, str]:
    """Of Python, and of the libraries that results depend on."""
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def context_of(libraries: Sequence[Library], pins: Point, profile: Profile, seed: int) -> Context:
    claims = Claims({id: claim for library in libraries for id, claim in library.claims.items()}, pins)
    exhibits = [exhibit for library in libraries if library.paper for exhibit in library.paper.exhibits]
    return Context(claims, exhibits, pins, profile, seed)


@cache
def installation() -> str:
    """A digest of vscheck's code, the paper's, and the versions of the libraries that results depend on."""
    package = Path(__file__).parents[1]
    own = [file for file in package.rglob("*.py") if not file.is_relative_to(package / "proofs")]
    files = *sorted(own), *sorted(FOLDER.rglob("*.py"))
    digests = [hashlib.sha256(file.read_bytes()).digest() for file in files]
    return hashlib.sha256(repr((digests, [versions()[name] for name in LIBRARIES])).encode()).hexdigest()


@dataclass(frozen=True)
class Job:
    sources: tuple[Source, ...]
    pins: Point
    profile: Profile
    seed: int

    @property
    def runs_users_code(self) -> bool:
        return any(name.lower().endswith(".py") for source in self.sources for name in source.files)

    @cached_property
    def fingerprint(self) -> str:
        files = [sorted({**source.files, **source.outside}.items()) for source in self.sources]
        return hashlib.sha256(
            repr((installation(), files, self.pins, self.profile, self.seed)).encode()
        ).hexdigest()


_loaded: list[tuple[Sequence[Library], Context]] = []  # In a worker, what its tasks are about.


def forked(job: Job, context: Context) -> Child:
    """A worker that is a copy of this process, and so has the claims loaded and their folder importable."""
    _loaded[:] = [((), context)]
    try:
        child = Child(fork=True)
    finally:
        _loaded.clear()
    child.holds = job.fingerprint
    return child


def attempt(child: Child, job: Job, task: Task, seconds: float | None) -> tuple[Any, float]:
    """The task's result, and the seconds that it took. Loading the claims is on no claim's time."""
    if child.holds != job.fingerprint:
        child.call(_load, job, job.fingerprint)
        child.holds = job.fingerprint
    outcome: tuple[Any, float] = child.call(_execute, task, seconds=seconds)
    return outcome


def _load(job: Job, fingerprint: str) -> None:
    if replace(job).fingerprint != fingerprint:
        raise InputError(
            "a worker has another version of vscheck or of its libraries; install the same on all"
        )
    libraries = [each.load() for each in job.sources]
    _loaded[:] = [(libraries, context_of(libraries, job.pins, job.profile, job.seed))]


def _execute(task: Task) -> tuple[Any, float]:
    # What is alive by now is mostly SymPy's caches, which Python need not search for cycles again.
    gc.freeze()
    (libraries, context), began = _loaded[0], time.monotonic()
    with contextlib.ExitStack() as stack:
        stack.callback(gc.collect)
        for library in libraries:
            stack.enter_context(library.importable())
        return task.run(context), time.monotonic() - began


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """As in a worker, so that a sum is rounded alike wherever it is done."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """The search for them takes milliseconds, so it is made again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
