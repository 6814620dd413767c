"""Files and folders that are checked together keep their own claims, also where ids are the same."""

import shutil
import subprocess
import sys

import pytest

from vscheck import Claim, InputError, as_tests, check, read_report, replay
from vscheck.paper import FOLDER

PAPER = """
from notation import BOUND
y, (c,) = observable("y"), reals("c")

def draw(rng):
    from scale import SCALE  # Imported only now.
    return {{"y": SCALE * rng.random()}}

fact = Claim("fact", holds=y <= BOUND, cited="a book", model=Model(draw))
lemma = Claim("lemma", holds=y <= 3, proof=lambda p: p.have(y <= 3, p.use(fact)))
theorem = Claim("theorem-1", holds=y <= 4, proof=lambda p: p.have(y <= 4, p.use(lemma)))
own = Claim("only-{name}", holds=c{name} > 0, constants={{c{name}: 1}})
paper = Paper("Paper {name}", "Author {name}", ["theorem-1"], ["Reading {name}."])
"""
VERDICTS = {
    "a:fact": "supported",
    "a:lemma": "proved",
    "a:theorem-1": "proved",
    "only-a": "proved",
    "b:fact": "refuted",
    "b:lemma": "undecided",
    "b:theorem-1": "undecided",
    "only-b": "proved",
}


@pytest.fixture
def papers(claims_file, tmp_path):
    """Each fact is true or false only with both of its own neighbours."""
    for name, bound, scale in (("a", 1, 1), ("b", 2, 3)):
        (tmp_path / name).mkdir()
        claims_file(f"(c{name},) = reals('c{name}')" + PAPER.format(name=name), f"{name}/main.py")
        claims_file(f"BOUND = {bound}", f"{name}/notation.py")
        claims_file(f"SCALE = {scale}", f"{name}/scale.py")
    return tmp_path / "a", tmp_path / "b"


def verdicts(*targets, jobs=1, **options):
    return {each.id: each.verdict for each in check(*targets, profile="quick", jobs=jobs, **options).claims}


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_paper_keeps_its_own_lemmas_and_neighbours(papers, jobs):
    assert verdicts(*papers, jobs=jobs) == VERDICTS


def test_a_neighbour_comes_before_a_namesake_that_the_program_has(papers, monkeypatch):
    monkeypatch.syspath_prepend(papers[0])
    monkeypatch.delitem(sys.modules, "scale", raising=False)
    theirs = __import__("scale")
    assert verdicts(papers[1], "fact") == {"fact": "refuted"}
    assert sys.modules.pop("scale") is theirs


def test_a_neighbour_does_not_take_the_place_of_a_library(claims_file):
    claims_file("raise SystemExit", "colorsys.py")
    file = claims_file("import colorsys\nclaim = Claim('c', holds='1 < 2')")
    assert verdicts(file) == {"c": "proved"}


def test_the_report_tells_the_papers_apart_and_replays(papers, cli, tmp_path):
    ran = cli("check", "a/", "b/", "--profile", "quick", "--jobs", 1, "--out", "out")
    report = read_report(tmp_path / "out/report.json")
    results = {each.id: each for each in report.claims}
    assert (results["b:theorem-1"].depends_on, results["b:theorem-1"].cites) == (["b:lemma"], ["b:fact"])
    assert report.main_results == ["a:theorem-1", "b:theorem-1"]
    assert [(each.title, each.readings) for each in report.papers] == [
        ("Paper a", ["Reading a."]),
        ("Paper b", ["Reading b."]),
    ]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    for words in (*VERDICTS, "a: Paper a", "b: Paper b", "Author b"):
        assert words in ran.out
        assert words in page
    outcomes = {each.id: each.outcome for each in replay(report, ["b:fact", "a:lemma"], papers)}
    assert outcomes == {"a:lemma": "confirmed", "b:fact": "confirmed"}
    assert cli(*results["b:fact"].command.split()[1:], "--json").claims["fact"]["verdict"] == "refuted"


def test_an_id_picks_from_each_paper_unless_it_is_qualified(papers, cli):
    assert set(cli("list", *papers, "theorem-1", "--json").claims) == {"a:theorem-1", "b:theorem-1"}
    assert {"a:theorem-1", "b:theorem-1"} <= set(verdicts(*papers, "theorem-1"))
    assert verdicts(*papers, "b:fact") == {"b:fact": "refuted"}
    as_tests(*papers, profile="quick", jobs=1)("a:theorem-1")


def test_a_pin_need_only_be_in_one_paper(papers):
    for name in "ab":
        assert verdicts(*papers, "only-*", pins={f"c{name}": -1})[f"only-{name}"] == "refuted"
    for pin, chosen in (("typo", ["only-*"]), ("cb", ["only-a", "b:fact"])):
        with pytest.raises(InputError, match=f"unknown constant '{pin}'"):
            verdicts(*papers, *chosen, pins={pin: 1})


def test_ids_are_unchanged_without_a_clash_and_distinct_with_one(claims_file):
    def file(name, *ids):
        return claims_file("".join(f"[[claim]]\nid = '{id}'\nclaim = '1 < 2'\n" for id in ids), name)

    first = file("a.toml", "x", "x.repaired")
    assert list(verdicts(first, file("b.toml", "y"))) == ["x", "x.repaired", "y"]
    assert list(verdicts(first, file("b.toml", "x", "a.toml:x"), Claim("x", holds="1 < 2"))) == [
        "a.toml:x",
        "a.toml:x.repaired",
        "b.toml:x",
        "b.toml:a.toml:x",
        "(python):x",
    ]


def test_an_edited_copy_of_the_shipped_paper_is_checked_beside_it(tmp_path):
    copy = shutil.copytree(FOLDER, tmp_path / "copy" / FOLDER.name)
    (copy / "results/extra.py").write_text(
        "from .eq_5 import *\nfrom vscheck import Claim\nextra = Claim('extra', holds='1 > 2')"
    )
    shipped, copied = (f"{folder.parent.name}/{folder.name}:lemma-4" for folder in (FOLDER, copy))
    found = verdicts(FOLDER, copy, "lemma-4", "extra")
    assert (found[shipped], found[copied], found["extra"]) == ("proved", "proved", "refuted")


def test_only_one_module_of_the_package_knows_the_shipped_paper():
    package = FOLDER.parents[1] / "vscheck"
    files = [file for suffix in ("py", "html", "js") for file in package.rglob(f"*.{suffix}")]
    words = ("vs_loss", "vs-loss", "vscheck.paper.")
    knowing = [file for file in files if any(word in file.read_text("utf-8").lower() for word in words)]
    assert knowing == [package / "paper.py"]


def test_help_imports_no_mathematics():
    ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "vscheck", "--help"], capture_output=True)
    assert b"sweep" in ran.stdout
    assert [name for name in (b"sympy", b"numpy", b"pydantic") if name in ran.stderr] == []
