format: 1
description: "'NVIDIA H200', fitted to calibration.csv."

compute_units: 132                   # The number of compute units.
max_work_group_size: 1024            # The most work-items in one group.
max_local_memory: 49152              # The most local memory of one group.
non_uniform_work_groups: false       # Whether a local size need not divide the global size.
per_compute_unit:
  work_groups: 32                    # The most work-groups that a unit holds.
  work_items: 2048                   # The most work-items that a unit holds.
  # How many work-items run in lockstep, as a warp or wavefront. A work-group takes room, registers and arithmetic for
  # whole warps.
  warp_size: 32
  local_memory: 233472               # The local memory of a unit.
  local_memory_overhead: 1024        # The local memory that each work-group takes beyond what it asks for.
  # The sizes that a unit's local memory can be set to, where it shares storage with a cache. A kernel needs the
  # smallest size that holds as many of its groups as would otherwise fit. A unit keeps its size until it is empty, and
  # until then refuses kernels that need more.
  carve_outs: [16384, 32768, 65536, 102400, 135168, 167936, 200704, 233472]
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
  work_group: 401ns                  # The time from a work-group being placed on a compute unit until its body begins.
  host_completion: 0ns               # Replaces `completion` for a host-launched kernel that has no children.
  host_enqueue: 19010ns              # The time that the host spends in one enqueue call, with its flush.
  host_first_enqueue: 8286ns         # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 3232ns                # The time from a host command being flushed until its SUBMIT.
  host_arrival: 4256ns               # The time from a host command's SUBMIT until it can be ready.
  # Empirical. The least time from a kernel's arrival until `host_launch` can begin. It passes while the kernel waits.
  host_fetch: 3.421us
  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_order: 1280ns
  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_dependency: 1600ns
  # The time from a host-launched kernel being ready until its first group can be placed.
  host_launch: 2.93us
  host_wake: 8544ns                  # The time from the end of what the host was blocked on until the host goes on.
dispatch:
  group_interval: 0.731ns            # The time that the dispatcher spends on each group. Later groups wait.
  # Empirical. When groups end, the dispatcher refills the units in turn, and gives each up to this many groups at a
  # time.
  refill_burst: 3
rates:
  flops_per_compute_unit: 4.832e11   # The arithmetic that one compute unit's groups share.
  flops_per_work_item: 3.588e9       # The most arithmetic that one work-item can use.
  # Empirical. If given, a unit's arithmetic goes to its oldest groups first, and not to all alike. Among groups that
  # were placed together, each this many work-items count as one age.
  oldest_first: 256
  bytes_per_device: 4.5e12           # The memory bandwidth that all groups share.
  bytes_per_work_item: 1.159e8       # The most bandwidth that one work-item can use, as it waits for each read.
pipelines:
  clock: 1.98e9                      # Cycles per second.
  # Instructions of any kind. Additions and single-precision arithmetic have no other limit.
  issue: 3.973
  logic: 1.975                       # Instructions counted as `logic`.
  multiply: 1.993                    # Integer multiplications.
  double: 1.821                      # Double-precision instructions.
  special: 0.4966                    # Instructions counted as `special`.
  divide: 0.4917                     # Single-precision divisions.
  sqrt: 0.5559                       # Calls of `sqrt`.
  exp: 0.4241                        # Calls of `exp`.
  log: 0.1416                        # Calls of `log`.
  sin: 0.136                         # Calls of `sin`.
  pow: 0.03795                       # Calls of `pow`.
  function: 0.1249                   # Calls of other functions: the mean of `atan2`, `tanh` and `erf`.
  integer_divide: 0.1271             # Integer divisions.
  double_divide: 0.1377              # Double-precision divisions.
  double_function: 0.05406           # Double-precision functions: the mean of `exp`, `log` and `sin`.
  passes: 0.997                      # Passes through the unit's own cache and its local memory, which are one store.
  constant_passes: 0.4994            # Passes through the cache for `constant` arrays.
  image_passes: 0.2483               # Passes of image reads.
  barriers: 0.4764                   # Warps that pass a barrier.
  # Requests to the shared cache: a line to read, a sector or part of a line to write.
  requests: 0.9964
  bytes: 48.7                        # Bytes from the shared cache.
  # Work-groups that the whole device starts. For a kernel with a `work` step, this takes the place of
  # `dispatch.group_interval` and `dispatch.group_spread`.
  work_groups: 0.8406
stalls:
  issue: 1.261                       # Between two instructions that do not depend on each other.
  arithmetic: 4.254                  # For the result of an arithmetic instruction.
  double: 8.152                      # For that of a double-precision one.
  branch: 19.6                       # For a branch.
  call: 16.63                        # For a call, for each cycle that it takes of the unit.
  local: 24.89                       # For local or constant memory.
  load: 32.21                        # For a load from the unit's own cache.
  image: 127.6                       # For an image read from that cache.
  extra_pass: 1.951                  # For each pass of an access after the first.
  barrier: 17.2                      # At a barrier.
  # From the end of a group until the next one runs in its slot. `latency.work_group` and `latency.work_group_release`
  # together take its place where they are longer.
  work_group: 353.4
  # How well warps fill each other's waits. A group's time alone and the busy time of each part of the device add up as
  # a norm with this exponent: 1 is their sum, and a large one their maximum.
  overlap: 2.25
