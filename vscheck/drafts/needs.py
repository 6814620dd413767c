"""Finds what the prose must say for a link to hold: signs, an earlier display, a class, or a simpler link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from vscheck.claims.draft_records import Location
from vscheck.drafts.attempts import Decided, clash, proof
from vscheck.drafts.questions import LinkClaim, free_names, universal
from vscheck.drafts.readings import means
from vscheck.drafts.residuals import residual, size, without_losses
from vscheck.errors import InputError
from vscheck.expressions.logic import negation, where
from vscheck.expressions.terms import ONE, Term, apply, call, join, variable
from vscheck.prover.sequences.shapes import shows
from vscheck.reading.declarations import of_vectors, with_equated
from vscheck.reading.latex.ranges import is_about_one_term
from vscheck.reading.names import OPERATOR

# The customary names, which only decide what is tried first.
_SMOOTHNESS = ("L", "beta", "M", "H", "ell")
_CURVATURE = ("mu", "alpha", "m", "lambda", "sigma")
_STEPS = ("eta", "gamma", "alpha", "h", "tau")
_SHARES = (
    "delta",
    "epsilon",
    "varepsilon",
    "p",
    "q",
    "rho",
    "theta",
    "gamma",
    "lambda",
    "eta",
    "alpha",
    "beta",
)
_MOST_PROOFS = 3


@dataclass(frozen=True)
class Premiss:
    """A link of another display, as a hypothesis. It `defines` a name, or else is a claim of its own."""

    location: Location
    label: str
    reading: LinkClaim
    defines: Term | None = None
    is_prose: bool = False
    """Whether it stands in the words that lead to the link's own display."""
    is_assumed: bool = False
    """Whether its display states an assumption."""
    is_near: bool = False
    """Whether it is in the link's own section, so that a counterexample must respect it."""
    steps: tuple[Term, ...] = ()
    """The links of its chain."""

    @property
    def is_taken(self) -> bool:
        """Whether the author takes it for granted, and does not claim it."""
        return self.defines is not None or self.is_prose or self.is_assumed


class Needs(NamedTuple):
    """A proof of the link from what is declared, from some `conditions`, and from earlier displays."""

    conditions: list[Term]
    earlier: list[Premiss]
    proof: Decided
    is_instance: bool = False
    """Whether the earlier display is no part of the proof, and says the first condition of other vectors."""


