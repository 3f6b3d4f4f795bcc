base: architectures/arm-valhall
description: Arm Mali-G78 MP20 (Tensor)
matches: [Mali-G78]
compute_units: 20
pipelines: {clock: 8.48e8}
rates: {bytes_per_device: 5.1e10}
memory: {cache_size: 2MiB}
driver:
  info: {CL_DEVICE_NAME: Mali-G78, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
