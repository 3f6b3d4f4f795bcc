base: architectures/arm-5th-gen
description: Arm Immortalis-G720 MC12 (Dimensity 9300)
matches: [G720]
compute_units: 12
pipelines: {clock: 1.3e9}
rates: {bytes_per_device: 7.7e10}
memory: {cache_size: 2MiB}
driver:
  info: {CL_DEVICE_NAME: Immortalis-G720, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
