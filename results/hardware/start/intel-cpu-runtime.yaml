# The structure, with guesses for the times. ../fit.py makes configs/intel-cpu-runtime.yaml of it.
description: Intel CPU Runtime for OpenCL on two virtual cores of an AMD EPYC.
compute_units: 2
compute_scale: 1
max_work_group_size: 8192
max_local_memory: 256KiB
per_compute_unit: {work_groups: 1}
latency: {enqueue: 1us, setup: 1us, start: 1us, work_group: 1us, host_start: 1us}
enqueue_calls: {serial: true}
dispatch: {policy: work_stealing, steal: 1us}
stamps: {resolution: 1ns, host_end: with_children}
sources:
  driver: [compute_units, max_work_group_size, max_local_memory, stamps.resolution]
  measured: [per_compute_unit, enqueue_calls.serial, dispatch.policy, stamps.host_end]
