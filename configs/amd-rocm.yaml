base: drivers/amd-rocm
description: >-
  An AMD GPU under ROCm's OpenCL, which launches children in scheduler rounds. Never measured: the limits are the
  runtime's, the launch latency is a published figure, and the size of the GPU and every other time are assumed.

compute_units: 60
max_work_group_size: 256
max_local_memory: 64KiB
default_local_size: [64, [8, 8], [4, 4, 4]]
host_default_items: 256              # as the runtime's FindLocalWorkSize chooses for a kernel without images
per_compute_unit:
  warp_size: 64
  work_groups: 16
  work_items: 2560
  local_memory: 64KiB
device_queue:
  queues: 1
  size: 256KiB                       # the preferred size: 2,048 commands
  min_size: 16KiB
  max_size: 8MiB
  command_size: 128B
  held_until: complete
  events: 1024
  max_wait_list: 8
  max_work_group_size: 256
  max_local_memory: 64KiB
  specific_codes: false              # every failure is CLK_ENQUEUE_FAILURE, even with -g
host_queue:
  channels: 4                        # the default of GPU_MAX_HW_QUEUES
latency:
  enqueue: 5us
  launch: 2us
  host_enqueue: 10us
  host_launch: 12us                  # clpeak's results give START-QUEUED as 10.6 us on an MI50, 11.7 us on an MI100
dispatch:
  policy: rounds
  round_time: 20us
  round_stride: 32                   # a scheduler thread scans 32 slots, and a work-item's calls fill adjacent ones
  round_stride_step: 512KiB          # so there are 4 threads at 16 KiB, 64 at 256 KiB and 128 at 8 MiB
stamps:
  resolution: 1ns
  start: ready                       # the scheduler reads the clock before it dispatches a child,
  end: retired                       # and again in a later round
  host_complete_is_end: true

sources:
  driver: [max_work_group_size, default_local_size, host_default_items, device_queue, host_queue, dispatch, stamps]
  published: [latency.host_launch]
  assumed: [compute_units, max_local_memory, per_compute_unit, latency, dispatch.round_time]
