# The shape of Intel's GPU-Quicksort for OpenCL 2.0: a chain that alternates narrow and wide kernels.
#
# A one-item controller launches a partition pass, which launches the controller again. When all pieces are
# small, one last kernel sorts each in local memory. The chain is 2 * rounds + 1 deep.
#
#   clsim run scenarios/quicksort.yaml --set params.elements=4000000
#
# The compute times are illustrative, and every pivot is taken to halve its piece.

device: nvidia-h200-cuda

params:
  elements: 2**20
  threshold: 1536             # a piece this small is sorted by one work-group
  block: 1024                 # elements that one work-group partitions

kernels:
  controller:
    args: {pieces: 1}
    body:
      - let: {piece: ceil(elements / pieces)}
      - compute: 2us + pieces * 20ns          # one work-item lists the blocks of every piece
      - if: piece > threshold
        enqueue_kernel: partition
        global_size: pieces * ceil(piece / block) * 128
        local_size: 128
        args: {pieces: pieces}
      - if: piece <= threshold
        enqueue_kernel: sort_pieces
        global_size: pieces * 128
        local_size: 128
        args: {piece: piece}
  partition:
    local_memory: 1KiB
    body:
      - compute: block * 12ns
      - enqueue_kernel: controller            # by the first work-item only
        global_size: 1
        flags: wait_kernel                    # it needs the results of every group
        args: {pieces: 2 * pieces}
  sort_pieces:
    local_memory: 2 * threshold * 4B
    body:
      - compute: piece * log2(piece + 1) * 8ns

host:
  - {enqueue_kernel: controller, global_size: 1}
