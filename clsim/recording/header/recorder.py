"""The host's half of the recorder, for PyOpenCL programs."""

from __future__ import annotations

import gzip
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from clsim import runtimes
from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, replacing
from clsim.files.text import StrPath
from clsim.readers.header import layout
from clsim.recording.children.probes import device_clock
from clsim.recording.twins import Probed, Twin, Unsupported

_EARLY_RETURN = re.compile(r"CLSIM_BEGIN\s*\(\s*\)(?:(?!CLSIM_END\b).)*?\breturn\s*;", re.DOTALL)
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_WITHOUT_EDITS = "`clsim record -- COMMAND` records a program as it is."


class _HostLaunch(NamedTuple):
    kernel: str
    event: Any
    queue: Any
    wait_list: Sequence[Any]
    is_open: bool
    local_bytes: int


class Recorder:
    """Records the launch trees of chosen kernels that use `clsim_recorder.h`, for `clsim import`.

    `launches`, `groups` and `waits` are how many enqueue calls, work-groups and wait-list entries
    fit, and `host_launches` how many calls of `launch`. Work-groups are timed if the device has a
    clock, unless `clock` is false. With `enabled` false, `build` and `launch` give the plain program.
    """

    HEADER = Path(__file__).with_name("clsim_recorder.h")

    def __init__(
        self,
        context: Any,
        *,
        enabled: bool = True,
        clock: bool = True,
        launches: int = 2**16,
        groups: int = 2**20,
        waits: int = 2**16,
        host_launches: int = 2**8,
    ) -> None:
        if len(context.devices) != 1:
            raise InputError("the recorder needs a context with one device")
        runtimes.require_device_enqueue(context.devices[0])
        sizes = {"launches": launches, "groups": groups, "waits": waits, "host_launches": host_launches}
        for name, size in sizes.items():
            if not isinstance(size, int | np.integer) or not 0 <= size < 2**31:
                raise InputError(f"{size!r} is not a number of rows from 0 to 2**31 - 1", Place(key=name))
        self._context = context
        self._enabled = enabled
        self._launches: list[_HostLaunch] = []
        self._programs: list[Any] = []
        if enabled:
            self._allocate([host_launches + launches, groups, waits], host_launches, clock)

    def build(self, source: str, options: Sequence[str] = ()) -> Any:
        """Compile OpenCL C, which may include "clsim_recorder.h", and return the `pyopencl.Program`."""
        folder = os.fspath(self.HEADER.parent)
        ours = ["-I", f'"{folder}"' if " " in folder else folder]
        if self._enabled:
            if _EARLY_RETURN.search(_COMMENT.sub(" ", source)):
                hint = f"Move the code that returns into a function. {_WITHOUT_EDITS}"
                raise InputError("a kernel returns between CLSIM_BEGIN() and CLSIM_END()", hint=hint)
            ours += ["-DCLSIM_RECORD", "-DCLSIM_CLOCK"] if self._header["clock_hz"] else ["-DCLSIM_RECORD"]
        self._programs.append(runtimes.build(self._context, source, [*ours, *options]))
        return self._programs[-1]

    def launch(
        self,
        kernel: Any,
        queue: Any,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        *args: Any,
        **options: Any,
    ) -> Any:
        """Call a `pyopencl.Kernel` as usual, on a queue with profiling, and return its event."""
        if not self._enabled:
            return kernel(queue, global_size, local_size, *args, **options)
        if not queue.properties & runtimes.opencl().command_queue_properties.PROFILING_ENABLE:
            raise InputError("the host queue has no profiling", hint="Create it with PROFILING_ENABLE.")
        if kernel.num_args != len(args) + 2:
            raise InputError(
                f"{kernel.function_name} does not take these {len(args)} arguments and the recorder's two",
                hint=f"End its parameters with CLSIM_PARAMS, and compile it with build(). {_WITHOUT_EDITS}",
            )
        row = len(self._launches)
        if row == self._header["host_launches"]:
            raise InputError(f"more than {row:,} host launches", hint="Raise host_launches, or call reset().")
        event = kernel(queue, global_size, local_size, *args, self._buffer, np.uint32(row), **options)
        awaited = list(options.get("wait_for") or ())
        launch = _HostLaunch(kernel.function_name, event, queue, awaited, local_size is None, _local_bytes(kernel))
        self._launches.append(launch)
        return event

    def reset(self) -> None:
        """Wait for what was launched and forget it, as after a warm-up."""
        if not self._enabled:
            return
        cl = runtimes.opencl()
        self._wait()
        self._launches.clear()
        cl.enqueue_fill_buffer(self._queue, self._buffer, np.uint32(0), 0, self._offsets[-1])
        cl.enqueue_copy(self._queue, self._buffer, self._header.tobytes())
        self._queue.finish()  # A blocking write may return before it is done, and launches may go to other queues.

    def save(self, path: StrPath) -> None:
        """Wait for what was launched and write the recording, gzipped if the name ends in .gz.

        Raises `InputError`, with the sizes that the run needed, if the buffer overflowed.
        """
        check_outputs([path])
        content = self._dump()
        with replacing(path) as temporary:
            temporary.write_bytes(gzip.compress(content, mtime=0) if Path(path).suffix == ".gz" else content)

    def _allocate(self, capacity: list[int], host_launches: int, clock: bool) -> None:
        cl = runtimes.opencl()
        device = runtimes.OpenCLDevice(0, self._context.devices[0])
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(self._context, properties=profiling)
        self._header = header = np.zeros(1, layout.HEADER)[0]
        header["magic"] = layout.MAGIC
        header["version"] = layout.VERSION
        header["host_launches"] = header["count"][0] = host_launches
        header["capacity"] = capacity
        header["compute_units"] = device.compute_units
        header["device"] = str(device).encode()
        found = device_clock(_Prober(self._queue), "") if clock else None
        header["clock_hz"] = found.hz if found else 0
        self._offsets = layout.offsets(capacity)
        if self._offsets[-1] > device.handle.max_mem_alloc_size:
            raise InputError(f"a recorder's buffer of {self._offsets[-1]:,} bytes is too large for {device}")
        self._buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, self._offsets[-1])
        self.reset()

    def _wait(self) -> None:
        for launch in self._launches:
            launch.event.wait()

    def _read(self, dtype: np.dtype[np.void], rows: int, offset: int) -> np.ndarray[Any, Any]:
        table = np.zeros(rows, dtype)
        if rows:
            runtimes.opencl().enqueue_copy(self._queue, table, self._buffer, src_offset=offset)
        return table

    def _dump(self) -> bytes:
        """The buffer without its unused rows, and with the host launches' own pairs."""
        if not self._launches:
            cause = "nothing was launched through the recorder" if self._enabled else "the recorder is off"
            raise InputError(f"there is nothing to save: {cause}")
        self._wait()
        header = self._read(layout.HEADER, 1, 0)[0]
        if overflow := layout.overflow(header):
            raise InputError(overflow, hint="Give Recorder() at least those sizes, and run again.")
        tables = list(map(self._read, layout.TABLES.values(), header["count"].tolist(), self._offsets))
        self._add_static_memory(tables[0])
        tables[2] = np.concatenate((tables[2], self._add_host_launches(tables[0])))
        header["capacity"] = header["count"] = list(map(len, tables))
        return b"".join(part.tobytes() for part in (header, *tables))

    def _add_static_memory(self, launches: np.ndarray[Any, Any]) -> None:
        """The header cannot see the local memory that a kernel declares. That counts when the kernel is a child."""
        sizes = {kernel.function_name: _local_bytes(kernel) for each in self._programs for kernel in each.all_kernels()}
        for name, size in sizes.items():
            launches["local_bytes"][launches["kernel"] == name.encode()] += size

    def _add_host_launches(self, launches: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        """Fill in what only the host knows of its launches, and give the entries of their wait lists."""
        handles = {launch.event: row + 1 for row, launch in enumerate(self._launches)}
        queues = list(dict.fromkeys(launch.queue for launch in self._launches))
        origin = min(launch.event.profile.queued for launch in self._launches)
        out_of_order = runtimes.opencl().command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        waits = []
        for row, launch in enumerate(self._launches):
            stamps = launch.event.profile
            own = launches[row]
            awaited = [handles[event] for event in launch.wait_list if event in handles]
            waits += [(handle, row, 0) for handle in awaited]
            own["captured"] = [(end - stamps.start) % 2**64 for end in (stamps.end, stamps.complete)]
            own["called"] = stamps.queued - origin
            own["returned"] = max(stamps.complete, stamps.end, stamps.queued) - origin
            own["event"] = handles[launch.event]
            own["waits"] = len(awaited)
            own["local_bytes"] = launch.local_bytes
            own["group"] = queues.index(launch.queue)
            own["flags"] = layout.OPEN_SIZE if launch.is_open else 0
            own["flags"] |= layout.OUT_OF_ORDER if launch.queue.properties & out_of_order else 0
        return np.array(waits, layout.WAIT)


class _Prober:
    """Runs the clock's probe on a PyOpenCL queue with profiling."""

    def __init__(self, queue: Any) -> None:
        self._queue = queue

    def compile(self, twin: Twin) -> None:
        try:
            (self._kernel,) = runtimes.build(self._queue.context, twin.units[0].source).all_kernels()
        except InputError as error:
            raise Unsupported(error.message) from None

    def run_probe(self, output_bytes: int) -> Probed:
        cl = runtimes.opencl()
        output = np.zeros(output_bytes, np.uint8)
        buffer = cl.Buffer(self._queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=output)
        event = self._kernel(self._queue, (1,), (1,), buffer)
        cl.enqueue_copy(self._queue, output, buffer)
        return Probed(event.profile.start, event.profile.end, output.tobytes())


def _local_bytes(kernel: Any) -> int:
    """With that of the arguments that are set."""
    query = runtimes.opencl().kernel_work_group_info.LOCAL_MEM_SIZE
    return int(kernel.get_work_group_info(query, kernel.context.devices[0]))
