"""One sentence on what a recording holds, for the user who has just made it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.count_summary import describe_counts
from clsim.readers.recording.rows import CALL, SHAPE
from clsim.readers.recording.trees import count_children
from clsim.trace.calls import Kind

_NO_COMMAND = "The command used OpenCL but enqueued no command, so nothing was written."
_NO_CALL = (
    "The command made no OpenCL call that clsim could see, so nothing was written. If it does use OpenCL, it must "
    "call it through an ICD loader that loads layers, such as ocl-icd 2.3 or PyOpenCL's (`pip install pyopencl`), "
    "not through an older one that is built into it, and its environment must keep OPENCL_LAYERS and CLSIM_RECORDING."
)


def summarise(file: RecordingFile) -> tuple[str, bool]:
    """A sentence on what a recording holds, and whether it holds any command."""
    if not file.processes:
        return _NO_CALL, False
    calls = file.table("calls", CALL)
    kinds = np.bincount(calls["kind"][calls["result"] == 0], minlength=max(Kind))
    kernels = int(kinds[Kind.KERNEL])
    others = int(kinds[: Kind.CREATE_USER_EVENT].sum()) - kernels
    if not kernels + others and file.notes("counted") and not file.notes("shown_as"):
        return _NO_COMMAND + " It sees only a CPU, so if it looks for a GPU, add --as nvidia-h200-opencl.", False
    if kernels and file.notes("counted"):
        return describe_counts(file, kernels - _empty_launches(file, calls)), True
    if not kernels + others:
        return _NO_COMMAND, False
    devices = ", ".join(dict.fromkeys(note["name"].strip() for note in file.notes("device")))
    buffers = int(kinds[Kind.COMMAND_BUFFER])
    among = f" ({buffers:,} of them command buffers)" if buffers else ""
    launches = f"{kernels:,} kernel launch{'es' * (kernels != 1)}"
    sentence = f"Recorded {launches} and {others:,} other command{'s' * (others != 1)}{among} on {devices}."
    children, failed = count_children(file)
    if children or failed:
        sentence += f" Its kernels enqueued {children:,} more" + f", and {failed:,} call(s) FAILED" * bool(failed) + "."
    return sentence, True


def _empty_launches(file: RecordingFile, calls: NDArray[Any]) -> int:
    """How many launches had a global size of 0, and so no work to count."""
    shapes = file.table("shapes", SHAPE)
    is_empty = np.count_nonzero(shapes["global_size"], axis=1) < shapes["dimensions"]
    launched = calls["detail"][(calls["kind"] == Kind.KERNEL) & (calls["result"] == 0)]
    return int(np.isin(launched, shapes["id"][is_empty]).sum())
