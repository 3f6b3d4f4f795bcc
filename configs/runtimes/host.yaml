description: What allocations, pauses and fresh pages cost a host, as measured through NVIDIA's OpenCL.

cold_start:
  enqueue: 151.6us
  fetch: 30.3us
  half_after: 10ms
  build: 2287.8us
allocations:
  time: 74.7us
  pool_size: 2MiB
  pooled_time: 4.7us
  pinned_time: 1273.4us
  pinned_bytes_per_second: 1.87e9
transfers:
  large_size: 8MiB
  large_write_scale: 1.596
  untouched_bytes_per_second: 1.46e9
  host_bytes_per_second: 7.01e10
