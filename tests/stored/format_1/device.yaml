format: 1
description: Two places, and round latencies.
base: ideal
compute_units: 2
device_queue: {size: 1KiB, command_size: 128B, events: 4}
latency: {enqueue: 1us, launch: 2us, completion: 1us}
sources: {measured: [latency], driver: [compute_units], assumed: [device_queue]}
fitted: {driver: "1.0"}
