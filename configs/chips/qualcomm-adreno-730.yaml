base: architectures/qualcomm-adreno-7
description: Qualcomm Adreno 730
matches: ['Adreno\S* 730']
compute_units: 4
pipelines: {clock: 8.18e8}
rates: {bytes_per_device: 5.1e10}
memory: {cache_size: 256KiB}
driver:
  info: {CL_DEVICE_NAME: QUALCOMM Adreno(TM) 730, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
sources:
  published:
    CLBlast's tuning results: [compute_units]
