"""How much of a device queue a program's trees need."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.model.device import Device
from clsim.trace.forest import HOST, NEVER, UNKNOWN, Call, Forest, Ints

#: What a command takes on AMD's runtime. It stands in where the device's own size is not known.
_USUAL_COMMAND_BYTES = 128


class Needs(NamedTuple):
    """The most commands and events that were alive at once, and the most that any other order of running could make."""

    commands: int
    events: int
    commands_at_most: int
    events_at_most: int


def queue_needs(forest: Forest) -> Needs:
    """A command is alive from its call until it is complete, and an event until it is also released and not awaited.

    Without a clock, only the upper bounds are known, and they are given for both.
    """
    by_device = forest.parent != HOST
    is_command = by_device & (forest.kind <= Call.MARKER) & (forest.result == 0)
    has_event = by_device & (forest.released != 0)
    is_leaked = forest.released == NEVER
    commands_at_most = int(forest.per_tree(is_command).max())
    leaked = forest.per_tree(has_event & is_leaked)
    events_at_most = int((np.cumsum(leaked) - leaked + forest.per_tree(has_event)).max())
    if not forest.has_clock:
        return Needs(commands_at_most, events_at_most, commands_at_most, events_at_most)
    complete = _completions(forest)
    dropped = np.maximum(complete, forest.released)
    for row, awaited in enumerate(forest.wait_lists):
        for event in awaited:
            if event != UNKNOWN:
                dropped[event] = max(dropped[event], complete[row] if forest.kind[row] == Call.MARKER else 0)
                if forest.groups[row]:
                    dropped[event] = max(dropped[event], forest.start[forest.first_group[row]])
    commands = _most_at_once(forest.called[is_command], complete[is_command])
    events = _most_at_once(forest.called[has_event], dropped[has_event])
    return Needs(commands, events, max(commands, commands_at_most), max(events, events_at_most))


def needs_note(forest: Forest, device: Device) -> list[str]:
    """`queue_needs` in words, with the bytes that the commands take on the device."""
    needs = queue_needs(forest)
    if not needs.commands_at_most:
        return []
    size = device.device_queue.command_size or _USUAL_COMMAND_BYTES
    whose = f"as on '{device.name}'" if device.device_queue.command_size else "as on AMD's runtime"
    seen = (
        f"This run needed {needs.commands * size:,} bytes ({needs.commands:,} commands) and {needs.events:,} events. "
    )
    return [
        f"Device queue: {seen if forest.has_clock else ''}In any order of running, a tree needs at most "
        f"{needs.commands_at_most * size:,} bytes ({needs.commands_at_most:,} commands) and {needs.events_at_most:,} "
        f"events. A command is taken to be {size:,} bytes, {whose}. `clsim capacity` finds the need on any device."
    ]


def _completions(forest: Forest) -> Ints:
    complete = forest.returned.copy()
    np.maximum.at(complete, forest.launch_of_group, forest.end)
    times = complete.tolist()
    parents = forest.parent.tolist()
    for row in reversed(range(len(times))):
        if parents[row] != HOST:
            times[parents[row]] = max(times[parents[row]], times[row])
    for row in np.flatnonzero(forest.kind == Call.SET_STATUS).tolist():
        if (event := forest.wait_lists[row][0]) != UNKNOWN:
            times[event] = times[row]
    for row in np.flatnonzero(forest.kind == Call.MARKER).tolist():
        times[row] = max([times[row], *(times[event] for event in forest.wait_lists[row] if event != UNKNOWN)])
    return np.array(times, np.int64)


def _most_at_once(since: Ints, until: Ints) -> int:
    steps = np.repeat([1, -1], len(since))
    return int(steps[np.argsort(np.concatenate((since, until)), kind="stable")].cumsum().max(initial=0))
