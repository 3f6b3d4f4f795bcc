"""The host's calls of a short trace, as a step for each."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from clsim.traces.importing.bodies import Bodies
from clsim.traces.importing.engines import KERNEL, KINDS
from clsim.traces.importing.group_times import shape_of
from clsim.traces.importing.host_calls import ENQUEUE, FINISH, RETURN, WAIT
from clsim.traces.importing.plan import Plan
from clsim.traces.importing.room import Shape
from clsim.traces.trace import Size
from clsim.traces.yaml_text import duration, flow, scalar


def queue_names(plan: Plan) -> dict[int, str]:
    """The queues that the scenario uses, by their numbers in the plan."""
    return {queue: f"q{n}" for n, queue in enumerate(np.unique(plan.queues.queue[plan.calls.enqueued]).tolist())}


def own_shape(plan: Plan, row: int) -> Shape:
    """The launch's range as the trace has it, whether or not its groups were merged or split."""
    trace = plan.trace
    device = plan.devices[list(trace.devices).index(trace.tracks[trace.track[row]].device)]
    return shape_of(trace.works[trace.work[row]], device)


def steps(plan: Plan, bodies: Bodies) -> Iterator[str]:
    calls, queues = plan.calls, queue_names(plan)
    events = {row: f"e{number}" for number, row in enumerate(calls.enqueued.tolist())}
    awaited = {
        *calls.row[calls.action == WAIT].tolist(),
        *(other for row in events for other in plan.after.get(row, ())),
    }
    for action, row, gap in zip(calls.action.tolist(), calls.row.tolist(), calls.gap.tolist(), strict=True):
        if gap and (action != RETURN or plan.repeats):
            yield f"- wait: {duration(gap)} * host_scale"
        if action == FINISH:
            yield "- finish"
        elif action == WAIT:
            yield f"- wait_for_events: {events[row]}"
        elif action == ENQUEUE:
            step = _command(plan, bodies, row)
            step["queue"] = queues[int(plan.queues.queue[row])] if len(queues) > 1 else None
            step["wait_for"] = f"[{', '.join(map(events.__getitem__, plan.after[row]))}]" if row in plan.after else None
            step["delay"] = duration(int(plan.delay[row])) if plan.delay[row] else None
            step["event"] = events[row] if row in awaited else None
            yield f"- {flow(step)}"


def _command(plan: Plan, bodies: Bodies, row: int) -> dict[str, object]:
    work = plan.trace.works[plan.trace.work[row]]
    name, time = plan.trace.names[plan.trace.work[row]], duration(int(plan.times.time[row]))
    if plan.kind[row] != KERNEL:
        return {
            "enqueue_transfer": scalar(name),
            "direction": KINDS[plan.kind[row]],
            "time": f"{time} * transfer_scale",
        }
    shape = plan.times.launch_shape(row)
    arguments: dict[str, object] = {"time": time, "local": shape.local_memory or None}
    is_open = not work.local_size and shape.global_size == work.global_size
    if row in bodies.launches:
        name, number = bodies.launches[row]
        shape = own_shape(plan, row)
        arguments = {"launch": number}
        is_open = not work.local_size and bool(work.global_size)
    return {
        "enqueue_kernel": scalar(name),
        "global_size": _size(shape.global_size),
        "local_size": None if is_open else _size(shape.local_size),
        "args": flow(arguments),
    }


def _size(size: Size) -> str:
    return str(size[0]) if len(size) == 1 else str(list(size))
