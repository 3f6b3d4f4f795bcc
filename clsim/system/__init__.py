"""clsim inside a user's own SimPy model: devices and queues on any `simpy.Environment`."""
