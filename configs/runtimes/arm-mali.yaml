# The driver is closed. Scheduler rounds, as in the open runtimes, are a guess, and so is their time.
base: [runtimes/generic-opencl, drivers/arm-mali]
description: Arm's OpenCL, which has device-side enqueue.

max_local_memory: 32KiB
device_queue: {queues: 1, size: 2MiB, max_size: 16MiB, command_size: 128B, events: 1024}
latency: {enqueue: 10us, launch: 10us, host_enqueue: 20us, host_arrival: 60us, host_order: 10us, host_wake: 50us}
dispatch: {policy: rounds, round_time: 100us}
transfers: {latency: 20us}
