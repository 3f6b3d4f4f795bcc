format: 1
description: NVIDIA H200 through NVIDIA's OpenCL, which has host queues only.
compute_units: 132
max_work_group_size: 1024
per_compute_unit:
  work_groups: 32
  work_items: 2048
  local_memory: 228KiB
  local_memory_overhead: 1KiB
  carve_outs: [16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  registers: 61440
  default_registers: 16
  default_registers_reading: 40
device_queue:
  queues: 0
latency:
  work_group: 232ns
  end: 1300ns
  host_enqueue: 14580ns
  host_first_enqueue: 2970ns
  host_submit: 3us
  host_arrival: 4200ns
  host_fetch: 2750ns
  host_first_fetch: 1070ns
  host_order: 1300ns
  host_dependency: 1600ns
  host_launch: 1480ns
dispatch:
  refill_burst: 3
  group_spread: 0.586ns
rates:
  flops_per_compute_unit: 485e9
  flops_per_work_item: 3.673e9
  oldest_first: 256
  bytes_per_device: 4.847e12
  bytes_per_work_item: 77.8e6
  saturation: 2.304
  starvation: 50.3
  flops_latency: 690ns
  bytes_latency: 1120ns
stamps:
  host_start: ready
