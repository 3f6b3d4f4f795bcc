"""Device keys that are read straight from the stamps of the suite's sweeps, with no simulation.

END-START says little about the host's costs, and a fit cannot choose between rules. QUEUED, SUBMIT and START show both.
"""

from __future__ import annotations

import fnmatch
import itertools
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean, median
from typing import Any

from clsim.measuring.runner import Stamped
from clsim.measuring.suite.host import TRANSFER_SIZES
from clsim.measuring.suite.sizing import MIB

Run = Sequence[Stamped]
#: Pageable memory counts as staged if its transfers are this many times slower than pinned ones.
_STAGED = 1.5
_WAKING = ("host-finish-10us", "host-finish-30us", "host-finish-100us", "host-event-30us", "host-event-100us")


class Readings:
    """`runs` has the commands of one typical run of each sweep. A key that no sweep shows is left out."""

    def __init__(self, commands: Iterable[Stamped]) -> None:
        self.runs: dict[str, list[Stamped]] = {}
        for command in commands:
            self.runs.setdefault(command.scenario, []).append(command)

    def keys(self) -> dict[str, Any]:
        """All that the sweeps show, by dotted key."""
        return self.host() | self.flushing() | self.channels() | self.transfers() | self.command_buffers()

    def matching(self, *patterns: str) -> list[Run]:
        return [run for name, run in self.runs.items() if any(fnmatch.fnmatchcase(name, each) for each in patterns)]

    def gaps(self, earlier: str, later: str, *patterns: str) -> list[int]:
        """The times from a stamp of each command to a stamp of the next."""
        pairs = (pair for run in self.matching(*patterns) for pair in itertools.pairwise(run))
        return [_at(second, later) - _at(first, earlier) for first, second in pairs]

    def host(self) -> dict[str, Any]:
        times: dict[str, float] = {}
        if rows := self.matching("host-row-[0-9]*"):
            # The costs of calls add up, so their mean counts. The other times have outliers that do not.
            calls = [[b.queued_ns - a.queued_ns for a, b in itertools.pairwise(run)] for run in rows]
            times["host_enqueue"] = median(mean(run[1:]) for run in calls)
            first = [run[1].queued_ns for run in self.matching("host-row-*", "queues-in-order-*", "queues-side*")]
            times["host_first_enqueue"] = median(first) - times["host_enqueue"]
            idle = [command for run in self.matching("host-finish-*us") for command in run[1:]]
            times["host_submit"] = median(_at(each, "submit") - each.queued_ns for each in idle)
            times["host_arrival"] = median(_at(each, "start") - _at(each, "submit") for each in idle)
            times["host_order"] = median(self.gaps("end", "start", "host-row-waiting"))
            times["host_completion"] = 0  # It is part of the gaps that are read here.
            times["host_wake"] = median(self.gaps("end", "queued", *_WAKING))
        if threads := self.runs.get("threads-4-row"):
            # With so many threads, the calls follow each other as fast as their exclusive parts allow.
            queued = sorted(command.queued_ns for command in threads)
            quarter = len(queued) // 4
            times["host_exclusive"] = (queued[3 * quarter] - queued[quarter]) / (2 * quarter)
        if across := self.gaps("end", "start", "queues-across-100us"):
            times["host_dependency"] = median(across)
        return {f"latency.{key}": _time(ns) for key, ns in times.items()}

    def flushing(self) -> dict[str, Any]:
        if "queues-unflushed" not in self.runs:
            return {}
        first, second = self.runs["queues-unflushed"]
        return {"host_queue.submits_at_once": _at(first, "end") < second.queued_ns}

    def channels(self) -> dict[str, Any]:
        """Each queue gets three long kernels in a row. The first queue that has to wait has no channel of its own."""
        run = self.runs.get("channels-one-by-one-32")
        if not run:
            return {}
        duration = _length(run[0])
        for count, first in enumerate(run[::3]):
            if count and _at(first, "start") - first.queued_ns > duration / 2:
                waited_for_end = _at(first, "start") > _at(run[2], "end") - duration / 2
                held_until = "complete" if waited_for_end else "ready"
                return {"host_queue.channels": count, "host_queue.channel_held_until": held_until}
        return {}

    def transfers(self) -> dict[str, Any]:
        """The rules, rates and times. Those of pageable memory are only a start for a fit."""
        rates = {kind: self.rate(kind) for kind in ("write", "read", "pinned-write", "copy")}
        write, read, pinned, copy = rates.values()
        if not (write and read and pinned and copy):
            return {}
        keys: dict[str, Any] = {"bytes_per_second": write, "pinned_bytes_per_second": pinned}
        keys |= {"copy_bytes_per_second": copy, "read_scale": write / read}
        keys = {key: f"{rate:.4g}" for key, rate in keys.items()} | self.transfer_times()
        *_, probe, last = self.runs["transfers-pinned-pieces"]
        keys["turns"] = "by_queue" if _at(probe, "start") > 0.8 * _at(last, "start") else "first_come"
        kernel, _, probe, _ = self.runs["transfers-read-behind-4096"]
        if probe.queued_ns > _at(kernel, "end"):
            keys |= {"staging": "caller", "inline_size": MIB, "staging_wake": "3us"}
        elif pinned > _STAGED * write:
            keys |= {"staging": "thread", "inline_size": max(self.inline_sizes(), default=0)}
            keys |= {"staging_wake": "18us", "staging_sleep": _time(self.sleep())}
        return {f"transfers.{key}": value for key, value in keys.items()}

    def sleep(self) -> float:
        """How much later the host goes on after a small read that waited long, than after one that hardly waited."""
        runs = self.matching("host-read-10us") + self.matching("host-read-500us")
        wakes = [
            median(after.queued_ns - _at(read, "end") for read, after in zip(run[1::2], run[2::2], strict=False))
            for run in runs
        ]
        return wakes[1] - wakes[0] if len(wakes) == 2 else 0

    def transfer_times(self) -> dict[str, str]:
        """From tiny pinned transfers between two kernels. Where they have no stamps, all their time is the switch."""
        runs = self.matching("transfers-pinned-*-behind-4096")
        tiny = [each for run in self.matching("transfers-pinned-*-row-4") for each in run[1:-1]]
        latency = median(map(_length, tiny))
        order = median(self.gaps("end", "start", "host-row-waiting") or [0])
        idle = median(_at(last, "start") - _at(first, "end") - _length(copy) for first, copy, _, last in runs)
        copy = _length(self.runs["transfers-copy-behind-4096"][1])
        return {"latency": _time(latency), "copy_latency": _time(copy), "switch": _time(idle / 2 - order)}

    def rate(self, kind: str) -> float | None:
        """Bytes per second, from how much longer a row of large transfers takes than a row of small ones."""
        sizes = [size for size in TRANSFER_SIZES if f"transfers-{kind}-row-{size}" in self.runs]
        # A copy within the device is so fast that only the largest size shows its rate.
        sizes = [size for size in sizes if size <= 16 * MIB or kind == "copy"]
        if len(sizes) < 2:
            return None
        large, small = (self.runs[f"transfers-{kind}-row-{size}"] for size in (sizes[-1], sizes[0]))
        overhead = _at(small[-1], "start") / (len(small) - 1) * (len(large) - 1)
        spent = _at(large[-1], "start")
        return sizes[-1] * (len(large) - 2) * 1e9 / max(spent - overhead, spent / 2)

    def inline_sizes(self) -> Iterator[int]:
        """The sizes of write that start about as soon after SUBMIT as the smallest, and so need no other thread."""
        soonest = None
        for size in TRANSFER_SIZES:
            if writes := self.runs.get(f"transfers-write-blocking-{size}", [])[1:-1]:
                delay = median(_at(write, "start") - _at(write, "submit") for write in writes)
                soonest = soonest or delay
                if delay > 2 * soonest:
                    return
                yield size

    def command_buffers(self) -> dict[str, Any]:
        if "command-buffers-4-row" not in self.runs:
            return {}
        calls = [gap for gap in self.gaps("queued", "queued", "command-buffers-[14]-row", "*-20-row") if gap]
        firsts = [
            next(commands)
            for run in self.matching("command-buffers-4-finish", "command-buffers-20-finish")
            for _, commands in itertools.groupby(run, lambda command: command.queued_ns)
        ]
        times = {
            "enqueue": median(calls),
            "arrival": median(_at(first, "start") - _at(first, "submit") for first in firsts),
            "order": median(self.gaps("end", "start", "command-buffers-117")),
        }
        return {f"command_buffers.{key}": _time(ns) for key, ns in times.items()}


def typical_runs(commands: Iterable[Stamped]) -> list[Stamped]:
    """The commands of each scenario's run of median length."""
    kept = []
    for _, own in itertools.groupby(commands, lambda command: command.scenario):
        runs = [list(run) for _, run in itertools.groupby(own, lambda command: command.run)]
        runs.sort(key=lambda run: max(command.end_ns or command.queued_ns for command in run))
        kept += runs[len(runs) // 2]
    return kept


def _at(command: Stamped, stamp: str) -> int:
    """A stamp that the runtime does not take counts as QUEUED."""
    ns: int | None = getattr(command, f"{stamp}_ns")
    return command.queued_ns if ns is None else ns


def _length(command: Stamped) -> int:
    return _at(command, "end") - _at(command, "start")


def _time(ns: float) -> str:
    return f"{max(0, round(ns))}ns"
