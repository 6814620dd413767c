"""Proofs that use other claims: what they inherit, their union bounds, and their constants."""

import sys

import pytest
from sympy import Abs, Eq, Ne, Rational, exp, log

from vscheck import (
    Claim,
    Constant,
    Model,
    at_every_step,
    examples,
    for_all,
    grid,
    integers,
    iterates,
    levels,
    limit,
    observable,
    reals,
    t,
)
from vscheck.runner.proving import check_proofs

n, m = integers("n m")
a, c, delta, sigma = reals("a c delta sigma")
(level,) = levels("level")
i, j = examples("i j", n)
x, g, y = observable("x", i), observable("g", i, j), observable("y", t)
MODEL = Model()
SETUP = [n >= 2, delta > 0, delta < 1, sigma > 0]


def tail(id, holds, *given):
    return Claim(
        id,
        cited="a test",
        given=[level > 0, *given],
        fails_with_probability=exp(-level),
        holds=holds,
        model=MODEL,
    )


one = tail("one", Abs(x(i)) <= sigma * level)


def outcome(claim, **pins):
    return check_proofs([claim], pins)[claim.id].record


def likely(holds, proof, failure=delta, given=(), model=MODEL, id="claim"):
    return Claim(
        id, given=[SETUP, given], fails_with_probability=failure, holds=holds, proof=proof, model=model
    )


def bounded_at(value, **more):
    holds = for_all(i, Abs(x(i)) <= sigma * value)
    return likely(holds, lambda p: p.union_bound((one, {level: value})), **more)


def test_the_union_bound_counts_every_example():
    assert outcome(bounded_at(log(n / delta))).cites == ["one"]
    assert outcome(bounded_at(log(n / delta))).complete
    assert "the union bound" in outcome(bounded_at(log(1 / delta))).reason
    assert "the union bound" in outcome(bounded_at(log(n / delta), failure=delta / 2)).reason


def test_ordered_pairs_count_once():
    def claim(pairs, *guard):
        fact, value = tail("pair", g(i, j) <= level, *guard), log(pairs / delta)
        holds = for_all(i, j, g(i, j) <= value, where=i < j)
        return likely(holds, lambda p: p.union_bound((fact, {level: value})))

    assert outcome(claim(n * (n - 1) / 2, i < j)).complete
    assert not outcome(claim(n * (n - 1) / 3, i < j)).complete
    assert not outcome(claim(n * (n - 1) / 2)).complete


def test_a_lemma_is_not_used_outside_its_event():
    lemma = bounded_at(log(n / delta), id="lemma")
    sure = Claim("claim", given=SETUP, holds=lemma.conclusion, proof=lambda p: p.use(lemma), model=MODEL)
    assert "may fail" in outcome(sure).reason
    sure.proof = lambda p: p.union_bound(lemma)
    assert "needs fails_with_probability" in outcome(sure).reason
    assert outcome(likely(lemma.conclusion, lambda p: p.union_bound(lemma))).complete


def test_events_add_up_across_claims():
    lemma = bounded_at(log(n / delta), id="lemma")
    halved = lemma, {delta: delta / 2}
    assert not outcome(likely(n > 0, lambda p: p.union_bound(lemma, halved))).complete
    assert outcome(likely(n > 0, lambda p: p.union_bound(halved, halved))).complete
    twice = likely(n > 0, lambda p: [p.union_bound(lemma), p.union_bound(halved)])
    assert "only one" in outcome(twice).reason


@pytest.mark.parametrize("choice", [x(0) ** 2 + log(n / delta), i + log(n / delta)])
def test_an_event_cannot_depend_on_the_data_or_an_index(choice):
    claim = likely(n > 0, lambda p: p.union_bound((one, {level: choice})))
    assert "fixed before the data is drawn" in outcome(claim).reason


def test_a_union_over_all_steps_is_refused():
    each_step = tail("each-step", y(t) <= level)
    claim = likely(n > 0, lambda p: p.union_bound((each_step, {level: log(1 / delta)})))
    assert "infinitely many" in outcome(claim).reason


