"""Programs with a problem size.

python programs.py NAME N     two runs, each after the kernel `next_run`
python programs.py --measure  on a GPU: a row for each program and size, with the median of 5 sums of END-START
"""

import statistics
import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void next_run() {}
kernel void add(global const float* a, global float* b) { b[get_global_id(0)] += 2 * a[get_global_id(0)]; }
kernel void product(global const float* a, global const float* b, global float* c, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}
kernel void tiled(global const float* a, global const float* b, global float* c, int n) {
  local float p[16][16], q[16][16];
  int x = get_global_id(0), y = get_global_id(1), i = get_local_id(0), j = get_local_id(1);
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    p[j][i] = a[y * n + t + i];
    q[j][i] = b[(t + j) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += p[j][k] * q[k][i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[y * n + x] = sum;
}
kernel void heat(global const float* a, global float* b, int n) {
  int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  if (x && y && x < n - 1 && y < n - 1) b[at] = 0.25f * (a[at - 1] + a[at + 1] + a[at - n] + a[at + n]);
}
kernel void transpose(global const float* a, global float* b, int n) {
  b[get_global_id(0) * n + get_global_id(1)] = a[get_global_id(1) * n + get_global_id(0)];
}
kernel void eliminate(global float* a, int n, int pivot) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x > pivot && y > pivot) a[y * n + x] -= a[y * n + pivot] * a[pivot * n + x] / (a[pivot * n + pivot] + n);
}
kernel void reduce(global const float* a, global float* b) {
  local float sums[128];
  int i = get_local_id(0);
  sums[i] = a[get_global_id(0)] + a[get_global_id(0) + get_global_size(0)];
  for (int half_way = 64; half_way; half_way /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < half_way) sums[i] += sums[i + half_way];
  }
  if (!i) b[get_group_id(0)] = sums[0];
}
kernel void bitonic(global float* a, int stage, int step) {
  int i = get_global_id(0), low = i / step * 2 * step + i % step;
  float p = a[low], q = a[low + step];
  bool rises = !(low & stage);
  a[low] = rises ? min(p, q) : max(p, q);
  a[low + step] = rises ? max(p, q) : min(p, q);
}
kernel void butterfly(global const float2* a, global float2* b, int span) {
  int i = get_global_id(0), k = i & (span - 1), to = 2 * i - k;
  float c = native_cos(-M_PI_F * k / span), s = native_sin(-M_PI_F * k / span);
  float2 p = a[i], q = a[i + get_global_size(0)];
  q = (float2)(q.x * c - q.y * s, q.x * s + q.y * c);
  b[to] = (p + q) / 2;
  b[to + span] = (p - q) / 2;
}
kernel void gravity(global const float4* a, global float4* b, int n) {
  float4 own = a[get_global_id(0)], force = 0;
  for (int k = 0; k < n; k++) {
    float4 d = a[k] - own;
    float r = native_rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
    force += d * (r * r * r);
  }
  b[get_global_id(0)] = force;
}
kernel void gather(global const float* a, global float* b, uint n) {
  b[get_global_id(0)] = a[(uint)(a[get_global_id(0)] * n) % n];
}
kernel void rows(global const float* a, global const float* x, global float* y, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[get_global_id(0) * n + k] * x[k];
  y[get_global_id(0)] = sum;
}
kernel void escape(global float* a, int n) {
  float x = 0, y = 0, cx = 2.5f * get_global_id(0) / n - 2, cy = 2.5f * get_global_id(1) / n - 1.25f;
  int k = 0;
  for (; k < 256 && x * x + y * y < 4; k++) { float t = x * x - y * y + cx; y = 2 * x * y + cy; x = t; }
  a[get_global_id(1) * n + get_global_id(0)] = k;
}
"""
#: For each program: its floats in each of three buffers, the sizes to count, and those to predict.
PROGRAMS = {
    "add": (lambda n: n, [2**18, 2**19, 2**20], [2**23, 2**25, 2**26]),
    "product": (lambda n: n * n, [128, 256, 512], [1536, 2048]),
    "tiled": (lambda n: n * n, [128, 256, 512], [1536, 2048]),
    "heat": (lambda n: n * n, [256, 512, 1024], [5632, 8192]),
    "transpose": (lambda n: n * n, [256, 512, 1024], [5632, 8192]),
    "eliminate": (lambda n: n * n, [128, 256, 512], [1536, 2048]),
    "reduce": (lambda n: n, [2**18, 2**19, 2**20], [2**25, 2**26]),
    "bitonic": (lambda n: n, [2**16, 2**17, 2**18], [2**22, 2**23]),
    "butterfly": (lambda n: 2 * n, [2**16, 2**17, 2**18], [2**23, 2**24]),
    "gravity": (lambda n: 4 * n, [2048, 4096, 8192], [49152, 65536]),
    "gather": (lambda n: n, [2**18, 2**19, 2**20], [2**25, 2**26]),
    "rows": (lambda n: n * n, [512, 1024, 2048], [11264, 16384]),
    "escape": (lambda n: n * n, [256, 512, 1024], [5632, 8192]),
}


def launches(name, n, a, b, c):
    """Each launch of one run: its kernel, global size, local size and arguments."""
    square = (n, n), (16, 16)
    match name:
        case "add":
            yield name, (n,), (256,), a, b
        case "product" | "tiled":
            yield name, *square, a, b, c, n
        case "heat":
            for step in range(10):
                yield name, *square, *((b, a) if step % 2 else (a, b)), n
        case "transpose":
            yield name, *square, a, b, n
        case "eliminate":
            for pivot in range(n - 1):
                yield name, *square, a, n, pivot
        case "reduce":
            while n >= 256:
                yield name, (n // 2,), (128,), a, b
                n, a, b = n // 256, b, c
        case "bitonic":
            for stage in range(1, n.bit_length()):
                for step in reversed(range(stage)):
                    yield name, (n // 2,), (256,), a, 1 << stage, 1 << step
        case "butterfly":
            for stage in range(n.bit_length() - 1):
                yield name, (n // 2,), (256,), *((b, a) if stage % 2 else (a, b)), 1 << stage
        case "gravity" | "gather":
            yield name, (n,), (256,), a, b, n
        case "rows":
            yield name, (n,), (64,), a, b, c, n
        case "escape":
            yield name, *square, a, n


def runs(name, n, count):
    """The sum of END-START in each run."""
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    kernels = {each.function_name: each for each in cl.Program(context, SOURCE).build().all_kernels()}
    data = np.random.default_rng(1).random(PROGRAMS[name][0](n), np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, data.nbytes) for _ in range(3)]
    for buffer in buffers:
        cl.enqueue_copy(queue, buffer, data)
    for _ in range(count):
        kernels["next_run"](queue, (1,), (1,))
        events = [
            kernels[kernel](queue, whole, group, *(np.int32(each) if type(each) is int else each for each in arguments))
            for kernel, whole, group, *arguments in launches(name, n, *buffers)
        ]
        queue.finish()
        yield sum(event.profile.end - event.profile.start for event in events)


if __name__ == "__main__":
    if sys.argv[1] == "--measure":
        print("program,n,ns")
        for name, (_, counted, predicted) in PROGRAMS.items():
            for n in (counted[-1], *predicted):
                print(name, n, statistics.median(list(runs(name, n, 7))[2:]), sep=",", flush=True)
    else:
        print(*runs(sys.argv[1], int(sys.argv[2]), 2))
