"""Importing a trace of a million made-up kernels, of random size and length, on two queues that sometimes overlap."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from processes import Timing, clsim


class Launch(NamedTuple):
    number: int
    name: str
    queue: int
    groups: int
    queued: int
    start: int
    end: int


def launches(count: int) -> Iterator[Launch]:
    draw = random.Random(0).randrange
    ends, queued = [0, 0], 1_700_000_000_000_000_000
    for number in range(count):
        queue = int(number % 10 == 0)
        queued = max(queued, ends[0] * (number % 50 == 0)) + draw(2_000, 20_000)
        start = max(queued + draw(4_000, 6_000), ends[queue] + draw(1_000, 2_000))
        ends[queue] = start + draw(2_000, 20_000)
        name = f"void app::stage{draw(40)}<float>(float*, int)"
        yield Launch(number, name, queue, 1 << draw(11), queued, start, ends[queue])


def _us(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


def rocprofv3(found: Iterable[Launch]) -> Iterator[str]:
    sizes = ",".join(f'"{size}_Size_{axis}"' for size in ("Workgroup", "Grid") for axis in "XYZ")
    yield '"Kind","Agent_Id","Queue_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp",'
    yield sizes + "\n"
    for number, name, queue, groups, _, start, end in found:
        yield f'"KERNEL_DISPATCH",1,{queue},"{name}",{number},{start},{end},256,1,1,{256 * groups},1,1\n'


def intercept(found: Iterable[Launch]) -> Iterator[str]:
    yield "[\n"
    for number, name, queue, groups, _, start, end in found:
        yield (
            f'{{"ph":"X","pid":7,"tid":{queue + 1}.1,"name":"{name} GWS[ {256 * groups} ] LWS[ 256 ]",'
            f'"ts":{_us(start)},"dur":{_us(end - start)},"args":{{"id":{number}}}}},\n'
        )


def kineto(found: Iterable[Launch]) -> Iterator[str]:
    yield '{"deviceProperties": [{"id": 0, "name": "GPU", "numSms": 108}], "traceEvents": [\n'
    for number, name, queue, groups, queued, start, end in found:
        yield (
            f'{{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 7, "tid": 7,\n'
            f' "ts": {_us(queued)}, "dur": 1.5, "args": {{"correlation": {number}}}}},\n'
            f'{{"ph": "X", "cat": "kernel", "name": "{name}", "pid": 0, "tid": {queue},\n'
            f' "ts": {_us(start)}, "dur": {_us(end - start)}, "args": {{"device": 0, "stream": {queue},\n'
            f' "correlation": {number}, "shared memory": 0,\n'
            f' "grid": [{groups}, 1, 1], "block": [256, 1, 1]}}}},\n'
        )
    yield '{"ph": "i", "name": "Record Window End"}]}\n'


FORMATS = {"rocprofv3": rocprofv3, "intercept": intercept, "kineto": kineto}


def measure(format: str, kernels: int = 1_000_000) -> tuple[int, Timing]:
    """The size of the trace, and what importing it took."""
    with tempfile.TemporaryDirectory() as folder:
        trace, scenario, measured = (Path(folder, name) for name in ("trace", "app.yaml", "measured.csv"))
        with trace.open("w") as file:
            file.writelines(FORMATS[format](launches(kernels)))
        return trace.stat().st_size, clsim("import", trace, "-o", scenario, "--measured", measured)
