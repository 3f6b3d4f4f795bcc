# The three enqueue flags. Each gives the earliest moment at which a child may start.
#
#   clsim run scenarios/flags.yaml --commands flags.csv
#   clsim run scenarios/flags.yaml --set device.dispatch.policy=rounds
#
# The parent has two work-groups, which end at 10us and 30us. Group 0 enqueues three children at 5us.
# The flags are only lower bounds: a runtime that works in rounds starts all three at 30us.
# The times are illustrative.

device:
  compute_units: 8            # enough that nothing waits for room, and no latencies

kernels:
  parent:
    body:
      - compute: 5us
      - {enqueue_kernel: at_once, global_size: 64, flags: no_wait}                # starts at 5us
      - {enqueue_kernel: after_group, global_size: 64, flags: wait_work_group}    # at 10us, when group 0 ends
      - {enqueue_kernel: after_kernel, global_size: 64, flags: wait_kernel}       # at 30us, the parent's END
      - compute: 5us + group_id * 20us
  at_once:
    body: [compute: 8us]
  after_group:
    body: [compute: 8us]
  after_kernel:
    body: [compute: 8us]

host:
  - {enqueue_kernel: parent, global_size: 128, local_size: 64}
