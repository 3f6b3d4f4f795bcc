"""PyTorch's profiler, Kineto, in its layouts since 2021."""

from __future__ import annotations

import bisect
import functools
import re
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from clsim.traces.formats.json_events import Event, interval, label, nanoseconds
from clsim.traces.stamps import whole
from clsim.traces.trace import Blocked, Collector, DeviceFacts, Track, Work, grid_work

_KERNELS = ("kernel", "Kernel")
_TRANSFERS = ("gpu_memcpy", "gpu_memset", "Memcpy", "Memset")
_HOST_CALLS = ("cuda_runtime", "cuda_driver", "Runtime")
CATEGORIES = (*_KERNELS, *_TRANSFERS, *_HOST_CALLS, "cuda_sync")

# An asynchronous copy waits too when its host memory is pageable.
_WAITING = re.compile(r"Synchronize|Memcpy|Free$")


class KinetoEvents:
    """Joins device work to the host calls that launched it, by their correlation number."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._work = functools.cache(grid_work)
        self._launches: dict[Hashable, int] = {}
        self._blocked: list[Blocked] = []
        self._streams: defaultdict[tuple[str, str], array[int]] = defaultdict(lambda: array("q"))
        self._stream_waits: list[tuple[str, str, int, str, int]] = []

    def add(self, event: Event) -> None:
        category, name, arguments = event["cat"], event["name"], event.get("args") or {}
        correlation = arguments.get("correlation")
        number = whole(correlation) % 2**63 if correlation is not None else None
        if category in _HOST_CALLS:
            self._launches.setdefault(number, nanoseconds(event["ts"]))
            if _WAITING.search(name):
                self._blocked.append(Blocked(*interval(event), "Synchronize" in name))
            return
        device = label(arguments.get("device", event.get("pid")))
        stream = label(arguments.get("stream", event.get("tid"))).removeprefix("stream ")
        if category == "cuda_sync":
            if "wait_on_stream" in arguments and number is not None:
                recorded = whole(arguments.get("wait_on_cuda_event_record_corr_id", -1))
                self._stream_waits.append((device, label(arguments["wait_on_stream"]), recorded, stream, number))
            return
        if category in _KERNELS:
            grid, block = (tuple(map(whole, arguments.get(key) or ())) for key in ("grid", "block"))
            work = self._work(name.strip(), grid, block, whole(arguments.get("shared memory") or 0))
        else:
            work = Work(name.strip(), is_kernel=False)
        self._collector.add(work, Track(device, stream), *interval(event), key=number)
        numbers = self._streams[device, stream]
        if number is not None:
            numbers.append(number)

    def finish(self, properties: dict[str, Any]) -> None:
        collector = self._collector
        if self._streams or self._launches:
            collector.format = "Kineto trace"
            self._launches.pop(None, None)
            collector.launches, collector.blocked = self._launches, self._blocked if self._launches else None
            collector.waits = list(self._waits()) if self._stream_waits else None
        listed = properties.get("deviceProperties") or properties.get("computeProperties")
        for device in listed if isinstance(listed, list) else ():
            if isinstance(device, dict):
                collector.devices[label(device.get("id"))] = _facts(device)

    def _waits(self) -> Iterator[tuple[Hashable, Hashable]]:
        """A stream's next command waits for what the other stream held when the event was recorded."""
        streams = {stream: sorted(numbers) for stream, numbers in self._streams.items()}
        for device, source, recorded, target, waited in self._stream_waits:
            before, after = streams.get((device, source), []), streams.get((device, target), [])
            last, first = bisect.bisect(before, recorded) - 1, bisect.bisect(after, waited)
            if last >= 0 and first < len(after):
                yield before[last], after[first]


def _facts(device: dict[str, Any]) -> DeviceFacts:
    numbers = {key.lower(): whole(value) for key, value in device.items() if re.fullmatch("[0-9]{1,9}", label(value))}
    return DeviceFacts(
        name=str(device.get("name") or "").strip(),
        compute_units=numbers.get("numsms") or numbers.get("multiprocessorcount", 0),
        work_items=numbers.get("maxthreadspermultiprocessor", 0),
        local_memory=numbers.get("sharedmempermultiprocessor") or numbers.get("maxsharedmemorypermultiprocessor", 0),
    )
