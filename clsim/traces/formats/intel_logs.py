"""Text logs of the OpenCL Intercept Layer, and of cl_tracer, onetrace and unitrace."""

from __future__ import annotations

from clsim.traces import stamps
from clsim.traces.formats.intel_names import intel_work
from clsim.traces.formats.logs import STAMP, records
from clsim.traces.trace import Collector, Track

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
    collector.format, collector.has_clock = "Intercept Layer log", False
    found = [
        (int(record[2] or 0), intel_work(record[1]), int(record[3]))
        for record in records(text, r" ns \(queued -> submit\)", _DURATIONS, collector)
    ]
    clock, track = 1, Track()
    for _, work, duration in sorted(found, key=lambda each: each[0]):
        if cause := stamps.pair_fault(duration, duration):
            collector.set_aside[cause] += 1
        else:
            collector.add(work, track, clock, clock + duration)
            clock += duration


def read_pti(text: str, collector: Collector) -> None:
    collector.format = "cl_tracer log" if "Device Timeline (queue" in text else "unitrace log"
    for record in records(text, r"Device Timeline \(queue|Thread \d+ Device \w+ :", _PTI, collector):
        process, queue, device, name, queued, verb, start, end = record.groups()
        # unitrace says `append` for both interfaces, but numbers Level Zero's devices from 0.
        is_level_zero = verb == "append" if queue else len(device) < 4
        # Each process of cl_tracer counts from its own start, so they cannot share a timeline.
        track = Track(process or "", queue) if queue else Track(device.removeprefix("0x"))
        collector.add(intel_work(name, is_level_zero), track, int(start), int(end), int(queued))
