# The structure, with guesses for the times. ../fit.py makes configs/nvidia-h200-cuda.yaml of it.
description: >-
  NVIDIA H200, with CUDA dynamic parallelism standing in for device-side enqueue. The queue holds the 8,192 pending
  launches that the measurements ran with (CUDA's default is 2,048); its bytes are nominal.
compute_units: 132
max_work_group_size: 1024
per_compute_unit:
  warp_size: 32
  work_groups: 32
  work_items: 2048
  local_memory: 228KiB
  local_memory_overhead: 1KiB
  carve_outs: [8KiB, 16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  child_carve_out_items: 1024
device_queue: {size: 1MiB, command_size: 128B, held_until: tail_call}
latency:
  enqueue: 5us
  launch: 1us
  dependency: 3us
  parent_end: 3us
  work_group: 500ns
  work_group_release: 500ns
  completion: 3us
enqueue_calls: {appended: 5us, unit_contention: 300ns, device_contention: 500ns, device_exponent: 0.5}
dispatch: {running_kernels: 128, launch_interval: 200ns, group_interval: 1ns, backlog: 500ns, tail_calls: true}
stamps: {complete: last_end}
sources:
  driver: [compute_units, max_work_group_size, device_queue.size, device_queue.command_size]
  measured: [per_compute_unit, device_queue.held_until, dispatch.running_kernels, dispatch.tail_calls, stamps.complete]
