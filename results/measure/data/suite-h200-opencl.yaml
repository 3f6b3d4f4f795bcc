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
  work_group: 629ns                  # The time from a work-group being placed on a compute unit until its body begins.
  # The time from a kernel's END, or its last child's COMPLETE if that is later, until its own COMPLETE.
  completion: 447ns
  host_enqueue: 13767ns              # The time that the host spends in one enqueue call, with its flush.
  host_first_enqueue: 6777ns         # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 2752ns                # The time from a host command being flushed until its SUBMIT.
  host_arrival: 4000ns               # The time from a host command's SUBMIT until it can be ready.
  # Empirical. The least time from a kernel's arrival until `host_launch` can begin. It passes while the kernel waits.
  host_fetch: 2.75us
  host_first_fetch: 1.338us          # Empirical. Added to `host_fetch` for the first command of a run.
  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_order: 1312ns
  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_dependency: 1632ns
  # The time from a host-launched kernel being ready until its first group can be placed.
  host_launch: 2.37us
  host_wake: 6651ns                  # The time from the end of what the host was blocked on until the host goes on.
dispatch:
  group_interval: 0.655ns            # The time that the dispatcher spends on each group. Later groups wait.
  # Empirical. When groups end, the dispatcher refills the units in turn, and gives each up to this many groups at a
  # time.
  refill_burst: 3
rates:
  flops_per_compute_unit: 4.78e11    # The arithmetic that one compute unit's groups share.
  flops_per_work_item: 3.461e9       # The most arithmetic that one work-item can use.
  # Empirical. If given, a unit's arithmetic goes to its oldest groups first, and not to all alike. Among groups that
  # were placed together, each this many work-items count as one age.
  oldest_first: 256
  bytes_per_device: 4.609e12         # The memory bandwidth that all groups share.
  bytes_per_work_item: 1.417e8       # The most bandwidth that one work-item can use, as it waits for each read.
  # Empirical. If given, reads slow down gradually as demand nears the bandwidth. A larger number makes the bend
  # sharper.
  saturation: 2.255
  # Empirical. Arithmetic slows the reads on its compute unit, by a factor of e for each this many work-items that
  # compute.
  starvation: 3.577
  bytes_latency: 1.589us             # Empirical. A kernel's END is this much later if its last group moved bytes.
transfers:
  bytes_per_second: 1.194e10         # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 5.504e10
  copy_bytes_per_second: 1.592e12    # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 1.204                  # Multiplies the time per byte of a read into pageable memory.
  latency: 7.757us                   # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a transfer, whichever comes first, as the queue moves to another
  # engine.
  switch: 0
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: by_queue
  # Who stages pageable memory: a `thread` of the driver, which takes the oldest transfer that is ready, or the
  # `caller`, which is blocked until COMPLETE. The host copies for one transfer at a time.
  staging: thread
  # The caller stages a write of up to this size during its call, and is not blocked beyond that.
  inline_size: 65536
  staging_wake: 48.737us             # The time that the staging thread or the caller takes to notice that it can go on.
  # Empirical. A staging thread falls asleep when idle. A quarter of its idle time, up to this much, is added to
  # `staging_wake`.
  staging_sleep: 0
stamps:
  # A host-launched kernel's START is taken when its `first_group` is placed, or with `ready` before
  # `latency.host_launch` and any wait for room.
  host_start: ready

sources:
  measured: [per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.warp_size,
      per_compute_unit.local_memory, per_compute_unit.local_memory_overhead, host_queue.submits_at_once,
      host_queue.channels, host_queue.channel_held_until, latency.host_enqueue, latency.host_first_enqueue,
      latency.host_submit, latency.host_arrival, latency.host_fetch, latency.host_first_fetch, latency.host_order,
      latency.host_dependency, latency.host_launch, latency.host_wake, dispatch.group_interval,
      rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
      rates.saturation, rates.bytes_latency, transfers.bytes_per_second, transfers.pinned_bytes_per_second,
      transfers.copy_bytes_per_second, transfers.read_scale, transfers.latency, transfers.switch, transfers.turns,
      transfers.staging, transfers.inline_size, transfers.staging_wake, stamps.host_start]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, device_queue.queues]
  assumed: [per_compute_unit.carve_outs, latency.work_group, latency.completion, dispatch.refill_burst,
      rates.oldest_first, rates.starvation, transfers.staging_sleep]

fitted:
  by: clsim calibrate
  driver: "NVIDIA H200 (NVIDIA CUDA), 580.178.04"
  data: results/hardware/suite/h200-opencl/calibration.csv
  data_sha256: b66f0d430359b98de8a15386a1f0d8b96f2b93bc7201608585d9efac8ff983fc
  keys: [transfers.bytes_per_second, transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second,
      transfers.read_scale, transfers.latency, transfers.switch, transfers.staging_wake]
  undetermined: [transfers.staging_sleep]
  error: "median 7.68%, mean 12.53%, p90 30.56%, whole 11.69% in 167 scenario(s)"
  held_out_data: results/hardware/suite/h200-opencl/validation.csv
  held_out_error: "median 0.54%, mean 1.21%, p90 3.18%, whole 14.06% in 30 scenario(s)"
  earlier:
    by: clsim calibrate
    driver: "NVIDIA H200 (NVIDIA CUDA), 580.178.04"
    data: results/hardware/suite/h200-opencl/calibration.csv
    data_sha256: b66f0d430359b98de8a15386a1f0d8b96f2b93bc7201608585d9efac8ff983fc
    keys: [latency.host_fetch, latency.host_first_fetch, latency.host_launch, dispatch.group_interval,
        rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
        rates.saturation, rates.bytes_latency]
    undetermined: [latency.completion, latency.work_group, rates.starvation]
    error: "median 1.45%, mean 4.00%, p90 12.13%, whole 2.91% in 65 scenario(s)"
    held_out_data: results/hardware/suite/h200-opencl/validation.csv
    held_out_error: "median 2.59%, mean 7.84%, p90 21.60%, whole 7.29% in 60 scenario(s)"
