"""Running plans through PyOpenCL."""

from __future__ import annotations

import contextlib
import operator
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from clsim import runtimes
from clsim.measuring.hardware import LOOP
from clsim.measuring.plan import BYTES_PER_READ, PINNED, TRANSFERS, Action, Call, Entry, Plan, Program, Queue
from clsim.measuring.runner import UNWRITTEN, Job, Times, blank_outcomes, from_first_queued
from clsim.measuring.source import ONE_TICK_PER_NS, generate, read_window, takes_data
from clsim.model.codes import Code

_PROBE_NS, _MOST_TICKS = 2_000_000, 2**32
#: CL_QUEUE_PRIORITY_KHR and its values, which PyOpenCL does not name.
_PRIORITY, _PRIORITIES = 0x1096, {"high": 1, "medium": 2, "low": 4}
_ENQUEUED = (Action.KERNEL, Action.MARKER, Action.BARRIER, *TRANSFERS)


class OpenCLRunner:
    def __init__(self, job: Job) -> None:
        self.cl = cl = runtimes.opencl()
        self.job = job
        plans = [plan for plans in job.plans.values() for plan in plans]
        self.device = runtimes.pick_device(job.hardware.number).handle
        #: For each way in which a plan splits the device: the sub-devices, and last that of the remaining units.
        self.splits = {sizes: self.split(sizes) for sizes in dict.fromkeys(map(_sub_device_sizes, plans)) if sizes}
        self.context = cl.Context([self.device, *(part for parts in self.splits.values() for part in parts)])
        self.queues: dict[tuple[Any, ...], Any] = {}
        self.main = self.queue(0, Queue("main"), self.device)
        self.device_queue: tuple[Any, ...] = ()  # its size, and the queue
        self.loaded: Plan | None = None
        self.table = self.buffer(max(plan.table.nbytes for plan in plans))
        self.outcomes = self.buffer(blank_outcomes(max(plans, key=lambda plan: len(plan.origins))).nbytes)
        size = (read_window(job.program, job.hardware) + job.program.group_reads) * BYTES_PER_READ
        self.data = self.buffer(size)
        cl.enqueue_fill_buffer(self.main, self.data, np.array([0.25, 0.999, 0.5, 0.75], np.float32), 0, size).wait()
        self.transfer_buffers: dict[tuple[int, ...], list[Any]] = {}

        self.source = generate(job.program, job.hardware, self.ticks())
        self.built = runtimes.build(self.context, self.source)
        self.kernels: dict[tuple[Entry, int], Any] = {}

    def buffer(self, size: int) -> Any:
        return self.cl.Buffer(self.context, self.cl.mem_flags.READ_WRITE, size)

    def written(self, size: int) -> Any:
        """On a CPU, a buffer that was never written is one shared page of zeros, and far too fast to read."""
        buffer = self.buffer(size)
        self.cl.enqueue_fill_buffer(self.main, buffer, np.uint8(1), 0, size).wait()
        return buffer

    def split(self, sizes: tuple[int, ...]) -> list[Any]:
        how = self.cl.device_partition_property
        rest = self.device.max_compute_units - sum(sizes)
        parts: list[Any] = self.device.create_sub_devices([how.BY_COUNTS, *sizes, *[rest] * bool(rest), 0])
        return parts

    def queue(self, number: int, asked: Queue, device: Any) -> Any:
        """Plans share their queues, as far as those are alike."""
        key = number, asked.out_of_order, asked.priority, device.int_ptr
        if key not in self.queues:
            bits = self.cl.command_queue_properties
            properties = bits.PROFILING_ENABLE | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE * asked.out_of_order
            if asked.priority != "medium":
                properties = [self.cl.queue_properties.PROPERTIES, properties, _PRIORITY, _PRIORITIES[asked.priority]]
            self.queues[key] = self.cl.CommandQueue(self.context, device, properties)
        return self.queues[key]

    def queues_of(self, plan: Plan) -> list[Any]:
        parts = self.splits.get(_sub_device_sizes(plan), [self.device])
        own = iter(parts)
        devices = [next(own) if queue.compute_units else parts[-1] for queue in plan.queues]
        return [self.queue(number, plan.queues[number], device) for number, device in enumerate(devices)]

    def ticks(self) -> int:
        """How fast the clock or the loop runs, by the runtime's own stamps. OpenCL gives a clock no unit."""
        probe = self.cl.Kernel(runtimes.build(self.context, generate(Program(), self.job.hardware)), "probe")
        probe.set_arg(1, self.data)
        items = (min(16, self.job.hardware.limits.max_work_group_size or 1),)

        def shortest(ticks: int, tries: int) -> int:
            probe.set_arg(0, np.uint64(ticks))
            events = [self.cl.enqueue_nd_range_kernel(self.main, probe, items, items) for _ in range(tries)]
            self.main.finish()
            return min(int(event.profile.end - event.profile.start) for event in events)

        ticks = 1024
        while shortest(ticks, 3) < _PROBE_NS:
            ticks *= 2
            if ticks > _MOST_TICKS:
                raise RuntimeError(f"the {self.job.hardware.timer} takes no time by the device's own stamps")
        rate = ticks / max(1, shortest(ticks, 15) - shortest(0, 15))
        is_nanoseconds = self.job.hardware.timer != LOOP and abs(rate - 1) < 0.03
        return ONE_TICK_PER_NS if is_nanoseconds else max(1, round(rate * ONE_TICK_PER_NS))

    def load(self, plan: Plan) -> None:
        self.loaded = plan
        self.calls = [plan.call(id) for id in range(plan.host_calls)]
        self.cl.enqueue_copy(self.main, self.table, plan.table)
        if len(self.calls) < len(plan.origins) and self.device_queue[:1] != (plan.device_queue_size,):
            self.device_queue = ()  # while a default queue exists, asking for another gives the same one
            size = plan.device_queue_size
            self.device_queue = size, runtimes.default_device_queue(self.context, size)

    def run(self, plan: Plan, shift: int) -> Times:
        # Intel's runtime now and then loses a capture. That says nothing about the run, which is repeated.
        times = self.run_once(plan, shift)
        is_lost = not times.failures and (times.end[plan.kernels >= 0] == UNWRITTEN).any()
        return self.run_once(plan, shift) if is_lost else times

    def run_once(self, plan: Plan, shift: int) -> Times:
        if plan is not self.loaded:
            self.load(plan)
        queues = self.queues_of(plan)
        outcomes = blank_outcomes(plan)
        has_children = len(self.calls) < len(plan.origins)
        if has_children:
            self.cl.enqueue_copy(self.main, self.outcomes, outcomes)
        # The calls are made ready first, and then run with next to no Python between them, as in a C program.
        steps: list[Callable[[], Any]] = []
        results: list[Any] = []
        places: list[int] = []
        for call, named in self.calls:
            *before, make = self.prepare(plan, call, queues[call.queue], shift)
            steps += before
            places.append(len(steps))
            steps.append(partial(_with_events, make, results, [places[id] for id in named]) if named else make)
            if plan.queues[call.queue].auto_flush and call.action in _ENQUEUED:
                steps.append(queues[call.queue].flush)
        results.extend(map(operator.call, steps))
        for queue in queues:
            queue.flush()
        for queue in queues:
            queue.finish()

        if has_children:
            self.cl.enqueue_copy(self.main, outcomes, self.outcomes)
        failures = {id: _code_name(int(outcomes[id, 2])) for id in np.flatnonzero(outcomes[:, 2]).tolist()}
        stamps = np.full((len(self.calls), 4), UNWRITTEN, np.int64)
        last = 0
        for (call, _), event in zip(self.calls, map(results.__getitem__, places), strict=True):
            if call.action == Action.KERNEL or call.action in TRANSFERS:
                start = event.profile.start
                end = event.profile.end
                complete = max(end, event.profile.complete) if has_children else end
                outcomes[call.id, :2] = end - start, complete - start
                stamps[call.id] = event.profile.queued, event.profile.submit, start, end
                last = max(last, complete)
        first, stamps = from_first_queued(stamps)
        return Times(outcomes[:, 0], outcomes[:, 1], failures, last - first, stamps)

    def prepare(self, plan: Plan, call: Call, queue: Any, shift: int) -> list[Callable[..., Any]]:
        """The functions that make a call. The last takes the events that it names, if any, and gives its own."""
        cl = self.cl
        if call.action == Action.KERNEL:
            return self.launch(plan, call, queue, shift)
        if call.action in TRANSFERS:
            return [self.transfer(call, queue)]
        simple: dict[int, Callable[..., Any]] = {
            Action.MARKER: partial(cl.enqueue_marker, queue),
            Action.BARRIER: partial(cl.enqueue_barrier, queue),
            Action.CREATE_EVENT: partial(cl.UserEvent, self.context),
            Action.SET_EVENT: lambda events: events[0].set_status(cl.command_execution_status.COMPLETE),
            Action.FLUSH: queue.flush,
            Action.FINISH: queue.finish,
            Action.WAIT_FOR_EVENTS: cl.wait_for_events,
            Action.PAUSE: partial(_pause, call.amount),
        }
        return [simple[call.action]]

    def launch(self, plan: Plan, call: Call, queue: Any, shift: int) -> list[Callable[..., Any]]:
        body = self.job.program.bodies[call.body]
        entry = Entry.of(call, body)
        if (kernel := self.kernels.get((entry, call.amount))) is None:
            kernel = self.kernels[entry, call.amount] = self.cl.Kernel(self.built, entry.name)
            memory = [self.table, self.outcomes] * (not entry.plain)
            memory += [self.data] * takes_data(entry, body, self.job.hardware)
            for index, value in enumerate(memory + [self.cl.LocalMemory(call.amount)] * body.has_local_memory, 1):
                kernel.set_arg(index, value)
        values = plan.table[call.rows : call.rows + body.width].tolist() if entry.plain else [call.rows, call.last_row]
        return [
            # The public set_arg tries other types first, by exceptions, which takes longer than the enqueue itself.
            partial(kernel._set_arg_buf, 0, np.array([*values, shift], np.uint32).tobytes()),
            partial(self.cl.enqueue_nd_range_kernel, queue, kernel, call.global_size, call.local_size, None),
        ]

    def transfer(self, call: Call, queue: Any) -> Callable[..., Any]:
        key = call.action, call.queue, call.amount, call.flags
        if key not in self.transfer_buffers:
            other = self.written(call.amount) if call.action == Action.COPY else self.host_memory(call)
            self.transfer_buffers[key] = [self.written(call.amount), other][:: -1 if call.action == Action.READ else 1]
        target, origin = self.transfer_buffers[key]
        options = {} if call.action == Action.COPY else {"is_blocking": False}
        return lambda events=None: self.cl.enqueue_copy(queue, target, origin, wait_for=events, **options)

    def host_memory(self, call: Call) -> Any:
        """OpenCL has no call that pins memory. Vendors advise mapping a buffer that the runtime has allocated."""
        if call.flags != PINNED:
            return np.ones(call.amount, np.uint8)
        cl = self.cl
        buffer = cl.Buffer(self.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, call.amount)
        access = cl.map_flags.READ | cl.map_flags.WRITE
        memory, _ = cl.enqueue_map_buffer(self.main, buffer, access, 0, (call.amount,), np.uint8)
        memory[:] = 1
        return memory


def _sub_device_sizes(plan: Plan) -> tuple[int, ...]:
    return tuple(queue.compute_units for queue in plan.queues if queue.compute_units)


def _with_events(make: Callable[..., Any], results: list[Any], places: list[int]) -> Any:
    return make([results[place] for place in places])


def _pause(ns: int) -> None:
    until = time.perf_counter_ns() + ns
    while time.perf_counter_ns() < until:  # sleeping is off by tens of microseconds
        pass


def _code_name(code: int) -> str:
    with contextlib.suppress(ValueError):
        return Code(code).name
    return f"code {code}"