def test_a_claim_that_may_fail_cannot_condition_on_the_data():
    assert "hypotheses about the data" in outcome(bounded_at(log(n / delta), given=x(0) > 9)).reason


@pytest.mark.parametrize("parameter", [sigma, n, i])
def test_a_parameter_of_the_data_cannot_be_set(parameter):
    claim = likely(n > 0, lambda p: p.union_bound((one, {level: log(n / delta), parameter: 1})))
    assert "is fixed" in outcome(claim).reason


def test_a_fact_about_one_model_says_nothing_of_another():
    assert "another model" in outcome(bounded_at(log(n / delta), model=Model())).reason
    lemma = bounded_at(log(n / delta), id="lemma", model=None)
    assert outcome(lemma).complete
    assert "another model" in outcome(likely(n > 0, lambda p: p.union_bound(lemma), model=Model())).reason


square = Claim("square", constants={c: 4}, given=a >= 2, holds=a**2 >= c, proof=lambda p: [])


def test_a_lemmas_hypotheses_must_be_met():
    def claim(*given):
        return Claim("claim", given=given, holds=sigma**2 >= 4, proof=lambda p: p.use(square, at={a: sigma}))

    assert outcome(claim(sigma >= 3)).uses == ["square"]
    assert outcome(claim(sigma >= 3)).complete
    assert "which square needs" in outcome(claim(sigma >= 1)).reason
    supposing = Claim("claim", holds=a**2 >= 4, proof=lambda p: p.use(square, p.suppose(a >= 2)))
    assert "supposition" in outcome(supposing).reason


def test_an_integer_cannot_be_set_to_a_real():
    gap = Claim("gap", given=m > 0, holds=m >= 1, proof=lambda p: [])
    claim = Claim("claim", given=a > 0, holds=a >= 1, proof=lambda p: p.use(gap, at={m: a}))
    assert "is an integer" in outcome(claim).reason


def test_a_false_pin_breaks_everything_downstream():
    middle = Claim("middle", given=a >= 2, holds=a**2 >= 3, proof=lambda p: p.use(square))
    top = Claim("top", given=a >= 2, holds=a**2 >= 1, proof=lambda p: p.use(middle))
    assert all(each.record.complete for each in check_proofs([top], {}).values())
    checked = check_proofs([top], {"c": Rational(41, 10)})
    assert {id: each.record.complete for id, each in checked.items()} == dict.fromkeys(
        ["square", "middle", "top"], False
    )
    assert checked["square"].claim.values == {c: Rational(41, 10)}
    assert checked["top"].record.uses == ["middle"]
    assert "middle, which is not proved" in checked["top"].record.reason


def test_a_pin_does_not_strengthen_a_cited_fact():
    cited = Claim("cited", cited="a test", constants={level: 4}, holds=y(0) <= level, model=MODEL)
    claim = Claim(
        "claim", constants={level: 4}, holds=y(0) <= level, proof=lambda p: p.use(cited), model=MODEL
    )
    assert outcome(claim).complete
    assert not outcome(claim, level=3).complete


def test_a_constant_in_a_definition_must_agree():
    scaled = observable("scaled", equals=c)
    lemma = Claim("lemma", constants={c: 1}, holds=scaled <= 1, proof=lambda p: p.have(scaled <= 1, scaled))

    def claim(**constants):
        return Claim("claim", holds=scaled <= 1, proof=lambda p: p.use(lemma), **constants)

    assert outcome(claim(constants={c: 1})).complete
    assert "c = 1" in outcome(claim(constants={c: 2})).reason
    assert "c = 1" in outcome(claim()).reason


