"""Names with two indices, such as the weight w_t(i) of expert i in round t. A sequence has only one.

For a proof, each row or column that the link has becomes a sequence, and the hypotheses are taken there.
A counterexample is sought where the terms do not depend on one of the indices.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from vscheck.expressions.logic import rational_value
from vscheck.expressions.sorts import Declarations
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, TRUE, Term, apply, call, join, number, variable
from vscheck.reading.declarations import with_equated
from vscheck.reading.latex.past import conditional_means, offset
from vscheck.reading.latex.ranges import is_bound_on, is_particular, swapped, terms_of_sequences
from vscheck.reading.latex.scope import NameScope, Provenance, spelled
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.names import HOLE

ROUND, MEMBER = 0, 1


def entries(formula: Term) -> list[Term]:
    """Its terms with two indices."""
    return [part for part in formula.walk() if part.op == "call" and len(part.args) == 2]


class TwoIndices:
    """Those of one claim. The goal is the first of the `formulas`."""

    def __init__(self, scope: NameScope, formulas: Sequence[Term]) -> None:
        self.scope, self.formulas = scope, formulas
        own = entries(join("and", list(formulas)))

        def is_round(index: Term) -> bool:
            return index.op == "add" or not set(index.names).isdisjoint(("t", "s", "T", "tau"))

        def rounds(name: str, place: int) -> int:
            return sum(is_round(each.args[place]) for each in own if each.value == name)

        self.is_turned = {each.value: rounds(each.value, 1) > rounds(each.value, 0) for each in own}

    def index(self, entry: Term, axis: int) -> Term:
        return entry.args[axis != self.is_turned[entry.value]]

    # For a proof.

    def sliced(self) -> list[Term]:
        """Each formula in sequences alone. A hypothesis that has no such form is left out."""
        goal, *facts = self.formulas
        held = dict(self._held(goal, frozenset()))
        # A recurrence in the rounds says what is random, and what is known in each.
        whole = join("and", list(self.formulas))
        averaged = (free for part in whole.walk() if part.op in EXPECTATIONS for free in part.functions)
        random = self.scope.random or [name for name in averaged if not name.endswith("(")]
        varying = with_equated(Declarations(random=tuple(random)), facts).random
        self.scope.random.update(set(varying).difference(random))
        axes = list(dict.fromkeys(axis for axis in held.values() if axis is not None))
        axes = axes or [MEMBER if conditional_means(whole) else ROUND]
        held_at = {entry: axes[0] if axis is None else axis for entry, axis in held.items()}
        found: list[list[Term]] = [[] for _ in facts]
        for axis in axes:
            places = self._places(axis, [entry for entry in held if held_at[entry] == axis])
            for own, fact in zip(found, facts, strict=True):
                own += self._instances(_opened(fact).parts("and"), axis, places) if entries(fact) else [fact]
        goal = swapped(goal, {entry: self._slice(entry, axis) for entry, axis in held_at.items()})
        return [goal, *(join("and", list(dict.fromkeys(own))) for own in found)]

    def _held(self, term: Term, bound: frozenset[str]) -> Iterator[tuple[Term, int | None]]:
        """Each entry, with the index that no sum varies. That is None if neither varies."""
        if term.op == "call" and len(term.args) == 2:
            free = [axis for axis in (ROUND, MEMBER) if bound.isdisjoint(self.index(term, axis).names)]
            if not free:
                raise NotRead("both indices of a name vary at once", 0)
            yield term, free[0] if len(free) == 1 else None
        for place, part in enumerate(term.args):
            is_inside = term.op in BINDERS and term.binds(place)
            yield from self._held(part, bound | {term.args[0].value} if is_inside else bound)

    def _places(self, axis: int, own: Sequence[Term]) -> list[Term]:
        """The values of the index at which the hypotheses are taken."""
        everything = join("and", list(self.formulas))
        stated = [self.index(entry, axis) for entry in entries(everything)]
        places = [self.index(entry, axis) for entry in own] + [index for index in stated if not index.names]
        if axis == ROUND:  # W_{T+1} may be a sum of them.
            places += [term.args[0] for term in terms_of_sequences(self.formulas[0]) if len(term.args) == 1]
        places = [each for each in places if each.op in ("num", "var") or _shift(each) is not None]
        starts = (p.args[p.op == "sum"] for p in everything.walk() if p.op in ("sum", "call"))
        first = int(number(0) not in (*stated, *starts))
        places = [each for each in places if each.names or each.value >= first]
        for name in dict.fromkeys(name for each in places for name in each.names):
            lowest = min(0, *(_shift(each) or 0 for each in places if each.names == (name,)))
            self.scope.implied[apply("ge", variable(name), first - lowest)] = None
            places.append(variable(name))
        return list(dict.fromkeys(places))

    def _instances(self, parts: Sequence[Term], axis: int, places: Sequence[Term]) -> Iterator[Term]:
        for part in parts:
            own = entries(part)
            letters = list(dict.fromkeys(name for entry in own for name in self.index(entry, axis).names))
            bound = {each.args[0].value for each in part.walk() if each.op in BINDERS}
            if not own:
                yield part
            elif not bound.isdisjoint(letters) or len(letters) > 1:
                continue
            elif not letters or is_particular(letters[0], self.formulas):
                yield swapped(part, {entry: self._slice(entry, axis) for entry in own})
            else:
                stated = join("and", list(self.formulas[1:])).parts("and")
                ties = (each for each in stated if each.names[1:] and set(each.names) <= set(part.names))
                guards = [each for each in dict.fromkeys((*parts, *ties)) if is_bound_on(each, letters[0])]
                guarded = apply("implies", join("and", guards), part) if guards else part
                yield from self._at(guarded, variable(letters[0]), axis, places)

    def _at(self, fact: Term, k: Term, axis: int, places: Sequence[Term]) -> Iterator[Term]:
        """Where all of its entries are at the places."""
        shifts = {offset(index, k) for entry in entries(fact) if (index := self.index(entry, axis)).names}
        values = (_moved(place, -shift) for place, shift in product(places, shifts) if shift is not None)
        is_timed = axis == ROUND and bool(conditional_means(fact))  # In another round 𝔼_t is another.
        for value in (each for each in dict.fromkeys(values) if each == k or not is_timed):
            instance = _with_plain_indices(fact.replace({k: value}))
            if all(self.index(entry, axis) in places for entry in entries(instance)):
                yield swapped(instance, {each: self._slice(each, axis) for each in entries(instance)})

    def _slice(self, entry: Term, axis: int) -> Term:
        """The entry as a term of its row or its column."""
        scope, held = self.scope, self.index(entry, axis)
        fillers = [str(_plain(held)).replace(" ", ""), HOLE]
        text = entry.value.format(*(fillers[::-1] if axis != self.is_turned[entry.value] else fillers))
        letter = scope.origins[entry.value].atom
        assert letter is not None
        name, hidden = text + "_", frozenset((spelled(letter.text), *held.names))
        scope.origins[name], scope.written[name] = Provenance(None, hidden), text
        is_later = axis == ROUND and bool(scope.conditioned) and (_shift(held) or 0) > 0
        scope.random.update([name] * is_later)
        return self._like(entry, name, self.index(entry, 1 - axis))

    def _like(self, entry: Term, name: str, index: Term) -> Term:
        for names in (self.scope.found.vectors, self.scope.random):
            names.update([name] * (entry.value in names))
        return call(name, index)

    # For a counterexample.

    def alike(self, axis: int) -> list[Term]:
        """Each formula, where no entry depends on that index."""
        scope, new, origins = self.scope, {}, dict(self.scope.origins)
        for entry in entries(join("and", list(self.formulas))):
            letter = scope.origins[entry.value].atom
            assert letter is not None
            name = spelled(letter.text) + "_"
            if any(atom and atom.text == letter.text for n, (atom, _) in origins.items() if n != entry.value):
                raise NotRead(f"{letter.text} has another use", 0)
            scope.origins[name] = scope.origins[entry.value]
            new[entry] = self._like(entry, name, self.index(entry, 1 - axis))
        for part in (part for fact in self.formulas[1:] for part in fact.parts("and")):
            # A hypothesis holds for each index only as long as that is a subscript in it.
            dropped = [self.index(entry, axis) for entry in entries(part)]
            letters = {name for index in dropped for name in index.names}
            if letters.intersection(swapped(part, new).names) and (
                any(index.op == "add" for index in dropped) or not _has_only_subscripts(part, letters)
            ):
                raise NotRead("a hypothesis calculates with the index", 0)
        return [swapped(formula, new) for formula in self.formulas]


def _has_only_subscripts(formula: Term, letters: set[str]) -> bool:
    terms = [part for part in formula.walk() if part.op == "call" and part.value.endswith(("_", "^"))]
    blank = dict.fromkeys((*terms, *entries(formula)), TRUE)
    return letters.isdisjoint(swapped(formula, blank).names)


def _opened(fact: Term) -> Term:
    """With the indices of its `for_all`s free, which says the same."""
    if fact.op == "and":
        return Term("and", tuple(map(_opened, fact.args)))
    if fact.op == "implies" and fact.args[1].op == "for_all":
        return apply("implies", fact.args[0], _opened(fact.args[1]))
    return _opened(fact.args[2]) if fact.op == "for_all" and entries(fact) else fact


def _shift(index: Term) -> int | None:
    return offset(index, variable(index.names[0])) if len(index.names) == 1 else None


def _moved(index: Term, by: int) -> Term:
    return _plain(index + by)


def _plain(index: Term) -> Term:
    """t + 2 for (t + 1) + 1."""
    if not index.names and (value := rational_value(index)) is not None and value.q == 1:
        return number(int(value.p))
    if (shift := _shift(index)) is None:
        return index
    t = variable(index.names[0])
    return t + shift if shift > 0 else t - number(-shift) if shift else t


def _with_plain_indices(term: Term) -> Term:
    is_term = term.op == "call" and not term.value.endswith("(")
    args = map(_plain if is_term else _with_plain_indices, term.args)
    return Term(term.op, tuple(args), term.value) if term.args else term
