"""Finished work of a long run, kept on disk until the run ends so that an interrupted one can resume."""

import hashlib
import sqlite3
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from vscheck.runner.tasks import Task

FILE = "unfinished.sqlite"


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    result = get_type_hints(kind.run)["return"]
    return TypeAdapter(list[result], config=ConfigDict(ser_json_inf_nan="constants"))  # type: ignore[valid-type]


class Store:
    """Results as JSON, keyed by the task and by a fingerprint of all else that they depend on."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self.path, self.fingerprint = folder / FILE, fingerprint
        try:
            self._open()
        except sqlite3.DatabaseError:  # Damaged. It holds nothing that cannot be computed again.
            self.path.unlink()
            self._open()

    def _open(self) -> None:
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript(
            "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS done (task TEXT PRIMARY KEY, result BLOB)"
        )

    def _key(self, task: Task) -> str:
        return hashlib.sha256(f"{self.fingerprint} {task!r}".encode()).hexdigest()

    def get(self, task: Task) -> Any | None:
        row = self.database.execute("SELECT result FROM done WHERE task = ?", [self._key(task)]).fetchone()
        return row and _adapter(task.__class__).validate_json(row[0])[0]

    def put(self, task: Task, result: Any) -> None:
        text = _adapter(task.__class__).dump_json([result])
        self.database.execute("INSERT OR REPLACE INTO done VALUES (?, ?)", [self._key(task), text])

    def close(self, finished: bool) -> None:
        self.database.close()
        if finished:
            self.path.unlink(missing_ok=True)
