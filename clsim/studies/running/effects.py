"""Whether a key can have any effect on a scenario. Where that cannot be told before a run, it can."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator
from typing import Any

from clsim.files.nodes import Node, fold
from clsim.model.codes import NO_WAIT, WAIT_KERNEL
from clsim.model.expressions import Expr
from clsim.model.loading import split_key
from clsim.model.scenario import Scenario, build_scenario
from clsim.model.steps import (
    Arrivals,
    Compute,
    Enqueue,
    EventStep,
    KernelCall,
    QueueStep,
    Repeat,
    Step,
    Transfer,
    Work,
)

_LACKS = {
    "enqueue": "no kernel enqueues on the device",
    "events": "no kernel makes events",
    "wait_list": "no kernel enqueues with a wait list",
    "waiting": "no child waits for an event or for its parent",
    "wait_kernel": "no child is enqueued with wait_kernel",
    "fixed": "no kernel has a fixed-time compute step",
    "flops": "no kernel computes flops",
    "bytes": "no kernel moves bytes",
    "local_memory": "no kernel uses local memory",
    "overlap": "only one kernel is ever launched",
    "transfer": "no transfer is given in bytes",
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
_FOR_KERNELS = ("enqueue", "events", "wait_list", "waiting", "wait_kernel", "fixed", "flops", "bytes")
#: What the device keys that match each pattern need.
_NEEDS = {
    "device_queue.*": "enqueue",
    "device_queue.size": "command_size device_size",
    "device_queue.max_size": "command_size",
    "device_queue.events": "events",
    "device_queue.max_wait_list": "wait_list",
    "enqueue_calls.*": "enqueue",
    "enqueue_calls.appended": "wait_kernel",
    "enqueue_calls.device_exponent": "contention",
    "latency.enqueue": "enqueue",
    "latency.launch": "enqueue",
    "latency.setup": "enqueue",
    "latency.start": "enqueue",
    "latency.dependency": "enqueue waiting",
    "latency.parent_end": "enqueue wait_kernel",
    "latency.host_wake": "host_wait",
    "latency.host_order": "host_order",
    "latency.host_dependency": "host_events",
    "dispatch.round_*": "rounds enqueue",
    "dispatch.steal": "work_stealing",
    "dispatch.backlog": "enqueue waiting",
    "dispatch.tail_calls": "enqueue wait_kernel",
    "host_queue.first_in_first_out": "out_of_order",
    "compute_scale": "fixed",
    "default_local_size": "default_local_size",
    "dispatch.running_kernels": "overlap",
    "per_compute_unit.local_memory": "local_memory",
    "*max_local_memory": "local_memory",
    "per_compute_unit.carve_outs": "memory",
    "per_compute_unit.child_carve_out_items": "enqueue carve_outs",
    "per_compute_unit.default_registers*": "registers",
    "per_compute_unit.default_registers_reading": "bytes",
    "rates.flops_*": "flops",
    "rates.oldest_first": "flops",
    "rates.bytes_*": "bytes",
    "rates.saturation": "bytes",
    "rates.starvation": "flops bytes",
    "transfers.*": "transfer",
    "stamps.start": "enqueue",
    "stamps.end": "enqueue",
}


class Effects:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._has = set(_of_settings(scenario))
        #: The kernels that can be launched, and what each does.
        self._kernels: dict[str, set[str]] = {}
        self._waiting: list[str] = []
        self._has.update(self._of_host(scenario.host, repeated=False))
        while self._waiting:
            if (name := self._waiting.pop()) not in self._kernels:
                self._kernels[name] = set(self._of_kernel(name))
                self._has |= self._kernels[name]
        if self._has & {"enqueue", "host_order"}:
            self._has.add("overlap")

    def why_none(self, key: str) -> str:
        """Why a key as `--set` takes it can have no effect, or nothing if it can have one."""
        section, name, *rest = [*split_key(key), "", ""]
        section = fold(section)
        if section == "device":
            dotted = fold(key.partition(".")[2])
            needs = " ".join(needs for pattern, needs in _NEEDS.items() if fnmatch.fnmatchcase(dotted, pattern))
            return next((_LACKS[need] for need in needs.split() if need not in self._has), "")
        if section == "params" and name not in _used_params(self._scenario):
            return "no step uses it"
        if section == "kernels" and name not in self._kernels:
            return f"'{name}' is never launched"
        if section == "kernels" and fold(rest[0]) == "scale" and not self._kernels[name] & {"fixed", "flops", "bytes"}:
            return f"'{name}' has no compute step"
        if section == "kernels" and fold(rest[0]) == "registers" and "registers" not in self._has:
            return _LACKS["registers"]
        if section == "device_queues" and not self._has & {"enqueue", "events"}:
            return _LACKS["enqueue"]
        return ""

    def _of_host(self, steps: tuple[Step, ...], repeated: bool) -> Iterator[str]:
        for step in filter(_may_run, steps):
            if isinstance(step, Repeat | Arrivals):
                yield from self._of_host(step.steps, repeated=True)
            elif isinstance(step, EventStep | QueueStep) and step.action in ("finish", "wait_for_events"):
                yield "host_wait"
            elif isinstance(step, Enqueue):
                if repeated or not _is(step.calls, 1):
                    yield "host_order"
                repeated = True
                if step.wait_for or step.chain:
                    yield "host_events"
                if isinstance(step.what, KernelCall):
                    yield from self._of_call(step.what)
                elif isinstance(step.what, Transfer):
                    yield from ["transfer"] * bool(step.what.bytes) + ["host_wait"] * step.what.blocking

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
            elif isinstance(step, Work):
                yield from (what for what in ("flops", "bytes") if not _is(getattr(step, what), 0))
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
                    if call.flags.varies or call.flags.value == WAIT_KERNEL:
                        yield "wait_kernel"

    def _of_call(self, call: KernelCall) -> Iterator[str]:
        self._waiting += self._scenario.kernels if call.kernel.varies else [call.kernel.value]
        if call.local_size is None:
            yield "default_local_size"
        if call.local_args:
            yield "local_memory"


def _of_settings(scenario: Scenario) -> Iterator[str]:
    device = scenario.device
    given = {
        device.dispatch.policy: True,
        "command_size": device.device_queue.command_size,
        "device_size": any(queue.size is None for queue in scenario.device_queues.values()),
        "out_of_order": any(queue.out_of_order for queue in scenario.queues.values()),
        "memory": device.per_compute_unit.local_memory is not None,
        "local_memory": device.per_compute_unit.local_memory_overhead or device.per_compute_unit.carve_outs,
        "carve_outs": device.per_compute_unit.carve_outs,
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


def _used_params(scenario: Scenario) -> set[str]:
    """A param that only unused params name is unused too."""
    if any(kernel.function for kernel in scenario.kernels.values()):
        return set(scenario.params)
    used = {name for _, name in scenario.usage.names} & set(scenario.params)
    if len(used) == len(scenario.params) or not used:
        return used
    entries = dict(scenario.document.named())
    key = next(written for written in entries if fold(written) == "params")
    entries[key] = Node({name: node for name, node in entries[key].named().items() if name in used}, entries[key].place)
    document = Node(entries, scenario.document.place)
    return _used_params(build_scenario(document, "", scenario.device, scenario.folder, scenario.usage.tables))
