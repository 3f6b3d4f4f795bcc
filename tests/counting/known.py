"""Kernels whose work can be counted by hand.

python known.py [NAME...]
"""

import sys
import warnings

import numpy as np
import pyopencl as cl

SOURCE = """
#define ID get_global_id(0)
kernel void stream(global float* a, global float* b) { b[ID] = 2 * a[ID] + 1; }
kernel void strided(global float* a, global float* b) { b[ID] = a[32 * ID]; }
kernel void stencil(global float* a, global float* b) { b[ID] = a[ID] + a[ID + 1024] + a[ID + 2048]; }
kernel void gather(global float* a, global int* at) { at[ID] = a[at[ID]]; }
kernel void chase(global int* a, global int* at) { at[ID] = a[a[a[ID] + ID] + ID]; }
kernel void doubles(global double* a, global double* b) { b[ID] = a[ID] * a[ID] + a[ID]; }
kernel void one_counter(global int* a, global int* b) { atomic_max(b, (int)ID); }
kernel void own_counters(global int* a, global int* b) { atomic_inc(b + ID); }
kernel void banks(global float* a, global float* b) {
  local float tile[2048];
  tile[32 * get_local_id(0)] = a[ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  b[ID] = tile[32 * (63 - get_local_id(0)) % 32];
}
float spin(float x, int turns) {
  for (int k = 0; k < turns; k++) x = x * x + 0.25f;
  return x;
}
kernel void diverges(global float* a, global float* b) { b[ID] = spin(a[ID], ID % 32 == 0 ? 1000 : 0); }
kernel void long_loop(global float* a, global float* b) { b[ID] = spin(a[ID], 100000 + (int)a[0]); }
kernel void slow_group(global float* a, global float* b) {
  float x = spin(a[ID], 4 + (int)a[0]);
  for (int k = 0; get_group_id(0) == 77 && k < 5000 + (int)a[0]; k++) x = native_sin(x);
  b[ID] = x;
}
"""
#: Each launch's kernel, work-items and local size.
LAUNCHES = [
    ("stream", 1 << 16, None),
    ("strided", 1 << 12, 64),
    ("stencil", 1 << 16, 256),
    ("gather", 1 << 14, 64),
    ("chase", 1 << 12, 64),
    ("doubles", 1 << 12, 64),
    ("one_counter", 1 << 14, 64),
    ("own_counters", 1 << 14, 64),
    ("banks", 1 << 12, 64),
    ("diverges", 1 << 10, 64),
    ("long_loop", 256, 256),
    ("slow_group", 100 * 64, 64),
    ("stream", 1 << 18, 128),
    ("stream", 1 << 18, 128),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()
    places = np.random.default_rng(1).integers(0, 1 << 20, 1 << 20, np.int32)
    for name, items, group in LAUNCHES:
        if name in (sys.argv[1:] or [name]):
            a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in (places * 0, places))
            cl.Kernel(program, name)(queue, (items,), group and (group,), a, b)
    queue.flush()  # Counting must wait for the kernels that a program leaves running.
    if sys.argv[1:]:
        queue.finish()
