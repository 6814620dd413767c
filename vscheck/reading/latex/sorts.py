"""Which terms are numbers and which are vectors, and what must be a vector for a formula to make sense."""

import unicodedata
from abc import ABC, abstractmethod

from vscheck.expressions.terms import ZERO, Term
from vscheck.reading.advice import how_to_declare
from vscheck.reading.latex.atoms import Row, letters_in, stem
from vscheck.reading.latex.scope import GREEK_NUMBERS, MATRIX, NO_MATRICES, NameScope, Provenance, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import is_capital

_LINEAR = ("add", "neg", "E", "sum", "if")


class Sorting(NameScope, ABC):
    """Reads a row as a term of the sort that its place needs."""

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
        is_number |= any(self.declares(kind, atom) for kind in self.setting.declared if kind != "random")
        return is_capital(atom.text) and not is_number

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


def _carriers(term: Term) -> tuple[Term, ...]:
    """The arguments that make a term a vector if they are vectors."""
    return {"div": term.args[:1], "sum": term.args[-1:], "if": term.args[1:]}.get(term.op, term.args)
