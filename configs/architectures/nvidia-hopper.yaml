# The H200's figures. The H100's microbenchmarks agree with them within 1%, except where its own file says otherwise.
description: NVIDIA Hopper, compute capability 9.0
matches: [sm_90]
runtimes: {opencl: nvidia-opencl, cuda: nvidia-cuda}
measured_on: [nvidia-h100, nvidia-h200]

max_work_group_size: 1024
per_compute_unit:
  work_groups: 32
  work_items: 2048
  warp_size: 32
  local_memory: 228KiB
  local_memory_overhead: 1KiB
  carve_outs: [8KiB, 16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  registers: 65536
  default_registers: 16
  default_registers_reading: 42
pipelines:
  clock: 1.98e9
  issue: 3.976
  logic: 1.978
  multiply: 1.99
  double: 1.818
  special: 0.4963
  divide: 0.4919
  sqrt: 0.5543
  exp: 0.4231
  log: 0.1414
  sin: 0.1361
  pow: 0.03753
  function: 0.1248
  integer_divide: 0.1227
  double_divide: 0.1375
  double_function: 0.05364
  passes: 0.9983
  constant_passes: 0.4991
  constant_misses: 0.0453
  image_passes: 0.2478
  barriers: 0.4753
  requests: 0.999
  bytes: 49.7
  work_groups: 0.8439
stalls:
  issue: 1.26
  arithmetic: 4.254
  double: 8.144
  branch: 19.64
  call: 16.61
  divide: 36.34
  sqrt: 34.77
  exp: 34.93
  log: 83.18
  sin: 170.8
  pow: 349.7
  function: 112.4
  integer_divide: 130.8
  double_divide: 123.5
  double_function: 278.4
  local: 24.86
  load: 32.24
  image: 127.8
  extra_pass: 1.948
  barrier: 17.23
  work_group: 354.7
  overlap: 2.25

# For a chip that gives only its compute units, clock, bandwidth and L2 size, the rest is in the H200's proportions.
rates:
  bytes_per_device: 13 * compute_units * pipelines.clock
  flops_per_compute_unit: 1.946 * per_compute_unit.warp_size * pipelines.issue * pipelines.clock
  flops_per_work_item: 2.36 * pipelines.clock / stalls.issue
  oldest_first: 256
  bytes_per_work_item: 7.489e7
  saturation: 2.49
  starvation: 83.84
  flops_latency: 674ns
  bytes_latency: 880ns
memory:
  unit_cache_size: 207KiB
  cache_size: 275KiB * compute_units
  scattered_cache_size: 0.9 * memory.cache_size
  cache_latency: 311 / pipelines.clock * 1s
  latency: memory.cache_latency + 200ns
  atomic_latency: 1.71 * memory.cache_latency
  cache_bytes: 33 * compute_units * pipelines.clock
  cache_requests: memory.cache_bytes / 58.4
  read_efficiency: 0.93
  mixed_efficiency: 0.89 * memory.read_efficiency
  scattered_reads: rates.bytes_per_device / 121
  scattered_writes: rates.bytes_per_device / 304
  atomic_passes: 0.69 * pipelines.clock
  flag_stores: 1.43 * memory.atomic_passes

sources:
  measured: [per_compute_unit, pipelines, stalls]
  driver: [max_work_group_size, per_compute_unit.registers]
  assumed: [pipelines.clock, per_compute_unit.default_registers, per_compute_unit.default_registers_reading]
