"""Measures validation sets of results/hardware on this machine, and keeps the medians of their runs in data/.

python results/measure/record.py intel-cpu
python results/measure/record.py h200-cuda h200-opencl h200-contention
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from reference import PROGRAMS

import clsim
from clsim.readers.measurements import Measurements, Row, Whole, write_measurements

HERE = Path(__file__).parent


def medians(measured):
    """As one run, which is all that the error measure uses."""
    rows, wholes = defaultdict(list), defaultdict(list)
    for row in measured.rows:
        rows[row.scenario, 0, row.kernel, row.launches].append(row[4:6])
    for (scenario, _), whole in measured.whole.items():
        wholes[scenario, whole.root].append(whole.ns)
    return Measurements(
        [
            Row(*key, *(None if None in values else round(median(values)) for values in zip(*runs, strict=True)))
            for key, runs in rows.items()
        ],
        {(scenario, 0): Whole(round(median(runs)), root) for (scenario, root), runs in wholes.items()},
    )


def choice(name):
    return {"backend": "cuda" if "cuda" in name else "opencl", "on": "Intel" if "intel" in name else "NVIDIA"}


def record(name):
    scenarios = clsim.load_all(HERE.parent / "hardware" / name / "validation.yaml")
    measured = clsim.measure(scenarios, **choice(name))
    if measured.summary["failures"]:
        sys.exit(f"{name}: {measured.summary['failures']}")
    (HERE / "data").mkdir(exist_ok=True)
    write_measurements(HERE / f"data/{name}.csv", medians(measured.measurements))
    (HERE / f"data/{name}.json").write_text(json.dumps(measured.summary["hardware"]) + "\n")
    write_measurements(HERE / f"data/{name}-reference.csv", medians(PROGRAMS[name](scenarios)))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        record(name)
