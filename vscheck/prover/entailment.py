"""One step of a longer proof: no search for witnesses, and no check that the hypotheses can be met."""

from collections.abc import Iterable
from typing import Any

from vscheck.checker.problem import Problem
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError
from vscheck.expressions.logic import negation, where
from vscheck.expressions.symbolic import assumptions, from_sympy
from vscheck.expressions.terms import join
from vscheck.prover.plain import open_conditions
from vscheck.prover.proofs import Budget, Proof
from vscheck.prover.results import Decision
from vscheck.prover.strategy import prove

UNITS = 3000


def entails(hypotheses: Iterable[Any], goal: Any, effort: float, assume_defined: bool) -> Decision:
    *given, wanted = formulas = [from_sympy(formula) for formula in (*hypotheses, goal)]
    everything = join("and", formulas)
    if not all(f.is_formula for f in formulas) or any(part.op == "lesssim" for part in everything.walk()):
        raise InputError("a step takes comparisons joined by And, Or, Not, Implies and Equivalent")
    given += [fact for symbol in everything.names for fact in assumptions(symbol)]
    integers = frozenset(symbol for symbol in everything.names if symbol.is_integer)
    context = Problem((), integers).plus(*(where(formula, defined=False) for formula in given))
    budget, proof = Budget(UNITS * effort), Proof()
    for link in wanted.parts("and"):
        for problem, condition in () if assume_defined else open_conditions(context, link):
            outcome = prove(problem, budget)
            if outcome is None:
                return Decision(
                    Verdict.UNDECIDED, f"The goal is defined only if {condition}, which was not shown."
                )
            proof += outcome.named(f"the terms are defined, as {condition}")
            context = context.plus(condition)
        outcome = prove(context.plus(negation(link)), budget)
        if outcome is None:
            return Decision(Verdict.UNDECIDED, f"{link} was not shown to follow from the hypotheses.")
        proof += outcome.named("the goal")
    return Decision(Verdict.PROVED, "The goal follows from the hypotheses.", obligations=proof.obligations)
