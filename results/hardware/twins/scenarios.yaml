name: solver-host-1us
device: nvidia-h200-cuda
params: {way: '''host''', step_time: 1us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-batches-1us
device: nvidia-h200-cuda
params: {way: '''batches''', step_time: 1us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-buffer-1us
device: nvidia-h200-cuda
params: {way: '''buffer''', step_time: 1us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-device-1us
device: nvidia-h200-cuda
params: {way: '''device''', step_time: 1us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-host-10us
device: nvidia-h200-cuda
params: {way: '''host''', step_time: 10us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-batches-10us
device: nvidia-h200-cuda
params: {way: '''batches''', step_time: 10us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-buffer-10us
device: nvidia-h200-cuda
params: {way: '''buffer''', step_time: 10us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-device-10us
device: nvidia-h200-cuda
params: {way: '''device''', step_time: 10us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-host-100us
device: nvidia-h200-cuda
params: {way: '''host''', step_time: 100us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-batches-100us
device: nvidia-h200-cuda
params: {way: '''batches''', step_time: 100us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-buffer-100us
device: nvidia-h200-cuda
params: {way: '''buffer''', step_time: 100us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: solver-device-100us
device: nvidia-h200-cuda
params: {way: '''device''', step_time: 100us, steps: 40, batch: 10, groups: 132}
kernels:
  step:
    body:
    - {compute: step_time}
  launching_step:
    args: {left: steps}
    body:
    - {compute: step_time}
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
- repeat: steps if way == 'host' else 1 if way == 'device' else steps // batch
  do:
  - {if: way == 'host', enqueue_kernel: step, global_size: groups * 256, local_size: 256}
  - {if: way == 'batches', enqueue_kernel: step, global_size: groups * 256, local_size: 256, count: batch}
  - {if: way == 'buffer', enqueue_command_buffer: steps_of_a_batch}
  - {if: way == 'device', enqueue_kernel: launching_step, global_size: groups * 256, local_size: 256}
  - {enqueue_transfer: converged, bytes: 4, direction: read, blocking: true}
---
name: row-of-117
device: nvidia-h200-cuda
params: {n: 117}
kernels:
  empty:
    body:
    - {compute: 0}
host:
- {enqueue_kernel: empty, global_size: 32, local_size: 32, count: n}
- {finish: null}
---
name: row-of-117-as-buffer
device: nvidia-h200-cuda
params: {n: 117}
kernels:
  empty:
    body:
    - {compute: 0}
host:
- command_buffer: row
  do:
  - {enqueue_kernel: empty, global_size: 32, local_size: 32, count: n}
- {enqueue_command_buffer: row}
- {finish: null}
---
name: join
device: nvidia-h200-cuda
kernels:
  parent:
    body:
    - {enqueue_kernel: worker, global_size: 32, local_size: 32, per: work_group}
    - {enqueue_kernel: finish_up, global_size: 32, local_size: 32, flags: tail_launch}
  worker:
    body:
    - {compute: 100us}
  finish_up:
    body:
    - {compute: 20us}
host:
- {enqueue_kernel: parent, global_size: 8 * 32, local_size: 32}
---
name: urgent-medium
device: nvidia-h200-cuda
queues:
  back: {}
  urgent: {priority: medium}
kernels:
  bulk:
    body:
    - {compute: 100us}
  quick:
    body:
    - {compute: 10us}
host:
- {enqueue_kernel: bulk, global_size: 2640 * 1024, local_size: 1024, queue: back}
- {wait: 50us}
- {enqueue_kernel: quick, global_size: 8 * 1024, local_size: 1024, queue: urgent}
---
name: urgent-high
device: nvidia-h200-cuda
queues:
  back: {}
  urgent: {priority: high}
kernels:
  bulk:
    body:
    - {compute: 100us}
  quick:
    body:
    - {compute: 10us}
host:
- {enqueue_kernel: bulk, global_size: 2640 * 1024, local_size: 1024, queue: back}
- {wait: 50us}
- {enqueue_kernel: quick, global_size: 8 * 1024, local_size: 1024, queue: urgent}
---
name: thirteen-queues
device: nvidia-h200-cuda
params: {streams: 13, names: '[''q0'',''q1'',''q2'',''q3'',''q4'',''q5'',''q6'',''q7'',''q8'',''q9'',''q10'',''q11'',''q12'']'}
queues: [q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12]
kernels:
  conv:
    body:
    - {compute: 1ms}
host:
- repeat: streams * 10
  do:
  - {enqueue_kernel: conv, global_size: 6 * 256, local_size: 256, queue: 'names[i % streams]'}
