"""Brings the formulas of a claim, as they were read, into the language of the prover.

Conditional expectations, names with two indices and "for all x" are not in that language. The *general* view
of a claim that has them gives up some of its hypotheses, so it serves for a proof. Each special *case* adds
some, so it serves for a counterexample.
"""

from collections.abc import Callable
from itertools import product
from typing import Literal, NamedTuple

from vscheck.expressions.terms import BINDERS, ONE, TRUE, Term, apply, join
from vscheck.reading.latex.conditions import Conditions
from vscheck.reading.latex.doubts import meant_for_all, meant_for_half_steps
from vscheck.reading.latex.hypotheses import universal
from vscheck.reading.latex.noise import OneDraw, is_exact, without_noise
from vscheck.reading.latex.past import KnownPast, as_plain, conditional_means, has_plain_means
from vscheck.reading.latex.points import (
    as_quadratics,
    at_the_points,
    for_all_points,
    of_a_round,
    with_a_minimum,
)
from vscheck.reading.latex.randomness import fixed_starts, in_the_mean, random_names
from vscheck.reading.latex.ranges import bounded_below, counted_from_one, free_indices, implied_ranges
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tables import MEMBER, ROUND, TwoIndices, entries


class Case(NamedTuple):
    """How much is random, the index on which no name with two depends, and whether functions are plain."""

    draws: Literal["none", "one"] | None = None
    ignored: int | None = None
    is_quadratic: bool = False


GENERAL = Case()


