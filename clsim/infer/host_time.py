"""Taking the host's time apart: its own work, what its calls cost, and the time for which it was blocked."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.infer.devices import TracedDevice
from clsim.infer.latencies import ENOUGH
from clsim.infer.threads import Arranged, phases_of
from clsim.infer.timeline import HELD_UP_NS, NEVER, find_before
from clsim.model.dump import duration
from clsim.model.measured_on import INCLUDED
from clsim.trace.calls import NONE, WAITS, Flag, Ints, Kind, Mask, Table, follows_in_buffer, groups_of, moments

#: A queue with fewer unfinished commands than this is not taken to be full.
_SMALLEST_DEPTH = 32
#: A cost that is seldom seen is believed up to the device's own, or up to this. The rest stays with its call.
_PLAUSIBLE_NS = 10_000


class HostTime(NamedTuple):
    """Each column has an entry for each call."""

    own: Ints  # the host's work before it. That is negative where calls were quicker than usual
    is_blocked: Mask  # it had to wait
    enqueued: Ints  # when a replay makes it
    devices: list[TracedDevice]  # with what the calls cost


def counted_host_time(arranged: Arranged) -> Ints:
    """The host's own work before each call of a counted run. The time inside calls is the CPU's, and is left out."""
    calls = arranged.trace.calls
    phases = phases_of(arranged.phase, arranged.branch)
    resumed = _running(phases, calls["returned"])
    return (calls["called"] - _previous(phases, resumed, calls["called"]) - calls["recording"]).clip(0)  # type: ignore[no-any-return]


def timed_host_time(
    arranged: Arranged, devices: list[TracedDevice], latencies: Ints, slack: Ints, is_recorded: bool
) -> HostTime:
    """`latencies` are as for `find_before`. A command's `slack` on its way to the device becomes the host's time.

    Unless the calls are recorded with `is_recorded`, what they cost cannot be told from the host's own work.
    """
    trace = arranged.trace
    calls = trace.calls
    phases = phases_of(arranged.phase, arranged.branch)
    moment = moments(calls)
    is_blocking = calls["flags"] & Flag.BLOCKING > 0
    awaited = np.where(trace.of_kind(*WAITS), np.maximum(*find_before(trace, latencies)), NEVER)
    awaited[is_blocking] = calls["complete"][is_blocking]
    is_call = trace.is_command & ~follows_in_buffer(calls)
    cost, wake = np.zeros((2, len(calls)), np.int64)
    is_full = np.zeros(len(calls), bool)
    devices = list(devices)
    for number, device in enumerate(devices if is_recorded else ()):
        own = trace.on_device == number
        depth, found_full = _depth(calls, own & is_call & ~is_blocking)
        is_full |= found_full
        wakes = (calls["returned"] - awaited)[own & (awaited > moment)]
        found = {
            "latency.host_enqueue": _usual(_call_costs(calls, own & is_call), device, "latency.host_enqueue"),
            "latency.host_wake": _usual(wakes, device, "latency.host_wake"),
        }
        cost[own & is_call], wake[own] = found.values()
        settings: dict[str, object] = {key: None for key in INCLUDED["host_costs"] if key in device.device.nodes}
        settings |= {key: duration(ns) for key, ns in found.items() if ns}
        devices[number] = device.changed(settings | ({"host_queue.depth": depth} if depth else {}))

    # No call is made while the host is still blocked, whatever two clocks may say.
    moment = np.maximum(moment, _previous(phases, _running(phases, awaited), np.full(len(calls), NEVER)))
    latest = np.append(moment[1:], -NEVER) - cost
    latest[[stretch.stop - 1 for phase in phases for stretch in phase]] = -NEVER
    is_first = moment == moment[trace.is_command].min()
    moment = np.maximum(np.minimum(moments(calls) + slack * ~is_first, latest), moment)
    # The time in a call that found its queue full is not the host's own.
    resumed = np.where(is_full, np.maximum(calls["returned"], moment + cost), moment + cost)
    is_blocked = awaited > resumed
    resumed = np.where(is_blocked, awaited + wake, resumed)
    began = np.where(is_full, calls["called"], moment)
    own_time = began - _previous(phases, resumed, began) - calls["recording"]
    own_time[began.argmin()] = 0
    return HostTime(own_time, is_blocked, moment, devices)


def mark_done_in_call(calls: Table) -> None:
    """Mark as blocking the transfers that the call itself made, although it was not asked to wait."""
    is_transfer = (calls["kind"] >= Kind.READ) & (calls["kind"] <= Kind.MIGRATE)
    is_done = is_transfer & (calls["end"] - calls["start"] > HELD_UP_NS) & (calls["end"] <= calls["returned"])
    calls["flags"][is_done] |= np.uint16(Flag.BLOCKING)


def never_negative(own_time: Ints, is_blocked: Mask) -> Ints:
    """One thread's own times, with each that is negative carried on to the next. That ends where it is blocked."""
    starts = np.append(True, is_blocked[:-1])
    first = np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))
    total = np.cumsum(own_time)
    floor = (np.cumsum(own_time.clip(0)) - own_time.clip(0))[first]
    reached = np.maximum.accumulate((total - (total - own_time)[first]).clip(0) + floor) - floor
    return np.asarray(np.where(starts, reached, np.diff(reached, prepend=0)), np.int64)


