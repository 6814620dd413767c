"""A formula in the form that is evaluated: for all indices, where a guard holds, one relation does."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from vscheck.evidence.evaluation.frame import NOISE, Compiled, Frame
from vscheck.evidence.evaluation.interpreter import compiled, is_delicate, is_fixed
from vscheck.evidence.evaluation.parameters import Unevaluable, symbols_in
from vscheck.evidence.evaluation.strands import indices_in, plan_of
from vscheck.evidence.evaluation.sums import has_range
from vscheck.evidence.evaluation.vectors import comparison
from vscheck.expressions.functions import Q
from vscheck.expressions.language import (
    RANGED,
    Binder,
    Exists,
    ForAll,
    Index,
    Observable,
    is_observable,
    observables_in,
    substitute,
    summed,
    unfold,
)

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def steps_of(term: Expr) -> list[Expr]:
    """An observable's arguments that are times."""
    return [
        value for index, value in zip(term.observable.indices, term.args, strict=True) if index.counts_steps
    ]


@cache
def _has_steps(node: Basic) -> bool:
    return any(map(steps_of, observables_in(node)))


def steps_read(node: Basic) -> Iterator[tuple[Observable, Expr]]:
    """Each observable of a run, with the step at which it is read. Under a sum, with the first and last."""
    if not _has_steps(node):
        return
    if isinstance(node, RANGED):
        body, variable, *ends = summed(node)
        for observable, step in steps_read(body):
            yield from ((observable, substitute(step, {variable: end})) for end in ends)
        yield from steps_read(sympy.Tuple(*ends))
        return
    if is_observable(node):
        yield from ((node.observable, step) for step in steps_of(node))
    for argument in node.args:
        yield from steps_read(argument)


@cache
def fixed_steps(formula: Boolean) -> frozenset[Expr]:
    """The steps that a formula names outright, such as the last one."""
    steps = (step for _, step in steps_read(sympy.Tuple(formula, unfold(formula))))
    return frozenset(filter(is_fixed, steps))


@cache
def binds_steps(formula: Boolean) -> bool:
    """Whether the formula speaks of all steps, or of some."""
    return any(binder.index.counts_steps for binder in formula.atoms(ForAll, Exists))


def _names(node: Basic) -> frozenset[str]:
    """Of the observables in it, and of their noise."""
    return frozenset(prefix + term.observable.name for term in observables_in(node) for prefix in ("", NOISE))


def _is_carried(node: Basic, step: Index) -> bool:
    if not _has_steps(node):
        return True
    if isinstance(node, sympy.Piecewise):  # A sum in a case would miss the blocks in which the case is idle.
        return not any(map(_has_steps, node.atoms(*RANGED)))
    if not isinstance(node, RANGED):
        return all(_is_carried(argument, step) for argument in node.args)
    plan = plan_of(node)
    inside, ends = (
        sympy.Tuple(*map(plan.inside, plan.strands)),
        indices_in(sympy.Tuple(plan.first, plan.last)),
    )
    if any(not has_range(index) for each in plan.strands for index, _ in each.over):
        return False
    if all(map(has_range, ends)):  # A window, or a sum over examples.
        times = (symbols_in(time) for _, time in steps_read(inside))
        is_local = all(step in time for time in times if plan.index in time)
        return (
            is_local and _is_carried(inside, step) and all(_is_carried(s.outer, step) for s in plan.strands)
        )
    return (
        plan.is_running
        and bool((plan.last - step).is_Integer)
        and _is_carried(inside, plan.index)
        and all(all(map(has_range, plan.own_indices(s))) and _is_carried(s.outer, step) for s in plan.strands)
    )


