# The shape of Intel's Sierpinski carpet sample: a regular burst of tiny kernels, dominated by launch cost.
#
# Each kernel covers a square, and launches a child for eight of its nine parts, down to 3 x 3 work-items.
# With 6 levels it is the full sample: 2187 x 2187 work-items and 299,592 children.
#
#   clsim run scenarios/sierpinski.yaml --set params.levels=6
#   clsim run scenarios/sierpinski.yaml --set params.levels=6 --set device.dispatch.policy=first_come
#
# How large a queue it needs depends on the order of dispatch. Depth first, it uses a small part of this one.
# Breadth first, the last level alone is 262,144 commands, and most of the carpet is lost.
#
# The queue is the largest that AMD's runtime allows. The rest of the device and all times are illustrative.

device:
  compute_units: 24
  per_compute_unit: {work_groups: 4, work_items: 1024}
  device_queue: {size: 8MiB, max_size: 8MiB, command_size: 128B}
  latency: {enqueue: 500ns, launch: 2us}
  dispatch: {policy: newest_first}

params:
  levels: 4                   # of children

kernels:
  carpet:
    body:
      - compute: 1us
      - let: {third: global_size(0) // 3}
      - if: depth < levels
        enqueue_kernel: carpet
        count: 8              # the sample spreads these calls over eight work-items
        global_size: [third, third]
        local_size: [16, 16]

host:
  - enqueue_kernel: carpet
    global_size: [3**(levels + 1), 3**(levels + 1)]
    local_size: [16, 16]
