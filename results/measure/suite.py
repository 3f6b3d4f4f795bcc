"""Runs `clsim measure --suite` on this machine, and keeps the results in the repository.

python results/measure/suite.py intel-cpu
python results/measure/suite.py --seed 2 h200-cuda-c h200-opencl-c

The medians of the measurements go to results/hardware/suite/NAME. The device that is fitted to them from nothing, and
its error on the unseen cases, go to data/.
"""

import argparse
import contextlib
import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path

from record import choice, medians

import clsim
from clsim.readers.measurements import read_measurements, write_measurements

RESULTS = Path(__file__).resolve().parents[1]


def record(name, runs, seed):
    kept = RESULTS / "hardware" / "suite" / name
    kept.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        summary = clsim.measure_device(f"{name}.yaml", runs=runs, seed=seed, **choice(name)).summary
        for failure in summary["failures"]:
            print(name, failure, file=sys.stderr)
        folder = Path(summary["folder"])
        for part in ("calibration", "validation"):
            (kept / f"{part}.yaml.gz").write_bytes(gzip.compress((folder / f"{part}.yaml").read_bytes(), mtime=0))
            write_measurements(kept / f"{part}.csv", medians(read_measurements(folder / f"{part}.csv")))
        shutil.copy(folder / "calibration-commands.csv", kept)
        shutil.copy(f"{name}.yaml", RESULTS / "measure" / "data" / f"suite-{name}.yaml")
    (kept / "hardware.json").write_text(json.dumps(summary["hardware"] | {"runs": runs, "seed": seed}) + "\n")
    (RESULTS / "measure" / "data" / f"suite-{name}.json").write_text(json.dumps(summary["unseen"]) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="+")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.names:
        record(name, arguments.runs, arguments.seed)
