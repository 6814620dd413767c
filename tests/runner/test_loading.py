"""Users' files: what is found in them, and how their faults are reported."""

import subprocess
import sys

import pytest

from vscheck import InputError, check

GOOD = """
y = observable("y")
good = Claim("good", holds=y <= 1, model=Model(lambda rng: {"y": rng.random()}))
"""


def verdicts(*targets, **options):
    return {each.id: each.verdict for each in check(*targets, profile="quick", **options).claims}


def test_an_exception_is_reported_against_its_claim_with_the_users_line(claims_file):
    file = claims_file(
        GOOD
        + """
def draw(rng):
    return {"y": np.zeros(1)[3]}
bad = Claim("bad", holds=y <= 1, model=Model(draw))
def iterate(data):
    yield {"gap": 1.0}
    raise SystemExit(0)
late = Claim("late", holds=at_every_step(observable("gap", t)(t) <= 2), model=Model(iterate=iterate))
"""
    )
    good, bad, late = check(file, profile="quick").claims
    assert (good.verdict, bad.verdict, late.verdict) == ("supported", "undecided", "undecided")
    assert "mine.py, line 8: IndexError" in bad.reason
    assert "mine.py, line 12: SystemExit" in late.reason


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x = (", "mine.py, line 4: SyntaxError"),
        ("\nx = 1 / 0", "mine.py, line 4: ZeroDivisionError"),
        ("x = 1", "found no claims"),
        ("a = Claim('a', holds='1 < 2')\nb = Claim('a', holds='1 < 3')", "used twice"),
        ("a = Claim('a', holds='1 <')", "mine.py, line 4: a: "),
    ],
)
def test_a_file_that_cannot_be_loaded_is_bad_input(claims_file, text, words):
    with pytest.raises(InputError, match=words):
        check(claims_file(text))


def test_a_file_saved_on_windows_loads(claims_file):
    file = claims_file(GOOD + "# δ\n", "my claims-v1.2.py")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert verdicts(file) == {"good": "supported"}


@pytest.mark.parametrize("prefix", ["", "."])
def test_a_folder_shares_claims_between_its_files(claims_file, tmp_path, prefix):
    claims_file(GOOD, "second.py")
    claims_file(f"from {prefix}second import good\nmore = [good.variant('copy')]", "first.py")
    claims_file(f"from {prefix}second import good", "third.py")
    claims_file('[[claim]]\nid = "text"\nclaim = "x^2 >= 0"', "steps.toml")
    assert verdicts(tmp_path) == {"good": "supported", "copy": "supported", "text": "proved"}
    assert verdicts(tmp_path, "co*") == {"copy": "supported"}


def test_an_edited_neighbour_is_read_again(claims_file):
    file = claims_file("from bounds import bound\nclaim = Claim('c', holds=f'1 < {bound}')")
    for bound, verdict in ((2, "proved"), (0, "refuted")):
        claims_file(f"bound = {bound}", "bounds.py")
        assert verdicts(file) == {"c": verdict}


def test_claims_run_as_pytest_tests(claims_file, tmp_path):
    claims_file(
        GOOD + "wrong = Claim('wrong', holds='x > 0')\nknown = wrong.variant('known', expect='fails')"
    )
    claims_file("test_claims = as_tests('mine.py', profile='quick')", "test_mine.py")
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 2 passed" in ran.stdout
    assert "wrong is refuted" in ran.stdout


def test_a_claim_is_checked_though_it_has_no_name_or_loses_it(claims_file):
    file = claims_file("""
        Claim("bare", holds="1 > 2")
        for k in (1, 3):
            claim = Claim(f"above-{k}", holds=f"2 > {k}")
        claim = Claim("redone", holds="1 > 2")
        claim = Claim("redone", holds="2 > 1")
        Claim("last", holds="1 > 2")
    """)
    assert verdicts(file) == dict.fromkeys(("bare", "above-3", "last"), "refuted") | dict.fromkeys(
        ("above-1", "redone"), "proved"
    )


def test_what_a_file_prints_stays_out_of_the_json(claims_file, cli):
    file = claims_file("""
        model = Model(lambda rng: print("drawn") or {"y": rng.random()}, lambda _: print("placed") or [{}])
        claim = Claim("noisy", holds=observable("y") <= 1, model=model)
    """)
    assert cli("check", file, "--json", "--profile", "quick").claims["noisy"]["verdict"] == "supported"


def test_a_claim_falls_with_a_lemma_that_it_uses_by_way_of_another(claims_file):
    file = claims_file("""
        y = observable("y")
        model = Model(lambda rng: {"y": 2 + rng.random()})
        fact = Claim("fact", holds=y <= 1, cited="a misprint")
        first = Claim("first", holds=y <= 2, proof=lambda p: p.have(y <= 2, p.use(fact)), model=model)
        second = Claim("second", holds=y <= 3, proof=lambda p: p.have(y <= 3, p.use(first)))
        third = Claim("third", holds=y <= 4, proof=lambda p: p.have(y <= 4, p.use(second)))
    """)
    assert verdicts(file, "third") == {"third": "undecided"}
    assert verdicts(file, "first", "third") == {"first": "refuted", "third": "undecided"}


def test_a_folder_is_read_whatever_the_case_of_its_suffixes(claims_file, tmp_path):
    claims_file(GOOD)
    claims_file('[[claim]]\nid = "b"\nclaim = "1 > 2"', "B.TOML")
    claims_file("from vscheck import Claim\nclaim = Claim('c', holds='1 > 3')", "C.PY")
    assert verdicts(tmp_path) == {"good": "supported", "b": "refuted", "c": "refuted"}


@pytest.mark.parametrize("command", ["check", "list", "show"])
@pytest.mark.parametrize("id", ["lemma-1", "lemma-*"])
def test_an_id_that_the_file_lacks_is_not_sought_in_the_paper(claims_file, cli, command, id):
    ran = cli(command, claims_file(GOOD), id)
    assert (ran.code, ran.out) == (2, "")
    assert f"{id!r} in mine.py" in ran.err
