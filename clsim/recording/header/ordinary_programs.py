"""`Recorder`'s way with OpenCL C that does not use the header: it launches a rewritten twin, as `clsim record` does."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from clsim import runtimes
from clsim.errors import InputError
from clsim.readers.header import layout
from clsim.readers.recording import tree_streams as streams
from clsim.readers.recording.tree_buffers import Root, read_buffer
from clsim.recording.children import probes
from clsim.recording.children.instrument import compiler_options, rewrite
from clsim.recording.children.preprocessing import expand
from clsim.recording.twins import DeviceFacts, Probed, Twin, Unit, Unsupported
from clsim.trace.forest import HOST, UNKNOWN, Call, Forest

Table = np.ndarray[Any, Any]

_HEADER_UNITS = 16
_ROOT_SPANS = 3


class Prober:
    """Runs the probes of `probes` on a PyOpenCL queue with profiling."""

    def __init__(self, queue: Any) -> None:
        self._queue = queue

    def compile(self, twin: Twin) -> None:
        """Build a probe, in place of the one before. Raises `Unsupported` with the compiler's error."""
        try:
            program = runtimes.build(self._queue.context, twin.units[0].source, shlex.split(twin.units[0].options))
        except InputError as error:
            raise Unsupported(error.message) from None
        (self._kernel,) = program.all_kernels()

    def run_probe(self, output_bytes: int) -> Probed:
        """Run one work-item of the probe that was built last, on a zeroed buffer of this size."""
        cl = runtimes.opencl()
        output = np.zeros(output_bytes, np.uint8)
        buffer = cl.Buffer(self._queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=output)
        event = self._kernel(self._queue, (1,), (1,), buffer)
        cl.enqueue_copy(self._queue, output, buffer)
        return Probed(event.profile.start, event.profile.end, output.tobytes())


