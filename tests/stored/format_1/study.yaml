format: 1
study: capacity
scenario: scenario.yaml
vary: {device.device_queue.size: 128..1KiB}
target: failed_enqueues == 0