def _usual(seen: Ints, device: TracedDevice, key: str) -> int:
    """A time that nine in ten reach. What a call or a waking takes beyond it counts as the host's own time."""
    if len(seen) >= ENOUGH:
        return max(int(np.quantile(seen, 0.1, method="lower")), 0)
    own = device.device.get(key)
    if key in device.device.nodes and isinstance(own, int):
        return max(int(seen.min(initial=own)), 0)
    return int(seen.min().clip(0, _PLAUSIBLE_NS)) if len(seen) else 0


def _call_costs(calls: Table, own: Mask) -> Ints:
    """How long these calls took from QUEUED on, but only until any thread's next: a model takes one call at a time."""
    rows = np.flatnonzero(own)
    moment = moments(calls)[rows]
    order = np.argsort(moment, kind="stable")
    rows = rows[order]
    moment = moment[order]
    until = np.minimum(calls["returned"][rows], np.append(moment[1:], -NEVER))
    return (until - moment)[(calls["flags"][rows] & Flag.BLOCKING == 0) & (calls["queued"][rows] != NONE)]  # type: ignore[no-any-return]


def _depth(calls: Table, enqueues: Mask) -> tuple[int, Mask]:
    """The number of unfinished commands at which enqueue calls became slow, or 0, and which calls met it."""
    unfinished = np.zeros(len(calls), np.int64)
    stamped = np.flatnonzero(enqueues & (calls["complete"] != NONE))
    stamped = stamped[np.argsort(calls["called"][stamped], kind="stable")]
    for own in groups_of(calls["queue"][stamped]).values():
        rows = stamped[own]
        finished = np.searchsorted(np.sort(calls["complete"][rows]), calls["called"][rows])
        unfinished[rows] = np.arange(len(rows)) - finished
    depth = int(unfinished.max())
    is_full = enqueues & (unfinished >= 0.95 * depth)
    in_call = calls["returned"] - calls["called"]
    # A queue that merely grows spends a twentieth of its calls near its greatest length.
    stays_full = depth >= _SMALLEST_DEPTH and is_full.sum() > 0.25 * depth
    if stays_full and np.median(in_call[is_full]) > 3 * np.median(in_call[enqueues & ~is_full]):
        return depth, is_full
    return 0, np.zeros(len(calls), bool)


def _running(phases: list[list[range]], times: Ints) -> Ints:
    """For each call, the latest of these times so far in its branch."""
    return np.concatenate([np.maximum.accumulate(times[each.start : each.stop]) for phase in phases for each in phase])


def _previous(phases: list[list[range]], resumed: Ints, began: Ints) -> Ints:
    """For each call, when the host went on after the call before it, or after the whole phase before it."""
    previous = np.append(0, resumed[:-1])
    done = int(began.min())
    for phase in phases:
        previous[[stretch.start for stretch in phase]] = done
        done = max(int(resumed[stretch.stop - 1]) for stretch in phase)
    return previous
