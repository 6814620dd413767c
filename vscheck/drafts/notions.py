"""Words that stand for hypotheses. One spares a link from blame, unless the `given`s spell it out.

The test is coarse on purpose: it asks only that some `given` has the shape of that hypothesis.
"""

import re
from collections.abc import Iterator, Sequence

_AT_MOST = r"\\le(?!ft)|<|\\in *(\\left)?[\[(]|\\ge.*[a-zA-Z]|lipschitz"
_BELOW_ONE = r"(\\leq?|<) *(\\[dt]?frac\W*)?1|, *1 *[\])]|\\sum.*= *1"
_SIGNED = r"[_(].*(\\geq?|>) *[0\\]|\b0 *(<|\\le)|\\in *[\[(] *0|\\exp|e\^"
_SIZE = r"(\||Vert|\\norm|\\abs).*(\\le(?!ft)|<|= *1)|lipschitz"
_TOTAL = r"\\sum.*= *1|1 *= *\\sum|(\\frac|/).*(\\sum|[WZ](\b|_))"
_OF_A_CLASS = r"\\forall|(\\nabla|\\langle|\\top).*\\[lg]e|\\[lg]e.*(\\nabla|\\langle|\\top)"
_NONE = "$^"  # No `given` can say it.
_MEAN = r"(?<![A-Za-z])\\?E"
_SPREAD = rf"Var|{_MEAN}.*\^\W?2"

# Each, with the shapes that the `given`s must have between them.
_NOTIONS: dict[str, tuple[str, ...]] = {
    # Functions and points.
    r"(?<![-\w])convex(ity)?\b(?! (set|body|domain|comb|hull|of the exp|and (closed|compact)))": (
        rf"convex(?!_set)|{_OF_A_CLASS}",
    ),
    r"\bstrong(ly)?.convex": (rf"strongly|{_OF_A_CLASS}",),
    r"(?<!non)(?<!non-)\bsmooth(ness)?\b": (rf"smooth|{_OF_A_CLASS}",),
    r"\bLipschitz": (rf"smooth|{_SIZE}",),
    r"\bsubgradient (of|at)|Polyak.{1,6}ojasiewicz|\bline search|\b(linear|minimi[sz]ation) oracle": (
        rf"{_OF_A_CLASS}|(= *|{_MEAN}.*)\\nabla",
    ),
    r"\bthe (Euclidean |orthogonal )?projection": (rf"\\Pi|proj|{_OF_A_CLASS}|{_SIZE}",),
    r"\b(local|its) minim|\b(stationary|critical) point|\bgradient vanishes": (r"minimum|\\nabla.*= *0",),
    r"\b(perpendicular|orthogonal)\b(?! proj)": ("= *0",),
    r"\b(diameter|radius|norm at most)\b": (_SIZE,),
    r"\bunit (ball|sphere|norm)|\bnorm at most (one|\$?1)|\bnormali[sz]ed": (
        rf"(\||Vert|\}})(_2|\^2)? *(\\leq?|<|=) *1|{_TOTAL}|(\\frac|/).*(\||Vert|\\norm)",
    ),
    r"\borthant": (_NONE,),
    # Numbers.
    r"(?<!is )\bbounded\b|\bis bounded(?! by\W*$)|\b(values?|lies?|are|is|supported) [io]n \$\W*\[": (
        _AT_MOST,
    ),
    r"\bunit interval|\b(zero.one|0.1) loss": (_BELOW_ONE,),
    r"\bsample (mean|average)": (r"\\sum|\+",),
    r"\bvariance (is )?at most": (_SPREAD,),
    r"\bnon-?negative": (r"\\geq? *0|\b0 *\\le|\\in *\[ *0|[_)].*> *0",),
    r"\bnon-?(in|de)creasing|\b(in|de)creasing (order|sequence)|\bsorted": (r"[+-] *1\}|_\w *=",),
    r"\b(failure|a) probability\W*(\$|[.,]|$)|\bdiscount factor|\bconvex combination": (_BELOW_ONE,),
    r"\bcondition number": (r"kappa *(=|\\geq?|>) *[^0 q]|strongly",),
    r"\bbinary label|\blabels are": (r"\\in *\\\{|\^2 *= *1|\| *= *1",),
    r"\ba mistake": (r"(\\leq?|<) *0",),
    r"\bchoice of (the )?(step|learning rate)": (r"(eta|gamma|alpha)(_\w)? *(=|\\le|<)",),
    r"\bprobability (vector|distrib|mass)|\bsimplex|\\in *\\Delta|\bdistributions? (over|on) (the|\$\[)": (
        _TOTAL,
        _SIGNED,
    ),
    r"\b(sums?|adds? up) to (one|\$?1)": (_TOTAL,),
}
# These bear only on a link with expectations or probabilities.
_OF_CHANCE: dict[str, tuple[str, ...]] = {
    r"\bunbiased": (rf"{_MEAN}.*=",),
    r"\bzero.mean|\bmean.zero|\bcent(e?red)\b": (rf"{_MEAN}.*= *(0|\\nabla)",),
    r"\bsymmetr(y|ic)|\ba density": (_NONE,),
    r"\bi\.?i\.?d|\bidentically|\bcop(y|ies)\b": (rf"({_MEAN}|Var).*_\{{?[a-z]",),
    r"\bsub-?(gaussian|exponential)": (r"\\exp|e\^",),
    r"\b(gaussian|normal|rademacher|bernoulli|poisson|uniform(ly distr\w+)?)\b|\\sim\b": (
        rf"{_MEAN}[^^]*=",
        rf"{_SPREAD}|\^\W?2\W* *= *1|\\in *\\\{{",
    ),
}


def undeclared(words: str, given: Sequence[str], has_means: bool) -> Iterator[str]:
    r"""Each notion in the words that no `given` spells out.

    >>> [list(undeclared("By convexity and smoothness,", [each], False)) for each in ("convex(f)", "L > 0")]
    [['smoothness'], ['convexity', 'smoothness']]
    """
    for word, shapes in (_NOTIONS | _OF_CHANCE if has_means else _NOTIONS).items():
        found = re.search(word, words, re.IGNORECASE)
        if found and not all(any(re.search(shape, each) for each in given) for shape in shapes):
            yield found[0].strip(" $.,")