class OrdinaryProgram:
    """The twin of one program, with a buffer for `capacity` calls, work-groups and wait-list entries."""

    def __init__(self, queue: Any, unit: Unit, capacity: Sequence[int], clock_hz: int) -> None:
        cl = runtimes.opencl()
        handle = queue.device
        is_cpu = bool(handle.type & cl.device_type.CPU)
        facts = DeviceFacts(handle.name, is_cpu, True, handle.max_on_device_events, handle.address_bits)
        options = compiler_options(unit)
        try:
            text = expand(unit, ".", functools.partial(probes.predefined_macros, Prober(queue), options))
            rewritten = rewrite([text], facts, has_clock=bool(clock_hz), every_kernel=True)
        except Unsupported as error:
            raise InputError(f"the program cannot be recorded, since {error}", hint="Use clsim_recorder.h.") from None
        self._kernels = {
            kernel.function_name: kernel
            for kernel in runtimes.build(queue.context, rewritten.sources[0], shlex.split(options)).all_kernels()
        }
        self._about = {"sites": [site._asdict() for site in rewritten.sites], "clock": clock_hz and {"hz": clock_hz}}
        self._clock_hz = clock_hz
        self._queue = queue
        calls, groups, waits = capacity
        self._tables = np.zeros(4, streams.TABLE)
        self._tables["capacity"] = calls * streams.CALL.itemsize // streams.UNIT, groups, waits + 2 * groups, groups
        ends = _HEADER_UNITS + np.cumsum(self._tables["capacity"], dtype=np.int64)
        self._tables["first"] = ends - self._tables["capacity"]
        self._buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, int(ends[-1]) * streams.UNIT)
        self.reset()

    def reset(self) -> None:
        """Forget the launches, which must be complete."""
        cl = runtimes.opencl()
        self._roots: list[tuple[Any, ...]] = []
        self._tables["count"] = 0
        cl.enqueue_fill_buffer(self._queue, self._buffer, np.uint32(0), 0, self._buffer.size)
        cl.enqueue_copy(self._queue, self._buffer, self._tables)

    def twin(self, name: str, row: int, items: Sequence[int], group: Sequence[int] | None) -> tuple[Any, list[Any]]:
        """The kernel to launch as the host's launch number `row`, and its hidden arguments."""
        table = self._tables[_ROOT_SPANS]
        groups = prod(-(-size // part) for size, part in zip(items, group, strict=True)) if group else 0
        fits = int(table["count"]) + groups <= table["capacity"]
        spans = 0 if not groups else int(table["first"] + table["count"]) if fits else 2**32 - 1
        table["count"] = min(int(table["count"]) + groups, 2**31)
        local_size = (*group, 1, 1)[:3] if group else (0, 0, 0)
        self._roots.append((row, 0, spans, len(items), (*items, 1, 1)[:3], local_size, 0))
        return self._kernels[name], [self._buffer, np.uint32(streams.HOST_LAUNCH + row), np.uint32(spans)]

    def add_to(self, tables: list[Table], names: Sequence[str]) -> list[Table]:
        """The three tables of layout 1, with this program's trees. `names` are those of the host's launches."""
        if not self._roots:
            return tables
        return _with_forest(tables, self._forest(names), self._clock_hz)

    def _forest(self, names: Sequence[str]) -> Forest:
        cl = runtimes.opencl()
        tables = np.zeros_like(self._tables)
        cl.enqueue_copy(self._queue, tables, self._buffer)
        tables[_ROOT_SPANS] = self._tables[_ROOT_SPANS]
        if (most := (tables["count"] / np.maximum(tables["capacity"], 1)).max()) > 1:
            hint = f"Give Recorder() {np.ceil(most):,.0f} times the launches, groups and waits, and run again."
            raise InputError("the recorder's buffer overflowed", hint=hint)
        edges = np.append(0, np.cumsum(tables["count"], dtype=np.int64) * streams.UNIT).tolist()
        data = np.zeros(edges[-1], np.uint8)
        for first, start, stop in zip(tables["first"].tolist(), edges, edges[1:], strict=False):
            if stop > start:
                cl.enqueue_copy(self._queue, data[start:stop], self._buffer, src_offset=first * streams.UNIT)
        buffer = streams.unpack(self._about, np.array(self._roots, streams.ROOT), tables, data.tobytes(), edges)
        return read_buffer(buffer, {row: Root(name, 0, (-1, -1)) for row, name in enumerate(names)}, "")


def _with_forest(tables: list[Table], forest: Forest, hz: int) -> list[Table]:
    """A root goes into the row that its `command` names, and the calls that a scenario can make go at the end."""
    forest = forest.subset(forest.kind <= Call.SET_STATUS)
    launches, groups, waits = tables
    is_root = forest.parent == HOST
    number = np.where(is_root, forest.command, len(launches) + np.cumsum(~is_root) - 1)

    def ticks(times: Any) -> Any:
        return np.rint(times * (hz / 1e9)) + bool(hz)

    rows = np.zeros(len(number), layout.LAUNCH)
    for name in ("global_size", "local_size", "local_bytes", "group", "item"):
        rows[name] = getattr(forest, name)
    is_status = forest.kind == Call.SET_STATUS
    rows["kernel"] = [name.encode() for name in forest.kernel]
    rows["dimensions"] = forest.dimensions * (forest.groups > 0)
    rows["parent"] = np.where(is_root, 0, number[forest.parent])
    rows["captured"] = forest.captured.clip(0)
    rows["called"] = ticks(forest.called)
    rows["returned"] = ticks(forest.returned)
    rows["event"] = np.where(forest.released != 0, number + 1, 0)
    rows["waits"] = list(map(len, forest.wait_lists))
    rows["result"] = np.where(is_status, forest.flags, forest.result)
    rows["flags"] = forest.flags * ~is_status | forest.kind << layout.KIND_SHIFT | forest.is_open * layout.OPEN_SIZE
    launches = np.concatenate((launches, rows[~is_root]))
    launches[number[is_root]] = rows[is_root]

    own_groups = np.zeros(len(forest.start) * bool(hz), layout.GROUP)
    if hz:
        own_groups["start"] = ticks(forest.start)
        own_groups["end"] = ticks(forest.end)
        own_groups["launch"] = number[forest.launch_of_group]
        own_groups["group"] = np.arange(len(own_groups)) - forest.first_group[forest.launch_of_group]
    entries = [
        (2**63 if event == UNKNOWN else number[event] + 1, number[row], 0)
        for row, events in enumerate(forest.wait_lists)
        for event in events
    ]
    return [launches, np.concatenate((groups, own_groups)), np.concatenate((waits, np.array(entries, layout.WAIT)))]