@dataclass(frozen=True)
class Clause:
    indices: tuple[Index, ...]
    guard: Boolean
    left: Expr
    relation: str
    right: Expr
    inside_tails: bool = False
    """Whether the sides are the arguments of two Qs."""

    def __hash__(self) -> int:
        return hash((self.left, self.right))

    @cached_property
    def parts(self) -> tuple[Compiled, Compiled, Compiled]:
        """The functions that evaluate its guard and its two sides."""
        left, right = compiled(self.left), compiled(self.right)
        return compiled(self.guard), left, right

    @cached_property
    def names(self) -> frozenset[str]:
        return _names(sympy.Tuple(self.guard, self.left, self.right))

    @cached_property
    def observed(self) -> list[Expr]:
        """Every occurrence of an observable."""
        return [term for part in (self.guard, self.left, self.right) for term in observables_in(part)]

    @cached_property
    def step(self) -> Index | None:
        """The index that takes every step of the run. Any other time takes the milestones only."""
        times = [index for index in self.indices if index.counts_steps]
        return min(times, key=lambda index: index.role != "step", default=None)

    @cached_property
    def times(self) -> list[tuple[Observable, Index | None, Expr]]:
        """Each step that the clause reads of an observable, as an index (or none) plus a fixed offset."""
        times = []
        for observable, step in dict.fromkeys(steps_read(sympy.Tuple(self.guard, self.left, self.right))):
            index = next((s for s in step.free_symbols if isinstance(s, Index)), None)
            offset = step - (index or 0)
            if not is_fixed(offset) or (index is not None and not offset.is_Integer):
                raise Unevaluable(f"a step must be a time plus a whole number, as in t + 1, and not {step}")
            times.append((observable, index, offset))
        return times

    @cached_property
    def set_times(self) -> list[tuple[Index | None, Expr]]:
        """Those among the `times` that do not move with an index of its own."""
        return [(index, offset) for _, index, offset in self.times if index not in self.indices]

    @cached_property
    def others(self) -> list[Index]:
        """Its indices, apart from the step."""
        return [index for index in self.indices if index != self.step]

    @cached_property
    def reach(self) -> int:
        return max((abs(int(offset)) for _, index, offset in self.times if index is not None), default=0)

    @cached_property
    def has_sums(self) -> bool:
        return bool(sympy.Tuple(self.guard, self.left, self.right).has(*RANGED))

    @cached_property
    def sums(self) -> Basic:
        """Its sums and products that read a run."""
        return sympy.Tuple(*filter(_has_steps, sympy.Tuple(self.guard, self.left, self.right).atoms(*RANGED)))

    @cached_property
    def summed_names(self) -> frozenset[str]:
        return _names(self.sums)

    @cached_property
    def is_carried(self) -> bool:
        """Whether its sums can go on from block to block without the earlier steps."""
        return self.step is not None and _is_carried(
            sympy.Tuple(self.guard, self.left, self.right), self.step
        )

    def last(self, time: Index, frame: Frame) -> int:
        """The latest value of this time at which the run so far has all that the clause reads."""
        last = frame.history.last
        return min(
            [
                last,
                *(
                    (frame.recorded_steps(observable) or last + 1) - 1 - int(offset)
                    for observable, index, offset in self.times
                    if index is not None and index == time
                ),
            ]
        )

    @cached_property
    def only_moving_side(self) -> Expr | None:
        """In a clause about the data alone, the side that is held against a bound in the parameters."""
        moving = [side for side in (self.left, self.right) if not is_fixed(side)]
        return (
            moving[0]
            if len(moving) == 1 and not self.times and self.step is None and self.relation != "!="
            else None
        )

    @cached_property
    def is_delicate(self) -> bool:
        """Whether plain floats may get it wrong by far more than rounding."""
        parts = sympy.Tuple(self.guard, self.left, self.right)
        recurrences = (unfold(part) for term in self.observed for part in term.observable.recurrence or ())
        return any(map(is_delicate, (parts, *recurrences)))

    @property
    def is_strict(self) -> bool:
        return self.relation in ("<", ">", "!=")

    def gap(self, left: Any, right: Any) -> Any:
        """By how much the relation holds."""
        gap = left - right if self.relation in (">", ">=") else right - left
        return abs(gap) if self.relation == "!=" else -abs(gap) if self.relation == "==" else gap


@dataclass(frozen=True)
class Alternatives:
    """For some value of the index, all the clauses hold."""

    index: Index
    clauses: tuple[Clause, ...]


@cache
def normal_form(formula: Boolean, supplied: frozenset[str]) -> tuple[Clause | Alternatives, ...]:
    """Clauses that together say the formula, in terms of the supplied observables."""
    return tuple(_split(unfold(formula, supplied), (), sympy.true))


