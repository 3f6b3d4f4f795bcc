base: architectures/nvidia-ada
description: NVIDIA Blackwell, compute capability 12
matches: ['sm_12\d']

pipelines: {integer: 4}
rates:
  bytes_per_device: 5 * compute_units * pipelines.clock
memory:
  cache_latency: 350 / pipelines.clock * 1s
  cache_bytes: 20 * compute_units * pipelines.clock
transfers: {pinned_bytes_per_second: 5.5e10}
driver:
  info: {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: 12, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: 0}
