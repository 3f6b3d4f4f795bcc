format: 1
description: "NVIDIA H200 through NVIDIA's OpenCL, which has host queues only."

compute_units: 132                   # How many there are.
max_work_group_size: 1024            # Work-items in one group.
max_local_memory: 48KiB              # Local memory of one group.
per_compute_unit:
  work_groups: 32                    # Work-groups.
  work_items: 2048                   # Work-items.
  local_memory: 228KiB               # Local memory.
  local_memory_overhead: 1KiB        # What each group takes beyond what it asks for.
  # The sizes that local memory can be set to, where it shares storage with a cache. A kernel needs the smallest that
  # holds as many of its groups as fit. A unit keeps its size until it is empty, and until then refuses kernels that
  # need more.
  carve_outs: [16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  registers: 61440                   # Registers.
  default_registers: 16              # What a work-item takes if its kernel does not give `registers`.
  default_registers_reading: 40      # The same, for a kernel that moves `bytes`, if that is more.
device_queue:
  queues: 0                          # How many device queues may exist. 0: no device-side enqueue.
latency:
  work_group: 235ns                  # From a group being placed until its body begins.
  host_enqueue: 14531ns              # What one enqueue call costs the host.
  host_first_enqueue: 2525ns         # Added to the host's first call.
  host_submit: 2976ns                # From a host command being flushed until SUBMIT.
  host_arrival: 4320ns               # From SUBMIT until a host command can be ready.
  host_fetch: 2.841us                # From that arrival until `host_launch` can begin. It overlaps any waiting.
  host_first_fetch: 833ns            # Added to `host_fetch` for the first command.
  host_order: 1280ns                 # From the COMPLETE of a command until one of the same host queue is ready.
  host_dependency: 3072ns            # The same, for a command that waited for any other event.
  host_launch: 2.776us               # From a host-launched kernel being ready until a group can be placed.
dispatch:
  # Places that have just come free are filled unit by unit, this many groups to each.
  refill_burst: 3
  group_spread: 0.568ns              # END is later by this for each group that finishes last.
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
  host_start: ready                  # START of a host-launched kernel. `ready`: before `host_launch`.
driver: {platform: nvidia, kernel_work_group_size: 256}

sources:
  measured: [per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.local_memory,
      per_compute_unit.local_memory_overhead, per_compute_unit.carve_outs, latency.work_group, latency.host_enqueue,
      latency.host_first_enqueue, latency.host_submit, latency.host_arrival, latency.host_fetch,
      latency.host_first_fetch, latency.host_order, latency.host_dependency, latency.host_launch, dispatch.group_spread,
      rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
      rates.saturation, rates.starvation, stamps.host_start]
  driver: [driver, compute_units, max_work_group_size, max_local_memory, device_queue.queues]
  assumed: [per_compute_unit.registers, per_compute_unit.default_registers, per_compute_unit.default_registers_reading,
      dispatch.refill_burst, rates.oldest_first, rates.flops_latency, rates.bytes_latency]

fitted:
  by: clsim calibrate
  driver: NVIDIA 580.178.04
  data: results/hardware/h200-contention/calibration.csv
  data_sha256: 78c54d3a73280bac2f6254f29dc013170ccf30a4edfb57f95ade6af59e6a5b97
  fit_on: ["cal-mix-*"]
  keys: [rates.bytes_per_device, rates.bytes_per_work_item, rates.saturation, rates.starvation]
  undetermined: [rates.flops_latency, rates.bytes_latency]
  error: "median 2.55%, mean 15.82%, p90 30.32%, whole 3.02% in 40 scenario(s)"
  held_out_data: results/hardware/h200-contention/validation.csv
  held_out_error: "median 2.91%, mean 8.15%, p90 19.15%, whole 3.45% in 40 scenario(s)"
  earlier:
    by: clsim calibrate
    driver: NVIDIA 580.178.04
    data: results/hardware/h200-contention/calibration.csv
    data_sha256: 78c54d3a73280bac2f6254f29dc013170ccf30a4edfb57f95ade6af59e6a5b97
    fit_on: ["cal-flops-*[0-9]x*"]
    keys: [rates.flops_per_compute_unit, rates.flops_per_work_item, rates.flops_latency]
    error: "median 1.03%, mean 1.35%, p90 2.36%, whole 1.24% in 28 scenario(s)"
    held_out_data: results/hardware/h200-contention/validation.csv
    held_out_error: "median 7.14%, mean 30.33%, p90 28.73%, whole 6.77% in 40 scenario(s)"
    earlier:
      by: clsim calibrate
      driver: NVIDIA 580.178.04
      data: results/hardware/h200-opencl/calibration.csv
      data_sha256: 3840c46833a4d41f23e36d75b35ab988a619ab5176e5aa20b066ff9fde915b7a
      fit_on: ["cal-mix-*"]
      keys: [latency.work_group, latency.host_fetch, latency.host_first_fetch, latency.host_launch,
          dispatch.group_spread]
      error: "median 0.31%, mean 115.97%, p90 5.48%, whole 0.90% in 30 scenario(s)"
      held_out_data: results/hardware/h200-opencl/validation.csv
      held_out_error: "median 0.24%, mean 2.09%, p90 5.09%, whole 1.51% in 40 scenario(s)"
      earlier:
        by: results/hardware/fit.py
        data: the stamps of both calibration sets
        fit_on: ["cal-mix-*"]
        keys: [latency.host_first_enqueue, latency.host_enqueue, latency.host_submit, latency.host_arrival,
            latency.host_order, latency.host_dependency]
