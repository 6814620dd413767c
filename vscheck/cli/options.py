"""The flags that commands share, and the progress bar."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

LATEST = Path("reports/latest")

Seed = Annotated[int, Option(help="All randomness derives from it.")]
Out = Annotated[Path, Option(metavar="FOLDER", help="Where the reports go.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]
Jobs = Annotated[int | None, Option(help="Worker processes.  [default: one a core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Confirm = Annotated[
    bool, Option("--confirm", help="Have cvc5 re-check each proof, as the deep profile does.")
]
SaveSmt = Annotated[
    Path | None, Option(metavar="FOLDER", help="Save the proof obligations there, as SMT-LIB.")
]


def prints_to_stderr() -> contextlib.AbstractContextManager[object]:
    """While a user's code runs, so that what it prints does not spoil the JSON."""
    return contextlib.redirect_stdout(sys.stderr)


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """On a terminal only."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "Checking", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
