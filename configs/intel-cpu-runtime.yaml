format: 1
description: Intel CPU Runtime for OpenCL on two virtual cores of an AMD EPYC.

compute_units: 2                     # How many there are.
compute_scale: 1.0132                # Multiplies every fixed-time `compute`.
max_work_group_size: 8192            # Work-items in one group.
max_local_memory: 256KiB             # Local memory of one group.
per_compute_unit:
  work_groups: 1                     # Work-groups.
latency:
  enqueue: 478ns                     # What one device-side enqueue call costs its caller.
  setup: 1.037us                     # How long a device-enqueued kernel's first groups hold their places before START.
  start: 363ns                       # From a device-enqueued kernel's START until its first groups begin.
  work_group: 241ns                  # From a group being placed until its body begins.
  host_start: 1.391us                # From a host-launched kernel's START until its first groups begin.
enqueue_calls:
  serial: true                       # A group's work-items call one after another, as on a CPU.
dispatch:
  # `first_come`: kernels place their groups in the order in which they became placeable. `newest_first`: the reverse,
  # which walks a tree depth first. `work_stealing`: each compute unit takes its own newest work, or else another's
  # oldest. `rounds`: a scheduler launches children in batches, each when the batch before has ended.
  policy: work_stealing
  steal: 1.479us                     # With `work_stealing`: what taking another unit's work costs.
stamps:
  resolution: 1ns                    # One tick of the timer. Stamps are rounded down to it.
  host_end: with_children            # Its END. `with_children`: its COMPLETE, unless it has a wait_kernel child.
driver: {type: cpu, preferred_multiple: 128}

sources:
  measured: [compute_scale, per_compute_unit.work_groups, latency.enqueue, latency.setup, latency.start,
      latency.work_group, latency.host_start, enqueue_calls.serial, dispatch.policy, dispatch.steal, stamps.host_end]
  driver: [driver, compute_units, max_work_group_size, max_local_memory, stamps.resolution]

fitted:
  by: clsim calibrate
  driver: Intel CPU Runtime for OpenCL 2026.2
  data: results/hardware/intel-cpu/calibration.csv
  data_sha256: e013d4273f4b2c0ba486ce04c0f3f27663cfa37179b987c1dd685f22014d434f
  keys: [latency.enqueue, latency.setup, latency.start, latency.work_group, latency.host_start, dispatch.steal,
      compute_scale]
  error: "median 1.15%, mean 2.19%, p90 4.80%, whole 2.26% in 48 scenario(s)"
  held_out_data: results/hardware/intel-cpu/validation.csv
  held_out_error: "median 0.59%, mean 1.28%, p90 2.64%, whole 1.05% in 50 scenario(s)"
