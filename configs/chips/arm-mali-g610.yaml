base: architectures/arm-valhall-3
description: Arm Mali-G610 MP4 (RK3588)
matches: [Mali-G610]
compute_units: 4
pipelines: {clock: 1e9}
rates: {bytes_per_device: 3.4e10}
memory: {cache_size: 1MiB}
driver:
  info: {CL_DEVICE_NAME: Mali-G610, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
