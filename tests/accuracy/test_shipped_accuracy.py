"""The built-in devices against real hardware, on cases that they were not fitted to."""

from pathlib import Path

import pytest

import clsim

HARDWARE = Path(__file__).parents[2] / "results" / "hardware"
#: The project's targets: the median and 90th percentile of all values, and the mean of the whole.
TARGETS = {
    "h200-cuda": (0.01, 0.07, 0.025),
    "h200-opencl": (0.01, 0.07, 0.02),
    "h200-contention": (0.04, 0.25, 0.045),
    "intel-cpu": (0.025, 0.2, 0.02),
}


def published(name):
    lines = (HARDWARE.parent / "accuracy.md").read_text().splitlines()
    cells = next(line for line in lines if line.startswith(f"| {name} |")).split("|")
    median, _, p90, _, whole = (float(cell.strip(" %")) / 100 for cell in cells if cell.strip().endswith("%"))
    return median, p90, whole


@pytest.mark.parametrize("name", TARGETS)
def test_accuracy_meets_the_target_and_the_published_figures(name):
    summary = clsim.validate(
        HARDWARE / name / "validation.yaml", HARDWARE / name / "validation.csv", max_error=1
    ).summary
    assert summary["faults"] == []
    assert not any(summary["unmatched"].values())
    reached = summary["all_values"]["median"], summary["all_values"]["p90"], summary["whole"]["mean"]
    for error, target, claimed in zip(reached, TARGETS[name], published(name), strict=True):
        assert error <= target
        assert error <= 1.1 * claimed, "accuracy has fallen below that of results/accuracy.md"
