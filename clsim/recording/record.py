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
from clsim.model.counted_work import Geometry
from clsim.readers.recording.container import open_recording
from clsim.readers.recording.summary import summarise
from clsim.recording.build import layer_library
from clsim.recording.children.instrument import children_instrumenter
from clsim.recording.command import run_command
from clsim.recording.fallback import run_as
from clsim.recording.findings import findings
from clsim.recording.loaders import loader_environment
from clsim.recording.output import close_recording, new_recording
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
    also_for: Sequence[DeviceLike] = (),
    keep_source: bool = False,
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
    The counts are for the warps, sectors, lines and banks of `as_device`, and of each device in `also_for`. With
    `keep_source` the recording holds the kernels' source, for `explain` to show.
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

            geometry = device.geometry if device else Geometry()
            variables |= counting_environment(folder, [geometry, *(load_device(each).geometry for each in also_for)])
            variables.pop("OCL_ICD_FILENAMES", None)  # It would add other runtimes.
            counter = Counter(progress, geometry.warp_size, keep_source)
        instrumenter = counter.instrumenter if count else children_instrumenter(buffer_bytes, rehearse)
        variables |= stack.enter_context(serving_twins(instrumenter))
        path = stack.enter_context(new_recording(target, folder))
        variables["CLSIM_RECORDING"] = str(path)

        with counter.watching(path) if count else contextlib.nullcontext():
            outcome = run_as(device, lambda shown: run_command(words, variables | shown, before_exec), path, folder)

        lacks = findings(open_recording(path), outcome.status, stands_in=count or device is not None)
        file = close_recording(path, outcome.status, outcome.lacks + lacks)
        summary, has_work = summarise(file)
        if not has_work:
            path.unlink()
        return Recorded(outcome.status, target if has_work else None, summary, file.lacks() + outcome.notes)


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
