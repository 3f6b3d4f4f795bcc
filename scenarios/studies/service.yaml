# A service under Poisson load. Each request uploads its data, splits it into a varying number of tiles on the device,
# and reads the result back. service_units.yaml finds the compute units that it needs. All times are illustrative.
#
#   clsim run scenarios/studies/service.yaml --runs 10

device:
  name: illustrative-gpu
  compute_units: 16
  per_compute_unit: {work_groups: 2}
  latency: {enqueue: 6us, launch: 2us, host_enqueue: 10us, host_launch: 0}
  transfers: {bytes_per_second: 25e9, latency: 5us}

params:
  rate: 4000                  # requests a second

queues:
  main: {out_of_order: true}  # requests overlap, and events order the steps of each

kernels:
  split:
    body:
      - compute: 30us
      - {enqueue_kernel: tile, global_size: "(1 + poisson(7)) * 64", local_size: 64}
  tile:
    body:
      - compute: lognormal(400us, 0.3)

host:
  - arrivals: requests
    interval: exponential(1s / rate)
    count: 600
    do:
      - {enqueue_transfer: upload, bytes: 1MiB, event: uploaded}
      - {enqueue_kernel: split, global_size: 1, wait_for: [uploaded], event: computed}
      - {enqueue_transfer: download, bytes: 64KiB, direction: read, wait_for: [computed]}
