"""Runs `clsim measure --suite` on this machine, and keeps the fitted device and its error on the unseen cases.

python results/measure/suite.py intel-cpu
python results/measure/suite.py h200-cuda h200-opencl
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

from record import choice

import clsim

DATA = Path(__file__).resolve().parent / "data"


def record(name):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        summary = clsim.measure_device(f"{name}.yaml", **choice(name)).summary
        if summary["failures"]:
            sys.exit(f"{name}: {summary['failures']}")
        shutil.copy(f"{name}.yaml", DATA / f"suite-{name}.yaml")
    kept = {"hardware": summary["hardware"], "unseen": summary["unseen"]}
    (DATA / f"suite-{name}.json").write_text(json.dumps(kept) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        record(name)
