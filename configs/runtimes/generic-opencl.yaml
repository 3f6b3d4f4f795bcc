# What the runtimes that were never measured start from. The times are round figures near those of NVIDIA's OpenCL.
base: runtimes/host
description: an OpenCL runtime that has host queues only.
device_queue: {queues: 0}
latency:
  host_enqueue: 10us
  host_launch: 12us
  host_order: 2us
  host_wake: 10us
transfers:
  bytes_per_second: 1e10
  pinned_bytes_per_second: 2.5e10
  copy_bytes_per_second: 0.38 * rates.bytes_per_device
  latency: 5us
