base: architectures/intel-xe2
description: Intel Xe-HPC
matches: ['GPU Max', '0x0bd\w']

pipelines:
  clock: 1.6e9
  double: pipelines.float
  double_divide: pipelines.issue / 29
  double_function: pipelines.issue / 74
rates:
  bytes_per_device: 15 * compute_units * pipelines.clock
memory:
  unit_cache_size: 384KiB
  cache_size: 2MiB * compute_units
  cache_latency: 450 / pipelines.clock * 1s
  read_efficiency: 0.65
transfers: {pinned_bytes_per_second: 5e10}
