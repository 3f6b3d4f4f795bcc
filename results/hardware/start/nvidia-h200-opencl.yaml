# The structure, with guesses for the times and rates. ../fit.py adds the times that the host's stamps show directly,
# and makes configs/nvidia-h200-opencl.yaml of it.
description: NVIDIA H200 through NVIDIA's OpenCL, which has host queues only.
compute_units: 132
max_work_group_size: 1024
max_local_memory: 48KiB
non_uniform_work_groups: false
default_local_size: [256, [256, 1], [256, 1, 1]]
per_compute_unit:
  warp_size: 32
  work_groups: 32
  work_items: 2048
  local_memory: 228KiB
  local_memory_overhead: 1KiB
  carve_outs: [16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  registers: 65536
  default_registers: 16
  default_registers_reading: 42
device_queue: {queues: 0}
latency: {work_group: 300ns, host_fetch: 2us, host_first_fetch: 1us, host_launch: 2us}
dispatch: {refill_burst: 3, group_spread: 1ns}
rates:
  flops_per_compute_unit: 500e9
  flops_per_work_item: 4e9
  oldest_first: 256
  bytes_per_device: 5e12
  bytes_per_work_item: 100e6
  saturation: 3
  starvation: 100
  flops_latency: 1us
  bytes_latency: 1us
stamps: {host_start: ready}
sources:
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, device_queue.queues,
      per_compute_unit.registers]
  measured: [default_local_size, per_compute_unit, stamps.host_start]
  assumed:
    - per_compute_unit.default_registers
    - per_compute_unit.default_registers_reading
    - dispatch.refill_burst
    - rates.oldest_first
