"""Traces in Chrome's JSON format. The tools that write it agree on little more than `ph`, `ts` and `dur`."""

from __future__ import annotations

from clsim.errors import InputError
from clsim.readers.collector import Collector
from clsim.readers.profilers import kineto, rocprof
from clsim.readers.profilers.intel_json import IntelEvents
from clsim.readers.profilers.json_events import Events
from clsim.readers.profilers.logs import UNREADABLE


def read(text: str, collector: Collector) -> None:
    collector.format = "JSON file"
    events = Events(text, collector.file)
    torch = kineto.KinetoEvents(collector)
    intel = IntelEvents(collector)
    amd = rocprof.RocprofEvents(collector)
    for event in events:
        try:
            phase = event.get("ph")
            category = event.get("cat")
            if phase == "M":
                intel.add_metadata(event)
                amd.add_metadata(event)
            elif phase == "X" and category in kineto.CATEGORIES:
                torch.add(event)
            elif phase == "X" and rocprof.is_event(event):
                amd.add(event)
            elif phase == "X" and category in (None, "gpu_op", "cpu_op"):
                intel.add(event)
            elif phase == "s" and "Flow_H2D" in str(category):
                intel.add_flow(event)
        except KeyError as error:
            raise InputError(f"this event has no {error}", events.place()) from None
        except (ValueError, TypeError, AttributeError) as error:
            detail = f": {error}" if isinstance(error, ValueError) else ""
            raise InputError(f"this event has a value of the wrong kind{detail}", events.place()) from None
    intel.finish()
    amd.finish()
    torch.finish(events.properties)
    if events.was_cut:
        collector.set_aside[UNREADABLE] += 1
        collector.lacks.append("The file ends in the middle of an event, as after a crash; the rest was read.")
    elif events.was_left_open:
        collector.lacks.append("The file was never closed, as after a crash, so its last events may be missing.")
