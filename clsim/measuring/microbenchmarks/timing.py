"""Running the microbenchmarks on an OpenCL device."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from clsim import runtimes
from clsim.measuring.microbenchmarks.cases import BUFFER, Case
from clsim.model.counted_work import Geometry

_SOURCES = ("kernels.cl", "constants.cl")
_RUNS = 5
_IMAGE_SIDE = 2048
#: A kernel of about a millisecond goes first, so that the timed ones are all queued before any of them starts.
_GATE = Case("loop", 1, 1, 100_000)


def time_cases(
    device: runtimes.OpenCLDevice, cases: list[Case], geometry: Geometry, tell: Callable[[str], None]
) -> dict[Case, int]:
    """The median END-START of each case in ns, when it runs straight after a launch of itself.

    A case is left out if the device lacks what it needs: doubles, images, or so large a work-group.
    """
    cl = runtimes.opencl()
    context = cl.Context([device.handle])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    tell("compiling the microbenchmarks")
    options = [f"-DWARP={geometry.warp_size}", f"-DBANKS={geometry.banks}"]
    programs = [
        runtimes.build(context, Path(__file__).with_name(name).read_text("utf-8"), options) for name in _SOURCES
    ]
    kernels = {kernel.function_name: kernel for program in programs for kernel in program.all_kernels()}
    buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, size) for size in (BUFFER, BUFFER, 2**15)]
    for buffer in buffers:
        cl.enqueue_fill_buffer(queue, buffer, np.uint32(0), 0, buffer.size)
    image = _blank_image(queue) if "image_copy" in kernels else None

    def launch(case: Case, times: int) -> list[Any]:
        kernel = kernels[case.kernel]
        arguments = [*buffers, *np.array([case.rounds, case.a, case.b, 0], np.uint32), image]
        kernel.set_args(*arguments[: kernel.num_args])
        sizes = (case.groups * case.items,), (case.items,)
        return [cl.enqueue_nd_range_kernel(queue, kernel, *sizes) for _ in range(times)]

    times = {}
    for number, case in enumerate(cases):
        tell(f"microbenchmark {number + 1} of {len(cases)}: {case.kernel}")
        if case.kernel not in kernels:
            continue
        launch(_GATE, 1)
        try:  # Some drivers run larger groups than they report, so only a launch tells.
            events = launch(case, _RUNS + 1)[1:]
        except cl.Error as error:
            codes = cl.status_code
            if error.code not in (codes.INVALID_WORK_GROUP_SIZE, codes.INVALID_WORK_ITEM_SIZE, codes.OUT_OF_RESOURCES):
                raise
            continue
        queue.finish()
        times[case] = statistics.median_low(event.profile.end - event.profile.start for event in events)
    return times


def _blank_image(queue: Any) -> Any:
    cl = runtimes.opencl()
    size = _IMAGE_SIDE, _IMAGE_SIDE
    floats = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    image = cl.create_image(queue.context, cl.mem_flags.READ_WRITE, floats, shape=size)
    cl.enqueue_copy(queue, image, np.zeros(size, np.float32), origin=(0, 0), region=size)
    return image
