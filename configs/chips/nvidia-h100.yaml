base: architectures/nvidia-hopper
description: NVIDIA H100 (80 GB, HBM3)
matches: [H100]

compute_units: 132
rates:
  flops_per_compute_unit: 4.843e11
  flops_per_work_item: 3.591e9
  bytes_per_device: 3.231e12
  bytes_per_work_item: 1.349e8
pipelines:
  clock: 1.98e9
stalls:
  overlap: 2.3
memory:
  unit_cache_size: 200KiB
  l2_slices: 65.3
  flag_stores: 1.796e9
  cache_size: 33965KiB
  scattered_cache_size: 27393KiB
  cache_latency: 159.3ns
  latency: 372.7ns
  atomic_latency: 270.7ns
  cache_bytes: 7.51e12
  cache_requests: 1.273e11
  read_efficiency: 0.9728
  mixed_efficiency: 0.882
  scattered_reads: 3.163e10
  scattered_writes: 1.317e10
  atomic_passes: 1.368e9
driver:
  info:
    CL_DEVICE_NAME: NVIDIA H100 80GB HBM3
    CL_DEVICE_GLOBAL_MEM_SIZE: 80GiB
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: 9
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: 0

sources:
  measured: [rates, memory, pipelines.bytes, stalls.overlap]
  driver: [compute_units, pipelines.clock]
