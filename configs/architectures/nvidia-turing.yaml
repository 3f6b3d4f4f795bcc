base: architectures/nvidia-volta
description: NVIDIA Turing, compute capability 7.5
matches: [sm_75]

per_compute_unit:
  work_groups: 16
  work_items: 1024
  local_memory: 64KiB
  carve_outs: [32KiB, 64KiB]
# It has half of Volta's load/store units, and its L1 and local memory give 64 bytes a cycle.
pipelines: {double: 0.0625, passes: 0.5, accesses: 0.5}
stalls: {double: 46, local: 22, load: 32}
rates:
  bytes_per_device: 5.5 * compute_units * pipelines.clock
memory:
  unit_cache_size: 52KiB
  cache_bytes: 18 * compute_units * pipelines.clock
driver:
  info: {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: 7, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: 5}

sources:
  published:
    NVIDIA's cuda_occupancy.h: [per_compute_unit.work_groups, per_compute_unit.local_memory, per_compute_unit.carve_outs]
    clpeak's results: [pipelines.float, pipelines.multiply, pipelines.double]
