format: 1
description: "'Demo GPU', fitted to kineto.measured.csv."

compute_units: 4                     # How many there are.
per_compute_unit:
  work_groups: 32                    # Work-groups.
  work_items: 512                    # Work-items.
  local_memory: 65536                # Local memory.
latency:
  host_arrival: 5us                  # From SUBMIT until a host command can be ready.
  host_order: 1us                    # From the COMPLETE of a command until one of the same host queue is ready.
  host_dependency: 1us               # The same, for a command that waited for any other event.

sources:
  assumed: [compute_units, per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.local_memory,
      latency.host_arrival, latency.host_order, latency.host_dependency]

fitted:
  by: clsim calibrate
  driver: not given
  data: kineto.measured.csv
  data_sha256: ec3ac47022a2e2fca9e2c12693bdc81f24572b971146aa1511fd6d04ff1e56cc
  undetermined: [latency.enqueue, latency.launch, latency.host_arrival, latency.host_order, latency.host_dependency]
  error: "median 0.00%, mean 0.00%, p90 0.00%, whole 0.00% in 1 scenario(s)"
