base: architectures/arm-5th-gen
description: Arm Mali-G715 MP7 (Tensor G3)
matches: [Mali-G715]
compute_units: 7
pipelines: {clock: 8.9e8}
rates: {bytes_per_device: 6.8e10}
memory: {cache_size: 1MiB}
driver:
  info: {CL_DEVICE_NAME: Mali-G715, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
