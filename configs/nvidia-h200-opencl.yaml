base: [runtimes/nvidia-opencl, chips/nvidia-h200]
description: NVIDIA H200 through NVIDIA's OpenCL, which has host queues only.

per_compute_unit:
  carve_outs: [16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
transfers:
  copy_bytes_per_second: 1.802e12

sources:
  measured: [per_compute_unit, transfers]

fitted:
  driver: NVIDIA 580.178.04
  data: [results/hardware/h200-opencl, results/hardware/h200-contention, results/hardware/suite/h200-opencl]