memory:
  unit_cache_size: 135KiB            # What a compute unit's own cache holds.
  # The largest working set that the shared cache keeps whole. It keeps nothing of one half as large again.
  cache_size: 36689KiB
  scattered_cache_size: 33369KiB     # What it holds of data that every compute unit reads.
  cache_latency: 157.1ns             # A load from the shared cache.
  latency: 357.5ns                   # A load from memory.
  atomic_latency: 270.4ns            # An atomic in the shared cache, until its result is back.
  cache_bytes: 8.67e12               # Bytes per second that the shared cache gives to all units together.
  cache_requests: 1.476e11           # Requests per second that it takes from them.
  read_efficiency: 0.9712            # The share of the bandwidth that reading alone reaches.
  mixed_efficiency: 0.8561           # The share that as much writing as reading reaches.
  scattered_reads: 3.873e10          # Scattered sectors per second that memory reads.
  scattered_writes: 1.542e10         # Scattered sectors per second that it updates.
  atomic_passes: 1.365e9             # Passes per second of atomics that all go to one place.
transfers:
  bytes_per_second: 9.799e9          # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 5.609e+10
  copy_bytes_per_second: 1.943e+12   # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 1.338                  # Multiplies the time per byte of a read into pageable memory.
  latency: 1088ns                    # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a transfer, whichever comes first, as the queue moves to another
  # engine.
  switch: 4088ns
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: by_queue
  # Who stages pageable memory: a `thread` of the driver, which takes the oldest transfer that is ready, or the
  # `caller`, which is blocked until COMPLETE. The host copies for one transfer at a time.
  staging: thread
  # The caller stages a write of up to this size during its call, and is not blocked beyond that.
  inline_size: 65536
  staging_wake: 20.502us             # The time that the staging thread or the caller takes to notice that it can go on.
  # Empirical. Staging threads fall asleep when idle. A quarter of their idle time, up to this much, is added to
  # `staging_wake`.
  staging_sleep: 82.855us
stamps:
  # A host-launched kernel's START is taken when its `first_group` is placed, or with `ready` before
  # `latency.host_launch` and any wait for room.
  host_start: ready

sources:
  measured: [per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.warp_size,
      per_compute_unit.local_memory, per_compute_unit.local_memory_overhead, host_queue.submits_at_once,
      host_queue.channels, host_queue.channel_held_until, latency.host_completion, latency.host_enqueue,
      latency.host_first_enqueue, latency.host_submit, latency.host_arrival, latency.host_fetch, latency.host_order,
      latency.host_dependency, latency.host_launch, latency.host_wake, dispatch.group_interval,
      rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
      pipelines.issue, pipelines.logic, pipelines.multiply, pipelines.double, pipelines.special, pipelines.divide,
      pipelines.sqrt, pipelines.exp, pipelines.log, pipelines.sin, pipelines.pow, pipelines.function,
      pipelines.integer_divide, pipelines.double_divide, pipelines.double_function, pipelines.passes,
      pipelines.constant_passes, pipelines.image_passes, pipelines.barriers, pipelines.requests, pipelines.bytes,
      pipelines.work_groups, stalls.issue, stalls.arithmetic, stalls.double, stalls.branch, stalls.call, stalls.local,
      stalls.load, stalls.image, stalls.extra_pass, stalls.barrier, stalls.work_group, stalls.overlap,
      memory.unit_cache_size, memory.cache_size, memory.scattered_cache_size, memory.cache_latency, memory.latency,
      memory.atomic_latency, memory.cache_bytes, memory.cache_requests, memory.read_efficiency, memory.mixed_efficiency,
      memory.scattered_reads, memory.scattered_writes, memory.atomic_passes, transfers.bytes_per_second,
      transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second, transfers.read_scale, transfers.latency,
      transfers.switch, transfers.turns, transfers.staging, transfers.inline_size, transfers.staging_wake,
      stamps.host_start]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, device_queue.queues,
      pipelines.clock]
  assumed: [per_compute_unit.carve_outs, latency.work_group, dispatch.refill_burst, rates.oldest_first,
      transfers.staging_sleep]

fitted:
  by: clsim calibrate
  driver: "NVIDIA H200 (NVIDIA CUDA), 580.178.04"
  data: h200-opencl-c-data/calibration.csv
  data_sha256: 7478ff64b6aafab07df3da1d88126f3d5d52465a0b5cf1db085bf2dc0742279d
  keys: [transfers.bytes_per_second, transfers.read_scale, transfers.staging_wake]
  undetermined: [transfers.staging_sleep]
  error: "median 2.32%, mean 13.02%, p90 40.92%, whole 8.66% in 56 scenario(s)"
  held_out_data: h200-opencl-c-data/validation.csv
  held_out_error: "median 1.00%, mean 1.45%, p90 2.65%, whole 16.88% in 30 scenario(s)"
  earlier:
    by: clsim calibrate
    driver: "NVIDIA H200 (NVIDIA CUDA), 580.178.04"
    data: h200-opencl-c-data/calibration.csv
    data_sha256: 7478ff64b6aafab07df3da1d88126f3d5d52465a0b5cf1db085bf2dc0742279d
    keys: [latency.host_fetch, latency.host_launch, dispatch.group_interval, rates.flops_per_compute_unit,
        rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item]
    undetermined: [latency.work_group]
    error: "median 1.43%, mean 12.12%, p90 21.68%, whole 6.60% in 65 scenario(s)"
    held_out_data: h200-opencl-c-data/validation.csv
    held_out_error: "median 2.67%, mean 7.73%, p90 16.10%, whole 5.30% in 60 scenario(s)"
