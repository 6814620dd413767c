"""Rules out a problem without induction: by splitting sums, by instances, and by the signs of terms."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import permutations

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.indices import SUMS, at, distance, linear, tidied
from vscheck.checker.sequences.steps import instantiated, is_plain
from vscheck.expressions.logic import compare, is_whole, negation
from vscheck.expressions.terms import QUANTIFIERS, Term, join, number
from vscheck.prover.attempts import Reduction, WorkBudget, is_valid
from vscheck.prover.methods.cases import by_enclosure
from vscheck.prover.methods.refinement import QUICK, refine
from vscheck.prover.sequences.shapes import (
    clauses,
    index_of,
    indexed,
    is_about_indices,
    outside,
    shows,
    with_index,
)

MOST_INSTANCES = 60
_SIGNS = {
    "sum": ("positive", "nonnegative", "nonpositive"),
    "prod": ("positive", "nonnegative", "nonzero", "a share", "at least one"),
}
_STEP = 0.5  # Units of work, for a step that needs no solver.


def opened(problem: Problem, most: int = 1) -> Reduction:
    """The problem in one spelling, with a fresh name for each `exists`."""
    reduction = _tidy(Reduction(problem), most)
    while places := [place for place, fact in enumerate(reduction.problem.facts) if fact.op == "exists"]:
        reduction = reduction.then("instance", (places[0], reduction.problem.fresh("t")))
    return reduction


def _tidy(reduction: Reduction, most: int = 1) -> Reduction:
    tidy = reduction.then("tidy", most)
    return reduction if tidy.problem == reduction.problem else tidy


def by_indices(problem: Problem) -> Certificate | None:
    """Rules out a problem by its scalar facts, or by linear reasoning on those about whole numbers."""
    if not problem.facts:
        return None
    last = problem.facts[-1]
    if (
        last.op == "or"
        and problem.is_scalar_part(last)
        and all(is_plain(negation(way), problem) for way in last.args)
    ):
        kept = Reduction(problem).keeping(problem.scalar_facts.facts)
        return kept.closed(Certificate("tidy", (), (Certificate("clash"),)))
    for facts, method in (
        (problem.scalar_facts.facts, by_enclosure),
        (tuple(fact for fact in problem.facts if is_about_indices(fact, problem)), _by_solver),
    ):
        kept = Reduction(problem).keeping(facts)
        if facts and (found := method(kept.problem)):
            return kept.closed(found)
    return None


@lru_cache(maxsize=1 << 10)
def _by_solver(problem: Problem) -> Certificate | None:
    if len(problem.facts) < 2 or len(problem.names) < 2:  # The ranges have seen all that there is.
        return None
    found = refine(problem, QUICK._replace(rounds=1), WorkBudget(30))
    return found if isinstance(found, Certificate) else None


def attempt(reduction: Reduction, rule: str, *hints: object) -> Reduction | None:
    """One more step, if its side conditions are plain."""
    proofs = []
    for _, condition in premises(reduction.problem, rule, hints)[:-1]:
        if (proof := by_indices(condition)) is None:
            return None
        proofs.append(proof)
    return reduction.then(rule, *hints, by=tuple(proofs))


def prepared(reduction: Reduction, budget: WorkBudget, eager: bool) -> Reduction:
    """With sums that share their common part, and with the instances that speak of the terms that occur.

    Unless `eager`, an instance brings in no new term.
    """
    used: set[tuple[Term, ...]] = set()
    for turn in range(MOST_INSTANCES):
        reduction = _aligned(unguarded(_tidy(reduction, 3)), budget, eager and turn == 0)
        problem = reduction.problem
        uses = [use for use in _matches(problem, eager and turn == 0) if use not in used]
        is_wide = eager and turn < 2
        uses += [use for use in _definitions(problem) if use not in (*used, *uses)] if is_wide else []
        used.update(uses)
        uses = [use for use in uses if _says_more(instantiated(use[0], use[1:], problem), problem)]
        if not uses or len(used) > 4 * MOST_INSTANCES:
            break
        budget.spend(_STEP * len(uses))
        reduction = reduction.then("instance", *((problem.facts.index(fact), *rest) for fact, *rest in uses))
        if not is_wide:
            reduction = _without_new_terms(unguarded(reduction), problem)
    return reduction


def _definitions(problem: Problem) -> Iterator[tuple[Term, ...]]:
    """The uses of laws such as x(t) = β(t)·W(t − 1), which make a term that occurs from other sequences."""
    present = indexed(problem.formula, problem)
    for fact in problem.facts:
        for k, _, rule, _ in (each for each in clauses(fact, problem) if each.relation.op == "eq"):
            name, value = rule.args
            if name.op == "call" and name.value not in value.functions:
                yield from ((fact, index) for term in present if (index := _match(name, term, k, problem)))


def _without_new_terms(reduction: Reduction, before: Problem) -> Reduction:
    """Terms below one such as a(3) may come in, since they lead down to the first ones."""
    present = indexed(before.formula, before)
    highest = max((index_of(term).value for term in present if index_of(term).op == "num"), default=-1)

    def is_early(term: Term) -> bool:
        return index_of(term).op == "num" and index_of(term).value <= highest

    def is_wanted(fact: Term) -> bool:
        return all(_occurs(term, present) or is_early(term) for term in indexed(fact, before))

    facts = reduction.problem.facts
    return reduction.keeping((*filter(is_wanted, facts[:-1]), facts[-1]))


def _occurs(term: Term, present: list[Term]) -> bool:
    """Whether the term occurs, or is a sum next to one that does."""
    near = (t for t in present if t.op in SUMS and distance(index_of(t), index_of(term)) in (-1, 1))
    return term in present or any(with_index(t, index_of(term)) == term for t in near)


def _says_more(fact: Term, problem: Problem) -> bool:
    return any(
        part not in problem.facts and not any(is_plain(way, problem) for way in part.parts("or"))
        for part in fact.parts("and")
    )


def unguarded(reduction: Reduction) -> Reduction:
    """Without the alternatives, such as k > n, that the facts about whole numbers rule out."""
    problem = reduction.problem
    for way in dict.fromkeys(way for fact in problem.facts if fact.op == "or" for way in fact.args):
        if way.op in ("lt", "le") and is_about_indices(way, problem) and negation(way) not in problem.facts:
            reduction = attempt(reduction, "cases", negation(way)) or reduction
    tidy = _tidy(reduction)
    return tidy if tidy.problem == problem else unguarded(tidy)


def _aligned(reduction: Reduction, budget: WorkBudget, eager: bool) -> Reduction:
    """If `eager`, one more cut is made once the plain ones are done."""

    def further(is_eager: bool) -> Reduction | None:
        steps = (attempt(reduction, *step) for step in _alignments(reduction.problem, is_eager))
        return next((each for each in steps if each and each.problem != reduction.problem), None)

    for _ in range(MOST_INSTANCES):
        budget.spend(_STEP * len(reduction.problem.facts) / 4)
        if (found := further(False)) is None and eager:
            found, eager = further(True), False
        if found is None:
            break
        reduction = found
    return reduction


def _alignments(problem: Problem, eager: bool) -> Iterator[tuple[str, *tuple[object, ...]]]:
    """Steps that bring two sums of the same terms nearer to being one sum."""
    totals = [part for part in outside(problem.formula) if part.op in SUMS]
    for total in totals:
        if (
            shows(problem, compare("lt", total.args[2], total.args[1]))
            or compare("lt", total.args[2], total.args[1]) in problem.facts
        ):
            yield "empty", total
    later: list[tuple[str, Term, Term]] = []
    for short, long in permutations(totals, 2):
        (k, first, last, body), (j, start, end, other) = short.args, long.args
        if short.op != long.op or k != j:
            continue
        if body == other:
            at_end, at_start = distance(last, end), distance(start, first)
            if at_end is not None and at_end > 0 and at_start is not None:
                yield "split", long, last
            elif at_end == 0 and (at_start is None or at_start > 0):
                yield "split", long, tidied(first - 1, problem)
            elif at_end is None and at_start is not None:
                has_rest = any(t.args[3] == body and distance(last, t.args[1]) == 1 for t in totals)
                later += [("split", long, last)] * (eager or has_rest)
        elif totals.index(short) < totals.index(long):
            inside = problem.with_integers(k.value)
            shifts = [(number(c), False) for c in (1, -1, 2, -2)] + [
                (start - first, False),
                (first + end, True),
            ]
            for shift, backwards in shifts:
                if at(other, k, shift - k if backwards else shift + k, inside) == body:
                    yield "reindex", long, tidied(shift, problem), backwards
    yield from later
    present = indexed(problem.formula, problem)
    for total in totals if eager else ():  # A term at either end may occur on its own too.
        k, first, last, body = total.args
        for end, middle in ((last, last - 1), (first, first)):
            own = indexed(at(body, k, end, problem), problem)
            if own and all(term in present for term in own) and sum(t.args[3] == body for t in totals) == 1:
                yield "split", total, tidied(middle, problem)


def _matches(problem: Problem, eager: bool) -> Iterator[tuple[Term, ...]]:
    """Facts, each with values at which it speaks of terms that occur."""
    present = indexed(problem.formula, problem)
    known = set(present)

    def visit(fact: Term) -> Iterator[tuple[Term, ...]]:
        if fact.op in ("and", "or"):
            yield from (values for part in fact.args for values in visit(part))
        if fact.op != "for_all":
            return
        k, _, body = fact.args
        patterns = [part for part in _inside(body, problem) if k.value in index_of(part).names]
        for value in dict.fromkeys(
            v for p in patterns for term in present if (v := _match(p, term, k, problem))
        ):
            here = at(body, k, value, problem)
            if any(part.op == "for_all" for part in here.walk()) and (inner := list(visit(here))):
                yield from ((value, *values) for values in inner)
            elif (
                eager
                or _is_downward(patterns, k, value, known, problem)
                or _is_within(here, present, problem)
            ):
                yield (value,)

    for fact in (fact for fact in problem.facts if not _is_about_values(fact)):
        found = [(fact, *values) for values in visit(fact)]
        if eager and not found and fact.op == "for_all" and fact.names:  # It may bound a parameter.
            found = [(fact, number(clause.start)) for clause in clauses(fact, problem)]
        yield from found


@lru_cache(maxsize=1 << 10)
def _is_about_values(fact: Term) -> bool:
    """Whether a `for_all` says only that a comparison is true or false, and so that it has a value."""
    if fact.op != "for_all" or fact.args[2].op != "or":
        return False
    parts = {part for way in fact.args[2].args for part in way.parts("and") if part.functions}
    return any(part.op in ("lt", "le", "eq") and negation(part) in parts for part in parts)


def _inside(body: Term, problem: Problem) -> list[Term]:
    """The sums and terms in a quantifier's body, also under further quantifiers."""
    nested = (part.args[2] for part in outside(body) if part.op in QUANTIFIERS)
    return [*indexed(body, problem), *(term for inner in nested for term in _inside(inner, problem))]


