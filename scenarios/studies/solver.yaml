# An iterative solver, which runs one kernel per step until it has converged. There are four ways to drive it:
#
#   host      The host launches a step, reads four bytes to see whether to go on, and repeats.
#   batches   The same, but the host launches `batch` steps between two looks.
#   buffer    A batch is recorded once as a command buffer, which the host enqueues between two looks.
#   device    Each step decides for itself, and launches the next one.
#
# The batched ways can overshoot by up to `batch` - 1 steps. Here `steps` is a multiple of `batch`, which favours them.

device: nvidia-h200-cuda
params: {way: "'host'", step_time: 10us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
      - compute: step_time
  launching_step:
    args: {left: steps}
    body:
      - compute: step_time
      - if: left > 1
        enqueue_kernel: launching_step
        global_size: groups * 256
        local_size: 256
        flags: tail_launch
        args: {left: left - 1}
host:
  - if: way == 'buffer'
    command_buffer: steps_of_a_batch
    do:
      - {enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - repeat: "steps if way == 'host' else 1 if way == 'device' else steps // batch"
    do:
      - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
      - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
      - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
      - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
      - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
