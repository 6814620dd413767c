"""Decides statements with `<~`: by naming a constant, or by a family along which no constant will do."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import count
from typing import Any

from flint import arb, fmpq

from vscheck.checker.problem import Problem
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.expressions.evaluate import NoValue, TooCoarse, precision
from vscheck.expressions.logic import compare, is_whole
from vscheck.expressions.terms import HALF, ONE, Term, apply, join, number, variable
from vscheck.prover.algebra import Algebra
from vscheck.prover.plain import NOT_SHOWN_DEFINED, decide_plain, region, unless_undefined
from vscheck.prover.proofs import Budget
from vscheck.prover.ranges import Ranges
from vscheck.prover.results import Decision
from vscheck.prover.sampling import Estimate, Recipe, Sampler, may_hold
from vscheck.prover.search import Search
from vscheck.prover.witnesses import is_numeral, judge, sides, spell
from vscheck.reading.parser import parse_term

_FAMILY_CHECK = 1500  # Units of work.
_AT_A_POINT = 200
_SIZES = [1, 2, 3, 5, 10, 20, 50, 100, *(10**k for k in (3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 300))]
_SMALL, _LARGE = 2**12, 2**40  # Values of t at which a family is tried before it is proved.


def has_orders(statement: Statement) -> bool:
    return any(part.op == "lesssim" for f in (statement.goal, *statement.hypotheses) for part in f.walk())


class Orders:
    """The statement with one more variable, K ≥ 1, for the constant of each `<~` among the hypotheses.

    One K serves them all, since a larger one only weakens a hypothesis.
    """

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.k, self.t = (variable(_unused(name, statement)) for name in ("K", "t"))
        premises, self.goal = statement.as_implication()
        links = [link for premise in premises for link in premise.parts("and")]
        self.has_constant = any(link.op == "lesssim" for link in links)
        self.hypotheses = (*map(self._spelt_out, premises), *[compare("ge", self.k, ONE)] * self.has_constant)
        powers = [self.k, *(self.k**power for power in (2, 3, 4, 6, 8, 16))]
        # How the claim's constant may depend on K.
        self.growth = [ONE] + [*powers, apply("exp", self.k), apply("exp", self.k**2)] * self.has_constant
        self.links = [link for link in self.goal.parts("and") if link.op == "lesssim"]

    def _spelt_out(self, premise: Term) -> Term:
        links = (link for link in premise.parts("and") if link.op == "lesssim")
        return premise.replace(
            {
                link: join(
                    "and", [compare("gt", link.args[0]), compare("le", link.args[0], self.k * link.args[1])]
                )
                for link in links
            }
        )

    def claiming(self, goal: Term) -> Statement:
        return Statement(goal, self.hypotheses, self.statement.integers)

    def without_orders(self) -> Statement:
        """The claim's other links, and that the sides of its `<~` are defined."""
        defined = {link: apply("eq", *[join("add", list(link.args))] * 2) for link in self.links}
        return self.claiming(self.goal.replace(defined))

    def _with_any_constant(self, link: Term) -> Statement:
        """What A ≤ K·B says whatever K is: that B is positive where A is."""
        return self.claiming(join("or", [compare("le", link.args[0]), compare("gt", link.args[1])]))

    def decide(self, budget: Budget) -> Decision:
        rest = decide_plain(self.without_orders(), budget)
        if rest.verdict in (Verdict.UNDEFINED, Verdict.VACUOUS, Verdict.REFUTED) or not self.links:
            return rest
        decisions = []
        for link in self.links:
            decisions.append(self._decide_link(link, budget.share(1 if link is self.links[-1] else 0.6)))
            if decisions[-1].verdict is Verdict.REFUTED:
                return unless_undefined(decisions[-1], rest.reason * (NOT_SHOWN_DEFINED in rest.reason))
        for decision in (rest, *decisions):
            if decision.verdict is not Verdict.PROVED:
                return decision
        return Decision(
            Verdict.PROVED,
            " ".join(decision.reason for decision in decisions),
            constant=str(self._largest([parse_term(str(decision.constant)) for decision in decisions])),
            obligations=tuple(step for decision in (rest, *decisions) for step in decision.obligations),
        )

    def _largest(self, constants: list[Term]) -> Term:
        """A constant that serves every link: the largest size among them, times the fastest growth."""
        factors = [factor for constant in constants for factor in constant.parts("mul")]
        size = max((factor.value for factor in factors if factor.op == "num"), default=1)
        growth = [factor for factor in self.growth if factor in factors or factor == ONE]
        # K^16 is above exp(K) for a while, so neither kind bounds the other.
        powers, exponentials = ([g for g in growth if (g.op == "exp") == kind] for kind in (False, True))
        return _product(number(size), powers[-1], *exponentials[-1:])

    def _decide_link(self, link: Term, budget: Budget) -> Decision:
        left, right = link.args
        if refuted := self._refute(link, budget.share(0.4), 120):
            return refuted
        at_point = decide_plain(self._with_any_constant(link), budget.share(0.2, _AT_A_POINT))
        if at_point.verdict is Verdict.REFUTED:
            point = {name: parse_term(value) for name, value in (at_point.witness or {}).items()}
            reason = (
                f"No constant will do for {link}{f': at {spell(point)}' if point else ''}, "
                "the left side is positive and the right side is not."
            )
            return Decision(Verdict.REFUTED, reason, at_point.witness, sides(link, point))
        signs = decide_plain(
            self.claiming(join("and", [compare("ge", left), compare("ge", right)])), budget.share(0.3)
        )
        for constant in self._constants(link, budget) if signs.verdict is Verdict.PROVED else ():
            bound = decide_plain(self.claiming(compare("le", left, constant * right)), budget.share(0.5))
            if bound.verdict is Verdict.PROVED:
                meaning = f", where {self.k} ≥ 1 is the constant of the hypotheses" * bool(constant.names)
                reason = f"{link} holds with the constant {constant}{meaning}."
                obligations = signs.obligations + bound.obligations
                return Decision(Verdict.PROVED, reason, constant=str(constant), obligations=obligations)
        if refuted := self._refute(link, budget, 1500):
            return refuted
        if signs.verdict is not Verdict.PROVED:
            found = f"one is negative at {spell(signs.witness)}" if signs.witness else "that was not shown"
            reason = f"`<~` compares positive sides, and in {link} {found}. Add a hypothesis, or use abs."
        else:
            reason = (
                f"For {link}, no constant was proved and no unbounded family was found. "
                "State the bound with an explicit constant, in a chain of smaller steps."
            )
        return Decision(Verdict.UNDECIDED, reason)

    def _constants(self, link: Term, budget: Budget) -> Iterator[Term]:
        """Rising candidates that a short search does not break."""
        allowed = region(self.hypotheses, self.statement)

        def scaled(size: int, factor: Term) -> Term:
            return _product(number(size), factor)

        def survives(constant: Term, k: int | None = None) -> bool:
            problem = allowed.plus(compare("gt", link.args[0], constant * link.args[1]))
            search = Search(problem.replace({self.k: number(k)} if k else {}), budget)
            return search.sample(40) is None and search.descend(3, 40) is None

        first = next((i for i, size in enumerate(_SIZES) if survives(number(size), 1)), len(_SIZES))
        sizes = _SIZES[first:]
        for factor in self.growth if sizes else ():
            if budget and all(
                survives(scaled(100 * sizes[0], factor), k)
                for k in (10**9, 10**3000)[: 2 * self.has_constant]
            ):
                surviving = [size for size in sizes[:3] + sizes[4:9:4] if survives(scaled(size, factor))]
                yield from (scaled(size, factor) for size in surviving[:1] + surviving[1:][-2:] if budget)

    def _refute(self, link: Term, budget: Budget, draws: int) -> Decision | None:
        for family in self._families(link, budget, draws):
            if budget and (decision := self.check_family(link, family, budget.share(0.4))):
                return decision
        return None

    def _families(self, link: Term, budget: Budget, draws: int) -> list[Recipe]:
        """The shortest families along which the ratio of the sides seems to grow."""
        allowed = region(self.hypotheses, self.statement)
        problem = allowed.plus(*(compare("gt", side) for side in link.args))
        sampler, found = _FamilySampler(problem, self.t, self.k.value, draws), {}
        with precision(256):
            for _ in range(draws):
                budget.spend(0.5)
                recipe = sampler.draw(problem.facts)
                if recipe is not None and self._seems_unbounded(link, problem, recipe):
                    family = _in_terms_of(self.t, recipe)
                    if self.k.value not in family or not family[self.k.value].names:
                        found[spell(dict(sorted(family.items())))] = family
                if len(found) >= 12:
                    break
        return [found[text] for text in sorted(found, key=len)[:4]]

    def _seems_unbounded(self, link: Term, problem: Problem, recipe: Recipe) -> bool:
        ratios = []
        for t in (2**4, _SMALL, _LARGE):
            at = Estimate(recipe | {self.t.value: fmpq(t)})
            if t > 2**4 and not all(may_hold(fact, at) for fact in problem.facts):
                return False
            try:
                ratios.append(arb(at.value(link.args[0] / link.args[1])))
            except (NoValue, TooCoarse):
                ratios.append(arb.nan())
        return bool(ratios[2] > ratios[1] * 1.25 and not ratios[2] - ratios[1] < (ratios[1] - ratios[0]) / 4)

    def check_family(self, link: Term, family: Recipe, budget: Budget) -> Decision | None:
        """Prove that from some t on the hypotheses hold, and the ratio is above a term that has no bound."""
        t, integers = self.t, frozenset([self.t.value])
        family = dict.fromkeys(self.claiming(link).names, ONE) | family
        if not all(is_whole(family[name], integers) for name in self.statement.integers):
            return None
        if self.has_constant and family[self.k.value].names:
            return None
        left, right = (side.substitute(family) for side in link.args)
        facts = [hypothesis.substitute(family) for hypothesis in self.hypotheses]
        facts += [apply("eq", value, value) for value in family.values()] + [compare("gt", right)]
        log = apply("log", t)
        rates = [t, t**HALF, t ** Fraction(1, 8), log, log**HALF, apply("log", log)]
        for rate, size, start in _guesses(left / right, rates, t):
            bound = rate if size == 1 else rate / size
            goal = join("and", [*facts, compare("ge", left, bound * right)])
            proof = decide_plain(
                Statement(goal, (compare("ge", t, number(start)),), (t.value,)), budget.share(0.5)
            )
            if proof.verdict is Verdict.PROVED:
                shown = {name: str(family[name]) for name in self.claiming(link).names}
                reason = (
                    f"No constant will do for {link}: at {spell(shown)}, for each whole {t} ≥ {start}, "
                    f"the hypotheses hold and the ratio of the sides is at least {bound}."
                )
                values = {
                    str(side): str(_tidy(value, t))
                    for side, value in zip(link.args, (left, right), strict=True)
                    if not is_numeral(side)
                }
                return Decision(
                    Verdict.REFUTED, reason, shown, values, family=shown, obligations=proof.obligations
                )
            if not budget:
                break
        return None

    def recheck(self, values: Mapping[str, Term]) -> Verdict | None:
        if not any(value.names for value in values.values()):
            statements = (self.without_orders(), *map(self._with_any_constant, self.links))
            return next((shown.verdict for s in statements if (shown := judge(s, dict(values)))), None)
        refuted = any(self.check_family(link, dict(values), Budget(4 * _FAMILY_CHECK)) for link in self.links)
        return Verdict.REFUTED if refuted else None


