"""Fit the measured devices to the calibration sets, and write them to configs/.

python results/hardware/fit.py [--suite-only] [DEVICE ...]

A device's kernels are fitted first, on the four sets beside this file. What the suite shows is then added, from
suite/. With --suite-only, the first stage is taken from the device as it stands in configs/.
"""

import csv
import dataclasses
import fnmatch
import itertools
import json
import os
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import yaml

import clsim
from clsim.files.yaml_text import duration
from clsim.measuring.commands_file import read_commands
from clsim.measuring.fitting import fit_stage, fit_transfers, marked
from clsim.measuring.new_device import read_suite
from clsim.measuring.readings import Readings
from clsim.model.device import KEYS, Device
from clsim.model.device_file import write_device
from clsim.report.calibrate_text import print_calibration
from clsim.report.progress import progress_line

ROOT = Path(__file__).resolve().parents[2]
HERE = Path("results/hardware")  # relative, as the devices record it
NVIDIA = "NVIDIA 580.178.04"
# The host was faster while it ran the sweeps than while it ran the mixes, which are more like real programs.
MIXES = "cal-mix-*"
ARITHMETIC = ["rates.flops_per_compute_unit", "rates.flops_per_work_item"]
COUNTED_WORK = ("pipelines.", "stalls.", "memory.")
VARYING = [
    *(f"latency.host_{key}" for key in ("enqueue", "arrival", "order", "dependency", "wake")),
    *(f"transfers.{key}bytes_per_second" for key in ("", "pinned_")),
    *(f"command_buffers.{key}" for key in ("enqueue", "arrival", "order")),
]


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
    return named_like(device, calibration.device)


def named_like(original, fitted):
    return Device(fitted.nodes, fitted.about._replace(name=original.name, description=original.about.description))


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


class Suite:
    """One machine's measurements of the suite, and the fits that use them."""

    def __init__(self, name):
        self.cases, self.unseen, readings = read_suite(HERE / "suite" / name)
        self.read = readings.keys()
        self.host = readings.host()
        hardware = json.loads((HERE / "suite" / name / "hardware.json").read_text())
        self.driver = f"{hardware['platform']}, {hardware['driver']}"

    def fit(self, device, keys, *patterns):
        with progress_line(device.name) as progress:
            cases, unseen = self.cases.only(*patterns), self.unseen.only(*patterns)
            calibration = fit_stage(device, cases, unseen, self.driver, None, progress, fit=keys)
        return settled(device, calibration)

    def with_host(self, device, keep=()):
        """With the costs of the host and of transfers. The keys in `keep` stay as they are."""
        read = marked(device, {key: value for key, value in self.read.items() if key not in keep}, "measured")
        with progress_line(device.name) as progress:
            calibration = fit_transfers(read, self.cases, self.unseen, self.driver, None, progress)
        return settled(device, calibration) if calibration else read


def settled(before, calibration):
    """The fitted device. A number that these cases cannot determine keeps the value that was measured before."""
    print_calibration(calibration.summary)
    known = [key for key in calibration.summary["undetermined"] if before.about.sources.get(key) == "measured"]
    return named_like(before, marked(calibration.device, {key: before.settings()[key] for key in known}, "measured"))


def usual_host_times(name):
    """The host's costs on a virtual machine change from hour to hour, so these are the medians of all its sweeps."""
    files = sorted((HERE / "suite").glob(f"{name}*/calibration-commands.csv"))
    sweeps = [Readings(read_commands(file)).host() for file in files]
    return {
        key: f"{statistics.median(int(each[key].removesuffix('ns')) for each in sweeps):.0f}ns" for key in sweeps[0]
    }


def intel_cpu_runtime_with_suite(device):
    # The first machine was slower in everything that takes under a microsecond, and had few cases that show it.
    suite = Suite("intel-cpu")
    times = {"enqueue": "400ns", "setup": "400ns", "start": "200ns", "work_group": "70ns"}
    guesses = {f"latency.{key}": time for key, time in (times | {"host_start": "250ns"}).items()}
    guesses |= {
        "dispatch.steal": "2.5us",
        "enqueue_calls.hand_over": "400ns",
        "enqueue_calls.device_contention": "200ns",
    }
    device = marked(marked(device, suite.read | usual_host_times("intel-cpu"), "measured"), guesses, "assumed")
    device = suite.fit(device, ["latency.host_start", "latency.work_group"], "single-*", "empty-*")
    # The children's own few hundred nanoseconds would outvote the time of the whole tree, so only the roots count.
    rows = [row for row in suite.cases.measurements.rows if row.kernel == "level0"]
    leaf = statistics.median(
        row.end_minus_start_ns
        for row in suite.cases.measurements.rows
        if row.scenario.startswith("short-wait") and row.kernel == "level1"
    )
    device = marked(device, {"latency.start": f"{round(leaf) - device.get('latency.work_group')}ns"}, "measured")
    suite.cases = suite.cases._replace(measurements=dataclasses.replace(suite.cases.measurements, rows=rows))
    device = suite.fit(device, [key for key in guesses if device.about.sources[key] == "assumed"], "short-[!g]*")
    # Only in these do both cores enqueue for one parent all the time.
    device = suite.fit(device, ["enqueue_calls.device_contention"], "short-groups-*")
    device = fit(device, "intel-cpu", ["compute_scale"], "Intel CPU Runtime for OpenCL 2026.2")
    return device


