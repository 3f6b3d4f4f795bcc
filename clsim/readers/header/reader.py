"""A dump of the header's buffer as a Trace."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from clsim.readers import stamps
from clsim.readers.header.dump import Dump, parse_dump
from clsim.trace.calls import NONE, Flag, Kind, Table, blank_calls, set_wait_lists
from clsim.trace.forest import HOST, UNKNOWN, Forest, Ints
from clsim.trace.groups import TimedTrees
from clsim.trace.trace import DeviceFacts, Queue, Trace, Work

_INTEL_CPU = "Intel(R) OpenCL"
_SLOWED = (
    "The header slows a program. To take that out, set params.scale to its time without the recorder divided by its "
    "time with it. A recording by `clsim record` needs no such correction."
)
_NO_TRANSFERS = "The host's transfers are not recorded. Their time counts as the host's own."


def read_dump(content: bytes, path: str = "") -> Trace:
    """Raises `InputError` unless the dump is whole and agrees with itself."""
    dump = parse_dump(content, path)
    forest = dump.forest
    roots = forest.roots
    has_stamps = bool(dump.complete.all())
    works: dict[Work, int] = {}
    calls = _launches(dump, has_stamps)
    calls["work"] = [works.setdefault(_work(forest, row), len(works)) for row in roots.tolist()]
    numbers, calls["queue"] = np.unique(dump.queue * has_stamps, return_inverse=True)
    waits = [(row, other + 1) for row in roots.tolist() for other in forest.wait_lists[row] if other != UNKNOWN]
    waited = set_wait_lists(calls, *np.array(waits if has_stamps else [], np.int64).reshape(-1, 2).T)
    device = _facts(dump)
    unknown = np.full(len(roots), np.nan)
    unwritten = int((forest.captured[roots, 0] < 0).sum())
    on_device = [() if parent == HOST else own for parent, own in zip(forest.parent, forest.wait_lists, strict=True)]
    trees = TimedTrees(replace(forest, wait_lists=on_device), unknown, unknown, unknown, unknown)
    return Trace(
        file=path,
        format="recording",
        devices=[device],
        queues=[Queue(0, str(number), number in dump.out_of_order) for number in numbers.tolist()],
        works=list(works),
        calls=calls,
        waited=waited,
        groups=replace(trees, is_cpu=device.type == "cpu", unrehearsable=["the header times it in place"]),
        has_wait_lists=True,
        has_clock=has_stamps or len(roots) == 1,
        set_aside={stamps.NEVER_WRITTEN: unwritten} if unwritten else {},
        notes=[_SLOWED, _NO_TRANSFERS] if has_stamps and len(roots) > 1 else [_SLOWED],
    )


def _launches(dump: Dump, has_stamps: bool) -> Table:
    """Without stamps they follow each other at once. One without a pair lasts as long as its tree's groups did."""
    forest = dump.forest
    own, whole = forest.captured[forest.roots].T
    flags = np.where(own < 0, Flag.HAS_CHILDREN | Flag.ESTIMATED, Flag.HAS_CHILDREN)
    own, whole = (np.where(own < 0, _spans(forest), times) for times in (own, whole))
    complete = dump.complete if has_stamps else np.cumsum(whole)
    start = np.maximum(complete - whole, dump.queued * has_stamps)
    return blank_calls(
        len(own),
        id=forest.command[forest.roots],
        kind=Kind.KERNEL,
        flags=flags,
        detail=np.arange(len(own)),
        called=NONE,
        returned=NONE,
        queued=dump.queued if has_stamps else start,
        start=start,
        end=start + own,
        complete=start + whole,
    )


def _spans(forest: Forest) -> Ints:
    """For each tree, the time from the start of its first work-group to the end of its last, or 1 without a clock."""
    last = np.ones(len(forest.roots), np.int64)
    if not forest.has_clock:
        return last
    np.maximum.at(last, forest.root[forest.launch_of_group], forest.end)
    last -= forest.start[forest.first_group[forest.roots]]
    return last.clip(1)


def _work(forest: Forest, row: int) -> Work:
    whole, group = (
        tuple(each[row, : forest.dimensions[row]].tolist()) for each in (forest.global_size, forest.local_size)
    )
    return Work(forest.kernel[row], True, whole, () if forest.is_open[row] else group, int(forest.local_bytes[row]))


def _facts(dump: Dump) -> DeviceFacts:
    """A compute unit is taken to hold as many work-groups as were seen to run at once."""
    named = re.fullmatch(r"(.*) \((.*)\)", dump.device)
    name, platform = named.groups() if named else (dump.device, "")
    forest = dump.forest
    steps = np.repeat([-1, 1], len(forest.start))[np.argsort(np.concatenate((forest.end, forest.start)), kind="stable")]
    units = max(dump.compute_units, 1)
    at_once = -(-int(steps.cumsum().max(initial=1)) // units)
    return DeviceFacts(name, units, 0, 0, at_once, platform, "cpu" if platform == _INTEL_CPU else "")
