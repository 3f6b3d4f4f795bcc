# Small urgent requests share an H200 with batch jobs that fill it for 8 ms of every 10. The times are illustrative.
# urgent_protection.yaml compares the ways of protecting them.
#
#   clsim run scenarios/studies/urgent.yaml --set params.protection=priority --runs 10

device: nvidia-h200-cuda

params:
  protection: "'nothing'"   # or priority, or sub_device
  batch_group: 1ms          # how long one work-group of a batch job holds its slot

queues:
  batch: {}
  urgent:
    out_of_order: true
    priority: "'high' if protection == 'priority' else 'medium'"
    compute_units: "8 if protection == 'sub_device' else 0"

kernels:
  job: {body: [{compute: batch_group}]}
  answer: {body: [{compute: 100us}]}

host:
  - arrivals: urgent
    rate: 500
    duration: 400ms
    max_count: 2500
    do: [{enqueue_kernel: answer, global_size: 8 * 1024, local_size: 1024, queue: urgent}]
  - arrivals: batch
    interval: 10ms
    duration: 400ms
    do: [{enqueue_kernel: job, global_size: 264 * 1024 * round(8ms / batch_group), local_size: 1024, queue: batch}]
