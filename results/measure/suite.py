"""Does what `clsim measure --suite` does on this machine, and keeps the results in the repository.

python results/measure/suite.py intel-cpu
python results/measure/suite.py h200-cuda h200-opencl

The medians of the measurements go to results/hardware/suite/NAME. The device that is fitted to them from nothing, and
its error on the unseen cases, go to data/.
"""

import gzip
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from record import choice, medians

from clsim.hardware.measuring.hardware import pick_hardware
from clsim.hardware.measuring.measure import RUNS, TIME_LIMIT
from clsim.hardware.measuring.new_device import CASES, fit_suite, measure_suite
from clsim.hardware.measuring.suite import Suite, parts_for
from clsim.traces.measurements import read_measurements, write_measurements

ROOT = Path(__file__).resolve().parents[2]
DATA, KEPT = Path("results/measure/data"), Path("results/hardware/suite")  # relative, as the devices record them


def quietly(line):
    pass


def hardware_of(name):
    return pick_hardware(choice(name)["backend"], choice(name)["on"])


def measure(name, runs=RUNS, seed=0):
    hardware = hardware_of(name)
    kept = KEPT / name
    kept.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        suite = Suite(hardware, parts_for(hardware), seed)
        summary = measure_suite(hardware, suite, CASES, folder, runs, TIME_LIMIT, quietly)
        for failure in summary["failures"]:
            print(name, failure, file=sys.stderr)
        for part in ("calibration", "validation"):
            (kept / f"{part}.yaml.gz").write_bytes(gzip.compress((folder / f"{part}.yaml").read_bytes(), mtime=0))
            write_measurements(kept / f"{part}.csv", medians(read_measurements(folder / f"{part}.csv")))
        shutil.copy(folder / "calibration-commands.csv", kept)
    (kept / "hardware.json").write_text(json.dumps(hardware.summary | {"runs": runs, "seed": seed}) + "\n")


def fit(name):
    summary = fit_suite(hardware_of(name), DATA / f"suite-{name}.yaml", KEPT / name, {}, None, quietly).summary
    (KEPT / name / "start.yaml").unlink()
    (DATA / f"suite-{name}.json").write_text(json.dumps(summary["unseen"]) + "\n")


if __name__ == "__main__":
    os.chdir(ROOT)
    for name in sys.argv[1:]:
        measure(name)
        fit(name)
