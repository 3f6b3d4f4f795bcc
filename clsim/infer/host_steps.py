"""The host's calls of a short trace, as a step for each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from clsim.files.yaml_text import duration, flow, indented, scalar
from clsim.infer.bodies import Bodies
from clsim.infer.buffers import HELD, buffer_lengths
from clsim.infer.engines import KERNEL, KINDS
from clsim.infer.group_times import shape_of
from clsim.infer.host_calls import ENQUEUE, FINISH, RETURN, WAIT
from clsim.infer.plan import Plan
from clsim.infer.room import Shape
from clsim.infer.threads import AFTER, BEFORE
from clsim.trace.trace import Size

_MOST_SCALES = 20


def queue_names(plan: Plan) -> dict[int, str]:
    """The queues that the scenario uses, by their numbers in the plan."""
    return {queue: f"q{n}" for n, queue in enumerate(np.unique(plan.queues.queue[plan.calls.enqueued]).tolist())}


def transfer_scales(plan: Plan) -> dict[str, str]:
    """The param that scales the transfers of each name, where there are a few names to tell apart."""
    rows = plan.calls.enqueued[plan.kind[plan.calls.enqueued] != KERNEL]
    names = dict.fromkeys(plan.trace.names[work] for work in np.unique(plan.trace.work[rows]).tolist())
    is_worthwhile = 1 < len(names) <= _MOST_SCALES and all(name.isascii() for name in names)
    return {name: f"scale_{name}" for name in names} if is_worthwhile else {}


def own_shape(plan: Plan, row: int) -> Shape:
    """The launch's range as the trace has it, whether or not its groups were merged or split."""
    return shape_of(plan.trace.works[plan.trace.work[row]], plan.devices[plan.trace.on_device[row]])


def in_branches(plan: Plan, write: Callable[[range], Iterable[str]]) -> Iterator[str]:
    """The steps that `write` gives for each stretch of calls, with those of threads side by side."""
    stretches = plan.calls.stretches
    before = stretches.pop(BEFORE, None)
    after = stretches.pop(AFTER, None)
    yield from write(before) if before else ()
    if stretches:
        yield from (f"- threads: {len(stretches)}", "  do:")
    for number, stretch in enumerate(stretches.values()):
        yield from indented(["- repeat: 1", f"  if: i == {number}", "  do:", *indented(write(stretch), 4)], 4)
    yield from write(after) if after else ()


def steps(plan: Plan, bodies: Bodies) -> Iterator[str]:
    calls = plan.calls
    queues = queue_names(plan)
    scales = transfer_scales(plan)
    lengths = buffer_lengths(plan.trace, plan.queues, calls, plan.after)
    events = {row: f"e{number}" for number, row in enumerate(calls.enqueued.tolist())}
    awaited = set(calls.row[calls.action == WAIT].tolist())
    awaited.update(other for row in events for other in plan.after.get(row, ()))

    def enqueue(index: int) -> Iterator[str]:
        rows = calls.row[index : index + max(lengths[index], 1)].tolist()
        step = _command(plan, bodies, scales, rows[0])
        if len(rows) > 1:
            yield from (f"- command_buffer: graph{index}", "  do:")
            yield from (f"    - {flow(_command(plan, bodies, scales, row))}" for row in rows)
            step = {"enqueue_command_buffer": f"graph{index}"}
        delay = step.pop("delay", None)
        others = ", ".join(events[other] for other in plan.after.get(rows[0], ()))
        step["queue"] = queues[int(plan.queues.queue[rows[0]])] if len(queues) > 1 else None
        step["wait_for"] = f"[{others}]" if others else None
        yield f"- {flow(step | {'delay': delay, 'event': events[rows[-1]] if rows[-1] in awaited else None})}"

    def write(stretch: range) -> Iterator[str]:
        for index in stretch:
            action = calls.action[index]
            if calls.gap[index] and (action != RETURN or plan.repeats):
                yield f"- wait: {duration(int(calls.gap[index]))} * host_scale"
            if action == FINISH:
                yield "- finish"
            elif action == WAIT:
                yield f"- wait_for_events: {events[int(calls.row[index])]}"
            elif action == ENQUEUE and lengths[index] != HELD:
                yield from enqueue(index)

    return in_branches(plan, write)


def _command(plan: Plan, bodies: Bodies, scales: dict[str, str], row: int) -> dict[str, object]:
    work = plan.trace.works[plan.trace.work[row]]
    name = plan.trace.names[plan.trace.work[row]]
    time = duration(int(plan.times.time[row]))
    delay = duration(int(plan.delay[row])) if plan.delay[row] else None
    if plan.kind[row] != KERNEL:
        what = {"enqueue_transfer": scalar(name), "direction": KINDS[plan.kind[row]]}
        return {**what, "time": f"{time} * {scales.get(name, 'transfer_scale')}", "delay": delay}
    shape = plan.times.launch_shape(row)
    arguments: dict[str, object] = {"time": time, "local": shape.local_memory or None}
    if plan.times.tail[row]:
        arguments |= {"tail": int(plan.times.tail[row]), "tail_time": duration(int(plan.times.tail_time[row]))}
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
        "delay": delay,
    }


def _size(size: Size) -> str:
    return str(size[0]) if len(size) == 1 else str(list(size))
