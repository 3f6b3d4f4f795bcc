"""`record`: one run of a command under the loader layer."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.errors import InputError
from clsim.files.output import check_outputs
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike, load_device
from clsim.model.device import Device
from clsim.readers.recording.container import RecordingFile, open_recording
from clsim.readers.recording.summary import summarise
from clsim.recording.build import layer_library
from clsim.recording.children.instrument import children_instrumenter
from clsim.recording.command import how_it_ended, run_command
from clsim.recording.disguise import IDENTIFYING, disguise, has_identity
from clsim.recording.findings import is_fault, running_kernel, tuned_kernels
from clsim.recording.loaders import loader_environment
from clsim.recording.output import close_recording, new_recording, start_again
from clsim.recording.twins import serving_twins
from clsim.runtimes import runtime_environment


class Recorded(NamedTuple):
    """What `record` ran and wrote."""

    status: int  # the command's exit status, or minus the number of the signal that ended it
    path: Path | None  # None if the command gave OpenCL no work, so that nothing was written
    summary: str  # a sentence on what the recording holds, or on why there is none
    notes: list[str]  # what the recording lacks


def record(
    command: Sequence[StrPath],
    output: StrPath,
    *,
    environment: Mapping[str, str] | None = None,
    buffer_bytes: int | None = None,
    rehearse: bool = True,
    count: bool = False,
    as_device: DeviceLike | None = None,
    uncounted: Sequence[str] = (),
    progress: Callable[[str], None] | None = None,
    before_exec: Callable[[], None] | None = None,
) -> Recorded:
    """Run `command`, a program and its arguments, and write what it did with OpenCL to `output`.

    The command shares this process's input and output, and its environment unless `environment` is given. The file
    is readable at every moment, so a crash loses nothing. It is gzipped at the end if its name ends in `.gz`.
    `buffer_bytes` is the first size of the buffers in which kernels record the children that they enqueue. On a
    CPU those are recorded in a rehearsal on copies of the launch's buffers, unless `rehearse` is false.

    With `count`, the command runs on Intel's CPU runtime and the recording holds what its work-groups did, in place of
    times; `progress` is then given a few words now and then. The kernels named in `uncounted` run as they are.
    `before_exec` is called in the command's process, before the program starts.

    With `as_device`, the command is shown that device, so that it chooses the launches that it would choose there. If
    it then takes a path that only that vendor's devices can run, it is run a second time under the real vendor's name.
    """
    if isinstance(command, str | os.PathLike) or not command:
        raise InputError(
            "the command must be a list of a program and its arguments", hint='For example: ["./app", "1"]'
        )
    words = [os.fspath(word) for word in command]
    target = Path(output)
    # An argument that names the output is an input of the command.
    check_outputs([output], [word for word in (shutil.which(words[0]), *words) if word and os.path.isfile(word)])
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="clsim-record-")))
        variables = _with_layer(os.environ if environment is None else environment, folder)
        device = None if as_device is None else load_device(as_device)
        variables["CLSIM_UNCOUNTED"] = " ".join(uncounted)
        if count:
            from clsim.counting.session import Counter, counting_environment

            variables |= counting_environment(folder)
            variables.pop("OCL_ICD_FILENAMES", None)  # It would add other runtimes.
            counter = Counter(progress)
        instrumenter = counter.instrumenter if count else children_instrumenter(buffer_bytes, rehearse)
        variables |= stack.enter_context(serving_twins(instrumenter))
        path = stack.enter_context(new_recording(target, folder))
        variables["CLSIM_RECORDING"] = str(path)

        with counter.watching(path) if count else contextlib.nullcontext():
            status, lacks = _run_as(
                device, lambda shown: run_command(words, variables | shown, before_exec), path, folder
            )

        lacks += _findings(open_recording(path), status, count or device is not None)
        file = close_recording(path, status, lacks)
        summary, has_work = summarise(file)
        if not has_work:
            path.unlink()
        return Recorded(status, target if has_work else None, summary, file.lacks())


def _run_as(
    device: Device | None, run: Callable[[dict[str, str]], int], path: Path, scratch: Path
) -> tuple[int, list[str]]:
    """Run the command as it would run on `device`, as far as it can. Gives its status, and what that lacks."""
    status = run(disguise(device) if device else {})
    if device is None or not has_identity(device) or not (failure := _failure(open_recording(path), status)):
        return status, []
    lack = (
        f"Shown as {device.name}, {failure}. It was run again under the real vendor's name, so its launches may differ "
        "from those on that device."
    )
    first = shutil.move(path, scratch / "first")
    start_again(path)
    second_status = run(disguise(device, identity=False))
    if _failure(open_recording(path), second_status) != failure:
        return second_status, [lack]
    shutil.move(first, path)  # The vendor was not to blame.
    return status, []


def _failure(file: RecordingFile, status: int) -> str:
    """A clause on what went wrong in a run, if the vendor that it was shown may be to blame."""
    if not any(note["query"] in IDENTIFYING for note in file.notes("asked")):
        return ""
    if failed := file.notes("failed_build"):
        return f"one of the program's kernels did not build ({failed[0]['reason']})"
    if is_fault(status) and (kernel := running_kernel(file)):
        return f"the program crashed in its kernel {kernel}"
    return "the program found no device that it accepts" if status > 0 and not file.notes("queue") else ""


def _findings(file: RecordingFile, status: int, stands_in: bool) -> list[str]:
    """Sentences on what the recording lacks, by how the command ended and by what it did."""
    lacks = []
    if status:
        lacks.append(f"The program {how_it_ended(status)}, so the recording may hold only a part of its work.")
    if is_fault(status) and file.notes("counted") and (kernel := running_kernel(file)):
        lacks.append(
            f"It crashed while the kernel {kernel} was being counted. If it runs without clsim, count the rest with "
            f"--uncounted {kernel}."
        )
    if stands_in and (tuned := tuned_kernels(file)):
        lacks.append(
            f"The program seems to tune {', '.join(tuned[:5])} by its own timings, which were not those of the device "
            "to predict. There it would choose other launches. Fix its choices, as by its options, and record again."
        )
    return lacks


def _with_layer(environment: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """The environment in which a command finds every runtime, and calls it through the layer."""
    # The first of the list lies nearest to the driver, so the user's own layers count as part of the program.
    layers = filter(None, [str(layer_library(scratch)), environment.get("OPENCL_LAYERS")])
    return {
        **environment,
        **runtime_environment(scratch, environment),
        **loader_environment(scratch, environment),
        "OPENCL_LAYERS": ":".join(layers),
        "PYOPENCL_NO_CACHE": "1",  # Its cache would hand the runtime binaries, and hide the source.
    }
