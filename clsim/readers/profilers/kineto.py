"""PyTorch's profiler, Kineto, in its layouts since 2021."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from clsim.readers.collector import Collector
from clsim.readers.profilers import streams
from clsim.readers.profilers.json_events import Event, interval, label
from clsim.readers.reported import Track, grid_work, kernel_work
from clsim.readers.stamps import whole
from clsim.trace.calls import NONE
from clsim.trace.trace import DeviceFacts, Mark, Work

_KERNELS = ("kernel", "Kernel")
_TRANSFERS = ("gpu_memcpy", "gpu_memset", "Memcpy", "Memset")
_HOST_CALLS = ("cuda_runtime", "cuda_driver", "Runtime")
CATEGORIES = (*_KERNELS, *_TRANSFERS, *_HOST_CALLS, "cuda_sync", "user_annotation", "Operator")

#: HIP's launches whose `grid` counts work-items. That of every other launch counts work-groups.
_COUNTING_ITEMS = ("hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel")
_SYNCS = {
    "Stream Wait Event": streams.STREAM_WAIT,
    "Stream Sync": streams.STREAM_SYNC,
    "Event Sync": streams.EVENT_SYNC,
}


class _Launch(NamedTuple):
    """The sizes that an event gives, as written. On ROCm they may stand with the host call alone."""

    grid: tuple[object, ...]
    block: tuple[object, ...]
    local_memory: object
    counts_items: bool = False


class KinetoEvents:
    """Sorts events into device work, host calls and marked ranges."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._streams = streams.Streams()
        self._work = functools.cache(self._new_work)
        self._track = functools.cache(_track)
        self._thread = functools.cache(label)
        self._hip_launches: dict[int, _Launch] = {}
        self._sizes: dict[Work, _Launch] = {}

    def add(self, event: Event) -> None:
        category = event["cat"]
        name = event["name"].strip()
        arguments = event.get("args") or {}
        if category in ("user_annotation", "Operator"):
            if category == "user_annotation" or name.startswith("ProfilerStep"):
                self._collector.marks.append(Mark(name, *interval(event)))
            return
        correlation = _number(arguments.get("correlation"))
        if category in _HOST_CALLS:
            if correlation != NONE or "Synchronize" in name:
                number = correlation if correlation != NONE else NONE - 1 - interval(event)[0]
                self._streams.add_call(number, name, *interval(event), self._thread(event.get("tid")))
            if name.startswith("hip") and "Launch" in name:
                self._hip_launches[correlation] = _launch(arguments)._replace(counts_items=name in _COUNTING_ITEMS)
                self._work("", self._hip_launches[correlation])  # a bad size is refused here, with its place
            return
        track = self._track(arguments.get("device", event.get("pid")), arguments.get("stream", event.get("tid")))
        if category == "cuda_sync":
            self._add_sync(correlation, _SYNCS.get(name, ""), track, arguments)
            return
        if category in _KERNELS:
            work = self._work(name, _launch(arguments))
        else:
            work = streams.copy_work(name, _number(arguments.get("bytes")), name)
        self._streams.commands.append(streams.Command(correlation, work, track, *interval(event)))

    def _new_work(self, name: str, launch: _Launch) -> Work:
        grid, block, local_memory, counts_items = launch
        make = kernel_work if counts_items else grid_work
        work = make(name, map(whole, grid), map(whole, block), whole(local_memory))
        if not counts_items:
            self._sizes[work] = launch
        return work

    def _add_sync(self, correlation: int, action: str, track: Track, arguments: dict[str, Any]) -> None:
        recorded = _number(arguments.get("wait_on_cuda_event_record_corr_id"))
        if recorded != NONE and "wait_on_stream" in arguments:
            source = Track(track.device, label(arguments["wait_on_stream"]))
            self._streams.add_sync(recorded, streams.RECORD, source, recorded)
        if action and correlation != NONE:
            self._streams.add_sync(correlation, action, track, recorded)

    def finish(self, properties: dict[str, Any]) -> None:
        if not self._streams:
            return
        commands = self._streams.commands
        for key, command in enumerate(commands if self._hip_launches else ()):
            if command.work.is_kernel and (called := self._hip_launches.get(command.correlation)):
                own = self._sizes[command.work]
                launch = own._replace(counts_items=called.counts_items) if own.grid else called
                commands[key] = command._replace(work=self._work(command.work.name, launch))
        listed = properties.get("deviceProperties") or properties.get("computeProperties")
        facts = {label(each.get("id")): _facts(each) for each in listed or () if isinstance(each, dict)}
        if len(set(facts.values())) == 1:  # ROCm numbers a kernel's device among all agents, the CPUs included
            facts = dict.fromkeys({command.track.device for command in commands}, next(iter(facts.values())))
        elif self._hip_launches:
            facts = {}
        self._collector.format = "Kineto trace"
        self._collector.devices = facts
        self._streams.finish(self._collector)


def _number(value: object) -> int:
    return NONE if value is None or (number := whole(value)) < 0 else number % 2**62


def _launch(arguments: dict[str, Any]) -> _Launch:
    get = arguments.get
    return _Launch(tuple(get("grid") or ()), tuple(get("block") or ()), get("shared memory") or 0)


def _track(device: object, stream: object) -> Track:
    return Track(label(device), label(stream).removeprefix("stream "))


def _facts(device: dict[str, Any]) -> DeviceFacts:
    numbers = {key.lower(): whole(value) for key, value in device.items() if re.fullmatch("[0-9]{1,9}", label(value))}
    return DeviceFacts(
        name=str(device.get("name") or "").strip(),
        compute_units=numbers.get("numsms") or numbers.get("multiprocessorcount", 0),
        work_items=numbers.get("maxthreadspermultiprocessor", 0),
        local_memory=numbers.get("sharedmempermultiprocessor") or numbers.get("maxsharedmemorypermultiprocessor", 0),
    )
