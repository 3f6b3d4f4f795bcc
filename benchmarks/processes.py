"""Timing whole processes."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def python(*arguments: object) -> Timing:
    """The wall time, peak memory and output of this interpreter, run with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=output, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
        return Timing(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), output.read())


def compile_clsim() -> None:
    """As an install does. Without bytecode, each process would be timed compiling the source."""
    python("-c", "import clsim, compileall; compileall.compile_dir(clsim.__path__[0])")


def clsim(*arguments: object) -> Timing:
    return python("-m", "clsim", *arguments)
