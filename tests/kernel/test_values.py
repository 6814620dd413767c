"""That a term has a value comes from what facts say, and survives SymPy's rewriting."""

import pytest
from sympy import Abs, Eq, Implies, Ne, ceiling, log, sqrt

from vscheck import (
    Claim,
    Constant,
    Model,
    at_every_step,
    eventually,
    for_all,
    integers,
    milestone,
    observable,
    reals,
    t,
)
from vscheck.runner.proving import check_proofs

(m,) = integers("m")
a, c, e = reals("a c e")
t0, y = milestone("t0"), observable("y", t)
MODEL = Model()


def record(holds, proof=lambda p: [], given=(), **more):
    claim = Claim("claim", given=given, holds=holds, proof=proof, model=MODEL, **more)
    return check_proofs([claim], {})["claim"].record


def any_value(term):
    return (term > 0) | (term < 1)


def test_a_power_in_a_fact_does_not_make_its_base_positive():
    given = [a >= 0, e > 0, e < 1]
    power = Claim("power", cited="true at a = 0 too", given=given, holds=a**e >= 0)
    assert "no value" in record(any_value(log(a)), lambda p: p.use(power), given).reason
    assert record(power.conclusion, lambda p: p.use(power), given).complete


def test_a_denominator_needs_a_reason_unless_the_goal_is_a_fact_as_it_stands():
    given = [Ne(y(0), 0), a / y(0) >= 2]
    lemma = Claim("lemma", cited="a test", holds=given[1], model=MODEL)
    assert record(given[1], lambda p: p.use(lemma)).complete
    assert "no value" in record(a / y(0) >= 1, lambda p: p.use(lemma)).reason
    assert record(a / y(0) >= 1, lambda p: given, given).complete


LATE = eventually(t0, t > sqrt(a))
ROOTS = [
    Claim("root", given=a >= 0, holds=sqrt(a) <= a + 1, proof=lambda p: []),
    Claim("late", given=a >= 0, holds=LATE, proof=lambda p: p.witness(LATE, ceiling(a) + 1)),
]


@pytest.mark.parametrize("lemma", ROOTS)
@pytest.mark.parametrize("zero", [c * e**2, c * Abs(e), -(e**2)])
def test_a_root_of_a_product_is_not_split_where_a_factor_may_vanish(lemma, zero):
    split = lemma.conclusion.xreplace({a: zero})
    assert "with let" in record(split, lambda p: p.use(lemma, Eq(e, 0), at={a: zero}), Eq(e, 0)).reason


@pytest.mark.parametrize("term", [4 * c, c * e, c**2 * e**2])
def test_other_products_go_under_a_root(term):
    lemma, given = ROOTS[0], [c >= 0, e >= 0]
    assert record(lemma.conclusion.xreplace({a: term}), lambda p: p.use(lemma, at={a: term}), given).complete


def test_a_named_product_goes_under_a_root():
    def prove(p):
        product = p.let("product", equals=c * e**2)
        return [p.use(ROOTS[0], product, at={a: product}), product]

    assert record(sqrt(c * e**2) <= c * e**2 + 1, prove, c >= 0).complete


def test_a_constant_does_not_split_a_root():
    given, square = [Eq(e, 0), Eq(sqrt(c * a), 0)], {c: Constant(e**2, depends_on=[e])}
    assert "with let" in record(any_value(sqrt(a)), lambda p: given, given, constants=square).reason


def test_a_power_of_zero_does_not_become_infinite():
    powers = at_every_step(Ne(t**-m, 5))
    assert "with let" in record(any_value(log(a)), lambda p: p.given(powers).at(t=0), [m <= 0, powers]).reason


def test_a_logarithms_base_is_not_passed_over():
    assert "c > 0" in record(any_value(log(a, c, evaluate=False)), given=a > 0).reason
    assert record(any_value(log(a, c)), given=[a > 0, c > 1]).complete


def test_a_parameter_cannot_be_bound():
    late = eventually(a, y(t) > 1 / a)
    assert "only an index" in record(late, lambda p: late, [{"late": late}, a > 0]).reason


def test_opening_a_for_all_does_not_cancel_a_term_without_a_value():
    idle = Implies(log(a) > 0, for_all(t, log(a) > 0))
    assert "no value" in record(idle, lambda p: p.have(Eq(a, a))).reason
    assert record(idle, given=a > 0).complete