def nvidia_h200_opencl_with_suite(device):
    suite = Suite("h200-opencl")
    durations = {row.scenario: row.end_minus_start_ns for row in suite.cases.measurements.rows}
    interval = (durations["empty-groups"] - durations["single-0us"]) / (150 * device.compute_units)
    device = marked(device, {"dispatch.group_interval": f"{interval:.2f}ns"}, "measured")
    # These were read from the many more mixes of the first stage, and its other numbers were fitted with them.
    return suite.with_host(device, keep=host_times())


def nvidia_h200_cuda_with_suite(device):
    return Suite("h200-cuda").with_host(device)


def like_h200(name):
    """The same chip with other memory. Its rules and fitted shapes are the H200's."""
    device = clsim.load_device(f"configs/{name.replace('h100', 'h200')}.yaml")
    device = device.changed(dict.fromkeys(key for key in device.settings() if key.startswith(COUNTED_WORK)))
    description = device.about.description.replace("H200", "H100 (80 GB, HBM3)")
    description += " Keys that `fitted` does not name are the H200's, which has the same chip."
    return Device(device.nodes, device.about._replace(name=name, description=description, fitted={}, variation={}))


def nvidia_h100_opencl_with_suite(device):
    suite = Suite("h100-opencl")
    device = marked(device, suite.host, "measured")
    times = ["latency.host_fetch", "latency.host_launch", "latency.work_group"]
    device = suite.fit(device, times, "single-*", "places-*", "queues-*")
    rates = [*ARITHMETIC, "rates.bytes_per_device", "rates.bytes_per_work_item"]
    return suite.with_host(suite.fit(device, rates, "rates-*"))


def nvidia_h100_cuda_with_suite(device):
    suite = Suite("h100-cuda")
    other = clsim.load_device("configs/nvidia-h100-opencl.yaml")
    rates = {key: value for key, value in other.settings().items() if key.startswith("rates.")}
    device = extended(device, rates, {key: other.about.sources[key] for key in rates}, {})
    times = ["latency.enqueue", "latency.dependency", "latency.work_group", "enqueue_calls.appended"]
    sweeps = ("trees-no_wait-*", "trees-wait_kernel-*", "single-*")
    return suite.with_host(suite.fit(marked(device, suite.host, "measured"), times, *sweeps))


def as_it_stands(name):
    """The first stage's result, taken from configs/. The rules come from start/, which may have changed."""
    if "h100" in name:
        return like_h200(name)
    device, rules = clsim.load_device(f"configs/{name}.yaml"), start(name)
    settings = {key: value for key, value in rules.settings().items() if not KEYS[key].typical}
    record = device.about.fitted
    while "suite" in record["data"] or record.get("keys") == ["compute_scale"]:
        record = record["earlier"]
    return extended(device, settings, {key: rules.about.sources[key] for key in settings}, record)


def with_variation(device):
    """Each key that the sweeps show directly, with its range over all the machines that were measured."""
    backend = device.name.rpartition("-")[2].replace("runtime", "cpu")
    files = sorted((HERE / "suite").glob(f"*-{backend}*/calibration-commands.csv"))
    machines = [Readings(read_commands(file)).keys() for file in files]
    variation = {}
    for key in (key for key in VARYING if key in device.settings()):
        values = [device.changed({key: read[key]}).get(key) for read in machines if key in read] + [device.get(key)]
        text = duration if KEYS[key].kind.name == "time" else "{:.3g}".format
        variation[key] = tuple(
            text(round(float(f"{end:.3g}"))).replace("e+", "e") for end in (min(values), max(values))
        )
    return Device(device.nodes, device.about._replace(variation=variation))


def with_counted_work(device):
    """results/programs/write_keys.py writes these keys. A fit here leaves them, and `driver`, as they are."""
    path = Path(f"configs/{device.name}.yaml")
    before = clsim.load_device(path) if path.exists() else clsim.load_device({})
    theirs = {key: value for key, value in before.settings().items() if key.startswith((*COUNTED_WORK, "driver."))}
    return extended(device, theirs, {key: before.about.sources[key] for key in theirs}, device.about.fitted)


#: The two stages of each device, in an order in which each finds the devices that it takes numbers from.
RECIPES = {
    "intel-cpu-runtime": (intel_cpu_runtime, intel_cpu_runtime_with_suite),
    "nvidia-h200-opencl": (nvidia_h200_opencl, nvidia_h200_opencl_with_suite),
    "nvidia-h200-cuda": (nvidia_h200_cuda, nvidia_h200_cuda_with_suite),
    "nvidia-h100-opencl": (None, nvidia_h100_opencl_with_suite),
    "nvidia-h100-cuda": (None, nvidia_h100_cuda_with_suite),
}

if __name__ == "__main__":
    os.chdir(ROOT)
    names = [name for name in sys.argv[1:] if name != "--suite-only"]
    if unknown := set(names) - set(RECIPES):
        sys.exit(f"There is no recipe for {', '.join(sorted(unknown))}. Choose from: {', '.join(RECIPES)}.")
    for name, (first, second) in RECIPES.items():
        if name in (names or RECIPES):
            device = second(as_it_stands(name) if "--suite-only" in sys.argv or not first else first())
            write_device(f"configs/{name}.yaml", with_variation(with_counted_work(device)), named=False)
