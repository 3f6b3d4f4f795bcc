base: [runtimes/nvidia-cuda, chips/nvidia-h200]
description: NVIDIA H200, with CUDA dynamic parallelism standing in for device-side enqueue.

transfers:
  copy_bytes_per_second: 1.722e12

sources:
  measured: [transfers]

fitted:
  driver: NVIDIA 580.178.04, CUDA 13.0
  data: [results/hardware/h200-cuda, results/hardware/suite/h200-cuda]
