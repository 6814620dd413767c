"""Rules applied at random, with every fact that results evaluated exactly on a tiny model.

The hypotheses are random formulas that hold on the model, so each fact must have a value and be true wherever
its suppositions are, and so too on any other model that meets the hypotheses that it says it rests on.
The model is constant from step `LAST` on, so a few steps stand for all.
For a longer run: `python tests/kernel/test_random_rules.py FIRST_SEED LAST_SEED`.
"""

import itertools
import math
import operator
import random
import sys
from collections import Counter
from fractions import Fraction

import pytest
import sympy
from sympy import Abs, And, Eq, Ge, Gt, Implies, Le, Lt, Max, Ne, Not, Or, Piecewise, S

from vscheck import (
    Claim,
    Model,
    eventually,
    examples,
    for_all,
    integers,
    levels,
    limit,
    milestone,
    observable,
    one_of,
    reals,
    t,
    total,
)
from vscheck.checker.kernel import ProofError
from vscheck.expressions.language import Exists, ForAll, Index, Limit, Total, substitute
from vscheck.runner.proving import check_proofs

(n,), (a,) = integers("n"), reals("a")
(i, j), b, t0 = examples("i j", n), one_of("b", 1, -1), milestone("t0")
x, g, y, z = observable("x", i), observable("g", i, j), observable("y", t), observable("z", b)
final = observable("final", i, equals=limit(y(t) * x(i)))
(level,) = levels("level")
converges = Claim("converges", cited="it ends up constant", holds=for_all(i, final(i) <= 4))
LAST = 2
VALUES = {
    i: [i, j, j, 0, 1, n - 1, n],
    j: [i, i, j, 0, i + 1],
    b: [-b, 1, -1, 0],
    t: [t + 1, t - 1, 0, 1, t0],
}
OPERATIONS = {
    Lt: operator.lt,
    Le: operator.le,
    Gt: operator.gt,
    Ge: operator.ge,
    Eq: operator.eq,
    Ne: operator.ne,
    Abs: abs,
    Max: max,
    Not: operator.not_,
    sympy.Pow: lambda base, power: Fraction(base) ** power,
    sympy.Add: lambda *each: sum(each),
    sympy.Mul: lambda *each: math.prod(each),
    And: lambda *each: all(each),
    Or: lambda *each: any(each),
}
NO_VALUE = (ZeroDivisionError, KeyError)


class World:
    """Values for the data, and an evaluator that shares no code with the kernel."""

    def __init__(self, rng, size=None):
        self.size = size or rng.choice([1, 2, 2])
        every = range(self.size)
        places = {x: [every], g: [every, every], y: [range(LAST + 1)], z: [(1, -1)]}
        self.data = {(f, at): rng.randint(-1, 2) for f in places for at in itertools.product(*places[f])}
        self.symbols = {n: self.size, a: rng.randint(-1, 2)}

    def range(self, index, at):
        if index.role == "example":
            return range(self.size)
        # A bound step must get past all of those that are fixed around it.
        steps = [value for each, value in at.items() if getattr(each, "counts_steps", False)]
        return index.choices or range(max([LAST, *steps]) + 3)

    def value(self, node, at):
        if node.is_Symbol:
            return at[node] if node in at else self.symbols[node]
        if not node.args:
            return Fraction(node.p, node.q) if node.is_Rational else {S.true: True, S.false: False}[node]
        if isinstance(node, Total | ForAll | Exists):
            read = self.holds if isinstance(node, Exists) else self.value
            values = [read(node.body, at | {node.index: each}) for each in self.range(node.index, at)]
            return {Total: sum, ForAll: all, Exists: any}[node.func](values)
        if isinstance(node, Limit):
            return self.value(node.body, at | {t: LAST})
        if isinstance(node, Implies):
            return not self.value(node.args[0], at) or self.value(node.args[1], at)
        if isinstance(node, Piecewise):
            return next(self.value(term, at) for term, case in node.args if self.value(case, at))
        arguments = [self.value(each, at) for each in node.args]
        if node.func in OPERATIONS:
            return OPERATIONS[node.func](*arguments)
        if node.observable.definition is not None:
            return self.value(
                node.observable.definition, dict(zip(node.observable.indices, arguments, strict=True))
            )
        return self.data[node.func, (min(arguments[0], LAST),) if node.func == y else tuple(arguments)]

    def holds(self, formula, at):
        try:
            return self.value(formula, at)
        except NO_VALUE:
            return False

    def counterexample(self, formula, suppositions=()):
        indices = free(formula, *suppositions)
        for values in itertools.product(*(self.range(index, {}) for index in indices)):
            at = dict(zip(indices, values, strict=True))
            if all(self.holds(each, at) for each in suppositions) and not self.holds(formula, at):
                return at
        return None


