"""Expectations that are given the past, as 𝔼_t is. The language has only plain ones.

While a claim is read, such an expectation has a `value`: the unknown that may stand for it. A proof takes
one step from a fixed iterate, or takes means by the tower rule. Counterexamples are in `noise`.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from vscheck.expressions.logic import rational_value
from vscheck.expressions.sorts import Declarations
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, TRUE, ZERO, Term, apply, join, variable
from vscheck.reading.declarations import with_equated
from vscheck.reading.latex.atoms import MathAtom
from vscheck.reading.latex.laws import RANDOM_CAPITALS
from vscheck.reading.latex.ranges import comparisons, terms_of_sequences, unaveraged
from vscheck.reading.latex.scope import Provenance, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.sorts import Sorting
from vscheck.reading.latex.tokens import NotRead

ITERATES = frozenset("wxyzθ")
_COMPARISONS = ("eq", "le", "ge", "lt", "gt")


def conditional_means(formula: Term) -> list[Term]:
    return [part for part in formula.walk() if part.op in EXPECTATIONS and part.value is not None]


def has_plain_means(formula: Term) -> bool:
    return any(part.op in EXPECTATIONS and part.value is None for part in formula.walk())


def as_plain(term: Term) -> Term:
    """With every expectation a plain one."""
    value = None if term.op in EXPECTATIONS else term.value
    return Term(term.op, tuple(map(as_plain, term.args)), value) if term.args else term


class KnownPast:
    """What the given recurrences make from the draws before step t."""

    def __init__(self, scope: Sorting, goal: Term, facts: Sequence[Term], random: Collection[str]) -> None:
        self.scope, self.random, self.t = scope, random, step_of(scope)
        self.varying = with_equated(Declarations(random=tuple(random)), facts).random
        self.known: list[Term] = []
        self.lags: Mapping[str, int] = {}
        self.late: set[str] = set()
        """The sequences that follow the run, and have a term that is not known yet."""
        self.here = [part for fact in facts for part in self.at_the_step(fact).parts("and")]
        self.named = {(spelled(a.text), _script(a)) for a in (*scope.law.subscript, *scope.law.condition)}
        self.is_total = scope.usage.conventions.has_total_means and not scope.law.condition
        if self.t is None or self.is_total:
            return
        terms = [part for part in join("and", [goal, *self.here]).walk() if part.op == "call"]
        draws = {name: self._lag_of_draw(name) for name in random}
        self.lags = lags_of(self.here, self.t, self._adapted(terms) | draws)
        own = [term for term in terms if term.value in self.lags and term.names]
        self.late = {x.value for x in own if x.value not in self.varying and not self._is_earlier(x)}
        self.varying = with_equated(Declarations(random=(*self.varying, *self.late)), facts).random
        self.known = self._known([term for term in terms if self._last_draw(term) is not None], self.t)

    def _latest(self, name: str, formula: Term) -> list[int]:
        """The greatest c for which it has the term t + c of this sequence, if it has any."""
        own = (x.args[0] for x in formula.walk() if x.op == "call" and x.value == name)
        return sorted(c for index in own if self.t and (c := offset(index, self.t)) is not None)[-1:]

    def _lag_of_draw(self, name: str) -> int:
        """Step t draws g_{t−1} if that is what a hypothesis averages, or else what the update has."""
        averaged = [c for fact in self.here for x in conditional_means(fact) for c in self._latest(name, x)]
        rules = rules_in(self.here, self.t).values() if self.t else ()
        return -min([0, *(averaged or (c for rule in rules for c in self._latest(name, rule)))])

    def _adapted(self, terms: Sequence[Term]) -> dict[str, int]:
        """The lags of what follows the run, random or not: the iterates, and the v of 𝔼_t g = vₜ."""
        letters = ((term.value, self.scope.origins[term.value].atom) for term in terms)
        lags = {name: -1 for name, atom in letters if atom and atom.text in ITERATES and name[-1] != "("}
        settled = join("and", self._settled())
        return lags | {name: -1 - c for name in settled.functions for c in self._latest(name, settled)}

    def _settled(self) -> list[Term]:
        """The names and terms that a hypothesis equates to a conditional expectation."""
        equations = (x for fact in self.here for x in comparisons(fact) if x.op == "eq")
        return [leaf for each in equations if conditional_means(each) for leaf in unaveraged(each)]

    def _is_earlier(self, term: Term) -> bool:
        return (self._last_draw(term) or 0) < 0

    def open_the_past(self, whole: Term) -> None:
        """Over whole runs, what the expectations are given is random, and so is what that settles."""
        scope, leaves = self.scope, (x for x in whole.walk() if x.op in ("var", "call"))
        named = {leaf.value for leaf in leaves if scope.law.is_named and self.is_named(leaf)}
        settled = {x.value for x in self._settled() if x.op == "var" and "⋆" not in x.value}
        scope.random.update(x for x in settled if x in scope.found.vectors or x in RANDOM_CAPITALS)
        bounds = (each for each in comparisons(whole) if conditional_means(each))
        capitals = {x.value for each in bounds for x in unaveraged(each)} & RANDOM_CAPITALS
        capitals |= {name for name in settled if name[0].isupper()} - scope.found.wholes
        scope.random |= scope.unless_denied(capitals - scope.random - named)
        scope.random.update(named - scope.found.wholes, self.lags)
        self.varying = (*self.varying, *named - scope.found.wholes)

    def _known(self, terms: list[Term], t: Term) -> list[Term]:
        law, own = self.scope.law, list(filter(self.is_named, terms))
        if law.condition and not law.is_filtration:
            return own * law.is_named
        known = list(filter(self._is_earlier, terms))
        scripts = {script for _, script in self.named if script}
        means = (mean for fact in self.here for mean in fact.walk() if mean.op in EXPECTATIONS)
        is_drawn = any(self._last_draw(term) == 0 for mean in means for term in terms_of_sequences(mean))
        is_drawn &= not (law.subscript and scripts)
        scripts = scripts or {shown(law.subscript)}
        # ℱ_{t−1} is the past of step t only if a hypothesis averages the draw of step t under it.
        is_past = scripts == {str(t.value)} or (scripts == {f"{t.value} - 1"} and is_drawn)
        return known * (is_past and set(own).isdisjoint(known))

    def is_named(self, term: Term) -> bool:
        """Whether the subscript or the condition has this name, or this term of a sequence."""
        if term.op == "var":
            atom = self.scope.origins[term.value].atom if term.value in self.scope.origins else None
            return atom is not None and (spelled(atom.text), _script(atom)) in self.named
        shift = offset(term.args[0], self.t) if self.t else None
        return (
            self.t is not None and shift is not None and (term.value[:-1], self._spaced(shift)) in self.named
        )

    def knows(self, term: Term) -> bool:
        """Whether the term comes out of the conditional expectation."""
        if term.op in EXPECTATIONS or term in self.known:
            return True
        if term.op == "var" and self.scope.law.is_named and self.is_named(term):
            return True
        return term.op not in BINDERS and term.value not in self.varying and all(map(self.knows, term.args))

    def at_the_step(self, fact: Term) -> Term:
        if fact.op == "and":
            return Term("and", tuple(map(self.at_the_step, fact.args)))
        return fact.args[2].replace({fact.args[0]: self.t}) if fact.op == "for_all" and self.t else fact

    def _last_draw(self, term: Term) -> int | None:
        """The latest step whose draw the term depends on, counted from t."""
        shift = offset(term.args[0], self.t) if self.t and term.value in self.lags else None
        return None if shift is None else shift + self.lags[term.value]

    def _spaced(self, shift: int) -> str:
        return f"{self.t} {'-+'[shift > 0]} {abs(shift)}" if shift else str(self.t)

    def names(self) -> dict[Term, Term]:
        """A name for each known term, since a sequence is random as a whole."""
        scope, found = self.scope, {}
        for term in (each for each in self.known if each.value in self.varying):
            index = str(term.args[0]).replace(" ", "")
            name = f"{term.value[:-1]}_{index if len(index) == 1 else '{' + index + '}'}"
            scope.origins[name] = Provenance(scope.origins[term.value].atom)
            scope.found.vectors.update([name] * (term.value in scope.found.vectors))
            found[term] = variable(name)
        return found

    def fixed(self, formula: Term, names: Mapping[Term, Term]) -> Term:
        """With those names. What holds of their sequences at each step is taken at t."""
        if formula.op == "and":
            return Term("and", tuple(self.fixed(part, names) for part in formula.args))
        if formula.op == "for_all" and any(term.value in formula.functions for term in names):
            formula = self.at_the_step(formula)
        return formula if any(part.op in BINDERS for part in formula.walk()) else formula.replace(names)

    # The tower rule.

    def unconditioned(self, term: Term) -> Term:
        """A term with the same mean, without the conditional expectations in which it is linear."""
        if term.op == "E":
            inner = self.unconditioned(term.args[0])
            return apply("E", inner) if term.value is None else inner
        if term.op in ("add", "neg", "sum"):
            return Term(term.op, tuple(map(self.unconditioned, term.args)))
        if term.op == "pow" and rational_value(term.args[1]) == 2:
            base = term.args[0]
            is_length = base.op == "norm"
            product = apply("dot", base.args[0], base.args[0]) if is_length else base * base
            return self.unconditioned(product) if conditional_means(base) else term
        places = {"mul": range(len(term.args)), "dot": range(2), "div": range(1)}.get(term.op, range(0))
        for place in (place for place in reversed(places) if conditional_means(term.args[place])):
            before, inner, after = term.args[:place], term.args[place], term.args[place + 1 :]
            others = join("mul", [*before, *after])
            is_apart = any(part.op in BINDERS for part in inner.walk()) and bool(others.functions)
            if self.knows(others) and not is_apart and not has_plain_means(inner):
                return Term(term.op, (*before, self.unconditioned(inner), *after))
        return term

    def averaged(self, fact: Term, goal: Term) -> Term:
        """What a hypothesis says of plain expectations."""
        if not conditional_means(fact):
            return fact
        if fact.op in ("and", "for_all", "implies"):
            frame = 0 if fact.op == "and" else len(fact.args) - 1
            guard = join("and", list(fact.args[:frame]))
            parts = [self.averaged(part, goal) for part in fact.args[frame:]]
            is_fixed = not guard.functions and all(map(self.scope.is_index, guard.names))
            return Term(fact.op, (*fact.args[:frame], *parts)) if is_fixed and parts != [TRUE] else TRUE
        sides = list(map(self.unconditioned, fact.args))
        if fact.op not in _COMPARISONS or any(map(conditional_means, sides)):
            return TRUE
        scope = self.scope
        # Whatever changes from step to step may depend on the past.
        scope.random.update(
            term.value for term in fact.walk() if term.op == "call" and term.value[-1] in "_^"
        )
        unsure = scope.found.vectors.union(scope.random, self.varying)
        means = (apply("E", x) if x.functions or not unsure.isdisjoint(x.names) else x for x in sides)
        facts = [Term(fact.op, tuple(means))]
        if fact.op == "eq" and (mean := next((x for x in fact.args if x.op == "E" and x.value), None)):
            other = fact.args[mean == fact.args[0]]
            facts += self._orthogonal(mean, other, goal) if not conditional_means(other) else []
        return join("and", facts)

    def _orthogonal(self, mean: Term, value: Term, goal: Term) -> Iterator[Term]:
        """What is left of g beside 𝔼_t[g] is orthogonal to whatever is known."""
        is_vector, noise = self.scope.is_vector, mean.args[0] if value == ZERO else mean.args[0] - value
        rules = [fact for fact in self.here if fact.op == "eq" and not conditional_means(fact)]
        parts = join("and", [goal, *rules]).walk()
        if is_vector(mean):
            leaves = [x for x in parts if x.op in ("var", "call", "grad") and is_vector(x)]
        else:
            leaves = [
                x for x in parts if x.value in self.varying and x.op in ("var", "call") and not is_vector(x)
            ]
        own = [value] * (is_vector(value) or (value.op in ("var", "call") and bool(value.functions)))
        for each in dict.fromkeys((*own, *filter(self.knows, leaves))):
            if not each.functions or set(each.names) <= {*mean.names, *goal.names}:
                yield apply("eq", apply("E", apply("dot" if is_vector(mean) else "mul", noise, each)), 0)

    def flattened(self, term: Term) -> Term:
        """With 𝔼[X] in place of 𝔼[𝔼_t X]."""
        if term.op == "E" and term.value is None:
            return self.unconditioned(term)
        return Term(term.op, tuple(map(self.flattened, term.args)), term.value) if term.args else term

    def unknowns(self, term: Term) -> Term:
        """With its unknown in place of each conditional expectation."""
        if term.op in EXPECTATIONS and term.value is not None:
            unknown: Term = term.value
            if unknown == TRUE:
                raise NotRead("a conditional expectation in a sum has a second index", 0)
            self.scope.random.add(unknown.value)
            self.scope.found.vectors.update([unknown.value] * self.scope.is_vector(term))
            return unknown
        return Term(term.op, tuple(map(self.unknowns, term.args)), term.value) if term.args else term

    # The two ways to a proof.

    def is_one_step(self, goal: Term, facts: Sequence[Term]) -> bool:
        """Whether the goal is about what the past leaves open, and not about whole runs."""
        if conditional_means(goal):
            return not has_plain_means(goal) and not self._is_moving(goal)
        return not any(map(has_plain_means, (goal, *facts))) and not any(map(self._is_moving, self.here))

    def _is_moving(self, formula: Term) -> bool:
        binders = (part for part in formula.walk() if part.op in BINDERS)
        return any(
            part.args[0].value in self.scope.conditioned and conditional_means(part) for part in binders
        )

    def given_the_past(self, fact: Term, goal: Term) -> Term:
        """What is left of a hypothesis at step t, once the past is known."""
        parts = (
            self.at_the_step(x) if x.args[:1] == (self.t,) and self._is_moving(x) else x
            for x in fact.parts("and")
        )
        kept = [part for part in parts if not has_plain_means(part) and not self._is_moving(part)]
        # What holds on an event says nothing of a random term elsewhere.
        is_pointwise = any(leaf.value in self.varying for leaf in unaveraged(goal))
        is_local = is_pointwise and not self.scope.law.obeys_the_tower_rule
        return join("and", [part for part in kept if not (is_local and conditional_means(part))])

    def in_total(self, fact: Term, goal: Term) -> Term:
        """What a hypothesis says of plain expectations, and of the goal's unknowns."""
        own, parts = set(conditional_means(goal)), fact.parts("and")
        sure = [
            self.unknowns(x) for x in parts if conditional_means(x) and own.issuperset(conditional_means(x))
        ]
        return join("and", [*(self.averaged(part, goal) for part in parts), *sure])


