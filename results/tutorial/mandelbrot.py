"""An ordinary PyOpenCL program, which knows nothing of clsim. It draws the Mandelbrot set three times."""

from pathlib import Path

import numpy as np
import pyopencl as cl

SIZE = 1024
TILES = 8
GROUP = 32

context = cl.create_some_context(interactive=False)
bits = cl.command_queue_properties
queue = cl.CommandQueue(context, properties=bits.PROFILING_ENABLE)
on_device = bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE
device_queue = cl.CommandQueue(context, properties=on_device)
source = Path(__file__).with_suffix(".cl").read_text()
mandelbrot = cl.Program(context, source).build("-cl-std=CL2.0").mandelbrot

image = np.zeros((SIZE, SIZE), np.int32)
buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, image.nbytes)
for _ in range(3):
    event = mandelbrot(queue, (TILES * GROUP, TILES), (GROUP, 1), buffer, np.int32(SIZE))
    cl.enqueue_copy(queue, image, buffer)
    print(f"COMPLETE-START {(event.profile.complete - event.profile.start) / 1e6:.2f} ms, checksum {image.sum()}")