def _match(pattern: Term, term: Term, k: Term, problem: Problem) -> Term | None:
    """The value of k that gives the pattern the term's index."""
    if (pattern.op, pattern.value) != (term.op, term.value):
        return None
    slope = linear(index_of(pattern)).get(k, 0)
    gap = linear(index_of(term) - index_of(pattern) + k * slope)
    if not slope or any(times % slope or k.value in atom.names for atom, times in gap.items()):
        return None
    value = join("add", [atom * (times / slope) for atom, times in gap.items()])
    if not is_whole(value, problem.integers) or any(name in problem.declared.random for name in value.names):
        return None
    value = tidied(value, problem)
    return value if term.op == "call" or at(pattern, k, value, problem) == term else None


def _is_within(fact: Term, present: list[Term], problem: Problem) -> bool:
    """Whether a comparison in the fact has only terms that occur."""
    if fact.op in ("and", "or"):
        return any(_is_within(part, present, problem) for part in fact.args)
    terms = indexed(fact, problem)
    return bool(terms) and all(_occurs(term, present) for term in terms)


def _is_downward(patterns: list[Term], k: Term, value: Term, known: set[Term], problem: Problem) -> bool:
    """Whether the value is a small number, and the latest term of the instance occurs: a(3) leads to a(0)."""
    if value.op != "num" or not 0 <= value.value < MOST_INSTANCES:
        return False
    offsets = [distance(k, index_of(pattern)) or 0 for pattern in patterns]
    latest = (pattern for pattern, offset in zip(patterns, offsets, strict=True) if offset == max(offsets))
    return any(at(pattern, k, value, problem) in known for pattern in latest)