def test_what_a_constant_in_a_definition_depends_on_cannot_be_set():
    scaled, constants = observable("scaled", equals=c), {c: Constant(a, depends_on=[a])}
    lemma = Claim("lemma", constants=constants, holds=scaled <= a, proof=lambda p: scaled)
    claim = Claim("claim", constants=constants, holds=scaled <= 0, proof=lambda p: p.use(lemma, at={a: 0}))
    assert "is fixed" in outcome(claim).reason


@pytest.mark.parametrize("constants", [{m: Rational(1, 2)}, {c: Constant(c + 1, depends_on=[c])}])
def test_an_impossible_constant_is_refused(constants):
    hidden = observable("hidden", equals=m + c)
    claim = Claim("claim", constants=constants, holds=hidden > a, proof=lambda p: p.have(hidden > a, hidden))
    assert "cannot be" in outcome(claim).reason


def test_citations_are_inherited_and_unfolding_can_cite():
    by_lemma = observable("by_lemma", equals=y(0) + 1, cited="identity")
    cited = Claim("cited", cited="a test", holds=y(0) >= 0, model=MODEL)
    lemma = Claim("lemma", holds=by_lemma >= 1, proof=lambda p: [p.use(cited), by_lemma], model=MODEL)
    top = Claim("top", holds=by_lemma >= 0, proof=lambda p: p.use(lemma), model=MODEL)
    checked = check_proofs([top], {})
    assert checked["lemma"].record.cites_directly == checked["top"].record.cites == ["cited", "identity"]
    assert checked["top"].record.cites_directly == []
    assert checked["lemma"].cited == (cited,)


def test_only_proved_or_cited_claims_can_be_used():
    sampled = Claim("sampled", holds=y(0) > 0, model=MODEL)
    claim = Claim("claim", holds=y(0) > 0, proof=lambda p: p.use(sampled), model=MODEL)
    assert "no proof and is not cited" in outcome(claim).reason


def test_an_impostor_cannot_take_a_proved_claims_id():
    impostor = Claim("square", holds=a > 0, proof=lambda p: [])
    claim = Claim("claim", holds=a > 0, proof=lambda p: p.use(impostor))
    assert "two different claims" in check_proofs([square, claim], {})["claim"].record.reason


def test_a_cycle_proves_nothing():
    first = Claim("first", holds=a > 0, proof=lambda p: p.use(second))
    second = Claim("second", holds=a > 0, proof=lambda p: p.use(first))
    checked = check_proofs([first, second], {})
    assert not any(each.record.complete for each in checked.values())
    assert "first uses second uses first" in checked["second"].record.reason


@pytest.mark.parametrize("fault", [lambda p: {}["missing"], lambda p: sys.exit(0), lambda p: p.have(1 == 1)])
def test_an_exception_is_reported_at_the_users_line(fault):
    checked = check_proofs([Claim("claim", holds=a**2 + 1 > a, proof=fault), square], {})
    assert f"test_library.py, line {fault.__code__.co_firstlineno}" in checked["claim"].record.reason
    assert checked["square"].record.complete


def test_a_pin_that_leaves_a_hypothesis_without_a_value_stops_no_other_proof():
    inverse = Claim("inverse", constants={c: 1}, given=a > 1 / c, holds=a > 0, proof=lambda p: [])
    checked = check_proofs([inverse, square], {"c": 0})
    assert [id for id, each in checked.items() if each.record.complete] == ["square"]


def test_each_proof_runs_once():
    runs = []
    lemma = Claim("lemma", holds=a**2 + 1 > a, proof=lambda p: runs.append(p))
    users = [Claim(id, holds=a**2 + 2 > a, proof=lambda p: p.use(lemma)) for id in "ab"]
    assert list(check_proofs([*users, lemma], {})) == ["lemma", "a", "b"]
    assert len(runs) == 1


