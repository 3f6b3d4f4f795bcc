description: What allocations, pauses and fresh pages cost a host, as measured through NVIDIA's OpenCL.

cold_start:
  enqueue: 154.2us
  fetch: 34.1us
  half_after: 7943.3us
  build: 2574.8us
allocations:
  time: 83.7us
  pool_size: 2MiB
  pooled_time: 5.2us
  pinned_time: 1356.3us
  pinned_bytes_per_second: 1.81e9
transfers:
  large_size: 8MiB
  large_write_scale: 1.638
  untouched_bytes_per_second: 1.44e9
  host_bytes_per_second: 4.48e10
