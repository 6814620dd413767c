"""The ranges that LaTeX leaves unsaid: where an index starts, and that a sum has terms."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from types import MappingProxyType

from vscheck.expressions.evaluate import Evaluation, NoValue, TooCoarse, precision
from vscheck.expressions.logic import conditions, rational_value
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, RELATIONS, Term, apply, join, number, variable
from vscheck.reading.latex.atoms import stem

LATEST_START = 8


def terms_of_sequences(term: Term, bound: frozenset[str] = frozenset()) -> Iterator[Term]:
    """Those whose index has no bound variable in it."""
    if term.op == "call" and term.value.endswith(("_", "^")) and bound.isdisjoint(term.names):
        yield term
    for place, argument in enumerate(term.args):
        is_inside = term.op in BINDERS and term.binds(place)
        yield from terms_of_sequences(argument, bound | {term.args[0].value} if is_inside else bound)


def unaveraged(term: Term) -> Iterator[Term]:
    """Its names and terms of sequences that stand outside any expectation."""
    if term.op == "var" or (term.op == "call" and term.value.endswith(("_", "^"))):
        yield term
    elif term.op not in EXPECTATIONS:
        yield from (leaf for part in term.args for leaf in unaveraged(part))


def comparisons(formula: Term) -> Iterator[Term]:
    """Those that it states, under whatever quantifiers and premisses."""
    for part in formula.parts("and"):
        if part.op in ("for_all", "implies"):
            yield from comparisons(part.args[-1])
        elif part.op in RELATIONS:
            yield part


def swapped(term: Term, new: Mapping[Term, Term]) -> Term:
    """As `replace`, and also where a sum binds an index."""
    if term in new or not term.args:
        return new.get(term, term)
    return Term(term.op, tuple(swapped(part, new) for part in term.args), term.value)


def free_indices(formula: Term) -> list[str]:
    return list(dict.fromkeys(name for term in terms_of_sequences(formula) for name in term.names))


def is_about_one_term(formula: Term, index: str, others: Sequence[Term]) -> bool:
    """Whether the index is a particular one, as a horizon T, an i⋆ or a k = 7 is.

    A recurrence holds for all its values, and so does a formula for a_T. The goal is the first of `others`.
    """
    own = {term for term in terms_of_sequences(formula) if index in term.names}
    is_recurrence = len({term.value for term in own}) < len(own)
    is_formula = formula.op == "eq" and index in formula.replace(dict.fromkeys(own, number(0))).names
    is_formula &= all(index in side.names for side in formula.args)
    if is_recurrence or is_formula:
        return False
    # In a sum up to n, the a_{n+1} = 0 that ends a telescope.
    ends = (part.args[2] for other in others for part in other.walk() if part.op in ("sum", "prod"))
    is_last = formula.op == "eq" and [term.args[0] for term in own] == [variable(index) + 1]
    is_last &= variable(index) in ends
    return is_particular(index, others) or is_last


def is_particular(index: str, others: Sequence[Term]) -> bool:
    """Whether its letter shows it to be one index, or a hypothesis sets it."""
    is_set = any(other.op == "eq" and is_bound_on(other, index) for other in others[1:])
    return index.isupper() or index == "tau" or stem(index) != index or is_set


def is_bound_on(formula: Term, index: str) -> bool:
    """Whether it compares the index itself with something, as t ≥ 2 does."""
    is_plain = formula.op in ("lt", "le", "gt", "ge", "ne", "eq") and not free_indices(formula)
    return is_plain and variable(index) in formula.args


def first_value(formula: Term, index: str, firsts: Mapping[str, int] = MappingProxyType({})) -> int:
    """The least t ≥ 0 at which each sequence has started, and 1/t or the like has a value.

    >>> from vscheck.expressions.terms import call
    >>> first_value(call("x_", variable("t") - 2), "t"), first_value(apply("log", variable("t")), "t")
    (2, 1)
    """
    own = [term for term in terms_of_sequences(formula) if term.names == (index,)]
    risky = [part for part in formula.walk() if part.op in ("log", "factorial")]
    risky += [number(1) / part.args[1] for part in formula.walk() if part.op == "div"]
    risky += [part for part in formula.walk() if part.op == "pow" and not part.args[1].names]
    for start in range(LATEST_START):
        at = {index: number(start)}
        places = ((rational_value(term.args[0].substitute(at)), firsts.get(term.value, 0)) for term in own)
        if all(place is None or place >= first for place, first in places) and all(
            _has_value(part, index, start) for part in risky if index in part.names
        ):
            return start
    return 0


def with_values(formula: Term, hypotheses: Sequence[Term]) -> Term:
    """With the sum of Sₜ = Σ… in place of Sₜ, which shows 1/Sₜ to have no value at 0. So does S₀ = 0."""
    values, used = {}, []
    for fact in (fact for fact in hypotheses if fact.op == "eq" and fact != formula):
        name, value = fact.args
        name = name.args[0] if name.op == "pow" else name  # It is 0 where its square is.
        for term in (x for x in terms_of_sequences(formula) if (x.op, x.value) == (name.op, name.value)):
            if name.args[0].op == "var" and name.value not in value.functions:
                values[term] = value.substitute({name.args[0].value: term.args[0]})
                used.append(fact)
            elif name.args[0] in (number(0), number(1)) and value == number(0) and term.args[0].op == "var":
                values[term] = apply("max", term.args[0] - name.args[0], 0)
    others = [fact for fact in hypotheses if fact not in (*used, formula)]
    return with_values(formula.replace(values), others) if used else formula.replace(values)


def _has_value(term: Term, index: str, start: int) -> bool:
    """Other names and terms are taken to be positive, with a value that is unlikely to be special."""
    usual = number(37) / 11

    def plain(part: Term) -> Term:
        if part.op == "sum":
            count = rational_value(part.args[2] - part.args[1] + 1)
            return number(0) if count is not None and count <= 0 else usual
        is_other = part.op in (*BINDERS, *EXPECTATIONS, "var", "call", "norm", "dot")
        return usual if is_other else Term(part.op, tuple(map(plain, part.args)), part.value)

    def is_defined(value: int) -> bool:
        try:
            with precision(64):
                Evaluation({}).value(plain(term.substitute({index: number(value)})))
        except (NoValue, TooCoarse):
            return False
        return True

    return is_defined(start) or not is_defined(LATEST_START)


def is_partial_recurrence(formula: Term) -> bool:
    """Whether it gives a term by a root, a logarithm or a quotient of earlier ones."""
    if formula.op != "eq" or formula.args[0].op != "call":
        return False
    return any(formula.args[0].value in condition.functions for condition in conditions(formula.args[1]))


def shifted(formula: Term, index: str, by: int) -> Term:
    """The formula with t + `by` in place of t, and t + 2 for (t + 1) + 1."""
    t = variable(index)
    offsets = (
        part for part in formula.walk() if part.op == "add" and len(part.args) == 2 and part.args[0] == t
    )
    sums = {part: part.args[1].value + by for part in offsets if part.args[1].op == "num"}
    return formula.replace({t: t + by} | {part: t + total if total else t for part, total in sums.items()})


def counted_from_one(goal: Term, hypotheses: Sequence[Term]) -> dict[str, int]:
    """The sequences of which a hypothesis has the term 1, while nothing reaches back to the term 0."""

    def earlier(term: Term, at: Mapping[str, Term]) -> Iterator[str]:
        if term.op == "call" and (not term.args[0].names or not at.keys().isdisjoint(term.names)):
            place = rational_value(term.args[0].substitute(at))
            yield from [term.value] if place is None or place < 1 else []
        if term.op in BINDERS:
            first = number(0) if term.op == "for_all" else term.args[1].substitute(at)
            at = {**at, term.args[0].value: first}
        for argument in term.args:
            yield from earlier(argument, at)

    starts = {
        term.value for fact in hypotheses for term in terms_of_sequences(fact) if term.args == (number(1),)
    }
    plain = [fact for fact in hypotheses if fact.op != "for_all"]
    return dict.fromkeys(starts.difference(earlier(join("and", [goal, *plain]), {})), 1)


def first_terms(hypotheses: Sequence[Term]) -> dict[str, int]:
    """For each sequence that a hypothesis gives for all t, the least index of which any hypothesis speaks."""
    firsts: dict[str, int] = {}
    general = set()
    for hypothesis in hypotheses:
        body, at = hypothesis, {}
        while body.op == "for_all":
            index, _, body = body.args
            guards = body.args[0].parts("and") if body.op == "implies" else []
            lows = [
                g.args[g.op == "ge"] for g in guards if g.op in ("ge", "le") and g.args[g.op == "le"] == index
            ]
            at[index.value] = next((low for low in lows if low.op == "num"), number(0))
        for term in terms_of_sequences(body):
            if (place := rational_value(term.args[0].substitute(at))) is not None:
                firsts[term.value] = min(
                    firsts.get(term.value, LATEST_START), max(int(place.p // place.q), 0)
                )
                general |= {term.value} if term.names else set()
    return {name: first for name, first in firsts.items() if name in general}


def bounded_below(hypotheses: Sequence[Term]) -> set[str]:
    """The names of which a hypothesis says how low they go, with no other name in it."""
    alone = (fact for fact in hypotheses if len(fact.names) == 1 and not fact.functions)
    uppers = {"le": 0, "lt": 0, "ge": 1, "gt": 1, "ne": 0}
    return {
        fact.names[0] for fact in alone if fact.op not in uppers or fact.args[uppers[fact.op]].op != "var"
    }


def implied_ranges(
    goal: Term, hypotheses: Sequence[Term], unbounded: Collection[str], fewest: int
) -> list[Term]:
    """A free index has started, and a sum up to one of the `unbounded` names has at least `fewest` terms."""
    firsts, facts = first_terms(hypotheses), {}
    for index in free_indices(goal):
        # A link is taken where it has a value, so only the sequences count here.
        terms = join("add", [term for term in terms_of_sequences(goal) if term.names == (index,)])
        facts[index] = first_value(terms, index, firsts)
    for part in goal.walk():
        if part.op in ("sum", "prod") and len(part.args[2].names) == 1 and not part.args[1].names:
            (name,) = part.args[2].names
            first, zero, one = (
                rational_value(each)
                for each in (part.args[1], *(part.args[2].substitute({name: number(k)}) for k in (0, 1)))
            )
            if (
                name in unbounded
                and name in goal.names
                and None not in (first, zero, one)
                and one - zero == 1
            ):
                least = max(int((first - zero + fewest - 1).p), 0)
                facts[name] = max(facts.get(name, 0), min(least, fewest))
    for fact in (fact for fact in hypotheses if fact.op in ("ge", "le")):
        name, low = fact.args if fact.op == "ge" else fact.args[::-1]
        if name.op == "var" and low.op == "num" and low.value >= facts.get(name.value, 0):
            facts.pop(name.value, None)
    return [apply("ge", variable(name), least) for name, least in facts.items()]
