# The driver is closed. Scheduler rounds, as in the open runtimes, are a guess, and so is their time.
base: [runtimes/generic-opencl, drivers/qualcomm-adreno]
description: Qualcomm's OpenCL, which has device-side enqueue.

max_local_memory: 32KiB
device_queue: {queues: 1, size: 640KiB, max_size: 640KiB, command_size: 128B, events: 1024}
latency: {enqueue: 10us, launch: 10us, host_enqueue: 20us, host_arrival: 150us, host_order: 10us, host_wake: 80us}
dispatch: {policy: rounds, round_time: 100us}
transfers: {latency: 20us}
