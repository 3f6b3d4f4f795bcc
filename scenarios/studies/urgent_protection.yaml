# Does a priority or a sub-device better protect urgent requests from batch work, and what does the batch work pay?
#
#   clsim sweep scenarios/studies/urgent_protection.yaml

format: 1
study: sweep
scenario: urgent.yaml
vary:
  params.batch_group: [100us, 1ms]
  params.protection: [nothing, priority, sub_device]
baseline: {params.protection: nothing}
metrics: [arrivals.urgent.latency_ns.p99, arrivals.batch.latency_ns.mean]
runs: 5
