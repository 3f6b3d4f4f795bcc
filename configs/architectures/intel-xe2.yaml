# A compute unit here is an Xe-core of 8 vector engines, each 16 lanes wide.
base: architectures/intel-xe-hpg
description: Intel Xe2
matches: ['Arc\S* (Pro )?B\d+', 'Arc\S* 1[34]0V', '0x(e2|64)\w\w']

reported_units: 8
per_compute_unit: {work_items: 2048, registers: 131072, max_registers: 256}
pipelines:
  double: pipelines.float / 16
  double_divide: pipelines.double / 8
  double_function: pipelines.double / 22
  passes: 4
  accesses: 2
stalls: {issue: 1.26}
memory:
  unit_cache_size: 160KiB
  read_efficiency: 0.88
