"""Starting the worker, hearing from it under a time limit, and leaving nothing of it behind."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from clsim.errors import InputError
from clsim.measuring.runner import Job

_PATIENCE = 5  # seconds for a killed process to go; one that is stuck in a driver may never


class Stopped(Exception):
    """The worker hung, crashed, or met an error of the runtime."""


@contextlib.contextmanager
def working_on(job: Job) -> Iterator[Callable[[float], Any]]:
    """Gives a function that waits so many seconds for the worker's next message."""
    log = Path(job.folder, "log")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "TMPDIR": job.folder}
    command = [sys.executable, "-P", "-m", "clsim.measuring.worker"]
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def talk() -> None:
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError), process.stdout:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            while True:
                messages.put(pickle.load(process.stdout))
        messages.put(None)

    def receive(seconds: float) -> Any:
        try:
            message = messages.get(timeout=min(seconds, threading.TIMEOUT_MAX))
        except queue.Empty:
            raise Stopped(f"it did not finish within the time limit of {seconds:g} s") from None
        if isinstance(message, InputError):
            raise message
        if isinstance(message, Exception):
            raise Stopped(f"the runtime gave an error: {message}")
        if message is None:
            last_words = log.read_text(errors="replace").strip().rpartition("\n")[2][-300:]
            raise Stopped(f"the process that ran it crashed{f': {last_words}' if last_words else ''}")
        return message

    with log.open("wb") as errors:
        # A session of its own: Ctrl-C reaches only the parent, and one signal ends the compiler's processes too.
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, env=environment, start_new_session=True
        )
    try:
        threading.Thread(target=talk, daemon=True).start()
        yield receive
    finally:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_PATIENCE)
        with contextlib.suppress(OSError):
            assert process.stdin
            process.stdin.close()