class Suspects:
    """The hypotheses that the prose of a paper most often has, for one link."""

    def __init__(self, link: LinkClaim, premisses: Sequence[Premiss], effort: float) -> None:
        self.effort, self.sources = effort, dict[Term, Premiss]()
        self.known = [*link.given, *link.later]
        for premiss in premisses:
            if fitted := _fitted(premiss, link, *self.sources):
                wider, formula = fitted
                if not (premiss.is_taken and self._is_idle(wider, formula)):
                    link = wider
                    self.sources.setdefault(formula, premiss)
        self.link, self.premisses, self._proofs = link, premisses, 0
        self.definitions = [formula for formula, each in self.sources.items() if each.is_taken]
        self.binding = [formula for formula in self.definitions if self.sources[formula].is_near]

    @property
    def to_meet(self) -> list[Term]:
        """The hypotheses of a counterexample."""
        return list(dict.fromkeys([*self.known, *self.link.bearing([*self.known, *self.binding])]))

    @cached_property
    def cases(self) -> list["Suspects"]:
        """Those in which a counterexample to the link is sought. Each has all that one must meet."""
        if self.link.cases is None:
            return [self]
        binding, found = [self.sources[formula] for formula in self.binding], []
        for case in self.link.cases:
            own = [_in_case(each, case) for each in binding]
            found += [Suspects(case, list(filter(None, own)), self.effort)] if all(own) else []
        return found

    def _is_idle(self, link: LinkClaim, formula: Term) -> bool:
        """Prose often repeats what is declared, or speaks of a case that the declarations rule out."""
        if any(formula in (each, each.args[-1] if each.op == "for_all" else each) for each in self.known):
            return True
        if link.screen(self.known).allows(formula):  # Floats do not tell x > 0 from x ≥ 0.
            return bool(proof(link.about(formula), self.known, self.effort))
        # So may a later supposition.
        later = [*self.known, *(each for each, source in self.sources.items() if source.is_prose)]
        if formula.op in ("eq", "for_all") and not free_names(formula) <= free_names(join("and", later)):
            return False  # Its new name can mostly be chosen to meet it.
        return bool(link.given) and clash(link, later, [formula], self.effort)

    @cached_property
    def looks_true(self) -> bool:
        """Whether it seems to need nothing, so that only a proof is missing."""
        return bool(self.link.screen(self.link.bearing(self.known)).allows(self.link.goal))

    @property
    def looks_false(self) -> bool:
        return self.link.screen(self.link.bearing(self.known)).allows(self.link.goal) is False

    @cached_property
    def looks_explained(self) -> bool:
        """Whether it seems to follow from the definitions and assumptions of other sections."""
        link, pool = self.link, [*self.known, *self.definitions]
        return self.definitions != self.binding and bool(link.screen(link.bearing(pool)).allows(link.goal))

    def signs(self, *others: Term) -> list[Term]:
        """That each parameter is positive, and each term of a sequence of numbers."""
        link, whole = self.link, apply("and", self.link.goal, *others)
        uses = [
            part for part in whole.walk() if part.op == "call" and not link.declared.is_vector(part.args[0])
        ]
        indices = {name for part in uses for name in part.names}
        skipped = {*link.declared.vectors, *link.opaque, *(indices & set(link.integers))}
        found = [apply("gt", variable(name), 0) for name in whole.names if name not in skipped]
        for name in dict.fromkeys(part.value for part in uses if part.value not in skipped):
            own, k = [part for part in uses if part.value == name], link.problem.fresh("t", whole)
            if any(name in each.functions for each in link.given):
                continue
            if all(set(part.names) <= set(link.goal.names) for part in own):
                found += [apply("gt", part, 0) for part in own]
            else:
                found.append(universal(k, apply("gt", call(name, k), 0)))
        known = link.numbers(self.known)
        return [
            each for each in found if not any(shows(known, side) for side in (where(each), negation(each)))
        ]

    def under(self, *guesses: Term, work: float = 1) -> Needs | None:
        """A proof from the declarations, and from as few of these guesses and of the signs as will do."""
        link, fewer = self.link, [*self.known, *guesses]
        pool = [*fewer, *self.signs(*guesses)]
        looks = link.screen(link.bearing(pool)).allows(link.goal)
        if self._proofs >= _MOST_PROOFS or looks is False:
            return None
        self._proofs += 1 + 2 * self.looks_true
        # With no instances, nothing tells which signs can be spared.
        found = proof(link, fewer, self.effort / 2) if looks is None and guesses and pool != fewer else None
        found = found or proof(link, pool, self.effort * work)
        return self.needs(found) if found and self.is_telling(found) else None

    def is_telling(self, found: Decided) -> bool:
        """Whether what a proof adds to the declarations can hold with them, and is not the link itself."""
        added = [each for each in found.statement.hypotheses if each not in self.known]
        is_circular = found.statement.goal in added and found.statement.goal not in self.sources
        is_whole = set(self.link.bearing([*self.known, *added])) <= set(found.statement.hypotheses)
        return not is_circular and (is_whole or not clash(self.link, self.known, added, self.effort))

    def needs(self, found: Decided) -> Needs:
        added = [each for each in found.stated if each not in (*self.known, *self.link.assumed)]
        shown = {formula: each for formula, each in self.sources.items() if not each.is_prose}
        earlier = [shown[each] for each in added if each in shown]
        return Needs([each for each in added if each not in shown], earlier, found)

    def by_definitions(self) -> Needs | None:
        """By signs alone, or with the latest definition of each name."""
        is_new = bool(self.signs()) and not self.looks_true
        return (is_new and self.under()) or (self.under(*self.definitions) if self.definitions else None)

    def by_guesses(self) -> Needs | None:
        """By a class of functions, by what is left of the link, by an earlier claim, or by a range."""
        if self.looks_true:
            return None
        smooth = self._parameters(_SMOOTHNESS)[:1]
        steps = [apply("eq", x, ONE / most) for most in smooth for x in self._parameters(_STEPS)[:1]]
        if found := self._by_any([*islice(self._classes(), 6), *([each] for each in steps)]):
            return found
        if (core := self.residual()) and (found := self._by_residual(core)):
            return found
        claims = [formula for formula in self.sources if formula not in self.definitions]
        return self._by_any([*([each] for each in (*claims, *self._limits())), self._limits()])

    def _by_any(self, options: list[list[Term]]) -> Needs | None:
        self._proofs, likely = 0, (each for each in options if self._seems_enough(*each))
        return next(filter(None, (self.under(*self.definitions, *each) for each in likely)), None)

    def _seems_enough(self, *guesses: Term) -> bool:
        link, every = self.link, (*self.definitions, *guesses)
        return bool(link.screen(link.bearing([*self.known, *every, *self.signs(*every)])).allows(link.goal))

    def residual(self) -> Term | None:
        """What is left of the link, if that is shorter and may hold."""
        goal, problem = self.link.goal, self.link.problem
        for core in (residual(goal, problem), residual(without_losses(goal), problem)):
            inner = core.args[-1].args[-1] if core.op == "for_all" else core
            is_simpler = 4 * size(inner) <= 3 * size(goal) or len(free_names(inner)) < len(free_names(goal))
            if is_simpler and free_names(inner):
                return core
        return None

    def _by_residual(self, core: Term) -> Needs | None:
        self._proofs = 0
        found = self.under(core, work=4 if core.op == "for_all" else 1)
        like = [
            each
            for each in self.premisses
            if not each.defines and not each.is_prose and _matches(each.reading, core)
        ]
        if found and like and core in found.conditions:
            return found._replace(earlier=like[:1], is_instance=True)
        return found

    def _parameters(self, customary: Sequence[str]) -> list[Term]:
        everything = apply("and", self.link.goal, *self.link.bearing([*self.link.given, *self.definitions]))
        names = set(everything.names) - {*self.link.declared.vectors, *self.link.integers}
        return [variable(name) for name in customary if name in names]

    def _classes(self) -> Iterator[list[Term]]:
        link = self.link
        parts = list(apply("and", link.goal, *link.bearing(self.definitions)).walk())
        uses = (p for p in parts if p.op == "grad" or (p.op == "call" and link.declared.is_vector(p.args[0])))
        functions = list(dict.fromkeys(part.value for part in uses if not part.value.endswith(OPERATOR)))
        members = [p for p in link.goal.walk() if p.op in ("var", "call") and link.declared.is_vector(p)]
        members = [each for each in members if set(each.names) <= set(link.goal.names)]
        sets = [part for part in parts if part.op == "proj"]
        common = [Term("convex", (), f) for f in functions]
        projected = {part.args[0] for part in sets}
        common += [Term("in", (x,), c.value) for c in sets[:1] for x in members if x not in projected]
        optima = [x for x in members if x.op == "var" and "⋆" in x.value]
        if len(functions) == 1 and not sets:
            common += [Term("minimum", (z,), functions[0]) for z in optima[:1]]
        yield from [common] * bool(common)
        if len(functions) != 1:
            return
        smooth, curved = self._parameters(_SMOOTHNESS), self._parameters(_CURVATURE)
        for most, least in product([*smooth, None], [None, *curved]):
            classes = [Term("smooth", (most,), functions[0])] if most else []
            classes += [Term("strongly_convex", (least,), functions[0])] if least else []
            steps = (
                [apply("le", x, ONE / most) for x in self._parameters(_STEPS) if x != least] if most else []
            )
            yield from [[*common, *classes, *steps[:1]]] * bool(classes)
        for bound in self._parameters(("G", "L", "B")):
            yield [*common, Term("lipschitz", (bound,), functions[0])]

    def _limits(self) -> list[Term]:
        small = [apply("le", x, 1) for x in self._parameters(_SHARES)]
        return small + [
            apply("ge", x, 1) for x in self._parameters(("n", "T", "d", "k", "t", "m", "N", "kappa"))
        ]


