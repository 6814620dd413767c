"""One factor of a product: a number, a name, a bracket or a fraction, with its scripts."""

from abc import ABC
from fractions import Fraction

from flint import fmpz

from vscheck.expressions.terms import HALF, ONE, ZERO, Term, apply, call, number, variable
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    has_relation,
    split,
    stem,
    summands,
)
from vscheck.reading.latex.binders import Taken
from vscheck.reading.latex.operators import Operators
from vscheck.reading.latex.scope import GREEK_NUMBERS, MATRIX
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import is_transposed

ORDER = "O(…) must be the whole right side of = or ≤, or be added to the right side of ≤"
_REASONS = {
    "…": "these dots are not read; write the sum or the product with its ends",
    "∞": "∞ is not read: every term is finite",
    "∂": "partial derivatives and subdifferentials are not read",
    ",": "a list or a tuple is not read",
    "gap": "a wide gap parts two terms; remove any remark or label",
    **dict.fromkeys("±∓", "± is not read; state each sign on its own"),
    **dict.fromkeys("∪∩∖∅#", "sets are not read"),
    **dict.fromkeys("|‖∣", "a bar has no partner"),
}


class Factors(Operators, ABC):
    """Reads the factor that starts at a place in a row."""

    def factor(self, row: Row, k: int) -> tuple[Term, int]:
        """The factor that starts here, and the number of its atoms."""
        atom, following = row[k], row[k + 1] if k + 1 < len(row) else None
        atom = self.as_operator(atom, following)
        if atom.kind in ("operator", "word"):
            term, rest, count = self.operation((atom, *row[k + 1 :]))
        elif atom.is_sign("∂") and atom.sub and row[k + 2 :] and row[k + 2].is_group("()"):
            derivative = (*row[k : k + 2], row[k + 2]._replace(sup=()))
            term, rest, count = self.opaque(derivative, _REASONS["∂"]), row[k + 2]._replace(sub=()), 3
        elif atom.kind == "accent" and following is not None and following.is_group("()", "[]"):
            whole = (atom, following._replace(sup=()))  # It may be an operator, as an empirical mean is.
            term, rest, count = (
                self.opaque(whole, f"{shown(whole)} is not read"),
                following._replace(sub=()),
                2,
            )
        elif following is not None and self.is_applied(atom, following):
            term, rest, count = self._application(atom, following)
        elif atom.kind == "name":
            term, power = self.name(atom)
            rest, count = atom._replace(sub=(), sup=power), 1
        else:
            term, rest, count = self._plain(atom, alone=len(row) == 1)
        if term.is_formula:
            raise NotRead(
                f"{shown(row[k : k + count])} is a condition where a number is needed", atom.position
            )
        after = row[k + count] if k + count < len(row) else None
        if rest is not None:
            term = self._scripted(term, rest, row[k : k + count], after)
        if after is not None and after.is_sign("!"):
            if row[k + count + 1 :][:1] and row[k + count + 1].is_sign("!"):
                raise NotRead("a double factorial is not read", after.position)
            piece = row[k : k + count]
            self.found.wholes.update(name for name in term.names if name not in self.bound)
            term = apply("factorial", self.need_number(self.checked(term, piece), piece))
            return self._scripted(term, after, (*piece, after), None), count + 1
        return term, count

    def _application(self, atom: MathAtom, bracket: MathAtom) -> Taken:
        if atom.text in ("O", "𝒪") and not self.declares("functions", atom):
            raise NotRead(ORDER, atom.position)
        bare = bracket._replace(sub=(), sup=())
        if shown(atom.sup) == "2" and not bracket.sup:
            return self.application(atom._replace(sup=()), bare), bracket._replace(sup=atom.sup), 2
        return self.application(atom, bare), bracket, 2

    def _plain(self, atom: MathAtom, alone: bool) -> Taken:
        kind, parts = atom.kind, atom.parts
        if kind == "number":
            whole, _, decimals = atom.text.partition(".")
            value = (
                Fraction(atom.text)
                if "e" in whole
                else Fraction(int(fmpz(whole + decimals)), 10 ** len(decimals))
            )
            return number(value), atom, 1
        if kind == "group":
            return self._group(atom, alone)
        if kind == "fraction":
            return self._fraction(atom), atom, 1
        if kind == "root":
            return self.number(parts[0]) ** (ONE / self.number(parts[1]) if parts[1:] else HALF), atom, 1
        if kind == "binomial":
            return apply("binomial", *map(self.whole, parts)), atom, 1
        if kind == "cases":
            return self._cases(atom), atom, 1
        if kind == "accent":
            return (
                self.opaque((atom._replace(sup=()),), f"{shown([atom])} is not read"),
                atom._replace(sub=()),
                1,
            )
        is_relation = has_relation((atom,))
        default = (
            f"{atom.text} stands where a number is needed" if is_relation else f"{atom.text} is not read"
        )
        raise NotRead(_REASONS.get(atom.text, default), atom.position)

    def _fraction(self, atom: MathAtom) -> Term:
        top, bottom = atom.parts
        if (
            top
            and len(bottom) > 1
            and top[0].text == bottom[0].text in ("d", "∂")
            and bottom[1].kind == "name"
            and not any(each.is_sign("+", "-") for each in bottom)
        ):
            reason = "derivatives are not read"
            if len(top) == 1:
                raise NotRead(reason, atom.position)
            return self.opaque((atom._replace(sub=(), sup=()),), reason)
        above, below = self.value(top), self.number(bottom)
        if above.op == "row":
            return apply("row", above.args[0] / below)
        return above if above == MATRIX else above / below

    def _cases(self, atom: MathAtom) -> Term:
        cases = [split(part, "&") for part in atom.parts]
        if (
            any(len(case) != 2 for case in cases)
            or not cases
            or shown(cases[-1][1]).strip(" .,") != "otherwise"
        ):
            raise NotRead("cases are read only if the last is “otherwise”", atom.position)
        rows = [value[:-1] if value and value[-1].is_sign(",") else value for value, _ in cases]
        values = list(map(self.term, rows))
        self.alike(values, rows)
        if vector := next(filter(self.is_vector, values), None):
            values = [ZERO * vector if value == ZERO else value for value in values]
        term = values[-1]
        for value, (_, condition) in zip(values[-2::-1], cases[-2::-1], strict=True):
            term = apply("if", self.formula(condition), value, term)
        return term

    def _group(self, atom: MathAtom, alone: bool) -> Taken:
        brackets, (inside,) = atom.text, atom.parts
        whole, rest = (atom._replace(sup=()),), atom._replace(sub=())
        if brackets == "‖‖" and atom.sup and atom.sup[0].is_sign("*", "⋆"):
            whole, rest = (atom._replace(sup=atom.sup[:1]),), rest._replace(sup=atom.sup[1:])
        if brackets in ("‖‖", "⟨⟩", "||"):
            term = self.or_opaque(lambda: self._measure(atom), whole, "number")
            if brackets != "⟨⟩" and term.op in ("var", "call"):
                self._note_norm(term, whole[0])
            return term, rest, 1
        if brackets in ("⌊⌋", "⌈⌉"):
            return apply("floor" if brackets == "⌊⌋" else "ceiling", self.number(inside)), atom, 1
        # Braces do not show, so {a + b}^2 prints as a + b².
        is_value = len(inside) > 1 and (inside[0].text == "∇" or self.is_applied(*inside[:2]))
        is_scripted = (atom.sup or atom.sub) and not (is_value and len(inside) == 2 + (inside[0].text == "∇"))
        if brackets == "" and (is_scripted or (not alone and len(summands(inside)) > 1)):
            raise NotRead(f"the braces of {shown([atom])} do not show; write brackets", atom.position)
        is_listed = len(split(inside, ",", ":", "|", "∣")) > 1
        if (brackets == "{}" and (is_listed or len(inside) < 2)) or brackets in ("(]", "[)"):
            raise NotRead("sets are not read", atom.position)
        if brackets == "[]" and len(inside) == 1 and inside[0].is_letter and not (atom.sub or atom.sup):
            raise NotRead(f"{shown([atom])} may be a set or a whole part", atom.position)
        if atom.sub and shown(atom.sub) != "+":
            if has_relation(atom.sub):
                raise NotRead("a list or a tuple is not read", atom.position)
            return self.opaque(whole, f"{shown(whole)} is not read: coordinates are not"), rest, 1
        return self.value(inside), atom, 1

    def _note_norm(self, size: Term, atom: MathAtom) -> None:
        """A norm that is not interpreted is still not negative, and obeys the triangle inequality."""
        if size.op == "call":
            k = variable("k")
            self.implied[apply("for_all", k, apply("ge", k, 0), apply("ge", call(size.value, k), 0))] = None
            return
        self.implied[apply("ge", size, 0)] = None
        rows = [row[1:] if row[0].is_sign("+", "-") else row for row in summands(atom.parts[0]) if row]
        is_norm = atom.text == "‖‖" and shown(atom.sub) in ("", "1", "2", "∞", "*", "⋆", "F", "op")
        if is_norm and len(rows) == 2 and all(rows):
            sides = [size, *(self.opaque((atom._replace(parts=(row,)),), "", "number") for row in rows)]
            for a, b, c in (sides[k:] + sides[:k] for k in range(3)):
                self.implied[apply("le", a, b + c)] = None

    def _measure(self, atom: MathAtom) -> Term:
        """An absolute value, a norm or an inner product."""
        (inside,) = atom.parts
        if atom.text == "||" and not atom.sub:
            return apply("abs", self.number(inside))
        if (
            shown(atom.sub) not in ("2", "ℓ_2", "ℓ^2")
            and (atom.sub or self.setting.has_other_norms)
            and (atom.sub or atom.text == "‖‖")
        ):
            raise NotRead("only the Euclidean norm and inner product are read", atom.position)
        if atom.sup and atom.sup[0].is_sign("*", "⋆"):
            raise NotRead("only the Euclidean norm is read", atom.position)
        if atom.text != "⟨⟩":
            return apply("norm", self.vector(inside))
        if len(sides := split(inside, ",", "∣", "|")) != 2:
            raise NotRead(r"an inner product has two sides, as in \langle u, v \rangle", atom.position)
        vectors = list(map(self.vector, sides))
        return ZERO if ZERO in vectors else apply("dot", *vectors)

    def _scripted(self, term: Term, atom: MathAtom, row: Row, after: MathAtom | None) -> Term:
        """The term with the scripts of its last atom."""
        base = (*row[:-1], row[-1]._replace(sup=()))
        if "+" in (shown(atom.sub), shown(atom.sup)) and atom.kind == "group" and term != MATRIX:
            term = apply("max", self.need_number(self.checked(term, base), base), 0)
            atom = atom._replace(sub=()) if shown(atom.sub) == "+" else atom._replace(sup=())
        if atom.sub:
            term = self.opaque(base, f"the subscript of {shown(base)} is not read")
        if not atom.sup or term == MATRIX:
            return term
        if is_transposed(atom) and self._is_transposition(term, atom, after):
            return term.args[0] if term.op == "row" else apply("row", self.need_vector(term, base))
        if atom.sup[0].is_sign("*", "⋆", "'", "†", "⊥") or not any(each.is_operand for each in atom.sup):
            raise NotRead(f"the superscript of {shown(row)} is not read", atom.position)
        if shown(base) in ("e", "ⅇ"):
            self.refuse_complex(atom.sup)
        exponent = self.value(atom.sup)
        if exponent == MATRIX:
            return MATRIX
        exponent = self.need_number(self.checked(exponent, atom.sup), atom.sup)
        term = self.checked(term, base)
        # A^{-1} before a vector does not show that A is a number.
        if after is None or not self.may_be_matrix(term):
            self.need_number(term, base)
        return apply("exp", exponent) if term == apply("exp", 1) and atom.kind == "name" else term**exponent

    def _is_transposition(self, term: Term, atom: MathAtom, after: MathAtom | None) -> bool:
        """A raised T may be a power, as in (1 − η)^T."""
        if atom.sup[0].text == "⊤" or self.is_vector(term) or term.op == "row":
            return True
        is_followed = after is not None and (
            after.kind == "name" or after.is_group("()", "[]", "") or after.text == "∇"
        )
        is_number = "T" in self.setting.own.bare or self.is_index("T")
        if self.is_typed:
            is_letter = atom.kind == "name" and stem(atom.text) not in GREEK_NUMBERS + "eⅇ"
            is_sum = atom.is_group("()") and all(each.kind in ("name", "sign") for each in atom.parts[0])
            if is_followed and (is_letter or is_sum) and not is_number:
                self.clash(r"T may be a power or a transposition; declare the vectors, or T", atom.position)
            return False
        if not is_followed or not self.may_be_vector(term) or atom.text == "e":
            return False
        is_rate = (
            atom.kind == "name"
            and stem(atom.text) in GREEK_NUMBERS.replace("λ", "q")
            and not self.leans_to_vector(term)
        )
        is_likely = not is_rate
        if is_number or not is_likely:
            return is_likely != self.choose(
                atom.sup[0], f"T is a {'power' if is_likely else 'transposition'}"
            )
        return True
