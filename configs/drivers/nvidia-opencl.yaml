base: drivers/nvidia-cuda

driver:
  kernel_work_group_size: 256

sources:
  driver: [driver]
