format: 1
description: One compute unit that holds one work-group, with no other limit and no latency.
compute_units: 1
sources:
  assumed: [compute_units]
