# quicksort.cl for any number of keys. The times here are round guesses; larger.py sets them from a recording.
device: intel-cpu-runtime
params:
  size: 2**19
  flags: no_wait
  leaf: 2048
  block: 4096           # keys for each work-group of a partition
  block_time: 8us
  missing_time: 4us     # what a partition saves because its last block is not full
  split_time: 1us
  finish_time: 70us     # the mean: pieces below `leaf` have the same sizes whatever the input's
kernels:
  quicksort:
    body:
      - compute: split_time
      - {enqueue_kernel: partition, global_size: ceil(size / block) * 64, local_size: 64, flags: flags, event: parted}
      - {enqueue_kernel: split, global_size: 1, flags: flags, wait_for: [parted], args: {keys: size}}
  partition:
    body:
      - compute: block_time - missing_time / num_groups
  split:
    args: [keys]
    body:
      - compute: split_time
      # The median of 15 samples has the rank Beta(8, 8), which is close to this.
      - let:
          left: round((keys - 1) * min(max(normal(0.5, 0.121), 0.05), 0.95))
      - let:
          right: keys - 1 - left
      - {enqueue_kernel: partition, if: left > leaf, global_size: ceil(left / block) * 64, local_size: 64, flags: flags, event: low}
      - {enqueue_kernel: split, if: left > leaf, global_size: 1, flags: flags, wait_for: [low], args: {keys: left}}
      - {enqueue_kernel: partition, if: right > leaf, global_size: ceil(right / block) * 64, local_size: 64, flags: flags, event: high}
      - {enqueue_kernel: split, if: right > leaf, global_size: 1, flags: flags, wait_for: [high], args: {keys: right}}
      - {enqueue_kernel: finish, count: (left <= leaf) + (right <= leaf), global_size: 64, local_size: 64, flags: flags}
  finish:
    body:
      - compute: finish_time
host:
  - {enqueue_kernel: quicksort, global_size: 1}
