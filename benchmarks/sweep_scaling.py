"""A sweep of 1,000 small points on a given number of cores. It needs Linux, to choose them."""

from __future__ import annotations

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from processes import Timing, clsim, python

SCENARIO = Path(__file__).parent.parent / "scenarios" / "sierpinski.yaml"
AXES = ("--vary=device.compute_units=1..40", "--vary=device.latency.enqueue=100ns..2500ns:100ns")


def sweep(cores: int, levels: int) -> Timing:
    """The whole process, confined to this many cores. A point is a Sierpinski carpet, and the output the CSV."""
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < cores:
        raise RuntimeError(f"this needs {cores} cores, and has {len(allowed)}")
    os.sched_setaffinity(0, allowed[:cores])
    try:
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "sweep.csv")
            timing = clsim("sweep", SCENARIO, f"--set=params.levels={levels}", *AXES, "-o", table, "--store", folder)
            return timing._replace(output=table.read_text())
    finally:
        os.sched_setaffinity(0, allowed)


def plain_loop(processes: int) -> Timing:
    """A fixed amount of work that needs no coordination, split over this many processes."""
    program = f"table = {{}}\nfor k in range({12_000_000 // processes}): table[k % 5000] = str(k)"
    began = time.perf_counter()
    with ThreadPoolExecutor(processes) as threads:
        timings = list(threads.map(python, ["-c"] * processes, [program] * processes))
    return timings[0]._replace(seconds=time.perf_counter() - began)
