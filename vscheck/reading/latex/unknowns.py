"""Terms that are left uninterpreted. Each is an unknown, the same wherever the same term is written."""

from abc import ABC
from collections.abc import Callable
from itertools import pairwise

from vscheck.expressions.terms import Term, call, variable
from vscheck.reading.latex.atoms import MathAtom, Row, atoms_in, free_letters, letters_in, rows_in
from vscheck.reading.latex.scope import ORDERS, Provenance, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.sorts import Sorting
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import is_offset


class Unknowns(Sorting, ABC):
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


def _is_many(atom: MathAtom, after: MathAtom) -> bool:
    return atom.is_sign("±", "∓") or (atom.text in ORDERS and not atom.sub and after.is_group("()"))
