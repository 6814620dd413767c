"""What a document says of the functions that a counterexample has as quadratics, beyond its `given`s.

Such a counterexample meets the `given`s and nothing else, so anything more that is said spares the link.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from vscheck.drafts.definitions import is_loose
from vscheck.drafts.lines import Line
from vscheck.drafts.prose import ProseInForce
from vscheck.drafts.questions import LinkClaim, free_names
from vscheck.expressions.terms import join
from vscheck.reading.latex.atoms import layout, letters_in
from vscheck.reading.latex.quadratics import written_out
from vscheck.reading.latex.scope import spelled
from vscheck.reading.latex.tokens import NotRead

# Each word, with what a `given` has if it answers for that word.
_GRADIENT_BOUND = r"lipschitz|(\\\||Vert|\\left\\\|)[{\s]*(g|\\nabla)"
_WORDS = {
    r"(?<![-\w])convex(?! (set|body|domain|comb|and (closed|compact)))": "convex(?!_set)",
    r"\bstrongly\b": "strongly",
    r"(?<![-\w]n)(?<!non-)\bsmooth\b": "smooth",
    r"\bLipschitz(?! (cont\w+ )?grad)|\bbounded(?! (from )?below)": _GRADIENT_BOUND,
    r"concave|non-?negative|\bdensit|\bvalues in\b|\[0, ?1\]": "$^",
}
_OPTIMAL = re.compile(r"minimi[sz]|arg\W*min|\bbest\b|\boptim(um|al)", re.I)
_ENDLESS = re.compile(r"\\to\s*\\(R|mathbb\W*R)\W*$")


def hearsay(line: Line, before: Sequence[Line], setting: ProseInForce) -> Iterator[str]:
    """Each reason to spare the link. `before` has the lines of its section, up to the next display."""
    claim = line.claims[0]
    if not (letters := quadratic_letters(claim)):
        return
    given = [each.latex for each in line.link.declared.given]
    words = " ".join([*(each.words for each in line.display.passages), setting.words])
    for word, answer in _WORDS.items():
        if (found := re.search(word, words)) and not re.search(answer, " ".join(given), re.I):
            yield f'the word "{found[0]}" was not read'
    settled = {x for fact in claim.given if fact.op == "minimum" for x in fact.names}
    stars = {
        x for case in claim.cases or () for x in case.goal.names if "⋆" in x and x in case.declared.vectors
    }
    for star in sorted(stars - settled):
        if all(is_loose(star, case) for case in claim.cases or ()) or _OPTIMAL.search(words):
            yield f"{star} may be meant as a minimiser"
    said = [each.latex for each in (*setting.formulas(), *setting.sayings(()))]
    said += (each for each in setting.inline if r"\to" in each and not _ENDLESS.search(each))
    said += (x.link.formula for x in before if x is not line and (x.is_assumption or x.is_definition))
    declared = {_bare(part) for each in given for part in (each, *re.findall(r"\w+\([^()]*\)", each))}
    declared |= {re.sub(r"strongly_(convex\(\w+),.*", r"\1)", each) for each in declared}
    for formula in said:
        if _bare(formula) not in declared and not letters.isdisjoint(_letters_of(formula)):
            yield f"{formula.strip()} was not read"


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