@pytest.mark.parametrize(
    "given",
    [
        [a > 1, a**2 < 1],
        [n > 0, n < 1],
        [at_every_step(y(t) <= 0), y(3) > 0],
        [at_every_step(a >= t)],
        [at_every_step(y(t + 1) <= y(t) - 1), at_every_step(y(t) >= 0)],
    ],
)
def test_hypotheses_that_cannot_be_met_prove_nothing(given):
    record = outcome(Claim("claim", given=given, holds=c**2 + 1 > c, proof=lambda p: []))
    assert not record.complete
    assert "p.example()" in record.reason


def test_a_recurrence_can_contradict_a_hypothesis():
    count = observable("count", t)
    iterates(count, initially=0, then=count(t) + 1)
    claim = Claim("claim", given=at_every_step(count(t) <= 5), holds=c**2 + 1 > c, proof=lambda p: [])
    assert not outcome(claim).complete


def test_an_example_shows_that_hypotheses_can_be_met():
    def claim(example):
        rising = at_every_step(Eq(y(t + 1), y(t) + a))
        return Claim(
            "claim",
            given=[a > 0, rising],
            holds=y(1) > y(0),
            proof=lambda p: [p.example(example) or [], p.given(rising).at(t=0)],
        )

    assert outcome(claim({y: a * t})).complete
    assert not outcome(claim({y: a * t**2})).complete
    assert not outcome(claim({})).complete


def test_a_negative_failure_probability_does_not_pay_for_other_events():
    coin = Claim("coin", cited="a test", fails_with_probability=0.5, holds=y(1) > 0, model=MODEL)
    loose = Claim("loose", cited="a test", fails_with_probability=level, holds=y(0) < 1, model=MODEL)

    def claim(chance, failure):
        return likely(y(1) > 0, lambda p: p.union_bound(coin, (loose, {level: chance})), failure=failure)

    assert outcome(claim(0.25, failure=0.75)).complete
    assert "the union bound" in outcome(claim(-1, failure=0)).reason


def test_passing_to_a_limit_cites_the_result_that_defines_it():
    final = observable("final", equals=limit(y(t)), cited="identity")
    exists = Claim("exists", cited="a test", holds=final <= 5, model=MODEL)
    above = at_every_step(y(t) >= 0)

    def prove(p):
        return [p.use(exists), p.limit(final >= 0, above)]

    record = outcome(Claim("claim", given=above, holds=final >= 0, proof=prove, model=MODEL))
    assert record.complete
    assert record.cites == ["exists", "fact-limit", "identity"]


def test_a_level_cannot_be_chosen_by_the_data():
    """A continuous x(0) differs from each fixed number on every draw, but never from itself."""
    no_atom = Claim("no-atom", cited="a test", holds=Ne(y(0), level), model=MODEL)
    lemma = Claim("lemma", holds=Ne(y(0), a + 1), proof=lambda p: p.use(no_atom, at={level: a + 1}))
    for used, at in ((no_atom, {level: y(0)}), (lemma, {a: y(0) - 1})):
        claim = Claim("claim", holds=y(1) > 9, proof=lambda p, used=used, at=at: p.use(used, at=at))
        assert "fixed before the data is drawn" in outcome(claim).reason
    assert outcome(Claim("claim", holds=Ne(y(0), 3), proof=lambda p: p.use(lemma, at={a: 2}))).complete


def test_a_level_that_the_model_draws_with_is_a_parameter():
    uniform = Model(lambda rng, level: {"top": rng.uniform(0, level)}, grid(level=[1, 2]))
    top = observable("top")
    below = Claim("below", cited="a test", holds=top <= level, model=uniform)
    claim = Claim("claim", holds=top <= -1, proof=lambda p: p.use(below, at={level: -1}))
    assert "is fixed" in outcome(claim).reason


def test_a_pinned_lemma_is_the_lemma_that_a_proof_names():
    top = Claim("top", given=a >= 2, holds=a**2 >= 1, proof=lambda p: p.use(square))
    pins = {"c": Rational(3)}
    assert check_proofs([square.pinned(pins), top], pins)["top"].record.complete
    assert "two different claims" in check_proofs([square.pinned(pins), top], {})["top"].record.reason
