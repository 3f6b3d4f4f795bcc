# A compute unit here is a dual subslice of 16 execution units.
base: architectures/intel-gen9
description: Intel Xe-LP
matches: ['Gen12\w*', 'Iris\S* Xe', 'UHD Graphics 7\d\d', 'Xe Graphics', '0x(9a|46|4c|a7)\w\w']
runtimes: {opencl: intel-xe}

reported_units: 16
max_work_group_size: 512
per_compute_unit: {work_groups: 32, work_items: 1792, local_memory: 128KiB, registers: 114688}
pipelines: {issue: 8, double: null, double_divide: null, double_function: null, accesses: 1, local_passes: 2, work_groups: 0.25}
stalls: {local: 30, load: 60, barrier: 40}
memory:
  l1_loads: true
  unit_cache_size: 64KiB
  cache_size: 640KiB * compute_units

sources:
  published:
    Intel's oneAPI GPU Optimization Guide: [reported_units, pipelines.float, pipelines.special, per_compute_unit.local_memory]
