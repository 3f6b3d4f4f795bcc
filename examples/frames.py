"""An ordinary PyOpenCL program: for each of two frames it uploads an image, transposes it and reads it back."""

import numpy as np
import pyopencl as cl

SIDE = 1024
SOURCE = """kernel void transpose(global const float* in, global float* out, int side) {
  int x = get_global_id(0), y = get_global_id(1);
  out[x * side + y] = in[y * side + x];
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
transpose = cl.Program(context, SOURCE).build().transpose
frame = np.ones((SIDE, SIDE), np.float32)
before, after = (cl.Buffer(context, cl.mem_flags.READ_WRITE, frame.nbytes) for _ in range(2))
for _ in range(2):
    cl.enqueue_copy(queue, before, frame, is_blocking=False)
    transpose(queue, (SIDE, SIDE), (32, 8), before, after, np.int32(SIDE))
    cl.enqueue_copy(queue, frame, after)
