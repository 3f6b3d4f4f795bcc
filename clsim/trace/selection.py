"""Picking a part of a trace: a window of time, a range that the program marked, or one iteration of its loop."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place, suggest
from clsim.files.nodes import Node
from clsim.model.dump import duration
from clsim.model.expressions import TIME, fixed
from clsim.trace.calls import NONE, Flag, Ints, Kind, Mask, has_run, moments
from clsim.trace.trace import Mark, Trace

_MOST_LISTED = 8


class NothingSelectedError(InputError):
    """The part that was asked for holds nothing of this trace, though it may of another device's."""


class Part(NamedTuple):
    """Some of a trace's commands, and the host's time that belongs to them."""

    ids: Ints
    since: int
    until: int
    words: str


def find_part(trace: Trace, window: str | None, range: str | None) -> Part | None:
    """What `--window` or `--range` picks. None if neither is given."""
    if window is not None and range is not None:
        raise InputError("a window and a range cannot both pick the part to import", Place(key="range"), "Give one.")
    if window is not None:
        return _in_window(trace, window)
    return None if range is None else _in_range(trace, range)


def selected(trace: Trace, window: str | None, range: str | None) -> Trace:
    """The trace with only the commands that `--window` or `--range` picks, and a note that says so."""
    if not (part := find_part(trace, window, range)):
        return trace
    rows = np.isin(trace.calls["id"], part.ids)
    rows |= ~trace.is_command & (trace.calls["called"] >= part.since) & (trace.calls["called"] <= part.until)
    return replace(trace.subset(rows), notes=[f"Only {part.words} are taken.", *trace.notes])


def marked_ranges(trace: Trace) -> str:
    """The names of the ranges that hold kernels, in words, or nothing."""
    names = list(dict.fromkeys(mark.name for mark in _with_kernels(trace)))
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(f"'{name[:80]}'" for name in names[:_MOST_LISTED]) + more


def _in_window(trace: Trace, window: str) -> Part:
    """The commands that start in a window such as `1.2s..1.5s`, counted from the first stamp."""
    place = Place(key="window")
    ends = [each.strip() for each in window.split("..")]
    if len(ends) != 2:
        raise InputError(f"'{window}' is not FROM..TO", place, "For example: 1.2s..1.5s, or 200ms.. for the rest.")
    if trace.is_counted:
        hint = "Pick a part with --range KERNEL."
        raise InputError("a window needs times, and this recording has counts", Place(trace.file), hint)
    calls = trace.calls
    ran = has_run(calls)
    origin = int(moments(calls)[ran].min(initial=2**60))
    since = origin + (fixed(Node(ends[0], place), TIME) if ends[0] else 0)
    until = origin + fixed(Node(ends[1], place), TIME) if ends[1] else int(calls["complete"].max()) + 1
    if until <= since and ends[1]:
        raise InputError(f"the window '{window}' ends before it begins", place)
    is_chosen = (calls["start"] >= since) & (calls["start"] < until)
    kernels = ran & trace.of_kind(Kind.KERNEL)
    wanted = kernels if kernels.any() else ran
    if not is_chosen[wanted].any():
        last = duration(int(calls["start"][wanted].max(initial=origin)) - origin)
        hint = f"Times count from the first stamp, and the last kernel starts at {last}."
        raise NothingSelectedError(f"no kernel starts in the window {window}", Place(trace.file), hint)
    return _part(trace, is_chosen, since, until, f"the commands that started in the window {window}")


def _in_range(trace: Trace, pattern: str) -> Part:
    """Of several ranges or launches that match, `pattern` picks the last, and `NAME:2` the second."""
    marks = _with_kernels(trace)
    numbered = re.fullmatch(r"(.+):([0-9]{1,9})", pattern)
    name, number = (numbered[1], int(numbered[2])) if numbered and not _matching(marks, pattern) else (pattern, None)
    if found := _matching(marks, name):
        return _marked(trace, found, name, number)
    works = [
        index for index, work in enumerate(trace.works) if work.is_kernel and name in (work.name, trace.names[index])
    ]
    if np.isin(trace.calls["work"], works).any():
        return _iteration(trace, works, name, number)
    if marked := marked_ranges(trace):
        message = f"no marked range that holds a kernel matches '{name}'"
        hint = f"It has: {marked}. A kernel's name picks the iteration that launches it."
    else:
        message = f"the host launches no kernel '{name}', and marks no range"
        hint = f"A range is the iteration that launches a kernel. {suggest(name, trace.kernels.values())}"
    raise NothingSelectedError(message, Place(trace.file, key="range"), hint)