def with_signs(reduction: Reduction, plainly: Callable[[Problem], Certificate | None]) -> Reduction:
    """With the sign of each sum and product whose terms plainly have one."""
    for total in (part for part in outside(reduction.problem.formula) if part.op in SUMS):
        problem, shown = reduction.problem, set[str]()
        if problem.declared.is_vector(total):
            continue
        for kind in _SIGNS[total.op]:
            if shown and (total.op == "sum" or kind in ("nonnegative", "nonzero")):
                continue
            hints = total, reduction.problem.fresh("s"), kind
            if proof := plainly(premises(reduction.problem, "termwise", hints)[0].problem):
                reduction = reduction.then("termwise", *hints, by=(proof,))
                shown.add(kind)
    return unguarded(reduction)


def whole_powers(problem: Problem) -> list[Term]:
    """The powers whose exponent is a whole number with a variable in it."""
    powers = (part for part in outside(problem.formula) if part.op == "pow" and part.args[1].names)
    return [p for p in powers if is_whole(p.args[1], problem.integers) and not problem.declared.varies(p)]


def with_common_powers(reduction: Reduction) -> Reduction:
    """With b^(n + 1) as b^n·b where both occur, and b^n as 1 where n is 0."""
    for low, high in permutations(whole_powers(reduction.problem), 2):
        gap = distance(low.args[1], high.args[1]) if low.args[0] == high.args[0] else None
        if gap and 0 < gap < 10 and (further := attempt(reduction, "power", high, gap)):
            return with_common_powers(further)
    return reduction


def by_clash(problem: Problem) -> Certificate | None:
    """Rules out a problem in which one fact denies another, perhaps after one equation has rewritten it."""
    if is_valid(problem, clash := Certificate("clash")):
        return clash
    goal = outside(problem.facts[-1]) if problem.facts else ()
    for place, fact in enumerate(problem.facts[:-1]):
        if fact.op == "eq" and fact.args[0] in goal and fact.args[0].op == "call":
            step = Certificate("rewrite", (place, False), (clash,))
            if is_valid(problem, step):
                return step
    return None
