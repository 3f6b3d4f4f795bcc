# Between them, these use every step that can be measured. The tests count their launches by hand.
name: recursion
kernels:
  split:
    args: {size: 8}
    body:
      - compute: size * 1us
      - {enqueue_kernel: split, if: depth < 3, count: 2, global_size: 1, args: {size: size // 2}}
host:
  - {enqueue_kernel: split, global_size: 1}
---
name: shapes
kernels:
  root:
    local_memory: 1KiB
    body:
      - compute: (1 + group_id) * 5us
      - {enqueue_kernel: tile, per: work_item, if: local_id(1) == 1, global_size: [4, 4, 2], local_size: [2, 2, 2]}
      - compute: {flops: 1e5, bytes: 64KiB}
  tile:
    local_memory: 2KiB
    body:
      - compute: {bytes: 1000}
      - compute: {flops: 1000}
host:
  - {enqueue_kernel: root, global_size: [8, 4], local_size: [4, 2]}
---
name: draws
kernels:
  root:
    body:
      - {enqueue_kernel: leaf, per: work_group, count: poisson(3), global_size: 2, local_size: 1}
  leaf:
    body:
      - compute: lognormal(5us, 0.5)
host:
  - {enqueue_kernel: root, global_size: 4, local_size: 1}
---
name: device-events
kernels:
  root:
    body:
      - create_user_event: gate
      - {enqueue_kernel: slow, global_size: 1, count: 2, chain: true, wait_for: [gate], event: done}
      - {enqueue_marker: both, wait_for: [done]}
      - {enqueue_kernel: opener, global_size: 1, args: {gate: gate}}
      - {enqueue_kernel: last, global_size: 1, wait_for: [both], flags: wait_kernel}
  opener:
    body:
      - compute: 2ms
      - set_user_event_status: gate
  slow:
    body: [{compute: 1ms}]
  last:
    body: [{compute: 3ms}]
host:
  - {enqueue_kernel: root, global_size: 1}
---
name: host-steps
kernels:
  step:
    body: [{compute: 1ms}]
  last:
    body: [{compute: (1 + group_id) * 1ms}]
queues: {first: {}, second: {out_of_order: true, auto_flush: false}}
host:
  - create_user_event: gate
  - {enqueue_transfer: up, bytes: 1MiB, wait_for: [gate]}
  - repeat: 3
    do:
      - {enqueue_kernel: step, global_size: 1, event: done}
  - {enqueue_barrier: , queue: second, wait_for: [done]}
  - {enqueue_kernel: last, global_size: 2, local_size: 1, queue: second, event: ended}
  - flush:
  - wait: 4ms
  - set_user_event_status: gate
  - wait_for_events: ended
  - {enqueue_transfer: across, bytes: 4KiB, direction: copy}
  - {enqueue_marker: copied}
  - {enqueue_transfer: down, bytes: 1MiB, direction: read, blocking: true}
  - finish:
