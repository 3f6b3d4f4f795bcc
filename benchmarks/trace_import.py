"""How long `clsim import` takes on a trace of a million kernels, and how much memory.

    python benchmarks/trace_import.py [--kernels N] [--format NAME ...] [--replay]

The traces are made up: kernels of random size and length on two queues that sometimes overlap.
"""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

MOST_SECONDS, MOST_BYTES = 60, 2 * 10**9  # for a million kernels


class Launch(NamedTuple):
    number: int
    name: str
    queue: int
    groups: int
    queued: int
    start: int
    end: int


class Result(NamedTuple):
    format: str
    kernels: int
    file_bytes: int
    seconds: float
    peak_bytes: int
    replay_seconds: float | None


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


def _clsim(*arguments: object) -> tuple[float, int]:
    """The wall time and peak memory of one whole process."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "clsim", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed:\n{errors}")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(format: str = "rocprofv3", kernels: int = 1_000_000, replay: bool = False) -> Result:
    """Import a made-up trace. With `replay`, also run the scenario, which must validate within 2%."""
    with tempfile.TemporaryDirectory() as folder:
        trace, scenario, measured = (Path(folder, name) for name in ("trace", "app.yaml", "measured.csv"))
        with trace.open("w") as file:
            file.writelines(FORMATS[format](launches(kernels)))
        seconds, peak = _clsim("import", trace, "-o", scenario, "--measured", measured)
        replayed = _clsim("validate", scenario, measured, "--max-error", "2%")[0] if replay else None
        return Result(format, kernels, trace.stat().st_size, seconds, peak, replayed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kernels", type=int, default=1_000_000)
    parser.add_argument("--format", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--replay", action="store_true", help="also validate the scenario against the trace")
    options = parser.parse_args()
    missed = False
    for name in options.format:
        result = measure(name, options.kernels, options.replay)
        replay = f", replayed in {result.replay_seconds:.1f} s" if result.replay_seconds else ""
        print(
            f"{name}: {result.kernels:,} kernels, {result.file_bytes / 1e6:.0f} MB, "
            f"imported in {result.seconds:.1f} s and {result.peak_bytes / 1e6:.0f} MB{replay}"
        )
        scale = max(options.kernels / 1_000_000, 1)
        missed |= result.seconds > MOST_SECONDS * scale or result.peak_bytes > MOST_BYTES * scale
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
