"""Fit the three measured devices to the calibration sets, and write them to configs/.

python results/hardware/fit.py [DEVICE ...]
"""

import csv
import fnmatch
import itertools
import os
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import yaml

import clsim
from clsim.model.device import KEYS, Device
from clsim.report.calibrate_text import print_calibration
from clsim.report.progress import progress_line
from clsim.traces.device_file import write_device

ROOT = Path(__file__).resolve().parents[2]
HERE = Path("results/hardware")  # relative, as the devices record it
NVIDIA = "NVIDIA 580.178.04"
# The host was faster while it ran the sweeps than while it ran the mixes, which are more like real programs.
MIXES = "cal-mix-*"
ARITHMETIC = ["rates.flops_per_compute_unit", "rates.flops_per_work_item"]


def start(name):
    return clsim.load_device(HERE / "start" / f"{name}.yaml")


def numbers(device, rates):
    """The device's rates, or its other numbers. Naming them keeps the fit from adding any."""
    return [key for key in device.settings() if KEYS[key].typical and key.startswith("rates.") == rates]


def fit(device, data, keys, driver, fit_on=()):
    with progress_line(data) as progress:
        calibration = clsim.calibrate(
            HERE / data / "calibration.yaml",
            HERE / data / "calibration.csv",
            device=device,
            fit=keys,
            fit_on=fit_on,
            check=(HERE / data / "validation.yaml", HERE / data / "validation.csv"),
            driver=driver,
            progress=progress,
        )
    print_calibration(calibration.summary)
    about = calibration.device.about._replace(name=device.name, description=device.about.description)
    return Device(calibration.device.nodes, about)


def extended(device, settings, sources, record):
    """With numbers from elsewhere, their marks, and a record of where they are from."""
    changed = device.changed(settings)
    about = changed.about._replace(sources={**changed.about.sources, **sources}, fitted=record)
    return Device(changed.nodes, about)


def mixes():
    """Each run of a mix on host queues: its steps, and their stamps."""
    for folder in (HERE / "h200-opencl", HERE / "h200-contention"):
        steps = {each["name"]: each["host"] for each in yaml.safe_load_all((folder / "calibration.yaml").read_text())}
        runs = defaultdict(list)
        with (folder / "calibration.csv").open() as file:
            for row in csv.DictReader(file):
                if fnmatch.fnmatchcase(row["scenario"], MIXES):
                    stamps = {key: int(row[key]) for key in row if key.endswith("_ns")}
                    runs[row["scenario"], row["run"]].append(stamps)
        yield from ((steps[scenario], rows) for (scenario, _), rows in runs.items())


def host_times():
    """The times that QUEUED, SUBMIT and START show directly. END-START alone says little about them."""
    seen = defaultdict(list)
    for steps, rows in mixes():
        for k, (row, following) in enumerate(itertools.pairwise(rows)):
            seen["host_enqueue" if k else "host_first_enqueue"].append(following["queued_ns"] - row["queued_ns"])
        last, events = {}, {}
        for step, row in zip(steps, rows, strict=True):
            seen["host_submit"].append(row["submit_ns"] - row["queued_ns"])
            causes = [(row["submit_ns"], "host_arrival"), (last.get(step["queue"], 0), "host_order")]
            causes += [(events[name], "host_dependency") for name in step.get("wait_for", ())]
            (time, cause), (runner_up, _) = sorted(causes, reverse=True)[:2]
            if time - runner_up > 10_000 or not runner_up:  # only where one cause is clearly the last
                seen[cause].append(row["start_ns"] - time)
            last[step["queue"]] = events[step.get("event")] = row["end_ns"]
    # The costs of calls add up, so their mean counts. The others have outliers.
    times = {key: (statistics.mean if "enqueue" in key else statistics.median)(ns) for key, ns in seen.items()}
    times["host_first_enqueue"] -= times["host_enqueue"]
    return {f"latency.{key}": f"{round(ns)}ns" for key, ns in times.items()}


def intel_cpu_runtime():
    device = start("intel-cpu-runtime")
    return fit(device, "intel-cpu", numbers(device, rates=False), "Intel CPU Runtime for OpenCL 2026.2")


def nvidia_h200_opencl():
    device, times = start("nvidia-h200-opencl"), host_times()
    keys, rates = numbers(device, rates=False), numbers(device, rates=True)
    record = {"by": "results/hardware/fit.py", "data": "the stamps of both calibration sets", "fit_on": [MIXES]}
    device = extended(device, times, dict.fromkeys(times, "measured"), record | {"keys": list(times)})
    device = fit(device, "h200-opencl", keys, NVIDIA, [MIXES])
    # Only kernels that run alone tell the arithmetic rates from the latency after them.
    device = fit(device, "h200-contention", [*ARITHMETIC, "rates.flops_latency"], NVIDIA, ["cal-flops-*[0-9]x*"])
    return fit(device, "h200-contention", [key for key in rates if key not in ARITHMETIC], NVIDIA, [MIXES])


def nvidia_h200_cuda():
    device, other = start("nvidia-h200-cuda"), clsim.load_device("configs/nvidia-h200-opencl.yaml")
    rates = {key: value for key, value in other.settings().items() if key.startswith("rates.")}
    record = {"by": "the fit of nvidia-h200-opencl", "keys": numbers(other, rates=True)}
    device = extended(device, rates, {key: other.about.sources[key] for key in rates}, record)
    return fit(device, "h200-cuda", numbers(device, rates=False), f"{NVIDIA}, CUDA 13.0")


RECIPES = {
    "intel-cpu-runtime": intel_cpu_runtime,
    "nvidia-h200-opencl": nvidia_h200_opencl,
    "nvidia-h200-cuda": nvidia_h200_cuda,  # last: it takes the rates of the one before
}

if __name__ == "__main__":
    os.chdir(ROOT)
    if unknown := set(sys.argv[1:]) - set(RECIPES):
        sys.exit(f"There is no recipe for {', '.join(sorted(unknown))}. Choose from: {', '.join(RECIPES)}.")
    for name, recipe in RECIPES.items():
        if name in (sys.argv[1:] or RECIPES):
            write_device(f"configs/{name}.yaml", recipe(), named=False)
