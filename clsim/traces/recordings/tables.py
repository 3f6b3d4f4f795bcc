"""The two tables that an imported recording's scenario reads: one of launches, one of their work-groups."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.errors import Place
from clsim.files.limits import RECORDED_GROUPS
from clsim.traces.recordings.dump import HOST, Ints, Recording
from clsim.traces.recordings.steps import Bodies, Step


class Tables(NamedTuple):
    """`order` lists the recording's launches that ran, so that the calls of one step lie together.

    The other columns have, for each of those in turn and each of its work-groups, a row for each
    enqueue step of its kernel and one more: the time that the group works before the step, or
    before it ends, and how many calls it makes, for which launches.
    """

    order: Ints
    first_row: Ints  # for each entry of `order`
    launch: Ints
    group: Ints
    time: Ints
    calls: Ints
    child: Ints


def tabulate(recording: Recording, bodies: Bodies, times: Ints, before: Ints) -> Tables:
    """`times` are the work-groups' own, and `before` says for each call how much of that came before it.

    A step's calls are put at their mean moment.
    """
    made: dict[tuple[int, int], list[tuple[int, Step]]] = {}
    for steps in bodies.steps.values():
        for position, step in enumerate(steps):
            for group in step.calls:
                made.setdefault(group, []).append((position, step))
    made = dict(sorted(made.items()))
    children = [launch for group, steps in made.items() for _, step in steps for launch in step.calls[group]]
    order = np.array([*np.flatnonzero(recording.parent == HOST).tolist(), *children])
    number = np.zeros(len(recording.kernel), np.int64)
    number[order] = np.arange(len(order))

    counts = recording.groups[order]
    widths = np.array([len(bodies.steps[recording.kernel[launch]]) + 1 for launch in order.tolist()])
    RECORDED_GROUPS.check(counts @ widths, Place(recording.path))
    first_row = np.cumsum(counts * widths) - counts * widths
    launch = np.repeat(np.arange(len(order)), counts * widths)
    group_id, position_in_group = np.divmod(np.arange(len(launch)) - first_row[launch], widths[launch])
    is_last = position_in_group == widths[launch] - 1
    time = times[recording.first_group[order][launch] + group_id] * is_last
    calls, child = np.zeros((2, len(launch)), np.int64)
    moments = before.tolist()
    for group, steps_made in made.items():
        parent, done = number[group[0]], 0
        row = first_row[parent] + group[1] * widths[parent]
        for position, step in steps_made:
            launches = step.calls[group]
            moment = max(done, sum(moments[each] for each in launches) // len(launches))
            time[row + position], calls[row + position] = moment - done, len(launches)
            child[row + position], done = number[launches[0]], moment
        time[row + widths[parent] - 1] -= done
    return Tables(order, first_row, launch, group_id, time, calls, child)
