"""A solver process: it reads one JSON query a line, and writes one JSON answer a line.

It runs as a script, and imports nothing of ours so that it starts quickly.
"""

import faulthandler
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def run_z3(query: dict[str, Any]) -> dict[str, Any]:
    import z3

    context = z3.Context()  # A used context would let earlier queries change this one's answer.
    solver = (
        z3.Solver(ctx=context) if query["method"] == "default" else _tactic(query["method"], context).solver()
    )
    solver.set("rlimit", query["work"])
    solver.from_string(query["smtlib"])
    status = solver.check()
    values = {}
    if status == z3.sat:
        model = solver.model()
        for symbol in model.decls():
            value = model[symbol]
            if z3.is_algebraic_value(value):
                values[symbol.name()] = value.approx(40).as_string()
            elif z3.is_rational_value(value) or z3.is_int_value(value):
                values[symbol.name()] = value.as_string()
    counts = dict(iter(solver.statistics()))  # A count of zero is left out.
    return {"status": str(status), "model": values, "work": counts.get("rlimit count", 0)}


def _tactic(method: str, context: Any) -> Any:
    import z3

    if method == "smt":
        return z3.Then(
            "simplify",
            "solve-eqs",
            z3.With(z3.Tactic("smt", context), **{"arith.nl.nra": False}),
            ctx=context,
        )
    orders: dict[str, dict[str, int]] = {
        "nlsat": {},
        "nlsat-written": {"reorder": False},
        "nlsat-shuffled": {"shuffle_vars": True, "seed": 1},
    }
    return z3.With(z3.Tactic("qfnra-nlsat", context), **orders[method])


def run_cvc5(query: dict[str, Any]) -> dict[str, Any]:
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("rlimit-per", str(query["work"]))
    for option in query["method"].split():
        solver.setOption(*option.split("="))
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, query["smtlib"], "obligation")
    while not (command := parser.nextCommand()).isNull():
        if command.getCommandName() != "check-sat":
            command.invoke(solver, parser.getSymbolManager())
    result = solver.checkSat()
    return {"status": "unsat" if result.isUnsat() else "sat" if result.isSat() else "unknown"}


@contextmanager
def _mortal(seconds: float) -> Iterator[None]:
    """End the process if it overruns, or if its parent dies. A busy solver runs no Python, so signals do."""
    faulthandler.dump_traceback_later(30 * seconds, exit=True)
    if sys.platform != "win32":
        import fcntl

        signal.setitimer(signal.ITIMER_PROF, seconds)  # Processor time, which load does not stretch.
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)  # SIGIO comes when the parent's end of the pipe closes.
    yield
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, 0)
        fcntl.fcntl(0, fcntl.F_SETFL, 0)
    faulthandler.cancel_dump_traceback_later()


def main(name: str) -> None:
    __import__(name)
    for fatal in ("SIGIO", "SIGPROF") if sys.platform != "win32" else ():
        signal.signal(getattr(signal, fatal), signal.SIG_DFL)  # The parent may have been ignoring it.
    print("ready", flush=True)
    for line in sys.stdin:
        query = json.loads(line)
        with _mortal(query["seconds"]):
            try:
                answer = {"z3": run_z3, "cvc5": run_cvc5}[name](query)
            except Exception as error:
                answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
