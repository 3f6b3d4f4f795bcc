"""The process in which LLVM runs. A failed assertion in LLVM ends its process, and LLVM's options are global to it."""

from __future__ import annotations

import contextlib
import pickle
import subprocess
import sys
import threading

from clsim.counting.instrument import Instrumented, instrument
from clsim.counting.lowering import UncountableError

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from clsim.counting.worker import serve; serve()"


class Worker:
    """Instruments one program at a time. Its process starts with the first, and again after one that has ended it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def instrument(self, bitcode: bytes, program_id: str, warp_size: int, kernel: str) -> Instrumented:
        """As the function of this name."""
        with self._lock:
            self._process = process = self._process or subprocess.Popen(
                [sys.executable, "-c", _SERVE, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # What Ctrl-C means is for the recorded program to decide.
            )
            assert process.stdin is not None and process.stdout is not None
            try:
                pickle.dump((bitcode, program_id, warp_size, kernel), process.stdin)
                process.stdin.flush()
                answer: Instrumented | str = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.close()
                answer = "LLVM crashed on it"
        if isinstance(answer, str):
            raise UncountableError(answer)
        return answer

    def close(self) -> None:
        if self._process is not None:
            with contextlib.suppress(OSError), self._process as process:
                process.kill()
            self._process = None


def serve() -> None:
    """Answer each program on standard input with its twin, or with the reason why it has none."""
    with contextlib.suppress(EOFError):
        while True:
            arguments = pickle.load(sys.stdin.buffer)
            answer: Instrumented | str
            try:
                answer = instrument(*arguments)
            except UncountableError as error:
                answer = str(error)
            except Exception as error:  # Whatever goes wrong, the program must still run.
                answer = f"clsim failed on it ({error!r:.300})"
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
