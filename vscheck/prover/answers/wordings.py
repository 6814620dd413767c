"""What each rule of the checker does, in words. To word a new rule, add it to WORDINGS."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

from vscheck.checker.arithmetic.algebra import Algebra
from vscheck.checker.arithmetic.derivatives import derivative
from vscheck.checker.arithmetic.polynomials import Constraint, Poly
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.problem import Premise, Problem
from vscheck.checker.rules import premises
from vscheck.checker.rules.relaxation import BITS, Relaxation
from vscheck.checker.smt.laws import LAWS
from vscheck.expressions.evaluate import precision
from vscheck.expressions.sorts import Sort
from vscheck.expressions.terms import ONE, PREDICATES, Term, apply, join, number
from vscheck.prover.search.solutions import simplified


class Move(NamedTuple):
    """A step as it is applied: to which problem, what it leaves, and where each fact came from."""

    problem: Problem
    step: Certificate
    left: Sequence[Premise]
    origins: Mapping[Term, str]


def worded(move: Move) -> Iterator[str]:
    wording = WORDINGS.get(move.step.rule, f"By the rule {move.step.rule}:")
    if isinstance(wording, str):
        hints = (shown(hint) if isinstance(hint, Term) else hint for hint in move.step.hints)
        return iter([wording.format(*hints)] if wording else [])
    return iter(wording(move, *move.step.hints))


def shown(term: Term) -> str:
    """In backquotes, so that a page can tell it from the words."""
    return f"`{term}`"


def origins_of(move: Move, new: Sequence[Term]) -> dict[Term, str]:
    """Why the facts that a step adds hold."""
    if move.step.rule != "axioms":
        return dict.fromkeys(new, "above")
    # Each is put down to the fewest hypotheses from which the same step gives it.
    origins: dict[Term, str] = {}
    predicates = [fact for fact in move.problem.facts if fact.op in PREDICATES]
    plain = tuple(term for term in move.step.hints if term.op not in ("prox", "proj"))
    for chosen in (each for count in range(3) for each in combinations(predicates, count)):
        for terms in dict.fromkeys((plain, move.step.hints)):
            try:
                found = premises(move.problem.with_facts(chosen), "axioms", terms)[-1].problem.facts
            except InvalidCertificate:  # prox or proj lacks its hypothesis.
                continue
            origin = f"by {' and '.join(map(shown, chosen))}" if chosen else "true of all vectors"
            origins = dict.fromkeys(found, origin) | origins
    return dict.fromkeys(new, "by the hypotheses on functions and sets") | origins


def _cases(move: Move, *options: Term) -> list[str]:
    return ["Split into cases:"] if len(options) > 1 else []


def _rewrite(move: Move, place: int, backwards: bool) -> Iterator[str]:
    old, new = move.problem.facts[place].args[:: -1 if backwards else 1]
    yield f"Put {shown(new)} for {shown(old)}."


def _instance(move: Move, *uses: tuple[Any, ...]) -> Iterator[str]:
    values: dict[int, list[str]] = {}
    for place, *chosen in uses:
        values.setdefault(place, []).append(", ".join(map(str, chosen)))
    for place, chosen in values.items():
        if (fact := move.problem.facts[place]).op == "exists":
            yield f"Fix a whole number {chosen[0]}."
        elif fact.op != "for_all" or fact.args[0].value in fact.args[-1].names:
            yield f"Use {shown(fact)} at {'; '.join(chosen)}."


def _axioms(move: Move, *terms: Term) -> Iterator[str]:
    if set(move.left[-1].problem.facts) != set(move.problem.facts):
        yield f"Use what is known of {', '.join(map(shown, terms)) or 'the constants of the classes'}."


def _restate(move: Move, form: str, hint: Any = None) -> Iterator[str]:
    yield {
        "quotient": f"Clear the denominators, and divide by the positive {hint}.",
        "logarithms": "Take logarithms of the two positive sides.",
        "numerator": "Clear the denominators.",
    }.get(form, "Multiply out.")


def _mean_value(move: Move, x: Term, anchor: Term | str, *flags: bool) -> Iterator[str]:
    limits = {"infinity": "→ ∞", "minus_infinity": "→ −∞", "zero": "→ 0"}
    start = limits[anchor] if isinstance(anchor, str) else f"= {anchor}"
    with precision(BITS):
        algebra = Algebra(Ranges.under(move.problem.hypotheses))
        slope = algebra.term(algebra.lower(derivative(move.problem.facts[-1].args[0], x.value)))
    yield f"Its derivative in {x} is {shown(slope)}."
    yield f"By the mean value theorem from {x} {start}, with that derivative cleared of positive factors:"


def _boxes(
    move: Move, variables: Sequence[Term], cuts: Sequence[Any], left_over: Any, degree: int = 0, *rest: Any
) -> Iterator[str]:
    models = f", with Taylor models of degree {degree}," * (degree > 0)
    boxes = f"{cuts.count(None)} box{'es' * (cuts.count(None) != 1)} in {', '.join(map(str, variables))}"
    yield f"Interval arithmetic{models} shows it on {boxes}." + " For the rest:" * bool(move.left)


def _law(move: Move, name: str, terms: Sequence[Term], part: int) -> Iterator[str]:
    yield f"A known law: {shown(LAWS[name](*terms)[part])}."


def _parts(move: Move, *parts: Any) -> Iterator[str]:
    alike = ", up to the names of their variables" * (len(move.left) < len(parts))
    yield f"The difference of the sides is the sum of {len(parts)} parts, which are these{alike}:"
    if len(move.left) == 1:
        yield f"  {shown(parts[0][1])}"


def _solver(move: Move, split_logs: bool, instances: Sequence[Any], *rest: Any) -> Iterator[str]:
    with precision(BITS):
        relaxation, used = Relaxation(move.problem, split_logs), []
        for axiom, arguments, part in instances:
            formulas = relaxation.formulas(axiom, arguments)
            if part is not None and axiom == "law":
                name, terms = arguments[0]
                used.append(LAWS[name](*terms)[part])
            elif part is not None:
                used.append(_formula(formulas[part], relaxation.algebra))
    yield f"This follows by algebra, which z3 checks{', from:' if used else '.'}"
    for fact in used:
        weak, *sharp = fact.parts("and")
        if len(sharp) == 1 and sharp[0].op == "or" and sharp[0].args[1:] == (Term("lt", weak.args),):
            yield f"  {shown(weak)}, with equality only if {shown(sharp[0].args[0])}"
        else:
            yield f"  {shown(fact)}"


def _formula(constraint: Constraint, algebra: Algebra) -> Term:
    if constraint.op in ("and", "or"):
        return join(constraint.op, [_formula(part, algebra) for part in constraint.parts])
    high = Poly(item for item in constraint.poly if item[1] > 0)
    op = {">": "lt", ">=": "le", "=": "eq", "distinct": "ne"}[constraint.op]
    return apply(op, algebra.term(high - constraint.poly), algebra.term(high))


def _identity(move: Move, *parts: tuple[Sequence[int], Fraction, Term]) -> Iterator[str]:
    facts = move.problem.facts
    merged: dict[object, tuple[Fraction, Sequence[Term], Term]] = {}  # As (x - y)² and (y - x)² are one.
    with precision(BITS):
        algebra = Algebra(Ranges())
        for places, weight, q in parts:
            own, value = [facts[place] for place in places], algebra.lower(q)
            is_squared = all(fact.op != "eq" for fact in own)
            key = tuple(sorted(places)), frozenset((value, -value) if is_squared else (value,))
            earlier, _, q = merged.get(key, (0, own, q))
            merged[key] = earlier + weight, own, q
    return _summands(move, list(merged.values()))


def _squares(move: Move, definitions: Sequence[tuple[Term, Term]], *summands: Any) -> Iterator[str]:
    yield from _eliminating(move, definitions)
    yield from _summands(move, summands)


def _expand(move: Move, definitions: Sequence[tuple[Term, Term]]) -> Iterator[str]:
    yield from _eliminating(move, definitions)
    yield "Multiply out the inner products."


def _eliminating(move: Move, definitions: Sequence[tuple[Term, Term]]) -> Iterator[str]:
    return (f"Eliminate {shown(unknown)} by {shown(equation)}." for equation, unknown in definitions)


def _summands(move: Move, summands: Sequence[tuple[Fraction, Sequence[Term], Term]]) -> Iterator[str]:
    """An identity. It is solved for the claim if that can be done, and a fact stands for its gap, as [1]."""
    goal = move.problem.facts[-1]
    own = [summand for summand in summands if goal in summand[1]]
    is_solved = goal.op in ("lt", "le") and len(own) == 1 and (*own[0][1], own[0][2]) == (goal, ONE)
    others = [summand for summand in summands if not (is_solved and summand in own)]
    labels = {fact: k for k, fact in enumerate(dict.fromkeys(f for _, facts, _ in others for f in facts), 1)}
    yield from ["Write [k] for the right side less the left in fact k, or for != its square:"] * bool(labels)
    for fact, k in labels.items():
        origin = "the claim denied" if fact == goal else move.origins.get(fact, "above")
        yield f"  [{k}] {shown(fact)}  ({origin})"
    if is_solved:
        yield f"Then {shown(goal.args[0] - goal.args[1])} is identically {'the sum of:' if others else '0.'}"
    elif any(premise.label == "the facts are tight" for premise in move.left):
        yield "None of these is negative, and they add up to 0 identically, so each is 0:"
    else:
        yield "None of these is negative and one is positive, and yet they add up to 0 identically:"
    for weight, facts, q in others:
        size = number(Fraction(weight) / (own[0][0] if is_solved else 1))
        if move.problem.sort_of(q) is Sort.VECTOR:
            q = apply("norm", q) ** 2
        elif any(fact.op == "eq" for fact in facts):
            size, q = ONE, simplified(size * q) if move.problem.is_scalar_part(q) else size * q
        elif q != ONE:
            q = q**2
        factors = [factor for factor in (size, q) if factor != ONE]
        words = [shown(join("mul", factors))] if factors or not facts else []
        words = [f"({words[0]})"] if facts and [factor.op for factor in factors] == ["add"] else words
        words += [f"[{labels[fact]}]" + f"^{times}" * (times > 1) for fact, times in Counter(facts).items()]
        yield f"  {'*'.join(words)}"


WORDINGS: dict[str, str | Callable[..., Iterable[str]]] = {
    # Text is filled in with the step's hints. A function gets the move, and then the hints.
    "keep": "",
    "tidy": "",
    "name": "",
    "cases": _cases,
    "rewrite": _rewrite,
    "branches": "Take each of the two values of {0}:",
    "restate": _restate,
    "raise_sides": "Raise the two sides, which are not negative, to the power {0}.",
    "mean_value": _mean_value,
    "secant": "By the mean value theorem for {0}, at a point {2} between {1} and {1} + 1:",
    "boxes": _boxes,
    "taylor": _boxes,
    "law": _law,
    "define": "Write {0} for {1}.",
    "summands": _parts,
    "enclosure": "This follows from the ranges of the terms.",
    "solver": _solver,
    "products": _solver,
    "identity": _identity,
    "coefficients": "After changes of variables, the signs of the coefficients show it in each case.",
    "clash": "That is now one of the facts.",
    "instance": _instance,
    "induction": "By induction on {0} from {1}, {2}:",
    "split": "Cut {0} after the index {1}.",
    "empty": "{0} has no terms.",
    "reindex": "Change the index of {0}.",
    "termwise": "Bound {0} term by term:",
    "summed": "Compare the sums term by term, with {2} as the potential:",
    "correlated": "By Cauchy-Schwarz for {2} and {3}:",
    "abbreviate": "Write {0} for {1}.",
    "power": "Take {1} off the exponent of {0}.",
    "evaluate": "This follows by computing the sums, exactly or with bounds on the rounding.",
    "series": "A classical sum:",
    "axioms": _axioms,
    "segment": "{0} is convex, so it has the point that is {3} of the way from {1} to {2}.",
    "expand": _expand,
    "squares": _squares,
    "expectation": "What holds surely holds in expectation:",
    "cauchy_schwarz": "By Cauchy-Schwarz for {0} and {1}:",
    "mean_square": "Read dot(u, v) as E[dot(u, v)], and f(u) as E[f(u)], which keeps f in its classes.",
}
