"""What the subscript of an expectation, or its condition, says."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vscheck.reading.latex.atoms import Row, rows_in, split, stem
from vscheck.reading.latex.showing import shown

AVERAGES = {"𝔼": "E", "Var": "Var", "ℙ": "P"}
_FILTRATION = re.compile(r"[ℱℋ𝒢FH][_^].+|ℱ")
_STEP = re.compile(r"[tk]( - 1)?")
_DRAW = re.compile(r"[ijaszξζωISBℬ𝒮][_^]\{?\(?[tk]([-+]1)?\)?\}?")
RANDOM_CAPITALS = frozenset("UVWXYZ")  # The others are often events.


class Conditioning(NamedTuple):
    """The t of 𝔼_t, and the ℱ_t of 𝔼[X | ℱ_t]."""

    subscript: Row = ()
    condition: Row = ()

    @property
    def is_step(self) -> bool:
        return bool(_STEP.fullmatch(shown(self.subscript)))

    @property
    def is_filtration(self) -> bool:
        return bool(_FILTRATION.fullmatch(shown(self.condition)))

    @property
    def is_named(self) -> bool:
        """Whether it is given a list of names, and no more."""
        is_list = all(atom.kind == "name" or atom.is_sign(",", "…") for atom in self.condition)
        return bool(self.condition) and is_list and not self.subscript and not self.is_filtration

    @property
    def obeys_the_tower_rule(self) -> bool:
        r"""Another measure does not, and nor does conditioning on an event.

        >>> from vscheck.reading.latex.atoms import layout
        >>> conditions = map(layout, (r"\mathcal F_t", "x_t", "A_t", "X > 0"))
        >>> [Conditioning((), each).obeys_the_tower_rule for each in conditions]
        [True, True, False, False]
        """
        if self.subscript:
            return not self.condition and (self.is_step or bool(_DRAW.fullmatch(shown(self.subscript))))
        letters = (stem(atom.text) for atom in self.condition if atom.kind == "name")
        is_random = all(len(each) == 1 and (each.islower() or each in RANDOM_CAPITALS) for each in letters)
        return self.is_filtration or (self.is_named and is_random)


def laws_in(formula: Row) -> Iterator[str]:
    """The subscript and the condition of each expectation and probability."""
    for row in rows_in(formula):
        for k, atom in enumerate(row):
            if atom.text in (*AVERAGES, "E", "P", "𝐄", "𝐏", "Cov", "cov"):
                inside = row[k + 1].parts[0] if row[k + 1 :] and row[k + 1].is_group("()", "[]", "{}") else ()
                if inside or atom.kind == "operator":
                    yield "|".join(map(shown, [atom.sub, *split(inside, "|", "∣")[1:]]))
