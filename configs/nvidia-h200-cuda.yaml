format: 1
description: "NVIDIA H200, with CUDA dynamic parallelism standing in for device-side enqueue. The queue holds the 8,192
    pending launches that the measurements ran with (CUDA's default is 2,048); its bytes are nominal."

compute_units: 132                   # How many there are.
max_work_group_size: 1024            # Work-items in one group.
per_compute_unit:
  work_groups: 32                    # Work-groups.
  work_items: 2048                   # Work-items.
  local_memory: 228KiB               # Local memory.
  local_memory_overhead: 1KiB        # What each group takes beyond what it asks for.
  # The sizes that local memory can be set to, where it shares storage with a cache. A kernel needs the smallest that
  # holds as many of its groups as fit. A unit keeps its size until it is empty, and until then refuses kernels that
  # need more.
  carve_outs: [8KiB, 16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  child_carve_out_items: 1024        # A device-enqueued kernel's carve-out is chosen to hold only this many work-items.
device_queue:
  size: 1MiB                         # The size that the program asks for, in bytes.
  command_size: 128B                 # The bytes that one command takes.
latency:
  enqueue: 6.445us                   # What one device-side enqueue call costs its caller.
  launch: 326ns                      # From a device-enqueued kernel being ready until its first group can be placed.
  dependency: 3.533us                # From what a device-enqueued kernel waited for until it is ready.
  parent_end: 1.995us                # Added to `dependency` after the END of a parent that is itself a child.
  work_group: 384ns                  # From a group being placed until its body begins.
  work_group_release: 535ns          # From a group's end until its place is free.
  completion: 3.419us                # From the later of END and the children's COMPLETE until COMPLETE.
enqueue_calls:
  appended: 5.625us                  # In place of `latency.enqueue`, for a caller's second and later wait_kernel calls.
  unit_contention: 241ns             # Added for each other call under way on the compute unit.
  device_contention: 552ns           # Added for the other calls under way on the device: times their number to a power.
  device_exponent: 0.61064           # That power.
dispatch:
  running_kernels: 128               # Kernels between START and END at once.
  launch_interval: 215ns             # The least time between the first groups of two kernels.
  group_interval: 1.428ns            # The dispatcher's time per group. Later groups wait for it.
  # Handling the END of an ordered child takes this much longer for each other in hand.
  backlog: 755ns
  tail_calls: true                   # A parent completes with its wait_kernel child, with no more latency.
rates:
  flops_per_compute_unit: 4.903e11   # Arithmetic of one compute unit.
  flops_per_work_item: 3.711e9       # The most that one work-item gets.
  # Arithmetic goes to the oldest groups first, not to all alike. Of groups placed together, this many work-items at a
  # time count as one age.
  oldest_first: 256
  bytes_per_device: 4.696e12         # Memory bandwidth.
  bytes_per_work_item: 7.489e7       # The most that one work-item gets: bound by latency.
  saturation: 2.49                   # How sharply demand meets the bandwidth. Without it, at a corner.
  # Reads on a unit slow by a factor of e for this many work-items that do arithmetic there.
  starvation: 83.84
  flops_latency: 674ns               # Added to END after a last group that did arithmetic.
  bytes_latency: 880ns               # Added to END after a last group that moved bytes.
stamps:
  complete: last_end                 # COMPLETE. `last_end`: the latest END in the subtree.
driver: {platform: nvidia}

sources:
  measured: [per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.local_memory,
      per_compute_unit.local_memory_overhead, per_compute_unit.carve_outs, per_compute_unit.child_carve_out_items,
      latency.enqueue, latency.launch, latency.dependency, latency.parent_end, latency.work_group,
      latency.work_group_release, latency.completion, enqueue_calls.appended, enqueue_calls.unit_contention,
      enqueue_calls.device_contention, enqueue_calls.device_exponent, dispatch.running_kernels,
      dispatch.launch_interval, dispatch.group_interval, dispatch.backlog, dispatch.tail_calls,
      rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
      rates.saturation, rates.starvation, stamps.complete]
  driver: [driver, compute_units, max_work_group_size]
  assumed: [device_queue.size, device_queue.command_size, rates.oldest_first, rates.flops_latency, rates.bytes_latency]

fitted:
  by: clsim calibrate
  driver: "NVIDIA 580.178.04, CUDA 13.0"
  data: results/hardware/h200-cuda/calibration.csv
  data_sha256: 0462cbabfecfaae71acbe538aff9aa693d9b04f5c4661c459ff4eb7e92922671
  keys: [latency.enqueue, latency.launch, latency.completion, latency.dependency, latency.parent_end,
      latency.work_group, latency.work_group_release, enqueue_calls.appended, enqueue_calls.unit_contention,
      enqueue_calls.device_contention, enqueue_calls.device_exponent, dispatch.launch_interval, dispatch.group_interval,
      dispatch.backlog]
  error: "median 1.24%, mean 2.46%, p90 5.70%, whole 1.68% in 66 scenario(s)"
  held_out_data: results/hardware/h200-cuda/validation.csv
  held_out_error: "median 0.64%, mean 1.52%, p90 4.00%, whole 1.53% in 60 scenario(s)"
  earlier:
    by: the fit of nvidia-h200-opencl
    keys: [rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
        rates.saturation, rates.starvation, rates.flops_latency, rates.bytes_latency]
