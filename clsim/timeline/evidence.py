"""What the times of a run's kernels rest on, and how far off predictions of that kind have been on real programs."""

from __future__ import annotations

import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clsim.engine.costs.work_model import KNOWN_MISSES
from clsim.model.device import KEYS, Device
from clsim.model.scenario import Scenario
from clsim.model.steps import Compute, Kernel, Work
from clsim.timeline.run import Run

#: `results/programs/accuracy.py` writes this file.
SEEN_ERRORS = Path(__file__).with_name("seen_errors.json")
COUNTS = "counts"
BOTH = "counts and times"
TIMES = "times"
_IN_WORDS = {COUNTS: "counts alone", BOTH: "counts and measured times", TIMES: "measured times alone"}
_MOST_NAMED = 5
_TREES_TIMED_ON = "intel-cpu-runtime"
#: Children that so many calls of one launch enqueue can keep the memory busy while the later calls are made.
_MANY_CALLS = 100


class Evidence:
    """Whether each kernel's time rests on counts, on measured times or on both.

    `rests_on` has an entry for each such basis that some kernel has, and `warnings` name what is known to miss. A
    scenario whose times are simply stated, with no `work` step and no `measured_on`, has neither.
    """

    def __init__(self, scenario: Scenario, runs: Sequence[Run]) -> None:
        run = runs[0]
        counted = {name: totals for of_device in run.counted.values() for name, totals in of_device.items()}
        is_timed = bool(scenario.measured_on.device or scenario.measured_on.compute_units)
        launched = set(run.commands["kernel"].tolist()) if is_timed else set()
        kernels: dict[str, list[str]] = {COUNTS: [], BOTH: [], TIMES: []}
        for name, kernel in scenario.kernels.items():
            if name in counted:
                kernels[BOTH if counted[name].is_corrected else COUNTS].append(name)
            elif name in launched and _takes_time(kernel):
                kernels[TIMES].append(name)
        has_children = bool(run.commands["depth"].any())
        self.rests_on = [_entry(basis, names, scenario, has_children) for basis, names in kernels.items() if names]

        self.warnings = []
        for kind, sentence in KNOWN_MISSES.items():
            if names := [name for name, totals in counted.items() if kind in totals.known_misses]:
                self.warnings.append(f"Known to miss: {listed(names)}. {sentence}")
        if counted and (names := [name for name in _busy_callers(run) if name in counted]):
            self.warnings.append(
                f"Known to miss: {listed(names)}. Where a launch makes {_MANY_CALLS} calls or more, children that keep "
                "the memory busy slow the later calls down, and such trees have taken up to twice as long."
            )
        if counted and (unchecked := _unchecked(scenario)):
            self.warnings.append(f"No prediction from counts has been checked against hardware {unchecked}.")


def in_words(rests_on: Sequence[dict[str, Any]]) -> list[str]:
    """A line for each entry of `Evidence.rests_on`."""
    lines = []
    for entry in rests_on:
        kernels = f" for {listed(entry['kernels'])}" if len(rests_on) > 1 else ""
        line = f"This rests on {_IN_WORDS[entry['basis']]}{kernels}."
        if error := entry["error"]:
            line += (
                f" Error seen on {error['of']}: {error['median']:.1%} at the median, "
                f"{error['p90']:.1%} at the 90th percentile."
            )
        else:
            line += " The error of this kind of answer has not been measured."
        lines.append(line)
    return lines


def listed(names: Sequence[str]) -> str:
    """The first few of some kernels' names, and how many more there are."""
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


@functools.cache
def seen_errors() -> dict[str, Any]:
    """The devices that predictions were checked on, and the errors for each kind of question."""
    found: dict[str, Any] = json.loads(SEEN_ERRORS.read_text())
    return found


def _takes_time(kernel: Kernel) -> bool:
    return any(isinstance(step, Compute | Work) for step in kernel.steps)


def _name(device: Device) -> str:
    return device.name.removesuffix(", changed")


def _entry(basis: str, kernels: list[str], scenario: Scenario, has_children: bool) -> dict[str, Any]:
    if basis == COUNTS:
        question = "trees" if has_children else "programs"
    else:
        question = _question_of_times(scenario, has_children)
    return {"basis": basis, "kernels": kernels, "error": seen_errors()["errors"].get(f"{basis}: {question}")}


def _question_of_times(scenario: Scenario, has_children: bool) -> str:
    """The kind of question that a run asks of measured times, or nothing if no such answer was ever checked."""
    measured = scenario.measured_on
    name = _name(scenario.device)
    timed_on = measured.device or name
    units = scenario.device.compute_units
    timed_units = measured.compute_units or units
    if has_children:
        return "trees" if name == timed_on == _TREES_TIMED_ON and units <= timed_units else ""
    if (name, units) == (timed_on, timed_units):
        return "the same device"
    if units > timed_units or not {name, timed_on} <= set(seen_errors()["devices"]):
        return ""
    return "fewer units" if units < timed_units else "another device"


def _busy_callers(run: Run) -> list[str]:
    commands = run.commands
    calls = np.bincount(commands["parent"][commands["depth"] > 0])
    return list(dict.fromkeys(commands["kernel"][np.flatnonzero(calls >= _MANY_CALLS)].tolist()))


def _unchecked(scenario: Scenario) -> str:
    """In what way the scenario's devices lie outside those that were checked, or nothing if they do not."""
    checked = seen_errors()["devices"]
    for device in scenario.described.values():
        if _name(device) not in checked:
            return f"on '{device.name}', only on {', '.join(checked)}"
        if device.compute_units > checked[_name(device)]:
            return f"with more than {checked[_name(device)]} compute units"
        changed = [key for key, node in device.nodes.items() if not node.place.file]
        if speeds := [key for key in changed if KEYS[key].needs == "work" or key == "rates.bytes_per_device"]:
            return f"with another {listed(speeds)}"
    return ""
