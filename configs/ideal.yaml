compute_units: 1
