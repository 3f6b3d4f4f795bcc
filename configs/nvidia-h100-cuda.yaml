format: 1
description: "NVIDIA H100 (80 GB, HBM3), with CUDA dynamic parallelism standing in for device-side enqueue. The queue
    holds the 8,192 pending launches that the measurements ran with (CUDA's default is 2,048); its bytes are nominal.
    Keys that `fitted` does not name are the H200's, which has the same chip."

compute_units: 132                   # The number of compute units.
max_work_group_size: 1024            # The most work-items in one group.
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
  carve_outs: [8KiB, 16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  # Empirical. A device-enqueued kernel's carve-out is chosen to hold only this many work-items.
  child_carve_out_items: 1024
device_queue:
  size: 1MiB                         # The bytes of a device queue whose scenario gives none.
  command_size: 128B                 # The bytes that one command takes in the queue.
  # The stamp at which a command gives its bytes back to the queue. With `tail_call`, that is END for a kernel that has
  # a `wait_kernel` or `tail_launch` child, and COMPLETE for any other.
  held_until: tail_call
host_queue:
  # How many hardware channels the host queues share. A channel passes its kernels on in order, even those of an out-of-
  # order queue. A queue keeps its channel until another queue takes it. It then takes an idle one, or else the one that
  # was used longest ago.
  channels: 8
  # How long a kernel holds back the next one of its channel: until it is `complete`, or only until it is `ready` to
  # run.
  channel_held_until: ready
latency:
  enqueue: 7.307us                   # The time that a work-item spends in one device-side enqueue call.
  # The time from a device-enqueued kernel being ready until its first group can be placed.
  launch: 326ns
  # The time from the last thing that a device-enqueued kernel waits for until the kernel is ready.
  dependency: 4.421us
  # Empirical. Added to `dependency` for a child that waits for the END of a parent which is itself a child.
  parent_end: 1.995us
  work_group: 384ns                  # The time from a work-group being placed on a compute unit until its body begins.
  work_group_release: 535ns          # The time from a work-group's end until another can take its room.
  # The time from a kernel's END, or its last child's COMPLETE if that is later, until its own COMPLETE.
  completion: 3.419us
  host_completion: 0ns               # Replaces `completion` for a host-launched kernel that has no children.
  host_enqueue: 4433ns               # The time that the host spends in one enqueue call, with its flush.
  # The part of a call during which the other threads of a `threads` step cannot begin one. The default is all.
  host_exclusive: 2942ns
  host_first_enqueue: 177ns          # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 0ns                   # The time from a host command being flushed until its SUBMIT.
  host_arrival: 8106ns               # The time from a host command's SUBMIT until it can be ready.
  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_order: 2368ns
  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_dependency: 2560ns
  host_wake: 2361ns                  # The time from the end of what the host was blocked on until the host goes on.
enqueue_calls:
  # Empirical. Replaces `latency.enqueue` for a work-item's second and later `wait_kernel` calls.
  appended: 6.227us
  # Empirical. Added to a call for each other call that is under way on the same compute unit.
  unit_contention: 241ns
  # Empirical. Added to a call when one other call is under way anywhere on the device. See `device_exponent` for more.
  device_contention: 552ns
  # Empirical. The cost of contention grows as the number of other callers raised to this exponent.
  device_exponent: 0.61064
command_buffers:
  # The time that the host spends in enqueuing a whole buffer. It replaces `latency.host_enqueue`.
  enqueue: 1938ns
  # The time from a buffer's SUBMIT until its first command can be ready. It replaces `latency.host_arrival`.
  arrival: 5448ns
  # The time from the COMPLETE of one of a buffer's commands until the next is ready. It replaces `latency.host_order`.
  order: 1248ns
dispatch:
  running_kernels: 128               # The most kernels that can be between START and END at once.
  launch_interval: 215ns             # The least time between the first groups of two kernels.
  group_interval: 1.428ns            # The time that the dispatcher spends on each group. Later groups wait.
  # Empirical. The runtime sees the END of a child that waits, or that is waited for, this much later for each other
  # such END that it is still handling.
  backlog: 755ns
  # A parent completes at the same moment as its `wait_kernel` child, without `latency.completion` of its own.
  tail_calls: true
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
  bytes_per_second: 1.171e10         # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 5.06e+10
  copy_bytes_per_second: 1.344e+12   # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 1.015                  # Multiplies the time per byte of a read into pageable memory.
  latency: 0ns                       # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a transfer, whichever comes first, as the queue moves to another
  # engine.
  switch: 3640ns
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: by_queue
  # Who stages pageable memory: a `thread` of the driver, which takes the oldest transfer that is ready, or the
  # `caller`, which is blocked until COMPLETE. The host copies for one transfer at a time.
  staging: caller
  # The caller stages a write of up to this size during its call, and is not blocked beyond that.
  inline_size: 1048576
  staging_wake: 1.547us              # The time that the staging thread or the caller takes to notice that it can go on.
stamps:
  # With `last_end`, a kernel reports as COMPLETE the latest END of itself and its descendants.
  complete: last_end
driver:
  platform: nvidia                   # Whose platform name is shown after that of the real platform.

sources:
  measured: [per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.warp_size,
      per_compute_unit.local_memory, per_compute_unit.local_memory_overhead, per_compute_unit.carve_outs,
      per_compute_unit.child_carve_out_items, device_queue.held_until, host_queue.channels,
      host_queue.channel_held_until, latency.enqueue, latency.launch, latency.dependency, latency.parent_end,
      latency.work_group, latency.work_group_release, latency.completion, latency.host_completion, latency.host_enqueue,
      latency.host_exclusive, latency.host_first_enqueue, latency.host_submit, latency.host_arrival, latency.host_order,
      latency.host_dependency, latency.host_wake, enqueue_calls.appended, enqueue_calls.unit_contention,
      enqueue_calls.device_contention, enqueue_calls.device_exponent, command_buffers.enqueue, command_buffers.arrival,
      command_buffers.order, dispatch.running_kernels, dispatch.launch_interval, dispatch.group_interval,
      dispatch.backlog, dispatch.tail_calls, rates.flops_per_compute_unit, rates.flops_per_work_item,
      rates.bytes_per_device, rates.bytes_per_work_item, rates.saturation, rates.starvation, pipelines.issue,
      pipelines.logic, pipelines.multiply, pipelines.double, pipelines.special, pipelines.divide, pipelines.sqrt,
      pipelines.exp, pipelines.log, pipelines.sin, pipelines.pow, pipelines.function, pipelines.integer_divide,
      pipelines.double_divide, pipelines.double_function, pipelines.passes, pipelines.constant_passes,
      pipelines.image_passes, pipelines.barriers, pipelines.requests, pipelines.bytes, pipelines.work_groups,
      stalls.issue, stalls.arithmetic, stalls.double, stalls.branch, stalls.call, stalls.local, stalls.load,
      stalls.image, stalls.extra_pass, stalls.barrier, stalls.work_group, stalls.overlap, memory.unit_cache_size,
      memory.cache_size, memory.scattered_cache_size, memory.cache_latency, memory.latency, memory.atomic_latency,
      memory.cache_bytes, memory.cache_requests, memory.read_efficiency, memory.mixed_efficiency,
      memory.scattered_reads, memory.scattered_writes, memory.atomic_passes, transfers.bytes_per_second,
      transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second, transfers.read_scale, transfers.latency,
      transfers.switch, transfers.turns, transfers.staging, transfers.inline_size, transfers.staging_wake,
      stamps.complete]
  driver: [compute_units, max_work_group_size, device_queue.size, device_queue.command_size, pipelines.clock,
      driver.platform]
  assumed: [rates.oldest_first, rates.flops_latency, rates.bytes_latency]

variation:
  latency.host_enqueue: [3.7us, 5.48us]
  latency.host_arrival: [6.72us, 8.54us]
  latency.host_order: [1.63us, 2.37us]
  latency.host_dependency: [1.98us, 2.56us]
  latency.host_wake: [2.14us, 2.42us]
  transfers.bytes_per_second: [1.14e10, 1.51e10]
  transfers.pinned_bytes_per_second: [5.06e10, 5.49e10]
  command_buffers.enqueue: [1.56us, 2.73us]
  command_buffers.arrival: [4.86us, 6.8us]
  command_buffers.order: [992ns, 1.25us]

fitted:
  by: clsim calibrate
  driver: "CUDA dynamic parallelism, CUDA 13.0"
  data: results/hardware/suite/h100-cuda/calibration.csv
  data_sha256: ecbb5e9f8c16e7c99b1a6877647ee0bf3d2daf33023dc954c5449e37784fa05c
  keys: [transfers.bytes_per_second, transfers.read_scale, transfers.staging_wake]
  error: "median 0.10%, mean 0.83%, p90 4.00%, whole 4.86% in 56 scenario(s)"
  held_out_data: results/hardware/suite/h100-cuda/validation.csv
  held_out_error: "median 0.13%, mean 0.23%, p90 0.54%, whole 4.33% in 30 scenario(s)"
  earlier:
    by: clsim calibrate
    driver: "CUDA dynamic parallelism, CUDA 13.0"
    data: results/hardware/suite/h100-cuda/calibration.csv
    data_sha256: ecbb5e9f8c16e7c99b1a6877647ee0bf3d2daf33023dc954c5449e37784fa05c
    keys: [latency.enqueue, latency.dependency, latency.work_group, enqueue_calls.appended]
    error: "median 0.63%, mean 1.35%, p90 3.92%, whole 0.96% in 15 scenario(s)"
