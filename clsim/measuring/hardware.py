"""The real devices that can be measured, as OpenCL and the CUDA driver describe them."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import sys
from typing import NamedTuple

from clsim import runtimes
from clsim.errors import InputError, Place, suggest
from clsim.model.device import Device
from clsim.readers.devices.clinfo import DriverLimits
from clsim.readers.devices.clinfo_device import device_from_clinfo

BACKENDS = ("opencl", "cuda")
CLOCK, NVIDIA_CLOCK, LOOP = "clock_read_device", "globaltimer", "calibrated loop"
CUDA_FEATURES = frozenset({"priorities", "sub-devices", "command-buffers", "threads"})
# Of CUdevice_attribute in cuda.h.
_THREADS_PER_BLOCK, _SHARED_PER_BLOCK, _UNITS, _THREADS_PER_UNIT, _MAJOR, _MINOR = 1, 8, 16, 39, 75, 76
_SHARED_PER_UNIT, _BLOCKS_PER_UNIT, _SHARED_RESERVED, _WARP_SIZE, _CLOCK_KHZ = 81, 106, 111, 10, 13


class Hardware(NamedTuple):
    backend: str
    #: Its place among the backend's devices.
    number: int
    limits: DriverLimits
    has_device_enqueue: bool
    non_uniform: bool
    #: What a fixed-time `compute` waits on.
    timer: str
    #: The most that a buffer may take, in bytes.
    memory: int
    #: `per_compute_unit` keys, where the driver reports them.
    per_compute_unit: tuple[tuple[str, int], ...] = ()
    #: Which of `priorities`, `sub-devices`, `command-buffers` and `threads` can be measured on it.
    features: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"{self.limits.name} ({self.limits.platform})"

    @property
    def as_reported(self) -> Device:
        """The device that its driver's answers and the catalogue give, with nothing measured."""
        return _as_reported(self.limits, self.backend)

    def require_device_enqueue(self, place: Place) -> None:
        if not self.has_device_enqueue:
            hint = (
                "Use --backend cuda." if self.limits.capability else "'clsim measure --list' shows the devices that do."
            )
            raise InputError(f"this needs device-side enqueue, which {self} does not report", place, hint)

    def require(self, feature: str, what: str, place: Place, hint: str = "") -> None:
        """Refuse `what` unless the device has this one of `features`."""
        if feature not in self.features:
            raise InputError(f"{what} cannot be measured on {self}", place, hint)

    @property
    def summary(self) -> dict[str, object]:
        limits = self.limits
        return {
            "backend": self.backend,
            "number": self.number,
            "name": limits.name,
            "platform": limits.platform,
            "driver": limits.driver,
            "compute_units": limits.compute_units,
            "device_enqueue": self.has_device_enqueue,
            "timer": self.timer,
        }


@functools.cache
def _as_reported(limits: DriverLimits, backend: str) -> Device:
    return device_from_clinfo(limits, runtime=backend)


def list_hardware(backend: str = "opencl") -> list[Hardware]:
    if backend not in BACKENDS:
        raise InputError(f"there is no backend '{backend}'", Place(key="backend"), suggest(backend, BACKENDS))
    return _cuda_devices() if backend == "cuda" else [_from_opencl(device) for device in runtimes.list_devices()]


def pick_hardware(backend: str, choice: str | int | None, *, clock: bool = True) -> Hardware:
    """By number or by a part of its name. With no choice, the first with device-side enqueue, or else the first."""
    if backend == "opencl":
        capable = [] if choice is not None else [found for found in runtimes.list_devices() if found.has_device_enqueue]
        found = _from_opencl(capable[0] if capable else runtimes.pick_device(choice))
        return found if clock else found._replace(timer=LOOP)
    devices, wanted = list_hardware(backend), "" if choice is None else str(choice).strip().lower()
    if not clock:
        raise InputError("CUDA has no stamps but those of its clock", Place(key="clock"), "Leave out --no-clock.")
    if not devices:
        raise InputError("no CUDA device was found", hint="It takes an NVIDIA GPU with its driver.")
    for device in devices:
        if wanted == str(device.number) if wanted.isdecimal() and len(wanted) < 3 else wanted in str(device).lower():
            return device
    listed = "; ".join(f"{device.number}: {device}" for device in devices)
    raise InputError(f"no CUDA device matches '{choice}'", hint=f"Choose from {listed}.")


def _from_opencl(device: runtimes.OpenCLDevice) -> Hardware:
    cl, handle = runtimes.opencl(), device.handle
    kind = next((kind for kind in ("GPU", "CPU") if handle.type & getattr(cl.device_type, kind)), "ACCELERATOR")
    limits = DriverLimits(
        *(device.name, device.platform, handle.vendor.strip(), device.driver, handle.version.strip(), kind),
        *(device.compute_units, handle.max_work_group_size, handle.local_mem_size),
        timer_resolution_ns=handle.profiling_timer_resolution,
        extensions=handle.extensions,
        clock_mhz=handle.max_clock_frequency,
        cache_size=handle.global_mem_cache_size,
        unified_memory=bool(handle.host_unified_memory),
        out_of_order=bool(handle.queue_properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE),
    )
    extensions = handle.extensions.split()
    if "cl_nv_device_attribute_query" in extensions:
        capability = f"sm_{handle.compute_capability_major_nv}{handle.compute_capability_minor_nv}"
        limits = limits._replace(capability=capability, warp_size=handle.warp_size_nv)
    if "cl_amd_device_attribute_query" in extensions:
        with contextlib.suppress(cl.Error):  # a CPU has the extension, but not these answers
            limits = limits._replace(board=handle.board_name_amd.strip(), warp_size=handle.wavefront_width_amd)
    if device.has_device_enqueue:
        limits = limits._replace(
            queue_preferred_size=handle.queue_on_device_preferred_size,
            queue_max_size=handle.queue_on_device_max_size,
            max_queues=handle.max_on_device_queues,
            max_events=handle.max_on_device_events,
        )
    non_uniform = limits.version.startswith("OpenCL 2")
    with contextlib.suppress(cl.Error):  # only OpenCL 3 can be asked
        non_uniform = non_uniform or bool(handle.non_uniform_work_group_support)
    timer = CLOCK if device.has_clock else NVIDIA_CLOCK if limits.capability else LOOP
    memory = min(handle.max_mem_alloc_size, handle.global_mem_size // 4)
    features = {"priorities"} if "cl_khr_priority_hints" in extensions else set()
    with contextlib.suppress(cl.Error):
        if cl.device_partition_property.BY_COUNTS in handle.partition_properties and device.compute_units > 1:
            features.add("sub-devices")
    can_enqueue = device.has_device_enqueue
    return Hardware("opencl", device.index, limits, can_enqueue, non_uniform, timer, memory, (), frozenset(features))


def _cuda_devices() -> list[Hardware]:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return []
    count = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return []
    return [_from_cuda(driver, number) for number in range(count.value)]


def _from_cuda(driver: ctypes.CDLL, number: int) -> Hardware:
    handle, version, memory, name = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t(), ctypes.create_string_buffer(256)
    driver.cuDeviceGet(ctypes.byref(handle), number)
    driver.cuDriverGetVersion(ctypes.byref(version))
    driver.cuDeviceTotalMem_v2(ctypes.byref(memory), handle)
    driver.cuDeviceGetName(name, len(name), handle)

    def get(attribute: int) -> int:
        value = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, handle)
        return value.value

    limits = DriverLimits(
        *(name.value.decode(errors="replace"), "CUDA dynamic parallelism", "NVIDIA"),
        *(f"CUDA {version.value // 1000}.{version.value % 1000 // 10}", f"sm_{get(_MAJOR)}{get(_MINOR)}", "GPU"),
        *(get(_UNITS), get(_THREADS_PER_BLOCK), get(_SHARED_PER_BLOCK)),
        capability=f"sm_{get(_MAJOR)}{get(_MINOR)}",
        clock_mhz=get(_CLOCK_KHZ) // 1000,
    )
    per_unit = (
        ("work_groups", get(_BLOCKS_PER_UNIT)),
        ("warp_size", get(_WARP_SIZE)),
        ("work_items", get(_THREADS_PER_UNIT)),
        ("local_memory", get(_SHARED_PER_UNIT)),
        ("local_memory_overhead", get(_SHARED_RESERVED)),
    )
    return Hardware("cuda", number, limits, True, False, NVIDIA_CLOCK, memory.value // 4, per_unit, CUDA_FEATURES)
