"""The scalar prover beside plain z3 and SymPy, on the claims of prover_cases.toml.

python benchmarks/prover.py [CLAIMS.toml]
"""

import multiprocessing
import operator
import statistics
import sys
import time
from functools import reduce
from pathlib import Path

import sympy
import z3

from vscheck.checker.orders import has_orders
from vscheck.claims.statement import Statement
from vscheck.claims.toml_file import read_claims
from vscheck.expressions.symbolic import to_sympy
from vscheck.prover import decide
from vscheck.prover.obligations import second_opinion

SECONDS = 1
# z3 has these, but only in SMT-LIB.
BUILT_IN = {
    str(term.decl()): term.decl()
    for term in z3.parse_smt2_string("(assert (distinct (exp 1.0) (log 2.0) pi))")[0].children()
}


def z3_term(term, integers):
    if term.op == "num":
        return z3.RealVal(str(term.value)) if term.value.numerator.bit_length() < 9000 else z3.FreshReal()
    if term.op == "var":
        return z3.ToReal(z3.Int(term.value)) if term.value in integers else z3.Real(term.value)
    args = [z3_term(argument, integers) for argument in term.args]
    folds = {
        "add": operator.add,
        "mul": operator.mul,
        "div": operator.truediv,
        "iff": operator.eq,
        "min": lambda a, b: z3.If(a < b, a, b),
        "max": lambda a, b: z3.If(a < b, b, a),
        **{op: getattr(operator, op) for op in ("pow", "lt", "le", "gt", "ge", "eq", "ne")},
    }
    if term.op in folds:
        return reduce(folds[term.op], args)
    functions = {"and": z3.And, "or": z3.Or, "not": z3.Not, "implies": z3.Implies, "abs": z3.Abs}
    functions |= {"neg": operator.neg, **BUILT_IN}
    functions |= {"Q": z3.Function("Q", z3.RealSort(), z3.RealSort())}
    return functions[term.op](*args)


def plain_z3(statement):
    """Checks the hypotheses, then the negated claim. z3 has no Q, so a model that uses one shows nothing."""
    solver = z3.Solver()
    solver.add(*(z3_term(hypothesis, statement.integers) for hypothesis in statement.hypotheses))
    if solver.check() == z3.unsat:
        return "vacuous"
    solver.add(z3.Not(z3_term(statement.goal, statement.integers)))
    status = solver.check()
    has_tail = any(part.op == "Q" for f in (statement.goal, *statement.hypotheses) for part in f.walk())
    return "proved" if status == z3.unsat else "refuted" if status == z3.sat and not has_tail else "undecided"


def plain_sympy(statement):
    """Tries `ask`, then `solveset` on a claim in one variable, then `simplify`."""
    symbols = {
        sympy.Symbol(name): sympy.Symbol(name, real=True, integer=name in statement.integers or None)
        for name in statement.names
    }
    claim, *given = (
        to_sympy(formula, evaluate=True).subs(symbols).rewrite(sympy.erfc)
        for formula in (statement.goal, *statement.hypotheses)
    )
    given = sympy.And(*given)

    def by_sets():
        allowed = given.as_set() & (sympy.S.Integers if statement.integers else sympy.S.Reals)
        is_empty = (allowed - claim.as_set()).is_empty
        return "vacuous" if allowed.is_empty else {True: "proved", False: "refuted"}.get(is_empty)

    def by_truth(value):
        return (
            "proved" if value in (True, sympy.true) else "refuted" if value in (False, sympy.false) else None
        )

    attempts = [lambda: by_truth(sympy.ask(claim, given)), by_sets, lambda: by_truth(sympy.simplify(claim))]
    for attempt in attempts:
        try:
            if verdict := attempt():
                return verdict
        except Exception:  # It raises on most of what it cannot do.
            continue
    return "undecided"


def timed(tool, statement):
    start = time.perf_counter()
    return tool(statement), time.perf_counter() - start


def limited(tool, statement):
    """The verdict and time, from a forked process that has its imports warm and can be killed."""
    if not has_orders(statement):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                return pool.apply_async(timed, (tool, statement)).get(SECONDS)
            except multiprocessing.TimeoutError:
                return "undecided", SECONDS
            except Exception:
                pass
    return "undecided", None


def row(name, entries, results):
    right = sum(verdict == entry.expect for entry, (verdict, _) in zip(entries, results, strict=True))
    undecided = sum(verdict == "undecided" for verdict, _ in results)
    median = statistics.median(seconds for _, seconds in results if seconds is not None)
    wrong = len(entries) - right - undecided
    print(
        f"| {name} | {right} ({right / len(entries):.0%}) | {wrong} | {undecided} | {1000 * median:.0f} ms |"
    )


def main(path):
    entries = read_claims(path)
    warm_up = Statement.of("x^2 + 1 > x")
    for tool in (decide, plain_z3, plain_sympy):
        tool(warm_up)
    print(f"{len(entries)} claims\n\n| tool | right | wrong | undecided | median |\n|---|---|---|---|---|")
    decisions = [timed(decide, entry.statement) for entry in entries]
    ours = [(decision.verdict, seconds) for decision, seconds in decisions]
    row("vscheck", entries, ours)
    row(
        f"vscheck, within {SECONDS} s",
        entries,
        [r if r[1] < SECONDS else ("undecided", SECONDS) for r in ours],
    )
    for name, tool in (("z3", plain_z3), ("SymPy", plain_sympy)):
        row(f"{name}, within {SECONDS} s", entries, [limited(tool, entry.statement) for entry in entries])
    opinions = [second_opinion(decision.obligations) for decision, _ in decisions if decision.obligations]
    print(f"\ncvc5 confirms {opinions.count('confirmed')} of {len(opinions)} proofs.")
    print(f"The slowest claim takes {max(seconds for _, seconds in ours):.1f} s.")
    print(
        "Not decided:", *(e.id for e, (verdict, _) in zip(entries, ours, strict=True) if verdict != e.expect)
    )


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("prover_cases.toml"))
