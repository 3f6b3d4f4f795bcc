"""What `clsim measure --suite` gives for a GPU that is not in the catalogue.

python benchmarks/devices/suite.py measure --seed 2 h200-opencl-c     # on that machine
python benchmarks/devices/suite.py fit h200-opencl-c                  # anywhere

`measure` keeps the medians of the runs in results/hardware/suite/NAME. `fit` fits a device to those, starting from the
architecture alone, and keeps its errors on the unseen cases there as fitted.json.
"""

import argparse
import contextlib
import gzip
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from clsim.measuring.hardware import CUDA_FEATURES, Hardware, pick_hardware
from clsim.measuring.measure import TIME_LIMIT
from clsim.measuring.new_device import CASES, fit_suite, measure_suite
from clsim.measuring.suite import Suite, parts_for
from clsim.readers.devices.clinfo import DriverLimits
from clsim.readers.measurements import Measurements, Row, Whole, read_measurements, write_measurements

SETS = Path(__file__).resolve().parents[2] / "results" / "hardware" / "suite"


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


def measure(name, arguments):
    hardware = pick_hardware("cuda" if "cuda" in name else "opencl", "Intel" if "intel" in name else "NVIDIA")
    kept = SETS / name
    kept.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        suite = Suite(hardware, parts_for(hardware), arguments.seed)
        summary = measure_suite(hardware, suite, CASES, folder, arguments.runs, TIME_LIMIT, lambda line: None)
        for failure in summary["failures"]:
            print(name, failure, file=sys.stderr)
        for part in ("calibration", "validation"):
            (kept / f"{part}.yaml.gz").write_bytes(gzip.compress((folder / f"{part}.yaml").read_bytes(), mtime=0))
            write_measurements(kept / f"{part}.csv", medians(read_measurements(folder / f"{part}.csv")))
        shutil.copy(folder / "calibration-commands.csv", kept)
    facts = summary["hardware"] | {"runs": arguments.runs, "seed": arguments.seed}
    (kept / "hardware.json").write_text(json.dumps(facts) + "\n")


def unnamed_hardware(facts):
    """The machine that was measured, as its driver reported it, but for the name by which the catalogue knows it."""
    is_cpu, is_cuda = "Intel" in facts["platform"], facts["backend"] == "cuda"
    limits = DriverLimits("unnamed", facts["platform"], driver=facts["driver"], compute_units=facts["compute_units"])
    if is_cpu:
        limits = limits._replace(type="CPU", max_work_group_size=8192, queue_max_size=2**32 - 1)
    else:
        limits = limits._replace(type="GPU", max_work_group_size=1024, local_memory=48 * 1024, capability="sm_90")
    features = CUDA_FEATURES if is_cuda else frozenset()
    return Hardware(facts["backend"], 0, limits, facts["device_enqueue"], is_cpu, facts["timer"], 2**32, (), features)


def fit(name, arguments):
    hardware = unnamed_hardware(json.loads((SETS / name / "hardware.json").read_text()))
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        folder = Path(shutil.copytree(SETS / name, "data"))
        unseen = fit_suite(hardware, Path("fitted.yaml"), folder, {}, arguments.jobs, lambda line: None).summary[
            "unseen"
        ]
    errors = {part: {key: round(each["whole"][key], 4) for key in ("median", "p90")} for part, each in unseen.items()}
    (SETS / name / "fitted.json").write_text(json.dumps(errors) + "\n")
    print(name, errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["measure", "fit"])
    parser.add_argument("names", nargs="+")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    for name in arguments.names:
        (measure if arguments.action == "measure" else fit)(name, arguments)
