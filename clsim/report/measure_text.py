"""What `clsim measure` prints."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.errors import install
from clsim.report.calibrate_text import print_calibration
from clsim.report.terminal import say, table
from clsim.report.text import counted, duration, number, percent
from clsim.timeline.summary import Summary

_MOST_ROWS = 40
_MOST_FAILURES = 10


def print_hardware(summary: Summary) -> None:
    """The real devices that can be measured, with the options that pick each."""
    if not (devices := summary["devices"]):
        say(f"No device was found. Install its driver, or on x86-64 Linux run {install('intel')}.")
        return
    header = ["--backend", "--on", "name", "platform", "driver", "compute\nunits", "device-side\nenqueue", "timer"]
    keys = ("backend", "number", "name", "platform", "driver", "compute_units")
    rows = [[*map(one.get, keys), "yes" if one["device_enqueue"] else "no", one["timer"]] for one in devices]
    table(header, rows, (0, 2, 3, 4, 6, 7), 2)


def print_measured(summary: Summary) -> None:
    """The measured times of each kernel of each scenario."""
    _print_heading(summary["hardware"])
    if not (kernels := summary["kernels"]):
        return
    say(f"Medians of {counted(summary['runs'], 'run')}, each the mean over a kernel's launches:")
    rows = [
        [
            *(entry["scenario"], entry["kernel"], number(entry["launches"])),
            *(duration(entry["end_minus_start_ns"]), duration(entry["complete_minus_start_ns"])),
        ]
        for entry in kernels[:_MOST_ROWS]
    ]
    table(["scenario", "kernel", "launches", "END-START", "COMPLETE-START"], rows, (0, 1), 2)
    if len(kernels) > _MOST_ROWS:
        say(f"  and {len(kernels) - _MOST_ROWS:,} more")


def print_suite(summary: Summary) -> None:
    """What the suite measured, and the device that was fitted to it."""
    _print_heading(summary["hardware"])
    if not summary["calibration"]:
        return
    print_calibration(summary["calibration"])
    if summary["readings"]:
        say("Read from the stamps of the sweeps:")
        table(["key", "value"], [list(reading) for reading in summary["readings"].items()])
    say("Error on the unseen cases of each part:")
    rows = [
        [
            *(part, errors["whole"]["count"] or "-", errors["all_values"]["count"]),
            *(percent(errors["all_values"][key]) for key in ("median", "p90", "spread")),
            *(percent(errors["whole"][key]) for key in ("median", "mean")),
        ]
        for part, errors in summary["unseen"].items()
    ]
    table(["part", "wholes", "values", "median", "p90", "measured\nspread", "whole\nmedian", "whole\nmean"], rows)
    say(f"The suite, its measurements and the start of the fit are in {summary['folder']}.")


def print_failures(failures: Sequence[Summary]) -> None:
    """Say on stderr which scenarios were not measured, and why."""
    for failure in failures[:_MOST_FAILURES]:
        place = f"{failure['place']}: " if failure["place"] else ""
        what = f" of '{failure['kernel']}'" if failure["kernel"] else ""
        calls = f" ({counted(failure['calls'], 'call')}{what} in one run)" if failure["calls"] else ""
        say(f"{place}'{failure['scenario']}' was NOT measured: {failure['reason']}{calls}", "bold red", stderr=True)
    if len(failures) > _MOST_FAILURES:
        say(f"And {len(failures) - _MOST_FAILURES:,} more, which --json lists.", stderr=True)
    if any(failure["reason"].startswith("the call failed") for failure in failures):
        say("  The device queue or its events may have run out: enqueue fewer at once, or ask for more.", stderr=True)


def _print_heading(hardware: Summary) -> None:
    say(f"{hardware['name']} ({hardware['platform']}, {hardware['driver']}); timer: {hardware['timer']}", "bold")
