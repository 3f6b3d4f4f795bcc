"""Finding OpenCL runtimes and their devices. This is the only module that imports PyOpenCL."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib.util
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from clsim.errors import InputError, install

_VENDORS = "OCL_ICD_VENDORS"
_NVIDIA = "libnvidia-opencl.so.1"
_INSTALL_INTEL = f"On x86-64 Linux, {install('intel')} installs Intel's CPU runtime, which has it."
CLOCK_PROBE = "kernel void probe(global ulong* time) { *time = clock_read_device(); }"


@dataclass(frozen=True)
class OpenCLDevice:
    """A real device. `handle` is its `pyopencl.Device`, and `index` its place in `list_devices()`."""

    index: int
    handle: Any = field(repr=False)

    @property
    def name(self) -> str:
        """CL_DEVICE_NAME, without the spaces that some drivers pad it with."""
        return str(self.handle.name).strip()

    @property
    def platform(self) -> str:
        """CL_PLATFORM_NAME of the device's platform."""
        return str(self.handle.platform.name).strip()

    @property
    def driver(self) -> str:
        """CL_DRIVER_VERSION."""
        return str(self.handle.driver_version).strip()

    @property
    def compute_units(self) -> int:
        """CL_DEVICE_MAX_COMPUTE_UNITS."""
        return int(self.handle.max_compute_units)

    @property
    def has_device_enqueue(self) -> bool:
        """Whether kernels on this device can call `enqueue_kernel`."""
        return has_device_enqueue(self.handle)

    @functools.cached_property
    def has_clock(self) -> bool:
        """Whether kernels on this device can call `clock_read_device()`. Asking builds a small program."""
        return has_clock(self.handle)

    def __str__(self) -> str:
        return f"{self.name} ({self.platform})"


@functools.cache
def opencl() -> Any:
    """The `pyopencl` module, with every runtime that can be found loaded.

    The ICD loader searches once in a process, so call this before anything else asks for platforms.
    """
    try:
        import pyopencl
    except ImportError as error:
        raise InputError(
            f"running on a real device needs PyOpenCL ({error})",
            hint=f"Run {install('opencl')}. The extra 'intel' adds Intel's CPU runtime.",
        ) from None
    with _all_runtimes_named(), contextlib.suppress(pyopencl.Error):
        pyopencl.get_platforms()
    return pyopencl


def list_devices() -> list[OpenCLDevice]:
    """Every device of every runtime; an empty list where there is none."""
    cl = opencl()
    handles = []
    with contextlib.suppress(cl.Error):  # having no platform is an error to the loader
        for platform in dict.fromkeys(cl.get_platforms()):  # a runtime that is registered twice comes twice
            with contextlib.suppress(cl.Error):  # and so is a driver without its hardware
                handles += platform.get_devices()
    return [OpenCLDevice(index, handle) for index, handle in enumerate(handles)]


def pick_device(choice: str | int | None = None, *, device_enqueue: bool = False) -> OpenCLDevice:
    """The device with that index, or the first whose name or platform contains `choice`, or the first.

    With `device_enqueue`, only a device that reports device-side enqueue is accepted.
    """
    devices = list_devices()
    if not devices:
        raise InputError(
            "no OpenCL device was found",
            hint=f"Install your device's driver, or on x86-64 Linux run {install('intel')}.",
        )
    wanted = "" if choice is None else str(choice).strip().lower()
    if wanted.isdecimal() and len(wanted) < 3:  # a longer number is a model's, such as 4090
        matches = [device for device in devices if device.index == int(wanted)]
    else:
        matches = [device for device in devices if wanted in str(device).lower()]
    if not matches:
        listed = "; ".join(f"{device.index}: {device}" for device in devices)
        raise InputError(f"no OpenCL device matches '{choice}'", hint=f"Choose from {listed}.")
    for device in matches:
        if device.has_device_enqueue or not device_enqueue:
            return device
    names = ", ".join(map(str, matches))
    raise InputError(f"device-side enqueue is not supported by {names}", hint=_INSTALL_INTEL)


def has_device_enqueue(handle: Any) -> bool:
    """Whether a `pyopencl.Device` reports device-side enqueue.

    Trying it is no test: NVIDIA's runtime creates the queue, builds the program and then hangs.
    """
    major = _major_version(handle)
    try:
        if major < 2 or (major >= 3 and not handle.device_enqueue_capabilities & 1):
            return False
        return bool(handle.max_on_device_queues and handle.queue_on_device_max_size)
    except opencl().Error:
        return False


def require_device_enqueue(handle: Any) -> None:
    """Raise `InputError` unless kernels on a `pyopencl.Device` can call `enqueue_kernel`."""
    if not has_device_enqueue(handle):
        name = handle.name.strip()
        raise InputError(f"device-side enqueue is not supported by {name}", hint=_INSTALL_INTEL)


def has_clock(handle: Any) -> bool:
    """Whether kernels on a `pyopencl.Device` can call `clock_read_device()`."""
    if "cl_khr_kernel_clock" not in handle.extensions.split():
        return False
    # The extension may offer narrower scopes only, and PyOpenCL cannot query which.
    try:
        build(opencl().Context([handle]), CLOCK_PROBE)
    except InputError:
        return False
    return True


