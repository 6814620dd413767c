"""What the words around a display say of it. They can spare a link from blame, and never prove one."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from vscheck.reading.documents import Display

_ASSUMING = re.compile(
    r"\b(assume|assuming|suppose|provided|whenever|such that|requir(e|ing)|impose|choose|define|if|iff)\b"
    r"|\blet\b(?! us|'s| me)"
    # These words also lead to claims, so they count only just before the display.
    r"|\b(set(ting)?|tak(e|ing)|choosing|pick(ing)?|put(ting)?|fix|solv(e|es|ing)|need|satisfying"
    r"|(to|must|should) satisfy|ensure|want|requires|once|for|after|as soon as"
    r""
    r"|when|where|until|unless|subject to|as long as|so that)( that)?[\s:]*$"
    r"|\b(defined (by|as|via)|meaning|(update|rule|iteration) (is|reads)( given by)?|either"
    r"|(enough|suffices|sufficient) (to have|that))( that)?[\s:]*$|^\W*case \w+\W*$"
    r"|\b(denot(e|ing)|iterates|the (event|regime|region|case)|given by the recur\w+)( that| where)?[\s:]*$"
    r"|^\W*(?-i:Write)\W*$",
    re.IGNORECASE,
)
# These hold for the rest of their sentence, whatever clauses follow.
_GOVERNING = re.compile(
    r"\b(suppose|assume)( that)?(,| for (all|every|any|each|some)\b)(?!.*\bthen\b)"
    r"|\b(say that|said to|called)\b.*\b(if|when)\b|\bset(ting)?\b.* to (zero|\$?0)\b"
    r"|\b(hope|tempt|conjectur)",
    re.IGNORECASE,
)
_NAMING = re.compile(r"\b(condition|assumption|hypothesis|constraints?)\W*$", re.IGNORECASE)
_CITING = re.compile(r"\b(by|using|from|applying|with)\b", re.IGNORECASE)
_CHOOSING = re.compile(r"\b(choos|chosen|pick|set|tak|select|tun|enough|small|large)", re.IGNORECASE)
_CONCLUDING = re.compile(
    r"[.;?!]\s|,\s*(?:we|one)\s|\b(?:then|get|obtain|gives|yields|implies|follows|conclude|deduce|hence|thus"
    r"|therefore|becomes|leads|note|notice|observe|compute|find|see|expand)\b",
    re.IGNORECASE,
)
_SUBORDINATE = re.compile(
    r"\W*((now|but|and)\W+)?(if|assuming|provided|whenever)\b(?!.*\bfor (all|every|any)).*,", re.I
)
_CONTINUING = re.compile(r"(\W*\b(and|or|as well as|also|further|moreover|in addition|that( is)?|i\.e))+\W*")
_LIKELY = r"with (high )?probability|w\.h\.p|on the event"
_RESTRICTING = re.compile(
    rf"\b({_LIKELY}|(large|small) enough|sufficiently (large|small)|there (exists?|is a constant)|for some"
    r"|(absolute|universal|numerical) constant|not (true|hold)|is (false|wrong|absurd)|a contradiction)\b",
    re.IGNORECASE,
)
_DENYING = re.compile(
    r"\b((for|by|towards?|of) (a )?contradiction|to the contrary|(suppose|assume) (not|otherwise))\b", re.I
)
_QUALIFYING = re.compile(
    r"\W*(whe|provided|assuming|with|since|because|using|under|holds|which|but|a contra|(if|for|as|on|by)\b"
    r"|Here\b|(In )?[Tt]h(e \w+|is) (step|line|inequality|equality|uses|holds|follows))"
)
_SUPPOSING = re.compile(r"\b(let|suppose|assume|set|define|fix|loss of generality|wlog|case)\b", re.I)
_CASE = re.compile(r"\bCase\W+(\d|[A-Z]\b|[ivI]+\b)")
_OTHERWISE = re.compile(r"\b(Otherwise|If not|In the (other|opposite|remaining) case)\b|; otherwise\b")
_BRANCH = re.compile(r"\b(?:if|case|when)\b[^$.]*(?:\$([^$]+)\$)?", re.IGNORECASE)
_ARGUING = re.compile(r"proof|item|enum|desc|assum|assu?mp|asm|hyp|cond", re.IGNORECASE)
_STATING = re.compile(r"theo|thm|lem|prop|cor|claim|fact|restatable", re.IGNORECASE)
INLINE = re.compile(r"\$([^$]+)\$")
_RELATION = re.compile(
    r"[=<>]|\\([lgn]e(q|qslant)?|in|ll|gg|perp|parallel|propto)(?![a-zA-Z])"
    r"|\\(to|rightarrow)\b(?!\s*(\\(R|mathbb\W*R|infty)|0)\W*$)"  # A function's range, unless it is all of ℝ.
)
_NAME = r"\$([^$=<>]+)\$"
_IS = rf"{_NAME} (?:is|be|are|denotes?) (?:an? |the |any )?"
_CLASSES = re.compile(r"\$(\w)(?: ?(?::|\\colon)[^$]*)?\$ (?:is|be) ((?:(?!\bnot?n?\b)[^.$]|\$[^$]*\$-)*)")
_CLASS = re.compile(rf"(?:{_NAME}-)?\b(strongly.convex|convex(?! set)|smooth|Lipschitz(?! grad))")
_SAYINGS = {
    rf"{_IS}positive(?! (?:semi|def))|\bpositive (?:\w+ )?{_NAME}": "{} > 0",
    rf"{_IS}non-?negative|\bnon-?negative (?:\w+ )?{_NAME}": r"{} \ge 0",
    rf"{_IS}unit vector|\bunit vector {_NAME}": r"\|{}\| = 1",
    rf"{_IS}(?:global )?minimi[sz]er|\bminimi[sz]er {_NAME}"
    r"|\$([^$=]+?)(?:=|\\in\b)\W*(?:\\\w+\W*)?arg\W*min": "minimum(FUNCTION, {})",
}
_COUNT = re.compile(
    r"\b(?:integers?|number of \w+|horizon) \$([^$=<>]+?)(?:\$|\\[lg]e|[<>])"
    rf"|{_NAME} (?:rounds|steps|iterations|samples)|\$([^$=<>]+?)\\in\s*\\mathbb\W*[NZ]"
)
_DESCRIBED = re.compile(
    rf"{_NAME} (?:is|be|denotes?) (?:the|an?) (?:first|last|smallest|largest|best|average|mean"
    r"|median|index|unique|optimal|solution|projection|root|limit|maximum|minimum)\b"
    r"|\$([^$=]+?)(?:=|\\in\b)\W*(?:\\\w+\W*)?arg\W*m"
    r"|\b(?:[Oo]ptimi[sz]|[Mm]inimi[sz]|[Tt]un|[Ss]olv|choice)\w* "
    rf"(?:over |of |for |in |with respect to )?{_NAME}"
)
_HYPOTHESIS = re.compile(r"\b(?:if|when(?:ever)?|provided|for|with|where)(?: \w+)? (\$[^$]+\$)")
_INDEPENDENCE = re.compile(
    r"\b(independent(ly)?|i\.?i\.?d|uncorrelated|martingale|measurable|predictable|replacement|a?fresh)\b",
    re.I,
)
_LAW = re.compile(
    r"\b((?<!sub-)gaussian|normal\b|rademacher|bernoulli|uniformly (at|from|on|distr))|\\sim\b", re.IGNORECASE
)
_LEAST = re.compile(  # A minimiser on a set, which as a formula is read only in a hypothesis.
    r"^([^=]+?)\s*\\in\s*\\arg\W*min_\{(\w) *\\in *(\\?[A-Za-z]+)\} *(\w)\(\2\)[\s.,]*$"
)
_OPTIMUM = re.compile(
    rf"{_IS}(?:\w+ )?(?:minimi[sz]er|optimum|optimal)|\b(?:minimi[sz]er|optimum|optimal \w+) {_NAME}"
)
_DISMISSING = re.compile(
    r"\b(base case|trivial|(is|are) (clear|obvious|immediate)|nothing to|we are done"
    r"|equality (holds|if|when))",
    re.I,
)
_SENTENCE_END = re.compile(r"\.(?:\s|$)")
_STIPULATING = re.compile("^(def|assum|assu?mp|asm|hyp|cond|algo)", re.IGNORECASE)


def is_stipulated(lead: str, environments: Collection[str], follows_one: bool = False) -> bool:
    """Whether the words before a display, or an environment around it, make it an assumption.

    If it `follows_one`, a bare "and" is enough.

    >>> [is_stipulated(lead, ()) for lead in ("Suppose we have", "If so, we have", "By the assumption,")]
    [True, False, False]
    """
    if any(map(_STIPULATING.match, environments)) or (follows_one and _CONTINUING.fullmatch(lead)):
        return True
    words = re.sub(r"\b(i\.e\.|e\.g\.)", "", lead).replace("s.t.", "such that")
    if _GOVERNING.search(_SENTENCE_END.split(words)[-1]):
        return True
    clause = _CONCLUDING.split(words.strip())[-1]
    if not _CHOOSING.search(clause):  # Otherwise "so that" gives the purpose of a choice.
        clause = clause.split("so that")[-1]
    if _SUBORDINATE.fullmatch(clause) or (clause.endswith(".") and "following" not in clause):
        return False
    return bool(_ASSUMING.search(clause) or (_NAMING.search(clause) and not _CITING.search(clause)))


def restriction(lead: str, trail: str) -> str:
    """Words around a display by which it is not claimed for all values of its names.

    >>> restriction("For $T$ large enough,", ""), restriction("We have", "with probability 1/2. So")
    ('large enough', 'with probability')
    """
    found = _RESTRICTING.search(f"{_SENTENCE_END.split(lead)[-1]} {sentence_after(trail)}")
    return found[0] if found else ""


def is_about_one_step(words: str) -> bool:
    """Whether a restriction is that of an event, which a chain mostly uses once."""
    return bool(re.fullmatch(_LIKELY, words, re.IGNORECASE))


def is_listed_assumption(display: Display) -> bool:
    """Whether it is an item of a list that is announced as one of assumptions."""
    inner = display.environments[-1:]
    before = [each.words for each in display.passages if (each.environment,) != inner][-1:]
    is_item = inner in (("itemize",), ("enumerate",), ("description",))
    return is_item and any(re.search(r"(?i)\b(assum|suppose|hypothes)[^.]*\W*$", each) for each in before)


def sentence_after(trail: str) -> str:
    """The words after a display, if they add a condition or a reason."""
    return _SENTENCE_END.split(trail.lstrip(". "))[0] if _QUALIFYING.match(trail) else ""


class Said(NamedTuple):
    """A formula that the prose takes to hold, or to fail."""

    latex: str
    is_denied: bool = False
    subject: str = ""
    """If it was said in words, the name that it is about."""


class ProseInForce:
    """The prose that is in force at a display. Unless it is `whole`, only that next to the display."""

    def __init__(self, display: Display, whole: bool) -> None:
        earlier = [_in_force(each.words, each.environment) for each in display.passages] if whole else []
        # An argument outside any environment often runs on through a few displays.
        for place in range(max(0, len(earlier) - 3), len(earlier) - 1):
            if not (passage := display.passages[place]).environment:
                earlier[place] += f". {_SENTENCE_END.split(passage.words)[-1]}"
        is_last = bool(earlier) and display.passages[-1].words.endswith(display.lead)
        if is_last and earlier[-1] != display.passages[-1].words:
            earlier[-1] += f". {_whole_formulas(display.lead)}"
        words = " ".join([*earlier, *[_whole_formulas(display.lead)] * (not is_last)])
        if len(cases := list(_CASE.finditer(words))) > 1:
            words = words[: cases[0].start()] + words[cases[-1].start() :]
        self.denied: list[str] = []
        self.unread = ""
        """Words by which the display stands under a supposition that was not read."""
        while other := _OTHERWISE.search(words):
            branches = list(_BRANCH.finditer(words[: other.start()]))
            self.denied += [each[1] for each in branches[-1:] if each[1]]
            if any(re.search(r"\b[Ii]f$", each.words) for each in display.passages):  # A display is denied.
                self.unread = other[0].strip("; ")
            words = words[: (branches[-1] if branches else other).start()] + words[other.end() :]
        *before, last = _SENTENCE_END.split(words)
        kept = (each for each in before if not _DISMISSING.search(each))
        self.words = f"{'. '.join([*kept, last])} {sentence_after(display.trail)}"
        self.unread = found[0] if (found := _DENYING.search(words)) else self.unread

    def formulas(self) -> list[Said]:
        """The latest first."""
        stated = [Said(each) for each in reversed(INLINE.findall(self.words))]
        every = [*(Said(each, is_denied=True) for each in self.denied), *stated]
        related = (each for each in dict.fromkeys(every) if _RELATION.search(each.latex))
        return [each._replace(latex=_LEAST.sub(r"minimum(\4, \1, \3)", each.latex)) for each in related]

    def sayings(self, functions: Sequence[str]) -> Iterator[Said]:
        """What is said in words, such as "$f$ is convex". `functions` are those of the link."""
        for name, phrase in _CLASSES.findall(self.words):
            for size, kind in _CLASS.findall(phrase):
                if size or "convex" in kind:
                    word = re.sub(r"\W", "_", kind.lower())
                    yield Said(f"{word}({name}, {size})" if size else f"convex({name})", subject=name)
        for pattern, form in _SAYINGS.items():
            for name in ("".join(each).strip() for each in re.findall(pattern, self.words)):
                if "FUNCTION" not in form or len(functions) == 1:
                    yield Said(form.format(name).replace("FUNCTION", "".join(functions)), subject=name)

    @property
    def counts(self) -> list[str]:
        """The names that it says are whole numbers."""
        return [name.strip() for each in _COUNT.findall(self.words) for name in "".join(each).split(",")]

    @property
    def described(self) -> list[str]:
        """The names that it singles out in words, as in "let $k$ be the best round"."""
        return ["".join(each).strip() for each in _DESCRIBED.findall(self.words)]

    @property
    def optima(self) -> list[str]:
        """The names that it calls minimisers."""
        return ["".join(each).strip() for each in _OPTIMUM.findall(self.words)]

    @property
    def independence(self) -> str:
        return found[0] if (found := _INDEPENDENCE.search(self.words)) else ""

    @property
    def has_law(self) -> bool:
        return bool(_LAW.search(self.words))


def _in_force(words: str, environment: str) -> str:
    """All of a proof, a theorem's hypotheses, and elsewhere clauses such as "let $a < b$"."""
    if _ARGUING.search(environment):
        return words
    if _STATING.match(environment):
        return re.sub(
            r"(?i)\bthen\b.*?(\.\s|$)", lambda rest: " ".join([*_HYPOTHESIS.findall(rest[0]), ". "]), words
        )
    clauses = _CONCLUDING.split(words)
    kinds = (_SUPPOSING, _DENYING, _INDEPENDENCE, _LAW)
    return ". ".join(each for each in clauses if any(kind.search(each) for kind in kinds))


def _whole_formulas(lead: str) -> str:
    """A lead may start in the middle of a formula."""
    return lead.partition("$")[2] if lead.count("$") % 2 else lead


def is_inductive(lead: str) -> bool:
    """Whether the sentence before a display appeals to an induction hypothesis, which is no declaration."""
    return bool(
        re.search(
            r"\binducti(on|ve) (hypothesis|assumption)[^.]*$|\b(assume|suppose) (that )?(it|the \w+) holds",
            lead,
            re.IGNORECASE,
        )
    )
