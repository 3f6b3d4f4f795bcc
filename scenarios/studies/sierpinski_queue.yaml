# How large a device queue does the Sierpinski carpet need, under each order of dispatch?
#
#   clsim sweep scenarios/studies/sierpinski_queue.yaml --plot queue.png
#
# With no limit on the queue, its peak is the smallest size that loses no enqueue. Six levels are the full sample.

format: 1
study: sweep
scenario: ../sierpinski.yaml
set:
  device.device_queue.size: unlimited
  device.device_queue.max_size: unlimited
vary:
  device.dispatch.policy: [first_come, newest_first, work_stealing]
  params.levels: 1..6
metrics: [peaks.device_queue_bytes]
baseline: {device.dispatch.policy: first_come}
