"""Commands in odd surroundings, and at the edges of floating point."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

PROVE = [sys.executable, "-m", "vscheck", "prove", "δ^2 >= 0"]


def test_json_is_valid_in_any_locale():
    ran = subprocess.run(
        [*PROVE, "--json"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert json.loads(ran.stdout)["claims"][0]["statement"][0]["text"] == "δ² ≥ 0"


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_is_not_a_failed_claim(flags):
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*PROVE, *flags], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")


def test_an_empty_target_runs_no_file(cli, claims_file):
    claims_file("claim = Claim('mine', holds='1 < 2')")
    assert cli("check", "").code == 2


def test_a_norm_that_overflows_violates_nothing(cli):
    ran = cli("instance", "--n", 20, "--d", "1e6", "--eta", "1e250", "--steps", 5, "--json")
    assert (ran.code, ran.claims["lemma-7.upper"]["verdict"]) == (0, "skipped")


def test_data_whose_products_underflow_are_refused(cli):
    np.savez("tiny.npz", X=1e-200 * np.eye(2), y=[1, 1], a=[1, -1])
    ran = cli("instance", "--data", "tiny.npz")
    assert ran.code == 2
    assert "underflow" in ran.err


def test_trials_are_a_value_like_any_other(cli):
    assert cli("sweep", "--n", 4, "--d", 9, "--trials", "1e1", "--json").json["rows"][0]["trials"] == 10
