"""Which spellings are one name, and which names may not be meant as variables at all."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache

from vscheck.errors import InputError
from vscheck.expressions.terms import BINDERS, NAMED, PI, RELATIONS, Term, apply, join, variable

GREEK = {
    spell(name): unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}")
    for name in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon "
        "phi chi psi omega",
    )
    for case, spell in (("SMALL", str.lower), ("CAPITAL", str.title))
    # Capitals that look like Latin letters keep their spelling.
    if case == "SMALL" or name in ("gamma", "delta", "theta", "lambda", "xi", "sigma", "phi", "psi", "omega")
}
_LETTERS = (
    GREEK
    | {"varepsilon": "ε", "eps": "ε", "ɛ": "ε", "varphi": "φ", "lamda": "λ", "ell": "ℓ"}
    | {"vartheta": "ϑ", "varkappa": "ϰ", "varrho": "ϱ", "varpi": "ϖ"}
)
_OWN_SHAPES = "₊₋ϑϰϱϖ"  # Unicode counts them as forms of + − θ κ ρ π.
# Greek and Cyrillic letters that look like Latin ones.
_TWINS = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοАВЕКМНОРСТХаеорсух", "ABEZHIKMNOPTYXoABEKMHOPCTXaeopcyx")
_FUNCTIONS = ("exp", "log", "ln", "sqrt", "abs", "min", "max")
_GLUED = re.compile(r"((?:a|arc)?(?:sin|cos|tan)h?|log_?(?:2|10)|floor|ceil)(\d*)([^\W\d_].*)")
_WORDS = ("cost", "sink", "sine", "tank")  # Not cos(t), though the claim has a t.
_NO_VARIABLES = dict.fromkeys(
    ("inf", "infty", "infinity", "oo", "nan"), "every variable is finite, so leave that bound out"
) | {"pi": "the number is written pi"}

HOLE = "□"
"""The place of the index, in the name of a sequence that stands for a document's term such as D(u, x_□)."""
HALF_STEP = f"{{{HOLE}+1/2}}_"  # Ends the name of the sequence x_{t+1/2}.
OPERATOR = "→"
"""Ends the name of a map F of vectors. F(x) is kept as a gradient, since one in no class may be any map."""

E = variable("e")
EULER = apply("exp", 1)


@lru_cache(maxsize=1 << 12)
def spelling(name: str) -> str:
    """A name as results show it: as it was typed, with plain letters and subscripts.

    >>> [spelling(name) for name in ("ϵ", "c₁", "xₜ", "x_{max}", "delta", "𝑥", "𝐱")]
    ['ε', 'c1', 'x_t', 'x_max', 'delta', 'x', '𝐱']
    """
    name = re.sub("(?<!_)[ₐ-ₜᵢ-ᵪⱼ]+", r"_\g<0>", re.sub("[{}]", "", name.replace("′", "'")))
    name = re.sub("_[-−]$", "₋", re.sub(r"_\+$", "₊", name))
    return unicodedata.normalize("NFC", "".join(map(_letter, name)))


def _letter(letter: str) -> str:
    """Italics are how a PDF holds any variable. Bold, script, blackboard and fraktur make another letter."""
    kind, _, code = unicodedata.decomposition(letter).partition(" ")
    if kind != "<font>":
        return letter if letter in _OWN_SHAPES else unicodedata.normalize("NFKC", letter)
    style = unicodedata.name(letter)
    if style.startswith("MATHEMATICAL ITALIC") or letter in "ℎⅇ":
        return _letter(chr(int(code, 16)))
    if style.startswith("MATHEMATICAL BOLD ITALIC"):
        return unicodedata.lookup(style.replace(" ITALIC", ""))
    return "ℓ" if letter == "𝓁" else letter


@lru_cache(maxsize=1 << 12)
def name_key(name: str) -> str:
    """What all spellings of one name have in common.

    >>> name_key("delta_1") == name_key("δ₁") and name_key("R_plus") == name_key("R₊")
    True
    """
    name = re.sub("_minus(?![a-z])|_?₋", "₋", re.sub("_plus(?![a-z])|_?₊", "₊", spelling(name)))
    name = re.sub(r"[^\W\d_]+", lambda word: _LETTERS.get(word[0], word[0]), name).translate(_TWINS)
    return re.sub(r"(?<=[^\W\d_])_(?=\d)", "", name.rstrip("'").replace("'", "")) + "'" * name.count("'")


def without_latex(name: str) -> str:
    r"""A name such as \eta or x^* as terms have it."""
    if "\\" not in name and "^" not in name:
        return name
    from vscheck.reading.latex.claims import latex_name  # Plain text starts sooner without it.

    return latex_name(name)


def spelled_as(name: str, names: Iterable[str]) -> str:
    """The one of `names` that is this name. If there is none, the name itself."""
    name = without_latex(name)
    return next((other for other in names if name_key(other) == name_key(name)), spelling(name))


def every_name(term: Term) -> tuple[str, ...]:
    """Those of variables, free or bound, of functions and of sets."""
    return tuple(dict.fromkeys(part.value for part in term.walk() if part.op == "var" or part.op in NAMED))


def one_spelling(formulas: Sequence[Term]) -> list[Term]:
    """The formulas with one spelling for each name: the first in ASCII, or else the first."""
    names = every_name(join("and", list(formulas)))
    preferred = sorted(names, key=lambda name: not name.isascii())
    chosen = {name_key(name): name for name in reversed(preferred)}

    @cache
    def respelled(term: Term) -> Term:
        name = chosen[name_key(term.value)] if term.op == "var" or term.op in NAMED else term.value
        return Term(term.op, tuple(map(respelled, term.args)), name)

    return list(formulas if len(chosen) == len(names) else map(respelled, formulas))


