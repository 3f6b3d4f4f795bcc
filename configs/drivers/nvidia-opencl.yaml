driver:
  platform: nvidia
  kernel_work_group_size: 256

sources:
  driver: [driver]
