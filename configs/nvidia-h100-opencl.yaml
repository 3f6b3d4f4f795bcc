format: 1
description: "NVIDIA H100 (80 GB, HBM3) through NVIDIA's OpenCL, which has host queues only. Keys that `fitted` does not
    name are the H200's, which has the same chip."

compute_units: 132                   # The number of compute units.
max_work_group_size: 1024            # The most work-items in one group.
max_local_memory: 48KiB              # The most local memory of one group.
non_uniform_work_groups: false       # Whether a local size need not divide the global size.
# The local size of a launch that gives none, for ranges of 1, 2 and 3 dimensions.
default_local_size: [256, [256, 1], [256, 1, 1]]
per_compute_unit:
  work_groups: 32                    # The most work-groups that a unit holds.
  work_items: 2048                   # The most work-items that a unit holds.
  # How many work-items run in lockstep, as a warp or wavefront. A work-group takes room, registers and arithmetic for
  # whole warps.
  warp_size: 32
  local_memory: 228KiB               # The local memory of a unit.
  local_memory_overhead: 1KiB        # The local memory that each work-group takes beyond what it asks for.
  # The sizes that a unit's local memory can be set to, where it shares storage with a cache. A kernel needs the
  # smallest size that holds as many of its groups as would otherwise fit. A unit keeps its size until it is empty, and
  # until then refuses kernels that need more.
  carve_outs: [16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  registers: 65536                   # The registers of a unit.
  default_registers: 16              # The registers of a work-item whose kernel does not give `registers`.
  # Empirical. Replaces `default_registers`, if it is larger, for a kernel that moves `bytes`.
  default_registers_reading: 42
device_queue:
  queues: 0                          # How many device queues may exist. With 0, there is no device-side enqueue.
host_queue:
  # The runtime submits each command as it is enqueued, even in a queue without `auto_flush`.
  submits_at_once: true
  # How many hardware channels the host queues share. A channel passes its kernels on in order, even those of an out-of-
  # order queue. A queue keeps its channel until another queue takes it. It then takes an idle one, or else the one that
  # was used longest ago.
  channels: 8
  # How long a kernel holds back the next one of its channel: until it is `complete`, or only until it is `ready` to
  # run.
  channel_held_until: complete
latency:
  work_group: 235ns                  # The time from a work-group being placed on a compute unit until its body begins.
  host_completion: 0ns               # Replaces `completion` for a host-launched kernel that has no children.
  host_enqueue: 13793ns              # The time that the host spends in one enqueue call, with its flush.
  host_first_enqueue: 2303ns         # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 2816ns                # The time from a host command being flushed until its SUBMIT.
  host_arrival: 4064ns               # The time from a host command's SUBMIT until it can be ready.
  # Empirical. The least time from a kernel's arrival until `host_launch` can begin. It passes while the kernel waits.
  host_fetch: 2.634us
  host_first_fetch: 833ns            # Empirical. Added to `host_fetch` for the first command of a run.
  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_order: 1312ns
  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_dependency: 1600ns
  # The time from a host-launched kernel being ready until its first group can be placed.
  host_launch: 3.039us
  host_wake: 6240ns                  # The time from the end of what the host was blocked on until the host goes on.
dispatch:
  group_interval: 0.56ns             # The time that the dispatcher spends on each group. Later groups wait.
  # Empirical. When groups end, the dispatcher refills the units in turn, and gives each up to this many groups at a
  # time.
  refill_burst: 3
  # Empirical. A kernel's END is later by this much for each group of its last wave, as they do not end quite together.
  group_spread: 0.568ns
rates:
  flops_per_compute_unit: 4.843e11   # The arithmetic that one compute unit's groups share.
  flops_per_work_item: 3.591e9       # The most arithmetic that one work-item can use.
  # Empirical. If given, a unit's arithmetic goes to its oldest groups first, and not to all alike. Among groups that
  # were placed together, each this many work-items count as one age.
  oldest_first: 256
  bytes_per_device: 3.231e12         # The memory bandwidth that all groups share.
  bytes_per_work_item: 1.349e8       # The most bandwidth that one work-item can use, as it waits for each read.
  # Empirical. If given, reads slow down gradually as demand nears the bandwidth. A larger number makes the bend
  # sharper.
  saturation: 2.49
  # Empirical. Arithmetic slows the reads on its compute unit, by a factor of e for each this many work-items that
  # compute.
  starvation: 83.84
  flops_latency: 674ns               # Empirical. A kernel's END is this much later if its last group did arithmetic.
  bytes_latency: 880ns               # Empirical. A kernel's END is this much later if its last group moved bytes.
pipelines:
  clock: 1.98e9                      # Cycles per second.
  # Instructions of any kind. Additions and single-precision arithmetic have no other limit.
  issue: 3.976
  logic: 1.976                       # Instructions counted as `logic`.
  multiply: 1.995                    # Integer multiplications.
  double: 1.821                      # Double-precision instructions.
  special: 0.497                     # Instructions counted as `special`.
  divide: 0.4916                     # Single-precision divisions.
  sqrt: 0.554                        # Calls of `sqrt`.
  exp: 0.4231                        # Calls of `exp`.
  log: 0.1416                        # Calls of `log`.
  sin: 0.1363                        # Calls of `sin`.
  pow: 0.03766                       # Calls of `pow`.
  function: 0.1249                   # Calls of other functions: the mean of `atan2`, `tanh` and `erf`.
  integer_divide: 0.127              # Integer divisions.
  double_divide: 0.1378              # Double-precision divisions.
  double_function: 0.05402           # Double-precision functions: the mean of `exp`, `log` and `sin`.
  passes: 0.9996                     # Passes through the unit's own cache and its local memory, which are one store.
  constant_passes: 0.4996            # Passes through the cache for `constant` arrays.
  image_passes: 0.2488               # Passes of image reads.
  barriers: 0.4771                   # Warps that pass a barrier.
  # Requests to the shared cache: a line to read, a sector or part of a line to write.
  requests: 0.9992
  bytes: 48.12                       # Bytes from the shared cache.
  # Work-groups that the whole device starts. For a kernel with a `work` step, this takes the place of
  # `dispatch.group_interval` and `dispatch.group_spread`.
  work_groups: 0.8406
stalls:
  issue: 1.258                       # Between two instructions that do not depend on each other.
  arithmetic: 4.262                  # For the result of an arithmetic instruction.
  double: 8.152                      # For that of a double-precision one.
  branch: 19.51                      # For a branch.
  call: 16.59                        # For a call, for each cycle that it takes of the unit.
  local: 24.85                       # For local or constant memory.
  load: 31.97                        # For a load from the unit's own cache.
  image: 127.4                       # For an image read from that cache.
  extra_pass: 1.946                  # For each pass of an access after the first.
  barrier: 17.23                     # At a barrier.
  # From the end of a group until the next one runs in its slot. `latency.work_group` and `latency.work_group_release`
  # together take its place where they are longer.
  work_group: 355.4
  # How well warps fill each other's waits. A group's time alone and the busy time of each part of the device add up as
  # a norm with this exponent: 1 is their sum, and a large one their maximum.
  overlap: 2.3
memory:
  unit_cache_size: 123KiB            # What a compute unit's own cache holds.
  # The largest working set that the shared cache keeps whole. It keeps nothing of one half as large again.
  cache_size: 33359KiB
  scattered_cache_size: 27393KiB     # What it holds of data that every compute unit reads.
  cache_latency: 159.3ns             # A load from the shared cache.
  latency: 372.7ns                   # A load from memory.
  atomic_latency: 270.7ns            # An atomic in the shared cache, until its result is back.
  cache_bytes: 7.51e12               # Bytes per second that the shared cache gives to all units together.
  cache_requests: 1.273e11           # Requests per second that it takes from them.
  read_efficiency: 0.9728            # The share of the bandwidth that reading alone reaches.
  mixed_efficiency: 0.882            # The share that as much writing as reading reaches.
  scattered_reads: 3.163e10          # Scattered sectors per second that memory reads.
  scattered_writes: 1.317e10         # Scattered sectors per second that it updates.
  atomic_passes: 1.368e9             # Passes per second of atomics that all go to one place.
transfers:
  bytes_per_second: 1.182e10         # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 5.525e+10
  copy_bytes_per_second: 1.589e+12   # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 1.4001                 # Multiplies the time per byte of a read into pageable memory.
  latency: 1104ns                    # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a transfer, whichever comes first, as the queue moves to another
  # engine.
  switch: 6104ns
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: by_queue
  # Who stages pageable memory: a `thread` of the driver, which takes the oldest transfer that is ready, or the
  # `caller`, which is blocked until COMPLETE. The host copies for one transfer at a time.
  staging: thread
  # The caller stages a write of up to this size during its call, and is not blocked beyond that.
  inline_size: 65536
  staging_wake: 24.366us             # The time that the staging thread or the caller takes to notice that it can go on.
  # Empirical. Staging threads fall asleep when idle. A quarter of their idle time, up to this much, is added to
  # `staging_wake`.
  staging_sleep: 43168ns
stamps:
  # A host-launched kernel's START is taken when its `first_group` is placed, or with `ready` before
  # `latency.host_launch` and any wait for room.
  host_start: ready
driver:
  platform: nvidia                   # Whose platform name is shown after that of the real platform.
  # The answer to `CL_KERNEL_WORK_GROUP_SIZE`, if it is less than `max_work_group_size`.
  kernel_work_group_size: 256

sources:
  measured: [default_local_size, per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.warp_size,
      per_compute_unit.local_memory, per_compute_unit.local_memory_overhead, per_compute_unit.carve_outs,
      host_queue.submits_at_once, host_queue.channels, host_queue.channel_held_until, latency.work_group,
      latency.host_completion, latency.host_enqueue, latency.host_first_enqueue, latency.host_submit,
      latency.host_arrival, latency.host_fetch, latency.host_first_fetch, latency.host_order, latency.host_dependency,
      latency.host_launch, latency.host_wake, dispatch.group_interval, dispatch.group_spread,
      rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
      rates.saturation, rates.starvation, pipelines.issue, pipelines.logic, pipelines.multiply, pipelines.double,
      pipelines.special, pipelines.divide, pipelines.sqrt, pipelines.exp, pipelines.log, pipelines.sin, pipelines.pow,
      pipelines.function, pipelines.integer_divide, pipelines.double_divide, pipelines.double_function,
      pipelines.passes, pipelines.constant_passes, pipelines.image_passes, pipelines.barriers, pipelines.requests,
      pipelines.bytes, pipelines.work_groups, stalls.issue, stalls.arithmetic, stalls.double, stalls.branch,
      stalls.call, stalls.local, stalls.load, stalls.image, stalls.extra_pass, stalls.barrier, stalls.work_group,
      stalls.overlap, memory.unit_cache_size, memory.cache_size, memory.scattered_cache_size, memory.cache_latency,
      memory.latency, memory.atomic_latency, memory.cache_bytes, memory.cache_requests, memory.read_efficiency,
      memory.mixed_efficiency, memory.scattered_reads, memory.scattered_writes, memory.atomic_passes,
      transfers.bytes_per_second, transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second,
      transfers.read_scale, transfers.latency, transfers.switch, transfers.turns, transfers.staging,
      transfers.inline_size, transfers.staging_wake, transfers.staging_sleep, stamps.host_start]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, per_compute_unit.registers,
      device_queue.queues, pipelines.clock, driver.platform, driver.kernel_work_group_size]
  assumed: [per_compute_unit.default_registers, per_compute_unit.default_registers_reading, dispatch.refill_burst,
      rates.oldest_first, rates.flops_latency, rates.bytes_latency]

