"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import signal
import sys
import traceback
from typing import NoReturn

import typer

import vscheck.paper as paper
from vscheck.cli import claims, scalar
from vscheck.cli.options import say
from vscheck.errors import InputError, InternalError

RARELY = 20_000, 20, 100  # SymPy's caches are large, and Python need not search them for cycles so often.
SYMPY_CACHE = 2**14  # Entries. The proofs of a paper come back to far more terms than SymPy's usual 1,000.


def _commands() -> typer.Typer:
    app = typer.Typer(
        help=f"Check {paper.NAME}, or your own lemmas: by proof where it can be done, and by sampling.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.command("all")(claims.check_all)
    app.command("check")(claims.check)
    app.command("list")(claims.list_claims)
    app.command("show")(claims.show)
    # A claim may begin with a minus sign.
    app.command("prove", context_settings={"ignore_unknown_options": True})(scalar.prove)
    app.command("replay")(claims.replay)
    for command in paper.own_commands():
        app.command()(command)
    return app


def main() -> None:
    atexit.register(gc.freeze)  # Python's last search for cycles would take a quarter of a short run.
    gc.set_threshold(*RARELY)
    os.environ.setdefault("SYMPY_CACHE_SIZE", str(SYMPY_CACHE))  # SymPy reads it as it is imported.
    if (own := sys.__stdout__) and sys.stderr and sys.stdout is own:
        # C code prints to descriptor 1, perhaps only as the process ends. Our own output takes another.
        sys.stdout = os.fdopen(os.dup(1), "w", encoding=own.encoding)
        os.dup2(2, 1)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    ended: list[int] = []

    def interrupt(number: int, frame: object) -> NoReturn:
        ended.append(number)
        raise KeyboardInterrupt

    # So that workers stop, and finished work is kept. Under `nohup`, a hang-up stays ignored.
    endings = (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP"))
    before = {s: signal.signal(s, interrupt) for s in endings if signal.getsignal(s) != signal.SIG_IGN}
    try:
        _commands()(prog_name="vscheck")
    except SystemExit as leaving:
        if isinstance(leaving.__context__, BrokenPipeError):  # Typer and Rich would say 1: a claim failed.
            sys.exit(141)
        if ended:
            sys.exit(128 + ended[0])
        raise
    except InputError as error:
        _leave(2, f"error: {error}")
    except OSError as error:
        _leave(2, f"error: {error.filename or 'the system refused'}: {error.strerror or error}")
    except MemoryError:
        _leave(2, "error: the job is too large for this machine's memory")
    except InternalError as error:
        _leave(3, f"internal error: {error}")
    except Exception as error:
        traceback.print_exc()
        _leave(3, f"internal error: {error!r}")
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _leave(code: int, message: str) -> NoReturn:
    say(message)
    sys.exit(code)
