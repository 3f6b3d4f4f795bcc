"""Picking a part of a recording: by a window of time, or from one launch of a kernel to its next."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from clsim.errors import InputError, Place, suggest
from clsim.infer.selection import window_ends
from clsim.readers.recording.calls import NONE, Run, threads_by_first_call
from clsim.readers.recording.rows import Kind


def in_window(run: Run, window: str) -> Run:
    """The calls from the first command that starts in a window such as `1.2s..1.5s` to the last.

    Times count from the first command's QUEUED.
    """
    has_stamps = run.calls["start"] != NONE
    start = run.calls["start"] - run.calls["queued"][has_stamps].min(initial=2**62)
    last = int(start[has_stamps].max(initial=0))
    since, until = window_ends(window, last + 1)
    rows = np.flatnonzero(has_stamps & (start >= since) & (start < until))
    if not len(rows):
        hint = f"The last command starts {last / 1e6:,.3f} ms after the first was enqueued."
        raise InputError(f"no command starts in the window {window}", Place(run.file.path), hint)
    later = np.flatnonzero(run.is_command[rows[-1] + 1 :])
    stop = rows[-1] + 1 + later[0] if len(later) else len(run.calls)
    return _part(run, int(rows[0]), int(stop), f"the commands that started in the window {window}")


def in_range(run: Run, pattern: str) -> Run:
    """The calls from the last launch of the kernel `pattern` on. `NAME:2` goes from its second launch to its third."""
    numbered = re.fullmatch(r"(.+):([0-9]{1,9})", pattern)
    name = numbered[1] if numbered else pattern
    place = Place(run.file.path, key="range")
    shapes = [index for index, shape in enumerate(run.objects.shapes) if shape.kernel == name]
    rows = np.flatnonzero(run.of_kind(Kind.KERNEL) & np.isin(run.calls["detail"], shapes)).tolist()
    if not rows:
        hint = f"In a recording, a range goes from one launch of a kernel to its next. {suggest(name, run.kernels)}"
        raise InputError(f"the host launches no kernel '{name}'", place, hint)
    number = int(numbered[2]) if numbered else len(rows)
    if not 1 <= number <= len(rows):
        raise InputError(f"the host launches '{name}' {len(rows):,} time(s), counted from 1", place)
    until = "the end" if number == len(rows) else "the next"
    what = f"the calls from launch {number:,} of {len(rows):,} of '{name}' to {until}"
    return _part(run, rows[number - 1], [*rows, len(run.calls)][number], what)


def _part(run: Run, start: int, stop: int, what: str) -> Run:
    calls = run.calls[start:stop]
    waiter, awaited = run.wait_lists
    # A user event that is set only after the part would hold it up for ever.
    set_later = awaited[(run.calls["kind"][waiter] == Kind.SET_USER_EVENT) & (waiter >= stop)]
    calls = calls[~np.isin(np.arange(start, stop), set_later)]
    calls["thread"] = threads_by_first_call(calls["thread"])
    return replace(
        run,
        calls=calls,
        notes=[f"Only {what} are taken.", *run.notes],
        unfinished=run.unfinished if stop == len(run.calls) else 0,
        busy_until=int(run.calls["complete"][:start].max(initial=NONE)),
    )
