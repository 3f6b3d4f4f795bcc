"""Who waits for what, when a run has stalled."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from clsim.engine.commands import KERNEL, KINDS, PENDING, TRANSFER, UNSET, Command, Event, Signal
from clsim.engine.runtime.host_queue import HostQueue

_MOST_LINES = 20
_MOST_NAMED = 3


class _Wait(NamedTuple):
    """`who` is a command, or else a thread or a work-group. It waits for `signals`, the likeliest cause first."""

    who: object
    signals: list[Signal]


def describe(waiting: Mapping[object, Sequence[Signal]], commands: Sequence[Command]) -> list[str]:
    """A sentence for each kind of wait. Those on something that will never happen by itself come first.

    Waits that differ only in their numbers, such as those of many launches of one kernel, share a sentence.
    """
    alike: dict[Hashable, list[_Wait]] = {}
    for who, signals in waiting.items():
        pending = sorted((each for each in signals if each.status == PENDING), key=lambda each: not _is_cause(each))
        alike.setdefault((_kind_of(who), frozenset(map(_kind_of_signal, pending))), []).append(_Wait(who, pending))
    groups = sorted(alike.values(), key=lambda waits: not any(map(_is_cause, waits[0].signals)))[:_MOST_LINES]
    totals = Counter(map(_plural, commands))
    lines = [_sentence(waits, totals) for waits in groups]
    named = {wait.who for waits in groups for wait in waits}

    for head in (waits[0].who for waits in groups):
        if isinstance(head, Command) and isinstance(head.queue, HostQueue) and head.queue.submitted:
            named.add(behind := head.queue.submitted[0].command)
            lines.append(f"{behind} waits behind {head} in queue '{head.queue.name}'")

    if not lines:  # Only a user's own model can end without a flush.
        unflushed = {each.queue.name: each for each in reversed(commands) if each.submit == UNSET}
        lines = [f"{first} never runs: its queue '{name}' is never flushed" for name, first in unflushed.items()]
        named.update(unflushed.values())

    parents: dict[str, list[Command]] = {}
    for command in commands:
        if command.end != UNSET and command.complete == UNSET:
            parents.setdefault(command.name, []).append(command)
    for launches in list(parents.values())[: max(1, _MOST_LINES - len(lines))]:
        lines.append(_about_parents(launches))
        named.update(launches)

    if others := Counter(_plural(each) for each in commands if each.complete == UNSET and each not in named):
        counts = ", ".join(f"{count:,} of {totals[what]:,} {what}" for what, count in others.most_common(_MOST_NAMED))
        lines.append(f"{others.total():,} more command(s) wait behind these: {counts}" + ", ..." * (len(others) > 3))
    return lines


def _sentence(waits: list[_Wait], totals: Counter[str]) -> str:
    who, signals = waits[0]
    more = f", and {len(signals) - _MOST_NAMED:,} more" if len(signals) > _MOST_NAMED else ""
    sentence = f"{who} waits for {' and '.join(map(_name, signals[:_MOST_NAMED]))}{more}"
    if len(waits) == 1:
        return sentence
    if isinstance(who, Command) and who.start == UNSET:
        return f"{len(waits):,} of {totals[_plural(who)]:,} {_plural(who)} never ran. For example, {sentence}"
    return f"{sentence}; {len(waits) - 1:,} more wait in the same way"


def _about_parents(launches: list[Command]) -> str:
    children = sum(parent.open_children for parent in launches)
    if len(launches) == 1:
        return f"{launches[0]} has ended, and waits for {children:,} of its children"
    return f"{len(launches):,} {_plural(launches[0])} have ended, and wait for {children:,} of their children"


def _plural(command: Command) -> str:
    if command.kind == KERNEL:
        return f"launches of '{command.name}'"
    return f"transfers '{command.name}'" if command.kind == TRANSFER else f"{KINDS[command.kind]}s"


def _kind_of(who: object) -> Hashable:
    return (_plural(who), who.start == UNSET) if isinstance(who, Command) else re.sub(r"[\d,]+", "", str(who))


def _kind_of_signal(signal: Signal) -> Hashable:
    if isinstance(signal, Event) and signal.what == "user_event":
        return signal.name, signal.place
    return signal.what, signal.command and _plural(signal.command), _is_cause(signal)


def _is_cause(signal: Signal) -> bool:
    """Whether nothing else in the run is waited for before it: a user event, or a command that is never flushed."""
    return signal.what == "user_event" or bool(signal.command and signal.command.submit == UNSET)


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
