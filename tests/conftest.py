import json
import os
import sys
import textwrap
from dataclasses import dataclass

import pytest

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # The tests themselves run in parallel.
    os.environ.setdefault(name, "1")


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
