"""Descriptions of devices, for the parts of `clsim measure` that need no real one."""

from clsim.measuring.hardware import CLOCK, CUDA_FEATURES, LOOP, NVIDIA_CLOCK, Hardware
from clsim.readers.devices.clinfo import DriverLimits

_QUEUE = {"queue_preferred_size": 2**18, "queue_max_size": 2**23, "max_queues": 1, "max_events": 1024}


def limits(kind, units, vendor="Acme", version="OpenCL 3.0", **more):
    return DriverLimits(f"Test {kind}", "Test", vendor, "1.0", version, kind, units, 1024, 48 * 1024, **more)


CPU = Hardware("opencl", 0, limits("CPU", 2, **_QUEUE), True, True, CLOCK, 2**32)
GPU = Hardware("opencl", 0, limits("GPU", 4, **_QUEUE), True, True, LOOP, 2**32)
HOST_ONLY = Hardware("opencl", 0, limits("GPU", 4), False, False, LOOP, 2**32)
CUDA = Hardware("cuda", 0, limits("GPU", 132, "NVIDIA", "sm_90"), True, False, NVIDIA_CLOCK, 2**35, (), CUDA_FEATURES)
