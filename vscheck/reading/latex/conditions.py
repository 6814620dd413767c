"""Comparisons, their chains and lists, membership, logic and "for all"."""

import re
from collections.abc import Mapping
from itertools import pairwise

from vscheck.expressions.terms import TRUE, ZERO, Term, apply, join, variable
from vscheck.reading.grammar import DEEPEST_BRACKETS
from vscheck.reading.latex.arithmetic import Calculations
from vscheck.reading.latex.atoms import MathAtom, Row, has_relation, split, summands
from vscheck.reading.latex.binders import is_least
from vscheck.reading.latex.commands import OTHER_RELATIONS, RELATION_SIGNS
from vscheck.reading.latex.factors import ORDER
from vscheck.reading.latex.ranges import first_value, is_partial_recurrence, shifted
from vscheck.reading.latex.scope import spelled
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead

MOST_POINTS = 4

_RELATIONS = (*RELATION_SIGNS, *OTHER_RELATIONS)
_PREDICATES = ("convex", "strongly_convex", "smooth", "lipschitz", "minimum", "convex_set", "for_all")
_PARTING = (",", ";", "gap")
_UNREAD = {
    **dict.fromkeys("⪯⪰", "matrices are not read"),
    **dict.fromkeys("⊂⊃∉", "sets are not read"),
    **dict.fromkeys("≈∼≍∝≪≫", "{} states no exact relation"),
    "→": "limits are not read",
}
_SIGNED = {"+": "ge", "≥0": "ge", "++": "gt", ">0": "gt"}


