"""What a document's prose says its notation means."""

import re
from collections.abc import Iterator
from contextlib import suppress

from vscheck.reading.documents.structure import Document
from vscheck.reading.latex.atoms import layout, letters_in
from vscheck.reading.latex.tokens import NotRead
from vscheck.reading.latex.usage import Conventions

_BASES = {"2": 2, "two": 2, "binary": 2, "10": 10, "ten": 10}
_BASE = r"base(?:-| of | is | )\$?(2|two|10|ten)\b"
_LOGARITHM = r"\blog(?:arithm)?s?\b(?! ?[_^])"
_PLAIN_LOG = r"\\log(?: ?\( ?(?:\\cdot|\w) ?\)| \w)? ?"
_STATED = re.compile(
    rf"{_LOGARITHM}.{{0,80}}?(?:{_BASE}|\b(?:is|are) (binary)\b)|{_BASE}\$? {_LOGARITHM}"
    rf"|\b(binary) {_LOGARITHM}|\bbase of .{{0,20}}?{_LOGARITHM}.{{0,30}}? (?:is|be) \$?(2|two|10|ten)\b"
    rf"|\${_PLAIN_LOG}(?::?=|\\equiv|\$[ a-z]{{1,30}}\$) ?\\log ?_ ?\{{?(2|10)\b",
    re.IGNORECASE,
)
_OTHER_SIGN = re.compile(r"\\(?:log ?_|ln\b|lg\b|mathrm ?\{l[bdg]\}|operatorname ?\{l[bdg]\})")
_IS_PLAIN = re.compile(rf"\${_PLAIN_LOG}(?:\$|:?=|\\equiv)")
_EVERY = re.compile(r"\\log\b(?! ?_)|\b(?:all|every|throughout|logarithms|logs)\b", re.IGNORECASE)
_NATURAL = re.compile(r"\bnats\b|\bnatural log|\b(?:is|are) natural\b|\bbase[- ]\$?e\b", re.IGNORECASE)
_BINARY = re.compile(r"\bbits\b|\bbase[- ]\$?(?:2|two)\b|\bbinary (?:log|entropy)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.;](?:\s|$)")
_CLAUSE_END = re.compile(r"[.;](?:\s|$)|,? (?:and|while|whereas|but) (?=(?:use |write |by )?\$)")
_RANDOM = re.compile(
    r"^[^$]*\$([^$]+)\$.*\b(?:is|are|be) (?:also |itself |now |an? )*random\b"
    r"|\$([^$]+)\$ (?:(?:is|be) )?(?:the random|an? stopping time"
    r"|(?:drawn|chosen|sampled|picked) (?:unif|at random))"
    r"|\$([^$]+)\$ (?:is (?:chosen )?(?:adaptive|data-dep|a function of the)"
    r"|depends on the (?:data|sample|past)"
    r"|(?:is|be) the (?:number of (?:pulls|times|visits)|\w+ of the samples?))"
    r"|\brandom (?:\w+ ){0,2}\$([^$]+)\$"
    r"|\$([^$]+)\$ (?:is|be|denotes?) (?:an? |the |their )?"
    r"(?:computed from|(?:sample|empirical) \w+|estimator)"
    r"|\b(?:(?:sample|empirical) (?:mean|average|variance|risk)|estimator) \$([^$]+)\$"
)
_EQUATION = re.compile(r"(?<![^\s(~])\$([^$=]+=[^$]+)\$")
_AVERAGING = re.compile(r"(?<![A-Za-z])\\?(E|P|Pr|Var|Cov|var|cov)\b|\\?E_")
_TOTAL = re.compile(r"\$[^$]*E\}? ?_[^$]*\$ (?:\w+ ){1,4}(?:total|full|unconditional) expectation")
_RANDOM_START = re.compile(
    r"\brandom(ly)? (chosen )?(init|start)"
    r"|(\binit|\bstart|[_^]\W?[01]\W?\$ (is|be)\b)[^.,;]{0,40}\b(random|drawn|sampled)",
    re.IGNORECASE,
)
_ANY_NORM = re.compile(
    r"\b(?:arbitrary|general|generic|any|some|be a)\s+norm\b"
    r"|\ba\s+norm[\s~]+\$\s*\\(?:\||lVert)"
    r"|\bnon-?Euclidean|\bseminorm|\bnorms are (?![^.]*Euclid)"
    # A sentence that says what the plain norm is, and names none that comes from an inner product.
    r"|(?:\||Vert)[\s{]*\\cdot[\s}]*\\(?:\||rVert)\s*(?:\$ (?:is|be|denotes?|for|stands)\b|:?=)"
    r"(?![^.]*(?:Euclid|Frobenius|Hilbert|RKHS|induced|associated|usual|standard|[_^]\W?2|\b2\W+norm|\\langle))"
    r"|\b(?:equip|endow|measure)[^.]*(?:\b(?:sup|max)\w*.norm|total variation|ell_\W?(?:[1p]|infty))"
    r"|\$\\\|\s*\w\s*\\\|\s*:?=\s*\\(?:max|sup|sum)"
    r"|\b(?:normed|Banach)\s+(?:vector\s+|linear\s+)?space\b",
    re.IGNORECASE,
)


