"""Who waits for what, when a run has stalled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from clsim.engine.commands import PENDING, UNSET, Command, Event, Signal
from clsim.engine.runtime.host_queue import HostQueue

_MOST_LINES = 20


def describe(waiting: Mapping[object, Sequence[Signal]], commands: Sequence[Command]) -> list[str]:
    """A sentence for each wait. Those on something that will never happen by itself come first."""
    waits = [(who, [s for s in signals if s.status == PENDING]) for who, signals in waiting.items()]
    waits.sort(key=lambda wait: not any(map(_is_root, wait[1])))
    lines = [f"{who} waits for {_list(signals)}" for who, signals in waits[:_MOST_LINES]]
    named = {who for who, _ in waits[:_MOST_LINES]}
    for head, _ in waits[:_MOST_LINES]:
        if isinstance(head, Command) and isinstance(head.queue, HostQueue) and head.queue.submitted:
            named.add(behind := head.queue.submitted[0].command)
            lines.append(f"{behind} waits behind {head} in queue '{head.queue.name}'")
    parents = [command for command in commands if command.end != UNSET and command.complete == UNSET]
    shown = parents[: max(1, _MOST_LINES - len(lines))]
    lines += [f"{parent} has ended, and waits for {parent.open_children:,} of its children" for parent in shown]
    named.update(shown)
    if others := sum(command.complete == UNSET and command not in named for command in commands):
        lines.append(f"{others:,} more command(s) wait behind these")
    return lines


def _is_root(signal: Signal) -> bool:
    return signal.what == "user_event" or bool(signal.command and signal.command.submit == UNSET)


def _list(signals: list[Signal]) -> str:
    signals.sort(key=lambda signal: not _is_root(signal))
    more = f", and {len(signals) - 3:,} more" if len(signals) > 3 else ""
    return " and ".join(map(_name, signals[:3])) + more


def _name(signal: Signal) -> str:
    if isinstance(signal, Event) and signal.what == "user_event":
        return f"the {signal} ({signal.place}), which is never set"
    if signal.what == "thread_end":
        return f"thread {signal.group} to end"
    if not signal.command:
        return "room in its queue"
    if signal.command.submit == UNSET:
        return f"{signal.command}, whose queue '{signal.command.queue.name}' is never flushed"
    return f"{signal.command} to complete"
