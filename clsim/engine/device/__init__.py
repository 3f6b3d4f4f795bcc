"""A device: it is given kernels that are ready, and runs their work-groups."""
