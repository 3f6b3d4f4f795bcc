"""Writes README.md from the records in data/. It needs no device."""

import json
from pathlib import Path

import numpy as np

import clsim
from clsim.readers.measurements import read_measurements

HERE = Path(__file__).parent
SETS = ("intel-cpu", "h200-cuda", "h200-opencl", "h200-contention")
SUITES = ("intel-cpu-c", "h200-cuda-c", "h200-opencl-c")


def errors(summary):
    values = summary["all_values"]
    return f"{values['median']:.1%} / {values['p90']:.1%} / {summary['whole']['mean']:.1%}"


def differences(name):
    """How much longer each value is through `clsim measure` than through the program that first measured it."""
    ours, theirs = (read_measurements(HERE / f"data/{name}{suffix}.csv").rows for suffix in ("", "-reference"))
    reference = {row[:4]: row for row in theirs}
    return np.array([row[k] / reference[row[:4]][k] - 1 for row in ours for k in (4, 5) if row[k] is not None])


def described(hardware):
    return f"{hardware['name']}, {hardware['compute_units']} units; {hardware['platform']}, {hardware['driver']}"


def repeats():
    for name in SETS:
        scenarios, change = HERE.parent / "hardware" / name / "validation.yaml", differences(name)
        built_in = [clsim.validate(scenarios, HERE / f"data/{name}{end}.csv").summary for end in ("", "-reference")]
        low, middle, high = np.percentile(change, (10, 50, 90))
        hardware = described(json.loads((HERE / f"data/{name}.json").read_text()))
        yield name, hardware, *map(errors, built_in), f"{middle:+.1%} ({low:+.1%} to {high:+.1%})"


def suites():
    for name in SUITES:
        for part, unseen in json.loads((HERE / f"data/suite-{name}.json").read_text()).items():
            device = f"[{name}](data/suite-{name}.yaml)"
            yield device, part, str(unseen["whole"]["count"]), errors(unseen), f"{unseen['all_values']['spread']:.1%}"


def table(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    template = (HERE / "README.template").read_text("utf-8")
    (HERE / "README.md").write_text(template.format(repeats=table(repeats()), suites=table(suites())), "utf-8")