def files_with_any_norm(document: Document) -> set[str]:
    """Where the prose lets ‖·‖ be any norm: in the file of a theorem that says so, or else everywhere."""
    passages = {(each.file, passage) for each in document.displays for passage in each.passages}
    stated = [file for file, each in passages if each.environment for _ in _ANY_NORM.finditer(each.words)]
    if len(_ANY_NORM.findall(document.prose)) > len(stated):
        return {link.file for each in document.displays for link in each.links}
    return set(stated)


def conventions_of(prose: str) -> Conventions:
    r"""
    >>> conventions_of("All logarithms are to base $2$.").log_base
    2
    >>> conventions_of(r"The step $\eta_t$ is computed from $g_t$, so it is random.").random
    ('η_',)
    """
    base, may_be_binary = _logarithm(prose)
    heads = set[str]()
    for sentence in _SENTENCE_END.split(prose):
        for formula in ("".join(each) for each in _RANDOM.findall(sentence)):
            with suppress(NotRead):
                row = layout(formula)  # That cY is random says nothing of c.
                if all(atom.kind != "name" for atom in row[1:2]):
                    heads.update(atom.head for atom in row[:1] if atom.kind == "name")
    sources = {each for formula in _EQUATION.findall(prose) for each in _sources(formula)}
    said = (bool(pattern.search(prose)) for pattern in (_TOTAL, _RANDOM_START))
    return Conventions(base, may_be_binary, tuple(sorted(heads)), tuple(sorted(sources)), *said)


def _sources(formula: str) -> Iterator[tuple[str, str]]:
    with suppress(NotRead):
        row = layout(formula)  # The = of X_{i=1} is inside its one atom.
        is_setting = len(row) > 1 and row[0].kind == "name" and row[1].is_sign("=", ":=", "≔")
        if is_setting and not _AVERAGING.search(formula):
            yield from ((row[0].head, letter) for letter in letters_in(row[1:]))


def _logarithm(prose: str) -> tuple[int | None, bool]:
    """The base that a sentence gives a plain log, and whether there is only a hint that it is 2."""
    clauses = [c for c in _CLAUSE_END.split(prose) if _IS_PLAIN.search(c) or not _OTHER_SIGN.search(c)]
    if any(map(_NATURAL.search, clauses)):
        return None, False
    for clause in clauses:
        found = _STATED.search(clause)
        if found and _EVERY.search(clause) and not re.search(r"\bnot\b", clause[: found.end()]):
            return _BASES["".join(found.groups("")).lower()], False
    return None, any(map(_BINARY.search, clauses))