variation:
  latency.host_enqueue: [12.3us, 19us]
  latency.host_arrival: [3.97us, 4.26us]
  latency.host_order: [1.25us, 1.31us]
  latency.host_dependency: [1.47us, 1.63us]
  latency.host_wake: [5.54us, 8.54us]
  transfers.bytes_per_second: [7.99e09, 1.18e10]
  transfers.pinned_bytes_per_second: [5.52e10, 5.61e10]

fitted:
  by: clsim calibrate
  driver: "NVIDIA CUDA, 580.178.04"
  data: results/hardware/suite/h100-opencl/calibration.csv
  data_sha256: 67679d3dccb1132b599c344f9e8a94e711c68d270d74a96460a31b8868d4f5db
  keys: [transfers.bytes_per_second, transfers.read_scale, transfers.staging_wake]
  error: "median 1.19%, mean 2.87%, p90 8.63%, whole 12.03% in 56 scenario(s)"
  held_out_data: results/hardware/suite/h100-opencl/validation.csv
  held_out_error: "median 0.37%, mean 1.35%, p90 4.30%, whole 13.84% in 30 scenario(s)"
  earlier:
    by: clsim calibrate
    driver: "NVIDIA CUDA, 580.178.04"
    data: results/hardware/suite/h100-opencl/calibration.csv
    data_sha256: 67679d3dccb1132b599c344f9e8a94e711c68d270d74a96460a31b8868d4f5db
    keys: [rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item]
    error: "median 1.40%, mean 3.23%, p90 7.74%, whole 1.74% in 30 scenario(s)"
    held_out_data: results/hardware/suite/h100-opencl/validation.csv
    held_out_error: "median 3.96%, mean 10.21%, p90 21.51%, whole 6.65% in 30 scenario(s)"
    earlier:
      by: clsim calibrate
      driver: "NVIDIA CUDA, 580.178.04"
      data: results/hardware/suite/h100-opencl/calibration.csv
      data_sha256: 67679d3dccb1132b599c344f9e8a94e711c68d270d74a96460a31b8868d4f5db
      keys: [latency.host_fetch, latency.host_launch]
      undetermined: [latency.work_group]
      error: "median 0.33%, mean 2.77%, p90 5.28%, whole 1.33% in 34 scenario(s)"
      held_out_data: results/hardware/suite/h100-opencl/validation.csv
      held_out_error: "median 0.67%, mean 4.07%, p90 7.93%, whole 5.28% in 30 scenario(s)"
