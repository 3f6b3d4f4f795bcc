"""Predict the measured programs on an H100 as if it were not in the catalogue, and write results/own-gpu.md.

python benchmarks/devices/own_gpu.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from accuracy import RESULTS, table

import clsim
from clsim.files.output import write_text
from clsim.readers.devices.clinfo import read_clinfo
from clsim.readers.devices.clinfo_device import device_from_clinfo
from clsim.readers.devices.clpeak import read_clpeak

sys.path.append(str(Path(__file__).resolve().parents[1] / "programs"))
from predictions import ALL_UNITS, COUNTS, kernel_times, summed_kernel_time

OWN = RESULTS / "hardware" / "h100-own"
PAGE = """\
# A GPU from what its owner can paste

Written by `python benchmarks/devices/own_gpu.py`. The table has the error of the summed kernel time of
[{count} real programs](programs/README.md) on an H100, predicted from counts. The first three devices were made with
the H100 hidden from the catalogue, so they know only that its architecture is Hopper, whose numbers are the H200's.

{errors}

Their inputs are in [hardware/h100-own](hardware/h100-own), and come from another H100 than the programs' times. clpeak
was stopped before its test of launch latency, which kernel times do not depend on. The suite ran with
`--cases 10 --runs 5`, and took 34 s on 16 cores. Hopper's default bandwidth is within 6% of this chip's, so clinfo
alone does better here than it will on most GPUs.
"""


def main():
    limits = read_clinfo(OWN / "clinfo.txt")[0]._replace(name="unnamed")
    devices = {
        "clinfo": device_from_clinfo(limits),
        "clinfo and clpeak": device_from_clinfo(limits, read_clpeak(OWN / "clpeak.txt")[0]),
        "`clsim measure --suite`": clsim.load_device(OWN / "suite.yaml"),
        "The built-in `nvidia-h100`": clsim.load_device("nvidia-h100"),
    }
    measured = {program: ns for (program, units), ns in kernel_times("h100").items() if units == ALL_UNITS}
    errors = {name: [] for name in devices}
    with tempfile.TemporaryDirectory() as folder:
        for program, ns in measured.items():
            scenario = Path(folder, f"{program}.yaml")
            clsim.import_trace(COUNTS / f"{program}.rec.gz", scenario)
            for name, device in devices.items():
                predicted = summed_kernel_time(scenario, device=device, set={"params.host_scale": 0})
                errors[name].append(abs(predicted / ns - 1))
    rows = [[name, *(f"{error:.1%}" for error in np.quantile(own, [0.5, 0.9]))] for name, own in errors.items()]
    page = PAGE.format(count=len(measured), errors=table(["Device from", "Median", "p90"], rows))
    write_text(RESULTS / "own-gpu.md", page)


if __name__ == "__main__":
    main()
