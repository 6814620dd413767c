"""How the letters of a claim or a document are used, which settles what `f(x + y)`, `x_t` and `Ax` mean."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from vscheck.reading.latex import commands
from vscheck.reading.latex.atoms import (
    MathAtom,
    Row,
    atoms_in,
    bound_by,
    has_relation,
    layout,
    letters_in,
    rows_in,
    split,
    stem,
    summands,
)
from vscheck.reading.latex.showing import shown
from vscheck.reading.latex.tokens import NotRead

OF_A_FUNCTION = ("grad", "prox", "convex", "strongly_convex", "smooth", "lipschitz", "minimum")
_RELATIONS = (*commands.RELATION_SIGNS, *commands.OTHER_RELATIONS)
_WHOLE = re.compile("[a-zA-Zτℓν]+")
_WEIGHT = re.compile(r"1 - (\w)|(\w) ∈ .0, 1.|(?:0 [<≤] )?(\w) [<≤] 1")
_SPECTRAL = re.compile(r"[λσ]_.*|κ|ρ")


class Conventions(NamedTuple):
    """What a document says in words."""

    log_base: int | None = None  # That of a plain log, where it is not e.
    may_be_binary: bool = False
    random: tuple[str, ...] = ()
    sources: tuple[tuple[str, str], ...] = ()  # Each name that it sets, with each letter of the value.
    has_total_means: bool = False  # Whether 𝔼 with a subscript is not conditional on the past.
    has_random_start: bool = False
    has_any_norm: bool = False  # Whether a plain norm need not be Euclidean.


@dataclass
class Usage:
    r"""Sets of names. Those of sorts hold stems, so that x stands for x_t and x^* too.

    >>> usage = Usage.of([r"\|x_{t+1}\| \le \eta f(y)", r"A \succeq 0"])
    >>> usage.indices, usage.vectors, usage.functions, usage.matrices
    ({'t'}, {'x'}, {'f'}, {'A'})
    """

    bare: set[str] = field(default_factory=set)
    """Those that are calculated with, where no bracket follows."""
    functions: set[str] = field(default_factory=set)
    """Those before a bracket that no product would need, as in f(x), or after a ∇."""
    indices: set[str] = field(default_factory=set)
    """Those that are summed over, or offset in a subscript."""
    weights: set[str] = field(default_factory=set)
    """Those that lie between 0 and 1, as t does in (1 − t)x + ty."""
    iterates: set[str] = field(default_factory=set)
    """Those in the superscript of a vector, as k is in ‖x^k‖."""
    iterated: set[str] = field(default_factory=set)
    """Those with a raised 0, which few write as a power."""
    zeroth: set[str] = field(default_factory=set)
    """Those with a subscript 0."""
    vectors: set[str] = field(default_factory=set)
    members: set[str] = field(default_factory=set)
    """Those that are said to be in ℝ^d."""
    numbers: set[str] = field(default_factory=set)
    matrices: set[str] = field(default_factory=set)
    complex: set[str] = field(default_factory=set)
    random: set[str] = field(default_factory=set)
    """Those that are drawn, or stand alone in an expectation."""
    spread: set[str] = field(default_factory=set)
    """Those that have a variance."""
    starts: set[tuple[str, str]] = field(default_factory=set)
    """Each x₀ or x₁ that an equation sets, with each letter of its value. One that is drawn has a ∼."""
    variables: set[str] = field(default_factory=set)
    """Those that are given a value or a range, as e is by e = y − ŷ."""
    raised: set[str] = field(default_factory=set)
    """Those with a superscript that may count the rounds, as in ℓ^t."""
    unraised: set[str] = field(default_factory=set)
    """Those that stand somewhere without one, as the base of a power mostly does."""
    conventions: Conventions = field(default_factory=Conventions)

    @classmethod
    def of(cls, formulas: Iterable[str]) -> "Usage":
        """From LaTeX. What cannot be read is passed over."""
        usage = cls()
        for formula in formulas:
            with suppress(NotRead):
                usage.add(layout(formula))
            if found := re.match(r"\s*([A-Z])\s*:?=\s*(\\left.)?\s*\\begin\{(.?matrix|array)", formula):
                usage.matrices.add(found[1])
        return usage

    @property
    def spelling(self) -> list[object]:
        """All that it says, in an order that is the same in every process."""
        return [sorted(each) if isinstance(each, set) else each for each in vars(self).values()]

    def add(self, formula: Row) -> None:
        """Take note of one more formula."""
        self._note_bare(formula, is_calculation=False)
        for clause in (each for each in split(formula, ",", "∧", "gap") if len(each) > 2):
            if clause[0].is_letter and clause[1].is_sign("=", "∈", "∼", ":") and letters_in(clause[2:]):
                self.variables.add(clause[0].text)
            if clause[0].kind == "name" and shown(clause[0].sub or clause[0].sup).strip("()") in ("0", "1"):
                sources = {"=": letters_in(clause[2:]), "∼": {"∼"}}.get(clause[1].text, ())
                self.starts.update((clause[0].text, each) for each in sources)
        for row in rows_in(formula):
            if len(row) < 6 and (weight := _WEIGHT.fullmatch(shown(row))):
                self.weights.update(filter(None, weight.groups()))
            for k, atom in enumerate(row):
                self._note_atom(atom, row[k + 1 : k + 3])
                if atom.is_sign("∈", "⪯", "⪰", ":", "∼"):
                    self._note_relation(row[max(k - 9, 0) : k], atom, row[k + 1 : k + 4])

    def _note_bare(self, row: Row, is_calculation: bool) -> None:
        """A name on its own, as in "let $f$ be convex" or in `convex(f)`, may well be a function."""
        is_calculation |= any(atom.is_sign(*commands.RELATION_SIGNS, "+", "-", "/") for atom in row)
        for k, atom in enumerate(row):
            before, after = row[k - 1] if k else None, row[k + 1] if k + 1 < len(row) else None
            is_applied = after is not None and _unbraced(after).is_group("()", "[]")
            is_named = (before and before.text in ("∇", "∂", "∘")) or (after and after.is_sign("∘", ":"))
            if (
                atom.kind == "name"
                and not is_applied
                and not is_named
                and (is_calculation or (before and before.is_operand) or (after and after.is_operand))
            ):
                self.bare.add(atom.head)
            for part in atom.parts:
                if before and before.kind == "word" and before.text in OF_A_FUNCTION:
                    self.functions.update(each.head for each in part[:1])
                    part = part[1:]
                self._note_bare(part, is_calculation or not atom.is_group("()", "{}") or bool(before))
            if len(atom.sup) != 1 or atom.sup[0].text != "T" or atom.is_binder:
                self._note_bare(atom.sup, is_calculation=True) if atom.sup else None

    def _note_atom(self, atom: MathAtom, after: Row) -> None:
        following = _unbraced(after[0]) if after else None
        if atom.kind == "name":
            if is_offset(atom.sub) or (len(atom.sup) == 1 and atom.sup[0].is_group("()")):
                offset = atom.sub if is_offset(atom.sub) else atom.sup[0].parts[0]
                self.indices.update(each.text for each in offset if each.is_letter and is_offset(offset))
            if whole_step(atom.sub) != atom.sub and atom.sub[0].is_letter:
                self.indices.add(atom.sub[0].text)
            if re.fullmatch("[ijkl],?[ijkl]", shown(atom.sub).replace(" ", "")) and is_capital(atom.text):
                self.matrices.add(stem(atom.text))
            if shown(atom.sub) == "0":
                self.zeroth.add(atom.text)
            if shown(atom.sup) == "0":
                self.iterated.add(atom.head)
            if counts_rounds(atom.sup):
                self.raised.add(atom.head)
            elif shown(atom.sup) not in ("0", "1", "T"):
                self.unraised.add(atom.head)
            if following and following.is_group("()"):
                inside = following.parts[0]
                # The bracket of s(x^k)^⊤ is needed anyway.
                is_single = len(inside) == 1 and inside[0].kind != "fraction"
                is_single = is_single and not (following.sup and inside[0].sup)
                if is_single or len(split(inside, ",", "|", "∣")) > 1:
                    self.functions.add(atom.head)
                if _SPECTRAL.fullmatch(shown([atom])) and len(inside) == 1:
                    self._note_matrices(inside)
            if atom.text in commands.OF_A_MATRIX and following:
                self._note_matrices(following.parts[0] if following.parts else (following,))
        elif atom.kind == "operator" and atom.text in ("∑", "∏"):
            self.indices |= bound_by(atom)
            self._note_numbers(atom.sup)
        elif atom.text in ("𝔼", "Var") and following and following.is_group("()", "[]"):
            inside = split(following.parts[0], "|", "∣")[0]
            alone = [each for each in inside if len(inside) == 1 and each.kind == "name"]
            self.random.update(each.head for each in alone)
            self.spread.update(stem(each.text) for each in alone if atom.text == "Var")
        elif atom.text == "∇" and following and following.kind == "name":
            self.functions.add(following.head)
            if not atom.sup and after[1:] and after[1].is_group("()"):
                self._note_vector(after[1].parts[0])
        elif (
            atom.kind == "word" and atom.text in ("for_all", "sum", "prod") and following and following.parts
        ):
            arguments = split(following.parts[0], ",")[atom.text != "for_all" :]
            self.indices.update(each.text for argument in arguments[:1] for each in argument)
        elif atom.is_group("‖‖") and re.fullmatch(r"F|op|nuc|Fro|tr|HS", shown(atom.sub)):
            self._note_matrices(atom.parts[0])
        elif atom.is_group("‖‖", "⟨⟩"):
            for argument in split(atom.parts[0], ","):
                self._note_vector(argument)
            self._note_matrices(atom.sub)
        elif atom.kind == "fraction":
            self._note_numbers(atom.parts[1])
            top, bottom = atom.parts
            if (following and following.is_group("‖‖")) or (letters_in(bottom) and len(summands(top)) == 1):
                self._note_numbers(tuple(each for each in top if not each.sub and not is_transposed(each)))
        if following and following.is_group("‖‖") and not atom.sup:
            self._note_numbers((atom,))
        if is_transposed(atom) and following and (atom.sup[0].text == "⊤" or following.kind == "name"):
            if atom.sup[0].text == "⊤":
                self._note_vector((atom._replace(sup=()),))
            if is_capital(following.text or "?") and after[1:] and after[1].kind in ("name", "group"):
                self._note_matrices((following,) if following.head not in self.functions else ())
            elif following.kind == "name" and (atom.sup[0].text == "⊤" or atom.text in "uvwxyz"):
                self._note_vector((following,))
            if atom.kind == "name" and following.text == atom.text:
                self._note_matrices((atom,))

    def _note_relation(self, before: Row, sign: MathAtom, after: Row) -> None:
        names = split(before, *_RELATIONS, "∀", "∧", "if", "where", "gap")[-1]
        listed = tuple(part[0] for part in split(names, ",") if len(part) == 1)
        if sign.is_sign("⪯", "⪰"):
            self._note_matrices((*names, *split(after, ",", "gap")[0]))
        elif sign.is_sign(":"):
            is_map = len(names) == 1 and any(atom.is_sign("→") for atom in after)
            self.functions.update(atom.head for atom in names if is_map)
        elif sign.is_sign("∼"):
            self.random.update(atom.head for atom in listed if atom.kind == "name")
        elif after and after[0].text == "ℂ" and not any(atom.is_sign("×") for atom in after[0].sup):
            self.complex.update(stem(atom.text) for atom in listed if atom.kind == "name")
        elif after and after[0].text in ("ℝ", "𝕊", "ℂ") and after[0].sup:
            if after[0].text == "𝕊" or any(atom.is_sign("×") for atom in after[0].sup):
                self._note_matrices(listed)
            else:
                self.vectors.update(stem(atom.text) for atom in listed if atom.kind == "name")
                self.members.update(atom.text for atom in listed if atom.kind == "name")

    def _note_vector(self, row: Row) -> None:
        for summand in summands(row):
            factors = [atom for atom in summand if not atom.is_sign("+", "-")]
            if len(factors) == 1 and factors[0].is_group("()"):
                self._note_vector(factors[0].parts[0])
            elif len(factors) == 1 and factors[0].kind == "name":
                self.vectors.add(stem(factors[0].text))
                self.iterates.update(each.text for each in factors[0].sup if each.is_letter)
            elif (
                len(factors) == 2
                and all(atom.kind == "name" for atom in factors)
                and factors[0].text in ("A", "𝐀")
            ):
                self._note_matrices((factors[0],))

    def _note_numbers(self, row: Row) -> None:
        self.numbers.update(stem(atom.text) for atom in row if atom.kind == "name")

    def _note_matrices(self, row: Row) -> None:
        self.matrices.update(stem(atom.text) for atom in row if atom.kind == "name" and is_capital(atom.text))


def function_formula(row: Row) -> tuple[MathAtom, list[str], Row] | None:
    """The name, the parameters and the right side of an equation such as h(p, q) = p log(p/q)."""
    if len(row) < 4 or row[0].kind != "name" or not row[1].is_group("()") or not row[2].is_sign("="):
        return None
    name, parameters, formula = row[0], split(row[1].parts[0], ","), row[3:]
    if name.sup or row[1].sup or letters_in(name.sub) or name.text in ("E", "P", "O", "𝒪", "e", "π"):
        return None
    letters = [each[0].text for each in parameters if len(each) == 1 and each[0].is_letter]
    inside = list(atoms_in(formula))
    is_plain = not has_relation(formula) and not any(
        atom.is_sign(",", "gap", "∀", "if", "where") for atom in formula
    )
    # A parameter is no index, and nothing in the formula binds a letter of an argument.
    is_plain &= not any(atom.is_binder or atom.kind == "word" or atom.is_sign("…") for atom in inside)
    is_plain &= all(letters_in(atom.sub).isdisjoint(letters) for atom in inside)
    is_plain &= not any(
        stem(atom.text) in letters and (atom.sub or atom.text not in letters) for atom in inside
    )
    is_whole = len(set(letters)) == len(parameters) and letters_in(formula).issuperset(letters)
    return (
        (name, letters, formula) if is_plain and is_whole and name.text not in letters_in(formula) else None
    )


def _unbraced(atom: MathAtom) -> MathAtom:
    return atom.parts[0][0] if atom.is_group("") and atom.parts[0] else atom


def is_capital(name: str) -> bool:
    """Whether it is one capital letter, as the name of a matrix is."""
    letters = unicodedata.normalize("NFKC", stem(name))
    return len(letters) == 1 and letters.isupper()


def is_transposed(atom: MathAtom) -> bool:
    """Whether it has a ⊤ or a T as its superscript. The T may yet be a power."""
    return len(atom.sup) == 1 and atom.sup[0].text in ("⊤", "T") and not atom.is_binder


def counts_rounds(script: Row) -> bool:
    """Whether it is a letter that customarily does, perhaps with a number added."""
    return bool(re.fullmatch(r"[ikstτ]|[ikstτKT] [-+] \d+", shown(script)))


def is_arithmetic(script: Row) -> bool:
    """Whether a script is arithmetic on letters, such as t + 1, 2k or T − t."""
    shape = "".join("a" if a.is_letter else "1" if a.text.isdigit() else a.text or "?" for a in script)
    return "a" in shape and len(shape) > 1 and bool(re.fullmatch(r"(1?a|1)([-+](1?a|1))*", shape))


def whole_step(script: Row) -> Row:
    """The whole step before a half one, as k is before k + 1/2. Any other script stays as it is."""
    if not (half := re.fullmatch(r"([jknst] [-+] )?\(?([13579])/2\)?", shown(script))):
        return script
    steps = int(half[2]) // 2 + (half[1] is not None and "-" in half[1])
    count = MathAtom("number", str(steps), script[-1].position)
    return (count,) if not half[1] else (*script[:2], count) if steps else script[:1]


def is_offset(script: Row) -> bool:
    """Whether such a script shows that its letters are whole. That of a quantile z_{1−α} does not."""
    letters = "".join(atom.text for atom in script if atom.kind == "name")
    return is_arithmetic(script) and not shown(script).startswith("1 -") and bool(_WHOLE.fullmatch(letters))
