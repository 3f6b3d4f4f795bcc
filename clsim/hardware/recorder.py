"""The host's half of the recorder, for PyOpenCL programs."""

from __future__ import annotations

import gzip
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, replacing
from clsim.files.text import StrPath
from clsim.hardware import runtime
from clsim.traces.recordings import layout


class Recorder:
    """Records the launch trees of kernels that use `clsim_recorder.h`, for `clsim import`.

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
        runtime.require_device_enqueue(context.devices[0])
        sizes = {"launches": launches, "groups": groups, "waits": waits, "host_launches": host_launches}
        for name, size in sizes.items():
            if not isinstance(size, int | np.integer) or not 0 <= size < 2**31:
                raise InputError(f"{size!r} is not a number of rows from 0 to 2**31 - 1", Place(key=name))
        self._context, self._enabled = context, enabled
        self._events: list[Any] = []
        if enabled:
            self._allocate([host_launches + launches, groups, waits], host_launches, clock)

    def build(self, source: str, options: Sequence[str] = ()) -> Any:
        """Compile OpenCL C that includes "clsim_recorder.h", and return the `pyopencl.Program`."""
        folder = os.fspath(self.HEADER.parent)
        ours = ["-I", f'"{folder}"' if " " in folder else folder]
        if self._enabled:
            ours += ["-DCLSIM_RECORD", "-DCLSIM_CLOCK"] if self._header["clock_hz"] else ["-DCLSIM_RECORD"]
        return runtime.build(self._context, source, [*ours, *options])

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
        if not queue.properties & runtime.opencl().command_queue_properties.PROFILING_ENABLE:
            raise InputError("the host queue has no profiling", hint="Create it with PROFILING_ENABLE.")
        if kernel.num_args != len(args) + 2:
            raise InputError(
                f"{kernel.function_name} does not take these {len(args)} arguments and the recorder's two",
                hint="End its parameters with CLSIM_PARAMS, and compile it with this recorder's build().",
            )
        row = len(self._events)
        if row == self._header["host_launches"]:
            raise InputError(f"more than {row:,} host launches", hint="Raise host_launches, or call reset().")
        event = kernel(queue, global_size, local_size, *args, self._buffer, np.uint32(row), **options)
        self._events.append(event)
        return event

    def reset(self) -> None:
        """Wait for what was launched and forget it, as after a warm-up."""
        if not self._enabled:
            return
        cl = runtime.opencl()
        self._wait()
        self._events.clear()
        cl.enqueue_fill_buffer(self._queue, self._buffer, np.uint32(0), 0, self._offsets[-1])
        cl.enqueue_copy(self._queue, self._buffer, self._header.tobytes())

    def save(self, path: StrPath) -> None:
        """Wait for what was launched and write the recording, gzipped if the name ends in .gz.

        Raises `InputError`, with the sizes that the run needed, if the buffer overflowed.
        """
        check_outputs([path])
        content = self._dump()
        with replacing(path) as temporary:
            temporary.write_bytes(gzip.compress(content, mtime=0) if Path(path).suffix == ".gz" else content)

    def _allocate(self, capacity: list[int], host_launches: int, clock: bool) -> None:
        cl = runtime.opencl()
        device = runtime.OpenCLDevice(0, self._context.devices[0])
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(self._context, properties=profiling)
        self._header = header = np.zeros(1, layout.HEADER)[0]
        header["magic"], header["version"] = layout.MAGIC, layout.VERSION
        header["host_launches"] = header["count"][0] = host_launches
        header["capacity"] = capacity
        header["compute_units"] = device.compute_units
        header["device"] = str(device).encode()
        header["clock_hz"] = _clock_hz(self._queue) if clock and device.has_clock else 0
        self._offsets = layout.offsets(capacity)
        if self._offsets[-1] > device.handle.max_mem_alloc_size:
            raise InputError(f"a recorder's buffer of {self._offsets[-1]:,} bytes is too large for {device}")
        self._buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, self._offsets[-1])
        self.reset()

    def _wait(self) -> None:
        for event in self._events:
            event.wait()

    def _read(self, dtype: np.dtype[np.void], rows: int, offset: int) -> np.ndarray[Any, Any]:
        table = np.zeros(rows, dtype)
        if rows:
            runtime.opencl().enqueue_copy(self._queue, table, self._buffer, src_offset=offset)
        return table

    def _dump(self) -> bytes:
        """The buffer without its unused rows, and with the host launches' own pairs."""
        if not self._events:
            cause = "nothing was launched through the recorder" if self._enabled else "the recorder is off"
            raise InputError(f"there is nothing to save: {cause}")
        self._wait()
        header = self._read(layout.HEADER, 1, 0)[0]
        if overflow := layout.overflow(header):
            raise InputError(overflow, hint="Give Recorder() at least those sizes, and run again.")
        header["capacity"] = header["count"]
        tables = list(map(self._read, layout.TABLES.values(), header["count"].tolist(), self._offsets))
        for row, event in enumerate(self._events):
            stamps = event.profile
            tables[0]["captured"][row] = [(end - stamps.start) % 2**64 for end in (stamps.end, stamps.complete)]
        return b"".join(part.tobytes() for part in (header, *tables))


def _clock_hz(queue: Any) -> int:
    """The rate of the device's clock, whose unit OpenCL leaves open, against the profiling timer."""
    cl = runtime.opencl()
    (kernel,) = runtime.build(queue.context, runtime.CLOCK_PROBE).all_kernels()
    buffer, ticks = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 8), np.zeros(1, np.uint64)

    def reading() -> tuple[int, int, int]:
        event = kernel(queue, (1,), (1,), buffer)
        cl.enqueue_copy(queue, ticks, buffer)
        return event.profile.end - event.profile.start, event.profile.end, int(ticks[0])

    # The shortest launch ties the two clocks together most tightly.
    _, first_ns, first_ticks = min(reading() for _ in range(5))
    time.sleep(0.05)
    _, last_ns, last_ticks = min(reading() for _ in range(5))
    return max(0, int(float(f"{(last_ticks - first_ticks) / (last_ns - first_ns) * 1e9:.3g}")))
