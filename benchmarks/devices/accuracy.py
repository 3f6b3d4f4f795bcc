"""Compare the built-in devices with the validation sets, and write accuracy.md and accuracy.png in results/.

python benchmarks/devices/accuracy.py
"""

import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np

import clsim
from clsim.files.output import write_text
from clsim.readers.measurements import read_measurements
from clsim.report.blocks import Report
from clsim.report.commands.accuracy import plots
from clsim.report.commands.validate import groups_of
from clsim.report.picture import write_picture
from clsim.studies.comparing.matching import COMPLETE, END, error

RESULTS = Path(__file__).resolve().parents[2] / "results"
SETS = {
    "h200-cuda": "launch trees; CUDA stands in for device-side enqueue",
    "h200-opencl": "fixed-time kernels on 1 to 8 host queues",
    "h200-contention": "kernels that compete for arithmetic and bandwidth",
    "intel-cpu": "launch trees; OpenCL device-side enqueue",
}
PAGE = """\
# Accuracy

Written by `python benchmarks/devices/accuracy.py`. [docs/accuracy.md](../docs/accuracy.md) explains the error
measure, and [hardware/README.md](hardware/README.md) how the data was taken.

## Validation sets

Random workloads that no number was fitted on. They did guide the choice of mechanisms, so these errors are a little
optimistic.

{validation}

![Predicted against measured times, and the distribution of errors, for each set](accuracy.png)

## For comparison

Median and mean error of all values. "Measuring again" takes a second measurement of the validation set as the
prediction. "Through `clsim measure`" is the built-in device against a third measurement, by that command. "No
latencies" keeps only a device's capacities and rates. "Calibration set" is the built-in device on all
calibration scenarios, many of which last only microseconds. A mean far above the median comes from a race between
queues that went the other way.

{comparison}

## Carve-outs

On the {carve_outs[count]} values of `hardware/h200-cuda/carve-outs.yaml`, from which the rule was derived, the mean
error is {carve_outs[mean]:.1%} with `per_compute_unit.carve_outs` and {without[mean]:.1%} without.
"""


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def score(name, part, measured=None, **options):
    folder = RESULTS / "hardware" / name
    return clsim.validate(folder / f"{part}.yaml", folder / f"{measured or part}.csv", **options).summary


def without_latencies(name):
    settings = clsim.load_device(name).settings().items()
    kept = (
        "compute_units",
        "per_compute_unit.work_",
        "per_compute_unit.local_memory",
        "rates.flops_per",
        "rates.bytes_per",
    )
    return clsim.load_device({}).changed({key: value for key, value in settings if key.startswith(kept)})


def measuring_again(name, summary):
    runs = defaultdict(list)
    for row in read_measurements(RESULTS / "hardware" / name / "validation-again.csv").rows:
        for column in (END, COMPLETE):
            runs[row.scenario, row.kernel, column].append(getattr(row, column))
    errors = [
        abs(error(statistics.median(runs[value["scenario"], value["kernel"], value["value"]]), value["measured_ns"]))
        for value in summary["values"]
    ]
    return {"median": np.median(errors), "mean": np.mean(errors)}


def main():
    summaries = {name: score(name, "validation") for name in SETS}
    validation, comparison = [], []
    for name, summary in summaries.items():
        (device,), values = summary["devices"], summary["all_values"]
        shares = [*(values[key] for key in ("median", "mean", "p90", "worst")), summary["whole"]["mean"]]
        counts = len(summary["scenarios"]), values["count"]
        validation.append([name, f"`{device}`", SETS[name], *counts, *(f"{share:.2%}" for share in shares)])
        others = (
            values,
            measuring_again(name, summary),
            score(name, "validation", "validation-measure")["all_values"],
            score(name, "validation", device=without_latencies(device))["all_values"],
            score(name, "calibration")["all_values"],
        )
        comparison.append([name, *(f"{each['median']:.1%}, {each['mean']:.1%}" for each in others)])
    columns = ["Set", "Device", "What runs", "Scenarios", "Values", "Median", "Mean", "p90", "Worst", "Whole: mean"]
    page = PAGE.format(
        validation=table(columns, validation),
        comparison=table(
            ["Set", "clsim", "Measuring again", "Through `clsim measure`", "No latencies", "Calibration set"],
            comparison,
        ),
        carve_outs=score("h200-cuda", "carve-outs")["all_values"],
        without=score("h200-cuda", "carve-outs", set={"device.per_compute_unit.carve_outs": None})["all_values"],
    )
    write_text(RESULTS / "accuracy.md", page)
    charts = [plot._replace(title=name) for name, summary in summaries.items() for plot in plots(groups_of(summary))]
    write_picture(RESULTS / "accuracy.png", Report("validate", "Predicted against measured", charts))


if __name__ == "__main__":
    main()
