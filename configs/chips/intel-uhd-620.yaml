base: architectures/intel-gen9
description: Intel UHD Graphics 620
matches: [UHD Graphics 620]
compute_units: 3
pipelines: {clock: 1.15e9}
rates: {bytes_per_device: 3.84e10}
memory: {cache_size: 512KiB}
driver:
  info: {CL_DEVICE_NAME: Intel(R) UHD Graphics 620, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
sources:
  published:
    clpeak's results: [compute_units, pipelines.clock]
