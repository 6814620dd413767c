"""A mistake in a fact that the paper cites takes away its theorems, even if only they are checked."""

import shutil

import numpy as np
import pytest

from vscheck import check
from vscheck.paper import FOLDER
from vscheck.paper.cited.lemma_6 import beyond_the_edge
from vscheck.paper.model.mixture import mixture

TYPED_PAIR_TAIL = """
pair_tail = Claim(
    "fact-1.pairs",
    cited="Fact 1",
    given=[on_the_mixture, i < j],
    fails_with_probability=2 * exp(-4 * level),
    holds=Abs(gram(i, j) - projection(j, group(i))) <= sqrt(2 * level) * sqrt(gram(j, j)),
    model=mixture,
    evidence=some_examples,
)
noise_energy ="""
# The file, the text and its replacement, and the cited facts that this makes false.
MISTAKES = {
    "pair law": ("cited/facts.py", "variance=gram(j, j)", "variance=gram(j, j) / 4", ["fact-1.pairs"]),
    "typed pair tail": ("cited/facts.py", "\nnoise_energy =", TYPED_PAIR_TAIL, ["fact-1.pairs"]),
    "half the variance": ("cited/facts.py", "variance=R_plus", "variance=R_plus / 2", ["fact-1.projections"]),
    "no minority": (
        "model/notation.py",
        "Q(Min(limit_correlation(1), limit_correlation(-1)))",
        "Q(limit_correlation(1))",
        ["lemma-3"],
    ),
    "any step": ("cited/lemma_6.py", "small_step, norms_above,", "norms_above,", ["lemma-6", "eq-14"]),
    "any data": ("cited/lemma_6.py", "norms_above, separable]", "norms_above]", ["lemma-6", "eq-14"]),
}


def mutated(folder, names):
    copy = shutil.copytree(FOLDER, folder / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    for file, old, new, _ in map(MISTAKES.get, names):
        text = (copy / file).read_text("utf-8")
        assert text.count(old) == 1
        (copy / file).write_text(text.replace(old, new), "utf-8")
    if "no minority" in names:  # Its control is now the statement itself.
        text = (copy / "cited/lemma_3.py").read_text("utf-8")
        (copy / "cited/lemma_3.py").write_text(text.replace("Q(limit_correlation(1))", "Q(0)"), "utf-8")
    return copy


def assert_caught(results, names):
    """The mistakes of one run are in different facts, so each fact's verdict is its own."""
    caught = {each.id for each in results if each.cited and not each.passed}
    assert caught == {id for name in names for id in MISTAKES[name][3]} & {each.id for each in results}


def test_the_theorem_falls_when_it_alone_is_checked(tmp_path):
    names = ["pair law", "half the variance", "no minority", "any step"]
    report = check(mutated(tmp_path, names), "theorem-1", profile="quick", jobs=1)
    [theorem] = report.claims
    assert (theorem.verdict, theorem.proof.complete) == ("undecided", True)
    assert {"fact-1.pairs", "fact-1.projections", "lemma-3", "eq-14"} <= {each.id for each in report.rests_on}
    assert_caught(report.rests_on, names)


@pytest.mark.parametrize(
    ("names", "ids"),
    [(["typed pair tail", "any data"], ["fact-1.pairs", "lemma-6", "eq-14"]), (["any step"], ["lemma-6"])],
)
def test_the_other_false_facts_do_not_pass(tmp_path, names, ids):
    report = check(mutated(tmp_path, names), *ids, profile="quick", jobs=1)
    assert len(report.claims) == len(ids)
    assert_caught(report.claims, names)


def test_data_in_the_plane_has_no_margin_even_where_the_svm_solver_gives_up():
    """It does so on about one draw in 200, which would leave eq-14 undecided on some seeds."""
    rng = np.random.default_rng(0)
    instances = (mixture.instances(rng, beyond_the_edge[:1], [0])[0] for _ in range(600))
    assert {each.values["best_margin"]() for each in instances} == {0}
