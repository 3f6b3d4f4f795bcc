"""A program with a size: `python sized.py N`. With a second argument, one kernel's work jumps from that size on."""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void rows(global const float* a, global float* b, int n, int length) {
  float sum = 0;
  for (int k = 0; k < length; k++) sum += a[k % n * n + get_global_id(0)];
  b[get_global_id(0)] = sum;
}
kernel void shrink(global float* a) { a[get_global_id(0)] += 1; }
kernel void halve(global float* a) { a[get_global_id(0)] += a[get_global_id(0) + get_global_size(0)]; }
"""

n, *jump = map(int, sys.argv[1:])
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernels = {each.function_name: each for each in cl.Program(context, SOURCE).build().all_kernels()}
matrix, vector = np.ones(n * n, np.float32), np.ones(n, np.float32)
a, b = (cl.Buffer(context, cl.mem_flags.READ_WRITE, each.nbytes) for each in (matrix, vector))
cl.enqueue_copy(queue, a, matrix)
cl.enqueue_copy(queue, b, vector)
kernels["rows"](queue, (n,), (32,), a, b, np.int32(n), np.int32(50 * n if jump and n >= jump[0] else n))
for left in range(n, 0, -1):
    kernels["shrink"](queue, (n * left,), (32,), a).wait()
left = n * n
while (left := left // 2) >= 32:
    kernels["halve"](queue, (left,), (32,), a)
cl.enqueue_copy(queue, vector, b)
