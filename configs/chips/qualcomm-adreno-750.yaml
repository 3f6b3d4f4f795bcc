base: architectures/qualcomm-adreno-7
description: Qualcomm Adreno 750
matches: ['Adreno\S* 750']
compute_units: 6
pipelines: {clock: 9.03e8}
rates: {bytes_per_device: 7.7e10}
memory: {cache_size: 512KiB}
per_compute_unit: {registers: 98304}
driver:
  info: {CL_DEVICE_NAME: QUALCOMM Adreno(TM) 750, CL_DEVICE_GLOBAL_MEM_SIZE: 8GiB}
