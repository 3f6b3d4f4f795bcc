"""OpenCL's calls on a SimPy environment: queues, enqueues, events and captures."""
