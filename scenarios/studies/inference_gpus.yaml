# One GPU holds p99 under 5 ms at 400 requests a second. How many does it take at ten times that?
#
#   clsim capacity scenarios/studies/inference_gpus.yaml

format: 1
study: capacity
scenario: inference.yaml
set: {params.rate: 4000}
vary: {devices.gpu.count: 1..10}
target: arrivals.requests.latency_ns.p99 < 5ms
