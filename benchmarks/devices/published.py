"""Judge the catalogue on times that others have published, and write results/architectures.md.

python benchmarks/devices/published.py TABLES [--sample 20] [--seed 0] [--keep FOLDER] [--only KERNEL ...]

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
from clsim.files.output import write_text
from clsim.timeline.seen_errors import SeenError, write_errors

#: CLBlast's names for the GPUs of its table that are in the catalogue.
TUNED = {"Adreno_730": "qualcomm-adreno-730", "Adreno_740": "qualcomm-adreno-740"}


class Point(NamedTuple):
    kernel: str
    configuration: dict
    chip: str
    measured_ms: float
    predicted_ms: float = math.nan


def read_tables(folder):
    """For each kernel, its configurations, each with its time in ms on some chips."""
    for kernel in KERNELS:
        with (folder / f"{kernel}.csv").open() as file:
            rows = list(csv.DictReader(file))
        chips = [name for name in rows[0] if "-" in name]
        yield (
            kernel,
            [
                (
                    {name: int(cell) for name, cell in row.items() if name not in chips},
                    {chip: float(row[chip]) for chip in chips if row[chip]},
                )
                for row in rows
            ],
        )
    times = defaultdict(dict)
    with (folder / "clblast_tuners.csv").open() as file:
        for row in csv.DictReader(file):
            is_plain = row["kernel"] == "Xgemm" and row["precision"] == "32" and "GEMMK=0" in row["parameters"]
            if is_plain and row["device"] in TUNED:
                times[f"{row['parameters']} size={row['m']}"][TUNED[row["device"]]] = float(row["ms"])
    pairs = ((word.split("=") for word in words.split()) for words in times)
    yield (
        "xgemm",
        [({name: int(value) for name, value in each}, ms) for each, ms in zip(pairs, times.values(), strict=True)],
    )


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
    # CUDA and HIP, through which most were measured, allow groups of 1,024 on every one of these GPUs.
    devices = [clsim.load_device(chip).changed({"max_work_group_size": 1024}) for chip in times]
    recording = counted(kernel, configuration, devices, folder)
    launch = KERNELS[kernel](configuration, with_source=False)
    scenarios = {}
    for device, (chip, measured) in zip(devices, times.items(), strict=True):
        if device.geometry not in scenarios:
            scenarios[device.geometry] = at_full_size(recording, launch, device)
        ran = clsim.simulate(scenarios[device.geometry], device=device).summary["kernels"][0]
        yield Point(kernel, configuration, chip, measured, ran["end_minus_start_ns"]["mean"] / 1e6)


def rank_correlation(points):
    ranks = [np.argsort(np.argsort([point[k] for point in points])) for k in (3, 4)]
    return np.corrcoef(*ranks)[0, 1]


def figures(points):
    ratios = np.array([point.predicted_ms / point.measured_ms for point in points])
    median, p90 = np.quantile(abs(ratios - 1), [0.5, 0.9])
    return [len(points), f"{median:.0%}", f"{p90:.0%}", f"{np.median(ratios) - 1:+.0%}"]


def grouped(points, key):
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return sorted(groups.items())


def architecture(point):
    return clsim.load_device(point.chip).architecture


def by_architecture(points):
    """Convolution is left out, for the reason that the page gives."""
    return grouped([point for point in points if point.kernel != "convolution"], architecture)


def seen(name, points):
    chips = sorted({point.chip for point in points})
    kernels = len({point.kernel for point in points})
    of = f"{len(points)} published times of {kernels} kernel{'s' if kernels > 1 else ''} on {', '.join(chips)}"
    predicted, measured = [point.predicted_ms for point in points], [point.measured_ms for point in points]
    return SeenError.from_times("counts: programs", name, chips, of, kernels, predicted, measured)


def tables(points):
    columns = ["Times", "Median", "p90", "Bias"]
    architectures = [[f"`{name}`", *figures(own)] for name, own in by_architecture(points)]
    by_chip = [
        [f"`{chip}`", kernel, *figures(own), f"{rank_correlation(own):.2f}"]
        for (chip, kernel), own in grouped(points, lambda point: (point.chip, point.kernel))
    ]
    return {
        "architectures": table(["Architecture", *columns], architectures),
        "chips": table(["Chip", "Kernel", *columns, "Rank correlation"], by_chip),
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
    parser.add_argument("--sample", type=int, default=20, help="configurations of each table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder in which recordings are kept, and found again")
    parser.add_argument("--only", nargs="+", choices=KERNELS, help="print the errors of these, and write nothing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(arguments, arguments.keep or Path(temporary))
