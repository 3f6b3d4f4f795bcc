base: architectures/qualcomm-adreno-6
description: Qualcomm Adreno 650
matches: ['Adreno\S* 650']
compute_units: 3
pipelines: {clock: 5.87e8}
rates: {bytes_per_device: 4.4e10}
memory: {cache_size: 128KiB}
driver:
  info: {CL_DEVICE_NAME: QUALCOMM Adreno(TM) 650, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
