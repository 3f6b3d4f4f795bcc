"""What a scenario may do, as far as that can be told before a run. Where it cannot be told, it may."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from clsim.model.codes import AFTER_PARENT, NO_WAIT
from clsim.model.device import Device
from clsim.model.expressions import Expr
from clsim.model.scenario import Scenario
from clsim.model.steps import (
    Arrivals,
    BufferCall,
    Compute,
    CountedWork,
    DriverCall,
    Enqueue,
    EventStep,
    KernelCall,
    QueueStep,
    RecordBuffer,
    Repeat,
    Step,
    Threads,
    Transfer,
    Work,
)

#: Each feature that a device key may need, and what to say of a scenario that lacks it.
FEATURES = {
    "enqueue": "no kernel enqueues on the device",
    "events": "no kernel makes events",
    "wait_list": "no kernel enqueues with a wait list",
    "waiting": "no child waits for an event or for its parent",
    "wait_kernel": "no child is enqueued with wait_kernel",
    "fixed": "no kernel has a fixed-time compute step",
    "flops": "no kernel computes flops",
    "bytes": "no kernel moves bytes",
    "bandwidth": "no kernel moves bytes or has a work step",
    "work": "no kernel has a work step",
    "local_memory": "no kernel uses local memory",
    "overlap": "only one kernel is ever launched",
    "transfer": "no transfer is given in bytes",
    "peer_transfer": "no transfer goes to another device",
    "command_buffer": "no command buffer is enqueued",
    "pageable": "no transfer is to or from pageable memory",
    "pinned": "no transfer is to or from pinned memory",
    "copy": "no transfer is a copy within a device",
    "untouched": "no transfer is to untouched memory",
    "mapped": "no transfer is a map",
    "allocate": "the host allocates nothing",
    "release": "the host releases no memory",
    "build": "the host builds no program",
    "pause": "the host never pauses between its calls",
    "unprofiled": "every host queue has profiling",
    "staging": "transfers.staging is none",
    "channels": "the device has no host_queue.channels",
    "threads": "the host has no threads step",
    "round_trip": "the host enqueues nothing after waiting for a command",
    "host_wait": "the host never waits for a command",
    "host_order": "the host enqueues only one command",
    "host_events": "no host command waits for an event",
    "out_of_order": "no host queue is out of order",
    "default_local_size": "every launch gives its local_size",
    "device_size": "every device queue has a size of its own, under device_queues",
    "command_size": "the device has no device_queue.command_size",
    "rounds": "dispatch.policy is not rounds",
    "work_stealing": "dispatch.policy is not work_stealing",
    "memory": "the device has no per_compute_unit.local_memory",
    "carve_outs": "the device has no per_compute_unit.carve_outs",
    "registers": "the device has no per_compute_unit.registers",
    "contention": "enqueue_calls.device_contention is 0",
}
_FOR_MODELS = ("host_order", "host_events", "host_wait", "pause", "transfer", "pageable", "default_local_size")
_FOR_KERNELS = ("enqueue", "events", "wait_list", "waiting", "wait_kernel", "fixed", "flops", "bytes", "bandwidth")


class Features:
    """What a scenario may do, which tells whether a device key can have any effect on it.

    `present` are the `FEATURES` of the whole scenario, and `kernels` those of each kernel that it can launch.
    """

    def __init__(self, scenario: Scenario, device: Device | None = None) -> None:
        """`device` is one of the scenario's, by default the first."""
        self._scenario = scenario
        self.present = set(_of_settings(scenario, device or scenario.device))
        self.kernels: dict[str, set[str]] = {}
        self._waiting: list[str] = []
        self.present.update(self._of_host(scenario.host, repeated=False))
        if scenario.is_in_model:
            self.present.update(_FOR_MODELS)
            self._waiting += scenario.kernels
        while self._waiting:
            if (name := self._waiting.pop()) not in self.kernels:
                self.kernels[name] = set(self._of_kernel(name))
                self.present |= self.kernels[name]
        if self.present & {"enqueue", "host_order"}:
            self.present.add("overlap")

    def lack(self, needs: str) -> str:
        """Why a key with these `needs` can have no effect, or nothing if it can have one."""
        return next((FEATURES[need] for need in needs.split() if need not in self.present), "")

    def _of_host(self, steps: tuple[Step, ...], repeated: bool) -> Iterator[str]:
        in_loop = repeated
        has_waited = False
        for step in filter(_may_run, steps):
            found = set(self._of_host_step(step, repeated))
            yield from found
            enqueues = isinstance(step, Enqueue) or "host_order" in found
            if (has_waited and enqueues) or (in_loop and "host_wait" in found):
                yield "round_trip"
            has_waited = has_waited or "host_wait" in found
            repeated = repeated or isinstance(step, Enqueue)

    def _of_host_step(self, step: Step, repeated: bool) -> Iterator[str]:
        if isinstance(step, Repeat | Arrivals | Threads | RecordBuffer):
            if isinstance(step, Threads | Arrivals):
                yield "threads" if isinstance(step, Threads) else "pause"
            yield from self._of_host(step.steps, repeated=True)
        elif isinstance(step, EventStep | QueueStep) and step.action in ("finish", "wait_for_events"):
            yield "host_wait"
        elif isinstance(step, EventStep) and step.action == "release_memory":
            yield from ("release", "host_wait")
        elif isinstance(step, DriverCall):
            yield from (step.action, "pause")
        elif isinstance(step, Compute):
            yield "pause"
        elif isinstance(step, Enqueue):
            if repeated or not _is(step.calls, 1):
                yield "host_order"
            if step.wait_for or step.chain:
                yield "host_events"
            if isinstance(step.what, KernelCall):
                yield from self._of_call(step.what)
            elif isinstance(step.what, BufferCall):
                yield "command_buffer"
            elif isinstance(step.what, Transfer):
                yield from _of_transfer(step.what, self._scenario)

    def _of_kernel(self, name: str) -> Iterator[str]:
        kernel = self._scenario.kernels[name]
        if kernel.function:
            self._waiting += self._scenario.kernels
            yield from (*_FOR_KERNELS, "default_local_size", "local_memory")
        if not _is(kernel.local_memory, 0):
            yield "local_memory"
        for step in filter(_may_run, kernel.steps):
            if isinstance(step, Compute):
                yield "fixed"
            elif isinstance(step, CountedWork):
                yield from ("work", "bandwidth")
            elif isinstance(step, Work):
                yield from (what for what in ("flops", "bytes") if not _is(getattr(step, what), 0))
                yield from ["bandwidth"] * (not _is(step.bytes, 0))
            elif isinstance(step, EventStep) and step.action == "create_user_event":
                yield from ("enqueue", "events")
            elif isinstance(step, Enqueue):
                yield "enqueue"
                if step.event or step.chain:
                    yield "events"
                if step.wait_for or step.chain:
                    yield from ("wait_list", "waiting")
                if isinstance(call := step.what, KernelCall):
                    yield from self._of_call(call)
                    if not _is(call.flags, NO_WAIT):
                        yield "waiting"
                    if call.flags.varies or call.flags.value in AFTER_PARENT:
                        yield "wait_kernel"

    def _of_call(self, call: KernelCall) -> Iterator[str]:
        self._waiting += self._scenario.kernels if call.kernel.varies else [call.kernel.value]
        if call.local_size is None:
            yield "default_local_size"
        if call.local_args:
            yield "local_memory"


