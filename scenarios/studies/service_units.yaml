# How many compute units hold a request's p99 latency under 2 ms, at 4,000 requests a second?
#
#   clsim capacity scenarios/studies/service_units.yaml --plot units.png

format: 1
study: capacity
scenario: service.yaml
vary: {device.compute_units: 6..16}
target: arrivals.requests.latency_ns.p99 < 2ms
runs: 10
