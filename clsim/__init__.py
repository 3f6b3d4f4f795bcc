"""A discrete-event simulator of OpenCL device queues."""