def _marked(trace: Trace, found: Sequence[Mark], name: str, number: int | None) -> Part:
    if number is not None and not 1 <= number <= len(found):
        raise InputError(f"{len(found):,} range(s) match '{name}', counted from 1", Place(trace.file, key="range"))
    mark = found[-1] if number is None else found[number - 1]
    words = f"the commands of the range '{mark.name}', which lasted {duration(mark.until - mark.since)}"
    if len(found) > 1:
        words += f" (number {number or len(found):,} of {len(found):,} that match; '{name}:1' picks the first)"
    enqueued = moments(trace.calls)
    return _part(trace, (enqueued >= mark.since) & (enqueued < mark.until), mark.since, mark.until, words)


def _iteration(trace: Trace, works: list[int], name: str, number: int | None) -> Part:
    """From one launch of a kernel to its next. The last iteration goes on to the end of the program."""
    calls = trace.calls
    enqueued = moments(calls)
    rows = np.flatnonzero(trace.is_command)
    rows = rows[np.argsort(enqueued[rows], kind="stable")]
    launches = np.flatnonzero(np.isin(calls["work"][rows], works)).tolist()
    number = len(launches) if number is None else number
    if not 1 <= number <= len(launches):
        message = f"the host launches '{name}' {len(launches):,} time(s), counted from 1"
        raise InputError(message, Place(trace.file, key="range"))
    first, stop = [*launches, len(rows)][number - 1 : number + 1]
    lead = _lead(trace, rows, launches) if number == len(launches) > 1 else 0
    first -= lead
    is_chosen = np.zeros(len(calls), bool)
    is_chosen[rows[first:stop]] = True
    until = enqueued[rows[stop]] if stop < len(rows) else max(calls["returned"].max(), enqueued.max())
    words = f"the commands from launch {number:,} of {len(launches):,} of '{name}' to "
    words += "the next" if stop < len(rows) else "the end"
    if lead:
        words += f", and the {lead:,} before it that belong to its iteration"
    return _part(trace, is_chosen, int(enqueued[rows[first]]), int(until), words)


def _lead(trace: Trace, rows: Ints, launches: list[int]) -> int:
    """How many commands of an iteration come before its kernel, as an upload may. `rows` are the commands in order.

    They come before the first launch too, and are missing after the last. Where iterations differ, uploads alone do.
    """
    what = np.append(np.unique(trace.names, return_inverse=True)[1], NONE)[trace.calls["work"][rows]]
    period = what[launches[-2] : launches[-1]]
    missing = len(period) - _common(period, what[launches[-1] :])
    before_first = _common(period[::-1], what[: launches[0]][::-1])
    if missing <= before_first:
        return missing
    is_upload = trace.calls["flags"][rows[launches[-1] - before_first : launches[-1]]] & Flag.TO_DEVICE > 0
    return int(np.append(is_upload[::-1], False).argmin())


def _common(one: Ints, other: Ints) -> int:
    """The length of the start that the two share."""
    length = min(len(one), len(other))
    return int(np.append(one[:length] != other[:length], True).argmax())


def _part(trace: Trace, is_chosen: Mask, since: int, until: int, words: str) -> Part:
    return Part(trace.calls["id"][is_chosen & trace.is_command].astype(np.int64), since, until, words)


def _with_kernels(trace: Trace) -> list[Mark]:
    if not trace.marks:
        return []
    times = np.sort(moments(trace.calls)[trace.of_kind(Kind.KERNEL)])
    before = np.searchsorted(times, np.array([mark[1:] for mark in trace.marks], dtype=np.int64))
    return [mark for mark, (first, last) in zip(trace.marks, before.tolist(), strict=True) if last > first]


def _matching(marks: list[Mark], pattern: str) -> list[Mark]:
    # Names often hold brackets, which stand for themselves here.
    anywhere = f"*{pattern.replace('[', '[[]')}*"
    exact = [mark for mark in marks if mark.name == pattern]
    return exact or [mark for mark in marks if fnmatch.fnmatchcase(mark.name, anywhere)]
