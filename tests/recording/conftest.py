"""Real programs to record."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from clsim.runtimes import runtime_environment

PROGRAMS = Path(__file__).with_name("programs")


def needs(what):
    """Skip the test, or fail it where everything should be there."""
    if os.environ.get("CLSIM_REQUIRE_RUNTIME") == "1":
        pytest.fail(f"needs {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def compiled(name, folder):
    program = folder / name
    try:
        subprocess.run(["cc", "-o", program, PROGRAMS / f"{name}.c", "-lOpenCL", "-pthread"], check=True)
    except (OSError, subprocess.CalledProcessError):
        needs("a C compiler and OpenCL's headers, as from `apt install gcc ocl-icd-opencl-dev`")
    return str(program)


@pytest.fixture(scope="session")
def host_program(tmp_path_factory, enqueue_device):
    return compiled("host", tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def completeness_program(tmp_path_factory, enqueue_device):
    return compiled("completeness", tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def plain_environment(tmp_path_factory):
    """The variables with which a program finds the runtimes that it finds under `clsim record`."""
    return os.environ | runtime_environment(tmp_path_factory.mktemp("runtimes"), os.environ)


@pytest.fixture
def record_command(tmp_path):
    """`clsim record` for a command, writing `run.rec` in the test's folder."""
    return lambda *command: [sys.executable, "-m", "clsim", "record", "-o", str(tmp_path / "run.rec"), "--", *command]
