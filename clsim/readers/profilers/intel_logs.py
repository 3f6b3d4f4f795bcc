"""Text logs of the OpenCL Intercept Layer, and of cl_tracer, onetrace and unitrace."""

from __future__ import annotations

import sys

from clsim.readers import stamps
from clsim.readers.collector import Collector
from clsim.readers.profilers.intel_names import LEVEL_ZERO, OPENCL, intel_work, interface_of
from clsim.readers.profilers.logs import STAMP, records
from clsim.readers.reported import Track

# Each pattern commits to the first opening in a line: trying every one takes quadratic time.
_ENQUEUE = rf"(.+?)(?: \(enqueue {STAMP}\))? = "
_TIMELINE = (
    rf"^(?>.*?Device Timeline for ){_ENQUEUE}"
    rf"{STAMP} ns \(queued\), \d+ ns \(submit\), {STAMP} ns \(start\), {STAMP} ns \(end\)"
)
_DURATIONS = (
    rf"^(?>.*?Device Time for ){_ENQUEUE}"
    rf"\d+ ns \(queued -> submit\), \d+ ns \(submit -> start\), {STAMP} ns \(start -> end\)"
)
_PTI = (
    r"^(?>.*?(?:<PID:(\d+)> )?(?:Device Timeline \(queue: (\w+)\):|Thread \d+ Device (\w+) :))"
    r" (.+?)(?:<[\d.]+>)? \[ns\]"
    rf"[ =]+{STAMP} \((queued|append)\) \d+ \(submit\) {STAMP} \(start\) {STAMP} \(end\)"
)


def read_intercept_timeline(text: str, collector: Collector) -> None:
    collector.format = "Intercept Layer log"
    track = Track()
    for record in records(text, "Device Timeline for ", _TIMELINE, collector):
        name, _, queued, start, end = record.groups()
        collector.add(intel_work(name), track, int(start), int(end), int(queued))


def read_intercept_durations(text: str, collector: Collector) -> None:
    """These lines have no clock, so the commands are laid end to end in the order of their enqueues."""
    collector.format = "Intercept Layer log"
    collector.has_clock = False
    found = [
        (int(record[2] or 0), intel_work(record[1]), int(record[3]))
        for record in records(text, r" ns \(queued -> submit\)", _DURATIONS, collector)
    ]
    clock = 1
    track = Track()
    for _, work, duration in sorted(found, key=lambda each: each[0]):
        if cause := stamps.pair_fault(duration, duration):
            collector.set_aside[cause] += 1
        else:
            collector.add(work, track, clock, clock + duration)
            clock += duration


def read_pti(text: str, collector: Collector) -> None:
    collector.format = "cl_tracer log" if "Device Timeline (queue" in text else "unitrace log"
    commands: dict[tuple[str, Track, str, int], tuple[int, int]] = {}
    on_level_zero = set()
    for record in records(text, r"Device Timeline \(queue|Thread \d+ Device \w+ :", _PTI, collector):
        process, queue, device, name, queued, verb, start, end = record.groups()
        # Each process of cl_tracer counts from its own start, so they cannot share a timeline.
        track = Track(process or "", queue) if queue else Track(device.removeprefix("0x"))
        # unitrace says `append` for both interfaces. It quotes only Level Zero's names, or numbers its devices from 0.
        is_level_zero = verb == "append" if queue else name.startswith('"') or len(device) < 4
        if is_level_zero or interface_of(name) == LEVEL_ZERO:
            on_level_zero.add(track)
        began = int(start)
        ended = int(end)
        launch = sys.intern(name), track, queued, 0
        # A launch that spans several tiles has a line for each, and they overlap.
        if launch in commands and began < commands[launch][1] and commands[launch][0] < ended:
            began = min(began, commands[launch][0])
            ended = max(ended, commands[launch][1])
        elif launch in commands:  # a command list that ran again
            launch = name, track, queued, len(commands)
        commands[launch] = began, ended
    for (name, track, queued, _), (began, ended) in commands.items():
        work = intel_work(name, LEVEL_ZERO if track in on_level_zero else OPENCL)
        collector.add(work, track, began, ended, int(queued))
    collector.shares_clock = collector.format == "unitrace log"
