"""The scenario's kernels, and what each launch of the host hands to its kernel."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.overheads import own_times
from clsim.infer.plan import Plan
from clsim.trace.calls import NONE, Ints, Kind, Mask, Table, groups_of

_LONGEST_DESCRIPTION = 160


class Launches(NamedTuple):
    """The columns have an entry for each call."""

    kernels: dict[str, Keys]  # the scenario's section
    kernel: Ints  # a position in that, or NONE
    has_body: Mask  # whether its kernel is one of the bodies, and takes the argument `launch` in place of `time`
    value: Ints  # of that argument
    tail_time: Ints
    range: Ints  # an index into the plan's ranges, or NONE
    local_bytes: Ints  # of arguments in local memory


def find_launches(plan: Plan, bodies: Bodies) -> Launches:
    """A launch that `bodies` covers takes its kernel from there. Every other gets its measured time."""
    trace = plan.trace
    steps = plan.steps
    kernels = dict(bodies.kernels)
    numbers = {name: number for number, name in enumerate(kernels)}
    kernel = np.full(len(steps), NONE)
    value = np.zeros(len(steps), np.int64)
    rows = trace.rows_of(np.fromiter(bodies.launches, np.int64, len(bodies.launches)))
    given = np.array([(numbers[name], launch) for name, launch in bodies.launches.values()], np.int64).reshape(-1, 2)
    kernel[rows[rows != NONE]], value[rows[rows != NONE]] = given[rows != NONE].T
    has_body = kernel != NONE
    is_kernel = trace.of_kind(Kind.KERNEL)
    timed = np.flatnonzero(is_kernel & ~has_body)
    value[timed] = _group_times(plan, timed)
    tail_time = np.maximum(steps["tail_time"] + value - steps["time"], 0) * (steps["tail"] > 0) * ~has_body
    ranges = np.where(is_kernel, np.where(has_body, steps["own_range"], steps["range"]), NONE)

    memory = np.array([work.local_memory for work in plan.ranges] + [0])[ranges] * ~has_body
    names = list(trace.kernels.values())
    positions = {full: position for position, full in enumerate(trace.kernels)}
    named = np.array([positions[work.name] if work.is_kernel else NONE for work in trace.works])
    for position, own in groups_of(named[trace.calls["work"][timed]]).items():
        name = names[position]
        while name in kernels:
            name += "_timed"
        rows = timed[own]
        kernel[rows] = len(kernels)
        kernels[name] = _timed_kernel(int(memory[rows].min()), steps[rows])
        memory[rows] -= memory[rows].min()
    for full, name in trace.kernels.items():
        if full != name and name in kernels:
            cut = full if len(full) <= _LONGEST_DESCRIPTION else full[:_LONGEST_DESCRIPTION] + "..."
            kernels[name] = {"description": cut} | kernels[name]
    return Launches(kernels, kernel, has_body, value, tail_time, ranges, memory)


def _timed_kernel(local_memory: int, steps: Table) -> Keys:
    kernel: Keys = {"args": {"time": "0us"}, "local_memory": local_memory, "body": [{"compute": "time"}]}
    if steps["tail"].any():
        kernel["args"] |= {"tail": 0, "tail_time": "0us"}
        kernel["body"] = [{"compute": "time if group_id < num_groups - tail else tail_time"}]
    return {key: value for key, value in kernel.items() if value}


def _group_times(plan: Plan, rows: Ints) -> Ints:
    """The time of one work-group of each of these launches, without what its device will add."""
    steps = plan.steps[rows]
    times: Ints = steps["time"].copy()
    pools = [(queue.device, queue.compute_units) for queue in plan.trace.queues]
    pool = np.array([pools.index(each) for each in pools])[plan.trace.calls["queue"][rows]]
    for queue, own in groups_of(np.where(steps["alone"] == NONE, NONE, pool)).items():
        if queue == NONE:
            continue
        number, units = pools[queue]
        device = plan.devices[number]
        if "kernel_overheads" in plan.includes or not device.has_costs:
            times[own] = np.rint(times[own] / (device.device.compute_scale or 1))
            continue
        model = device.as_run(plan.includes).changed({"compute_units": units} if units else {})
        each = steps[own]
        without_tail = each["alone"] + (each["time"] - each["tail_time"]) * (each["tail"] > 0)
        times[own] = own_times(model, plan.ranges, each["range"], each["waves"], without_tail)
    return times
