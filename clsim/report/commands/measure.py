"""The answers of `clsim measure`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from clsim.errors import install
from clsim.report.blocks import Alerts, Left, Report, Section, Table, Text
from clsim.report.commands.calibrate import describe_fit
from clsim.report.text import NOTHING, counted, duration, number, percent
from clsim.timeline.summary import Summary

if TYPE_CHECKING:
    from clsim.report.blocks import Block

_MOST_ROWS = 40
_MOST_FAILURES = 10


def describe_hardware(devices: Sequence[Summary]) -> Report:
    """The real devices that can be measured, with the options that pick each."""
    if not devices:
        return Report(
            "measure", f"No device was found. Install its driver, or on x86-64 Linux run {install('intel')}.", []
        )
    names = map(Left, ("name", "platform", "driver"))
    header = [Left("--backend"), "--on", *names, "compute\nunits", Left("device-side\nenqueue"), Left("timer")]
    keys = ("backend", "number", "name", "platform", "driver", "compute_units")
    rows = [
        [*(str(one[key]) for key in keys), "yes" if one["device_enqueue"] else "no", one["timer"]] for one in devices
    ]
    return Report("measure", f"{counted(len(devices), 'device')} can be measured", [Table(header, rows, names=2)])


def describe(summary: Summary) -> Report:
    """The measured times of each kernel of each scenario."""
    rows = [
        [
            *(entry["scenario"], entry["kernel"], number(entry["launches"])),
            *(duration(entry["end_minus_start_ns"]), duration(entry["complete_minus_start_ns"])),
        ]
        for entry in summary["kernels"]
    ]
    header = [Left("scenario"), Left("kernel"), "launches", "END-START", "COMPLETE-START"]
    method = f"Medians of {counted(summary['runs'], 'run')}, each the mean over a kernel's launches."
    return _report(summary, [Table(header, rows, [method], _MOST_ROWS, names=2)])


def describe_suite(summary: Summary) -> Report:
    """What the suite measured, and the device that was fitted to it."""
    if not summary["calibration"]:
        return _report(summary, [])
    fit = describe_fit(summary["calibration"])
    blocks: list[Block] = [Text(fit.headline), *fit.blocks]
    if readings := [[key, str(value)] for key, value in summary["readings"].items()]:
        blocks.append(Section("Read from the stamps of the sweeps", [Table([Left("key"), "value"], readings)]))
    rows = [
        [
            *(part, number(errors["whole"]["count"]) if errors["whole"]["count"] else NOTHING),
            number(errors["all_values"]["count"]),
            *(percent(errors["all_values"][key]) for key in ("median", "p90", "spread")),
            *(percent(errors["whole"][key]) for key in ("median", "mean")),
        ]
        for part, errors in summary["unseen"].items()
    ]
    header = [Left("part"), "wholes", "values", "median", "p90", "measured\nspread", "whole\nmedian", "whole\nmean"]
    kept = Text(f"The suite, its measurements and the start of the fit are in {summary['folder']}.")
    return _report(summary, [*blocks, Section("Error on the unseen cases of each part", [Table(header, rows)]), kept])


def _report(summary: Summary, blocks: list[Block]) -> Report:
    hardware = summary["hardware"]
    headline = f"{hardware['name']} ({hardware['platform']}, {hardware['driver']}); timer: {hardware['timer']}"
    return Report("measure", headline, [Alerts("bad", failure_lines(summary["failures"])), *blocks])


def failure_lines(failures: Sequence[Summary]) -> list[str]:
    """Which scenarios were not measured, and why."""
    lines = []
    for failure in failures[:_MOST_FAILURES]:
        place = f"{failure['place']}: " if failure["place"] else ""
        what = f" of '{failure['kernel']}'" if failure["kernel"] else ""
        calls = f" ({counted(failure['calls'], 'call')}{what} in one run)" if failure["calls"] else ""
        lines.append(f"{place}'{failure['scenario']}' was NOT measured: {failure['reason']}{calls}")
    if len(failures) > _MOST_FAILURES:
        lines.append(f"And {len(failures) - _MOST_FAILURES:,} more, which --json lists.")
    if any(failure["reason"].startswith("the call failed") for failure in failures):
        lines.append("The device queue or its events may have run out: enqueue fewer at once, or ask for more.")
    return lines
