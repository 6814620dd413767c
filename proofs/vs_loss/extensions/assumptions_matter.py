"""Which assumptions matter: drop each in turn, run the proofs again, and sample where it fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sympy import Integer, Rational, ceiling

from vscheck import Chart, Claim, ClaimResult, Named, Point, Profile, Sample, Table, Verdict, at, check

from ..model.notation import C0
from ..model.regime import A, B, C, D, balance, core_dominates, la_loss, window
from ..model.settings import HALF, UNSCALED, WINDOW, Setting, Tuning, cautious, least_n, problem, vs, with_run
from ..results.eq_15 import eq_15
from ..results.lemma_4 import lemma_4
from ..results.lemma_5 import lemma_5
from ..results.lemma_9 import lemma_9
from ..results.theorem_1 import theorem_1
from ..results.theorem_2 import theorem_2

# (C) and (B) imply (D) until n passes C₀, so breaking (D) alone takes a small C₀.
SAMPLED_C0 = Integer(64)
DRAWS, STEPS = 30, 200
CONCLUSIONS = (lemma_4, lemma_5, lemma_9, theorem_1, theorem_2, eq_15)


@dataclass(frozen=True)
class Dropped:
    """A hypothesis, with problems and tunings that violate it and meet the others."""

    hypothesis: Named | None
    problems: Sequence[Setting]
    tunings: Sequence[Tuning] = WINDOW

    def variants(self, claim: Claim) -> tuple[Claim, Claim]:
        """The claim without the hypothesis: once to be proved and once to be sampled."""
        name = f"{claim.id} without {self.hypothesis.name if self.hypothesis else 'nothing'}"
        given = [each for each in claim.given if each != self.hypothesis]
        tunings = UNSCALED if la_loss in given else self.tunings
        settings = [with_run(point, tuning, cautious) for point in self.problems for tuning in tunings]
        to_prove = claim.variant(f"{name}, proof", given=given, evidence=[], controls=[], fit=None)
        return to_prove, to_prove.variant(
            f"{name}, draws",
            constants=claim.constants | {C0: SAMPLED_C0},
            proof=None,
            evidence=[Sample(settings, draws=DRAWS, steps=STEPS)],
        )


def _scaled(majority: Rational, minority: Rational) -> Callable[[Point], Setting]:
    return lambda point: vs(point, majority, minority)


def drops() -> list[Dropped]:
    n = least_n(SAMPLED_C0, HALF)
    usual, strong = problem(SAMPLED_C0, n, 1, HALF), problem(SAMPLED_C0, n, 1, HALF, stronger=100)
    many = problem(SAMPLED_C0, 16 * SAMPLED_C0, 1, HALF)
    return [
        Dropped(None, [usual, strong]),
        Dropped(A, [problem(SAMPLED_C0, size, 1, Rational(1, 4)) for size in (2, 4)]),
        Dropped(B, [usual | {"R_plus": Rational(1, 100)}]),
        Dropped(C, [usual | {"R_plus": usual["d"] * factor} for factor in (Rational(1, 4), 10**5)]),
        Dropped(D, [many | {"d": ceiling(at(C.formula.rhs, many | {"C0": SAMPLED_C0}))}]),
        Dropped(core_dominates, [problem(SAMPLED_C0, n, 1, HALF, ratio=Rational(-9, 10))]),
        Dropped(
            window,
            [usual, strong],
            [_scaled(Rational(1, n), Integer(n)), _scaled(Integer(1), Rational(1, 100))],
        ),
        Dropped(
            balance, [usual], [lambda point: vs(point) | {"iota_plus": Integer(0), "iota_minus": Integer(0)}]
        ),
    ]


def fate(proof: ClaimResult, draws: ClaimResult) -> str:
    if Verdict(draws.verdict).status == "FAIL":
        return "breaks"
    if proof.proof and proof.proof.complete:
        return "keeps its proof"
    found = "no failure found" if draws.verdict is Verdict.SUPPORTED else "draws undecided"
    return f"loses its proof; {found}" if proof.proof else found


def which_assumptions_matter(profile: Profile, seed: int) -> Chart:
    every = drops()
    pairs = {
        (row, claim): dropped.variants(claim)
        for row, dropped in enumerate(every)
        for claim in CONCLUSIONS
        if dropped.hypothesis in (None, *claim.given)
    }
    report = check(*(each for pair in pairs.values() for each in pair), profile="default", seed=seed, jobs=1)
    results = {result.id: result for result in report.claims}
    fates = {place: fate(*(results[each.id] for each in pair)) for place, pair in pairs.items()}
    rows = [
        [
            dropped.hypothesis.name if dropped.hypothesis else "nothing",
            *(fates.get((row, claim), "not assumed") for claim in CONCLUSIONS),
        ]
        for row, dropped in enumerate(every)
    ]
    return Chart(
        title="Which assumptions matter",
        caption="Each hypothesis is dropped in turn. The proof is run again as it stands, and the "
        f"conclusion is sampled at its stated constants with C₀ = {SAMPLED_C0}, where that hypothesis alone "
        f"fails ({DRAWS} draws a setting or more, {STEPS} steps). Losing this proof does not rule out "
        "another.",
        table=Table(columns=["dropped", *(claim.id for claim in CONCLUSIONS)], rows=rows),
    )
