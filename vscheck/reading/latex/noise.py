"""Special cases in which a conditional expectation is exactly a plain one, or none at all.

A counterexample in one of them meets the hypotheses at every step, as they were written.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from vscheck.expressions.terms import BINDERS, EXPECTATIONS, ZERO, Term, apply, call, join, number
from vscheck.reading.latex.past import (
    ITERATES,
    KnownPast,
    as_plain,
    conditional_means,
    lags_of,
    offset,
    rules_in,
)
from vscheck.reading.latex.ranges import unaveraged
from vscheck.reading.latex.tokens import NotRead

_LATEST_STEP = 4
_STEADY = -3  # The lag of a random sequence that is not drawn at the step.


def without_noise(term: Term) -> Term:
    """The term where nothing is random that a conditional expectation averages over."""
    args = tuple(map(without_noise, term.args))
    if term.op not in EXPECTATIONS or term.value is None:
        return Term(term.op, args, term.value) if args else term
    return args[0] if term.op == "E" else ZERO if term.op == "Var" else apply("if", args[0], 1, 0)


class OneDraw:
    """Nothing is random before one step, and all is known after it. So 𝔼_t is 𝔼 until then, later none."""

    def __init__(self, past: KnownPast, goal: Term, facts: Sequence[Term]) -> None:
        self.past, self.law = past, past.scope.law
        self.stated = [fact for fact in past.here if conditional_means(fact)]
        formulas = [*self.stated, *[goal] * bool(conditional_means(goal))]
        self.outside = {leaf for each in formulas for leaf in self._leaves(each)}
        self.outside.update(x for x in join("and", formulas).walk() if self._is_given(x))
        averaged = formulas if past.t is None and self.law.is_named else self.stated
        means = [set(self._leaves(x.args[0])) for each in averaged for x in conditional_means(each)]
        self.inside = set[Term]().union(*means)
        # The H of 𝔼_t[HₜXₜ] may be known beforehand, if nothing averages it on its own.
        names = ({leaf.value for leaf in each if self._may_be_drawn(leaf)} for each in means)
        self.alone = {name for each in names if len(each) == 1 for name in each}
        self.goal, self.facts = goal, facts

    def _leaves(self, term: Term) -> Iterator[Term]:
        """Its random names and terms of sequences, outside any expectation."""
        return (leaf for leaf in unaveraged(term) if leaf.value in self.past.varying)

    def _is_given(self, term: Term) -> bool:
        return self.law.is_named and term.op in ("var", "call") and self.past.is_named(term)

    def _is_drawn(self, leaf: Term) -> bool:
        return leaf.value in self.alone and self._may_be_drawn(leaf)

    def _may_be_drawn(self, leaf: Term) -> bool:
        """Under 𝔼_ξ only ξ is, if it occurs. An iterate is not, whatever gives it."""
        atom, t = self.past.scope.origins[leaf.value].atom, self.past.t
        named = list(filter(self.past.is_named, self.inside)) * bool(self.law.subscript)
        is_next = leaf.op == "call" and t is not None and (offset(leaf.args[0], t) or 0) > 0
        is_iterate = atom is None or (atom.text in ITERATES and bool(atom.sub or leaf.args) and not is_next)
        return leaf not in self.outside and not is_iterate and leaf in (named or self.inside)

    def at_once(self) -> set[str]:
        """With no steps: the names that stay random."""
        drawn = {leaf.value for leaf in self.inside if self._is_drawn(leaf)}
        _require(drawn and all(leaf.op == "var" for leaf in (*self.inside, *self.outside)))
        return drawn

    def at_one_step(self, t: Term) -> tuple[Mapping[Term, Term], list[Term]]:
        """What takes the place of each hypothesis, and the hypotheses that fix the step and its past."""
        whole = join("and", [self.goal, *self.stated])
        _require(not any(x.op in BINDERS and conditional_means(x) for x in whole.walk()))
        lags = lags_of(self.past.here, t, self._draws(t))
        _require(lags and all(self._is_before(x, t, lags) for x in whole.walk() if self._is_given(x)))
        for fact in self.stated * self.law.is_named:  # A mean given xₜ does not settle what xₜ does not.
            body = fact.args[1] if fact.op == "implies" else fact
            _require(
                conditional_means(body)[-1] in body.args and all(map(self._is_given, self._leaves(body)))
            )
        lows = (
            f.args[f.op == "ge"] for f in self.facts if f.op in ("ge", "le") and f.args[f.op == "le"] == t
        )
        step = max([1, *(int(low.value) for low in lows if low.op == "num")])
        _require(step <= _LATEST_STEP)
        sequences = {name for name in self.past.random if name.endswith(("_", "^"))} | set(lags)
        early = [
            call(name, number(k)) for name in sorted(sequences) for k in range(step - lags.get(name, _STEADY))
        ]
        added = [apply("eq", term, apply("E", term)) for term in early]
        split = {
            fact: join("and", [_split(part, t, step) for part in fact.parts("and")]) for fact in self.facts
        }
        return split, [*added, *[apply("eq", t, step)] * (t.value in self.goal.names)]

    def _draws(self, t: Term) -> dict[str, int]:
        """The lag of each random name. The latest terms that the hypotheses average are drawn at step t."""
        defined = {term.value for term in rules_in(self.past.here, t)}
        shifts = {leaf: offset(leaf.args[0], t) for leaf in (*self.inside, *self.outside) if leaf.args}
        known = {leaf: shift for leaf, shift in shifts.items() if shift is not None}
        _require(len(known) == len(shifts))
        drawn = [leaf for leaf in known if leaf.value not in defined and self._is_drawn(leaf)]
        drawn = [x for x in drawn if all(known[x] >= c for y, c in known.items() if y.value == x.value)]
        _require(drawn)
        latest = max(map(known.__getitem__, drawn))
        return dict.fromkeys(self.past.random, _STEADY) | {
            x.value: -latest for x in drawn if known[x] == latest
        }

    @staticmethod
    def _is_before(term: Term, t: Term, lags: Mapping[str, int]) -> bool:
        return term.op == "call" and (offset(term.args[0], t) or 0) + lags.get(term.value, _STEADY) < 0


def _split(fact: Term, t: Term, step: int) -> Term:
    """A hypothesis on each step, with plain expectations up to this one and with none after it."""
    if not conditional_means(fact):
        return fact
    _require(fact.op == "for_all" and fact.args[0] == t)
    _, extent, body = fact.args
    *guards, core = body.args if body.op == "implies" else (body,)
    later = apply("implies", join("and", [*guards, apply("ge", t, step + 1)]), without_noise(core))
    early = [as_plain(body.replace({t: number(k)})) for k in range(step + 1)]
    return join("and", [*early, apply("for_all", t, extent, later)])


def is_exact(past: KnownPast, formulas: Collection[Term]) -> bool:
    """Whether the law is known to average nothing where nothing is random. 𝔼_k may draw the k of a sum."""
    scope, parts = past.scope, list(join("and", list(formulas)).walk())
    if not scope.law.obeys_the_tower_rule or past.is_total:
        return False
    has_steps = past.t is not None and any(p.op == "call" and offset(p.args[0], past.t) for p in parts)
    return not scope.law.is_step or has_steps or all(part.op != "sum" for part in parts)


def _require(condition: object) -> None:
    if not condition:
        raise NotRead("it has no such special case", 0)
