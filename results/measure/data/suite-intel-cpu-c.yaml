format: 1
description: "'AMD EPYC', fitted to calibration.csv."

compute_units: 2                     # The number of compute units.
compute_scale: 0.9986                # Multiplies every fixed-time `compute`.
max_work_group_size: 8192            # The most work-items in one group.
max_local_memory: 262144             # The most local memory of one group.
non_uniform_work_groups: true        # Whether a local size need not divide the global size.
per_compute_unit:
  work_groups: 1                     # The most work-groups that a unit holds.
host_queue:
  # The runtime submits each command as it is enqueued, even in a queue without `auto_flush`.
  submits_at_once: true
latency:
  enqueue: 879ns                     # The time that a work-item spends in one device-side enqueue call.
  # The time from a device-enqueued kernel being ready until its first group can take a slot.
  launch: 1.394us
  # How long a device-enqueued kernel's first groups occupy their compute units before its START.
  setup: 1.353us
  start: 566ns                       # The time from a device-enqueued kernel's START until its first groups begin.
  # The time from a work-group taking its slot on a compute unit until its body begins.
  work_group: 187ns
  host_completion: 0ns               # Replaces `completion` for a host-launched kernel that has no children.
  host_enqueue: 5724ns               # The time that the host spends in one enqueue call, with its flush.
  host_first_enqueue: 3179ns         # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 170ns                 # The time from a host command being flushed until its SUBMIT.
  host_arrival: 3324ns               # The time from a host command's SUBMIT until it can be ready.
  # Empirical. The least time from a kernel's arrival until `host_launch` can begin. It passes while the kernel waits.
  host_fetch: 0
  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_order: 280ns
  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_dependency: 7260ns
  # The time from a host-launched kernel being ready until its first group can take a slot.
  host_launch: 1.536us
  host_start: 1.523us                # The time from a host-launched kernel's START until its first groups begin.
  host_wake: 3445ns                  # The time from the end of what the host was blocked on until the host goes on.
enqueue_calls:
  serial: true                       # A group's work-items call one after another, as on a CPU.
  # Empirical. With `work_stealing`: added to a call whose child can run at once, while another compute unit has no work
  # of its own and so takes the child.
  hand_over: 664ns
dispatch:
  # `first_come`: kernels dispatch their groups in the order in which they became able to. `newest_first`: the reverse,
  # which walks a tree depth first. `work_stealing`: each compute unit takes its own newest work, or else another's
  # oldest. `rounds`: a scheduler launches children in batches, each when the batch before has ended.
  policy: work_stealing
  # With `work_stealing`: the time that a compute unit spends in taking another unit's work.
  steal: 3.517us
rates:
  flops_per_compute_unit: 6.883e9    # The arithmetic that one compute unit's groups share.
  bytes_per_device: 2.577e10         # The memory bandwidth that all groups share.
transfers:
  bytes_per_second: 1.287e+10        # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 1.209e+10
  copy_bytes_per_second: 1.513e+10   # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 0.8277                 # Multiplies the time per byte of a read into pageable memory.
  latency: 585ns                     # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a transfer, whichever comes first, as the queue moves to another
  # engine.
  switch: 646ns
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: first_come
stamps:
  resolution: 1ns                    # One tick of the timer. Stamps are rounded down to it.
  # A host-launched kernel's START is taken when its `first_group` takes a slot, or with `ready` before
  # `latency.host_launch` and any wait for room.
  host_start: first_group
  # With `with_children`, a host-launched kernel reports its COMPLETE as END, unless a child is `wait_kernel`.
  host_end: with_children

sources:
  measured: [compute_scale, host_queue.submits_at_once, latency.enqueue, latency.start, latency.host_completion,
      latency.host_enqueue, latency.host_first_enqueue, latency.host_submit, latency.host_arrival, latency.host_order,
      latency.host_dependency, latency.host_start, latency.host_wake, enqueue_calls.hand_over, dispatch.policy,
      dispatch.steal, rates.flops_per_compute_unit, rates.bytes_per_device, transfers.bytes_per_second,
      transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second, transfers.read_scale, transfers.latency,
      transfers.switch, transfers.turns, stamps.host_start, stamps.host_end]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, stamps.resolution]
  assumed: [per_compute_unit.work_groups, latency.launch, latency.setup, latency.work_group, latency.host_fetch,
      latency.host_launch, enqueue_calls.serial]

fitted:
  by: clsim calibrate
  driver: "AMD EPYC (Intel(R) OpenCL), 2026.22.11.0.18_160000.xmain-hotfix"
  data: intel-cpu-c-data/calibration.csv
  data_sha256: c7722aa47dbfbd2b7beb8ee4d8917be1563a10c3e35976e94b07fa4f1301f39e
  keys: [latency.enqueue, latency.start, latency.host_start, enqueue_calls.hand_over, dispatch.steal,
      rates.flops_per_compute_unit, rates.bytes_per_device, compute_scale]
  undetermined: [latency.launch, latency.setup, latency.work_group, latency.host_fetch, latency.host_launch]
  error: "median 5.62%, mean 15.07%, p90 38.23%, whole 11.35% in 131 scenario(s)"
  held_out_data: intel-cpu-c-data/validation.csv
  held_out_error: "median 10.40%, mean 31.37%, p90 91.80%, whole 28.74% in 120 scenario(s)"