class View:
    """`terms` has the goal, the `given`s, the side conditions, and any `others` that are no hypotheses."""

    def __init__(
        self,
        scope: Conditions,
        terms: list[Term | None],
        given: range,
        others: range,
        is_known: Callable[[Conditions, str, Term], bool],
    ) -> None:
        self.scope, self.terms, self.given, self.is_known = scope, terms, given, is_known
        self.stated = [place for place in range(1, others.start) if terms[place]]
        self.assumed: list[Term] = []
        self.random: set[str] = set()
        self.caveats: list[str] = []
        self.cases: list[Case] = []
        self.note = ""

    @property
    def goal(self) -> Term:
        return self.terms[0] or TRUE

    @property
    def facts(self) -> list[Term]:
        return [self.terms[place] or TRUE for place in self.stated]

    @property
    def _parts(self) -> list[Term]:
        """The goal, and then each comparison that is stated."""
        return [self.goal, *(part for term in filter(None, self.terms[1:]) for part in term.parts("and"))]

    def _change(self, hypothesis: Callable[[Term], Term], goal: Callable[[Term], Term]) -> None:
        self._set([goal(self.goal), *map(hypothesis, self.facts)])

    def _set(self, formulas: list[Term]) -> None:
        for place, formula in zip((0, *self.stated), formulas, strict=True):
            self.terms[place] = formula

    def take(self, case: Case) -> None:
        """Rewrite the terms for this case. It raises NotRead if they have none of that kind."""
        scope = self.scope
        scope.implied = {
            fact: None for fact in scope.implied if not entries(fact) and not conditional_means(fact)
        }
        goal, facts = self.goal, self.facts
        needs_quadratics = bool(of_a_round(scope) or for_all_points(scope, self.goal, self.facts))
        is_special = needs_quadratics or scope.has_series
        if case.draws and not case.is_quadratic:
            self._change(
                lambda x: join("and", [with_a_minimum(scope, y) for y in x.parts("and")]), lambda x: x
            )
        elif case.is_quadratic:
            self._set(as_quadratics(scope, self.goal, self.facts))
        else:
            self._change(lambda fact: at_the_points(scope, fact, goal, facts), lambda same: same)
        ignored = self._with_one_index(case)
        is_general = case == GENERAL and not scope.is_typed
        starts = self._with_fixed_starts() if is_general else []
        firsts = counted_from_one(self.goal, [*self._parts[1:], *starts])
        past = self._past() if any(map(conditional_means, self._parts)) else None
        has_cases = is_exact(past, self._parts) if past else ignored or is_special
        if has_cases and is_general:
            draws: list[Literal["none", "one"] | None] = ["none", "one"] if past else [None]
            self.cases = [Case(*each, is_special) for each in product(draws, ignored or [None])]
        is_one_step = past is not None and case == GENERAL and self._for_a_proof(past)
        if past and case.draws == "none":
            self._change(without_noise, as_plain)
        self._quantify(firsts, is_one_step)
        self.caveats += meant_for_all(self.goal, [part for fact in self.facts for part in fact.parts("and")])
        self.caveats += () if scope.is_typed else meant_for_half_steps(self._parts)
        self.assumed = [*self._assumed(), *starts]
        self.random = set() if case.draws == "none" else self._random()
        if is_one_step:
            self._fix_the_past()
        elif case.draws == "one":
            self._draw_once()
        self._change(as_plain, as_plain)
        self.note = self.note or _note(case._replace(is_quadratic=case.is_quadratic and needs_quadratics))

    def _with_one_index(self, case: Case) -> list[int | None]:
        """Returns the indices that a special case may ignore."""
        if not any(map(entries, self._parts)):
            return []
        tables = TwoIndices(self.scope, [self.goal, *self.facts])
        self._set(tables.sliced() if case.ignored is None else tables.alike(case.ignored))
        if case.ignored is None:
            self.scope.caveats["a name with two indices is taken in a few rounds only"] = None
        return [MEMBER, ROUND]

    def _with_fixed_starts(self) -> list[Term]:
        """Returns the hypotheses that say so."""
        has_numbered = any(x.op == "call" and not x.names for part in self._parts for x in part.walk())
        if not (has_numbered and has_plain_means(self.goal)):
            return []
        starts = fixed_starts(self.scope, self.goal, self.facts, random := self._random())

        def averaged(fact: Term) -> Term:
            parts = fact.parts("and")
            loose = [x for x in parts if x.op == "eq" and set(starts).isdisjoint(x.args)]
            return join("and", [in_the_mean(x, starts, random) if x in loose else x for x in parts])

        if starts:
            self._change(averaged, lambda goal: in_the_mean(goal, starts, random))
            self.note = "the start of the recurrence is taken to be fixed"
        return [apply("eq", start, apply("E", start)) for start in starts]

    def _past(self) -> KnownPast:
        return KnownPast(self.scope, self.goal, self.facts, self._random())

    def _for_a_proof(self, past: KnownPast) -> bool:
        """Returns whether the link is about one step."""
        scope, goal = self.scope, self.goal
        law = (
            f"𝔼_{shown(scope.law.subscript)}"
            if scope.law.subscript
            else f"𝔼[· | {shown(scope.law.condition)}]"
        )
        scope.caveats[f"not all that is given of {law} is used"] = None
        if past.is_one_step(goal, self.facts):
            self.note = f"𝔼 stands for {law}" * bool(conditional_means(goal))
            self._change(lambda fact: past.given_the_past(fact, goal), lambda same: same)
            return True
        past.open_the_past(join("and", self._parts))
        flat = past.flattened(goal)
        self.note = self.note or f"the tower rule has taken {law} out of 𝔼" * (flat != goal)
        self._change(lambda fact: past.in_total(fact, flat), lambda _: past.unknowns(flat))
        scope.conditioned.clear()
        return False

    def _quantify(self, firsts: dict[str, int], is_one_step: bool) -> None:
        """A free index is universal in a `given`, and in a side condition if only a sum has it."""
        parts, goal = self._parts, self.goal
        summed = {part.args[0].value for part in goal.walk() if part.op in BINDERS} - {*goal.names}
        for place, fact in zip(self.stated, self.facts, strict=True):
            if place in self.given or summed.issuperset(free_indices(fact)):
                self.terms[place] = universal(self.scope, fact, firsts, parts, is_one_step)

    def _random(self) -> set[str]:
        scope, whole = self.scope, join("and", [*filter(None, self.terms), *self.assumed])
        stated = join("and", self.facts)
        guessed = (
            ()
            if scope.is_typed
            else random_names(scope, self.goal, self.facts, lambda name: self.is_known(scope, name, stated))
        )
        return scope.random.intersection((*whole.names, *whole.functions)).union(guessed)

    def _fix_the_past(self) -> None:
        past = KnownPast(self.scope, self.goal, self.facts, self.random)
        is_at_a_step = (
            past.t and past.t.value in self.goal.names and not any(p.op in BINDERS for p in self.goal.walk())
        )
        if is_at_a_step and (names := past.names()):
            self._change(lambda fact: past.fixed(fact, names), lambda goal: past.fixed(goal, names))
            self.random |= set(past.lags).intersection(past.varying)  # Their other terms stay random.
        self.random |= past.late

    def _draw_once(self) -> None:
        past = KnownPast(self.scope, self.goal, self.facts, self.random)
        draw = OneDraw(past, self.goal, self._parts[1:])
        if past.t is None:
            self.random = draw.at_once()
            return
        split, added = draw.at_one_step(past.t)
        self._change(lambda fact: join("and", [split[part] for part in fact.parts("and")]), as_plain)
        self.assumed += added
        self.random = {name for name in self.random if name.endswith(("_", "^"))}

    def _assumed(self) -> list[Term]:
        scope, goal, facts = self.scope, self.goal, self.facts
        parts = [part for fact in facts for part in fact.parts("and")]
        unbounded = scope.found.wholes - bounded_below(parts)
        if scope.is_typed:
            atoms = {name: scope.origins[name].atom for name in unbounded & set(scope.origins)}
            unbounded -= {name for name, atom in atoms.items() if atom and scope.declares("integers", atom)}
        assumed = implied_ranges(goal, parts, unbounded, fewest=int(not scope.is_typed))
        counts = (part.args[0] for part in goal.walk() if part.op in ("factorial", "binomial"))
        assumed += [
            apply("ge", n, 0) for n in counts if n.op == "var" and n.value in unbounded & set(goal.names)
        ]
        present = {name for term in (goal, *facts) for name in (*term.names, *term.functions, *term.sets)}
        assumed += [fact for fact in scope.implied if present.issuperset((*fact.names, *fact.functions))]
        curved, smooth = (
            [x for x in parts if x.op == op and len(x.args) == 1] for op in ("strongly_convex", "smooth")
        )
        pairs = () if scope.is_typed else product(curved, smooth)
        assumed += [apply("le", low.args[0], high.args[0]) for low, high in pairs if low.value == high.value]
        weaker = {apply("ge", fact.args[0], 0) for fact in assumed if fact.op == "ge" and fact.args[1] == ONE}
        return [fact for fact in dict.fromkeys(assumed) if fact not in parts and fact not in weaker]


def _note(case: Case) -> str:
    """What a counterexample in this case is like."""
    noise = {"none": "nothing is random", "one": "just one draw is random", None: ""}[case.draws]
    alike = {MEMBER: "throughout a round", ROUND: "in each round", None: ""}[case.ignored]
    plain = "a function f is a_{f}·‖x‖²/2 + ⟨b_{f}, x⟩ + c_{f}" * case.is_quadratic
    return " and ".join(
        filter(None, (noise, alike and f"a name with two indices is the same {alike}", plain))
    )