def free(*formulas):
    return sorted({s for each in formulas for s in each.free_symbols if isinstance(s, Index)}, key=str)


def is_small(formula):
    """Whether to go on from a formula. The work of evaluating it grows fast with the nesting of its steps."""
    return formula.args and formula.count(Exists) < 2 and sympy.count_ops(formula.atoms(sympy.Rel)) < 20


class Walk:
    """Each method that is named after a rule tries it, often on what the latest facts nearly say."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.world, self.names, self.applied, self.wrong = World(self.rng), [], Counter(), []
        self.others = [World(self.rng, self.world.size) for _ in range(12)]
        self.lemmas = itertools.count()

    def term(self, depth=1):
        pick = self.rng.choice
        if depth == 0 or self.rng.random() < 0.5:
            data = [x(i), x(j), g(i, j), g(j, i), g(i, i), y(t), y(t + 1), y(0), z(b), z(-b), a]
            return pick(data + [name(pick([i, j])) for name in self.names])
        u, v = self.term(depth - 1), self.term(depth - 1)
        cases = Piecewise((u, v > 0), (0, True))
        return pick([u + v, u - v, u * v, u / v, Abs(u), Max(u, v), cases, total(i, u), total(j, u * v)])

    def relation(self):
        other = self.rng.choice([self.term(), *map(S, (-1, 0, 0, 1, 2))])
        return self.rng.choice([Lt, Le, Le, Gt, Ge, Ge, Eq, Ne])(self.term(), other)

    def relation_on(self, index):
        return next(each for each in iter(self.relation, None) if index in each.free_symbols)

    def hypotheses(self):
        found = []
        while len(found) < 6:
            body = self.rng.choice([self.relation(), self.relation(), Implies(Ne(i, j), self.relation())])
            if t in body.free_symbols and self.rng.random() < 0.3:
                body = eventually(t0, for_all(*(each for each in free(body) if each != t), body))
            if (free(body) or body.has(Exists)) and not body.has(sympy.Pow):
                formula = for_all(*free(body), body)
                found += [formula] if self.world.holds(formula, {}) else []
        return found

    def fact(self):
        return self.rng.choice(self.facts[-self.rng.choice([1, 3, len(self.facts)]) :])

    def near(self, formula):
        """The formula, or one that a careless rule would confuse with it."""
        index = self.rng.choice([each for each in free(formula) if each in VALUES] or [i])
        moved = substitute(formula, {index: S(self.rng.choice(VALUES[index]))})
        inner = formula.args[-1] if isinstance(formula, Implies | And | Or) else formula
        wider = [for_all(index, formula), formula | self.relation(), Implies(self.relation(), formula)]
        return self.rng.choice([formula, formula, formula, moved, inner, self.relation(), *wider])

    def have(self, p, fact):
        return p.have(self.near(fact.formula), fact, self.fact(), self.names[-self.rng.randrange(2) :])

    def at(self, p, fact):
        indices = [each for each in free(fact.formula, *fact.suppositions) if each in VALUES]
        chosen = [index for index in indices if self.rng.random() < 0.7]
        return fact.at({index: self.rng.choice(VALUES[index]) for index in chosen})

    def know(self, p, fact):
        p.know(fact)
        return p.have(self.near(fact.formula))

    def let(self, p, fact):
        term = self.term()
        term = substitute(
            term, {index: S.One if index == b else S.Zero for index in free(term) if index != i}
        )
        name = p.let("name", i, equals=term)
        self.names = [*self.names[-1:], name]
        return p.have(Eq(name(i), term), name)

    def suppose(self, p, fact):
        return p.suppose(self.near(self.relation()), *self.rng.choice([[], [fact]]))

    def discharge(self, p, fact):
        return p.discharge(self.rng.choice([*sorted(fact.suppositions, key=str), self.relation()]), fact)

    def cases(self, p, fact):
        goal = self.relation_on(b)
        choices = self.rng.sample([S.One, -S.One], self.rng.randint(1, 2))
        return p.cases(b, goal, [p.suppose(substitute(goal, {b: choice})) for choice in choices])

    def congruence(self, p, fact):
        return p.congruence(*(g(self.rng.choice(VALUES[i]), self.rng.choice(VALUES[j])) for _ in "lr"))

    def sum(self, p, fact):
        over, but = self.rng.choice([i, i, i, j, [i, j]]), self.rng.choice([None, None, None, i, j, j, 0, 1])
        termwise = self.relation_on(i)
        supposed = self.rng.choice([termwise, for_all(i, termwise), for_all(i, termwise, where=Ne(i, j))])
        goal, reason = self.rng.choice(
            [(self.near(fact.formula), fact), *[(termwise, p.suppose(supposed))] * 3]
        )
        return p.sum(over, goal, reason, but=but)

    def induction(self, p, fact):
        invariant = self.relation_on(t)
        since = self.rng.choice([0, 0, 1, t0])
        first, following = (substitute(invariant, {t: S(step)}) for step in (since, t + 1))
        base = self.rng.choice([p.suppose(first), p.suppose(invariant), fact])
        steps = [p.suppose(following), p.suppose(for_all(t, Implies(invariant, following))), fact]
        return p.induction(
            invariant, base=base, step=[p.suppose(invariant), self.rng.choice(steps)], since=since
        )

    def witness(self, p, fact):
        start = self.rng.choice([0, 1, t, t0, -1, *sorted(self.world.symbols, key=str)])
        return p.witness(eventually(t0, self.near(fact.formula)), start, fact)

    def obtain(self, p, fact):
        fact = self.rng.choice([each for each in self.facts if isinstance(each.formula, Exists)] or [fact])
        start, body = p.obtain(fact)
        starts = (each for each in range(LAST + 3) if self.world.holds(fact.formula.body, {t0: each}))
        self.world.symbols[start] = next(starts, 0)
        return body

    def limit(self, p, fact):
        relation, bound = self.rng.choice([Le, Ge, Ge, Lt, Eq]), self.rng.choice([0, 1, a, x(j), y(t), y(t0)])
        since = self.rng.choice([0, 0, 1, t0, t])
        each = relation(y(t) * x(i), bound)
        reason = self.rng.choice([each, substitute(each, {t: S.Zero}), *[for_all(t, each, where=t >= 1)] * 4])
        return p.limit(relation(final(self.rng.choice([i, i, i, j])), bound), p.suppose(reason), since=since)

    def eventually(self, p, fact):
        relation, bound = self.rng.choice([Lt, Gt, Le]), self.rng.choice([0, 1, a, x(i), y(t), y(t0)])
        goal = relation(final(i), bound)
        goal, reason = (self.rng.choice([goal, for_all(i, goal)]) for _ in "gr")
        return p.eventually(t0, goal, p.suppose(reason))

    def use(self, p, fact):
        """A lemma that is true of any data, with a term for its variable that may have indices of its own."""
        term = self.rng.choice([y(t), x(i), z(b), g(i, j)])
        below, scaled = for_all(*free(term), term <= a), observable("scaled", i, equals=a * x(i) ** 2)
        given, holds, reason = self.rng.choice(
            [
                (below, for_all(*free(term), term < a + 1), below),
                (a > 0, for_all(*free(term), Abs(term) / a >= 0), []),
                (a >= 0, for_all(i, scaled(i) >= 0), scaled),
                ([], Eq(total(i, a * x(i)), a * total(i, x(i))), []),
                (a >= 1, for_all(i, a * (Abs(x(i)) + 1) > x(i)), []),
            ]
        )
        id = f"lemma-{next(self.lemmas)}"
        given = [Eq(n, self.world.size), given]
        lemma = Claim(id, given=given, holds=holds, proof=lambda q: reason, model=Model())
        value = self.rng.choice([S(2), term, self.term(), *[Abs(self.term()) + 2] * 2])
        return p.use(lemma, self.rng.choice([fact, [], self.facts[:6]]), at={a: value})

    def rests_on_too_little(self, fact):
        """Another model on which the fact fails, though the hypotheses that it names hold."""
        named = [each.formula for each in fact.by if not isinstance(each, str)]
        if any(each.has(sympy.Dummy) for each in (fact.formula, *fact.suppositions)):
            return False
        worlds = (world for world in self.others if all(world.holds(each, {}) for each in named))
        return any(world.counterexample(fact.formula, fact.suppositions) is not None for world in worlds)

    def run(self, moves):
        given = self.hypotheses()

        def prove(p):
            self.facts = [p.given(each) for each in given]
            p.use(converges)
            for _ in range(moves):
                rule = self.rng.choices(RULES, [1 if self.applied[each] else 5 for each in RULES])[0]
                try:
                    fact = getattr(self, rule)(p, self.fact())
                except ProofError:
                    continue
                if (at := self.world.counterexample(fact.formula, fact.suppositions)) is not None:
                    self.wrong.append(f"{rule} gave {fact}, which fails at {at}")
                elif self.rests_on_too_little(fact):
                    self.wrong.append(f"{rule} gave {fact}, which does not follow from {fact.by}")
                elif is_small(fact.formula):
                    self.applied[rule] += 1
                    self.facts.append(fact)

        claim = Claim("walk", given=[Eq(n, self.world.size), given], holds=n >= 1, proof=prove, model=Model())
        return check_proofs([claim], {})["walk"].record


RULES = [
    "have",
    "have",
    "at",
    "at",
    "know",
    "let",
    "suppose",
    "discharge",
    "cases",
    "congruence",
    "sum",
    "sum",
    "induction",
    "witness",
    "obtain",
    "limit",
    "eventually",
    "use",
]


def test_every_fact_holds_on_the_model():
    applied = Counter()
    for seed in range(3):
        walk = Walk(seed)
        record = walk.run(moves=100)
        assert record.complete, record.reason
        assert walk.wrong == []
        applied += walk.applied
    assert set(applied) == set(RULES)


OUTCOMES = 40
TAILS = [
    Claim(f"tail-{k}", cited="a count", given=[level >= 0, guard], holds=term > level, **more)
    for k, (term, guard) in enumerate(
        [(x(i), []), (x(0), []), (z(b), []), (g(i, j), []), (g(i, j), i < j), (g(j, i), j < i)]
    )
    for more in [{"fails_with_probability": level / OUTCOMES}]
]


def equally_likely_worlds():
    """Each value is uniform on 1 … OUTCOMES. No two are small together, so a union bound is tight."""
    worlds = [World(random.Random(0), 2) for _ in range(OUTCOMES)]
    for outcome, world in enumerate(worlds):
        world.data = {key: (outcome + 3 * place) % OUTCOMES + 1 for place, key in enumerate(world.data)}
        world.symbols[a] = 2
    return worlds


def union_of(groups, failure, id="union"):
    """A claim whose proof makes a union bound of each group of events, and the facts that those give."""
    facts = []

    def prove(p):
        facts[:] = [fact for events in groups for fact in p.union_bound(*events)]
        return facts

    holds = for_all(i, x(i) > a) if id == "lemma" else n > 0
    return Claim(
        id, given=[Eq(n, 2), a >= 0], fails_with_probability=failure, holds=holds, proof=prove
    ), facts


def wrong_unions(seed, count):
    """Each union that is accepted at all is tried again, allowing one world fewer than it really fails in."""
    rng, worlds, wrong, tried = random.Random(seed), equally_likely_worlds(), [], 0
    lemma, _ = union_of([[(TAILS[0], {level: a})]], 2 * a / OUTCOMES, "lemma")
    values = [*[1, 2, 3, a, a] * 3, a - 1, 0, -1, Abs(x(1)), i + 1]

    def is_proved(claim):
        return check_proofs([claim], {})[claim.id].record.complete

    for _ in range(count):
        chosen = rng.choices([*TAILS, lemma, lemma], k=rng.randint(1, 3))
        events = [(claim, {(a if claim is lemma else level): rng.choice(values)}) for claim in chosen]
        groups = [events[:1], events[1:]] if rng.random() < 0.2 else [events]
        generous, facts = union_of(groups, 1 + a)
        if is_proved(generous):
            failing = sum(any(w.counterexample(fact.formula) is not None for fact in facts) for w in worlds)
            tried += 1
            # The worlds have a = 2.
            too_little = [S(failing - 1) / OUTCOMES * share for share in (1, a / 2)]
            wrong += [(groups, each) for each in too_little if is_proved(union_of(groups, each)[0])]
    return tried, wrong


def test_no_union_bound_claims_less_than_the_true_probability():
    tried, wrong = wrong_unions(seed=0, count=40)
    assert wrong == []
    assert tried >= 15


@pytest.mark.parametrize(
    ("formula", "at"), [(x(i) / (x(j) - x(i)) < 99, {i: 0, j: 0}), (y(t - 1) < 9, {t: 0})]
)
def test_the_evaluator_finds_a_term_without_a_value(formula, at):
    assert World(random.Random(0)).counterexample(formula) == at


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        walk = Walk(seed)
        print(seed, walk.run(moves=200).reason, walk.applied.total(), *walk.wrong, flush=True)
        print(seed, *wrong_unions(seed, count=100), flush=True)
