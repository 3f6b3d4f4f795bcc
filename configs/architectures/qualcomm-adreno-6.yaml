base: architectures/qualcomm-adreno-7
description: Qualcomm Adreno 600 series
matches: ['Adreno\S* 6\d\d']

pipelines: {clock: 6e8}
memory:
  cache_size: 42KiB * compute_units
