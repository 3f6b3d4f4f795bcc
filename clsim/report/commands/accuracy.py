"""Predictions against measurements, as `validate` and `calibrate` show them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from clsim.report.blocks import Cell, Left, Row, Section, Table, Text
from clsim.report.charts import COLOURS, Band, Callout, Marker, Plot, Series, axis_for
from clsim.report.text import NOTHING, duration, percent
from clsim.studies.comparing.matching import COMPLETE, END
from clsim.studies.comparing.summary_types import KernelPair, Pair

if TYPE_CHECKING:
    from clsim.report.blocks import Block

VALUES = {END: "END-START", COMPLETE: "COMPLETE-START"}
_MOST_POINTS = 1500
_MOST_NUMBERED = 3
_MOST_WORST = 12
_MARKERS: tuple[Marker, ...] = ("dot", "diamond", "ring")
_CLOSE = 0.1


class Case(NamedTuple):
    """A prediction and its measurement. The whole of a scenario has no `kernel`."""

    scenario: str
    kernel: str
    value: str
    pair: Pair

    @property
    def name(self) -> str:
        return f"{self.kernel} of {self.scenario}" if self.kernel else self.scenario

    @property
    def miss(self) -> float:
        return abs(self.pair["error"])


def cases_of(values: Sequence[KernelPair]) -> list[Case]:
    return [Case(value["scenario"], value["kernel"], VALUES[value["value"]], value) for value in values]


def worst_first(cases: Sequence[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: -case.miss)


def pair_cells(pair: Pair | None) -> list[str]:
    """The prediction, the measurement, the error and the measurement's spread."""
    if pair is None:
        return [NOTHING] * 4
    times = [duration(pair["predicted_ns"]), duration(pair["measured_ns"])]
    return [*times, percent(pair["error"], signed=True), percent(pair["spread"])]


def sections(groups: Mapping[str, Sequence[Case]]) -> list[Block]:
    """Charts with a series for each labelled group, and the worst cases by name."""
    worst = sorted(((case, label) for label, cases in groups.items() for case in cases), key=lambda own: -own[0].miss)
    if not worst:
        return []
    about = "The worst are numbered as in the table below."
    if any(len(cases) > _MOST_POINTS for cases in groups.values()):
        about += " Of the many values, the worst and an even sample are drawn."
    rows: list[Row] = [
        [
            f"{rank:,}",
            case.scenario,
            case.kernel,
            ", ".join(dict.fromkeys([case.value, label])),
            *pair_cells(case.pair),
            Cell(bars=[case.miss / (worst[0][0].miss or 1)]),
        ]
        for rank, (case, label) in enumerate(worst, 1)
    ]
    names = map(Left, ("scenario", "kernel", "value"))
    table = Table(["", *names, "predicted", "measured", "error", "measured\nspread", Left()], rows)
    return [
        Section("Predicted against measured", [Text(about), *plots(groups)]),
        Section("The worst cases", [table._replace(rows=rows[:_MOST_WORST])]),
        *([Section("More, worst first", [table], "values")] if len(rows) > _MOST_WORST else []),
    ]


def plots(groups: Mapping[str, Sequence[Case]]) -> list[Plot]:
    """The two times against each other, and how the errors are distributed."""
    ranked = {label: worst_first(cases) for label, cases in groups.items() if cases}
    every = worst_first([case for cases in ranked.values() for case in cases])
    # A wild error would squeeze all others against the edge of a linear axis.
    is_wild = every[0].miss > 1
    times = []
    errors = []
    for (label, cases), colour, marker in zip(ranked.items(), COLOURS, _MARKERS, strict=False):
        ranks = [*range(len(cases))]
        ranks = [*ranks[:_MOST_WORST], *ranks[_MOST_WORST :: len(cases) // _MOST_POINTS + 1]][::-1]
        hovers = [_hover(cases[k]) for k in ranks]
        measured, predicted = zip(*(_point(cases[k]) for k in ranks), strict=True)
        times.append(Series(label, measured, predicted, colour, "", marker, hovers=hovers))
        misses = [max(100 * cases[k].miss, 0.1 if is_wild else 0) for k in ranks]
        within = [100 - 100 * k / len(cases) for k in ranks]
        errors.append(Series(label, misses, within, colour, "steps", "small dot", hovers=hovers))
    seen = [time for case in every for time in _point(case)]
    ends = [min(seen) / 1.5, max(seen) * 1.5]
    band = Band(
        f"within {_CLOSE:.0%}", ends, [end * (1 - _CLOSE) for end in ends], [end * (1 + _CLOSE) for end in ends]
    )
    numbers = [Callout(*_point(case), str(rank)) for rank, case in enumerate(every[:_MOST_NUMBERED], 1) if case.miss]
    x, y = (axis_for(title, ends, log=True) for title in ("measured", "predicted"))
    miss_axis = axis_for("absolute error", [miss for own in errors for miss in own.x], "percent", log=is_wild)
    return [
        Plot("Times", x, y, times, band=band, callouts=numbers, half=True),
        Plot("Errors", miss_axis, axis_for("values within it", [0, 100], "percent"), errors, half=True),
    ]


def _point(case: Case) -> tuple[float, float]:
    """A logarithmic axis has no place for 0."""
    return max(case.pair["measured_ns"], 1), max(case.pair["predicted_ns"], 1)


def _hover(case: Case) -> list[str]:
    predicted, measured, error, _ = pair_cells(case.pair)
    return [case.name, case.value, f"predicted: {predicted}", f"measured: {measured}", f"error: {error}"]