def build(context: Any, source: str, options: list[str] | None = None) -> Any:
    """Compile a program in the newest OpenCL C that the context's device has."""
    cl = opencl()
    major = _major_version(context.devices[0])
    standard = [f"-cl-std=CL{min(major, 3)}.0"] if major >= 2 else []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some compilers log every success
            return cl.Program(context, source).build(standard + (options or []), cache_dir=False)
    except cl.Error as error:
        raise InputError(f"the OpenCL program does not compile: {error}") from None


def default_device_queue(context: Any, size: int | None = None) -> Any:
    """Create the default device queue, with profiling, of `size` bytes or else the largest allowed.

    Keep the result for as long as kernels enqueue.
    """
    cl = opencl()
    handle = context.devices[0]
    require_device_enqueue(handle)
    bits = cl.command_queue_properties
    kind = bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE | bits.PROFILING_ENABLE
    size = handle.queue_on_device_max_size if size is None else size
    try:
        return cl.CommandQueue(context, handle, [cl.queue_properties.PROPERTIES, kind, cl.queue_properties.SIZE, size])
    except cl.Error as error:
        hint = f"The device allows up to {handle.queue_on_device_max_size:,} bytes."
        raise InputError(f"cannot create a device queue of {size:,} bytes: {error}", hint=hint) from None


def _major_version(handle: Any) -> int:
    found = re.match(r"OpenCL (\d+)\.", handle.version)
    return int(found[1]) if found else 1


def runtime_environment(scratch: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `environment` so that a command finds every runtime. They name files in `scratch`."""
    return {_VENDORS: str(scratch / "vendors")} if _name_runtimes(scratch / "vendors", environment) else {}


def _name_runtimes(folder: Path, environment: Mapping[str, str]) -> bool:
    """Fill `folder` with .icd files for the registered runtimes and the unregistered ones, if there are any such."""
    chosen = environment.get(_VENDORS)
    # A value that is no folder names the one runtime that the user wants.
    unregistered = [] if chosen and not Path(chosen).is_dir() else _unregistered_libraries()
    if not unregistered:
        return False
    system = chosen or environment.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors"
    folders = [Path(system), Path(sys.prefix, "etc/OpenCL/vendors")]
    if (pyopencl := importlib.util.find_spec("pyopencl")) and pyopencl.origin:
        folders.append(Path(pyopencl.origin).with_name(".libs"))
    folder.mkdir(exist_ok=True)
    for number, library in enumerate(_merge_libraries(folders, unregistered)):
        Path(folder, f"{number:03}.icd").write_bytes(os.fsencode(library) + b"\n")
    return True


@contextlib.contextmanager
def _all_runtimes_named() -> Iterator[None]:
    """Point this process's ICD loader at a folder that names the registered runtimes and the unregistered ones."""
    before = os.environ.get(_VENDORS)
    with tempfile.TemporaryDirectory(prefix="clsim-icd-") as folder:
        if _name_runtimes(Path(folder), os.environ):
            os.environ[_VENDORS] = folder
        try:
            yield
        finally:
            if before is None:
                os.environ.pop(_VENDORS, None)
            else:
                os.environ[_VENDORS] = before


def _merge_libraries(folders: list[Path], unregistered: list[str]) -> list[str]:
    """The libraries that the folders' .icd files name, then those of `unregistered` that none names."""
    named = []
    for file in (file for folder in folders for file in sorted(folder.glob("*.icd"))):
        with contextlib.suppress(OSError):
            named.append(os.fsdecode(file.read_bytes()).strip().split("\n")[0].strip())
    # Intel's wheel registers a path on the machine that built it.
    usable = [name for name in named if name and (not os.path.isabs(name) or os.path.exists(name))]
    stems = {_stem(name) for name in usable}
    return list(dict.fromkeys(usable + [name for name in unregistered if _stem(name) not in stems]))


def _stem(library: str) -> str:
    return Path(library).name.partition(".")[0]


def _unregistered_libraries() -> list[str]:
    """Runtimes that come without a working .icd file: Intel's wheel, and NVIDIA's driver in containers."""
    if sys.platform != "linux":
        return []
    found = intel_files("libintelocl.so")
    with contextlib.suppress(OSError):
        ctypes.CDLL(_NVIDIA)
        found.append(_NVIDIA)
    return found


def intel_runtime() -> str | None:
    """The library of Intel's CPU runtime, from its wheel or else from the system's list of runtimes."""
    folders = [Path(os.environ.get(_VENDORS) or "/etc/OpenCL/vendors"), Path(sys.prefix, "etc/OpenCL/vendors")]
    libraries = intel_files("libintelocl.so") or _merge_libraries(folders, [])
    return next((library for library in libraries if _stem(library) == "libintelocl"), None)


def intel_files(name: str) -> list[str]:
    """The files of that name which Intel's wheel has installed."""
    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        return []
    return [os.path.abspath(str(file.locate())) for file in files if file.name == name]
