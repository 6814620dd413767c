"""Splits the text of a claim into tokens, with one spelling for each sign."""

import re
import unicodedata
from typing import NamedTuple

from vscheck.errors import InputError

LONGEST_TEXT = 20_000

_SPELLINGS = {
    "^": "**",
    "*": "· × ⋅ ∗ ∙",
    "/": "÷ ∕ ⁄",
    "-": "− – — ‐ ‑",
    "<=": "≤ ⩽ ≦",
    ">=": "≥ ⩾ ≧",
    "!=": "≠",
    "==": "=",
    "<~": "≲",
    ">~": "≳",
    "=>": "==> -> ⇒ ⟹ →",
    "<=>": "<==> <-> ⇔ ⟺ ↔",
    "and": "∧ && &",
    "or": "∨",
    "not": "¬",
}
_SIGNS = {other: sign for sign, others in _SPELLINGS.items() for other in (sign, *others.split())}
_SIGNS |= {sign: sign for sign in "+<>()[]{},|√"}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SYMBOLS = "|".join(re.escape(s) for s in sorted(_SIGNS, key=len, reverse=True) if not s.isalpha())
_NAME = rf"[^\W\d{_RAISED}¼-¾⅐-⅞](?:[^\W{_RAISED}¼-¾⅐-⅞]|[₊₋'′\u0300-\u036f])*"
_TOKEN = re.compile(
    r"(?P<space>[\s\u200b\ufeff]+)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    rf"|(?P<raised>⁻?[{_RAISED}]+)|(?P<share>[¼-¾⅐-⅞])|(?P<name>{_NAME})|(?P<sign>{_SYMBOLS})"
)


class Token(NamedTuple):
    kind: str  # A sign, or one of: number, raised (a superscript), share (such as ½), name, end.
    text: str
    position: int


def error_at(text: str, position: int, message: str) -> InputError:
    """An error whose one line marks the place in the text."""
    before, after = text[max(position - 30, 0) : position], text[position : position + 30]
    excerpt = "…" * (position > 30) + f"{before}▸{after}" + "…" * (len(text) > position + 30)
    excerpt = "".join(c if c.isprintable() else " " for c in excerpt)
    return InputError(f"{message}, at column {position + 1}: {excerpt}")


def canonical_name(name: str) -> str:
    """One spelling for names that look alike, such as ϵ and ε, or c₁ and c1."""
    parts = re.split("([₊₋])", name.replace("′", "'"))
    return "".join(part if part in ("₊", "₋") else unicodedata.normalize("NFKC", part) for part in parts)


def is_name(text: str) -> bool:
    return re.fullmatch(_NAME, text) is not None


def tokenize(text: str) -> list[Token]:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"the text has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}")
    tokens, position = [], 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            hint = " (write plain text, not LaTeX)" if text[position] in "\\$" else ""
            raise error_at(text, position, f"unexpected character {text[position]!r}{hint}")
        kind, word = str(match.lastgroup), canonical_name(match.group())
        for offset, letter in enumerate(match.group() if kind == "name" else ""):
            if unicodedata.decomposition(letter).startswith("<super>"):  # Or 2ⁿ would be read as 2*n.
                raise error_at(text, position + offset, "a power with a letter is written with ^, as in 2^n")
        if kind == "sign":
            kind = word = _SIGNS[match.group()]
        elif kind == "name" and word.lower() in ("and", "or", "not"):
            kind = word.lower()
        if kind != "space":
            tokens.append(Token(kind, word.replace("−", "-").replace("⁄", "/"), position))
        position = match.end()
    return [*tokens, Token("end", "", len(text))]
