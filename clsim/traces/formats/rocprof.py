"""AMD's CSV files: rocprof's results, rocprofiler-compute's renamed columns and rocprofv3's kernel trace."""

from __future__ import annotations

import functools
import re

from clsim.errors import InputError, Place
from clsim.files.tables import Header, Table
from clsim.traces import stamps
from clsim.traces.formats import columns
from clsim.traces.trace import Collector, Track, Work, kernel_work

_SUFFIX = re.compile(r"( \[clone \.kd\]| \(\.kd\)|\.kd)$")


def is_header(keys: set[str]) -> bool:
    return "kernelname" in keys and not keys.isdisjoint(("beginns", "starttimestamp", "grd", "gridsize"))


def read(text: str, header: Header, collector: Collector) -> None:
    table = Table(text, header, collector.file)
    collector.format = "rocprofv3 trace" if table.find("Agent_Id") else "rocprof trace"
    start, end = table.find("BeginNs", "Start_Timestamp"), table.find("EndNs", "End_Timestamp")
    if start is None or end is None:
        place = Place(collector.file, header.line)
        raise InputError("this rocprof file lacks its timestamps", place, "Record again with --timestamp on.")
    # CompleteNs is when the host noticed the end, which is not OpenCL's COMPLETE, so it is not read.
    rows = zip(
        stamps.times(table, start, 0),
        stamps.times(table, end, 0),
        columns.integers(table, "DispatchNs"),
        map(
            functools.cache(_work),
            columns.names(table, "Kernel_Name"),
            columns.sizes(table, "Grid_Size", "grd"),
            columns.sizes(table, "Workgroup_Size", "wgr"),
            columns.integers(table, "lds", "LDS_Per_Workgroup", "LDS_Block_Size", "Group_Segment_Size"),
        ),
        map(
            functools.cache(_track),
            columns.labels(table, "Agent_Id", "GPU_ID"),
            columns.labels(table, "pid"),
            columns.labels(table, "Queue_Id"),
        ),
        strict=True,
    )
    for began, ended, dispatched, work, track in rows:
        collector.add(work, track, began, ended, dispatched or None)


def _work(name: str, items: tuple[int | None, ...], group: tuple[int | None, ...], memory: int | None) -> Work:
    name = _SUFFIX.sub("", name)
    if name.startswith("__amd_rocclr_"):  # the runtime's own copies and fills
        return Work(name, is_kernel=False)
    return kernel_work(name, items, group, memory or 0)


def _track(agent: str, process: str, queue: str) -> Track:
    return Track(agent.removeprefix("Agent "), f"{process}:{queue}" if queue else "")
