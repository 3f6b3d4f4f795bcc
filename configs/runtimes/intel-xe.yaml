base: [runtimes/generic-opencl, drivers/intel-gpu]
description: Intel's compute runtime, which has no device-side enqueue on Xe.

max_local_memory: 64KiB
default_local_size: [16, [16, 1], [16, 1, 1]]
host_default_items: max_work_group_size
host_default_divides: true
host_queue:
  first_in_first_out: true           # a command that waits for a user event blocks its queue
latency:
  host_arrival: 32us                 # as on Gen9
