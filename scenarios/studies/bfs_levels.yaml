# A breadth-first search whose levels are launched in one of three ways. bfs_launching.yaml compares them.
#
#   host        the host reads each next frontier's size back, then launches the level
#   helper      each level launches a one-item helper, which reads the size and launches the next, as in AMD's SDK
#   last_group  the group that finishes last knows the size, by an atomic count, and launches the next level itself
#
# The kernels' times are illustrative.

device: nvidia-h200-cuda

params:
  launcher: "'helper'"
  levels: 16
  frontier: 4096              # vertices in each level

kernels:
  visit:
    args: {level: 0}
    body:
      - compute: lognormal(6us, 0.4)          # a group is as slow as its vertex with most edges
      - if: launcher == 'helper' and level + 1 < levels
        enqueue_kernel: next_level
        global_size: 1
        flags: wait_kernel
        args: {level: level + 1}
      - if: launcher == 'last_group' and level + 1 < levels
        enqueue_kernel: visit
        global_size: frontier
        local_size: 256
        flags: wait_kernel
        args: {level: level + 1}
  next_level:
    body:
      - compute: 1us
      - {enqueue_kernel: visit, global_size: frontier, local_size: 256, flags: wait_kernel, args: {level: level}}

host:
  - repeat: levels if launcher == 'host' else 1
    do:
      - {enqueue_kernel: visit, global_size: frontier, local_size: 256}
      - {enqueue_transfer: frontier_size, bytes: 4, direction: read, blocking: true}
