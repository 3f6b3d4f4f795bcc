base: architectures/arm-valhall
description: Arm Mali-G57 MC2 (Dimensity 700)
matches: [Mali-G57]
compute_units: 2
pipelines: {clock: 9.5e8}
rates: {bytes_per_device: 1.7e10}
memory: {cache_size: 512KiB}
driver:
  info: {CL_DEVICE_NAME: Mali-G57, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
