"""The commands that `run.py` times on recorded programs and on services. Recording them needs an OpenCL runtime."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import NamedTuple

from processes import clsim

SPEED = Path(__file__).parent / "speed"
TREE = Path(__file__).parents[1] / "examples" / "mandelbrot.py"


class Case(NamedTuple):
    """`most` is the target, in multiples of the baseline's time. `expected` must be in what the command prints."""

    work: str
    arguments: list[object]
    most: float
    expected: str


def cases(folder: Path, site: Path) -> list[Case]:
    """Record the programs into `folder`. Each import comes before the commands that take its scenario."""

    def record(name: str, device: str | None, *program: object) -> Path:
        recording = folder / f"{name}.rec"
        counted = ["--count", "--as", device] if device else []
        clsim("record", *counted, "-o", recording, "--", sys.executable, *program, site=site)
        return recording

    launches = SPEED / "launches.py"
    many = record("many", "nvidia-h200-opencl", launches, "many", 100_000)
    elimination = record("elimination", "nvidia-h200-opencl", launches, "elimination", 1024)
    counts = record("counts", "nvidia-h200-opencl", launches, "shrinking", 500)
    timeline = record("timeline", None, launches, "shrinking", 500)
    tree = folder / "tree.yaml"
    clsim("import", record("tree", "nvidia-h200-cuda", TREE), "--range", "mandelbrot", "-o", tree, site=site)

    rate = ["--vary", "params.rate=100..1000", "--largest", "--target", "arrivals.req.latency_ns.p99 < 50ms"]
    gpus = ["--vary", "devices.gpu.count=1..16", "--target", "arrivals.requests.latency_ns.p99 < 5ms"]
    of_many, of_elimination = "100,000 counted launches", "Gaussian elimination, 1,023 launches of 4,096 unlike groups"
    of_both = "A timeline joined with counts, 500 launches of different sizes"
    return [
        Case(of_many, ["import", many, "-o", folder / "many.yaml"], 0.5, "100,000"),
        Case(of_many, ["run", folder / "many.yaml"], 0.5, "100,000"),
        Case(of_many, ["explain", folder / "many.yaml"], 2, "complete"),
        Case(of_elimination, ["import", elimination, "-o", folder / "elimination.yaml"], 0.5, "1,023"),
        Case(of_elimination, ["run", folder / "elimination.yaml"], 0.5, "1,023"),
        Case("A counted tree of 945 launches", ["explain", tree], 0.5, "complete"),
        Case("`server.yaml`: the largest rate", ["capacity", SPEED / "server.yaml", *rate], 1, "params.rate"),
        Case("`service.yaml`: the fewest GPUs", ["capacity", SPEED / "service.yaml", *gpus], 3, "devices.gpu.count"),
        Case(of_both, ["import", timeline, counts, "-o", folder / "joined.yaml"], 0.5, "500"),
        Case("10 million counted groups, with priorities", ["run", SPEED / "priority_growth.yaml"], 0.5, "complete"),
    ]
