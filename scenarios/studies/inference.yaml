# An inference service on H200s. Each request uploads its input, runs a model that fills a GPU, and reads the result.
# It goes to the GPU with the fewest unfinished commands. The kernel's time is illustrative.
# inference_gpus.yaml finds how many GPUs it needs.
#
#   clsim run scenarios/studies/inference.yaml --runs 10

devices:
  gpu: {base: nvidia-h200-opencl, count: 1}

params:
  rate: 400                         # requests a second today

queues:
  work: {device: gpu}               # one for each GPU, in order

kernels:
  model:
    args: [time]
    body: [{compute: time}]

host:
  - arrivals: requests
    rate: rate
    count: 300
    max_count: 8000
    do:
      - {enqueue_transfer: upload, bytes: 1MiB, pinned: true, queue: work}
      - {enqueue_kernel: model, global_size: 264 * 1024, local_size: 1024, args: {time: "lognormal(1ms, 0.3)"}, queue: work}
      - {enqueue_transfer: download, bytes: 4KiB, direction: read, pinned: true, queue: work}
