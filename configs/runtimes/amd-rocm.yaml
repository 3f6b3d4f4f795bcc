base: [runtimes/generic-opencl, drivers/amd-rocm]
description: ROCm's OpenCL, which launches children in scheduler rounds.

max_local_memory: 64KiB
default_local_size: [64, [8, 8], [4, 4, 4]]
host_default_items: 256              # as the runtime's FindLocalWorkSize chooses for a kernel without images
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
  out_of_order: false
  channels: 4                        # the default of GPU_MAX_HW_QUEUES
latency:
  enqueue: 5us
  launch: 2us
  host_arrival: 10us                 # START-QUEUED is 10.6 us on an MI50, and 11.7 us on an MI100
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
  driver: [default_local_size, host_default_items, device_queue, host_queue, dispatch, stamps]
  published:
    clpeak's results: [latency.host_arrival]
  assumed: [dispatch.round_time]