def require_one_spelling(names: Iterable[str]) -> None:
    """For Symbols and settings, which a user's own code refers to by their exact names."""
    seen: dict[str, str] = {}
    for name in sorted(names):
        if (other := seen.setdefault(name_key(name), name)) != name:
            raise InputError(f"{other} and {name} print alike; use one spelling, or rename one of them")


def bounded_alone(premises: Iterable[Term]) -> set[str]:
    """The names that a premise bounds with no other name in it, as `0 < e < 1` does and `x > e` does not."""
    comparisons = (part for premise in premises for part in premise.walk() if part.op in RELATIONS)
    return {part.names[0] for part in comparisons if len(part.names) == 1 and not part.functions}


def check_pi(texts: Iterable[Term], premises: Iterable[Term], declared: Collection[str]) -> None:
    """Refuse text that has pi, if a declaration or a premise such as `0 <= pi <= 1` makes it a variable."""
    comparisons = (part for premise in premises for part in premise.walk() if part.op in RELATIONS)
    is_bounded = any(not (part.names or part.functions) and PI in part.walk() for part in comparisons)
    if (is_bounded or "pi" in declared or "π" in declared) and any(PI in text.walk() for text in texts):
        raise InputError(
            f"pi is the number 3.14…, but it is {'bounded' if is_bounded else 'declared'} like a variable; "
            "give the variable another name, such as p or pi_0"
        )


def is_exponential_base(name: str, formula: Term) -> bool:
    """Whether the name is raised to a power that has another variable in it."""
    powers = (part.args for part in formula.walk() if part.op == "pow")
    return any(base == variable(name) and set(exponent.names) - {name} for base, exponent in powers)


def is_factor_of_a_base(name: str, formula: Term) -> bool:
    """Whether the name multiplies or divides the base of a variable power, as e does in (e*n/d)^d."""

    def has(term: Term) -> bool:
        return term == variable(name) or (term.op in ("mul", "div") and any(map(has, term.args)))

    return any(p.op == "pow" and has(p.args[0]) and set(p.args[1].names) - {name} for p in formula.walk())


def with_euler(term: Term) -> Term:
    """The term with e as Euler's number."""
    if "e" not in term.names:
        return term
    if term.op in BINDERS and term.args[0] == E:
        term = term.renamed()
    args = tuple(map(with_euler, term.args))
    if term.op == "pow" and term.args[0] == E:
        return apply("exp", args[1])
    return EULER if term == E else Term(term.op, args, term.value)


@lru_cache(maxsize=4)
def _variables(formula: Term) -> tuple[str, ...]:
    """The free and the bound ones."""
    return tuple(part.value for part in formula.walk() if part.op == "var")


def as_product(name: str, names: Collection[str]) -> Term | None:
    """The product that a name such as `etaL` or `x1x2` would be, if its pieces are among the names."""
    known = {name_key(other): variable(other) for other in names if other != name} | {"π": PI, "pi": PI}
    stem = re.split(r"[\d_₊₋']", name)[0]
    shortest = len(stem) if stem in _LETTERS else 1  # `nu` is not n*u, and `beta_1` is not b*eta_1.
    splits: dict[int, list[Term]] = {0: []}
    for end in range(shortest, min(len(name), 40) + 1):
        for start in list(splits):
            if piece := known.get(name_key(name[start:end])):
                splits.setdefault(end, [*splits[start], piece])
    pieces = splits.get(len(name), [])
    return join("mul", pieces) if len(pieces) > 1 else None


@lru_cache(maxsize=1 << 10)
def misreading(name: str, formula: Term) -> str | None:
    """What to write in place of a name that is probably not meant as one variable of the formula."""
    names = _variables(formula)
    if name.lower() in _NO_VARIABLES:
        if any(part.op in ("sum", "prod") and name in part.args[2].names for part in formula.walk()):
            return "sums and products are finite, so end this one at T and make the claim for every whole T"
        return _NO_VARIABLES[name.lower()]
    if name == "E" and is_exponential_base(name, formula):
        return "write exp(…) for a power of Euler's number"
    for function in (each for each in _FUNCTIONS if name.startswith(each)):
        rest = name[len(function) :]
        is_number = (rest.isdigit() or rest == "pi") and function not in ("min", "max")
        if is_number or spelled_as(rest, names) in names or as_product(rest, names):
            return f"write {function}({rest})"
    glued = _GLUED.fullmatch(name)
    if glued and name not in _WORDS and spelled_as(glued[3], names) in names:
        return f"write {glued[1]}({glued[2]}{glued[3]})"
    product = as_product(name, [*names, "e"] if "e" in name and is_exponential_base(name, formula) else names)
    if product is None and "π" in name and name.isalpha():
        return f"write {'*'.join(name)}"
    return None if product is None else f"write {product}"


def lost_power(text: str, position: int, formula: Term) -> str | None:
    """What to write for the `ex` or `x2` at this place, if x is a name too and there is no x1."""
    match = re.match(r"(?:e([^\W\d_])|([^\W\d_]+)2)(?![\w'′])", text[position:])
    keys = set(map(name_key, formula.names if match else ()))
    if match is None or name_key(stem := match[1] or match[2]) not in keys:
        return None
    if match[1]:
        return f"write exp({stem}) or e*{stem}"
    return None if {name_key(f"{stem}{k}") for k in "013"} & keys else f"write {stem}^2 or {stem}_2"
