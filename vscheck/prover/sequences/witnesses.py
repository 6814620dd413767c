"""Witnesses for sums and sequences: by writing out a few terms for the later methods, or by simulation."""

from collections.abc import Iterator
from itertools import islice, product
from math import inf
from typing import Any

from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import SUMS
from vscheck.checker.sequences.tails import SequenceTail, is_endless
from vscheck.checker.witnesses import specialised
from vscheck.expressions.terms import HALF, ONE, QUANTIFIERS, Term, call, number, variable
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.layers import Rest
from vscheck.prover.methods.cases import by_enclosure
from vscheck.prover.search.grid import on_a_grid
from vscheck.prover.sequences.families import FamilySearch
from vscheck.prover.sequences.laws import Laws, certified
from vscheck.prover.sequences.shapes import has_sequences, is_term, least, outside
from vscheck.prover.strategy import solve

_OFFSETS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 48)  # Above the least value of a whole number.
_SWEEPS = ((1, 300), (6, 600), (1, inf), (6, inf), (40, inf))  # The effort at each length, and the most work.
_MOST_LENGTHS = 3
_MOST_UNKNOWNS = 16  # For the scalar search. Families of sequences go further.


def by_unrolling(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method for the layer of sums and sequences."""
    if not has_sequences(problem):
        return None
    if places := [place for place, fact in enumerate(problem.facts) if fact.op == "exists"]:
        hints = places[0], problem.fresh("t")
        chosen = specialised(problem, "choose", hints).problem
        found = (by_unrolling if has_sequences(chosen) else lambda p, b, _: rest(p, b))(chosen, budget, rest)
        return found and Certificate("choose", hints, (found,))
    laws = Laws(problem)
    if problem.declared.vectors and any(islice(assignments(problem, budget), 1)):
        return _in_sweeps(laws, budget, rest)
    is_tied = _given_totals(problem) or any(value.functions for _, value in _definitions(problem))
    if laws.is_real and is_tied and (found := by_families(problem, budget.share(0.3))):
        return found
    search = FamilySearch(laws) if laws.is_real else None
    if search and (found := search.run(budget.share(0.4, 60), reach=100)):
        return found
    for turn, values in enumerate(assignments(problem, budget)):
        if (
            search
            and turn in (3, 8)
            and (found := search.run(budget.share(0.4), reach=10 ** (2 + turn // 2)))
        ):
            return found
        if not budget:
            break
        if found := _unrolled(laws, values, search, budget.share(0.4 if search else 0.6), rest):
            return found
    return (search.run(budget.share(0.6), reach=10**6) or search.beyond_reach(budget)) if search else None


def by_families(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """No family meets an equation such as M = Σ a(t) by chance, so each such name is written out first."""
    if not budget:
        return None
    budget.spend(sum(1 for _ in problem.formula.walk()) / 50)
    for hints in _definitions(problem):
        found = by_families(specialised(problem, "substitute", hints).problem, budget)
        return found and Certificate("substitute", hints, (found,))
    ends = [end for total in _given_totals(problem) for end in total.args[1:3] if end.names]
    if not ends:
        return FamilySearch(laws).run(budget, reach=100) if (laws := Laws(problem)).is_real else None
    # An equation such as Σ p(i) = 1 is solved for a term, once the sum has its length.
    name = variable(ends[0].names[0])
    for value in islice(dict.fromkeys(each[name] for each in assignments(problem, budget)), _MOST_LENGTHS):
        if found := by_families(specialised(problem, "substitute", (name, value)).problem, budget.share(0.5)):
            return Certificate("substitute", (name, value), (found,))
    return None


def with_round_values(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """On a line, with few terms, and with a value such as 0 or ±1 for each."""
    is_plain = not problem.declared.vectors
    for hints in islice(_definitions(problem), 1) if is_plain else [()]:
        rule = "substitute" if is_plain else "line"
        try:
            found = with_round_values(specialised(problem, rule, hints).problem, budget)
        except InvalidCertificate:
            return None
        return found and Certificate(rule, hints, (found,))
    if not has_sequences(problem):
        return on_a_grid(problem, budget)
    laws, lengths = Laws(problem), islice(assignments(problem, budget), _MOST_LENGTHS)
    tries = (_unrolled(laws, each, None, budget.share(0.7), on_a_grid) for each in lengths if budget)
    return next(filter(None, tries), None)


def _given_totals(problem: Problem) -> list[Term]:
    equations = (fact for fact in problem.facts[:-1] if fact.op == "eq" and fact.args[0] != fact.args[1])
    return [part for fact in equations for part in outside(fact) if part.op in SUMS and part.functions]


def _definitions(problem: Problem) -> Iterator[tuple[Term, Term]]:
    equations = (fact.args for fact in problem.facts[:-1] if fact.op == "eq")
    for name, value in (pair for sides in equations for pair in (sides, sides[::-1])):
        if name.op == "pow" and name.args[1] == number(2) and value.functions and name != value:
            name, value = name.args[0], value**HALF
        is_free = name.op == "var" and name.value not in (*problem.integers, *value.names)
        if is_free and not (value.op == "call" and not value.names):
            yield name, value


def _in_sweeps(laws: Laws, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """A search for vectors takes all the work that it is given, so each length gets a little at first."""
    for effort, most in _SWEEPS:
        share = budget.share(1 if budget.left < 200 else 0.6, most)
        for values in assignments(laws.problem, share):
            if not share:
                break
            if found := _unrolled(laws, values, None, share, rest, effort):
                return found
    return None


def assignments(problem: Problem, budget: WorkBudget) -> Iterator[dict[Term, Term]]:
    """Values for the variables in indices and ranges that the scalar facts may allow, the smallest first."""
    indices: list[Term] = []
    for part in problem.formula.walk():
        indices += part.args[1:3] if part.op in SUMS else part.args[1:2] if part.op in QUANTIFIERS else ()
        indices += part.args * is_term(part, problem)
        if part.op in ("lt", "le") and not set(part.names) <= set(problem.names) and not part.functions:
            indices += [
                Term("var", value=name) for name in part.names if name in problem.integers
            ]  # As t < M.
    names = [name for name in problem.names if any(name in index.names for index in indices)]
    variables, scalar = [Term("var", value=name) for name in names], problem.scalar_facts
    lows = [least(x, problem) for x in variables]
    choices = [
        [low + step for step in _OFFSETS] if low is not None else [1, 2, 0, 3, -1, 4, 6, 10] for low in lows
    ]
    ranks = sorted(
        islice(product(*(range(len(each)) for each in choices)), 4000),
        key=lambda r: (max(r, default=0), sum(r)),
    )
    is_any = False
    for rank in ranks[:200]:
        values = {x: number(each[place]) for x, each, place in zip(variables, choices, rank, strict=True)}
        budget.spend(0.1)
        if not scalar.facts or not by_enclosure(scalar.replace(values)):
            is_any = True
            yield values
    if not is_any and scalar.facts and isinstance(point := solve(scalar, budget.share(0.3)), dict):
        yield {x: point.get(x.value, ONE) for x in variables}


def _unrolled(
    laws: Laws,
    values: dict[Term, Term],
    search: FamilySearch | None,
    budget: WorkBudget,
    rest: Rest,
    effort: float = inf,
) -> Certificate | None:
    problem, pinned = laws.problem, tuple(values.items())
    try:
        horizons, tops, finite = finite_part(laws, pinned)
    except InvalidCertificate:  # There are too many terms.
        return None
    size = sum(1 for _ in finite.formula.walk())
    budget.spend(size / 20)
    if search and len(finite.names) > _MOST_UNKNOWNS:
        return None
    usual = 10 + size**2 / 100 + size**3 / 15_000  # The work on the worst case at one setting.
    if (chain := rest(finite, budget.share(0.8, effort * usual))) is None:
        return None
    free = [name for name in laws.names if name not in laws.tails]
    if not any(map(is_endless, problem.facts)):
        return certified(problem, "unroll", (pinned, horizons, laws.hints()), chain, budget)
    starts = {name: tops.get(name, -1) + 1 for name in free}
    if search and chain.rule == "point":
        point = dict(zip(finite.names, chain.hints[0], strict=True))
        return search.continued(values, point, starts, budget)
    for choice in islice(_rising([laws.continuations(name, starts[name]) for name in free]), 8):
        tails = laws.hints(
            SequenceTail(call(name, laws.k), starts[name], law)
            for name, law in zip(free, choice, strict=True)
        )
        if found := certified(problem, "unroll", (pinned, horizons, tails), chain, budget):
            return found
    return None


def _rising(choices: list[list[Term]]) -> Iterator[list[Term]]:
    ranks = sorted(islice(product(*(range(len(each)) for each in choices)), 500), key=sum)
    return ([each[place] for each, place in zip(choices, rank, strict=True)] for rank in ranks)


def finite_part(
    laws: Laws, pinned: tuple[tuple[Term, Term], ...]
) -> tuple[tuple[int, ...], dict[Any, int], Problem]:
    """Horizons that cover each term that occurs, the last index of each sequence, and what is left."""
    problem = laws.problem

    def first_horizon(fact: Term) -> int:
        """A fact about T is written out below T, and at T too if it is limited to t <= T."""
        limits = {p.args[0] for p in fact.walk() if p.op == "lt" and p.args[1:] == fact.args[:1]}
        ends = (
            int(v.value) - (x not in limits) for x, v in pinned if x.value in fact.names and v.op == "num"
        )
        return max([laws.first_index(fact), *ends])

    horizons = tuple(-1 if fact in laws.stated else first_horizon(fact) for fact in problem.facts)
    for _ in range(3):
        finite = specialised(problem, "unroll", (pinned, before := horizons, laws.hints())).problem
        tops: dict[Any, int] = {}
        for name, index in filter(None, map(laws.term_named, finite.names)):
            tops[name] = max(index, tops.get(name, index))
        horizons = tuple(
            max([old, *(tops[name] - max(each) for name, each in laws.offsets(fact).items() if name in tops)])
            if fact not in laws.stated
            else old
            for fact, old in zip(problem.facts, horizons, strict=True)
        )
        if horizons == before:
            break
    return before, tops, finite
