"""Judge the catalogue on times that others have published, and write results/architectures.md.

python benchmarks/devices/published.py TABLES [--sample 24] [--seed 2] [--keep FOLDER] [--only KERNEL ...]

TABLES is a folder with the tables that the page describes. No number of the catalogue is fitted to them. Each
configuration of a seeded sample is counted at a small size, and its counts are scaled to the published size.
"""

import argparse
import csv
import hashlib
import json
import math
import os
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from accuracy import RESULTS, table
from published_kernels import KERNELS

import clsim
from clsim.engine.costs.work_model import KNOWN_MISSES
from clsim.files.output import write_text
from clsim.timeline.seen_errors import SeenError, write_errors

#: An Iris 5100 is a Haswell, which is older than any architecture of the catalogue. It has four subslices of ten
#: execution units, and all else is taken from Gen9.
IRIS = {
    "base": ["runtimes/intel-gen9", "architectures/intel-gen9"],
    "name": "intel-iris-5100",
    "architecture": "intel-gen9",
    "compute_units": 4,
    "max_work_group_size": 512,
    "per_compute_unit": {"work_items": 1120, "registers": 71680},
    "pipelines": {"clock": 1.2e9, "issue": 5},
    "rates": {"bytes_per_device": 25.6e9},
    "memory": {"cache_size": "512KiB"},
}
#: CLBlast's names for GPUs, and for the kernels whose times are long beside the host's time in them.
TUNED = {"Adreno_730": "qualcomm-adreno-730", "Adreno_740": "qualcomm-adreno-740", "Iris_5100": IRIS["name"]}
FAMILIES = {
    **dict.fromkeys(("xgemm", "xgemm_1", "xgemm_2"), "xgemm"),
    **dict.fromkeys(("xgemm_11", "xgemm_12"), "xgemm_k"),
}
OF_IRIS = {"XgemvFast": "xgemv", "XaxpyFast": "xaxpy"}
#: No error of these kernels was looked at before the model and the catalogue were settled.
UNSEEN = ("xgemm_k", "xgemv", "xaxpy")


class Point(NamedTuple):
    kernel: str
    configuration: dict
    chip: str
    measured_ms: float
    predicted_ms: float = math.nan
    #: Whether the answer warns that the kernel spills, and widens its range for that.
    spills: bool = False


