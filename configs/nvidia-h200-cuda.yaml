format: 1
description: NVIDIA H200 with CUDA dynamic parallelism standing in for device-side enqueue.
compute_units: 132
max_work_group_size: 1024
per_compute_unit:
  work_groups: 32
  work_items: 2048
  local_memory: 228KiB
  local_memory_overhead: 1KiB
  carve_outs: [8KiB, 16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  child_carve_out_items: 1024
latency:
  enqueue: 6350ns
  launch: 440ns
  dependency: 2940ns
  parent_end: 3280ns
  work_group: 385ns
  work_group_release: 533ns
  completion: 3280ns
enqueue_calls:
  appended: 5610ns
  unit_contention: 311ns
  device_contention: 657ns
  device_exponent: 0.588
dispatch:
  running_kernels: 128
  launch_interval: 211ns
  group_interval: 1.5ns
  backlog: 760ns
  tail_calls: true
stamps:
  complete: last_end
