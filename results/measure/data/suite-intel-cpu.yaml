format: 1
description: "'AMD EPYC', fitted to calibration.csv."

compute_units: 2                     # How many there are.
compute_scale: 1.0085                # Multiplies every fixed-time `compute`.
max_work_group_size: 8192            # Work-items in one group.
max_local_memory: 262144             # Local memory of one group.
non_uniform_work_groups: true        # Whether a local size may leave a remainder.
per_compute_unit:
  work_groups: 1                     # Work-groups.
latency:
  enqueue: 500ns                     # What one device-side enqueue call costs its caller.
  launch: 0                          # From a device-enqueued kernel being ready until its first group can be placed.
  setup: 712ns                       # How long a device-enqueued kernel's first groups hold their places before START.
  start: 336ns                       # From a device-enqueued kernel's START until its first groups begin.
  work_group: 31ns                   # From a group being placed until its body begins.
  host_enqueue: 0                    # What one enqueue call costs the host.
  host_arrival: 0                    # From SUBMIT until a host command can be ready.
  host_fetch: 0                      # From that arrival until `host_launch` can begin. It overlaps any waiting.
  host_order: 0                      # From the COMPLETE of a command until one of the same host queue is ready.
  host_dependency: 3.93us            # The same, for a command that waited for any other event.
  host_launch: 0                     # From a host-launched kernel being ready until a group can be placed.
  host_start: 460ns                  # From a host-launched kernel's START until its first groups begin.
enqueue_calls:
  serial: true                       # A group's work-items call one after another, as on a CPU.
dispatch:
  # `first_come`: kernels place their groups in the order in which they became placeable. `newest_first`: the reverse,
  # which walks a tree depth first. `work_stealing`: each compute unit takes its own newest work, or else another's
  # oldest. `rounds`: a scheduler launches children in batches, each when the batch before has ended.
  policy: work_stealing
  steal: 2.647us                     # With `work_stealing`: what taking another unit's work costs.
rates:
  flops_per_compute_unit: 7.264e9    # Arithmetic of one compute unit.
  bytes_per_device: 3.575e10         # Memory bandwidth.
  bytes_per_work_item: 3.473e8       # The most that one work-item gets: bound by latency.
stamps:
  resolution: 1ns                    # One tick of the timer. Stamps are rounded down to it.
  host_end: with_children            # Its END. `with_children`: its COMPLETE, unless it has a wait_kernel child.

sources:
  measured: [compute_scale, latency.enqueue, latency.launch, latency.setup, latency.start, latency.work_group,
      latency.host_enqueue, latency.host_order, latency.host_launch, latency.host_start, dispatch.policy,
      dispatch.steal, rates.flops_per_compute_unit, rates.bytes_per_device, rates.bytes_per_work_item, stamps.host_end]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, stamps.resolution]
  assumed: [per_compute_unit.work_groups, latency.host_arrival, latency.host_fetch, latency.host_dependency,
      enqueue_calls.serial]

fitted:
  by: clsim 0.1.0
  driver: "AMD EPYC (Intel(R) OpenCL), 2026.22.11.0.18_160000.xmain-hotfix"
  data: intel-cpu-data/calibration.csv
  data_sha256: 5c00633823e283a91b1be78db3d353c113b0369a3e144c3a7362138fcb177413
  keys: [latency.enqueue, latency.launch, latency.setup, latency.start, latency.work_group, latency.host_enqueue,
      latency.host_order, latency.host_launch, latency.host_start, dispatch.steal, rates.flops_per_compute_unit,
      rates.bytes_per_device, rates.bytes_per_work_item, compute_scale]
  undetermined: [latency.host_arrival, latency.host_fetch, latency.host_dependency]
  error: "median 1.22%, mean 5.15%, p90 16.28%, whole 6.38% in 101 scenario(s)"
  held_out_data: intel-cpu-data/validation.csv
  held_out_error: "median 3.04%, mean 9.12%, p90 26.35%, whole 5.76% in 90 scenario(s)"
