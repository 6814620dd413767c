"""Reads a goal with its hypotheses: settles the sort of each name, and lists the readings."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations, islice
from typing import NamedTuple

from vscheck.expressions.sorts import Declarations
from vscheck.expressions.terms import NAMED, TRUE, Term, join
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    atoms_in,
    layout,
    letters_in,
    stem,
)
from vscheck.reading.latex.conditions import Conditions, is_condition
from vscheck.reading.latex.doubts import bearing_on, commuting
from vscheck.reading.latex.hypotheses import particular_indices, with_classes
from vscheck.reading.latex.laws import laws_in
from vscheck.reading.latex.points import of_a_round
from vscheck.reading.latex.scope import Ambiguity, Findings, Provenance, Surroundings, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import Usage, function_formula
from vscheck.reading.latex.views import GENERAL, Case, View
from vscheck.reading.names import (
    OPERATOR,
    bounded_alone,
    every_name,
    is_exponential_base,
    name_key,
    with_euler,
)
from vscheck.reading.tokens import error_at

KINDS = ("integers", "vectors", "functions", "random", "constants")
MOST_READINGS = 15
MOST_GUESSES = 24
_ROLES = "_^({"
_COVERED = re.compile("[\u0304⋆⁺]")  # The accents and marks that a declaration of x answers for.


class LatexClaim(NamedTuple):
    """One reading. `given` has None for a hypothesis that could not be read."""

    goal: Term
    given: tuple[Term | None, ...]
    conditions: tuple[Term, ...]
    assumed: tuple[Term, ...]
    integers: tuple[str, ...]
    declared: Declarations
    inferred: dict[str, str]
    undeclared: tuple[str, ...]
    opaque: dict[str, str]
    caveats: tuple[str, ...]
    choice: str
    note: str = ""
    """What sets it apart from the formulas as they stand."""
    cases: tuple["LatexClaim", ...] | None = None
    """If it has less than the hypotheses say, the special cases in which they are met in full."""

    @property
    def hypotheses(self) -> tuple[Term, ...]:
        facts = (*self.given, *self.conditions, *self.assumed)
        return tuple(dict.fromkeys(fact for fact in facts if fact is not None and fact != TRUE))


def latex_name(text: str) -> str:
    r"""A name as terms have it. What is no name in LaTeX stays as it is.

    >>> latex_name(r"\eta"), latex_name(r"\bar{x}^*"), latex_name(r"\lambda_{\max}"), latex_name("eta")
    ('eta', 'x̄⋆', 'lambda_max', 'eta')
    """
    with suppress(NotRead):
        row = layout(text) if re.search(r"[\\^]", text) else ()
        if len(row) == 1 and row[0].kind == "name" and not row[0].sup:
            return Conditions.label(row[0])
    return text


class _Pass(NamedTuple):
    scope: Conditions
    terms: list[Term | None]
    faults: dict[int, list[NotRead]]  # By the place of the formula.

    @property
    def badness(self) -> int:
        return sum(map(len, self.faults.values()))


class LatexReader:
    """The formulas of one claim: the goal, its `given`, and the side conditions of its display.

    Without a `document`, the claim was typed in. It then has one reading, and every fault is an error.
    """

    def __init__(
        self,
        goal: str,
        given: Sequence[str],
        declarations: Mapping[str, Iterable[str]],
        document: Usage | None = None,
        conditions: Sequence[str] = (),
        terms: Sequence[str] = (),
        words: Iterable[str] = (),
    ) -> None:
        given = [with_classes(text) for text in given]
        self.texts = [goal, *given, *conditions, *terms]
        self.given = range(1, 1 + len(given))
        self.terms = range(len(self.texts) - len(terms), len(self.texts))
        self.is_typed, self.has_more_readings = document is None, False
        names = {kind: [latex_name(name) for name in declarations.get(kind, ())] for kind in KINDS}
        known = {name for each in (*names.values(), words) for name in each if name.isalpha()}
        self.start, stated = Findings(), Usage.of(given)
        for text in self.texts if self.is_typed else given:
            letters = re.sub(r"\\Delta(?!\s*[\\a-zA-Z])|\\Delta(?=\s*\\[lg]e)", " Δ ", text)
            known.update(re.findall(r"(?<![\\a-zA-Z])[a-zA-ZΔ](?![a-zA-Z])", letters))
        self.rows: list[Row | NotRead] = []
        own = Usage()
        for text in self.texts:
            try:
                self.rows.append(atoms := layout(text, frozenset(known)))
                own.add(atoms)
            except NotRead as error:
                self.rows.append(error)
        names["vectors"] += map(spelled, stated.members)
        rows = [row for row in self.rows if not isinstance(row, NotRead)]
        first = () if isinstance(self.rows[0], NotRead) else self.rows[0]
        declared = {kind: frozenset(map(name_key, _families(each, own))) for kind, each in names.items()}
        formulas: dict[str, tuple[list[str], Row]] = {}
        self.written_out = set()  # The places of those hypotheses.
        for place in self.given:
            if not isinstance(row := self.rows[place], NotRead) and (found := function_formula(row)):
                name = shown(found[:1])
                is_taken = any(name_key(stem(found[0].text)) in each for each in declared.values())
                if not is_taken and found[0].head not in own.bare and name not in formulas:
                    formulas[name] = found[1:]
                    self.written_out.add(place)
        laws = {law for row in rows for law in laws_in(row)}
        hypotheses = [row for place in self.given if not isinstance(row := self.rows[place], NotRead)]
        self.setting = Surroundings(
            declared,
            own,
            document,
            is_of_matrices=any(a.is_sign("=") for a in first)
            and len((document or own).matrices & set(map(stem, letters_in(first)))) > 1,
            has_other_norms=any(a.is_group("‖‖") and _is_dual(a) for a in atoms_in(first))
            or (document or own).conventions.has_any_norm,
            has_means=bool(laws or declared["random"]),
            has_one_law=len(laws) < 2,
            has_one_condition=document is not None and len(laws - {""}) == 1,
            particular=particular_indices(hypotheses, own),
            defined=frozenset(stated.variables),
            raised=frozenset(stated.raised),
            formulas=formulas,
        )

    def readings(self) -> Iterator[LatexClaim]:
        """The likeliest first. If that one fails, so does the claim."""
        first = self._settled(frozenset())
        yield self._with_cases(first, ())
        choices = list(first.scope.choices)
        self.has_more_readings = 2 ** len(choices) - 1 > MOST_READINGS
        alike = [
            tuple(c for c in choices if c.other == other) for other in dict.fromkeys(c.other for c in choices)
        ]
        groups = (group for size in range(1, len(choices) + 1) for group in combinations(choices, size))
        for flipped in islice(dict.fromkeys([*alike, *islice(groups, MOST_READINGS)]), MOST_READINGS):
            with suppress(NotRead):
                yield self._with_cases(self._settled(frozenset(flipped)), flipped)

    # Sorts.

    def _pass(self, known: Findings, flipped: frozenset[Ambiguity], is_quadratic: bool = False) -> _Pass:
        scope = Conditions(self.setting, known, flipped)
        scope.is_special = is_quadratic
        terms: list[Term | None] = []
        faults = {}
        for place, (text, row) in enumerate(zip(self.texts, self.rows, strict=True)):
            scope.text, scope.clashes, scope.is_hypothesis = text, [], place in self.given
            term = None
            try:
                if isinstance(row, NotRead):
                    raise row
                is_term = place in self.terms and not is_condition(row)
                term = (
                    TRUE if place in self.written_out else scope.term(row) if is_term else scope.formula(row)
                )
            except NotRead as error:
                scope.clashes.insert(0, error)
            terms.append(None if scope.clashes else term)
            faults[place] = scope.clashes
        return _Pass(scope, terms, faults)

    def _stable(self, known: Findings, flipped: frozenset[Ambiguity]) -> _Pass:
        """Passes are repeated until one finds nothing new."""
        for _ in range(MOST_GUESSES):
            done = self._pass(known, flipped)
            if done.scope.found == known:
                break
            known = done.scope.found
        return done

    def _settled(self, flipped: frozenset[Ambiguity]) -> _Pass:
        """What must be a vector is one. So is what is likely to be, if that brings no new clash."""
        best, tried = self._stable(self.start, flipped), set[Term]()
        while len(tried) < MOST_GUESSES:
            guess = next((term for term in best.scope.likely_vectors if term not in tried), None)
            if guess is None:
                break
            tried.add(guess)
            trial = self._guessed(best, guess, flipped)
            if trial.badness > best.badness:  # The other side of a dot may mend it.
                second = [t for t in trial.scope.likely_vectors if not trial.scope.is_vector(t)]
                trial = self._guessed(trial, second[0], flipped) if second else trial
            if trial.badness <= best.badness and not (
                trial.scope.found.vectors - best.scope.found.vectors
            ) & (best.scope.found.numbers):
                best = trial
        return best

    def _guessed(self, done: _Pass, guess: Term, flipped: frozenset[Ambiguity]) -> _Pass:
        scope, before = done.scope, done.scope.found.copy()
        scope.promote(guess, boldly=True)
        scope.found, known = before, scope.found
        return self._stable(known, flipped)

    # The claim.

    def _with_cases(self, done: _Pass, flipped: Sequence[Ambiguity]) -> LatexClaim:
        """Only a special case can then be blamed, so the doubts about the plainest one are what counts."""
        known, special = done.scope.found.copy(), []
        known.per_round |= of_a_round(done.scope)
        general, cases = self._claim(done, flipped, GENERAL)
        for case in cases if self.given else ():
            with suppress(NotRead):
                again = self._pass(known, frozenset(flipped), case.is_quadratic)
                special.append(self._claim(again, flipped, case)[0])
        if not special:
            return general
        caveats, undeclared = special[0].caveats, special[0].undeclared
        kept = (
            each for each in special if {*each.caveats} <= {*caveats} and {*each.undeclared} <= {*undeclared}
        )
        return general._replace(caveats=caveats, undeclared=undeclared, cases=tuple(kept))

    def _claim(self, done: _Pass, flipped: Sequence[Ambiguity], case: Case) -> tuple[LatexClaim, list[Case]]:
        """The claim in one case, and the special cases that it may have."""
        scope, caveats = done.scope, []
        for place, faults in done.faults.items():
            if faults and self.is_typed:
                raise error_at(self.texts[place], faults[0].position, str(faults[0]))
            if faults and not place:
                raise faults[0]
            caveats += [f"{self.texts[place].strip(' ,')} is left out: {fault}" for fault in faults[:1]]
        view = View(scope, self._with_euler(scope, done.terms), self.given, self.terms, self._is_known)
        view.take(case)
        terms, goal, facts, assumed, random = view.terms, view.goal, view.facts, view.assumed, view.random
        for caveat in scope.caveats if self.is_typed else ():
            raise NotRead(f"this cannot be read whole: {caveat}")
        caveats += view.caveats
        for caveat in caveats if self.is_typed else ():
            raise NotRead(f"{caveat}; state it where it is needed, or declare an index in `integers`")
        everything = join("and", [goal, *facts, *assumed, *filter(None, terms[self.terms.start :])])
        names = {*everything.names, *everything.functions, *everything.sets}
        order = [name for name in every_name(everything) if name in names]
        kinds = {
            "integers": [name for name in order if name in scope.found.wholes],
            "vectors": [name for name in order if name in scope.found.vectors],
            "functions": [name for name in everything.functions if name not in scope.found.vectors],
            "random": [name for name in order if name in random],
            "constants": [name for name in order if self._declares(scope, "constants", name)],
        }
        final = _final_names(every_name(everything))
        own = [name for name in order if name in (*goal.names, *goal.functions, *goal.sets)]
        opaque = [
            name for name in order if scope.origins.get(name, Provenance(MathAtom("", "", 0))).atom is None
        ]
        written = {final[name]: scope.written.get(name, f"the range of {name[1:]}") for name in opaque}
        near = bearing_on(scope, goal, facts)
        caveats += [f"{written[final[name]]} is not interpreted" for name in opaque if name in near]
        caveats += [*scope.caveats, *self._doubts(scope, own, kinds["random"], facts)]
        stated = join("and", [term for place in self.given if (term := terms[place])])
        undeclared = [name for name in own if name not in opaque and not self._is_known(scope, name, stated)]

        choices = [choice.other for choice in flipped]
        if not self.is_typed and (capitals := commuting(scope, goal, set(every_name(join("and", facts))))):
            choices.append(f"{' and '.join(capitals)} are numbers, and not matrices")

        @cache
        def renamed(term: Term) -> Term:
            name = final[term.value] if term.op == "var" or term.op in NAMED else term.value
            return Term(term.op, tuple(map(renamed, term.args)), name)

        integers, *others = (tuple(final[name] for name in kinds[kind]) for kind in KINDS)
        claim = LatexClaim(
            renamed(goal),
            tuple((term := terms[place]) and renamed(term) for place in self.given),
            tuple(renamed(term) for term in terms[self.given.stop :] if term is not None),
            tuple(map(renamed, assumed)),
            integers,
            Declarations(*others),
            {
                final[name]: _noun(kind, name)
                for kind in KINDS[:-1]
                for name in kinds[kind]
                if name in own and name not in opaque and not self._declares(scope, kind, name)
            },
            tuple(final[name] for name in undeclared),
            written,
            tuple(dict.fromkeys(caveats)),
            ", and ".join(dict.fromkeys(choices)),
            view.note,
        )
        return claim, view.cases

    @staticmethod
    def _declares(scope: Conditions, kind: str, name: str) -> bool:
        atom = scope.origins.get(name, Provenance(None)).atom
        return atom is not None and scope.declares(kind, atom)

    def _is_known(self, scope: Conditions, name: str, stated: Term) -> bool:
        """Whether the user has answered for a name, by declaring it or by a hypothesis."""
        atom = scope.origins.get(name, Provenance(None)).atom
        if name in (*every_name(stated), *scope.mentioned) or atom is None or name.startswith("argmin_"):
            return True
        if name.endswith(f"{OPERATOR}}}"):  # A coefficient of an operator that a hypothesis has.
            return True
        if any(name_key(scope.label(atom)) in names for names in self.setting.declared.values()):
            return True
        # The f^* of a function f is its least value, of which the declaration says nothing.
        is_value = scope.declares("functions", atom) and not name.endswith(tuple(_ROLES))
        is_covered = (
            _COVERED.sub("", unicodedata.normalize("NFD", atom.text)) == stem(atom.text) and not is_value
        )
        is_index = (
            name in scope.found.wholes
            and scope.is_index(atom.text)
            and atom.text not in self.setting.own.bare
        )
        return is_index or (is_covered and any(scope.declares(kind, atom) for kind in KINDS))

    def _doubts(
        self, scope: Conditions, own: list[str], random: list[str], facts: list[Term]
    ) -> Iterator[str]:
        """What else makes a counterexample less than sure."""
        stated = every_name(join("and", facts))
        for name in own:
            atom, hidden = scope.origins.get(name, Provenance(None))
            if atom is None:
                continue
            is_own = name_key(spelled(atom.text)) in self.setting.declared["functions"]
            is_own |= "\u0302" in unicodedata.normalize("NFD", atom.text) and name in stated  # As L̂ is.
            if name.endswith("(") and (hidden or (atom.text != stem(atom.text) and not is_own)):
                yield f"{shown([atom])} is taken for a function of its own"
            if name.endswith(("_", "^")) and scope.declares("integers", atom):
                yield f"the terms of {atom.text} are not known to be whole"
            if name.endswith("_") and name not in scope.found.vectors and name[:-1] in scope.found.vectors:
                yield f"{shown([atom])} may be a coordinate of {atom.text}"
        for name in random:
            if name not in scope.random and (name in stated or self._declares(scope, "vectors", name)):
                yield f"{name.rstrip(_ROLES)} is taken to be random"

    def _with_euler(self, scope: Conditions, terms: list[Term | None]) -> list[Term | None]:
        """e is Euler's number, unless a hypothesis bounds it, or it is declared or a vector."""
        origin = scope.origins.get("e")
        if origin is None or origin.atom is None or "e" in scope.found.vectors:
            return list(terms)
        facts = [term for term in terms[1:] if term is not None]
        is_defined = "e" in (
            self.setting.defined if self.is_typed else scope.usage.variables | self.setting.defined
        )
        is_defined &= not any(is_exponential_base("e", term) for term in terms if term is not None)
        if is_defined or "e" in bounded_alone(facts) or scope.is_declared(origin.atom):
            return list(terms)
        return [term and with_euler(term) for term in terms]


def _families(names: list[str], own: Usage) -> list[str]:
    """Declaring x_t declares the sequence x, if t is an index."""
    parts = (name.rpartition("_") for name in names)
    return [*names, *(letter + "_" for letter, _, index in parts if letter and index in own.indices)]


def _is_dual(norm: MathAtom) -> bool:
    """Beside a dual norm, a plain one need not be Euclidean."""
    return any(script and script[0].is_sign("*", "⋆") for script in (norm.sub, norm.sup))


def _final_names(names: Sequence[str]) -> dict[str, str]:
    """Each name without the mark of its role, unless another then reads the same."""
    final: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(names, key=lambda name: "({_^".find(name[-1])):
        plain = name[:-1] if name[-1] in _ROLES else name
        while name_key(plain) in taken:
            plain += "^" if name[-1] == "^" else "_"
        final[name] = plain
        taken.add(name_key(plain))
    return final


def _noun(kind: str, name: str) -> str:
    if kind == "functions":
        return "function" if name.endswith("(") else "sequence"
    return kind.removesuffix("s")
