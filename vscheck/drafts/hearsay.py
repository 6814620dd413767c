"""What a document says of the functions that a counterexample has as quadratics, beyond its `given`s.

Such a counterexample meets the `given`s and nothing else, so anything more that is said spares the link.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from vscheck.claims.typeset import typeset
from vscheck.drafts.lines import Line
from vscheck.drafts.prose import INLINE, ProseInForce
from vscheck.drafts.questions import LinkClaim, body_of, free_names
from vscheck.expressions.terms import join, variable
from vscheck.reading.latex.atoms import layout, letters_in
from vscheck.reading.latex.quadratics import written_out
from vscheck.reading.latex.scope import spelled
from vscheck.reading.latex.tokens import NotRead

# Each word, with what a `given` has if it answers for that word.
_GRADIENT_BOUND = r"lipschitz|(\\\||Vert|\\left\\\|)[{\s]*(g|\\nabla|\w\(\w\) *- *\w\()"
_WORDS = {
    r"(?<![-\w])convex(?! (set|body|domain|comb|and (closed|compact)))": "convex(?!_set)",
    r"\bstrong": "strongly",
    r"(?<![-\w]n)(?<!non-)\bsmooth|\bLipschitz(-| )(cont\w+ )?grad": "smooth",
    r"\bLipschitz(?!(-| )(cont\w+ )?grad)|\bbounded(?! (from )?below)": _GRADIENT_BOUND,
    r"\bmonoton(e|icity)|\bco-?coerc": r"(\\langle|\\top|\\cdot).*\\forall",
    r"\bcontract|\bnon-?expans": r"(\\\||Vert).*\\forall",
    r"\bsubgradient": r"\\nabla|\\partial|\\langle",
    r"concav|non-?negativ|\bdensit|\bvalues in\b|\[0, ?1\]|\brealiz|\bindicator|\b(a|any) norm\b"
    r"|\b(hinge|logistic|squared?|absolute) loss|\blosses are (positive|bounded)": "$^",
}
_PLAIN = re.compile(
    "an?|and|are|assume|be|by|contraction|is|it|let|lipschitz|map|monoton(e|icity)|nonexpansive|of|operator"
    "|since|suppose|that|the|then|throughout|we|where|with|zero"
)
_OF_AN_OPERATOR = re.compile(
    r"\b(firmly|averaged|(bi)?linear(?! (rate|conv))|affine|symmetric|resolvent|projection"
    r"|isometr\w+|top-)",
    re.I,
)
_CLAUSE_END = re.compile(r"[.;]\s")
_LIST = re.compile(r"\$\w(, ?|\$,? and \$|\$, \$)\w\$|\b[Bb]oth\b")
_OPTIMAL = re.compile(
    r"minimi[sz]|arg\W*min|\b(best|smallest|least|lowest)\b|\boptim(um|al)|leader|\bsol(ution|ves)", re.I
)


def hearsay(line: Line, before: Sequence[Line], setting: ProseInForce) -> Iterator[str]:
    """Each reason to spare the link. `before` has the lines of its section, up to the next display."""
    claim = line.claims[0]
    if not (letters := quadratic_letters(claim)):
        return
    given = [each.latex for each in line.link.declared.given]
    words = " ".join([*(each.words for each in line.display.passages), setting.words])
    for clause, (word, answer) in product(_CLAUSE_END.split(words), _WORDS.items()):
        if found := re.search(word, clause, re.I):
            answers = [each for each in given if re.search(answer, each, re.I)]
            named = letters.intersection(x for each in INLINE.findall(clause) for x in _letters_of(each))
            # Where it names several functions, the word may be about any of them.
            if not answers or (named and not _is_answered(named, answers, clause)):
                yield f'the word "{found[0]}" was not read'
    settled = {x for fact in claim.given if fact.op == "minimum" for x in fact.names}
    cases, is_optimal = claim.cases or (), bool(_OPTIMAL.search(words))
    yield from _of_operators(claim, words)
    points = {x for case in cases for x in free_names(case.goal) if x in case.declared.vectors}
    for point in sorted(points - settled):
        is_star, is_free = "⋆" in point, all(_is_free(point, case) for case in cases)
        if is_star + is_free + is_optimal > 1 and not written_out([point]):
            yield f"{typeset(variable(point)).text} may be meant as a minimiser"
    classes = (each for each in setting.sayings(()) if each.subject not in claim.operators)
    said = [each.latex for each in (*setting.formulas(), *classes)]
    said += (x.link.formula for x in before if x is not line and (x.is_assumption or x.is_definition))
    declared = {_bare(part) for each in given for part in (each, *re.findall(r"\w+\([^()]*\)", each))}
    declared |= {re.sub(r"strongly_(convex\(\w+),.*", r"\1)", each) for each in declared}
    for formula in said:
        if _bare(formula) not in declared and not letters.isdisjoint(_letters_of(formula)):
            yield f"{formula.strip()} was not read"


def _is_free(point: str, claim: LinkClaim) -> bool:
    """Whether no equation or function in a declaration has it, so that at most its distances are given."""
    own = (each for each in claim.declarations if point in free_names(each))
    return not any(body_of(each).op == "eq" or written_out(free_names(each)) for each in own)


def _of_operators(claim: LinkClaim, words: str) -> Iterator[str]:
    """They come in too many classes to list, so a sentence about one may have only the plainest words."""
    if not claim.operators:
        return
    for clause in _CLAUSE_END.split(words):
        named = {x for each in INLINE.findall(clause) if "(" not in each for x in _letters_of(each)}
        said = re.findall(r"(?<![\\a-z])[a-z]+", INLINE.sub(" ", clause).lower())
        if named & claim.operators or "operator" in said:
            yield from (f'the word "{each}" was not read' for each in said if not _PLAIN.fullmatch(each))
    if found := _OF_AN_OPERATOR.search(words):
        yield f'the word "{found[0]}" was not read'
    for case in claim.cases or ():
        for point in sorted(set(case.goal.names).intersection(case.declared.vectors)):
            if not written_out([point]) and _is_free(point, case) and ("⋆" in point or "zero" in words):
                yield f"{typeset(variable(point)).text} may be meant as a solution"


def _is_answered(named: set[str], answers: Sequence[str], clause: str) -> bool:
    """A list such as "$f$ and $h$ are convex" needs an answer for each. Otherwise any of them will do."""
    answered = named.intersection(x for each in answers for x in _letters_of(each))
    return answered == named if _LIST.search(clause) else bool(answered)


def quadratic_letters(claim: LinkClaim) -> set[str]:
    names = (free_names(join("and", [case.goal, *case.given])) for case in claim.cases or ())
    return {letter for own in names for letter in written_out(own)}


def _letters_of(formula: str) -> set[str]:
    with suppress(NotRead):
        return {spelled(each).partition("_")[0] for each in letters_in(layout(formula))}
    return set()


def _bare(formula: str) -> str:
    r"""What F = f + h shares with F(x) = f(x) + h(x) \forall x."""
    plain = re.sub(r"\\forall\s*\w\s*$|\\(q?quad|[,;!])|:(?==)|\s|[.,]\s*$", "", formula).rstrip(",")
    return plain if re.match(r"[a-z_]{4,}\(", plain) else re.sub(r"\([a-z]\)", "", plain)
