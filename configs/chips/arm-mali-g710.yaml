base: architectures/arm-valhall-3
description: Arm Mali-G710 MP7 (Tensor G2)
matches: [Mali-G710]
compute_units: 7
pipelines: {clock: 8.48e8}
rates: {bytes_per_device: 5.1e10}
memory: {cache_size: 1MiB}
driver:
  info: {CL_DEVICE_NAME: Mali-G710, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
