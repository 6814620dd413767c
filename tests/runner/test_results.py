"""Results in Python: their truth value, and how they are shown."""

from importlib.metadata import version

import pytest

from vscheck import Claim, Report, Verdict, check, prove, replay, solve
from vscheck.claims.statement import Statement
from vscheck.prover import decide


@pytest.mark.parametrize(
    ("claim", "given", "verdict"),
    [
        ("2 > 1", [], "proved"),
        ("1 > 2", [], "refuted"),
        ("x > 0", ["x > 1", "x < 0"], "vacuous"),
        ("1/x != 0", [], "undefined"),
    ],
)
def test_a_result_is_true_only_if_its_claim_passed(claim, given, verdict):
    result = prove(claim, given)
    assert result.verdict == verdict
    assert bool(result) == bool(result.verdict) == bool(Report(claims=[result])) == (verdict == "proved")
    assert bool(decide(Statement.of(claim, given))) == (verdict == "proved")


def test_a_bracket_is_true_only_if_some_value_was_proved():
    assert solve("x*y <= c*(x^2 + y^2)", "c")
    assert not solve("x^2 <= c", "c")


def test_a_replay_is_true_only_if_it_confirms_and_nothing_fails():
    report = check(Claim("good", holds="x^2 >= 0"), Claim("bad", holds="x^2 >= x"))
    assert replay(report)
    report.claims[1].witness = {"x": "2"}
    assert not replay(report)
    assert [bool(each) for each in replay(report)] == [True, False]
    assert not replay(check(Claim("open", holds="x*exp(x) != 1", given="x >= 0")))


def test_only_two_verdicts_are_true():
    assert [verdict for verdict in Verdict if verdict] == ["proved", "supported"]


def test_an_expected_failure_is_ok_and_still_false():
    report = check(Claim("good", holds="2 > 1"), Claim("bad", holds="1 > 2", expect="fails"))
    assert (report.ok, bool(report), bool(report.claims[1])) == (True, False, False)
    assert not Report(claims=[])


def test_a_result_prints_as_on_the_terminal(cli, claims_file, monkeypatch):
    file = claims_file("claim = Claim('c', holds='x^2 > x')")
    one, whole = cli("prove", "x^2 > x").out, cli("check", file).out
    monkeypatch.setenv("FORCE_COLOR", "1")
    result = prove("x^2 > x")
    assert f"{result}\n" == f"{result!r}\n" == one
    assert whole.startswith(f"{check(file)}\nReport: ")


def test_a_result_is_typeset_in_a_notebook():
    report = check(Claim("c", holds="x^2 > x"))
    for cell in (report._repr_html_(), report.claims[0]._repr_html_()):
        assert "<msup>" in cell
        assert "FAIL refuted" in cell


def test_a_report_names_the_libraries_that_made_it(cli, claims_file, tmp_path):
    ran = cli("check", claims_file("claim = Claim('c', holds='2 > 1')"), "--out", "out")
    libraries = Report.model_validate_json((tmp_path / "out/report.json").read_bytes()).libraries
    assert libraries["z3-solver"] == version("z3-solver")
    for text in (ran.out, (tmp_path / "out/report.html").read_text("utf-8")):
        assert f"python-flint {version('python-flint')}" in text