def _in_case(premiss: Premiss, case: LinkClaim) -> Premiss | None:
    """None if it has no exact form there. An expectation in it has one only where nothing is random."""
    other = premiss.reading
    if other.cases is not None or other.note:
        other = next(iter(other.cases or ()), other)
        if other is premiss.reading or (means(other.goal) and case.declared.random):
            return None
    is_exact = free_names(premiss.reading.goal).isdisjoint(premiss.reading.opaque)
    # A function must be written out in both, or in neither.
    whole = join("and", [case.goal, *case.given])
    is_exact &= of_vectors(other.goal, other.declared) <= of_vectors(whole, case.declared)
    is_exact &= of_vectors(premiss.reading.goal, premiss.reading.declared) & free_names(whole) <= free_names(
        other.goal
    )
    defines = premiss.defines and other.goal.args[premiss.defines != premiss.reading.goal.args[0]]
    return replace(premiss, reading=other, defines=defines) if is_exact else None


def is_whole_premiss(premiss: Premiss, link: LinkClaim) -> bool:
    """Whether a definition, as a hypothesis of this link, says all that its display does."""
    fitted, name = _fitted(premiss, link), premiss.defines
    if fitted is None or name is None or not free_names(fitted[1]).isdisjoint(premiss.reading.opaque):
        return False
    return name.op == "var" or set(name.names).isdisjoint(fitted[1].names)


