"""The two errors that end a command, each with its own exit code."""


class InputError(ValueError):
    """The user's input is at fault (exit 2). The message is one line that names the cause."""


class InternalError(RuntimeError):
    """vscheck contradicted itself, as when two solvers disagree (exit 3)."""
