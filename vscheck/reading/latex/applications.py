"""What a name means with a bracket after it: a product, the value of a function, or a term of a sequence."""

from abc import ABC

from vscheck.expressions.logic import is_whole
from vscheck.expressions.terms import Term, apply, call
from vscheck.reading.advice import how_to_declare, unknown_function
from vscheck.reading.latex import commands
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    free_letters,
    has_relation,
    letters_in,
    split,
    stem,
)
from vscheck.reading.latex.names import Names
from vscheck.reading.latex.scope import GREEK_NUMBERS, MATRIX, ORDERS, Provenance, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import counts_rounds, is_offset, is_transposed
from vscheck.reading.names import OPERATOR

_POINTS = frozenset("huvwxyzθ")  # As the argument of a function, these are likely to be vectors.
_FUNCTIONS = frozenset("fghℓφψσΦΨ")
_DEEPEST_FORMULA = 2


class Applications(Names, ABC):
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
                if not (self.is_typed or self.setting.has_means or atom.sub):
                    return Term("grad", (self.need_vector(argument, inside),), self._operator(atom))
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

    def _operator(self, atom: MathAtom) -> str:
        """The name of a map from vectors to vectors."""
        name = f"{self.label(atom)}{OPERATOR}("
        self.origins.setdefault(name, Provenance(atom))
        if not self.is_special:
            self.caveats[f"{atom.text} is an operator"] = None
        return name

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
        if self.is_special and atom.head in self.found.per_round and is_numbered:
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
