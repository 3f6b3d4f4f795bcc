# With two copies or more, and one unit or more beside the sub-device, the run takes 41 us.
format: 1
study: capacity
scenario: fleet.yaml
vary: {devices.gpu.count: 2..3, devices.gpu.compute_units: 2..4}
target: makespan_ns <= 41us
cost: devices.gpu.count * devices.gpu.compute_units
