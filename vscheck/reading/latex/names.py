"""What a letter means with its scripts, and with a bracket after it."""

import re
from abc import ABC

from vscheck.expressions.logic import is_whole
from vscheck.expressions.terms import PI, Term, apply, call, variable
from vscheck.reading.advice import how_to_declare, unknown_function
from vscheck.reading.latex import commands
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    atoms_in,
    free_letters,
    has_relation,
    letters_in,
    split,
    stem,
)
from vscheck.reading.latex.scope import GREEK_NUMBERS, MATRIX, ORDERS, NameScope, Provenance, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import counts_rounds, is_arithmetic, is_offset, is_transposed, whole_step
from vscheck.reading.names import EULER, HOLE, name_key

_COUNTERS = frozenset("ijklmnstKMNTτ")  # As the subscript of a sequence, these are whole.
_POINTS = frozenset("huvwxyzθ")  # As the argument of a function, these are likely to be vectors.
_CONSTANTS = frozenset("BCDGKLMNRT")
_FUNCTIONS = frozenset("fghℓφψσΦΨ")
_HALF = f"{{{HOLE}+1/2}}_"
_DEEPEST_FORMULA = 2
_ONE_INDEX = "a sequence has one index"


class Names(NameScope, ABC):
    """Reads names, terms of sequences and values of functions."""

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
        if atom.text in commands.UNREAD_FUNCTIONS:
            raise NotRead(f"{atom.text} is not read", atom.position)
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
        if self.declares("random", atom) and not is_own:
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
        is_known = f"{spelled(atom.text)}_{_HALF}" in self.found.sequences
        return whole_step(atom.sub) != atom.sub and (is_known or atom.sub[0].is_letter)

    def _sequence(self, atom: MathAtom, name: str, index: Row) -> Term:
        if (step := whole_step(index)) != index:  # The half steps x_{k+1/2} are a sequence of their own.
            name += _HALF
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
        if is_letter or self._is_index_of(family, index, "^"):
            return self._sequence(atom._replace(sup=()), family.text + "^", index)
        name = f"{family.text}^({shown(index)})"
        if self.is_typed and not self.declares("vectors", atom) and not shown(index).isdigit():
            raise NotRead("a superscript in brackets may be a power or an index; drop them", atom.position)
        return self._named(atom, name)

    def _has_iterate(self, atom: MathAtom) -> bool:
        """Whether the superscript counts the steps. A vector has no powers."""
        sup = atom.sup
        is_letter = len(sup) == 1 and sup[0].is_letter
        if not (is_letter or is_offset(sup) or shown(sup) in ("0", "1")):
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

    # Brackets after a name.

    def is_applied(self, atom: MathAtom, bracket: MathAtom) -> bool:
        """Whether the name is a function of the bracket after it, and not a factor."""
        if atom.kind != "name" or not bracket.is_group("()", "[]"):
            return False
        inside, own = bracket.parts[0], self.setting.own
        is_single = len(inside) == 1 and inside[0].kind in ("name", "number")
        if len(split(inside, ",", ";", "|", "‖", "∣")) > 1 or has_relation(inside) or not inside:
            return True
        if atom.text in commands.UNREAD_FUNCTIONS or (atom.text in ("O", "𝒪") and atom.head not in own.bare):
            return True
        if is_transposed(atom) or (atom.text in ("e", "ⅇ", "π") and not atom.sub and not is_single):
            return False
        if bracket.text == "[]":
            is_entry = is_single or is_offset(inside)
            return is_entry or (atom.text in ("E", "𝐄", "Var") and atom.head not in own.bare)
        if self.declares("functions", atom) and (not atom.sub or atom.head not in own.bare):
            return is_single or not atom.sub or atom.head in self.usage.functions
        if (
            self.declares("vectors", atom)
            and not atom.sub
            and not atom.sup
            and (is_single or (is_offset(inside) and any(map(self.is_index, letters_in(inside)))))
        ):
            return True
        if self._is_matrix(atom) and not is_single:
            return False
        is_bare = atom.head in own.bare or spelled(atom.text) in self.bound or self.declares("integers", atom)
        is_bare |= not atom.sub and not is_single and self.is_index(atom.text)
        is_function = atom.head in own.functions or atom.head in self.usage.functions
        if self.is_typed:
            return not is_bare
        if not is_bare and (atom.head not in self.usage.bare or atom.head in own.functions):
            return True
        if is_bare and not is_function:
            return False
        if atom.sup and not is_single and atom.head not in own.functions:
            return False
        letter = stem(atom.text)
        is_named_so = letter in _FUNCTIONS or (is_function and (letter not in GREEK_NUMBERS or letter == "ρ"))
        is_likely = is_single or (is_named_so and not is_bare)
        other = f"{shown([atom])}(…) is {'a product' if is_likely else 'the value of a function'}"
        return is_likely != self.choose(atom._replace(position=-1), other)

    def application(self, atom: MathAtom, bracket: MathAtom) -> Term:
        """The value of a function, or a term of a sequence. The bracket has no scripts."""
        row, inside = (atom, bracket), bracket.parts[0]
        if shown([atom]) in self.setting.formulas and bracket.text == "()":
            return self.or_opaque(lambda: self._written_out(atom, inside), row)
        is_plain = not (atom.sub or atom.sup or split(inside, "|", "∣")[1:])
        if atom.text in ("Cov", "cov") and is_plain and len(pair := split(inside, ",")) == 2:
            return self.or_opaque(lambda: self._covariance(pair), row)
        is_declared = any(self.declares(kind, atom) for kind in ("functions", "vectors", "random"))
        if atom.text in ORDERS and not is_declared and not atom.sub:
            raise NotRead(
                f"{atom.text}(…) is not read; of orders of growth, only O(…) and ≲ are", atom.position
            )
        if atom.text == "Q" and self.is_typed and not is_declared and not atom.sub:
            return apply("Q", self.number(inside))
        if self.is_typed and not is_declared:
            raise NotRead(unknown_function(shown([atom])), atom.position)
        if bracket.text == "[]":
            return self.opaque(row, f"{shown(row)} is not read: write a term of a sequence as x_t")
        raised = atom.sup[0].parts[0] if len(atom.sup) == 1 and atom.sup[0].is_group("()") else atom.sup
        form, script = ("^{{({0})}}({1})", raised) if atom.sup else ("_{{{0}}}({1})", atom.sub)
        is_scripted = not atom.sup or (not atom.sub and (raised != atom.sup or counts_rounds(raised)))
        is_scripted &= atom.text not in commands.UNREAD_FUNCTIONS
        if is_scripted and (entry := self._entry(atom._replace(sup=()), form, [script, inside])):
            return entry
        if atom.text in commands.UNREAD_FUNCTIONS or len(split(inside, ",", ";", "|", "‖", "∣")) > 1:
            if atom.text in ("diag", "Diag"):
                return MATRIX
            sort = "number" if atom.text in (*commands.OF_A_MATRIX, "KL", "dist", "diam") else ""
            return self.opaque(row, f"{shown(row)} is not read: a function takes one argument", sort)
        return (
            self.or_opaque(lambda: self._applied(atom, bracket), row)
            if not self._takes_matrix(row)
            else MATRIX
        )

    def _covariance(self, pair: list[Row]) -> Term:
        self.averaging += 1
        try:
            x, y = map(self.number, pair)
        finally:
            self.averaging -= 1
        return apply("E", x * y) - apply("E", x) * apply("E", y)

    def _written_out(self, atom: MathAtom, inside: Row) -> Term:
        """The formula of a function, at these arguments."""
        (letters, formula), rows = self.setting.formulas[shown([atom])], split(inside, ",")
        if len(rows) != len(letters) or len(self.arguments) > _DEEPEST_FORMULA:
            raise NotRead(f"{shown([atom])}({shown(inside)}) does not fit its formula", atom.position)
        self.arguments.append(dict(zip(letters, map(self.term, rows), strict=True)))
        try:
            count, term = len(self.clashes), self.term(formula)
            self.clashes[count:] = [NotRead(str(each), atom.position) for each in self.clashes[count:]]
            return term
        except NotRead as error:
            raise NotRead(f"in the formula of {shown([atom])}, {error}", atom.position) from None
        finally:
            self.arguments.pop()

    def _takes_matrix(self, row: Row) -> bool:
        """Whether this is a matrix that depends on something, or a polynomial of one."""
        atom, bracket = row
        inside = [each for each in bracket.parts[0] if each.kind == "name"]
        is_of_matrix = len(inside) == 1 and self._is_matrix(inside[0]) and stem(atom.text) in "pq"
        return is_of_matrix or (self._is_matrix(atom) and atom.head in self.setting.own.matrices)

    def _applied(self, atom: MathAtom, bracket: MathAtom) -> Term:
        row, inside = (atom, bracket), bracket.parts[0]
        argument = self.term(inside)
        self.note_point(atom, inside)
        if atom.sup:
            raise NotRead(f"{shown(row)} may be a power, an inverse or an iterate", atom.position)
        if atom.text.endswith("'") and not self._is_declared_as_written(atom):
            function = atom._replace(text=atom.text[:-1])
            if self.declares("functions", function) and self.is_vector(argument) and "'" not in function.text:
                return Term("grad", (argument,), self.function(function))
            raise NotRead(
                f"the derivative {shown(row)} is not read; for a vector x, write ∇f(x)", atom.position
            )
        name = self.label(atom)
        takes_vectors = name + "(" in self.found.of_vectors
        if takes_vectors or self.is_vector(argument):
            if name + "(" in self.found.vectors or self.declares("vectors", atom):
                reason = f"{shown(row)} is not read: a function of a vector is real-valued"
                return self.opaque(row, reason, "vector")
            return call(self.function(atom), self.need_vector(argument, inside))
        wholes = frozenset((*self.found.wholes, *self.bound))
        is_counted = self.is_typed and (
            self.declares("vectors", atom) or all(map(self.is_index, argument.names))
        )
        if (is_whole(argument, wholes) or is_counted) and not any(map(self.is_index, letters_in(atom.sub))):
            return self._sequence(atom, name + "_", inside)
        is_point = self.leans_to_vector(argument) or not _POINTS.isdisjoint(map(stem, letters_in(inside)))
        if self.may_be_vector(argument) and (is_point or self.declares("functions", atom)):
            self.likely_vectors[argument] = None
        advice = f"; {how_to_declare('vectors', 'it')}, or in `integers`" * self.is_typed
        return self.clash(
            f"in {shown(row)}, the argument is no vector and no whole number{advice}", atom.position
        )

    def _is_declared_as_written(self, atom: MathAtom) -> bool:
        return any(atom.text in names for names in self.setting.declared.values())

    def function(self, atom: MathAtom) -> str:
        """The name of a function of a vector. One such as f_t is that of a single round."""
        if atom.kind != "name" or atom.sup:
            raise NotRead(f"{shown([atom])} is not the name of a function", atom.position)
        name, inside = self.label(atom) + "(", frozenset(map(spelled, free_letters(atom.sub)))
        if inside.intersection(self.bound) or (self.averaging and inside):
            self.found.per_round.add(atom.head)
        is_numbered = (len(atom.sub) == 1 and not atom.sub[0].sub) or is_offset(atom.sub)
        if self.is_quadratic and atom.head in self.found.per_round and is_numbered:
            self.rounds[name], inside = self.whole(atom.sub), frozenset()
        elif atom.head in self.found.per_round:
            raise NotRead(f"{shown([atom])} is not read: a function cannot depend on an index", atom.position)
        if self.is_typed and not self.declares("functions", atom):
            advice = how_to_declare("functions", spelled(atom.text))
            raise NotRead(f"{shown([atom])} is not declared; {advice}", atom.position)
        self.origins.setdefault(name, Provenance(atom, inside))
        self.found.of_vectors.add(name)
        return name

    def note_point(self, function: MathAtom, point: Row) -> None:
        if any(map(self.is_index, letters_in(function.sub))) and not self.is_hypothesis:
            self.found.points.add((shown([function]), point))

    def set_name(self, row: Row) -> str:
        if len(row) != 1 or row[0].kind != "name" or row[0].sup:
            raise NotRead(f"the set {shown(row)} is not read; give it a name", row[0].position if row else 0)
        name = self.label(row[0]) + "{"
        self.origins.setdefault(name, Provenance(row[0], frozenset(map(spelled, letters_in(row[0].sub)))))
        return name
