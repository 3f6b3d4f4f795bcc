"""Measuring the driver's keys on a real device, and keeping the times that they come from."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from clsim import runtimes
from clsim.errors import InputError
from clsim.files.output import write_csv
from clsim.measuring.driver.keys import driver_keys
from clsim.measuring.driver.timing import time_driver
from clsim.measuring.hardware import Hardware
from clsim.model.device import Device


def measure_driver_keys(hardware: Hardware, device: Device, kept: Path, tell: Callable[[str], None]) -> Device:
    """Time the patterns, write their times to the CSV `kept`, and give `device` with their keys."""
    try:
        times = time_driver(runtimes.pick_device(hardware.number), tell)
    except runtimes.opencl().Error as error:
        raise InputError(f"the runtime gave an error: {error}") from None
    write_csv(kept, ["pattern", "time_ns"], times.items())
    return device.marked(driver_keys(times, device), "measured")
