"""What is known of the names of one claim while it is read, and what the reading had to guess."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from vscheck.expressions.terms import ZERO, Term
from vscheck.reading.latex.atoms import MathAtom, Row, stem
from vscheck.reading.latex.laws import Conditioning
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import Usage
from vscheck.reading.names import GREEK, name_key

MATRIX = Term("matrix")
"""Stands for any matrix, until it meets a vector or a norm. A `row` is a transposed vector."""

_ASCII = {letter: name for name, letter in GREEK.items()} | {"ℓ": "ell"}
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
    has_means: bool = False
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


class NameScope:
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
        self.has_series = False  # Whether one was read that may diverge.
        self.is_special = (
            False  # Whether this pass is for the case of `quadratics`, and of convergent series.
        )
        self.rounds: dict[str, Term] = {}  # There, the index of each function such as f_t.
        self.arguments: list[dict[str, Term]] = []  # For each function that is being written out.
        self.is_hypothesis = False
        self.averaging = 0  # The number of expectations around the place that is being read.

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

    def hides(self, term: Term, letter: str) -> str | None:
        """A name in the term that depends on the letter without showing it."""
        names = (*term.names, *term.functions, *term.sets)
        return next((n for n in names if n in self.origins and letter in self.origins[n].hidden), None)
