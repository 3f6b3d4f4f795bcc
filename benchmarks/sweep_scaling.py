"""How much faster a sweep of 1,000 small points is on two cores than on one. It needs Linux, to choose the cores.

python benchmarks/sweep_scaling.py [LEVELS]

A point is the Sierpinski carpet with 2 levels of children, which is 73 kernels. With 1 level it is 9, and with 3, 585.
The smaller the points, the more the start-up of the process counts, which no second core shortens.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

from processes import Timing, clsim, compile_clsim

SCENARIO = Path(__file__).parent.parent / "scenarios" / "sierpinski.yaml"
AXES = ("--vary=device.compute_units=1..40", "--vary=device.latency.enqueue=100ns..2500ns:100ns")


def sweep(cores: int, levels: int = 2) -> Timing:
    """The whole process, confined to this many cores. Its output is the CSV."""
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


if __name__ == "__main__":
    compile_clsim()
    one, two = (sweep(cores, *map(int, sys.argv[1:])) for cores in (1, 2))
    if one.output != two.output:
        sys.exit("The results differ.")
    print(f"one core {one.seconds:.2f} s, two cores {two.seconds:.2f} s: {one.seconds / two.seconds:.2f} times as fast")