def _split(formula: Boolean, indices: tuple[Index, ...], guard: Boolean) -> Iterator[Clause | Alternatives]:
    if formula == sympy.true:
        return
    if formula == sympy.false:
        yield Clause(indices, guard, sympy.S.One, "<=", sympy.S.Zero)
    elif isinstance(formula, sympy.Rel):
        left, relation, right = comparison(formula)
        if tails := isinstance(left, Q) and isinstance(right, Q):  # Q is decreasing, and underflows.
            left, relation, right = left.args[0], MIRRORED.get(relation, relation), right.args[0]
        clause = Clause(indices, guard, left, relation, right, tails)
        yield clause
        yield from _latest(clause)
    elif isinstance(formula, sympy.And):
        for part in formula.args:
            yield from _split(part, indices, guard)
    elif isinstance(formula, sympy.Implies):
        yield from _split(formula.args[1], indices, guard & formula.args[0])
    elif isinstance(formula, sympy.Or):
        *others, last = sorted(formula.args, key=lambda part: part.has(Binder))
        yield from _split(last, indices, guard & ~sympy.Or(*others))
    elif isinstance(formula, ForAll):
        index = formula.index
        if index.role == "choice" and formula.has(Exists):
            for choice in index.choices:
                yield from _split(substitute(formula.body, {index: sympy.Integer(choice)}), indices, guard)
        else:
            while index in indices or index in guard.free_symbols:
                index = index.renamed(index.name + "′")
            body = (
                formula.body if index == formula.index else substitute(formula.body, {formula.index: index})
            )
            yield from _split(body, (*indices, index), guard)
    elif isinstance(formula, Exists):
        clauses = tuple(_split(formula.body, (), guard))
        if indices or not all(isinstance(clause, Clause) for clause in clauses):
            raise Unevaluable("'eventually' can be tested only as the outermost binder")
        yield Alternatives(formula.index, tuple(clause for clause in clauses if isinstance(clause, Clause)))
    elif (plain := sympy.to_nnf(formula, simplify=False)) != formula:
        yield from _split(plain, indices, guard)
    else:
        raise Unevaluable(f"cannot test {formula} on data")


def _latest(clause: Clause) -> Iterator[Clause]:
    """The clause with its second time as late as the guard allows, at t or t − 1.

    The milestones are sparse. This covers every step, and implies the rest if the bound telescopes.
    """
    earlier = [index for index in clause.indices if index.counts_steps and index != clause.step]
    for time in (clause.step, clause.step - 1) if len(earlier) == 1 and clause.step is not None else ():
        guard, left, right = (
            substitute(part, {earlier[0]: time}) for part in (clause.guard, clause.left, clause.right)
        )
        if guard != sympy.false and left != right:
            indices = tuple(index for index in clause.indices if index not in earlier)
            yield Clause(
                indices, guard if time == clause.step else guard & (time >= 0), left, clause.relation, right
            )
            return


@cache
def require_monotone(clause: Clause, reduced: frozenset[str], label: str) -> None:
    """Check that the clause is at its worst on each class's extremes of the reduced observables.

    That is so if each example enters through its class and one such observable, once and monotonically.
    """
    whole = sympy.Tuple(clause.guard, clause.left, clause.right)
    names = ", ".join(sorted(reduced))
    refusal = Unevaluable(
        f"the run keeps only each class's extremes of {names}, which do not settle this claim"
    )
    terms = [term for term in clause.observed if term.observable.name in reduced]
    labels = {term for term in clause.observed if term.observable.name == label}
    if len({term.args[0] for term in terms}) < len(terms) or clause.guard.has(*terms):
        raise refusal
    if not all(term.args[0] in clause.indices and _monotone(whole, term) for term in terms):
        raise refusal
    rest = whole.xreplace({term: sympy.Dummy(integer=True) for term in (*terms, *labels)})
    if any(index.role == "example" for index in rest.atoms(Index)):
        raise refusal


def _monotone(node: Basic, term: Expr) -> bool:
    if node == term:
        return True
    if isinstance(node, sympy.Pow):  # Reduced observables are not negative.
        return bool(node.base == term)
    if is_observable(node) or not isinstance(
        node, sympy.Tuple | sympy.Add | sympy.Mul | sympy.exp | sympy.log
    ):
        return False
    return all(_monotone(argument, term) for argument in node.args if argument.has(term))
