format: 1
description: Intel CPU Runtime for OpenCL on two virtual cores of an AMD EPYC.

compute_units: 2                     # The number of compute units.
compute_scale: 1.0244                # Multiplies every fixed-time `compute`.
max_work_group_size: 8192            # The most work-items in one group.
max_local_memory: 256KiB             # The most local memory of one group.
per_compute_unit:
  work_groups: 1                     # The most work-groups that a unit holds.
host_queue:
  # The runtime submits each command as it is enqueued, even in a queue without `auto_flush`.
  submits_at_once: true
latency:
  enqueue: 534ns                     # The time that a work-item spends in one device-side enqueue call.
  # How long a device-enqueued kernel's first groups occupy their compute units before its START.
  setup: 309ns
  start: 270ns                       # The time from a device-enqueued kernel's START until its first groups begin.
  # The time from a work-group taking its slot on a compute unit until its body begins.
  work_group: 0
  host_completion: 0ns               # Replaces `completion` for a host-launched kernel that has no children.
  host_enqueue: 3345ns               # The time that the host spends in one enqueue call, with its flush.
  host_first_enqueue: 596ns          # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 110ns                 # The time from a host command being flushed until its SUBMIT.
  host_arrival: 1227ns               # The time from a host command's SUBMIT until it can be ready.
  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_order: 280ns
  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_dependency: 3748ns
  host_start: 321ns                  # The time from a host-launched kernel's START until its first groups begin.
  host_wake: 2929ns                  # The time from the end of what the host was blocked on until the host goes on.
enqueue_calls:
  serial: true                       # A group's work-items call one after another, as on a CPU.
  # Empirical. Added to a call when one other call is under way anywhere on the device. See `device_exponent`.
  device_contention: 138ns
  # Empirical. With `work_stealing`: added to a call whose child can run at once, while another compute unit has no work
  # of its own and so takes the child.
  hand_over: 231ns
dispatch:
  # `first_come`: kernels dispatch their groups in the order in which they became able to. `newest_first`: the reverse,
  # which walks a tree depth first. `work_stealing`: each compute unit takes its own newest work, or else another's
  # oldest. `rounds`: a scheduler launches children in batches, each when the batch before has ended.
  policy: work_stealing
  # With `work_stealing`: the time that a compute unit spends in taking another unit's work.
  steal: 2.563us
transfers:
  bytes_per_second: 2.064e+10        # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 1.812e+10
  copy_bytes_per_second: 2.501e+10   # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 0.5945                 # Multiplies the time per byte of a read into pageable memory.
  latency: 155ns                     # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a transfer, whichever comes first, as the queue moves to another
  # engine.
  switch: 764ns
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: first_come
stamps:
  resolution: 1ns                    # One tick of the timer. Stamps are rounded down to it.
  # With `with_children`, a host-launched kernel reports its COMPLETE as END, unless a child is `wait_kernel`.
  host_end: with_children
driver:
  type: cpu                          # The answer to `CL_DEVICE_TYPE`.
  preferred_multiple: 128            # The answer to `CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE`.

sources:
  measured: [compute_scale, per_compute_unit.work_groups, host_queue.submits_at_once, latency.enqueue, latency.setup,
      latency.start, latency.work_group, latency.host_completion, latency.host_enqueue, latency.host_first_enqueue,
      latency.host_submit, latency.host_arrival, latency.host_order, latency.host_dependency, latency.host_start,
      latency.host_wake, enqueue_calls.serial, enqueue_calls.device_contention, enqueue_calls.hand_over,
      dispatch.policy, dispatch.steal, transfers.bytes_per_second, transfers.pinned_bytes_per_second,
      transfers.copy_bytes_per_second, transfers.read_scale, transfers.latency, transfers.switch, transfers.turns,
      stamps.host_end]
  driver: [compute_units, max_work_group_size, max_local_memory, stamps.resolution, driver.type,
      driver.preferred_multiple]

variation:
  latency.host_enqueue: [1.95us, 5.72us]
  latency.host_arrival: [1us, 3.32us]
  latency.host_order: [251ns, 290ns]
  latency.host_dependency: [1.53us, 7.26us]
  latency.host_wake: [2.41us, 3.44us]
  transfers.bytes_per_second: [1.29e10, 2.67e10]
  transfers.pinned_bytes_per_second: [1.21e10, 1.87e10]

fitted:
  by: clsim calibrate
  driver: Intel CPU Runtime for OpenCL 2026.2
  data: results/hardware/intel-cpu/calibration.csv
  data_sha256: e013d4273f4b2c0ba486ce04c0f3f27663cfa37179b987c1dd685f22014d434f
  keys: [compute_scale]
  error: "median 1.54%, mean 4.72%, p90 5.77%, whole 7.45% in 48 scenario(s)"
  held_out_data: results/hardware/intel-cpu/validation.csv
  held_out_error: "median 1.14%, mean 3.59%, p90 3.47%, whole 1.21% in 50 scenario(s)"
  earlier:
    by: clsim calibrate
    driver: "Intel(R) OpenCL, 2026.22.11.0.18_160000.xmain-hotfix"
    data: results/hardware/suite/intel-cpu/calibration.csv
    data_sha256: 7c4d768210049908df644a02067fa2e61f38b5782aac1e61a63496ba0f9e2709
    keys: [enqueue_calls.device_contention]
    error: "median 0.34%, mean 1.01%, p90 2.23%, whole 1.01% in 5 scenario(s)"
    earlier:
      by: clsim calibrate
      driver: "Intel(R) OpenCL, 2026.22.11.0.18_160000.xmain-hotfix"
      data: results/hardware/suite/intel-cpu/calibration.csv
      data_sha256: ace7debc1e54e9b14fe603c04dd7b7116250c08ba7315573431fbb1e56b85ae3
      keys: [latency.enqueue, latency.completion, latency.setup, enqueue_calls.device_contention,
          enqueue_calls.hand_over, dispatch.steal]
      error: "median 6.16%, mean 11.48%, p90 31.53%, whole 10.45% in 35 scenario(s)"
      held_out_data: results/hardware/suite/intel-cpu/validation.csv
      held_out_error: "median 6.17%, mean 16.55%, p90 62.10%, whole 6.32% in 20 scenario(s)"
      earlier:
        by: clsim calibrate
        driver: "Intel(R) OpenCL, 2026.22.11.0.18_160000.xmain-hotfix"
        data: results/hardware/suite/intel-cpu/calibration.csv
        data_sha256: ace7debc1e54e9b14fe603c04dd7b7116250c08ba7315573431fbb1e56b85ae3
        keys: [latency.work_group, latency.host_start]
        error: "median 2.77%, mean 3.42%, p90 8.16%, whole 3.42% in 4 scenario(s)"
        earlier:
          by: clsim calibrate
          driver: Intel CPU Runtime for OpenCL 2026.2
          data: results/hardware/intel-cpu/calibration.csv
          data_sha256: e013d4273f4b2c0ba486ce04c0f3f27663cfa37179b987c1dd685f22014d434f
          keys: [latency.enqueue, latency.setup, latency.start, latency.work_group, latency.host_start, dispatch.steal,
              compute_scale]
          error: "median 1.15%, mean 2.19%, p90 4.80%, whole 2.26% in 48 scenario(s)"
          held_out_data: results/hardware/intel-cpu/validation.csv
          held_out_error: "median 0.59%, mean 1.28%, p90 2.64%, whole 1.05% in 50 scenario(s)"
