"""The rows of results/applications/predictions.csv, and the page that is made from them."""

import dataclasses
from pathlib import Path

import numpy as np

from clsim.files.output import write_csv, write_text

RESULTS = Path(__file__).parents[2] / "results" / "applications"


@dataclasses.dataclass
class Row:
    """One workload. Times are of one warm run: its wall time, and for `kernels` the sum of END−START."""

    group: str
    name: str
    measured_ns: int
    predicted_ns: int
    low_ns: int | None = None
    high_ns: int | None = None
    parts: str = ""
    measured_kernels_ns: int | None = None
    kernels_ns: int | None = None
    launches: int | None = None
    other_launches: int | None = None  # how many differ from those on the GPU, in kernel or size
    is_right: bool | None = None  # whether its result is that of the GPU

    @property
    def error(self):
        return self.predicted_ns / self.measured_ns - 1

    @property
    def kernel_error(self):
        return self.kernels_ns / self.measured_kernels_ns - 1 if self.measured_kernels_ns else None

    @property
    def holds(self):
        return self.low_ns is not None and self.low_ns <= self.measured_ns <= (self.high_ns or np.inf)

    def cells(self):
        span = "none" if self.low_ns is None else f"{ms(self.low_ns)} to {ms(self.high_ns) if self.high_ns else '∞'}"
        cells = [f"`{self.name}`", ms(self.measured_ns), ms(self.predicted_ns), f"{self.error:+.0%}"]
        cells += [span, "yes" if self.holds else "no"]
        if self.measured_kernels_ns:
            cells += [ms(self.measured_kernels_ns), ms(self.kernels_ns), f"{self.kernel_error:+.0%}"]
            cells.append(f"{self.launches - self.other_launches} of {self.launches}")
        return cells

    def __str__(self):
        wrong = " WRONG RESULT" if self.is_right is False else ""
        return f"{self.group:12}{'  '.join(self.cells())}{wrong}  {self.parts}"


def ms(ns):
    return f"{ns / 1e6:.3g}"


def lines(rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def summary(title, errors, rows=()):
    """A row of the first table. Only wall times have ranges."""
    errors = np.abs(errors)
    cells = [title, str(len(errors)), *(f"{np.percentile(errors, share):.0%}" for share in (50, 90, 100))]
    if not rows:
        return [*cells, "", ""]
    widths = [row.high_ns / row.low_ns if row.high_ns else np.inf for row in rows]
    return [*cells, f"{sum(row.holds for row in rows)} of {len(rows)}", f"{np.median(widths):.1f}"]


def write_results(rows):
    write_csv(
        RESULTS / "predictions.csv", [field.name for field in dataclasses.fields(Row)], map(dataclasses.astuple, rows)
    )
    titles = {
        "application": "Applications used in development",
        "unseen": "Applications held back",
        "counted": "Patterns of host calls, from counts",
        "timed": "The same, from a recording of times",
    }
    groups = {group: [row for row in rows if row.group == group] for group in titles}
    totals = []
    for group, own in groups.items():
        if own:
            totals.append(summary(f"{titles[group]}: wall time", [row.error for row in own], own))
        if kernels := [row.kernel_error for row in own if row.measured_kernels_ns]:
            totals.append(summary(f"{titles[group]}: kernel time", kernels))
    tables = {group: lines(row.cells() for row in own) for group, own in groups.items()}
    template = Path(__file__).with_name("README.template").read_text("utf-8")
    write_text(RESULTS / "README.md", template.format(summary=lines(totals), **tables))
