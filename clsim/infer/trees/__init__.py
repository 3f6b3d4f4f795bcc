"""Launch trees: from what kernels recorded on the device to the kernels of a scenario."""
