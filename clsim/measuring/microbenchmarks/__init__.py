"""Microbenchmarks that measure the device keys of the cost model, each by isolating one mechanism."""
