"""Timing small patterns of host calls by the host's own clock."""

from __future__ import annotations

import ctypes
import mmap
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from clsim import runtimes

MIB = 2**20
#: A queue without events, one with an event for each command, and one that also profiles them.
MODES = ("plain", "events", "profiled")
PAUSES_MS = (1, 10, 100)
ALLOCATIONS = (2**12, 2**16, 2**19, MIB, 2 * MIB, 4 * MIB, 16 * MIB, 64 * MIB)
PINNED = (2**16, 16 * MIB)
WRITES = (2 * MIB, 4 * MIB, 8 * MIB, 16 * MIB, 32 * MIB, 64 * MIB, 128 * MIB)
UNTOUCHED = 16 * MIB
STAGED = 1024 * MIB
_SOURCE = "kernel void spin(global float *a, int n) { float x = *a; while (n--) x = x * 1.0001f + 1; *a = x; }"
_ROW = 400
_GATE_ROUNDS = 4_000_000
_RUNS = 9
Times = Iterator[tuple[str, float]]


def time_driver(device: runtimes.OpenCLDevice, tell: Callable[[str], None]) -> dict[str, int]:
    """The median time of each pattern in ns, by its name."""
    bench = _Bench(device)
    times: dict[str, int] = {}
    for part in (bench.launches, bench.pauses, bench.builds, bench.allocations, bench.transfers, _staging):
        tell(f"timing the driver: {part.__name__.strip('_')}")
        times |= {name: round(ns) for name, ns in part()}
    return times


def _median(action: Callable[[], Any], before: Callable[[], Any] = lambda: None) -> float:
    times = []
    for _ in range(_RUNS):
        before()
        began = time.perf_counter_ns()
        action()
        times.append(time.perf_counter_ns() - began)
    return statistics.median(times)


def _length(event: Any) -> int:
    event.wait()
    return int(event.profile.end - event.profile.start)


class _Bench:
    def __init__(self, device: runtimes.OpenCLDevice) -> None:
        self.cl = cl = runtimes.opencl()
        self.context = cl.Context([device.handle])
        self.queue = cl.CommandQueue(self.context)
        self.profiled = cl.CommandQueue(self.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        self.small = self.buffer(4096)
        self.empty, self.gate = self.kernel(0), self.kernel(_GATE_ROUNDS)
        # PyOpenCL takes an event for every command, so launches go straight to the loader that it is linked to.
        self.loader = ctypes.CDLL(cl._cl.__file__)

    def buffer(self, size: int) -> Any:
        return self.cl.Buffer(self.context, self.cl.mem_flags.READ_WRITE, size)

    def kernel(self, rounds: int) -> Any:
        kernel = self.cl.Kernel(runtimes.build(self.context, _SOURCE), "spin")
        kernel.set_args(self.small, np.int32(rounds))
        return kernel

    def launch(self, queue: Any, kernel: Any) -> Any:
        return self.cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))

    def row(self, queue: int, with_events: bool, count: int, finish_each: bool = False) -> None:
        """Launch empty kernels as a C program would. With the queue 0 each call fails at once, which times Python."""
        one = ctypes.byref(ctypes.c_size_t(1))
        event, handle = ctypes.c_void_p(), ctypes.c_void_p(queue)
        kernel = ctypes.c_void_p(self.empty.int_ptr)
        arguments = handle, kernel, 1, None, one, one, 0, None, ctypes.byref(event) if with_events else None
        for _ in range(count):
            self.loader.clEnqueueNDRangeKernel(*arguments)
            if with_events:
                self.loader.clReleaseEvent(event)
            if finish_each:
                self.loader.clFinish(handle)

    def launches(self) -> Times:
        for mode in MODES:
            yield from self._launches(mode, self.profiled if mode == "profiled" else self.queue, mode != "plain")

    def _launches(self, mode: str, queue: Any, events: bool) -> Times:
        def each(finish_each: bool) -> float:
            python = _median(lambda: self.row(0, events, _ROW, finish_each))
            return (_median(lambda: self.row(queue.int_ptr, events, _ROW, finish_each), queue.finish) - python) / _ROW

        def behind_gate(count: int) -> None:
            self.launch(queue, self.gate)
            self.row(queue.int_ptr, events, count)
            queue.finish()

        yield f"enqueue {mode}", each(False)
        yield f"round_trip {mode}", each(True)
        yield f"interval {mode}", (_median(lambda: behind_gate(_ROW)) - _median(lambda: behind_gate(0))) / _ROW

    def pauses(self) -> Times:
        for ms in (0, *PAUSES_MS):
            calls, lengths = [], []
            for _ in range(_RUNS):
                if ms:
                    time.sleep(ms / 1000)
                began = time.perf_counter_ns()
                self.row(self.queue.int_ptr, False, 1, finish_each=True)
                calls.append(time.perf_counter_ns() - began)
            for _ in range(_RUNS):
                if ms:
                    time.sleep(ms / 1000)
                lengths.append(_length(self.launch(self.profiled, self.empty)))
            yield f"round_trip after {ms} ms", statistics.median(calls)
            yield f"kernel after {ms} ms", statistics.median(lengths)

    def builds(self) -> Times:
        yield "build", _median(lambda: self.launch(self.queue, self.kernel(0)).wait())

    def allocations(self) -> Times:
        kernel = self.kernel(0)

        def use(buffer: Any, mapped: bool = False) -> None:
            kernel.set_arg(0, buffer)
            self.launch(self.queue, kernel)
            if mapped:
                flags = self.cl.map_flags.READ
                view, _ = self.cl.enqueue_map_buffer(self.queue, buffer, flags, 0, buffer.size, np.uint8)
                view.base.release(self.queue)
            self.queue.finish()

        def extra(size: int, mapped: bool) -> float:
            kept = self.buffer(size)
            return _median(lambda: use(self.buffer(size), mapped)) - _median(lambda: use(kept, mapped))

        yield from ((f"allocate {size}", extra(size, False)) for size in ALLOCATIONS)
        yield from ((f"pin {size}", extra(size, True)) for size in PINNED)
        busy = self.buffer(4096)
        self.gate.set_arg(0, busy)
        began = time.perf_counter_ns()
        self.launch(self.queue, self.gate)
        busy.release()
        yield "release while busy", time.perf_counter_ns() - began
        self.queue.finish()
        yield "busy", time.perf_counter_ns() - began

    def transfers(self) -> Times:
        buffer, host = self.buffer(WRITES[-1]), np.ones(WRITES[-1], np.uint8)

        def copy(target: Any, source: Any) -> float:
            return _median(lambda: self.cl.enqueue_copy(self.queue, target, source))

        yield from ((f"write {size}", copy(buffer, host[:size])) for size in WRITES)
        yield "read touched", copy(host[:UNTOUCHED], buffer)
        fresh = [mmap.mmap(-1, UNTOUCHED, access=mmap.ACCESS_COPY) for _ in range(_RUNS)]
        unused = iter(fresh)
        yield "read untouched", _median(lambda: self.cl.enqueue_copy(self.queue, next(unused), buffer))


def _staging() -> Times:
    """All cores copy `STAGED` bytes between them, each through a small buffer of its own."""
    threads = os.cpu_count() or 1
    parts = np.array_split(np.ones((STAGED // (4 * MIB), 4 * MIB), np.uint8), threads)

    def stage(part: Any) -> None:
        staging = np.empty(4 * MIB, np.uint8)
        for piece in part:
            np.copyto(staging, piece)

    with ThreadPoolExecutor(threads) as pool:
        yield "staging on all cores", _median(lambda: list(pool.map(stage, parts)))
