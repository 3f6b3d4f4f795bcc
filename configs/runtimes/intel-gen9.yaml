base: runtimes/intel-xe
description: Intel's compute runtime of 2021, which launches children in scheduler rounds.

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
dispatch:
  policy: rounds
  round_time: 50us
  round_size: 61
stamps:
  resolution: 83.333ns

sources:
  driver: [default_local_size, device_queue, dispatch, stamps]
  published:
    clpeak's results: [latency.host_arrival]  # START-QUEUED is 34.6 us on a UHD Graphics 620
  assumed: [device_queue.command_size, device_queue.held_until, dispatch.round_time]
