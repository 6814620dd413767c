"""A process that does one call at a time, and that may hang or crash without harm to its parent."""

import contextlib
import ctypes
import faulthandler
import json
import os
import pickle
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NoReturn

import psutil

from vscheck.errors import InternalError, in_users_code

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")
"""The cores go to separate tasks, and a sum's rounding must not depend on how many threads share it."""
_GRACE = 0.2  # Seconds in which the parent notes what an overdue child has started, before that one leaves.
_KEPT_MEMORY = {-1: 2**27, -3: 2**25}  # Bytes for glibc's M_TRIM_THRESHOLD and M_MMAP_THRESHOLD.
_LAST_WORDS = "traceback"
_START = f"import json, sys; sys.path[:] = json.loads(sys.argv[1]); import {__name__} as c; c._spawned()"


class Lost(Exception):
    """A call that did not return. `where` is the line of the user's code that it had reached, if any."""

    def __init__(self, is_late: bool, ending: str, where: str) -> None:
        super().__init__(is_late, ending, where)
        self.is_late, self.ending, self.where = is_late, ending, where


def may_fork() -> bool:
    """A copy of this process starts at once. It is safe only if no other thread can be holding a lock."""
    return sys.platform == "linux" and int(psutil.Process().num_threads()) == 1


class Child:
    """Without `fork`, and after a loss, the process is started afresh by the next call."""

    def __init__(self, fork: bool = False) -> None:
        self.holds: str | None = None
        """What the caller has had this process load."""
        self._process: psutil.Process | None = None
        self._is_closed, self._lock = False, threading.Lock()
        if fork:
            self._fork()

    def _fork(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="vscheck-")
        (questions, asking), (hearing, answers) = os.pipe(), os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Our threads are idle.
            pid = os.fork()
        for end in (questions, answers) if pid else (asking, hearing):
            os.close(end)
        if not pid:
            _serve(questions, answers, self._folder)
        self._process = psutil.Process(pid)
        self._asking: IO[bytes] = os.fdopen(asking, "wb")
        self._hearing: IO[bytes] = os.fdopen(hearing, "rb")

    def _spawn(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="vscheck-")
        command = [sys.executable, "-P", "-c", _START, json.dumps(list(map(str, sys.path))), self._folder]
        pipe = subprocess.PIPE
        process = self._process = psutil.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD)
        assert process.stdin and process.stdout
        self._asking, self._hearing = process.stdin, process.stdout

    def call(self, function: Callable[..., Any], *arguments: Any, seconds: float | None = None) -> Any:
        """Returns or raises what the function does there. Raises `Lost` if it takes longer, or dies."""
        with self._lock:
            if self._is_closed:
                raise InternalError("the run has ended")
            if (process := self._process) is None:
                self._spawn()
                process = self._process
        late = threading.Event()
        alarm = threading.Timer(seconds or 0, _overdue, (process, late))
        if seconds is not None:
            alarm.start()
        answer = None
        try:
            with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                _send(self._asking, (function, arguments, seconds))
                answer = pickle.load(self._hearing)
        finally:
            alarm.cancel()
            if seconds is not None:
                alarm.join()
        if answer is None or late.is_set():
            raise self._lost(late.is_set())
        result, error = pickle.loads(answer)
        if error is not None:
            raise error
        return result

    def _lost(self, is_late: bool) -> Lost:
        words = ""
        with contextlib.suppress(OSError):
            words = Path(self._folder, _LAST_WORDS).read_text(encoding="utf-8", errors="replace")
        places = re.findall(r'File "(.*)", line (\d+)', words)  # The innermost comes first.
        own = (f"{Path(file).name}, line {line}" for file, line in places if in_users_code(file))
        code = self._end() or 0
        ending = (signal.strsignal(-code) or f"signal {-code}").lower() if code < 0 else f"exit code {code}"
        return Lost(is_late or words.startswith("Timeout"), ending, next(own, ""))

    def _end(self) -> int | None:
        process, self._process, self.holds = self._process, None, None
        if process is None:
            return None
        _kill(_family(process))
        code: int | None = process.wait()
        for stream in (self._asking, self._hearing):
            with contextlib.suppress(OSError):
                stream.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return code

    def stop(self) -> None:
        """From any thread. A call in hand raises `Lost`, and none can follow."""
        with self._lock:
            self._is_closed = True
            if process := self._process:
                _kill(_family(process))

    def close(self) -> None:
        """Once no call is in hand."""
        self.stop()
        self._end()


def _family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return [process]


def _kill(processes: list[psutil.Process]) -> None:
    for each in processes:
        with contextlib.suppress(psutil.Error):
            each.kill()


def _overdue(process: psutil.Process, late: threading.Event) -> None:
    late.set()
    family = _family(process)
    threading.Event().wait(2 * _GRACE)
    _kill(family)


def _send(stream: IO[bytes], message: object) -> None:
    """Twice pickled, so that a message that cannot be read is told from a pipe that has closed."""
    pickle.dump(pickle.dumps(message), stream)
    stream.flush()


def _spawned() -> NoReturn:
    _serve(os.dup(0), os.dup(1), sys.argv[2])


def _serve(questions: int, answers: int, folder: str) -> NoReturn:
    """The child's life. Whatever is printed here, also by C code, goes to standard error."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
        _keep_freed_memory()
        tempfile.tempdir = folder  # The parent removes it, however this process ends.
        if sys.platform != "win32":  # A sampler's own processes must not keep the parent waiting.
            os.register_at_fork(after_in_child=lambda: os.dup2(0, answers, inheritable=False))
        inbox = queue.SimpleQueue[bytes]()
        threading.Thread(target=_listen, args=(questions, inbox, folder), daemon=True).start()
        with os.fdopen(answers, "wb") as outbox, Path(folder, _LAST_WORDS).open("wb") as words:
            faulthandler.enable(words)
            while True:
                _answer(inbox.get(), outbox, words)
    finally:
        _clear_up(folder)


def _keep_freed_memory() -> None:
    """Otherwise each large array goes back to the system, and the next is paid for again in page faults."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, size in _KEPT_MEMORY.items():
            set_option(option, size)


def _answer(message: bytes, outbox: IO[bytes], words: IO[bytes]) -> None:
    try:
        function, arguments, seconds = pickle.loads(message)
        if seconds is not None:  # This alarm needs no Python to run, so it also ends a loop in C.
            faulthandler.dump_traceback_later(seconds + _GRACE, file=words, exit=True)
        _send(outbox, (function(*arguments), None))
    except Exception as error:
        error.add_note("".join(traceback.format_exception(error)))
        try:
            _send(outbox, (None, pickle.loads(pickle.dumps(error))))
        except Exception:
            _send(outbox, (None, InternalError(repr(error))))
    finally:
        faulthandler.cancel_dump_traceback_later()


def _listen(questions: int, inbox: queue.SimpleQueue[bytes], folder: str) -> NoReturn:
    """The pipe closes when the parent dies, and then this process clears up after itself."""
    with contextlib.suppress(Exception), os.fdopen(questions, "rb") as stream:
        while True:
            inbox.put(pickle.load(stream))
    _clear_up(folder)


def _clear_up(folder: str) -> NoReturn:
    try:
        shutil.rmtree(folder, ignore_errors=True)
        _kill(_family(psutil.Process())[1:])
    finally:
        os._exit(1)  # A copy must not go on with its parent's program.
