base: architectures/arm-bifrost
description: Arm Mali-G76 MP10 (Kirin 980)
matches: [Mali-G76]
compute_units: 10
pipelines: {clock: 7.2e8}
rates: {bytes_per_device: 3.4e10}
memory: {cache_size: 2MiB}
driver:
  info: {CL_DEVICE_NAME: Mali-G76, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
