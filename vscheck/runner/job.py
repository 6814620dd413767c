"""What a worker needs to do a run's tasks, wherever it is."""

import contextlib
import hashlib
import platform
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vscheck.claims.context import Context
from vscheck.claims.experiments import Profile
from vscheck.claims.model import Point
from vscheck.errors import InputError
from vscheck.paper import FOLDER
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
    contents = [file.read_bytes() for file in (*sorted(own), *sorted(FOLDER.rglob("*.py")))]
    return hashlib.sha256(repr((contents, [version(name) for name in LIBRARIES])).encode()).hexdigest()


@dataclass(frozen=True)
class Job:
    sources: tuple[Source, ...]
    pins: Point
    profile: Profile
    seed: int

    @cached_property
    def fingerprint(self) -> str:
        files = [sorted({**source.files, **source.outside}.items()) for source in self.sources]
        return hashlib.sha256(
            repr((installation(), files, self.pins, self.profile, self.seed)).encode()
        ).hexdigest()


_loaded: dict[str, tuple[list[Library], Context]] = {}
_for_good = contextlib.ExitStack()
_one_at_a_time = threading.Lock()  # Hypothesis, Arb and standard output all have state that threads share.


def execute(job: Job, fingerprint: str, task: Task) -> Any:
    """Do one task in a worker."""
    with _one_at_a_time, contextlib.redirect_stdout(sys.stderr), contextlib.ExitStack() as stack:
        if fingerprint not in _loaded:
            if Job(job.sources, job.pins, job.profile, job.seed).fingerprint != fingerprint:
                raise InputError(
                    "a worker has another version of vscheck or of its libraries; install the same on all"
                )
            libraries = [each.load() for each in job.sources]
            _loaded.clear()
            _loaded[fingerprint] = libraries, context_of(libraries, job.pins, job.profile, job.seed)
            _for_good.enter_context(one_blas_thread())
        libraries, context = _loaded[fingerprint]
        for library in libraries:
            stack.enter_context(library.importable())
        return task.run(context)


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The cores go to separate tasks, and a sum's rounding must not depend on how many threads share it."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield
