format: 1
description: >-
  An Intel Gen9 GPU under Intel's compute runtime of 2021, which launches children in scheduler rounds. Never
  measured: the limits are the runtime's, the launch latency is a published figure, and the size of the GPU and every
  other time are assumed.

# OpenCL reports a GT2's 24 execution units, but a group runs on a subslice of 8, which share its local memory.
compute_units: 3
max_work_group_size: 256
max_local_memory: 64KiB
default_local_size: [16, [16, 1], [16, 1, 1]]
per_compute_unit:
  warp_size: 16
  work_groups: 16
  work_items: 896                    # 8 execution units of 7 threads, each 16 wide
  local_memory: 64KiB
device_queue:
  queues: 1
  size: 128KiB                       # the preferred size
  max_size: 64MiB
  command_size: 128B                 # really varies with a block's captures and wait list
  held_until: start                  # the scheduler empties the queue in each round
  events: 1024
  specific_codes: true
latency:
  enqueue: 5us
  launch: 2us
  host_enqueue: 10us
  host_launch: 34us                  # clpeak's results give START-QUEUED as 34.6 us on a UHD Graphics 620
dispatch:
  policy: rounds
  round_time: 50us
  round_size: 61
stamps:
  resolution: 83.333ns

sources:
  driver: [default_local_size, device_queue, dispatch, stamps]
  published: [latency.host_launch]
  assumed: [compute_units, max_work_group_size, max_local_memory, per_compute_unit, device_queue.command_size,
      device_queue.held_until, latency, dispatch.round_time]
