"""From a Trace to a scenario: its device, causes, kernels and loops."""
