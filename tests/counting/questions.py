"""A program to ask questions of."""

import numpy as np
import pyopencl as cl

SOURCE = """void leaf(global float* a) { for (int k = 0; k < 100; k++) a[get_global_id(0)] += sin(a[k]); }
kernel void split(global float* a, global ulong* pair, int depth) {
  if (get_local_id(0)) return;
  queue_t queue = get_default_queue();
  clk_event_t done;
  if (depth < 2) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(128, 64), ^{ split(a, pair, depth + 1); });
  } else if (atomic_inc((global int*)pair) == 3) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(256, 128), 0, NULL, &done, ^{ leaf(a); });
    capture_event_profiling_info(done, CLK_PROFILING_COMMAND_EXEC_TIME, pair + 1);
    release_event(done);
  } else {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(192, 64), ^{ leaf(a); });
  }
}
kernel void add(global float4* a, global const float4* b) { a[get_global_id(0)] += b[get_global_id(0)]; }
kernel void product(global float* a, global const float* b, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += b[y * n + k] * b[k * n + x];
  a[y * n + x] = sum;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
bits = cl.command_queue_properties
on_device = bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE | bits.PROFILING_ENABLE
device_queue = cl.CommandQueue(
    context, properties=[cl.queue_properties.PROPERTIES, on_device, cl.queue_properties.SIZE, 128 * 1024]
)
kernels = {each.function_name: each for each in cl.Program(context, SOURCE).build("-cl-std=CL2.0").all_kernels()}
a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(2**21, np.float32)) for _ in "ab")
kernels["split"](queue, (128,), (64,), a, b, np.int32(0))
kernels["product"](queue, (64, 64), (16, 16), a, b, np.int32(64))
for _ in range(2):
    kernels["add"](queue, (2**19,), (256,), a, b)
queue.finish()
