"""What is known of the names of one claim while it is read, and what the reading had to guess."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from vscheck.expressions.terms import ZERO, Term, call, variable
from vscheck.reading.advice import how_to_declare
from vscheck.reading.latex.atoms import MathAtom, Row, atoms_in, free_letters, letters_in, rows_in, stem
from vscheck.reading.latex.laws import Conditioning
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import Usage, is_capital, is_offset
from vscheck.reading.names import GREEK, name_key

MATRIX = Term("matrix")
"""Stands for any matrix, until it meets a vector or a norm. A `row` is a transposed vector."""

_ASCII = {letter: name for name, letter in GREEK.items()} | {"ℓ": "ell"}
_LINEAR = ("add", "neg", "E", "sum", "if")
GREEK_NUMBERS = "αβγδεηκλμρστ"
"""The letters that are more often a step or a rate than a vector."""
ORDERS = ("O", "𝒪", "o", "Õ", "𝒪̃", "Ω", "Ω̃", "Θ", "Θ̃", "ω", "poly", "polylog")
NO_MATRICES = "matrices are not read"


@dataclass
class Surroundings:
    """What surrounds the formulas of a claim."""

    declared: Mapping[str, frozenset[str]]
    """The keys of the declared names, under `vectors`, `integers` and so on."""
    own: Usage
    document: Usage | None
    """None for a claim that was typed in. There no sort is guessed, and no term is left uninterpreted."""
    is_of_matrices: bool = False
    """Whether the goal is an equation in several letters that are matrices somewhere in the document."""
    has_other_norms: bool = False
    has_one_law: bool = True
    """Whether all expectations and probabilities have the same subscript and condition."""
    has_one_condition: bool = False
    """Whether all that have a subscript or a condition have the same."""
    particular: frozenset[str] = frozenset()
    """The letters that may be one index, as the i of Δ_i = μ_1 − μ_i is."""
    defined: frozenset[str] = frozenset()
    """The letters to which a hypothesis gives a value or a range."""
    raised: frozenset[str] = frozenset()
    """The names that a hypothesis has with a superscript such as t."""
    formulas: Mapping[str, tuple[list[str], Row]] = field(default_factory=dict)
    """The parameters and the formula of each function that a hypothesis writes out."""


@dataclass
class Findings:
    """What one pass over the formulas hands to the next."""

    vectors: set[str] = field(default_factory=set)
    wholes: set[str] = field(default_factory=set)
    sequences: set[str] = field(default_factory=set)
    tables: set[str] = field(default_factory=set)
    """Names with two indices."""
    of_vectors: set[str] = field(default_factory=set)
    per_round: set[str] = field(default_factory=set)
    """Functions such as f_t that occur in a sum over t."""
    points: set[tuple[str, Row]] = field(default_factory=set)
    """Where each of those is taken."""
    licences: set[tuple[str, str]] = field(default_factory=set)
    """The hypotheses that a projection or a prox needs, such as ("proj", "C")."""
    minimisers: set[str] = field(default_factory=set)
    """Those that a hypothesis gives to a function which is not random."""
    numbers: set[str] = field(default_factory=set)
    """Names that stand where only a number can. Each pass finds these anew."""

    def copy(self) -> "Findings":
        return Findings(*map(set, vars(self).values()))


class Provenance(NamedTuple):
    """Where a name of a term comes from."""

    atom: MathAtom | None  # None for a term that is left uninterpreted.
    hidden: frozenset[str] = frozenset()  # The letters on which it depends, though the term does not show it.


class Ambiguity(NamedTuple):
    """A place that can be read in a second way."""

    text: str
    position: int
    other: str


def spelled(letter: str) -> str:
    return _ASCII.get(letter, letter)


class NameScope(ABC):
    """One pass over the formulas. A clash of sorts is noted and passed over, as a later pass may mend it.

    While a claim is read, the sequence x is named `x_`, or `x^` if its index is raised, and the function f
    is named `f(`. So one letter can have several roles.
    """

    def __init__(self, setting: Surroundings, known: Findings, flipped: frozenset[Ambiguity]) -> None:
        self.setting, self.flipped = setting, flipped
        self.is_typed, self.usage = setting.document is None, setting.document or setting.own
        self.found, self.numbers = known.copy(), known.numbers
        self.found.numbers = set()
        self.text = ""  # The formula that is being read.
        self.bound: list[str] = []
        self.summed: list[str] = []  # Those of them that a sum or a product binds.
        self.origins: dict[str, Provenance] = {}
        self.clashes: list[NotRead] = []
        self.choices: dict[Ambiguity, None] = {}
        self.caveats: dict[str, None] = {}
        self.likely_vectors: dict[Term, None] = {}
        self.cofactors: dict[Term, list[Term]] = {}  # The sides of each `·` that may be an inner product.
        self.reals: set[str] = set()  # Uninterpreted terms that are surely numbers.
        self.random: set[str] = set()
        self.conditioned: set[str] = set()  # The letters of what the expectations are given, as t is in 𝔼_t.
        self.law = Conditioning()  # Their subscript and their condition, as written.
        self.unknowns: dict[Term, Term] = {}  # For each of them, one that may stand for it.
        self.written: dict[str, str] = {}  # Each uninterpreted term, as it first stands.
        self.implied: dict[Term, None] = {}  # What the notation says, such as that a norm is not negative.
        self.mentioned: set[str] = set()  # The names of which a hypothesis says only that they are numbers.
        self.general: list[tuple[Term, list[str]]] = []  # What is given for all points, and their names.
        self.is_quadratic = False  # Whether this pass is for the special case of `quadratics`.
        self.rounds: dict[str, Term] = {}  # There, the index of each function such as f_t.
        self.arguments: list[dict[str, Term]] = []  # For each function that is being written out.
        self.is_hypothesis = False
        self.averaging = 0  # The number of expectations around the place that is being read.

    @abstractmethod
    def value(self, row: Row) -> Term:
        """A number, a vector, a row or MATRIX."""

    @abstractmethod
    def formula(self, row: Row) -> Term:
        """A condition."""

    def term(self, row: Row) -> Term:
        """A number or a vector."""
        return self.checked(self.value(row), row)

    def checked(self, value: Term, row: Row) -> Term:
        if value.op in ("matrix", "row"):
            what = (
                "a matrix, and " + NO_MATRICES
                if value == MATRIX
                else "a transposed vector with none after it"
            )
            return self.clash(f"{shown(row)} is {what}", row[0].position)
        return value

    def number(self, row: Row) -> Term:
        return self.need_number(self.term(row), row)

    def vector(self, row: Row) -> Term:
        return self.need_vector(self.term(row), row)

    def whole(self, row: Row) -> Term:
        term = self.number(row)
        drawn = (
            letter for letter in letters_in(row) & self.usage.random if spelled(letter) not in self.bound
        )
        for letter in drawn if self.averaging else ():
            raise NotRead(f"the index {letter} is random", row[0].position)
        self.found.wholes.update(name for name in term.names if name not in self.bound)
        return term

    def clash(self, reason: str, position: int) -> Term:
        self.clashes.append(NotRead(reason, position))
        return ZERO

    def choose(self, atom: MathAtom, other: str, advice: str = "") -> bool:
        """Whether to take the other reading. With `advice`, a typed claim is refused."""
        if self.is_typed and advice:
            raise NotRead(f"this can be read two ways; {advice}", atom.position)
        # A choice with no position is made once for all the formulas.
        choice = Ambiguity(
            self.text if atom.position >= 0 else atom.text * (atom.kind == "sign"), atom.position, other
        )
        self.choices[choice] = None
        return choice in self.flipped

    def unless_denied(self, doubted: set[str]) -> set[str]:
        """Names that are random in the likeliest reading, and fixed in another."""
        names = " and ".join(sorted(name.rstrip("_^") for name in doubted))
        other = f"{names} {'are' if len(doubted) > 1 else 'is'} not random"
        return set() if not doubted or self.choose(MathAtom("name", "", -1), other) else doubted

    @contextmanager
    def binding(self, *indices: str) -> Iterator[None]:
        count = len(self.bound)
        self.bound += indices
        try:
            yield
        finally:
            del self.bound[count:]

    def note_minimiser(self, fact: Term) -> Term:
        if fact.op == "minimum" and self.is_hypothesis and fact.args[0].op == "var":
            atom = self.origins[fact.value].atom
            self.found.minimisers.update(
                [fact.args[0].value] * (not atom or not self.declares("random", atom))
            )
        return fact

    # Declarations.

    def declares(self, kind: str, atom: MathAtom) -> bool:
        """Declaring x covers x_t and x̄, and also 𝐱 where there is no plain x."""
        names = {shown([atom._replace(sup=())]), atom.head, atom.text, stem(atom.text)}
        plain = unicodedata.normalize("NFKC", stem(atom.text))
        if "BOLD" in unicodedata.name(atom.text[0], "") and not {plain, plain + "_"} & self.usage.bare:
            names.add(plain)
        return not self.setting.declared[kind].isdisjoint(map(name_key, names))

    def is_declared(self, atom: MathAtom) -> bool:
        return any(self.declares(kind, atom) for kind in self.setting.declared)

    def is_index(self, letter: str) -> bool:
        is_declared = name_key(letter) in (integers := self.setting.declared["integers"])
        is_whole = spelled(letter) in self.found.wholes or spelled(letter) in self.bound
        is_elsewhere = letter in self.usage.indices and letter not in self.setting.own.weights
        is_elsewhere &= not any(name.endswith(f"_{letter}") for name in integers)  # N_a is one whole number.
        if letter in self.setting.particular and is_elsewhere and not (is_declared or is_whole):
            return self.choose(MathAtom("name", letter, -1), f"{letter} stands for every index")
        return is_declared or is_whole or is_elsewhere or letter in self.setting.own.indices

    # Terms that are left uninterpreted.

    def opaque(self, row: Row, reason: str, sort: str = "") -> Term:
        """An unknown that stands for this row wherever it occurs. Its `sort` is "number", "vector" or open.

        If the row has an index in it, the unknown is a sequence in that index.
        """
        if self.is_typed or self.arguments:  # It would name the parameter, and not the argument.
            raise NotRead(reason, row[0].position)
        for atom in (
            atom for inner in rows_in(row) for atom, after in pairwise(inner) if _is_many(atom, after)
        ):
            raise NotRead(f"{shown(row)} has no one value, as it has {atom.text} in it", atom.position)
        index = self._index_in(row)
        key = shown(row, shown(index))
        name = key + "_" * bool(index)
        self.written.setdefault(name, shown(row))
        hidden = letters_in(row) - letters_in(index)
        self.origins[name] = Provenance(None, frozenset(map(spelled, hidden)))
        if sort:
            (self.reals if sort == "number" else self.found.vectors).add(name)
        if any(self.declares("random", atom) for atom in atoms_in(row) if atom.kind == "name"):
            self.random.add(name)
        if not index:
            return variable(name)
        self.found.sequences.add(name)
        return call(name, self.whole(index))

    def _index_in(self, row: Row) -> Row:
        """The subscript or the letter in which an unknown is a sequence, as the t + 1 of D(u, x_{t+1}) is.

        It is one if a sum or a hypothesis varies it, here or where the same term has another subscript.
        """
        names = [atom for atom in atoms_in(row) if atom.kind == "name"]
        scripts = [atom.sub for atom in names if is_offset(atom.sub) or shown(atom.sub).isalnum()]
        scripts = [script for script in scripts if len(script) == 1 or is_offset(script)]
        letters = [(MathAtom("name", atom.text, atom.position),) for atom in names]
        varying = {letter for letter in letters_in(row) if spelled(letter) in self.bound}
        if not varying and self.is_hypothesis:
            varying = set(filter(self.is_index, free_letters(row) & set().union(*map(letters_in, scripts))))
        for script in {shown(each): each for each in (*scripts, *letters)}.values():
            own = letters_in(script)
            if varying and own != varying:
                continue
            # The letters of a subscript must go with it.
            inside = sum(atom.text in own for atom in names)
            is_alone = len(script) == 1 or inside == len(own) * sum(
                shown(a.sub) == shown(script) for a in names
            )
            if is_alone and (varying or shown(row, shown(script)) + "_" in self.found.sequences):
                return script
        return ()

    def or_opaque(self, read: Callable[[], Term], row: Row, sort: str = "") -> Term:
        """The reading of a row, or an unknown if it has none."""
        if self.is_typed:
            return read()
        count = len(self.clashes)
        try:
            term = read()
            reason = "" if len(self.clashes) == count else str(self.clashes[count])
        except NotRead as error:
            reason = str(error)
        del self.clashes[count:]
        return self.opaque(row, reason, sort) if reason else term

    def hides(self, term: Term, letter: str) -> str | None:
        """A name in the term that depends on the letter without showing it."""
        names = (*term.names, *term.functions, *term.sets)
        return next((n for n in names if n in self.origins and letter in self.origins[n].hidden), None)

    # Sorts.

    def is_vector(self, term: Term) -> bool:
        if term.op in (*_LINEAR, "mul", "div"):
            return any(map(self.is_vector, _carriers(term)))
        is_named = term.op in ("var", "call") and term.value in self.found.vectors
        return is_named or term.op in ("grad", "proj", "prox")

    def may_be_vector(self, term: Term) -> bool:
        if term.op in ("mul", "div"):
            return any(map(self.may_be_vector, _carriers(term)))
        if term.op in _LINEAR:
            return all(part == ZERO or self.may_be_vector(part) for part in _carriers(term))
        if self.is_vector(term) or self.is_typed or term.op not in ("var", "call"):
            return self.is_vector(term)
        name, atom = term.value, self.origins.get(term.value, Provenance(None)).atom
        is_declared = atom and (self.declares("functions", atom) or self.declares("integers", atom))
        return not (is_declared or name in self.reals or name in self.found.wholes or name in self.bound)

    def leans_to_vector(self, term: Term) -> bool:
        """Whether it is a vector, or has a letter that is one elsewhere in the document."""
        if term.op in (*_LINEAR, "mul", "div"):
            return self.may_be_vector(term) and any(map(self.leans_to_vector, _carriers(term)))
        atom = self.origins.get(term.value, Provenance(None)).atom if term.op in ("var", "call") else None
        if atom is None or self.is_vector(term) or not self.may_be_vector(term):
            return self.is_vector(term)
        is_bold = "BOLD" in unicodedata.name(atom.text[0], "") or "\u20d7" in atom.text
        return not term.value.endswith("(") and (is_bold or stem(atom.text) in self.usage.vectors)

    def may_be_matrix(self, term: Term) -> bool:
        """Whether a factor before a vector has a capital that nothing shows to be a number."""
        if term.op in ("add", "neg", "mul", "div", "pow", "sum"):
            return any(map(self.may_be_matrix, term.args[:1] if term.op == "pow" else _carriers(term)))
        if term.op not in ("var", "call") or self.is_vector(term) or term.value not in self.origins:
            return False
        name, atom = term.value, self.origins[term.value].atom
        if name in self.numbers or name in self.reals or name in self.found.wholes:
            return False
        if atom is None:
            return any(map(str.isupper, name))
        return self.is_loose_capital(term)

    def is_loose_capital(self, term: Term) -> bool:
        """Whether this name is a capital that is not declared, and is nowhere used as only a number is."""
        atom = self.origins[term.value].atom
        if atom is None or term.value in self.found.wholes:
            return False
        letter = stem(atom.text)
        is_number = letter in self.setting.own.numbers or (letter in "KLNT" and letter in self.usage.numbers)
        return is_capital(atom.text) and not self.is_declared(atom) and not is_number

    def need_vector(self, term: Term, row: Row) -> Term:
        if term != ZERO and not self.promote(term):
            names = [name for name in (*term.names, *term.functions) if name not in self.found.vectors]
            atom = self.origins.get(names[-1], Provenance(None)).atom if names and self.is_typed else None
            advice = f"; {how_to_declare('vectors', spelled(stem(atom.text)))}" if atom else ""
            self.clash(f"{shown(row)} is a number where a vector is needed{advice}", row[0].position)
        return term

    def promote(self, term: Term, boldly: bool = False) -> bool:
        """Make vectors of the names that must be so for the term to be one. False if that is not enough.

        Which factor of a product is the vector is a guess, which is made only `boldly`.
        """
        if not self.may_be_vector(term):
            return False
        if term.op in ("mul", "div"):
            factors = [each for each in _carriers(term) if self.may_be_vector(each)]
            factors = list(filter(self.is_vector, factors)) or factors
            factors = sorted(factors, key=self.unlike_a_vector, reverse=True)[::-1]
            if len(factors) > 1 and not self.is_vector(term) and not boldly:
                self.likely_vectors.update(dict.fromkeys(factors))
                return False
            return self.promote(factors[0], boldly)
        if term.op in _LINEAR:
            return all([part == ZERO or self.promote(part, boldly) for part in _carriers(term)])  # noqa: C419
        if term.op in ("var", "call"):
            self.found.vectors.add(term.value)
        return True

    def unlike_a_vector(self, term: Term) -> tuple[bool, bool, bool]:
        names = [self.origins[n].atom for n in (*term.functions, *term.names)[:1] if n in self.origins]
        is_greek = any(atom and stem(atom.text) in GREEK_NUMBERS for atom in names)
        return term.value in self.found.numbers, is_greek, not self.leans_to_vector(term)

    def need_number(self, term: Term, row: Row) -> Term:
        if not self._note_number(term):
            is_term = any(atom.kind == "name" and atom.sub for atom in row)
            advice = "; coordinates are not read" * is_term
            self.clash(f"{shown(row)} is a vector where a number is needed{advice}", row[0].position)
        return term

    def _note_number(self, term: Term) -> bool:
        if term in self.cofactors:
            if self.is_vector(term):
                self.likely_vectors.update(dict.fromkeys(self.cofactors[term]))
        elif term.op in (*_LINEAR, "mul", "div"):
            return all([self._note_number(part) for part in _carriers(term)])  # noqa: C419
        elif term.op in ("var", "call"):
            self.found.numbers.add(term.value)
        return not self.is_vector(term)

    def alike(self, terms: list[Term], rows: list[Row]) -> None:
        """The terms of a sum, or the sides of an equation, are all numbers or all vectors."""
        pairs = [(term, row) for term, row in zip(terms, rows, strict=True) if term != ZERO]
        if not all(self.may_be_vector(term) for term, _ in pairs):
            has_vector = self.is_typed and any(self.is_vector(term) for term, _ in pairs)
            for term, row in pairs:
                (self.need_vector if has_vector else self.need_number)(term, row)
        elif any(self.is_vector(term) for term, _ in pairs):
            for term, row in pairs:
                self.need_vector(term, row)


def _is_many(atom: MathAtom, after: MathAtom) -> bool:
    return atom.is_sign("±", "∓") or (atom.text in ORDERS and not atom.sub and after.is_group("()"))


def _carriers(term: Term) -> tuple[Term, ...]:
    """The arguments that make a term a vector if they are vectors."""
    return {"div": term.args[:1], "sum": term.args[-1:], "if": term.args[1:]}.get(term.op, term.args)
