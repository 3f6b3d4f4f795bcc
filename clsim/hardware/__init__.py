"""Everything that touches a real OpenCL or CUDA runtime."""
