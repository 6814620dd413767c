import gc
import json
import os
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # The tests themselves run in parallel.
    os.environ.setdefault(name, "1")
# As in the command, SymPy keeps more terms, and the workers keep the memory that they free.
os.environ.setdefault("SYMPY_CACHE_SIZE", str(2**14))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**27))
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))


def pytest_collection_finish():
    """As in the command, Python need not keep searching the modules and SymPy's caches for cycles."""
    from vscheck.cli import RARELY

    gc.freeze()
    gc.set_threshold(*RARELY)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def claims(self):
        return {claim["id"]: claim for claim in self.json["claims"]}


@pytest.fixture(autouse=True, scope="session")
def our_code_never_asks_whether_a_result_is_true():
    """A refuted result is false, so `if result` would take it for a missing one."""
    from vscheck import ClaimResult, Report, Verdict
    from vscheck.claims.verdicts import Finding
    from vscheck.prover import Bracket, Decision
    from vscheck.runner.replay.outcomes import Replayed, Replays

    ours = tuple(str(Path(__file__).parents[1] / name) + os.sep for name in ("vscheck", "proofs"))

    def guarded(truth):
        def __bool__(self):
            if sys._getframe(1).f_code.co_filename.startswith(ours):
                pytest.fail(f"a {type(self).__name__} is false unless it passed; compare it with None")
            return truth(self)

        return __bool__

    with pytest.MonkeyPatch.context() as patch:
        for kind in (ClaimResult, Report, Verdict, Finding, Decision, Bracket, Replayed, Replays):
            patch.setattr(kind, "__bool__", guarded(kind.__bool__))
        yield


@pytest.fixture(autouse=True, scope="session")
def workers_are_copies():
    """As they are for the command on Linux. Here, pytest's own threads would have each one started afresh."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vscheck.runner.workers.may_fork", lambda: sys.platform == "linux")
        yield


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in a scratch folder."""
    from vscheck.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vscheck", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return Ran(leaving.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def claims_file(tmp_path):
    """Writes a claims file. A Python one starts with the usual imports, on lines 1 to 3."""

    def write(text, name="mine.py"):
        head = "import numpy as np\nfrom sympy import *\nfrom vscheck import *\n" * name.endswith(".py")
        (tmp_path / name).write_text(head + textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return tmp_path / name

    return write
