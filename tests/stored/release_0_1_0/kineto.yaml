# Imported from kineto.json (Kineto trace).
# What the trace could not show, and what was assumed:
# - The trace shows no COMPLETE and no child kernels; clsim's recorder can.
# - The trace does not describe the device fully. Assumed: 32 work-groups on each. Registers are taken to limit nothing.
# - A launch's work-groups are taken to be equal, and to run as fast whatever runs beside them.
format: 1
device:
  name: "Demo GPU"
  compute_units: 4
  per_compute_unit: {work_groups: 32, work_items: 512, local_memory: 65536}
  latency: {host_arrival: 5us, host_order: 1us, host_dependency: 1us}  # the least that the trace shows
kernels:
  scale:
    description: "void demo::(anonymous namespace)::scale<4>(float*)"
    args: {time: 0us, local: 0}
    local_memory: local
    body: [{compute: time}]
  shift:
    description: "void demo::(anonymous namespace)::shift<4>(float*)"
    args: {time: 0us, local: 0}
    local_memory: local
    body: [{compute: time}]
queues: [q0, q1]
host:
  - {enqueue_transfer: Memcpy_HtoD, direction: write, time: 10us, queue: q0}
  - wait: 2us
  - {enqueue_kernel: scale, global_size: [256, 16], local_size: [16, 4], args: {time: 15us, local: 512}, queue: q0, event: e1}
  - wait: 2us
  - {enqueue_kernel: shift, global_size: [256, 16], local_size: [16, 4], args: {time: 10us, local: 512}, queue: q1, wait_for: [e1]}
  - finish
  - wait: 13us
  - {enqueue_kernel: scale, global_size: [256, 16], local_size: [16, 4], args: {time: 25us, local: 512}, queue: q0}
