"""Timing whole processes."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def python(*arguments: object, site: Path | None = None) -> Timing:
    """The wall time, peak memory and output of this interpreter, run with these arguments.

    With a `site`, it imports clsim from there.
    """
    command = [sys.executable, *(["-P"] if site else []), *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(site)} if site else None
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=output, stderr=errors, env=environment) as process:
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


@functools.cache
def installed() -> Path:
    """A folder that this checkout is installed to as `pip install .` does it, with the engine compiled."""
    site = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, site)
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, Path(__file__).parents[1]]
    subprocess.run(command, check=True, env=os.environ | {"CLSIM_COMPILE": "1"})
    return site


def clsim(*arguments: object, site: Path | None = None) -> Timing:
    return python("-m", "clsim", *arguments, site=site)
