"""Re-checks a proof's scripts, with the solver that found the proof or with the other one."""

import re
from typing import Literal

from vscheck.checker import Obligation
from vscheck.checker.smt.solvers import ATTEMPTS, RefusedQuery, Status, status_of
from vscheck.errors import InputError, InternalError

_WORD = re.compile(
    r"set-logic|QF_[LN]I?RA|declare-const|Real|Int|assert|check-sat|[vn]\d+|\d+\.0"
    r"|and|or|not|true|false|distinct|to_real|[-+*/=]|[<>]=?"
)


def recheck(smtlib: str, solver: Literal["z3", "cvc5"] = "z3") -> Status:
    """Solve a saved script again. "unknown" means that the solver ran out of work or time.

    >>> recheck("(set-logic QF_NRA) (declare-const v0 Real) (assert (< (* v0 v0) 0.0)) (check-sat)")
    'unsat'
    """
    if solver not in ATTEMPTS:
        raise InputError(f"unknown solver {solver!r}; expected z3 or cvc5")
    for word in re.findall(r"[^\s()]+", smtlib):  # SMT-LIB has commands that read and write files.
        if not _WORD.fullmatch(word):
            raise InputError(f"the script has {word[:40]!r}, which no proof obligation has")
    try:
        return status_of(solver, smtlib)
    except RefusedQuery as error:
        raise InputError(str(error)) from None


def is_confirmed(obligation: Obligation) -> bool:
    """Whether cvc5 agrees with z3 that the script has no solution. False if it runs out of work."""
    status = recheck(obligation.smtlib, "cvc5")
    if status == "sat":
        raise InternalError(f"the solvers disagree: z3 proved {obligation.label!r}, and cvc5 refutes it")
    return status == "unsat"


def second_opinion(obligations: tuple[Obligation, ...]) -> Literal["confirmed", "timeout"] | None:
    """cvc5's answer on all the scripts of a proof."""
    answers = [is_confirmed(obligation) for obligation in obligations]
    return "timeout" if False in answers else "confirmed" if answers else None
