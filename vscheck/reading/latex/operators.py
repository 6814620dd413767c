"""Operators that stand before their argument: log, ∇, 𝔼, min, projections, and the words of plain text."""

from abc import ABC
from functools import partial

from vscheck.expressions.terms import ONE, TRUE, Term, apply, variable
from vscheck.reading.latex import commands
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    bound_by,
    has_relation,
    letters_in,
    rows_in,
    split,
    stem,
)
from vscheck.reading.latex.binders import Binders, Taken
from vscheck.reading.latex.laws import AVERAGES, Conditioning
from vscheck.reading.latex.scope import MATRIX, spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.names import name_key
from vscheck.reading.words import applied, word

_BRACKETS = ("()", "[]", "{}")
_CONDITIONING = ("|", "∣")
_VECTOR_PLACES = {"norm": (0,), "dot": (0, 1), "grad": (1,), "prox": (2,), "proj": (1,), "minimum": (1,)}
_LICENCES = {"convex": "prox", "strongly_convex": "prox", "convex_set": "proj"}


class Operators(Binders, ABC):
    """Each method takes a row that starts with the operator, and runs to the end of its product."""

    def as_operator(self, atom: MathAtom, following: MathAtom | None) -> MathAtom:
        """Plain letters such as the E of E[X] and the Π of Π_C(x) are operators too."""
        if atom.kind != "name" or following is None or self.is_declared(atom):
            return atom
        inside = following.parts[0] if following.is_group(*_BRACKETS) else None
        is_event = has_relation(atom.sub) or (inside is not None and has_relation(inside))
        is_free = atom.head not in self.setting.own.bare
        if atom.text in ("Σ", "Π") and has_relation(atom.sub):
            return atom._replace(kind="operator", text="∑" if atom.text == "Σ" else "∏")
        if atom.text == "Σ" and letters_in(atom.sub) & letters_in((following,)) and following.is_operand:
            raise NotRead(r"Σ may be a sum or a matrix; write \sum for a sum", atom.position)
        if atom.text == "𝐄" or (atom.text == "E" and (following.is_group("[]") or (inside and is_free))):
            is_mean = self.is_typed or not following.is_group("()") or atom.text == "𝐄"
            return atom._replace(kind="operator", text="𝔼") if is_mean else atom
        if atom.text in ("P", "𝐏", "𝟏", "I", "𝐈", "χ") and is_event:
            return atom._replace(kind="operator", text="ℙ" if atom.text in "P𝐏" else "𝟙")
        if atom.text in ("Π", "P", "𝒫") and atom.sub and inside is not None:
            is_set = atom.text == "Π" or ("proj", shown(atom.sub) + "{") in self.found.licences
            return atom._replace(kind="operator", text="proj") if is_set else atom
        return atom

    def operation(self, row: Row) -> Taken:
        operator = row[0]
        if operator.text == "𝟙":
            return self._indicator(row)
        if len(row) == 1 or row[1].is_sign("·", "×", "*", "/", "!"):
            raise NotRead(f"{shown([operator])} has no argument", operator.position)
        if operator.kind == "word":
            return self._word(operator, row[1]), row[1], 2
        if operator.is_binder:
            return self.binder(row)
        if operator.text == "∇":
            return self._gradient(row)
        if operator.text in ("proj", "prox"):
            return self._projection(operator, _bare(row[1])), row[1], 2
        if operator.text in commands.EXTREMES:
            return self._extreme(row)
        argument, rest, count = self._argument(row)
        whole = (operator._replace(sup=()), *(row[1:count] if rest is None else [_bare(rest)]))
        if operator.text in AVERAGES:
            sort = "number" if operator.text == "ℙ" else ""
            if operator.sup and shown(operator.sup) != "2":  # It names a law, as in 𝔼^π and ℙ^n.
                reason = f"the superscript of {shown([operator])} is not read"
                return self.opaque((operator, *whole[1:]), reason, sort), rest, count
            term = self.or_opaque(partial(self._average, whole, argument), whole, sort)
            if sort and term.op == "var":
                self.implied.update(dict.fromkeys((apply("ge", term, 0), apply("le", term, 1))))
        else:
            term = self._elementary(operator, argument)
        if operator.sup:
            if not shown(operator.sup).replace("/", "").replace(".", "").isalnum():
                raise NotRead(f"{shown([operator])} may be a power or an inverse", operator.position)
            term = term ** self.number(operator.sup)
        return term, rest, count

    def _argument(self, row: Row) -> tuple[Row, MathAtom | None, int]:
        """A bracket, or else the factors that follow, as far as a sign or the next operator."""
        operator, first = row[:2]
        end = 2
        while end < len(row) and row[end - 1].kind in ("operator", "word") and row[end].kind != "sign":
            end += 1
        start = end
        while end < len(row) and (row[end].is_operand or row[end].text == "∇"):
            end += 1
        is_bound = any(atom.is_binder for atom in row[1:start])  # Its index must stay in its reach.
        if is_bound:
            end = len(row)
        name = shown([operator._replace(sub=(), sup=())])
        if first.is_group(*_BRACKETS):
            # 𝔼(X − m)² and log(1 + x)(1 + y) may go on after the bracket.
            is_whole = len(first.parts[0]) == 1 or len(split(first.parts[0], *_CONDITIONING)) > 1
            is_power = bool(first.sup) and not (operator.text == "𝔼" and is_whole)
            goes_on = is_power or (end > 2 and row[2].is_group("()") and operator.text in ("𝔼", "log", "ln"))
            is_likely = (
                operator.text == "𝔼" and first.text == "()" and len(split(first.parts[0], "+", "-")) > 1
            )
            other = f"{name} {'ends with' if is_likely else 'goes on after'} its bracket"
            advice = f"write {name}[…] around the whole argument" * is_likely
            if (
                not goes_on
                or operator.text in ("ℙ", "Var")
                or is_likely == self.choose(operator, other, advice)
            ):
                return first.parts[0], first, 2
        elif first.is_group("") and not first.sup:
            return first.parts[0], None, 2
        elif operator.text != "𝔼" and not is_bound:
            cuts = [k for k in range(start, end) if not row[k].is_sign("!")]
            is_applied = bool(cuts) and self.is_applied(row[cuts[0] - 1], row[cuts[0]])
            is_root = row[1].kind == "name" and any(row[k].kind == "root" for k in cuts)  # As in log T √T.
            other, advice = f"{name} takes only the first factor after it", f"write {name}(…)" * is_root
            if cuts[is_applied:] and self.choose(operator, other, advice):
                end = cuts[is_applied]
        if end + 1 < len(row) and row[end].is_sign("/", "·"):
            # Nobody means the log 1 of log 1/x, and a bound with confidence δ has log(n/δ).
            is_likely = shown(row[1 : end + 1]) == "1/" or (
                name in ("log", "ln") and shown(row[end : end + 2]) == "/δ"
            )
            other = f"{name} {'ends at' if is_likely else 'takes what follows'} the {row[end].text}"
            # An author who writes log n/m several times means the same each time.
            place = row[end] if self.is_typed else row[end]._replace(position=-1, text=shown(row[: end + 1]))
            if is_likely != self.choose(place, other, f"write {name}(…)" * is_likely):
                end = len(row)
        return row[1:end], None, end

    def _elementary(self, operator: MathAtom, argument: Row) -> Term:
        value = self.value(argument)
        if value == MATRIX:
            return MATRIX
        term = applied(operator.text, [self.need_number(self.checked(value, argument), argument)])
        if operator.text == "exp":
            self.refuse_complex(argument)
        if not operator.sub:
            base, may_be_binary, *_ = self.usage.conventions if operator.text == "log" else (None, False)
            if may_be_binary and self.choose(operator._replace(position=-1), "log is to base 2"):
                base = 2
            return term / apply("log", base) if base else term
        if operator.text != "log" or operator.sub[0].kind == "sign":
            raise NotRead(f"{shown([operator])} is not read", operator.position)
        return term / apply("log", self.number(operator.sub))

    def refuse_complex(self, exponent: Row) -> None:
        entries = {inner for atom in exponent if atom.is_group("[]") for inner in atom.parts}
        rows = (row for row in rows_in(exponent, scripts=False) if row not in entries)
        factors = [atom for row in rows for atom in row if atom.is_letter]
        if any(atom.text == "i" for atom in factors) and len(factors) > 1:
            is_whole = "i" in self.bound or "i" in self.setting.own.indices or "i" in self.found.wholes
            if not is_whole:
                raise NotRead(
                    "i may be the imaginary unit, and complex numbers are not read", exponent[0].position
                )

    def _average(self, whole: Row, argument: Row) -> Term:
        operator, (inside, *conditions) = whole[0], split(argument, *_CONDITIONING)
        given = Conditioning(operator.sub, tuple(atom for each in conditions for atom in each))
        law, letters = (*given.subscript, *given.condition), set(map(spelled, letters_in(whole)))
        what = "conditioning" if conditions else f"the subscript of {shown([operator])}"
        refusal = NotRead(f"{what} is not read; state what it gives as a hypothesis", operator.position)
        # Under one law throughout, the rules are those of a plain expectation.
        is_moving = not set(map(spelled, letters_in(law))).isdisjoint(self.bound)
        # 𝔼_{x∼D} is a plain expectation if x is all that is random.
        is_whole = not conditions and any(atom.is_sign("∼") for atom in law)
        is_whole &= self.setting.declared["random"] == frozenset(map(name_key, bound_by(operator)))
        is_alike = self.setting.has_one_law and not is_moving
        steps = [name for name in map(spelled, letters_in(law)) if self.is_index(name)]
        is_sequence = len(steps) < 2 and letters.intersection(self.bound) <= set(steps)
        is_nested = self.setting.has_one_condition and given.obeys_the_tower_rule and operator.text == "𝔼"
        is_nested &= is_sequence and not (self.usage.conventions.has_total_means and not conditions)
        if law and ((self.is_typed and not is_whole) or not (is_alike or is_nested)):
            raise refusal
        self.averaging += 1
        try:
            term = (self.formula if operator.text == "ℙ" else self.term)(inside)
        finally:
            self.averaging -= 1
        # 𝔼_t is given the past, but 𝔼_i draws i.
        is_step = given.is_step
        for drawn in () if is_step else map(spelled, bound_by(operator)):
            if drawn in self.found.wholes and drawn in term.names:
                raise refusal
            names = (name for name in (*term.names, *term.functions) if name in self.origins)
            for name in names:
                atom, hidden = self.origins[name]
                if drawn in (name, *hidden) or (
                    atom and not name.endswith("(") and spelled(atom.text) == drawn
                ):
                    self.random.add(name)
        mean = apply(AVERAGES[operator.text], term)
        if not law or self.is_typed:
            return mean
        self.law = given
        self.conditioned.update(map(spelled, letters_in(law) - (set() if is_step else bound_by(operator))))
        if is_nested and mean not in self.unknowns:
            with self.binding(*steps):
                self.unknowns[mean] = self.opaque(whole, str(refusal))
        return Term(mean.op, mean.args, self.unknowns[mean] if is_nested else TRUE)

    def _indicator(self, row: Row) -> Taken:
        operator = row[0]
        if operator.sub:
            event, rest, count = operator.sub, operator._replace(sub=()), 1
            event = event[0].parts[0] if len(event) == 1 and event[0].is_group(*_BRACKETS) else event
        elif row[1:] and row[1].is_group(*_BRACKETS):
            event, rest, count = row[1].parts[0], row[1], 2
        else:
            return self.opaque((_bare(operator),), "the vector of ones is not read", "vector"), operator, 1
        whole = (*row[: count - 1], row[count - 1]._replace(sup=()))
        return self.or_opaque(lambda: apply("if", self.formula(event), 1, 0), whole, "number"), rest, count

    def _gradient(self, row: Row) -> Taken:
        operator, function = row[:2]
        count = 3 if row[2:] and row[2].is_group("()") else 2
        if function.kind != "name":
            raise NotRead("∇ takes the name of a function, as in ∇f(x)", operator.position)
        last = row[count - 1]
        whole = (*row[: count - 1], last._replace(sup=()))
        if operator.sup:
            return MATRIX, None, count

        def read() -> Term:
            # ∇_x f(x) is the whole gradient.
            is_whole = len(last.parts[0] if count > 2 else ()) == 1 and shown(operator.sub) == stem(
                last.parts[0][0].text
            )
            if count == 2 or (operator.sub and not is_whole) or len(split(last.parts[0], ",", ";")) > 1:
                raise NotRead(f"{shown(whole)} is not read; write ∇f(x)", operator.position)
            self.note_point(function, last.parts[0])
            return Term("grad", (self.vector(last.parts[0]),), self.function(function))

        return self.or_opaque(read, whole, "vector"), last._replace(sub=()), count

    def _projection(self, operator: MathAtom, bracket: MathAtom) -> Term:
        def read() -> Term:
            if not bracket.is_group(*_BRACKETS) or not operator.sub or operator.sup:
                raise NotRead(r"write \Pi_C(x), or \mathrm{prox}_{\eta h}(x)", operator.position)
            point = self.vector(bracket.parts[0])
            if operator.text == "proj":
                return self._licensed(Term("proj", (point,), self.set_name(operator.sub)), operator)
            parts = split(operator.sub, ",")
            if len(parts) == 2:  # The step and the function come in either order.
                is_first = parts[0] and ("prox", self.label(parts[0][0]) + "(") in self.found.licences
                step, function = parts[::-1] if is_first else parts
            else:
                step, function = operator.sub[:-1], operator.sub[-1:]
            if len(function) != 1:
                raise NotRead(r"write \mathrm{prox}_{\eta h}(x)", operator.position)
            size = self.number(step) if step else ONE
            return self._licensed(Term("prox", (size, point), self.function(function[0])), operator)

        if not operator.sub and bracket.is_group("()") and len(split(bracket.parts[0], ",")) > 1:
            return self._word(operator, bracket)
        return self.or_opaque(read, (operator, bracket), "vector")

    def _licensed(self, term: Term, operator: MathAtom) -> Term:
        """Without convexity there may be no nearest point, or several."""
        if (term.op, term.value) not in self.found.licences:
            needed = "convex_set" if term.op == "proj" else "convex"
            other = f"{term.value[:-1]} is {'closed and ' * (term.op == 'proj')}convex"
            if not self.is_typed and self.choose(operator._replace(position=-1), other):
                self.implied[Term(needed, (), term.value)] = None
                return term
            self.clash(f"{term.op} needs the hypothesis {needed}({term.value[:-1]})", operator.position)
        return term

    def _extreme(self, row: Row) -> Taken:
        operator, bracket = row[:2]
        if operator.text not in ("min", "max", "sup", "inf") or not bracket.is_group(*_BRACKETS):
            return self.opaque(row, f"{shown([operator])} is not read"), None, len(row)
        arguments = split(bracket.parts[0], ",")

        def read() -> Term:
            if len(arguments) < 2:
                raise NotRead(f"{operator.text} takes two or more arguments", operator.position)
            return apply(
                {"sup": "max", "inf": "min"}.get(operator.text, operator.text), *map(self.number, arguments)
            )

        return self.or_opaque(read, (operator, _bare(bracket))), bracket, 2

    # The words of plain text.

    def _word(self, operator: MathAtom, bracket: MathAtom) -> Term:
        known = word(operator.text)
        assert known is not None
        rows = split(bracket.parts[0], ",") if bracket.is_group("()", "[]") else []
        if not known.takes(len(rows)) or not all(rows):
            raise NotRead(known.usage.format(operator.text), operator.position)
        op = known.op
        if op in ("sum", "prod", "for_all"):
            named = rows[op != "for_all"]
            if len(named) != 1 or not named[0].is_letter:
                raise NotRead(known.usage, operator.position)
            index = spelled(named[0].text)
            extent = [apply("ge", variable(index), 0)] if op == "for_all" else list(map(self.whole, rows[2:]))
            with self.binding(index):
                body = self.formula(rows[1]) if op == "for_all" else self.term(rows[0])
            return self.bound_term(op, index, (*extent, body), operator)
        args = []
        for place, row in enumerate(rows):
            if known.kind(place) != "n":
                is_vector, is_whole = place in _VECTOR_PLACES.get(op, ()), op in ("binomial", "factorial")
                args.append((self.vector if is_vector else self.whole if is_whole else self.number)(row))
            elif place or op in ("proj", "convex_set"):
                args.append(variable(self.set_name(row)))
            elif len(row) == 1:
                args.append(variable(self.function(row[0])))
            else:
                raise NotRead(f"{known.usage}, with the function's name alone", operator.position)
        term = applied(operator.text, args)
        if op in _LICENCES:
            self.found.licences.add((_LICENCES[op], term.value))
        self.note_minimiser(term)
        return self._licensed(term, operator) if op in ("proj", "prox") else term


def _bare(atom: MathAtom) -> MathAtom:
    return atom._replace(sub=(), sup=())
