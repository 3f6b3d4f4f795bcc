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
  carve_outs: [8192, 16384, 32768, 65536, 102400, 135168, 167936, 200704, 233472]
  # Empirical. A device-enqueued kernel's carve-out is chosen to hold only this many work-items.
  child_carve_out_items: 1024
device_queue:
  held_until: complete               # The stamp at which a command gives its bytes back to the queue.
host_queue:
  # How many hardware channels the host queues share. A channel passes its kernels on in order, even those of an out-of-
  # order queue. A queue keeps its channel until another queue takes it. It then takes an idle one, or else the one that
  # was used longest ago.
  channels: 8
  # How long a kernel holds back the next one of its channel: until it is `complete`, or only until it is `ready` to
  # run.
  channel_held_until: ready
latency:
  enqueue: 6.813us                   # The time that a work-item spends in one device-side enqueue call.
  # The time from a device-enqueued kernel being ready until its first group can be placed.
  launch: 423ns
  # The time from the last thing that a device-enqueued kernel waits for until the kernel is ready.
  dependency: 4.148us
  # Empirical. Added to `dependency` for a child that waits for the END of a parent which is itself a child.
  parent_end: 2.349us
  start: 153ns                       # The time from a device-enqueued kernel's START until its first groups begin.
  work_group: 384ns                  # The time from a work-group being placed on a compute unit until its body begins.
  # The time from a kernel's END, or its last child's COMPLETE if that is later, until its own COMPLETE.
  completion: 2.853us
  host_completion: 1.395us           # Replaces `completion` for a host-launched kernel that has no children.
  host_enqueue: 3697ns               # The time that the host spends in one enqueue call, with its flush.
  # The part of a call during which the other threads of a `threads` step cannot begin one. The default is all.
  host_exclusive: 1816ns
  host_first_enqueue: 0ns            # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 0ns                   # The time from a host command being flushed until its SUBMIT.
  host_arrival: 7803ns               # The time from a host command's SUBMIT until it can be ready.
  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_order: 2048ns
  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_dependency: 2240ns
  host_wake: 2182ns                  # The time from the end of what the host was blocked on until the host goes on.
enqueue_calls:
  # Empirical. Added to a call for each other call that is under way on the same compute unit.
  unit_contention: 242ns
  # Empirical. Added to a call when one other call is under way anywhere on the device. See `device_exponent` for more.
  device_contention: 172ns
command_buffers:
  # The time that the host spends in enqueuing a whole buffer. It replaces `latency.host_enqueue`.
  enqueue: 1645ns
  # The time from a buffer's SUBMIT until its first command can be ready. It replaces `latency.host_arrival`.
  arrival: 5254ns
  # The time from the COMPLETE of one of a buffer's commands until the next is ready. It replaces `latency.host_order`.
  order: 1184ns
dispatch:
  running_kernels: 128               # The most kernels that can be between START and END at once.
  launch_interval: 138ns             # The least time between the first groups of two kernels.
  group_interval: 1.619ns            # The time that the dispatcher spends on each group. Later groups wait.
  # A parent completes at the same moment as its `wait_kernel` child, without `latency.completion` of its own.
  tail_calls: true
rates:
  flops_per_compute_unit: 4.874e11   # The arithmetic that one compute unit's groups share.
  flops_per_work_item: 3.531e9       # The most arithmetic that one work-item can use.
  # Empirical. If given, a unit's arithmetic goes to its oldest groups first, and not to all alike. Among groups that
  # were placed together, each this many work-items count as one age.
  oldest_first: 256
  bytes_per_device: 4.168e12         # The memory bandwidth that all groups share.
  bytes_per_work_item: 1.403e8       # The most bandwidth that one work-item can use, as it waits for each read.
  bytes_latency: 1.121us             # Empirical. A kernel's END is this much later if its last group moved bytes.
