base: [runtimes/nvidia-opencl, chips/nvidia-h100]
description: NVIDIA H100 (80 GB, HBM3) through NVIDIA's OpenCL, which has host queues only.

per_compute_unit:
  carve_outs: [16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
latency:
  host_enqueue: 13793ns
  host_first_enqueue: 2303ns
  host_submit: 2816ns
  host_arrival: 4064ns
  host_fetch: 2.634us
  host_order: 1312ns
  host_dependency: 1600ns
  host_launch: 3.039us
  host_wake: 6240ns
transfers:
  bytes_per_second: 1.182e10
  pinned_bytes_per_second: 5.525e10
  copy_bytes_per_second: 1.589e12
  read_scale: 1.4001
  switch: 6104ns
  staging_wake: 24.366us
  staging_sleep: 43168ns

sources:
  measured: [per_compute_unit, latency, transfers]

fitted:
  driver: NVIDIA 580.178.04
  data: [results/hardware/suite/h100-opencl]
