"""What the prose supposes of a link's names, as hypotheses that a counterexample must meet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from vscheck.drafts.definitions import is_placed
from vscheck.drafts.lines import Line, readings_of
from vscheck.drafts.needs import Premiss
from vscheck.drafts.prose import ProseInForce, Said
from vscheck.drafts.questions import LinkClaim, body_of, free_names
from vscheck.expressions.logic import negation
from vscheck.expressions.terms import PREDICATES, RELATIONS, Term, apply, join, variable
from vscheck.prover.sequences.shapes import shows
from vscheck.reading.declarations import of_vectors
from vscheck.reading.documents import InScope
from vscheck.reading.latex.claims import latex_name
from vscheck.reading.latex.usage import Usage
from vscheck.reading.names import OPERATOR

MOST_NEAR, MOST_IN_FORCE = 10, 40  # Formulas that are read for a link, without and with declarations.
InlineReadings = dict[tuple[str, InScope], LinkClaim | None]  # Those of one file, so that each is read once.


class Suppositions:
    """Those of one link. With nothing declared no link is blamed, and the nearest words will do."""

    def __init__(self, line: Line, usage: Usage, known: InlineReadings) -> None:
        self.line, self.claim, declared = line, line.claims[0], line.link.declared
        self.setting = ProseInForce(line.display, whole=bool(declared.given))
        said = self.setting.formulas()[: MOST_IN_FORCE if declared.given else MOST_NEAR]
        said += map(Said, line.link.notes)
        functions = sorted(self._functions()) if declared.given else []
        if declared.given:
            said += filter(self._is_news, self.setting.sayings(functions))
        self.facts: list[LinkClaim] = []
        self.unread: list[str] = []
        self.in_words: list[str] = []  # What was said in words and read, such as convex(f).
        repeated = {_spaceless(each.latex) for each in declared.given}
        for each in (x for x in dict.fromkeys(said) if x.is_denied or _spaceless(x.latex) not in repeated):
            if (key := (each.latex.strip(" ,.;"), declared)) not in known:
                readings, _ = readings_of(replace(line.link, conditions=()), key[0], usage)
                known[key] = LinkClaim.of(readings[0]) if readings else None
            found = known[key]
            if found and self._is_declared(found):
                continue
            if found is None or not free_names(found.goal).isdisjoint(found.opaque) or self._has_a_row(found):
                self.unread.append(each.latex)
            elif each.subject:
                self.in_words.append(each.latex)
            views = (found, *(found.cases or ())) if found else ()
            split = [_parts(view.goal, each.is_denied) for view in views]
            for parts in zip(*(split if len(set(map(len, split))) == 1 else split[:1]), strict=True):
                fact, *cases = map(LinkClaim.about, views, parts)
                if fact.goal != self.claim.goal and free_names(fact.goal).isdisjoint(fact.opaque):
                    self.facts.append(replace(fact, cases=tuple(cases) or None))

        if len(functions) == 1:  # By custom, x⋆ is a minimiser.
            stars = (x for x in self.claim.goal.names if "⋆" in x and x in self.claim.declared.vectors)
            free = (x for x in stars if not is_placed(x, self.claim))
            optima = (Term("minimum", (variable(x),), *functions) for x in free)
            self.facts += map(self.claim.about, islice(optima, 1))
        self.minimisers = {x for each in self.facts if each.goal.op == "minimum" for x in each.goal.names}

    def _is_declared(self, said: LinkClaim) -> bool:
        """Whether it repeats a `given` on a name with two indices, as each of its special cases shows."""
        pairs = list(zip(said.cases or (), self.claim.cases or (), strict=False))
        return bool(pairs and said.opaque) and all(
            one.note == other.note and set(one.goal.parts("and")) <= set(map(body_of, other.given))
            for one, other in pairs
        )

    def _has_a_row(self, said: LinkClaim) -> bool:
        """Whether it has the pₜ of a link with pₜ(i), as pₜ ∈ Δ does."""
        return any(name.rstrip("_^").partition("_")[0] in self.claim.tables for name in free_names(said.goal))

    def _functions(self) -> set[str]:
        """Those of the link; or else those of its declarations, as in an update rule."""
        whole = join("and", [self.claim.goal, *self.claim.bearing()])
        own, others = (
            {f for f in of_vectors(each, self.claim.declared) if not f.endswith(OPERATOR)}
            for each in (self.claim.goal, whole)
        )
        return own or others

    def _is_news(self, said: Said) -> bool:
        """A declaration is more exact than words, as `minimum(f, z, C)` is than "a minimiser"."""
        subject = latex_name(said.subject)
        is_set = Term("convex_set", (), subject) in (*self.claim.given, *self.claim.assumed)
        if is_set or subject in self.claim.operators:  # The classes are those of functions.
            return False
        declared = (x for each in self.claim.declarations for x in each.walk() if x.op == "minimum")
        return not said.latex.startswith("minimum") or all(subject not in each.names for each in declared)

    def premisses(self, displayed: Sequence[Premiss]) -> Iterator[Premiss]:
        """Those that bear on the link, the latest first."""
        claim, facts = self.claim, [*self.facts, *self._within_sums()]
        others = [claim.goal, *claim.bearing(), *(each.reading.goal for each in displayed if each.is_taken)]
        names = set(free_names(join("and", [*others, *claim.given])))
        uses = Counter(name for each in facts for name in free_names(each.goal))
        # A formula that only gives a new name its value or its bound can always be met.
        binding = [
            each.goal
            for each in facts
            if each.goal.op not in RELATIONS
            or not any(_is_name(x) and x.value not in names and uses[x.value] == 1 for x in each.goal.args)
        ]
        bearing, defined = claim.about(join("and", others)).bearing([*binding, *claim.given]), set[Term]()
        for each in (each for each in facts if each.goal in bearing and free_names(each.goal)):
            name = each.goal.args[0] if each.goal.op == "eq" and _is_name(each.goal.args[0]) else each.goal
            if name not in defined:
                defined.add(name)
                yield Premiss(self.line.location, "", each, is_prose=True, is_near=True)

    def _within_sums(self) -> Iterator[LinkClaim]:
        """The a(t) beside a sum of a(s) up to T is one of its terms."""
        goal, whole = self.claim.goal, join("and", [self.claim.goal, *self.claim.given])
        terms = [
            p
            for p in goal.walk()
            if p.op == "call" and p.args[0].op == "var" and p.args[0].value in goal.names
        ]
        sums = (part for part in whole.walk() if part.op == "sum" and len(part.args[2].names) == 1)
        for total in (each for each in sums if each.args[2].names[0] in whole.names):
            is_own = total in goal.walk()
            # So is the p(i) of p(i) = w(i)/Σ w(j).
            rules = (x for x in self.claim.given if x.op == "for_all" and total in x.walk())
            summed = set(total.functions).union(*(rule.functions for rule in rules))
            for term in (x for x in terms if x.value in summed and not (is_own and x in total.walk())):
                if term.args[0].value in self.claim.integers and term.args[0].value not in total.names:
                    yield self.claim.about(apply("le", term.args[0], total.args[2]))

    def counts(self, section: Sequence[Line]) -> tuple[str, ...]:
        """The link's real names that the prose, or another link under the same `given`s, has as whole."""
        claim, given = self.claim, self.line.link.declared.given
        alike = (each for each in section if given and each.link.declared.given == given)
        whole = {name for each in alike for other in each.claims[:1] for name in other.integers}
        whole.update(map(latex_name, self.setting.counts if given else ()))
        real = set(claim.goal.names) - {*claim.integers, *claim.declared.vectors, *claim.declared.random}
        return tuple(x for x in sorted(whole & real) if not shows(claim.problem, apply("le", variable(x), 1)))


def _spaceless(latex: str) -> str:
    return "".join(latex.strip(" ,.;").split())


def _parts(formula: Term, is_denied: bool) -> list[Term]:
    parts = [part for part in formula.parts("and") if part.op in (*RELATIONS, *PREDICATES)]
    if is_denied:
        return [negation(formula)] * all(part.op in RELATIONS for part in formula.parts("and"))
    return parts


def _is_name(term: Term) -> bool:
    return term.op == "var" or (term.op == "call" and all(each.op in ("var", "num") for each in term.args))
