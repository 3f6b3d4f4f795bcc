"""Fixtures for every test."""

import os

import pytest

from clsim.errors import InputError


@pytest.fixture(scope="session")
def enqueue_device():
    """A real OpenCL device with device-side enqueue.

    Where there is none the test is skipped, or fails if CLSIM_REQUIRE_RUNTIME=1.
    """
    from clsim.runtimes import pick_device

    try:
        return pick_device(device_enqueue=True)
    except InputError as error:
        reason = f"needs a real OpenCL runtime: {error.message}. {error.hint}"
    if os.environ.get("CLSIM_REQUIRE_RUNTIME") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
