# The keys that came after release 0.1.0. On each GPU the buffer's three launches take 10 us each on the one unit that
# the sub-device leaves, and end at 30 us. The copies of 1,000 bytes end at 31 us, and `merge` at 41 us. The requests
# come at 0 and 20 us, and each takes 10 us on a sub-device.
format: 1
devices:
  gpu: {base: gpu.yaml, count: 2}
  cpu: ideal
queues:
  work: {device: gpu, priority: low}
  slice: {device: gpu, compute_units: 1, bandwidth: 0.5, priority: high}
  gather: {device: cpu}
kernels:
  part: {body: [{compute: 10us}]}
  merge: {body: [{compute: 10us}]}
  answer: {body: [{compute: {bytes: 5000}}]}
host:
  - {arrivals: queries, duration: 30us, interval: 20us, do: [{enqueue_kernel: answer, global_size: 1, queue: slice}]}
  - command_buffer: frame
    do: [{enqueue_kernel: part, global_size: 1, count: 3}]
  - threads: 2
    do:
      - {enqueue_command_buffer: frame, queue: "work[i]"}
      - {enqueue_transfer: halo, bytes: 1000, pinned: true, queue: "work[i]", to: gather, event: sent}
  - {enqueue_kernel: merge, global_size: 1, queue: gather, wait_for: sent}
