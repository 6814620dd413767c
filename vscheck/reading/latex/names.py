"""What a letter means with its scripts."""

import re
from abc import ABC

from vscheck.expressions.terms import PI, Term, apply, call, variable
from vscheck.reading.latex import commands
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    atoms_in,
    letters_in,
    split,
    stem,
)
from vscheck.reading.latex.scope import GREEK_NUMBERS, MATRIX, Provenance, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.unknowns import Unknowns
from vscheck.reading.latex.usage import is_arithmetic, is_offset, is_transposed, whole_step
from vscheck.reading.names import EULER, HALF_STEP, name_key

_COUNTERS = frozenset("ijklmnstKMNTτ")  # As the subscript of a sequence, these are whole.
_CONSTANTS = frozenset("BCDGKLMNRT")
_ONE_INDEX = "a sequence has one index"


class Names(Unknowns, ABC):
    """Reads names and terms of sequences."""

    def name(self, atom: MathAtom) -> tuple[Term, Row]:
        """The term, and the superscript if that is still to be read as a power or a transposition."""
        if self.arguments and atom.text in self.arguments[-1] and not atom.sub:
            return self.arguments[-1][atom.text], atom.sup
        if atom.text in ("ⅇ", "π") and not atom.sub and not self._is_variable_pi(atom):
            return PI if atom.text == "π" else EULER, atom.sup
        # A sequence e_t of errors leaves e^{−x} its meaning.
        is_power = atom.text == "e" and bool(atom.sup) and not atom.sub and not self._has_iterate(atom)
        if is_power and not is_transposed(atom) and self.declares("vectors", atom) and len(atom.sup) > 1:
            return EULER, atom.sup
        if atom.text == "ⅈ" or atom.text in ("ℝ", "ℕ", "ℤ", "ℂ"):
            raise NotRead(f"{'complex numbers' if atom.text in 'ⅈℂ' else 'sets'} are not read", atom.position)
        if stem(atom.text) in self.usage.complex and not self.is_declared(atom):
            raise NotRead(f"{atom.text} is complex, and complex numbers are not read", atom.position)
        if atom.text in commands.UNREAD_FUNCTIONS and atom.text != "KL":
            raise NotRead(f"{atom.text} is not read", atom.position)
        if atom.text == "KL":  # With no bracket it is a number, of which only the sign is known.
            term = self._named(atom._replace(sup=()), self.label(atom))
            self.implied.update(dict.fromkeys([apply("ge", term, 0)] * (term.op == "var")))
            return term, atom.sup
        if self._is_matrix(atom):
            return MATRIX, ()
        if self.is_typed and atom.text[-1] in "⁺⁻" and not self.declares("vectors", atom):
            raise NotRead(
                rf"{atom.text} may be a positive part; write \max(x, 0), or another name", atom.position
            )
        plain = atom._replace(sup=())
        if len(atom.sup) == 1 and atom.sup[0].is_group("()") and not atom.sup[0].sup:
            return self._raised(atom, atom.sup[0].parts[0]), ()
        if len(atom.sup) == 1 and self._is_label_of(atom, atom.sup[0]):
            return self._named(atom, shown([atom])), ()
        if self._has_iterate(atom):
            return self._raised(atom, atom.sup), ()
        if not atom.sub:
            return self._named(plain, spelled(atom.text)), atom.sup
        if entry := self._entry(plain, "_{{{0},{1}}}", split(atom.sub, ",")):
            return entry, atom.sup
        if self._is_index_of(atom, atom.sub, "_") or self._is_half_step(atom):
            return self._sequence(plain, spelled(atom.text) + "_", atom.sub), atom.sup
        return self._named(plain, self.label(atom)), atom.sup

    @staticmethod
    def label(atom: MathAtom) -> str:
        """The name, with its subscript as a part of it."""
        if len(atom.sub) == 1 and not (atom.sub[0].sub or atom.sub[0].sup or atom.sub[0].parts):
            return f"{spelled(atom.text)}_{spelled(atom.sub[0].text).replace('*', '⋆')}"
        return shown([atom._replace(sup=())]) if atom.sub else spelled(atom.text)

    def _is_variable_pi(self, atom: MathAtom) -> bool:
        is_policy = not self.is_typed and any(
            {"π_", "π⋆", "π"} & (usage.functions | usage.weights | usage.variables)
            or {"π_", "π⋆"} & usage.bare
            for usage in (self.setting.own, self.usage)
        )
        return atom.text == "π" and (is_policy or "π" in self.setting.defined or self.is_declared(atom))

    def _is_label_of(self, atom: MathAtom, raised: MathAtom) -> bool:
        """Whether a superscript is a part of the name: a word, or the policy of V^π."""
        if raised.kind == "name" and stem(raised.text) == "π" and atom.text not in ("e", "ⅇ"):
            return (
                atom.text in "AJQV" or raised.text != "π" or bool(raised.sub) or self._is_variable_pi(raised)
            )
        return raised.is_letter and len(stem(raised.text)) > 1

    def _is_matrix(self, atom: MathAtom) -> bool:
        letter = stem(atom.text)
        if letter not in self.usage.matrices and letter not in self.setting.own.matrices:
            return False
        if any(self.declares(kind, atom) for kind in ("vectors", "integers", "constants", "functions")):
            return False
        is_own = letter in self.setting.own.matrices or self.setting.is_of_matrices
        if self.declares("random", atom) and letter in self.setting.own.spread and not is_own:
            return False
        # A long document may use one letter for a matrix here and for a number there.
        is_number = letter in self.setting.own.numbers or (
            letter in self.usage.numbers and not self.setting.is_of_matrices
        )
        is_number &= letter in _CONSTANTS
        is_entry = re.fullmatch("[ijkl1-9],?[ijkl1-9]", shown(atom.sub).replace(" ", ""))
        return not is_entry and (letter in self.setting.own.matrices or not is_number)

    def _named(self, atom: MathAtom, name: str) -> Term:
        """One fixed name, unless a script of it has an index."""
        inside = letters_in((*atom.sub, *atom.sup))
        if any(map(self.is_index, inside)) or (self.arguments and not inside.isdisjoint(self.arguments[-1])):
            term = self.opaque((atom,), f"{shown([atom])} is not read: {_ONE_INDEX}")
            if self.declares("vectors", atom) and len(inside) == 1:
                self.found.vectors.add(term.value)
            return term
        self._note(atom, name, frozenset(map(spelled, inside)))
        return variable(name)

    def _note(self, atom: MathAtom, name: str, hidden: frozenset[str] = frozenset()) -> None:
        self.origins.setdefault(name, Provenance(atom, hidden))
        if name in self.bound:
            return
        if self.declares("vectors", atom) and not self._declares_otherwise(atom):
            self.found.vectors.add(name)
        elif (
            self.declares("integers", atom)
            and not name.endswith(("_", "^", "("))
            and (self.setting.declared["integers"] & {name, atom.text} or atom.sub)
        ):
            self.found.wholes.add(name)
        labels = (each for each in atoms_in((*atom.sub, *atom.sup)) if spelled(each.text) in hidden)
        if self._is_random(atom) or any(self.declares("random", each) for each in labels):
            self.random.add(name)

    def _is_random(self, atom: MathAtom) -> bool:
        """The x⋆ that random iterates x_t approach is mostly fixed, though declaring x covers it."""
        if not self.declares("random", atom):
            return False
        if not (atom.text.endswith("⋆") or shown(atom.sub) in ("*", "⋆")) or not atom.text.islower():
            return True
        if name_key(self.label(atom)) in self.setting.declared["random"]:
            return True
        if self.label(atom) in self.found.minimisers:
            return False
        return not self.is_typed and not self.choose(
            atom._replace(position=-1), f"{shown([atom])} is not random"
        )

    def _declares_otherwise(self, atom: MathAtom) -> bool:
        """Whether x_0 itself is declared to be no vector, though x is one."""
        own = name_key(self.label(atom))
        return own in self.setting.declared["integers"] or own in self.setting.declared["functions"]

    def _is_index_of(self, atom: MathAtom, script: Row, mark: str) -> bool:
        if len(script) != 1:
            return is_offset(script) or (
                is_arithmetic(script) and all(map(self.is_index, letters_in(script)))
            )
        (index,) = script
        is_sequence = spelled(atom.text) + mark in self.found.sequences
        if index.is_letter:
            return self.is_index(index.text) or (is_sequence and index.text in _COUNTERS)
        return index.text.isdigit() and not index.sup and is_sequence

    def _is_half_step(self, atom: MathAtom) -> bool:
        """Alone, z_{1/2} may be a quantile."""
        is_known = f"{spelled(atom.text)}_{HALF_STEP}" in self.found.sequences
        return whole_step(atom.sub) != atom.sub and (is_known or atom.sub[0].is_letter)

    def _sequence(self, atom: MathAtom, name: str, index: Row) -> Term:
        if (step := whole_step(index)) != index:  # The half steps x_{k+1/2} are a sequence of their own.
            name += HALF_STEP
        self._note(atom, name)
        self.found.sequences.add(name)
        return call(name, self.whole(step))

    def _entry(self, atom: MathAtom, form: str, indices: list[Row]) -> Term | None:
        """A term with two indices, such as w_t(i). Its name is its notation, with a place for each."""
        name, letters = spelled(atom.text) + form, list(map(letters_in, indices))
        is_plain = all(
            is_offset(row) or (len(row) == 1 and shown(row).rstrip("⋆'").isalnum()) for row in indices
        )
        if (
            self.is_typed
            or self.arguments
            or len(indices) != 2
            or not is_plain
            or self.declares("vectors", atom)
        ):
            return None
        is_new = name not in self.found.tables
        for each in (each for row in indices for each in row if each.kind == "name"):
            is_whole = self.is_index(each.text) or (not is_new and stem(each.text) in _COUNTERS)
            if not is_whole or self.declares("random", each) or each.text in self.usage.random:
                return None
        is_summed = all(not set(map(spelled, own)).isdisjoint(self.summed) for own in letters)
        if is_summed or (is_new and not all(letters)):
            return None
        self.found.tables.add(name)
        self._note(atom, name)
        return call(name, *map(self.whole, indices))

    def _raised(self, atom: MathAtom, index: Row) -> Term:
        """x^{(t)}, or the x^t of a vector."""
        if entry := self._entry(atom._replace(sup=()), "_{{{0}}}^{{({1})}}", [atom.sub, index]):
            return entry
        if any(map(self.is_index, letters_in(atom.sub))):
            return self.opaque((atom,), f"{shown([atom])} is not read: {_ONE_INDEX}")
        family = atom._replace(text=self.label(atom))
        is_letter = len(index) == 1 and index[0].is_letter and index[0].text in _COUNTERS
        if is_letter or self._is_index_of(family, whole_step(index) if index[0].is_letter else index, "^"):
            return self._sequence(atom._replace(sup=()), family.text + "^", index)
        name = f"{family.text}^({shown(index)})"
        if self.is_typed and not self.declares("vectors", atom) and not shown(index).isdigit():
            raise NotRead("a superscript in brackets may be a power or an index; drop them", atom.position)
        return self._named(atom, name)

    def _has_iterate(self, atom: MathAtom) -> bool:
        """Whether the superscript counts the steps. A vector has no powers."""
        sup = atom.sup
        is_letter = len(sup) == 1 and sup[0].is_letter
        is_half = whole_step(sup) != sup and sup[0].is_letter
        if not (
            is_letter
            or (is_half and self.declares("vectors", atom))
            or is_offset(sup)
            or shown(sup) in ("0", "1")
        ):
            return False
        is_round = self._is_only_raised(atom)
        if is_transposed(atom) and not (is_round and shown(sup) == "T" and not self._may_be_row(atom)):
            return False
        name = self.label(atom)
        if self.declares("vectors", atom) or {name, name + "^"} & self.found.vectors:
            return True
        if self.is_typed or atom.text == "e" or (not atom.sub and self.is_index(atom.text) and is_letter):
            return False
        is_rare = shown(sup) in ("0", "1") or atom.head in self.usage.iterated  # Few write these powers.
        if stem(atom.text) in self.setting.own.vectors:
            return True
        if not (is_rare or is_round) and self.usage.iterates.isdisjoint(letters_in(sup)):
            return False
        is_likely = stem(atom.text) in self.usage.vectors and stem(atom.text) not in GREEK_NUMBERS
        is_likely |= bool(atom.sub) and not shown(atom.sub).isdigit()  # The β_1^t of Adam is a power.
        is_likely |= (is_rare or is_round) and not self.is_index(atom.text)
        other = f"the superscripts of {atom.text} are {'powers' if is_likely else 'indices'}"
        return is_likely != self.choose(atom._replace(position=-1), other)

    def _is_only_raised(self, atom: MathAtom) -> bool:
        """Whether ℓ^t is all that is known of ℓ, so that ℓ is hardly the base of a power."""
        head, own = atom.head, self.setting.own
        if self.is_typed or head in own.unraised or head not in own.raised | self.usage.raised:
            return False
        return head in self.setting.raised or head not in self.usage.unraised

    def _may_be_row(self, atom: MathAtom) -> bool:
        return self.declares("vectors", atom) or stem(atom.text) in self.usage.vectors | self.usage.matrices