def _product(*factors: Term) -> Term:
    return join("mul", [factor for factor in factors if factor != ONE])


def _guesses(ratio: Term, rates: list[Term], t: Term) -> Iterator[tuple[Term, int, int]]:
    """A rate, a divisor and a first t, such that ratio ≥ rate/divisor at a few values of t."""
    for rate in rates:
        for start in (2, 16, _SMALL):
            with precision(256):
                try:
                    gaps = [
                        arb(Estimate({t.value: fmpq(at)}).value(rate / ratio))
                        for at in (start, 4 * start, 64 * start, _LARGE, _LARGE * 2**10)
                    ]
                except (NoValue, TooCoarse):
                    continue
                sizes = (s for s in (1, 2, 10, 100, 10**4, 10**8, 10**30) if not any(gap > s for gap in gaps))
                size = None if gaps[-1] > gaps[-2] * 1.001 else next(sizes, None)
            if size:
                yield rate, size if start == 2 else 10 * size, start


class _FamilySampler(Sampler):
    """Draws recipes in which every step is a power or an exponential of t."""

    def __init__(self, problem: Problem, t: Term, constant: Any, seed: int) -> None:
        super().__init__(Problem(problem.facts, problem.integers | {t.value}), seed)
        self.given, self._constant = {t.value: fmpq(_SMALL)}, constant
        self._large = [t, t, t, t, t**2, t**2, t**3, t**4, t**8, t**HALF, apply("exp", t), number(2) ** t]

    def magnitude(self) -> Term:
        large = self.random.choice(self._large)
        return self.random.choice((large, large, large, ONE / large, ONE / large, ONE, number(2)))

    def share(self) -> Term:
        return number(Fraction(self.random.choice((1, 4, 8, 8, 8, 12, 15)), 16))

    def propose(self, name: Any, earlier: set[Any]) -> Term:
        if name == self._constant:
            return number(self.random.choice((1, 1, 2, 2, 10, 1000)))
        luck = self.random.random()
        is_forced = any(forced and needs <= earlier for _, needs, forced in self.boundaries[name])
        return self.magnitude() if luck < 0.35 and not is_forced else super().propose(name, earlier)


def _in_terms_of(t: Term, recipe: Recipe) -> Recipe:
    family: Recipe = {}
    for name, term in recipe.items():
        family[name] = _tidy(term.substitute(family), t)
    return family


def _tidy(term: Term, t: Term) -> Term:
    with precision(96):
        integers = frozenset([t.value])
        algebra = Algebra(Ranges.under(Problem((compare("ge", t, number(2)),))), integers)
        return min(algebra.term(algebra.lower(term)), term, key=lambda form: len(str(form)))


def _unused(name: str, statement: Statement) -> str:
    return next(new for k in count() if (new := f"{name}{k or ''}") not in statement.names)
