base: architectures/nvidia-ampere
description: NVIDIA Ada, compute capability 8.9
matches: [sm_89]

per_compute_unit: {work_groups: 24}
rates:
  bytes_per_device: 3.5 * compute_units * pipelines.clock
memory:
  cache_size: 640KiB * compute_units
  cache_latency: 275 / pipelines.clock * 1s
  cache_bytes: 15 * compute_units * pipelines.clock
driver:
  info: {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: 8, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: 9}
