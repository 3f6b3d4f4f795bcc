format: 1
description: Intel CPU Runtime for OpenCL on two virtual cores of an AMD EPYC.
compute_units: 2
compute_scale: 1.0147
latency:
  enqueue: 491ns
  setup: 999ns
  start: 307ns
  work_group: 239ns
  host_start: 1391ns
enqueue_calls:
  serial: true
dispatch:
  policy: work_stealing
  steal: 1841ns
stamps:
  host_end: with_children
