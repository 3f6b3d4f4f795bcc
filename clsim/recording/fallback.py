"""Running a command as another device, and again under the real vendor's name if that vendor's path cannot run."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from clsim.model.device import Device
from clsim.readers.recording.container import RecordingFile, open_recording
from clsim.recording.disguise import IDENTIFYING, disguise, has_identity
from clsim.recording.findings import is_fault, kernels_out_of_step, running_kernel
from clsim.recording.output import start_again


class Outcome(NamedTuple):
    """The run that is kept."""

    status: int
    lacks: list[str]
    notes: list[str]


def run_as(device: Device | None, run: Callable[[dict[str, str]], int], path: Path, scratch: Path) -> Outcome:
    """`run` runs the command with further variables, which records into `path`, and gives its status."""
    start = None
    with contextlib.suppress(OSError):  # Only a file can be read twice.
        start = os.lseek(0, 0, os.SEEK_CUR)
    status = run(disguise(device) if device else {})
    if device is None or not has_identity(device) or not (failure := _failure(open_recording(path), status)):
        return Outcome(status, [], [])

    first = shutil.move(path, scratch / "first")
    start_again(path)
    if start is not None:
        os.lseek(0, start, os.SEEK_SET)
    second_status = run(disguise(device, identity=False))
    told = f"Shown as {device.name}, {failure}. The program was run again under the real vendor's name"
    if _failure(open_recording(path), second_status) != failure and (status or not second_status):
        return Outcome(second_status, [f"{told}, so its launches may differ from those on that device."], [])
    shutil.move(first, path)
    return Outcome(status, [], [f"{told}, which did not help. The first run is kept."])


def _failure(file: RecordingFile, status: int) -> str:
    """A clause on what went wrong in a run, if the vendor that it was shown may be to blame."""
    if not any(note["query"] in IDENTIFYING for note in file.notes("asked")):
        return ""
    if failed := file.notes("failed_build"):
        return f"a kernel did not build ({failed[0]['reason']})"
    if is_fault(status) and (kernel := running_kernel(file)):
        return f"the kernel {kernel} crashed"
    if kernels := kernels_out_of_step(file):
        return f"the kernel {kernels[0]} needed warps that a CPU cannot run in step"
    return "no device was accepted" if status > 0 and not file.notes("queue") else ""
