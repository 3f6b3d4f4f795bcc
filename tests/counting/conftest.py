"""Recordings with counts, each made once."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def record_program(enqueue_device, tmp_path_factory):
    """Run `clsim record` with these options on a Python program, and return the recording and the process."""
    if importlib.util.find_spec("llvmlite") is None:
        (pytest.fail if os.environ.get("CLSIM_REQUIRE_RUNTIME") == "1" else pytest.skip)("needs the extra 'count'")

    def record(options, *program):
        path = tmp_path_factory.mktemp("counted") / "work.rec"
        command = [sys.executable, "-m", "clsim", "record", *options.split(), "-o", path, "--", sys.executable]
        return path, subprocess.run([*command, *program], capture_output=True, text=True, timeout=300)

    return record


@pytest.fixture(scope="session")
def known(record_program):
    """The counts of known.py."""
    path, process = record_program(
        "--count --as nvidia-h200-opencl --also-for amd-mi50 --keep-source", HERE / "known.py"
    )
    assert process.returncode == 0, process.stderr
    return path
