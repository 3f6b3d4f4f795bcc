format: 1
description: >-
  An AMD GPU under ROCm's OpenCL, which launches children in scheduler rounds. Never measured: the limits are the
  runtime's, and the size of the GPU and every time are assumed.

compute_units: 60
max_work_group_size: 256
max_local_memory: 64KiB
default_local_size: [64, [8, 8], [4, 4, 4]]
per_compute_unit:
  work_groups: 16
  work_items: 2560
  local_memory: 64KiB
device_queue:
  queues: 1
  size: 256KiB                       # the preferred size: 2,048 commands
  max_size: 8MiB
  command_size: 128B
  held_until: complete
  events: 1024
  max_wait_list: 8
  max_work_group_size: 256
  max_local_memory: 64KiB
  specific_codes: false              # every failure is CLK_ENQUEUE_FAILURE, even with -g
latency:
  enqueue: 5us
  launch: 2us
  host_enqueue: 10us
  host_launch: 5us
dispatch:
  policy: rounds
  round_time: 20us
  round_size: 64                     # one launch for each scheduler thread, of which a 256 KiB queue has 64
  round_stride: 32                   # a thread scans 32 slots, and a work-item's calls fill adjacent ones
stamps:
  resolution: 1ns
  start: ready                       # the scheduler reads the clock before it dispatches a child,
  end: retired                       # and again in a later round
  host_complete_is_end: true

sources:
  driver: [max_work_group_size, default_local_size, device_queue, dispatch, stamps]
  assumed: [compute_units, max_local_memory, per_compute_unit, latency, dispatch.round_time]
