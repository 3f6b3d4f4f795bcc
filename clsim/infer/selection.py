"""Picking a part of a trace, by a window of time or by a range that the program marked, and repeating it."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import replace

import numpy as np

from clsim.errors import InputError, Place
from clsim.files.nodes import Node
from clsim.files.yaml_text import duration
from clsim.infer.host_calls import ENQUEUE, FINISH, RETURN, WAIT
from clsim.infer.plan import Plan
from clsim.model.expressions import TIME, fixed
from clsim.trace.trace import UNKNOWN, Column, Flags, Mark, Trace

_MOST_LISTED = 8


def in_window(plan: Plan, window: str) -> Plan | None:
    """The commands that start in a window such as `1.2s..1.5s`, counted from the first stamp, if there are any."""
    return _part(plan, *window_rows(plan.trace, window))


def window_rows(trace: Trace, window: str) -> tuple[Flags, Mark, str]:
    """Which rows of a trace `in_window` picks, the window, and the same in words."""
    since, until = window_ends(window, int(trace.end.max()) + 1)
    is_chosen = (trace.start >= since) & (trace.start < until)
    return is_chosen, Mark("", since, until), f"the commands that started in the window {window}"


def window_ends(window: str, end: int) -> tuple[int, int]:
    """The two times of a window such as `1.2s..1.5s`, in nanoseconds. One that is left open goes on to `end`."""
    place = Place(key="window")
    ends = [each.strip() for each in window.split("..")]
    if len(ends) != 2:
        raise InputError(f"'{window}' is not FROM..TO", place, "For example: 1.2s..1.5s, or 200ms.. for the rest.")
    since = fixed(Node(ends[0], place), TIME) if ends[0] else 0
    until = fixed(Node(ends[1], place), TIME) if ends[1] else end
    if until <= since and ends[1]:
        raise InputError(f"the window '{window}' ends before it begins", place)
    return since, until


def in_range(plan: Plan, pattern: str) -> Plan | None:
    """The commands that the host enqueued within a marked range. None if there are none.

    `pattern` is the range's name, a part of it or a pattern with `*`. Of several that match it picks the last,
    and `NAME:2` the second.
    """
    found = range_rows(plan.trace, pattern)
    return _part(plan, *found) if found else None


def range_rows(trace: Trace, pattern: str) -> tuple[Flags, Mark, str] | None:
    """Which rows of a trace `in_range` picks, the range, and the same in words. None if no range matches."""
    enqueued = _enqueued(trace)
    marks = _with_commands(trace)
    numbered = re.fullmatch(r"(.+):([0-9]{1,9})", pattern)
    name, number = (numbered[1], int(numbered[2])) if numbered and not _matching(marks, pattern) else (pattern, None)
    found = _matching(marks, name)
    if not found:
        return None
    if number is not None and not 1 <= number <= len(found):
        raise InputError(f"{len(found):,} range(s) match '{name}', counted from 1", Place(trace.file, key="range"))
    mark = found[-1] if number is None else found[number - 1]
    what = f"the commands of the range '{mark.name}', which lasted {duration(mark.until - mark.since)}"
    if len(found) > 1:
        what += f". It is number {number or len(found):,} of {len(found):,} that match; '{name}:1' picks the first"
    return (enqueued >= mark.since) & (enqueued < mark.until), mark, what


def marked_ranges(trace: Trace) -> str:
    """The names of the ranges that hold commands, in words, or nothing."""
    names = list(dict.fromkeys(mark.name for mark in _with_commands(trace)))
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(f"'{name[:80]}'" for name in names[:_MOST_LISTED]) + more


def repeated(plan: Plan, repeats: int) -> Plan:
    """The plan, several times over. A whole trace ends when its commands have, and a part goes straight on."""
    calls = plan.calls
    if calls.action[-1] != RETURN and (calls.action[-1] != FINISH or calls.branch.any()):
        calls = calls.ending_with(FINISH, calls.enqueued[plan.queues.end[calls.enqueued].argmax()], 0)
    return replace(plan, calls=calls, repeats=repeats)


def _enqueued(trace: Trace) -> Column:
    return np.where(trace.queued == UNKNOWN, trace.start, trace.queued)


def _with_commands(trace: Trace) -> list[Mark]:
    times = np.sort(_enqueued(trace)[trace.is_kernel])
    before = np.searchsorted(times, np.array([mark[1:] for mark in trace.marks], dtype=np.int64).reshape(-1, 2))
    return [mark for mark, (first, last) in zip(trace.marks, before.tolist(), strict=True) if last > first]


def _matching(marks: list[Mark], pattern: str) -> list[Mark]:
    # Names often hold brackets, which stand for themselves here.
    anywhere = f"*{pattern.replace('[', '[[]')}*"
    exact = [mark for mark in marks if mark.name == pattern]
    return exact or [mark for mark in marks if fnmatch.fnmatchcase(mark.name, anywhere)]


def _part(plan: Plan, is_chosen: Flags, span: Mark, what: str) -> Plan | None:
    """The causes were found in the whole trace, so a wait for what is left out does not become a fixed time."""
    calls = plan.calls
    is_own = (calls.action == ENQUEUE) & is_chosen[calls.row]
    if not plan.trace.is_kernel[calls.row[is_own]].any():
        return None
    own = np.flatnonzero(is_own)
    first = own[calls.time[own].argmin()]
    is_within = (calls.time >= calls.time[first]) & (calls.time < max(span.until, calls.time[own].max() + 1))
    is_within &= np.arange(len(is_own)) > own[0]
    keep = is_own | (is_within & ((calls.action == FINISH) | ((calls.action == WAIT) & is_chosen[calls.row])))
    final = np.flatnonzero(keep & (calls.resumed == calls.resumed[keep].max()))[-1]
    # What the host did in the span before its first call and after its last counts when the part is repeated.
    outside = min(max(calls.time[first] - span.since, 0), calls.gap[first])
    outside += min(max(span.until - calls.resumed[final], 0), calls.gap[final + 1] if final + 1 < len(keep) else 2**62)
    calls = calls.chosen(keep).ending_with(RETURN, calls.row[final], int(outside))
    after = {row: [other for other in others if is_chosen[other]] for row, others in plan.after.items()}
    notes = [f"The scenario holds {what}. The counts below are those of the whole trace.", *plan.notes]
    return replace(plan, calls=calls, after={row: others for row, others in after.items() if others}, notes=notes)