def read_tables(folder):
    """For each kernel and table, its configurations, each with its time in ms on some chips."""
    for kernel in ("xgemm", "dedispersion", "convolution"):
        with (folder / f"{kernel}.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row.get("use_shmem") != "0"]
        chips = [name for name in rows[0] if "-" in name]
        configurations = [{name: int(cell) for name, cell in row.items() if name not in chips} for row in rows]
        times = [{chip: float(row[chip]) for chip in chips if row[chip]} for row in rows]
        yield kernel, list(zip(configurations, times, strict=True))
    tables = defaultdict(lambda: defaultdict(dict))
    with (folder / "clblast_tuners.csv").open() as file:
        for row in csv.DictReader(file):
            is_iris = row["device"] == "Iris_5100"
            kernel = FAMILIES.get(row["family"]) or (is_iris and OF_IRIS.get(row["kernel"]))
            has_run = float(row["ms"]) < 1e30  # The tuner gives the largest float for a launch that failed.
            if kernel and has_run and row["precision"] == "32" and row["device"] in TUNED:
                size = f" size={row['m']}" if row["family"] in FAMILIES else ""
                tables[kernel, is_iris][row["parameters"] + size][TUNED[row["device"]]] = float(row["ms"])
    for (kernel, _), times in tables.items():
        pairs = ((word.split("=") for word in words.split()) for words in times)
        configurations = [{name: int(value) for name, value in each} for each in pairs]
        yield kernel, list(zip(configurations, times.values(), strict=True))


def device_of(chip):
    """The chip as it was measured. AMD's were through HIP, which compiles every kernel for groups of 1,024."""
    device = clsim.load_device(IRIS if chip == IRIS["name"] else chip)
    if not chip.startswith("amd-"):
        return device
    registers = device.per_compute_unit.registers // 1024
    told = device.driver.info | {"CL_DEVICE_MAX_WORK_GROUP_SIZE": 1024}
    return device.changed({"per_compute_unit.max_registers": registers, "driver.info": told})


def counted(kernel, configuration, devices, folder):
    """The recording of one run that counts for all these devices. It is kept in `folder`."""
    text = json.dumps(configuration)
    geometries = sorted({device.geometry for device in devices})
    path = folder / f"{kernel}-{hashlib.sha256(f'{text} {geometries}'.encode()).hexdigest()[:12]}.rec"
    if not path.exists():
        command = [sys.executable, Path(__file__).with_name("published_kernels.py"), kernel, text]
        environment = os.environ | {"PYOPENCL_NO_CACHE": "1", "PYTHONWARNINGS": "ignore"}
        options = {"as_device": devices[0], "also_for": devices[1:], "environment": environment}
        if status := clsim.record(command, path, count=True, **options).status:
            path.unlink()
            raise clsim.InputError(f"counting ended with the status {status}")
    return path


def at_full_size(recording, launch, device):
    """A scenario of the published launch."""
    with tempfile.TemporaryDirectory() as folder:
        clsim.import_trace(recording, Path(folder) / "small.yaml", device=device)
        small = yaml.safe_load((Path(folder) / "small.yaml").read_text())
    (kernel,) = small["kernels"].values()
    (work,) = (step["work"] for step in kernel["body"] if "work" in step)
    work = {key: count for key, count in work.items() if not isinstance(count, str)}  # those of the mean group
    size = np.multiply(launch.real_groups, launch.local_size).tolist()
    for key, moved in zip(("unique_read_bytes", "unique_written_bytes"), launch.real_bytes, strict=True):
        work[key] = moved / math.prod(size) / launch.real_work
    work |= {"times": launch.real_work, "working_set": sum(launch.real_bytes)}
    kernel = {key: kernel[key] for key in ("registers", "local_memory") if key in kernel} | {"body": [{"work": work}]}
    step = {"enqueue_kernel": "k", "global_size": size, "local_size": list(launch.local_size)}
    return {"kernels": {"k": kernel}, "host": [step]}


def predict(kernel, configuration, times, folder):
    devices = list(map(device_of, times))
    recording = counted(kernel, configuration, devices, folder)
    launch = KERNELS[kernel](configuration, with_source=False)
    scenarios = {}
    for device, (chip, measured) in zip(devices, times.items(), strict=True):
        if device.geometry not in scenarios:
            scenarios[device.geometry] = at_full_size(recording, launch, device)
        summary = clsim.simulate(scenarios[device.geometry], device=device).summary
        predicted = summary["kernels"][0]["end_minus_start_ns"]["mean"] / 1e6
        spills = any(KNOWN_MISSES["spills"] in warning for warning in summary["warnings"])
        yield Point(kernel, configuration, chip, measured, predicted, spills)


def rank_correlation(points):
    ranks = [np.argsort(np.argsort([point[k] for point in points])) for k in (3, 4)]
    return np.corrcoef(*ranks)[0, 1]


def figures(points):
    errors = np.array([point.predicted_ms / point.measured_ms - 1 for point in points])
    median, p90 = np.quantile(abs(errors), [0.5, 0.9])
    return [len(points), f"{median:.0%}", f"{p90:.0%}", f"{np.median(errors):+.0%}"]


def grouped(points, key):
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return sorted(groups.items())


def architecture(point):
    return device_of(point.chip).architecture


def by_architecture(points):
    """The points that set each architecture's range."""
    return grouped([point for point in points if point.chip != IRIS["name"] and not point.spills], architecture)


def ratios(points):
    low, high = np.quantile([point.measured_ms / point.predicted_ms for point in points], [0.05, 0.95])
    return f"{low:.2f} to {high:.2f}"


def seen(name, points):
    chips = sorted({point.chip for point in points})
    kernels = len({point.kernel for point in points})
    of = f"{len(points)} published times of {kernels} kernel{'s' if kernels > 1 else ''} on {', '.join(chips)}"
    predicted, measured = [point.predicted_ms for point in points], [point.measured_ms for point in points]
    return SeenError.from_times("counts: programs", name, chips, of, kernels, predicted, measured)


def tables(points):
    columns = ["Times", "Median", "p90", "Bias"]
    spilling = [point for point in points if point.spills and point.chip != IRIS["name"]]
    groups = [(f"`{name}`", own) for name, own in by_architecture(points)] + [("Kernels that spill", spilling)]
    architectures = [[name, *figures(own), ratios(own)] for name, own in groups if own]
    by_chip = {"guiding": [], "unseen": []}
    for (kernel, chip), own in grouped(points, lambda point: (point.kernel, point.chip)):
        is_unseen = kernel in UNSEEN
        row = [kernel, f"`{chip}`", *figures(own), f"{rank_correlation(own):.2f}"]
        by_chip["unseen" if is_unseen else "guiding"].append(row)
    return {"architectures": table(["Architecture", *columns, "Measured / predicted"], architectures)} | {
        name: table(["Kernel", "Chip", *columns, "Rank correlation"], rows) for name, rows in by_chip.items()
    }


def main(arguments, folder):
    points, refused = [], []
    for kernel, rows in read_tables(arguments.tables):
        if arguments.only and kernel not in arguments.only:
            continue
        rows = [row for row in rows if row[1]]
        random.Random(f"{arguments.seed} {kernel}").shuffle(rows)
        for configuration, times in rows[: arguments.sample]:
            try:
                points += predict(kernel, configuration, times, folder)
            except clsim.InputError as error:
                refused.append(configuration)
                print(f"{kernel} {configuration}: {error}", file=sys.stderr)
    print(*tables(points).values(), sep="\n\n")
    if not arguments.only:
        template = Path(__file__).with_name("architectures.template").read_text("utf-8")
        page = template.format(**tables(points), sample=arguments.sample, seed=arguments.seed, refused=len(refused))
        write_text(RESULTS / "architectures.md", page)
        write_errors("published", [seen(name, own) for name, own in by_architecture(points)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--sample", type=int, default=24, help="configurations of each table")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder in which recordings are kept, and found again")
    parser.add_argument("--only", nargs="+", choices=KERNELS, help="print the errors of these, and write nothing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(arguments, arguments.keep or Path(temporary))
