format: 1
description: "'NVIDIA H200', fitted to calibration.csv."

compute_units: 132                   # How many there are.
max_work_group_size: 1024            # Work-items in one group.
max_local_memory: 49152              # Local memory of one group.
non_uniform_work_groups: false       # Whether a local size may leave a remainder.
per_compute_unit:
  work_groups: 32                    # Work-groups.
  work_items: 2048                   # Work-items.
  local_memory: 233472               # Local memory.
  local_memory_overhead: 1024        # What each group takes beyond what it asks for.
  # The sizes that local memory can be set to, where it shares storage with a cache. A kernel needs the smallest that
  # holds as many of its groups as fit. A unit keeps its size until it is empty, and until then refuses kernels that
  # need more.
  carve_outs: [8192, 16384, 32768, 65536, 102400, 135168, 167936, 200704, 233472]
  child_carve_out_items: 1024        # A device-enqueued kernel's carve-out is chosen to hold only this many work-items.
latency:
  enqueue: 6.391us                   # What one device-side enqueue call costs its caller.
  launch: 143ns                      # From a device-enqueued kernel being ready until its first group can be placed.
  dependency: 4.032us                # From what a device-enqueued kernel waited for until it is ready.
  parent_end: 2.576us                # Added to `dependency` after the END of a parent that is itself a child.
  start: 127ns                       # From a device-enqueued kernel's START until its first groups begin.
  work_group: 350ns                  # From a group being placed until its body begins.
  work_group_release: 459ns          # From a group's end until its place is free.
  completion: 3.205us                # From the later of END and the children's COMPLETE until COMPLETE.
enqueue_calls:
  appended: 5.598us                  # In place of `latency.enqueue`, for a caller's second and later wait_kernel calls.
  unit_contention: 290ns             # Added for each other call under way on the compute unit.
  device_contention: 306ns           # Added for the other calls under way on the device: times their number to a power.
  device_exponent: 0.71534           # That power.
dispatch:
  running_kernels: 128               # Kernels between START and END at once.
  launch_interval: 218ns             # The least time between the first groups of two kernels.
  group_interval: 1.373ns            # The dispatcher's time per group. Later groups wait for it.
  group_spread: 1.689ns              # END is later by this for each group that finishes last.
  # Handling the END of an ordered child takes this much longer for each other in hand.
  backlog: 867ns
  tail_calls: true                   # A parent completes with its wait_kernel child, with no more latency.
stamps:
  complete: last_end                 # COMPLETE. `last_end`: the latest END in the subtree.
  host_end: last_group               # Its END. `with_children`: its COMPLETE, unless it has a wait_kernel child.

sources:
  measured: [latency.enqueue, latency.dependency, latency.parent_end, latency.start, latency.work_group,
      latency.completion, enqueue_calls.appended, enqueue_calls.unit_contention, enqueue_calls.device_contention,
      enqueue_calls.device_exponent, dispatch.running_kernels, dispatch.launch_interval, dispatch.group_interval,
      dispatch.backlog, stamps.host_end]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, per_compute_unit.work_groups,
      per_compute_unit.work_items, per_compute_unit.local_memory, per_compute_unit.local_memory_overhead]
  assumed: [per_compute_unit.carve_outs, per_compute_unit.child_carve_out_items, latency.launch,
      latency.work_group_release, dispatch.group_spread, dispatch.tail_calls, stamps.complete]

fitted:
  by: clsim 0.1.0
  driver: "NVIDIA H200 (CUDA dynamic parallelism), CUDA 13.0"
  data: h200-cuda-data/calibration.csv
  data_sha256: bd3947d6162dd0cbaa78ae1fb86cb72edb8761c6128eeaf13632a52ffd61248e
  keys: [latency.enqueue, latency.completion, latency.dependency, latency.parent_end, latency.start, latency.work_group,
      enqueue_calls.appended, enqueue_calls.unit_contention, enqueue_calls.device_contention,
      enqueue_calls.device_exponent, dispatch.launch_interval, dispatch.group_interval, dispatch.backlog]
  undetermined: [latency.launch, latency.work_group_release, dispatch.group_spread]
  error: "median 0.69%, mean 1.88%, p90 3.66%, whole 1.92% in 51 scenario(s)"
  held_out_data: h200-cuda-data/validation.csv
  held_out_error: "median 0.67%, mean 2.42%, p90 6.00%, whole 1.62% in 30 scenario(s)"
