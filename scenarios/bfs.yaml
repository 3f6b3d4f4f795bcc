# The shape of the breadth-first search in AMD's OpenCL SDK: two launches for each level of the graph.
#
# A level has a work-item for each vertex of its frontier. Only when it has ended is the next frontier's size
# known, so it launches a one-item helper, which reads that size and launches the next level.
#
#   clsim run scenarios/bfs.yaml
#   clsim run scenarios/bfs.yaml --set "params.frontier=[50] * 1500"
#
# The second graph is cut short. Every ancestor keeps its place in the device queue until the search is over,
# and 2,048 places last for 1,024 levels below the first.
#
# The compute times are illustrative.

device: amd-rocm

params:
  # Vertices at each distance from the source. For your own graph: column('levels.csv', 'vertices')
  frontier: [1, 14, 190, 2600, 31000, 240000, 520000, 180000, 21000, 1500, 60, 2]

kernels:
  visit:
    args: {level: 0}
    body:
      - compute: lognormal(6us, 0.4)          # a group is as slow as its vertex with most edges
      - {enqueue_kernel: next_level, global_size: 1, flags: wait_kernel, args: {level: level + 1}}
  next_level:
    body:
      - compute: 1us
      - if: level < len(frontier)
        enqueue_kernel: visit
        global_size: frontier[level]
        local_size: 64
        flags: wait_kernel
        args: {level: level}

host:
  - enqueue_kernel: visit
    global_size: frontier[0]
    local_size: 64
