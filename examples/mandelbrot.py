"""An ordinary PyOpenCL program, which knows nothing of clsim. It draws the Mandelbrot set twice."""

import argparse
from pathlib import Path

import numpy as np
import pyopencl as cl

SIZE = 1024
TILES = 8
GROUP = 32

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--leaf", type=int, default=32, help="tiles of this width are not cut further")
parser.add_argument("--rows", type=int, default=8, help="rows of 16 pixels in each work-group of a leaf")
options = parser.parse_args()

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
bits = cl.command_queue_properties
on_device = bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE
device_queue = cl.CommandQueue(context, properties=on_device)
source = Path(__file__).with_suffix(".cl").read_text()
mandelbrot = cl.Program(context, source).build(f"-cl-std=CL2.0 -DLEAF={options.leaf} -DROWS={options.rows}").mandelbrot

image = np.zeros((SIZE, SIZE), np.int32)
buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, image.nbytes)
for _ in range(2):
    mandelbrot(queue, (TILES * GROUP, TILES), (GROUP, 1), buffer, np.int32(SIZE))
    cl.enqueue_copy(queue, image, buffer)
print("checksum", image.sum())