transfers:
  bytes_per_second: 1.558e10         # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 5.515e10
  copy_bytes_per_second: 1.959e12    # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 1.1466                 # Multiplies the time per byte of a read into pageable memory.
  latency: 0                         # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a transfer, whichever comes first, as the queue moves to another
  # engine.
  switch: 526ns
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: by_queue
  # Who stages pageable memory: a `thread` of the driver, which takes the oldest transfer that is ready, or the
  # `caller`, which is blocked until COMPLETE. The host copies for one transfer at a time.
  staging: caller
  # The caller stages a write of up to this size during its call, and is not blocked beyond that.
  inline_size: 1048576
  staging_wake: 0                    # The time that the staging thread or the caller takes to notice that it can go on.
stamps:
  # With `last_end`, a kernel reports as COMPLETE the latest END of itself and its descendants.
  complete: last_end
  # A host-launched kernel's START is taken when its `first_group` is placed, or with `ready` before
  # `latency.host_launch` and any wait for room.
  host_start: first_group
  # With `with_children`, a host-launched kernel reports its COMPLETE as END, unless a child is `wait_kernel`.
  host_end: last_group

sources:
  measured: [host_queue.channels, host_queue.channel_held_until, latency.enqueue, latency.launch, latency.dependency,
      latency.start, latency.work_group, latency.completion, latency.host_completion, latency.host_enqueue,
      latency.host_exclusive, latency.host_first_enqueue, latency.host_submit, latency.host_arrival, latency.host_order,
      latency.host_dependency, latency.host_wake, enqueue_calls.unit_contention, enqueue_calls.device_contention,
      command_buffers.enqueue, command_buffers.arrival, command_buffers.order, dispatch.running_kernels,
      dispatch.launch_interval, dispatch.group_interval, rates.flops_per_compute_unit, rates.flops_per_work_item,
      rates.bytes_per_device, rates.bytes_per_work_item, rates.bytes_latency, transfers.bytes_per_second,
      transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second, transfers.read_scale, transfers.latency,
      transfers.switch, transfers.turns, transfers.staging, transfers.inline_size, transfers.staging_wake,
      stamps.host_start, stamps.host_end]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, per_compute_unit.work_groups,
      per_compute_unit.work_items, per_compute_unit.warp_size, per_compute_unit.local_memory,
      per_compute_unit.local_memory_overhead]
  assumed: [per_compute_unit.carve_outs, per_compute_unit.child_carve_out_items, device_queue.held_until,
      latency.parent_end, dispatch.tail_calls, rates.oldest_first, stamps.complete]

fitted:
  by: clsim calibrate
  driver: "NVIDIA H200 (CUDA dynamic parallelism), CUDA 13.0"
  data: results/hardware/suite/h200-cuda/calibration.csv
  data_sha256: 2a28c0f9f00c4cebf65f4745d08a44335bd6d7917399dce0ac2c1d3ab7c31eaf
  keys: [transfers.bytes_per_second, transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second,
      transfers.read_scale, transfers.latency, transfers.switch, transfers.staging_wake]
  error: "median 0.00%, mean 0.41%, p90 0.33%, whole 10.06% in 167 scenario(s)"
  held_out_data: results/hardware/suite/h200-cuda/validation.csv
  held_out_error: "median 0.14%, mean 0.24%, p90 0.57%, whole 9.10% in 30 scenario(s)"
  earlier:
    by: clsim calibrate
    driver: "NVIDIA H200 (CUDA dynamic parallelism), CUDA 13.0"
    data: results/hardware/suite/h200-cuda/calibration.csv
    data_sha256: 2a28c0f9f00c4cebf65f4745d08a44335bd6d7917399dce0ac2c1d3ab7c31eaf
    keys: [latency.enqueue, latency.launch, latency.completion, latency.dependency, latency.start, latency.work_group,
        latency.host_completion, enqueue_calls.unit_contention, enqueue_calls.device_contention,
        dispatch.launch_interval, dispatch.group_interval, rates.flops_per_compute_unit, rates.flops_per_work_item,
        rates.bytes_per_device, rates.bytes_per_work_item, rates.bytes_latency]
    undetermined: [latency.parent_end]
    error: "median 0.94%, mean 5.21%, p90 12.52%, whole 3.49% in 134 scenario(s)"
    held_out_data: results/hardware/suite/h200-cuda/validation.csv
    held_out_error: "median 1.61%, mean 7.77%, p90 25.20%, whole 5.01% in 120 scenario(s)"
