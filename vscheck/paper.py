"""The paper that ships with vscheck. No other module of the package knows which one that is.

It is checked when no file is named, and it is importable: `proofs/vs_loss/strategies.py` is
`vscheck.paper.strategies`.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

NAME = "the VS-loss paper"

_here = Path(__file__).resolve().parent
# The wheel carries `proofs/` inside the package, and a checkout has it beside the package.
FOLDER = (_here if (_here / "proofs").is_dir() else _here.parent) / "proofs" / "vs_loss"
__path__ = [str(FOLDER)]


def own_commands() -> Sequence[Callable[..., None]]:
    """The paper's own commands. Typer reads each one's name, flags and help from the function."""
    if TYPE_CHECKING:  # One file under two names, since mypy does not follow `__path__`.
        from proofs.vs_loss.commands.cli import COMMANDS
    else:
        from vscheck.paper.commands.cli import COMMANDS
    return COMMANDS