def step_of(scope: Sorting) -> Term | None:
    """The index in what the expectations are given, if there is just one."""
    steps = [name for name in scope.conditioned if scope.is_index(name)]
    return variable(steps[0]) if len(steps) == 1 else None


def _script(atom: MathAtom) -> str:
    return shown(atom.sub or atom.sup) if atom.kind == "name" else ""


def offset(index: Term, t: Term) -> int | None:
    """The c of an index t + c."""
    values = (
        [rational_value(index.replace({t: ZERO + n})) for n in (0, 1)] if index.names == (t.value,) else []
    )
    is_shift = bool(values) and None not in values and values[1] - values[0] == 1 and values[0].q == 1
    return int(values[0].p) if is_shift else None


def rules_in(facts: Sequence[Term], t: Term) -> dict[Term, Term]:
    """Each term at step t that an equation gives, with its value."""
    rules = {}
    for fact in (each for each in comparisons(join("and", list(facts))) if each.op == "eq"):
        if fact.args[0].op == "call" and offset(fact.args[0].args[0], t) is not None:
            rules[fact.args[0]] = fact.args[1]
        elif not conditional_means(fact) and len(names := stepped(fact)) == 1:
            # As in x_{t+1} − xₜ = −ηgₜ. It depends on the rest of the equation.
            shifts = {x: offset(x.args[0], t) for x in unaveraged(fact) if x.value in names}
            if None not in shifts.values():
                latest = max(shifts, key=lambda x: shifts[x] or 0)
                rules[latest] = apply("add", *fact.args).replace({latest: ZERO})
    return rules


def stepped(equation: Term) -> set[str]:
    """The sequences of which it has several terms."""
    terms = Counter(term.value for term in set(unaveraged(equation)) if term.op == "call" and term.names)
    return {name for name, count in terms.items() if count > 1}


def lags_of(facts: Sequence[Term], t: Term, random: Mapping[str, int]) -> Mapping[str, int]:
    """For each random sequence, the c for which its term k depends on the draws up to k + c.

    `random` has the random names, each with that c for the case that no equation gives it.
    """
    rules = rules_in(facts, t)
    defined = {term.value for term in rules}
    lags = {name: lag for name, lag in random.items() if name.endswith(("_", "^")) and name not in defined}
    for _ in range(2 * len(rules)):
        for term, value in rules.items():
            parts = [each for each in terms_of_sequences(value) if each.value in lags]
            offsets = [offset(each.args[0], t) for each in parts]
            if None in offsets or not set(value.names).isdisjoint(random):
                return {}
            draws = [(shift or 0) + lags[each.value] for each, shift in zip(parts, offsets, strict=True)]
            if draws:
                lag = max(draws) - (offset(term.args[0], t) or 0)
                lags[term.value] = max(lag, lags.get(term.value, lag))
    return lags
