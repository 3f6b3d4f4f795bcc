"""Ordinary PyOpenCL programs with many launches: python launches.py many|shrinking|elimination N"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void add(global float *a) { a[get_global_id(0)] += 1; }
kernel void eliminate(global float *a, int n, int pivot) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x > pivot && y > pivot) a[y * n + x] -= a[y * n + pivot] * a[pivot * n + x] / (a[pivot * n + pivot] + n);
}
"""
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()


def ones(count: int) -> cl.Buffer:
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(context, flags, hostbuf=np.ones(count, np.float32))


def many(n: int) -> None:
    """Equal launches of one work-group."""
    kernel, data = program.add, ones(64)
    kernel.set_args(data)
    for launch in range(n):
        cl.enqueue_nd_range_kernel(queue, kernel, (64,), (64,))
        if launch % 1000 == 999:
            queue.finish()


def shrinking(n: int) -> None:
    """Each launch is smaller than the last."""
    kernel, data = program.add, ones(32 * n)
    for groups in range(n, 0, -1):
        kernel(queue, (32 * groups,), (32,), data)


def elimination(n: int) -> None:
    """Each launch covers the whole matrix, and ever fewer work-groups have work."""
    kernel, data = program.eliminate, ones(n * n)
    for pivot in range(n - 1):
        kernel(queue, (n, n), (16, 16), data, np.int32(n), np.int32(pivot))


{"many": many, "shrinking": shrinking, "elimination": elimination}[sys.argv[1]](int(sys.argv[2]))
queue.finish()
