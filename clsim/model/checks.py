"""What can be refused before a run, given both the program and its device."""

from __future__ import annotations

import graphlib

from clsim.errors import InputError
from clsim.model.device import Device
from clsim.model.expressions import Expr
from clsim.model.scenario import Scenario
from clsim.model.steps import Enqueue, Fail, KernelCall, Step


def check(scenario: Scenario) -> None:
    """Refuse a scenario that one of its devices cannot run."""
    queues = list(scenario.device_queues.values())
    devices = [device for device in scenario.described.values() if device.enqueues]
    for device in devices:
        most = device.device_queue.queues
        if most is not None and len(queues) > most:
            raise InputError(f"'{device.name}' allows only {most} device queue(s)", queues[most].place)
    # Which device runs a cycle is not known before the run, so it is refused only if none would stop it.
    cycles = [_endless_cycle(scenario, device) for device in devices]
    if cycles and all(cycles):
        raise next(filter(None, cycles))


def _endless_cycle(scenario: Scenario, device: Device) -> InputError | None:
    limits = device.device_queue
    asked = [None, *(queue.size for queue in scenario.device_queues.values())]
    sized = limits.command_size and any(device.queue_size(size) is not None for size in asked)
    if limits.max_depth is not None or (sized and limits.held_until == "complete"):
        return None
    # A command's event lives until its whole subtree is complete, so the pool stops a cycle that makes them.
    stopped_by_events = limits.events is not None
    graph: dict[str, dict[str, Enqueue]] = {}
    reached = list(_certain_launches(scenario.host, False))
    while reached:
        name = reached.pop()
        if name not in graph:
            graph[name] = _certain_launches(scenario.kernels[name].steps, stopped_by_events)
            reached += graph[name]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        return InputError(
            f"this cycle of enqueues never ends: {' -> '.join(cycle)}",
            graph[cycle[-2]][cycle[-1]].place,
            "Give it a condition such as 'if: depth < 8', or the device a limit such as device_queue.max_depth.",
        )
    return None


def _certain_launches(steps: tuple[Step, ...], unless_with_event: bool) -> dict[str, Enqueue]:
    launches: dict[str, Enqueue] = {}
    for step in steps:
        if isinstance(step, Fail):
            break
        if isinstance(step, Enqueue) and isinstance(call := step.what, KernelCall):
            certain = _always(step.guard) and _always(step.calls) and not step.wait_for
            fixed = not (call.kernel.varies or call.global_size.varies) and all(call.global_size.value)
            if certain and fixed and not (unless_with_event and (step.event or step.chain)):
                launches.setdefault(call.kernel.value, step)
    return launches


def _always(value: Expr[bool] | Expr[int] | None) -> bool:
    return value is None or (not value.varies and bool(value.value))
