"""Running the user's command as a shell would, with the same streams, and with signals passed on."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence

from clsim.errors import InputError, Place

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_GRACE_SECONDS = 0.25


def run_command(command: Sequence[str], environment: Mapping[str, str], before_exec: Callable[[], None] | None) -> int:
    """Wait for the command, and return its exit status, or minus the number of the signal that ended it."""
    started: list[subprocess.Popen[bytes]] = []
    with _signals_passed_on(started):
        try:
            started.append(subprocess.Popen(command, env=environment, close_fds=False, preexec_fn=before_exec))
        except (OSError, ValueError) as error:
            raise _cannot_start(command[0], error) from None
        return started[0].wait()


def how_it_ended(status: int) -> str:
    """A predicate for what `run_command` returns, such as "exited with status 1"."""
    return f"exited with status {status}" if status >= 0 else f"was ended by a signal ({signal.strsignal(-status)})"


def _cannot_start(program: str, error: OSError | ValueError) -> InputError:
    hint = ""
    if program.endswith(".py"):
        hint = f"Name the interpreter too: clsim record -o FILE -- python {program}"
    elif os.sep not in program and os.path.isfile(program):
        hint = f"Did you mean ./{program}?"
    reason = error.strerror if isinstance(error, OSError) else error
    return InputError(f"cannot run the command: {reason}", Place(program), hint)


@contextlib.contextmanager
def _signals_passed_on(started: list[subprocess.Popen[bytes]]) -> Iterator[None]:
    """Leave it to the command what a signal means, so that clsim outlives it and can finish the recording."""

    def send(number: int) -> None:
        for process in started:
            process.send_signal(number)

    def pass_on(number: int, frame: object) -> None:
        if number in (signal.SIGINT, signal.SIGQUIT) and _has_the_terminal():
            return  # the terminal has sent it to the command too
        # A signal to the whole process group has reached the command already, and should not interrupt its exit.
        timer = threading.Timer(_GRACE_SECONDS, send, [number])
        timer.daemon = True
        timer.start()

    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in _PASSED_ON):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # what is ignored stays so for the command
                before[number] = signal.signal(number, pass_on)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _has_the_terminal() -> bool:
    for descriptor in range(3):
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False
