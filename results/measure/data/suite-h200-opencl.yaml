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
  carve_outs: [16384, 32768, 65536, 102400, 135168, 167936, 200704, 233472]
device_queue:
  queues: 0                          # How many device queues may exist. 0: no device-side enqueue.
latency:
  work_group: 460ns                  # From a group being placed until its body begins.
  host_enqueue: 18.464us             # What one enqueue call costs the host.
  host_first_enqueue: 4.314us        # Added to the host's first call.
  host_arrival: 6.744us              # From SUBMIT until a host command can be ready.
  host_fetch: 3.155us                # From that arrival until `host_launch` can begin. It overlaps any waiting.
  host_first_fetch: 1.351us          # Added to `host_fetch` for the first command.
  host_order: 1.645us                # From the COMPLETE of a command until one of the same host queue is ready.
  host_dependency: 3.809us           # The same, for a command that waited for any other event.
  host_launch: 2.511us               # From a host-launched kernel being ready until a group can be placed.
dispatch:
  group_interval: 0.674ns            # The dispatcher's time per group. Later groups wait for it.
  # Places that have just come free are filled unit by unit, this many groups to each.
  refill_burst: 3
rates:
  flops_per_compute_unit: 4.782e11   # Arithmetic of one compute unit.
  flops_per_work_item: 3.427e9       # The most that one work-item gets.
  # Arithmetic goes to the oldest groups first, not to all alike. Of groups placed together, this many work-items at a
  # time count as one age.
  oldest_first: 256
  bytes_per_device: 4.561e12         # Memory bandwidth.
  bytes_per_work_item: 7.642e7       # The most that one work-item gets: bound by latency.
  # Reads on a unit slow by a factor of e for this many work-items that do arithmetic there.
  starvation: 48.46
  bytes_latency: 1.592us             # Added to END after a last group that moved bytes.
stamps:
  host_start: ready                  # START of a host-launched kernel. `ready`: before `host_launch`.

sources:
  measured: [per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.local_memory,
      per_compute_unit.local_memory_overhead, latency.work_group, latency.host_enqueue, latency.host_first_enqueue,
      latency.host_arrival, latency.host_fetch, latency.host_first_fetch, latency.host_launch, dispatch.group_interval,
      rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
      rates.bytes_latency, stamps.host_start]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, device_queue.queues]
  assumed: [per_compute_unit.carve_outs, latency.host_order, latency.host_dependency, dispatch.refill_burst,
      rates.oldest_first, rates.starvation]

fitted:
  by: clsim 0.1.0
  driver: "NVIDIA H200 (NVIDIA CUDA), 580.178.04"
  data: h200-opencl-data/calibration.csv
  data_sha256: 05bb491efb8496cab19b7bf7d2022ad8014c6745a895036b4f3aae2f239423e8
  keys: [latency.work_group, latency.host_enqueue, latency.host_first_enqueue, latency.host_arrival, latency.host_fetch,
      latency.host_first_fetch, latency.host_launch, dispatch.group_interval, rates.flops_per_compute_unit,
      rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item, rates.bytes_latency]
  undetermined: [latency.completion, latency.host_order, latency.host_dependency, rates.starvation]
  error: "median 1.14%, mean 3.06%, p90 6.91%, whole 1.72% in 63 scenario(s)"
  held_out_data: h200-opencl-data/validation.csv
  held_out_error: "median 2.09%, mean 5.41%, p90 14.90%, whole 3.00% in 60 scenario(s)"