class Conditions(Calculations):
    """Reads a whole formula."""

    def formula(self, row: Row) -> Term:
        while row and row[0].is_sign("if", "where", "∧", *_PARTING):
            row = row[1:]
        while row and row[-1].is_sign(".", *_PARTING):
            row = row[:-1]
        if not row:
            raise NotRead("a condition is missing", len(self.text))
        if self.depth > DEEPEST_BRACKETS:
            raise NotRead(f"the formula is nested more than {DEEPEST_BRACKETS} deep", row[0].position)
        self.depth += 1
        try:
            return self._logic(row)
        finally:
            self.depth -= 1

    def _logic(self, row: Row) -> Term:
        if row[0].is_sign("∀"):
            cuts = [k for k, atom in enumerate(row) if atom.is_sign(":")]
            cuts = cuts or [
                k for k, atom in enumerate(row) if atom.is_sign(*_PARTING) and _is_claim(row[k + 1 :])
            ]
            return self._for_all(row[1 : cuts[0]], row[cuts[0] + 1 :]) if cuts else self._range_of(row[1:])[1]
        if len(parts := split(row, "∀")) > 1:
            return self._for_all(parts[-1], row[: -len(parts[-1]) - 1])
        if self.is_hypothesis and len(parts := split(row, "where")) > 1:
            return join("and", list(map(self.formula, parts)))
        if len(parts := split(row, "if", "where")) == 2:
            return apply("implies", self.formula(parts[1]), self.formula(parts[0]))
        if len(parts := split(row, "⇔")) > 1:
            return join("and", [apply("iff", a, b) for a, b in pairwise(map(self.formula, parts))])
        if len(parts := split(row, "⇒")) > 1:
            if len(parts) > 2:
                raise NotRead(
                    "a chain of ⇒ can be read two ways; state each step, or write brackets", row[0].position
                )
            return apply("implies", *map(self.formula, parts))
        for sign, op in (("∨", "or"), ("∧", "and")):
            if len(parts := split(row, sign)) > 1 and all(map(is_condition, parts)):
                return join(op, list(map(self.formula, parts)))
        if row[0].is_sign("¬"):
            return apply("not", self.formula(row[1:]))
        if len(parts := split(row, *_PARTING)) > 1:
            return self._listed(parts)
        if len(row) == 1 and row[0].is_group("()", "[]", "{}", "") and not (row[0].sub or row[0].sup):
            return self.formula(row[0].parts[0])
        if len(row) == 2 and row[0].text in _PREDICATES and not (row[1].sub or row[1].sup):
            return self._of_each_round(*row) or self.operation((row[0]._replace(kind="word"), row[1]))[0]
        return self._chain(row)

    def _of_each_round(self, word: MathAtom, bracket: MathAtom) -> Term | None:
        """What convex(f_t) and the like say at the points that occur, where a sum runs over the f_t."""
        function, *rest = split(bracket.parts[0], ",") if bracket.parts else [()]
        is_class = (word.text, len(rest)) in (("convex", 0), ("strongly_convex", 1), ("lipschitz", 1))
        if (
            self.is_special
            or not is_class
            or len(function) != 1
            or function[0].head not in self.found.per_round
        ):
            return None
        (f,), nabla = function, MathAtom("operator", "∇", word.position)
        points = sorted(
            {shown(row): row for name, row in self.found.points if name == shown(function)}.items()
        )
        brackets = [MathAtom("group", "()", word.position, (row,)) for _, row in points[:MOST_POINTS]]
        constant = self.number(rest[0]) if rest else ZERO
        facts = [apply("gt", constant, 0)] if rest else []
        for at in brackets:
            slope = self.vector((nabla, f, at))
            if word.text == "lipschitz":
                facts.append(apply("le", apply("norm", slope), constant))
                continue
            for other in (each for each in brackets if each is not at):
                step = self.vector(other.parts[0]) - self.vector(at.parts[0])
                below = self.need_number(self.application(f, at), function) + apply("dot", slope, step)
                below = below + constant / 2 * apply("norm", step) ** 2 if rest else below
                facts.append(apply("ge", self.application(f, other), below))
        return join("and", facts)

    def _listed(self, parts: list[Row]) -> Term:
        """`a, b > 0`, `0 < a, b < 1`, `t = 1, …, T`, and conditions that commas part."""
        if not all(parts):
            raise NotRead("a term is missing beside a comma", len(self.text))
        facts: list[Term] = []
        k = 0
        while k < len(parts):
            first, end = split(parts[k], *_RELATIONS), k + 1
            while end < len(parts) and not is_condition(parts[end]):
                end += 1
            if (
                len(first) == 2
                and parts[k][len(first[0])].is_sign("=")
                and end > k + 1
                and (ends := self.listed_range([first[1], *parts[k + 1 : end]]))
            ):
                facts.append(_between(ends[0], self.whole(first[0]), ends[1]))
                k = end
                continue
            # The names between the ends of the list share the relations of both.
            is_open = not is_condition(parts[k])
            last = split(parts[end], *_RELATIONS) if end < len(parts) else []
            is_shared = (
                len(first) == len(last) == 2 and _are_names(first[1], last[0]) and not _are_names(first[0])
            )
            if is_shared and not _is_enclosure(parts[k], parts[end]):
                is_shared = False
            if is_open and not last:
                raise NotRead(
                    f"{shown(parts[k])} is no condition; a list or a tuple is not read", parts[k][0].position
                )
            if not is_open and not is_shared and (last or end == k + 1):
                facts.append(self.formula(parts[k]))
                k += 1
                continue
            before = parts[k][: len(parts[k]) - len(first[-1])]
            after = parts[end][len(last[0]) :] if last else ()
            names = [first[-1], *parts[k + 1 : end], *last[:1]]
            if not _are_names(*names):
                raise NotRead("a list is read only if it is one of names", parts[k][0].position)
            facts += [self._chain((*before, *name, *after)) for name in names]
            k = end + 1
        return join("and", [fact for fact in facts if fact != TRUE])

    def _chain(self, row: Row) -> Term:
        sides, signs = split(row, *_RELATIONS), [atom for atom in row if atom.is_sign(*_RELATIONS)]
        if not signs:
            self.value(row)  # It may have a better reason to give.
            raise NotRead(rf"{shown(row)} has no comparison such as \le", row[0].position)
        for sign, left, right in zip(signs, sides, sides[1:], strict=False):
            if not left or not right:
                raise NotRead(f"a side of {sign.text} is missing", sign.position)
            if (sign.text not in RELATION_SIGNS and sign.text != "∈") or sign.sub or sign.sup:
                raise NotRead(_UNREAD.get(sign.text, "{} is not read").format(shown([sign])), sign.position)
        return join("and", [self._link(*each) for each in zip(sides, signs, sides[1:], strict=False)])

    def _is_order(self, row: Row) -> bool:
        return len(row) == 2 and row[0].text in ("O", "𝒪") and self.is_applied(*row)

    def _link(self, left: Row, sign: MathAtom, right: Row) -> Term:
        if sign.text == "∈" and not self._is_order(right):
            return self._membership(left, right)
        op = RELATION_SIGNS.get(sign.text, "eq")
        if self._is_order(right):
            if self._is_order(left) and not (self.is_typed or any(atom.sub or atom.sup for atom in left)):
                self.caveats["its first O(…) may hide more than a number"] = None
                left = left[1].parts[0]
            if op not in ("eq", "le", "lesssim") or any(atom.sub or atom.sup for atom in right):
                raise NotRead(ORDER, right[0].position)
            return Term(
                "lesssim", (self.number(left), self.number(right[1].parts[0])), "=" if op == "eq" else "<="
            )
        rows = summands(right)
        orders = [row for row in rows if re.fullmatch(r"\+?[O𝒪]\(.*\)", shown(row)) and len(row) <= 3]
        orders = [row for row in orders if len(row) == 2 + row[0].is_sign("+") and self.is_applied(*row[-2:])]
        if orders and (op == "le" or (op == "eq" and not self.is_typed)):
            rest = tuple(atom for row in rows if row not in orders for atom in row)
            excess = self.number(left) - self.number(rest) if rest else self.number(left)
            if op == "eq":  # As in Taylor's formula.
                self.caveats["its O(…) may be meant only near a limit"] = None
            size = join("add", [self.number(row[-1].parts[0]) for row in orders])
            return Term("lesssim", (apply("abs", excess) if op == "eq" else excess, size), "<=")
        if op in ("eq", "ne"):
            terms = [self.term(left), self.term(right)]
            self.alike(terms, [left, right])
            return apply(op, *terms)
        low, high = self.number(left), self.number(right)
        return apply("lesssim", high, low) if op == "gtrsim" else apply(op, low, high)

    def _membership(self, left: Row, right: Row) -> Term:
        where = right[0]
        if where.text == "argmin" and self.is_hypothesis:
            return self.note_minimiser(is_least(self.vector(left), *self.minimised(right)))
        if ends := self.whole_range(right):
            return _between(ends[0], self.whole(left), ends[1])
        items = split(where.parts[0], ",") if len(right) == 1 and where.parts and not where.sup else []
        if where.is_group("{}") and items and not any(map(has_relation, items)):
            return join("or", [apply("eq", self.number(left), self.number(item)) for item in items])
        if where.is_group("()", "[]", "(]", "[)") and len(items) == 2:
            x, facts = self.number(left), []
            if shown(items[0]) != "-∞":
                facts.append(apply("lt" if where.text[0] == "(" else "le", self.number(items[0]), x))
            if shown(items[1]) not in ("∞", "+∞"):
                facts.append(apply("lt" if where.text[1] == ")" else "le", x, self.number(items[1])))
            return join("and", facts)
        if len(right) == 1 and where.text[0:1] in ("ℝ", "ℕ", "ℤ"):
            return self._in_numbers(left, where)
        if len(left) == 1 and left[0].is_letter and (self.is_index(left[0].text) or left[0].text in "ijk"):
            raise NotRead("sets of indices are not read", where.position)
        name = self.set_name(right)
        return Term("in", (self.vector(left),), name)

    def _in_numbers(self, left: Row, where: MathAtom) -> Term:
        """Membership of ℝ^d, ℝ_+ or ℕ, which mostly gives a sort."""
        mark = "+" if where.text[1:] == "⁺" else shown(where.sub).replace(" ", "")
        is_plain = len(left) == 1 and left[0].kind == "name" and where.text[1:] in ("", "⁺")
        if where.sup and is_plain and where.text == "ℝ" and not mark and len(where.sup) == 1:
            if where.sup[0].kind == "number":
                self.caveats[f"the dimension {where.sup[0].text} is left out"] = None
            self.vector(left)
            return TRUE
        if where.sup or not is_plain or mark not in ("", *_SIGNED):
            raise NotRead(f"membership of {shown([where])} is not read", where.position)
        if where.text[0] == "ℝ":
            x = self.number(left)
            self.mentioned.update((*x.names, *x.functions) * self.is_hypothesis)
            if mark == "+" and self.choose(where, f"{shown([where])} is without 0"):
                mark = ">0"
            return apply(_SIGNED[mark], x, 0) if mark else TRUE
        x = self.whole(left)
        self.mentioned.update(x.names * self.is_hypothesis)
        if x.op != "var":
            raise NotRead("the terms of a sequence cannot be made whole", where.position)
        if where.text[0] == "ℤ" and not mark:
            return TRUE
        if mark in ("", "+") and self.choose(where, f"{shown([where])} starts at {int(not mark)}"):
            mark = "≥0" if mark else ">0"
        return apply("ge", x, int(mark in ("+", "++", ">0")))

    def _range_of(self, row: Row) -> tuple[list[MathAtom], Term]:
        """The names after a ∀, and the condition on them."""
        sides = split(row, *_RELATIONS)
        named = sides[1] if len(sides) == 3 and len(split(sides[1], ",")) == 1 else sides[0]
        names = [atom for atom in named if not atom.is_sign(",")]
        if not _are_names(*split(named, ",")):
            raise NotRead(f"the range {shown(row)} is not read", row[0].position if row else len(self.text))
        return names, self.formula(row) if len(sides) > 1 else TRUE

    def _for_all(self, extent: Row, body: Row) -> Term:
        names, guard = self._range_of(extent)
        if not all(atom.is_letter and self.is_index(atom.text) for atom in names):
            is_single = len(list(filter(None, split(body, *_PARTING)))) == 1  # Or the first may be a guard.
            if self.is_hypothesis and self.is_typed:
                raise NotRead("in a hypothesis, “for all” is read only over an index", extent[0].position)
            if self.is_hypothesis and not (self.is_special and is_single):
                self.caveats[f"no example can be shown to meet what is given for all {shown(extent)}"] = None
            if self.depth > 1:
                raise NotRead("inside a formula, “for all” is read only over an index", extent[0].position)
            term = self.formula(body) if guard == TRUE else apply("implies", guard, self.formula(body))
            self.general += [(term, list(map(self.label, names)))] * (self.is_hypothesis and is_single)
            return term
        indices = [spelled(atom.text) for atom in names]
        with self.binding(*indices):
            term = self.formula(body)
        if guard != TRUE:
            term = apply("implies", guard, term)
        for index in reversed(indices):
            if guard == TRUE:
                term = self.from_the_start(term, index, {})
            term = self.bound_term("for_all", index, (apply("ge", variable(index), ZERO), term), extent[0])
        return term

    def from_the_start(self, formula: Term, index: str, firsts: Mapping[str, int]) -> Term:
        """The formula, for those values of the index at which its terms exist."""
        start = first_value(formula, index, firsts)
        if start and is_partial_recurrence(formula):
            # The prover shows by induction that its terms have values, but only if it has no guard.
            return shifted(formula, index, start)
        return apply("implies", apply("ge", variable(index), start), formula) if start else formula


def _between(low: Term, x: Term, high: Term) -> Term:
    return apply("and", apply("le", low, x), apply("le", x, high))


def is_condition(row: Row) -> bool:
    if len(row) == 1 and row[0].is_group("()", "[]", "{}", ""):
        return is_condition(row[0].parts[0])
    return has_relation(row) or any(atom.text in _PREDICATES or atom.is_sign("¬") for atom in row)


def _is_claim(row: Row) -> bool:
    """Whether the rest after a comma is what a ∀ speaks of, and not more of its names or its range."""
    first = split(row, *_PARTING)[0]
    is_range = len(first) > 1 and first[0].is_letter and first[1].is_sign("∈")
    return is_condition(first) and not is_range


def _are_names(*rows: Row) -> bool:
    return all(len(row) == 1 and row[0].kind == "name" and not row[0].sup for row in rows)


def _is_enclosure(before: Row, after: Row) -> bool:
    """Whether `0 < a` and `b < 1` are the two ends of one chain."""
    rising = [any(atom.is_sign("<", "≤") for atom in row) for row in (before, after)]
    falling = [any(atom.is_sign(">", "≥") for atom in row) for row in (before, after)]
    return all(rising) or all(falling)
