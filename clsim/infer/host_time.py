"""Taking the host's time apart: its own work, what its calls cost, and the time for which it was blocked."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from clsim.infer.devices import TracedDevice
from clsim.infer.latencies import ENOUGH
from clsim.infer.threads import Arranged, phases_of
from clsim.infer.timeline import HELD_UP_NS, NEVER, find_before
from clsim.model.device import Device
from clsim.model.dump import duration
from clsim.model.measured_on import INCLUDED
from clsim.trace.calls import NONE, WAITS, Flag, Ints, Kind, Mask, Table, follows_in_buffer, groups_of, moments

#: A queue with fewer unfinished commands than this is not taken to be full.
_SMALLEST_DEPTH = 4
#: A cost that is seldom seen is believed up to the device's own, or up to this. The rest stays with its call.
_PLAUSIBLE_NS = 10_000


class HostTime(NamedTuple):
    """Each column has an entry for each call."""

    own: Ints  # the host's work before it. That is negative where calls were quicker than usual
    is_blocked: Mask  # it had to wait
    enqueued: Ints  # when a replay makes it
    devices: list[TracedDevice]  # with what the calls cost


def counted_host_time(arranged: Arranged, device: Device) -> Ints:
    """The host's own work before each call of a counted run. The time inside calls is the CPU's, and is left out.

    Any driver copies the data of CL_MEM_COPY_HOST_PTR as it creates a buffer, at the rate at which it stages.
    """
    calls = arranged.trace.calls
    gaps = _gaps(calls, phases_of(arranged.phase, arranged.branch))
    copied = calls["bytes"] * (calls["kind"] == Kind.ALLOCATE) * 1e9 / (device.transfers.bytes_per_second or math.inf)
    return (gaps - calls["recording"]).clip(0) + copied.astype(np.int64)  # type: ignore[no-any-return]


def timed_host_time(
    arranged: Arranged, devices: list[TracedDevice], latencies: Ints, slack: Ints, measured: Mask
) -> HostTime:
    """`latencies` are as for `find_before`. A command's `slack` on its way to the device becomes the host's time.

    The costs of calls are those of the `measured` ones. Where calls are inferred there are none, and what they cost
    is in the host's own time.
    """
    trace = arranged.trace
    calls = trace.calls
    phases = phases_of(arranged.phase, arranged.branch)
    is_last = np.zeros(len(calls), bool)
    is_last[[stretch.stop - 1 for phase in phases for stretch in phase]] = True
    is_blocking = calls["flags"] & Flag.BLOCKING > 0
    awaited = np.where(trace.of_kind(*WAITS), np.maximum(*find_before(trace, latencies)), NEVER)
    awaited[is_blocking] = calls["complete"][is_blocking]
    costs = _no_costs(len(calls))
    if measured.any():
        devices = [
            _with_costs(each, measured & (trace.on_device == n), arranged, awaited, is_last, costs)
            for n, each in enumerate(devices)
        ]

    # No call is made while the host is still blocked, whatever two clocks may say.
    made = moments(calls)
    moment = np.maximum(made, _previous(phases, _running(phases, awaited), np.full(len(calls), NEVER)))
    latest = np.where(is_last, -NEVER, np.roll(moment, -1) - costs.call)
    is_first = moment == moment[trace.is_command].min()
    moment = np.maximum(np.minimum(made + slack * ~is_first, latest), moment)
    # The time in a call that found its queue full is not the host's own.
    resumed = np.where(costs.is_full, np.maximum(calls["returned"], moment + costs.call), moment + costs.call)
    is_blocked = awaited > resumed
    resumed = np.where(is_blocked, awaited + costs.wake, resumed)
    began = np.where(costs.is_full, calls["called"], moment)
    own_time = began - _previous(phases, resumed, began)
    # After a call that is charged the mean cost, only the gap until the next is the host's own.
    later = moment - made
    own_time = np.where(np.roll(costs.is_usual, 1), _gaps(calls, phases).clip(0) + later - np.roll(later, 1), own_time)
    own_time -= calls["recording"]
    own_time[began.argmin()] = 0
    return HostTime(own_time, is_blocked, moment, devices)


class _Costs(NamedTuple):
    """For each call, what a replay charges for it, and for waking from it if it blocks."""

    call: Ints
    wake: Ints
    is_usual: Mask  # these are means over it and others. What any other call takes beyond them is the host's own time
    is_full: Mask  # it found its queue full


def _no_costs(count: int) -> _Costs:
    return _Costs(np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, bool), np.zeros(count, bool))


def _with_costs(
    device: TracedDevice, own: Mask, arranged: Arranged, awaited: Ints, is_last: Mask, costs: _Costs
) -> TracedDevice:
    """The device with what its `own` calls cost, which is filled into `costs` too. A flush counts with the enqueues."""
    calls = arranged.trace.calls
    moment = moments(calls)
    has_waited = awaited > moment
    is_enqueue = own & arranged.trace.is_command & ~follows_in_buffer(calls)
    depth, is_full = _depth(calls, is_enqueue & ~has_waited)
    if (is_free := is_enqueue & ~has_waited & ~is_full).any():  # a wait that is over within the call is part of it
        has_waited &= ~is_enqueue | (awaited - moment > np.median((calls["returned"] - calls["called"])[is_free]))
    costs.is_full[is_full] = True
    # The driver's time from a call taking effect, or from the end of its wait, until the next takes effect.
    gap = np.maximum(np.roll(calls["called"], -1) - calls["returned"], 0)  # 0 within a command buffer
    took = (
        np.where(is_last, calls["returned"], np.roll(moment, -1) - gap) - np.where(has_waited, awaited, moment)
    ).clip(0)
    is_plain = own & (took <= HELD_UP_NS) & ~is_last & ~is_full & ~np.roll(is_full, -1)

    settings: dict[str, object] = {key: None for key in INCLUDED["host_costs"] if key in device.device.nodes}
    for key, column, charged, seen in (
        ("latency.host_enqueue", costs.call, is_enqueue, is_enqueue & ~has_waited),
        ("latency.host_wake", costs.wake, own, own & has_waited),
    ):
        if (count := int((seen & is_plain).sum())) >= ENOUGH:
            is_usual = is_plain & (has_waited if column is costs.wake else ~has_waited)
            costs.is_usual[is_usual] = True
            ns = int(took[is_usual].sum()) // count
        else:
            ns = _seldom_seen(took[seen], device.device, key)
        column[charged] = ns
        settings[key] = duration(ns)
    # A cost that is left out would count as unknown, but the measured gaps hold it.
    if "latency.host_arrival" not in device.device.nodes:
        settings["latency.host_arrival"] = 0
    if calls["buffer"].any():
        settings["command_buffers.enqueue"] = settings["latency.host_enqueue"]
    if arranged.branch.any():  # the mean holds what threads lost to each other
        settings["latency.host_exclusive"] = 0
    return device.changed(settings | ({"host_queue.depth": depth} if depth else {}))


def _seldom_seen(times: Ints, device: Device, key: str) -> int:
    own = device.get(key)
    if key in device.nodes and isinstance(own, int):
        return int(times.min(initial=own))
    return min(int(times.min()), _PLAUSIBLE_NS) if len(times) else 0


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


def _depth(calls: Table, enqueues: Mask) -> tuple[int, Mask]:
    """The number of unfinished commands at which enqueue calls became slow, or 0, and which calls met it."""
    unfinished = np.zeros(len(calls), np.int64)
    has_left = np.zeros(len(calls), bool)  # whether a command left the queue during the call
    stamped = np.flatnonzero(enqueues & (calls["complete"] != NONE))
    stamped = stamped[np.argsort(calls["called"][stamped], kind="stable")]
    for own in groups_of(calls["queue"][stamped]).values():
        rows = stamped[own]
        before, after = np.searchsorted(
            np.sort(calls["complete"][rows]), (calls["called"][rows], calls["returned"][rows])
        )
        unfinished[rows] = np.arange(len(rows)) - before
        has_left[rows] = after > before
    depth = int(unfinished.max())
    is_full = enqueues & (unfinished >= 0.95 * depth)
    in_call = calls["returned"] - calls["called"]
    # A queue that merely grows spends a twentieth of its calls near its greatest length.
    stays_full = (
        depth >= _SMALLEST_DEPTH and is_full.sum() > max(0.25 * depth, ENOUGH) and has_left[is_full].mean() > 0.9
    )
    if stays_full and np.median(in_call[is_full]) > 3 * np.median(in_call[enqueues & ~is_full]):
        return depth, is_full
    return 0, np.zeros(len(calls), bool)


def _gaps(calls: Table, phases: list[list[range]]) -> Ints:
    """For each call, the time since those before it returned. That is negative where threads' calls overlap."""
    return calls["called"] - _previous(phases, _running(phases, calls["returned"]), calls["called"])  # type: ignore[no-any-return]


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
