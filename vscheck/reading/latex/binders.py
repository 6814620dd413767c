"""Operators that bind a variable: sums, products, integrals and minima."""

import re
from abc import ABC
from contextlib import suppress
from functools import partial

from vscheck.expressions.terms import ONE, TRUE, Term, apply, call, variable
from vscheck.reading.latex.applications import Applications
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    atoms_in,
    bound_by,
    free_letters,
    split,
    stem,
)
from vscheck.reading.latex.scope import MATRIX, Provenance, spelled
from vscheck.reading.latex.series import coefficients, integral, series
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead

Taken = tuple[Term, MathAtom | None, int]
"""A term, the atom whose scripts are still to be applied to it, and how many atoms it took."""


class Binders(Applications, ABC):
    """Each method takes a row that starts with the operator, and runs to the end of its product."""

    def binder(self, row: Row) -> Taken:
        operator = row[0]
        if operator.text not in ("∑", "∏"):
            read = self._integral if operator.text == "∫" else self._least
            term = self.or_opaque(partial(read, row), row)
            if operator.text in ("min", "max", "inf", "sup") and term.op == "var" and not self.is_typed:
                self._note_extreme(term, row)
            return term, None, len(row)
        indices, end = bound_by(operator), len(row)
        for k in range(2, len(row)):
            is_next = row[k].is_binder and row[k - 1].is_operand
            if (is_next or row[k].is_sign("·", "×", "/")) and indices.isdisjoint(free_letters(row[k:])):
                # A constant factor leaves a sum as it is, but not a product.
                advice = "bracket the product, or its factors"
                if (
                    operator.text == "∑"
                    or is_next
                    or not self.choose(row[k], "∏ takes all that follows", advice)
                ):
                    end = k
                break
        return self.or_opaque(partial(self._ranged, operator, row[1:end]), row[:end]), None, end

    def _note_extreme(self, extreme: Term, row: Row) -> None:
        """The least term of a range is not interpreted, but is at most each term."""
        operator, count = row[0], len(self.clashes)
        if self.bound or self.averaging or len(split(operator.sub, "=", "≤", "<", "∈", ",")) < 2:
            return
        with suppress(NotRead):
            items = split(split(operator.sub, "=")[-1], ",")
            if len(operator.sub) > 2 and operator.sub[1].is_sign("=") and self.listed_range(items):
                operator = operator._replace(sub=(*operator.sub[:2], *items[0]), sup=items[-1])
            index, first, last = self._range(operator)
            if not self.is_index(index) and index not in "ijkt":  # The x of 0 ≤ x ≤ 1 is no index.
                return
            with self.binding(index):
                term, k = self.number(row[1:]), variable(index)
            if len(self.clashes) == count and not self.hides(term, index):
                bound = apply("le" if operator.text in ("min", "inf") else "ge", extreme, term)
                inside = apply("and", apply("ge", k, first), apply("le", k, last))
                self.implied[apply("for_all", k, apply("ge", k, 0), apply("implies", inside, bound))] = None
        del self.clashes[count:]

    def _ranged(self, operator: MathAtom, body: Row) -> Term:
        if operator.text == "∑" and shown(operator.sup).lstrip("+ ") == "∞" and not self.is_typed:
            return self._series(operator, body)
        index, first, last = self._range(operator)
        self.summed.append(index)
        try:
            with self.binding(index):
                term = self.value(body)
        finally:
            self.summed.pop()
        if term == MATRIX:
            return term
        if last.op == "var" and last.value.startswith("#") and _calculates_with(term, index):
            raise NotRead(f"the range of {shown([operator])} is not given", operator.position)
        term = (
            self.checked(term, body)
            if operator.text == "∑"
            else self.need_number(self.checked(term, body), body)
        )
        return self.bound_term(
            "sum" if operator.text == "∑" else "prod", index, (first, last, term), operator
        )

    def _series(self, operator: MathAtom, body: Row) -> Term:
        """A proof must show that it converges. A counterexample is sought only where it does."""
        index, first, _ = self._range(operator._replace(sup=(MathAtom("number", "1", operator.position),)))
        with self.binding(index):
            term = self.number(body)
        is_plain = not (self.bound or self.averaging or term.functions or self.hides(term, index))
        if not is_plain or (found := series(term, index, first)) is None:
            raise NotRead("of infinite sums, only a few classical ones are read", operator.position)
        value, converges = found
        if converges == TRUE or self.is_special:
            self.implied[converges] = None
            return value
        total, self.has_series = self.opaque((operator, *body), "", "number"), True
        self.implied[apply("implies", converges, apply("eq", total, value))] = None
        return total

    def bound_term(self, op: str, index: str, args: tuple[Term, ...], atom: MathAtom) -> Term:
        if name := self.hides(args[-1], index):
            raise NotRead(f"{name.rstrip('_({')} depends on {index} in a way that is not read", atom.position)
        return apply(op, variable(index), *args)

    def _range(self, operator: MathAtom) -> tuple[str, Term, Term]:
        sub, sup = operator.sub, operator.sup
        sides = split(sub, "=", "≤", "<", "∈")
        signs = "".join(atom.text for atom in sub if atom.is_sign("=", "≤", "<", "∈"))
        named = sides[len(sides) == 3]
        is_endless = any(atom.is_sign("∞") for atom in (*sub, *sup))
        if len(named) == 1 and named[0].is_letter and not is_endless:
            index = spelled(named[0].text)
            if signs == "=" and sup:
                return index, self.whole(sides[1]), self.whole(sup)
            if signs in ("≤≤", "≤<", "<≤", "<<") and not sup:
                first, last = self.whole(sides[0]), self.whole(sides[2])
                return index, first + 1 if signs[0] == "<" else first, last + -1 if signs[1] == "<" else last
            if signs == "∈" and not sup and (ends := self.whole_range(sides[1])):
                return index, *ends
            if signs == "≤" and not sup and not self.is_typed and free_letters(sides[1]) <= set("nmNT"):
                signs, sup = "", sides[1]
            if not signs and not self.is_typed:
                self.caveats[f"the range of {named[0].text} is taken to start at 1"] = None
                if sup:
                    return index, ONE, self.whole(sup)
                count = f"#{named[0].text}"
                self.origins[count] = Provenance(None, frozenset(self.bound))
                self.found.wholes.add(count)
                return index, ONE, variable(count)
        reason = "sums and products are finite" if is_endless else r"write its ends, as in \sum_{t=1}^T"
        raise NotRead(f"the range of {shown([operator])} is not read; {reason}", operator.position)

    def whole_range(self, row: Row) -> tuple[Term, Term] | None:
        """The ends of [n] or of {1, …, n}."""
        items = split(row[0].parts[0], ",") if len(row) == 1 and row[0].is_group("[]", "{}") else []
        if not items or row[0].sub or row[0].sup:
            return None
        if row[0].text == "[]":
            return (ONE, self.whole(items[0])) if len(items) == 1 else None
        return self.listed_range(items)

    def listed_range(self, items: list[Row]) -> tuple[Term, Term] | None:
        """The ends of 1, …, n or of 1, 2, …, n."""
        texts = list(map(shown, items))
        is_by_one = len(items) == 4 and texts[0].isdigit() and texts[1] == str(int(texts[0]) + 1)
        if (len(items) == 3 or is_by_one) and texts[-2] == "…":
            return self.whole(items[0]), self.whole(items[-1])
        return None

    def _integral(self, row: Row) -> Term:
        operator, body = row[0], row[1].parts[0] if len(row) == 2 and row[1].is_group("()") else row[1:]
        if body and body[-1].kind == "fraction" and not body[-1].sup:  # As in ∫ dx/x.
            top, bottom = body[-1].parts
            above = top[:-2] or (MathAtom("number", "1", operator.position),)
            body = (*body[:-1], body[-1]._replace(parts=(above, bottom)), *top[-2:])
        is_plain = len(body) > 1 and shown(body[-2:-1]) == "d" and body[-1].is_letter
        is_plain &= not any(atom.text in ("∇", "∂", "∫") for atom in atoms_in(body))
        if is_plain and operator.sub and operator.sup:
            name, term = spelled(body[-1].text), self.number(body[:-2]) if body[:-2] else ONE
            if not self.hides(term, name) and name != "e" and (powers := coefficients(term, name)):
                return integral(powers, self.number(operator.sub), self.number(operator.sup))
        raise NotRead("integrals are read only of sums of powers, between two ends", operator.position)

    def _least(self, row: Row) -> Term:
        """min_x f(x) is the value of f at a minimiser, and argmin_x f(x) is that point."""
        operator = row[0]
        if operator.text not in ("min", "argmin") or self.averaging:
            raise NotRead(f"{shown([operator])} is not read", operator.position)
        function, *where = self.minimised(row)
        if operator.text == "argmin" and not self.is_hypothesis:
            self.caveats[f"{function[:-1]} may have several minimisers"] = None
        name = "argmin_{" + ",".join(each[:-1] for each in (function, *where)) + "}"
        hidden = frozenset().union(*(self.origins[each].hidden for each in (function, *where)))
        self.origins[name] = Provenance(MathAtom("name", name, operator.position), hidden)
        self.found.vectors.add(name)
        self.implied[is_least(variable(name), function, *where)] = None
        return variable(name) if operator.text == "argmin" else call(function, variable(name))

    def minimised(self, row: Row) -> list[str]:
        """The function of min_{x ∈ C} f(x), and the set unless it is the whole space."""
        operator, (point, *where) = row[0], split(row[0].sub, "∈")
        is_plain = len(row) == 3 and len(point) == 1 and point[0].is_letter and len(where) < 2 and all(where)
        if not is_plain or operator.sup or shown(row[2:]) != f"({shown(point)})" or row[1].kind != "name":
            raise NotRead(
                f"{shown([operator])} is not read, but for the least value of a function", operator.position
            )
        is_space = not where or re.fullmatch(r"ℝ\^[a-zA-Z]", shown(where[0]))
        is_point = stem(point[0].text) in "uvwxyzθ" or self.declares("vectors", point[0])
        if (
            not is_point
            or self.label(row[1]) + "_" in self.found.sequences
            or (not is_space and where[0][0].text[:1] in "ℝℕℤ")
        ):
            raise NotRead(f"{shown([operator])} is read only over vectors", operator.position)
        return [self.function(row[1]), *([] if is_space else [self.set_name(where[0])])]


def is_least(point: Term, function: str, *where: str) -> Term:
    return Term("minimum", (point, *(Term("set", (), name) for name in where)), function)


def _calculates_with(term: Term, index: str) -> bool:
    """Whether the index is more than a label: it occurs otherwise than as a whole subscript."""
    labels = {part: ONE for part in term.walk() if part.op == "call" and variable(index) in part.args}
    return index in term.replace(labels).names
