"""The keys of a device, by section. The defaults describe an ideal device, and None means no limit."""

from clsim.model.device_keys.dispatch import Dispatch, Stamps
from clsim.model.device_keys.driver import Driver
from clsim.model.device_keys.host import Allocations, ColdStart, Unprofiled
from clsim.model.device_keys.latencies import CommandBuffers, EnqueueCalls, Latency
from clsim.model.device_keys.limits import DeviceQueueLimits, HostQueueLimits, PerComputeUnit
from clsim.model.device_keys.rates import Rates
from clsim.model.device_keys.transfers import Transfers
from clsim.model.device_keys.work import Memory, Pipelines, Stalls

__all__ = [
    "Allocations",
    "ColdStart",
    "CommandBuffers",
    "DeviceQueueLimits",
    "Dispatch",
    "Driver",
    "EnqueueCalls",
    "HostQueueLimits",
    "Latency",
    "Memory",
    "PerComputeUnit",
    "Pipelines",
    "Rates",
    "Stalls",
    "Stamps",
    "Transfers",
    "Unprofiled",
]
