"""From a scenario to a plan: the host's steps in order, then every launch that follows from them."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from clsim.engine.commands import Event
from clsim.engine.programs.host import Thread
from clsim.engine.simulation import Simulation
from clsim.errors import InputError
from clsim.hardware.measuring.body_rows import BodyRows
from clsim.hardware.measuring.hardware import Hardware
from clsim.hardware.measuring.plan import Action, Call, Entry, Plan, Program, Queue, inexpressible
from clsim.hardware.measuring.table import Table, calls_of
from clsim.model import draws
from clsim.model.catalog import load_device
from clsim.model.codes import MEDIUM
from clsim.model.frame import Frame, Launch
from clsim.model.scenario import Scenario
from clsim.model.steps import (
    Compute,
    Enqueue,
    EventStep,
    KernelCall,
    Let,
    QueueStep,
    RecordBuffer,
    Repeat,
    Step,
    Threads,
    Transfer,
    walk,
)
from clsim.studies.simulate import run_once


def make_plan(scenario: Scenario, hardware: Hardware, program: Program, seed: int = 0, run: int = 0) -> Plan:
    """The work that `run_once` simulates for this seed and run, with the same draws. It extends `program`."""
    own, limited = scenario.device_queues.get("default"), _on_limits(scenario, hardware)
    table = Table(Simulation(limited, seed, run), program, hardware.non_uniform)
    start = Launch({}, draws.root_path(seed, run))
    for name, value in scenario.params.items():
        start.params[name] = value.get(Frame(start))
    _Host(table, list(scenario.queues)).run(Thread(start, 0), scenario.host)
    host_calls, rows = len(table.origins), BodyRows(table)
    if not table.pending:
        raise InputError("the host launches no kernel, so there is nothing to measure", scenario.host[0].place)
    while table.pending:
        rows.add(table.pending.popleft())
    if len(table.origins) > host_calls:
        hardware.require_device_enqueue(table.origins[host_calls].place)
        if not own:
            raise InputError("this needs the device queue 'default'", table.origins[host_calls].place)
    _refuse_stall(limited, seed, run)

    size = own.size if own and own.size is not None else scenario.device.device_queue.size
    queues = [Queue(name, queue.out_of_order, queue.auto_flush) for name, queue in scenario.queues.items()]
    plan = Plan(np.array(table.words, np.uint32), table.origins, queues, size, rows.reads)
    launches = [call for call, _ in map(plan.call, range(host_calls)) if call.action == Action.KERNEL]
    program.entries |= {Entry.of(call, program.bodies[call.body]) for call in launches}
    program.reads = max(program.reads, rows.reads)
    return plan


def _on_limits(scenario: Scenario, hardware: Hardware) -> Scenario:
    """On a device that has nothing but the real one's limits on a work-group, and the scenario's local sizes."""
    device = {
        "name": hardware.limits.name,
        "max_work_group_size": hardware.limits.max_work_group_size,
        "max_local_memory": hardware.limits.local_memory,
        "non_uniform_work_groups": scenario.device.non_uniform_work_groups,
        "default_local_size": [list(sizes) for sizes in scenario.device.default_local_size],
        "rates": {"flops_per_compute_unit": 1e12, "bytes_per_device": 1e12},
    }
    queues = {name: queue._replace(size=None) for name, queue in scenario.device_queues.items()}
    if len(scenario.entries) > 1 or next(iter(scenario.entries.values())).copies > 1:
        raise inexpressible("a scenario with several devices", scenario.document.place, "Measure one at a time.")
    for queue in scenario.queues.values():
        if queue.sub_device or queue.priority != MEDIUM:
            raise inexpressible("a priority or a sub-device", queue.place)
    return dataclasses.replace(scenario, device=load_device(device), device_queues=queues)


def _refuse_stall(scenario: Scenario, seed: int, run: int) -> None:
    """Events that a program handles itself can hang a device. Simulating finds that, and undefined uses."""
    steps = [*walk(scenario.host), *(step for kernel in scenario.kernels.values() for step in kernel.steps)]
    risky = [step for step in steps if isinstance(step, EventStep) and not step.action.startswith(("capture", "wait"))]
    if risky and (outcome := run_once(scenario, seed, run)).deadlock:
        raise inexpressible("a scenario that deadlocks", risky[0].place, outcome.deadlock[0])
    if risky and outcome.failures:
        raise inexpressible("an enqueue that must fail", risky[0].place, f"There, {outcome.failures[0].reason}.")


class _Host:
    def __init__(self, table: Table, queues: list[str]) -> None:
        self.table, self.queues = table, queues

    def run(self, thread: Thread, steps: Sequence[Step]) -> None:
        for step in steps:
            if isinstance(step, Enqueue):
                mark = len(thread.events.get(step.event, ()))
                self.enqueue(thread, step)
                thread.renew(step.event, mark)
            elif isinstance(step, EventStep) and step.action == "create_user_event":
                name = step.events[0].name
                thread.renew(name, len(thread.events.get(name, ())))
                if not step.guard or step.guard.get(thread):
                    thread.remember(name, self.table.add(Call(Action.CREATE_EVENT), [], thread, step.place))
            elif not step.guard or step.guard.get(thread):
                self.other(thread, step)

    def other(self, thread: Thread, step: Step) -> None:
        table = self.table
        if isinstance(step, Let):
            step.bind(thread)
        elif isinstance(step, Compute):
            table.add(Call(Action.PAUSE, amount=step.time.get(thread)), [], thread, step.place)
        elif isinstance(step, EventStep) and step.action == "set_user_event_status":
            table.set_event(step, thread)
        elif isinstance(step, EventStep):
            if events := thread.resolve(step.events):
                table.add(Call(Action.WAIT_FOR_EVENTS), events, thread, step.place)
        elif isinstance(step, QueueStep) and step.action in ("flush", "finish"):
            queues = [self.queues.index(step.queue.get(thread))] if step.queue else range(len(self.queues))
            for action in (Action.FLUSH, Action.FINISH)[: 1 + (step.action == "finish")]:
                for queue in queues:
                    table.add(Call(action, queue=queue), [], thread, step.place)
        elif isinstance(step, QueueStep):
            raise inexpressible("a change of the default device queue", step.place)
        elif isinstance(step, Repeat):
            for _ in thread.rounds(step, step.times.get(thread)):
                table.spend(step.place)
                self.run(thread, step.steps)
        elif isinstance(step, Threads | RecordBuffer):
            raise inexpressible("host threads or a command buffer", step.place)
        else:
            raise inexpressible("'arrivals'", step.place, "Use 'repeat', with a 'wait' between the requests.")

    def enqueue(self, thread: Thread, step: Enqueue) -> None:
        previous: list[Event] = []
        for _ in calls_of(step, thread):
            if step.delay.get(thread):
                raise inexpressible("'delay'", step.delay.place, "It stands for the runtime's own time. Remove it.")
            queue = self.queues.index(step.queue.get(thread)) if step.queue else 0
            events = thread.resolve(step.wait_for) + previous
            if isinstance(step.what, KernelCall):
                event = self.table.launch(step, events, thread, queue)
            elif isinstance(step.what, Transfer):
                event = self.transfer(step, step.what, events, thread, queue)
            else:
                action = Action.BARRIER if step.action == "enqueue_barrier" else Action.MARKER
                event = self.table.add(Call(action, queue=queue), events, thread, step.place)
            previous = [event] if step.chain else []
            if step.event:
                thread.remember(step.event, event)

    def transfer(self, step: Enqueue, what: Transfer, events: list[Event], thread: Thread, queue: int) -> Event:
        if not what.bytes:
            raise inexpressible("a transfer that is given as a time", step.place, "Give its 'bytes'.")
        call = Call(Action[what.direction.get(thread).upper()], queue=queue, amount=max(1, what.bytes.get(thread)))
        call = call._replace(flags=what.pinned)
        event = self.table.add(call, events, thread, step.place)
        self.table.origins[-1] = self.table.origins[-1]._replace(transfer=what.name.get(thread))
        if what.blocking:
            self.table.add(Call(Action.WAIT_FOR_EVENTS), [event], thread, step.place)
        return event
