base: architectures/nvidia-turing
description: NVIDIA Ampere, compute capability 8.6 and 8.7
matches: ['sm_8[67]']
default_for: [NVIDIA]

per_compute_unit:
  work_items: 1536
  local_memory: 100KiB
  local_memory_overhead: 1KiB
  carve_outs: [8KiB, 16KiB, 32KiB, 64KiB, 100KiB]
# The integer lanes do FP32 too. L1 gives 128 bytes a cycle, but takes an instruction only every other cycle.
pipelines: {float: 4, passes: 1, accesses: 0.5}
stalls: {local: 23, load: 33}
memory:
  unit_cache_size: 100KiB
transfers: {pinned_bytes_per_second: 2.5e10}
driver:
  info: {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: 8, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: 6}

sources:
  published:
    NVIDIA's cuda_occupancy.h: [per_compute_unit.work_groups, per_compute_unit.local_memory, per_compute_unit.carve_outs]
    RRZE-HPC's gpu-benches: [pipelines.passes, pipelines.accesses]