def _fitted(premiss: Premiss, link: LinkClaim, *earlier: Term) -> tuple[LinkClaim, Term] | None:
    """The other link as a hypothesis, for all values of its one index, and this link with its names."""
    other, defined = premiss.reading, premiss.defines
    formula, own = other.goal, apply("and", link.goal, *link.given)
    subscripts = {n for part in (defined or formula).walk() if part.op == "call" for n in part.names}
    indices = [name for name in formula.names if name in other.integers and name in subscripts]
    # The T of a sum up to T is mostly fixed, and a name that stands for a term may hide the index.
    is_fixed = any(
        (part.op == "sum" and not defined) or (part.op == "var" and part.value in other.opaque)
        for part in formula.walk()
    )
    is_fixed |= formula.op == "eq" and formula.args[0].op == "var"  # As in "with y = x_t".
    if other.own:
        formula = apply("implies", join("and", list(other.own)), formula)
    if len(indices) == 1 and not is_fixed and not is_about_one_term(other.goal, indices[0], [link.goal]):
        formula = universal(variable(indices[0]), formula)
    taken = free_names(own) | {*link.declared.vectors, *link.declared.functions}
    new = [name for name in (*formula.names, *formula.functions) if name not in taken]
    integers = (*link.integers, *(name for name in new if name in other.integers))
    random = (*link.declared.random, *(name for name in new if name in other.declared.random))
    unsettled = [name for name in new if name not in integers][:6]
    for flips in product((False, True), repeat=len(unsettled)):
        vectors = [
            n for n, flip in zip(unsettled, flips, strict=True) if (n in other.declared.vectors) != flip
        ]
        functions = [name for name in new if name in formula.functions and name not in vectors]
        declared = replace(
            link.declared,
            vectors=(*link.declared.vectors, *vectors),
            functions=(*link.declared.functions, *functions),
            random=random,
        )
        try:
            declared.sort(join("and", [formula, *earlier]), integers)
        except InputError:
            continue
        declared = with_equated(declared, [formula, *earlier]) if premiss.is_taken else declared
        sets = [each for each in (*other.given, *other.assumed) if each.op in ("convex_set", "convex")]
        link = replace(link, opaque=(*link.opaque, *(name for name in other.opaque if name in new)))
        return replace(link, assumed=(*link.assumed, *sets), integers=integers, declared=declared), formula
    return None


def _matches(earlier: LinkClaim, formula: Term) -> bool:
    """Whether the formula is the earlier link at other vectors."""
    values: dict[Term, Term] = {}

    def match(pattern: Term, term: Term) -> bool:
        if pattern.op == "var" and pattern.value in (*earlier.declared.vectors, *earlier.integers):
            return values.setdefault(pattern, term) == term
        is_alike = (pattern.op, pattern.value, len(pattern.args)) == (term.op, term.value, len(term.args))
        return is_alike and all(map(match, pattern.args, term.args))

    inner = formula.args[-1].args[-1] if formula.op == "for_all" else formula
    return match(residual(earlier.goal, earlier.problem), inner)
