"""Holds each observable that a model supplies against its definition or recurrence."""

import math
from collections.abc import Iterator
from functools import lru_cache

import sympy
from sympy import And, Eq, Expr
from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim, observables_of
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.frame import Frame
from vscheck.evidence.evaluation.monitor import Monitor
from vscheck.evidence.evaluation.parameters import Misshapen, Parameters, inputs_of
from vscheck.expressions.language import Limit, substitute, t, unfold
from vscheck.expressions.notation import for_all

FIRST_STEPS = (0, 1, 2)


@lru_cache(maxsize=1024)
def defined_in(claim: Claim) -> list[Expr]:
    """Those that a model can get wrong. No run reaches a limit, so a limit's value is taken as it comes."""
    return [
        term for term in observables_of(claim) if (found := _equations(term)) and not And(*found).has(Limit)
    ]


@lru_cache(maxsize=1024)
def _equations(term: Expr) -> list[Boolean]:
    observable = term.observable
    if observable.recurrence:
        steps = (substitute(term, {t: step}) for step in (sympy.S.Zero, t + 1))
        return [Eq(*sides, evaluate=False) for sides in zip(steps, observable.recurrence, strict=True)]
    return [] if observable.definition is None else [Eq(term, observable.definition, evaluate=False)]


def _everywhere(term: Expr, equations: list[Boolean]) -> Boolean:
    return And(*(for_all(*(i for i in term.args if i in each.free_symbols), each) for each in equations))


@lru_cache(maxsize=1024)
def _stated(term: Expr) -> Boolean:
    return _everywhere(term, _equations(term))


class Agreement(Monitor):
    """It finds nothing if the model leaves the observable out, or leaves out what defines it.

    To follow a recurrence for every example costs as much as the run, so that is done only if it is
    `thorough`, and for the first steps.
    """

    def __init__(self, term: Expr, parameters: Parameters, thorough: bool) -> None:
        super().__init__(_stated(term), parameters, measured=True)
        self.term, self.thorough = term, thorough

    def tested(self, frame: Frame) -> Boolean:
        name, supplied, reduced = self.term.observable.name, frame.supplied, frame.history.extremes
        if name not in supplied or name in reduced:
            return sympy.true
        # A run has no values beyond its horizon, and balls would take long to find that out.
        last = self._horizon if name in frame.history.values else math.inf
        steps = tuple(step for step in FIRST_STEPS if self.thorough and step <= last)
        return _tested(self.term, supplied.difference(reduced) if reduced else supplied, steps)

    def begin(self, frame: Frame, horizon: int) -> None:
        self._horizon = horizon
        super().begin(frame, horizon)
        for follower in self.followers:  # A mean up to t has no value at 0, where the claim need not look.
            follower.measure.skips_undefined = True

    @property
    def is_untested(self) -> bool:
        """Whether the definition had no value anywhere."""
        return bool(self.followers) and self.error is None and self.outcome is None

    @property
    def fault(self) -> str:
        outcome = self.outcome
        if isinstance(self.error, Misshapen):
            name = self.term.observable.name
            return f"The model's '{name}' cannot be held against its definition: {self.error}"
        if outcome is None or outcome.state is not State.VIOLATED:
            return ""
        kind = "recurrence" if self.term.observable.recurrence else "definition"
        where = "".join(f", {index} = {value}" for index, value in outcome.at.items())
        found = (
            f"they are {outcome.value:.10g} apart"
            if self.term.observable.is_vector
            else f"it returned {outcome.value:.10g} where the {kind} gives {outcome.bound:.10g}"
        )
        return (
            f"The model's '{self.term.observable.name}' disagrees with its {kind}: {found}{where}. "
            "Mend one of them, or leave it out of what the model returns"
        )


@lru_cache(maxsize=1024)
def _tested(term: Expr, supplied: frozenset[str], steps: tuple[int, ...]) -> Boolean:
    equations = [Eq(each.lhs, unfold(each.rhs, supplied), evaluate=False) for each in _equations(term)]
    missing = [each for each in inputs_of(And(*equations), supplied) if each.name not in supplied]
    if not all(each.recurrence for each in missing):
        return sympy.true
    if any(len(each.indices) > 1 for each in missing):
        equations = list(_at(steps, equations))
    return _everywhere(term, equations)


def _at(steps: tuple[int, ...], equations: list[Boolean]) -> Iterator[Boolean]:
    for each in equations:
        if t in each.free_symbols:
            for step in map(sympy.Integer, steps):
                yield Eq(*(substitute(side, {t: step}) for side in each.args), evaluate=False)
