base: architectures/nvidia-hopper
description: NVIDIA H200
matches: [H200]

compute_units: 132
rates:
  flops_per_compute_unit: 4.903e11
  flops_per_work_item: 3.711e9
  bytes_per_device: 4.696e12
  bytes_per_work_item: 7.489e7
pipelines:
  clock: 1.98e9
memory:
  unit_cache_size: 207KiB
  cache_size: 37109KiB
  scattered_cache_size: 34014KiB
  cache_latency: 157.1ns
  latency: 358.1ns
  atomic_latency: 272.2ns
  cache_bytes: 8.626e12
  cache_requests: 1.45e11
  read_efficiency: 0.9294
  mixed_efficiency: 0.8251
  scattered_reads: 3.838e10
  scattered_writes: 1.544e10
  atomic_passes: 1.367e9
  l2_slices: 75.86
  flag_stores: 1.999e9

driver:
  info:
    CL_DEVICE_NAME: NVIDIA H200
    CL_DEVICE_GLOBAL_MEM_SIZE: 150109880320
    CL_DEVICE_MAX_MEM_ALLOC_SIZE: 37527470080
    CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: 4325376
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: 9
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: 0

sources:
  measured: [rates, memory, rates.saturation, rates.starvation]
  driver: [compute_units, pipelines.clock, driver]