def _of_transfer(transfer: Transfer, scenario: Scenario) -> Iterator[str]:
    if transfer.blocking:
        yield "host_wait"
    if transfer.to:
        yield "peer_transfer"
    if not transfer.bytes or (transfer.time and not scenario.prefers_transfer_sizes):
        return
    yield "transfer"
    if transfer.mapped:
        yield "mapped"
    if not _is(transfer.untouched, False):
        yield "untouched"
    if not transfer.to and (transfer.direction.varies or transfer.direction.value == "copy"):
        yield "copy"
    if not transfer.to and not _is(transfer.direction, "copy"):
        yield "pinned" if transfer.pinned else "pageable"


def _of_settings(scenario: Scenario, device: Device) -> Iterator[str]:
    given = {
        device.dispatch.policy: True,
        "command_size": device.device_queue.command_size,
        "device_size": any(queue.size is None for queue in scenario.device_queues.values()),
        "out_of_order": any(queue.out_of_order for queue in scenario.queues.values()),
        "unprofiled": not all(queue.profiling for queue in scenario.queues.values()),
        "memory": device.per_compute_unit.local_memory is not None,
        "local_memory": device.per_compute_unit.local_memory_overhead or device.per_compute_unit.carve_outs,
        "carve_outs": device.per_compute_unit.carve_outs,
        "staging": device.transfers.staging != "none",
        "channels": device.host_queue.channels,
        "registers": device.per_compute_unit.registers,
        "contention": device.enqueue_calls.device_contention,
        # A host that a full queue has blocked wakes too.
        "host_wait": device.host_queue.depth,
    }
    return (name for name, present in given.items() if present)


def _is(value: Expr[Any], constant: Any) -> bool:
    return not value.varies and value.value == constant


def _may_run(step: Step) -> bool:
    return not (step.guard and _is(step.guard, False))
