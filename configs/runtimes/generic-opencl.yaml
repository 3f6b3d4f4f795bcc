# What the runtimes that were never measured start from. The times are round figures near those of NVIDIA's OpenCL.
base: runtimes/host
description: an OpenCL runtime that has host queues only.
device_queue: {queues: 0}
latency:
  host_enqueue: 10us
  # Most of the time from QUEUED to START passes while earlier commands still run.
  host_arrival: 10us
  host_launch: 2us
  host_order: 1us
  host_wake: 10us
transfers:
  bytes_per_second: 1e10
  pinned_bytes_per_second: 2.5e10
  copy_bytes_per_second: 0.38 * rates.bytes_per_device
  latency: 5us
