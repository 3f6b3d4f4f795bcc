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
kernel void maths(global float* a, global int* at) { a[ID] = sqrt(a[ID]) + at[ID] / (at[ID + 1] + 1); }
kernel void fused(global float* a, global float* b) {
  float product = a[ID] * b[ID];
  b[ID] = product + 3;
}
kernel void moves(global int* a, global int* b) { if (a[ID]) *b = 1; }
#define ROWS(name, bytes) kernel void name(global float* a, global float* b) { \\
  local float tile[256] __attribute__((aligned(bytes))); \\
  tile[get_local_id(0)] = a[ID]; \\
  barrier(CLK_LOCAL_MEM_FENCE); \\
  local float* row = tile + 4 * get_local_id(0); \\
  b[ID] = row[0] + row[1] + row[2] + row[3]; }
ROWS(rows_of_four, 16)
ROWS(unaligned_rows, 4)
kernel void every_other(global int* a, global int* b) {
  for (uint step = 1; step < get_local_size(0); step *= 2) if ((uint)ID % (2 * step) == 0) b[ID] += a[step];
}
#define SUM(name, index) kernel void name(global float* a, global float* b) { \\
  float sum = 0; \\
  for (int k = 0, n = get_local_size(0), id = ID; k < n; k++) sum += a[index]; \\
  b[ID] = sum; }
SUM(down_a_column, k * n + id)
SUM(along_a_row, id + k)
kernel void window(global float* a, global float* b) {
  float sums[4] = {0};
  for (int k = 0; k < 64; k++)
    for (int each = 0; each < 4; each++) sums[each] = sums[each] * 0.5f + a[4 * (int)ID + each + k];
  vstore4(vload4(0, sums), ID, b);
}
kernel void quotients(global int* a, global int* b) {
  int sum = 0, turns = 64 + a[0], divisor = a[ID] - 3;
  for (int k = 0; k < turns; k++) sum += k / divisor;
  b[ID] = sum;
}
kernel void guarded_atomic(global int* a, global int* b) { if (!a[ID]) atomic_inc(b + ID); }
kernel void even_banks(global float* a, global float* b) {
  local float tile[128];
  tile[2 * get_local_id(0)] = a[ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  b[ID] = tile[2 * (63 - get_local_id(0))];
}
kernel void lane_order(global float4* a, global float* b) {
  float4 four = a[ID % 8 * 8];
  b[ID] = four.x + four.y + four.z + four.w;
}
kernel void two_passes(global float* a, global float* b) {
  float sum = 0;
  for (int pass = 1; pass < 3 + (int)a[0]; pass++)
    for (int row = 0; row < 32 + (int)a[0]; row++) sum += pass * a[row * get_global_size(0) + ID];
  b[ID] = sum;
}
kernel void sums(global float* a, global float* b) {
  float sums[48] = {0};
  for (int row = 0; row < 4 + (int)a[0]; row++)
    for (int k = 0; k < 48; k++) sums[k] += a[row * 64 + ID] * k;
  for (int k = 0; k < 48; k++) b[64 * k + ID] = sums[k];
}
kernel void same_bin(global int* a, global int* b) { atomic_inc(b + a[ID]); }
kernel void retries(global int* a, volatile global int* b) {
  for (int seen = b[ID % 64], old; (old = atomic_cmpxchg(b + ID % 64, seen, seen + 1)) != seen;) seen = old;
}
kernel void one_flag(global int* a, global int* b) { if (!a[ID]) *b = 1; }
kernel void spreads(global int* a, global int* next) { if (a[next[ID]] > 5) a[ID] = 6; }
kernel void turn(global float* a, global float* b) {
  float cosine, sine = sincos(a[ID], &cosine);
  b[ID] = sine * cosine;
}
kernel void second_result(global float4* a, global float4* b) { fract(a[ID], b + ID); }
kernel void phases(global float* a, global int* b) {
  float x = ID;
  for (int k = 0; k < 9000 + (int)a[0]; k++) x = x * 0.5f + a[(ID + k) & 1023];
  for (int k = 0; k < 50 + (int)a[0]; k++) atomic_add(b + (int)a[ID], k);
  b[ID + 1] = x;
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
    *((name, 1 << 12, 64) for name in ("maths", "fused", "moves", "rows_of_four", "even_banks", "lane_order")),
    *((name, 1 << 12, 64) for name in ("two_passes", "same_bin", "retries", "one_flag", "spreads", "second_result")),
    *((name, 64, 64) for name in ("sums", "unaligned_rows", "every_other", "down_a_column", "along_a_row")),
    *((name, 64, 64) for name in ("turn", "window", "quotients", "guarded_atomic")),
    ("phases", 256, 256),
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
