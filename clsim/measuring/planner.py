"""From a scenario to a plan: the host's steps in order, then every launch that follows from them."""

from __future__ import annotations

import dataclasses

import numpy as np

from clsim.engine.ledger import Ledger
from clsim.engine.simulation import Simulation
from clsim.errors import InputError
from clsim.measuring.body_rows import BodyRows
from clsim.measuring.hardware import Hardware
from clsim.measuring.host_steps import PlannedHost, PlannedProgram
from clsim.measuring.plan import Action, Entry, Plan, Program, Queue, inexpressible
from clsim.measuring.table import Table
from clsim.model.catalog import load_device
from clsim.model.codes import MEDIUM, PRIORITIES, TAIL_LAUNCH
from clsim.model.scenario import Scenario
from clsim.model.steps import EventStep, walk
from clsim.studies.simulate import run_once


def make_plan(scenario: Scenario, hardware: Hardware, program: Program, seed: int = 0, run: int = 0) -> Plan:
    """The work that `run_once` simulates for this seed and run, with the same draws. It extends `program`."""
    queues = _queues(scenario, hardware)
    limited = _on_limits(scenario, hardware)
    simulation = Simulation(limited, seed, run)
    table = Table(simulation, program, hardware.non_uniform)
    PlannedProgram(limited, PlannedHost(table, hardware), Ledger(simulation.clock)).plan(simulation.main_thread)
    host_calls = len(table.origins)
    if not table.pending:
        raise InputError("the host launches no kernel, so there is nothing to measure", scenario.host[0].place)
    rows = BodyRows(table)
    while table.pending:
        rows.add(table.pending.popleft())

    own = scenario.device_queues.get("default")
    size = own.size if own and own.size is not None else scenario.device.device_queue.size
    plan = Plan(np.array(table.words, np.uint32), table.origins, queues, size, rows.reads)
    if len(table.origins) > host_calls:
        _check_children(plan, hardware, has_queue=bool(own))
    _refuse_stall(limited, seed, run)
    launches = [call for call, _ in map(plan.call, range(host_calls)) if call.action == Action.KERNEL]
    program.entries |= {Entry.of(call, program.bodies[call.body]) for call in launches}
    program.reads = max(program.reads, rows.reads)
    return plan


def _queues(scenario: Scenario, hardware: Hardware) -> list[Queue]:
    if len(scenario.entries) > 1 or next(iter(scenario.entries.values())).copies > 1:
        raise inexpressible("a scenario with several devices", scenario.document.place, "Measure one at a time.")
    queues = []
    for name, queue in scenario.queues.items():
        if queue.priority != MEDIUM:
            hardware.require("priorities", "a priority", queue.place, "It needs cl_khr_priority_hints, or CUDA.")
        if queue.sub_device:
            hardware.require("sub-devices", "a sub-device", queue.place, "It needs partitions by counts, or CUDA.")
        if queue.sub_device and (not queue.compute_units or queue.bandwidth):
            raise inexpressible("a share of bandwidth, or a second queue on a sub-device,", queue.place)
        queues.append(
            Queue(name, queue.out_of_order, queue.auto_flush, PRIORITIES[queue.priority], queue.compute_units)
        )
    return queues


def _check_children(plan: Plan, hardware: Hardware, has_queue: bool) -> None:
    place = plan.origins[plan.host_calls].place
    hardware.require_device_enqueue(place)
    if not has_queue:
        raise InputError("this needs the device queue 'default'", place)
    if hardware.backend == "cuda":
        return
    if any(queue.compute_units for queue in plan.queues):
        raise inexpressible("device-side enqueue beside a sub-device", place)
    for id in range(plan.host_calls, len(plan.origins)):
        if plan.call(id)[0].flags == TAIL_LAUNCH:
            raise inexpressible("tail_launch", plan.origins[id].place, "OpenCL has no such flag. Use --backend cuda.")


def _on_limits(scenario: Scenario, hardware: Hardware) -> Scenario:
    """On a device that has nothing but the real one's limits on a work-group, and the scenario's local sizes."""
    device = {
        "name": hardware.limits.name,
        "compute_units": hardware.limits.compute_units,
        "max_work_group_size": hardware.limits.max_work_group_size,
        "max_local_memory": hardware.limits.local_memory,
        "non_uniform_work_groups": scenario.device.non_uniform_work_groups,
        "default_local_size": [list(sizes) for sizes in scenario.device.default_local_size],
        "host_default_items": scenario.device.host_default_items,
        "per_compute_unit": {"warp_size": scenario.device.per_compute_unit.warp_size},
        "rates": {"flops_per_compute_unit": 1e12, "bytes_per_device": 1e12},
    }
    queues = {name: queue._replace(size=None) for name, queue in scenario.device_queues.items()}
    return dataclasses.replace(scenario, device=load_device(device), device_queues=queues)


def _refuse_stall(scenario: Scenario, seed: int, run: int) -> None:
    """Events that a program handles itself can hang a device. Simulating finds that, and undefined uses."""
    steps = [*walk(scenario.host), *(step for kernel in scenario.kernels.values() for step in kernel.steps)]
    risky = [step for step in steps if isinstance(step, EventStep) and not step.action.startswith(("capture", "wait"))]
    if risky and (outcome := run_once(scenario, seed, run)).deadlock:
        raise inexpressible("a scenario that deadlocks", risky[0].place, outcome.deadlock[0])
    if risky and outcome.failures:
        raise inexpressible("an enqueue that must fail", risky[0].place, f"There, {outcome.failures[0]['reason']}.")
