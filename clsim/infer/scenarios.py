"""From the traces of one program to its scenarios: one, or one for each device of a profiler's trace."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place
from clsim.infer.bodies import Keys
from clsim.infer.check import checked
from clsim.infer.joined import bodies_of, with_counted_sizes
from clsim.infer.merging import merged, typical_first
from clsim.infer.notes import EQUAL_GROUPS, about_calls, about_source
from clsim.infer.parts import part_of
from clsim.infer.plan import Plan, make_plan
from clsim.infer.scenario_files import Table
from clsim.infer.writer.scenario import write_scenario
from clsim.model.device import Device
from clsim.trace.calls import Flag, Kind
from clsim.trace.selection import NothingSelectedError, find_part, marked_ranges, selected
from clsim.trace.trace import Trace


class Choices(NamedTuple):
    """What the user asked of an import. `import_trace` describes each."""

    device: Device | None = None
    set: Mapping[str, object] = {}  # keys of the device, without `device.`
    window: str | None = None
    range: str | None = None
    repeat: int | None = None
    rate: float | None = None
    guess: bool = True


class Inferred(NamedTuple):
    """A scenario before it is dumped."""

    mapping: Keys
    tables: dict[Path, Table]
    origin: str  # a sentence on where it comes from
    notes: list[str]  # what the traces could not show, and what was assumed
    parts: list[Trace]  # of each run, what the scenario stands for


def infer_scenarios(traces: Sequence[Trace], path: Path, choices: Choices) -> list[Inferred]:
    """The scenarios of a file at `path`.

    Traces with the same `scenario` are runs of one program. Counts among timed runs take the place of the measured
    times, and are corrected to their medians.
    """
    counted = [trace for trace in traces if trace.is_counted]
    timed = [trace for trace in traces if not trace.is_counted]
    _check_kinds(timed, counted)
    joined = [_counts_to_join(trace, choices) for trace in counted] if timed else []
    runs: dict[str, list[Plan]] = {}
    refusals = []
    for trace in timed or counted:
        try:
            plan = plan_of(with_counted_sizes(trace, joined) if counted else _as_measured(trace), choices)
        except NothingSelectedError as error:
            refusals.append(error)
        else:
            runs.setdefault(trace.scenario, []).append(plan)
    if not runs:
        raise refusals[0]
    return [_scenario(plans, joined, path, choices) for plans in runs.values()]


def _check_kinds(timed: Sequence[Trace], counted: Sequence[Trace]) -> None:
    if recorded := [trace for trace in timed if trace.has_all_calls != timed[0].has_all_calls]:
        hint = "Import each by itself. `clsim compare` sets the two side by side."
        raise InputError("a recording of times cannot join a profiler's timeline", Place(recorded[0].file), hint)
    if len(counted) > 1 and not timed:
        hint = "Counts need no repeats, so import one. For one program at several sizes, give --size NAME=V,V,..."
        raise InputError("several recordings of counts cannot be merged", Place(counted[1].file), hint)


def _counts_to_join(trace: Trace, choices: Choices) -> Trace:
    """The counts of the same iteration, if the range is one."""
    try:
        return selected(trace, None, choices.range)
    except NothingSelectedError:
        return trace


def _as_measured(trace: Trace) -> Trace:
    """Times alone hold for their own device only, so what another would upload is left out."""
    is_implicit = trace.calls["flags"] & Flag.IMPLICIT > 0
    return trace.subset(~is_implicit) if is_implicit.any() else trace


def plan_of(trace: Trace, choices: Choices) -> Plan:
    """The plan of the part that was chosen."""
    part = find_part(trace, choices.window, choices.range)
    plan = make_plan(trace, choices.device, choices.set, choices.guess, part)
    if part:
        return part_of(plan, part)
    if marked := marked_ranges(trace):
        return plan.noting(f"The whole trace is imported. --range picks one of the ranges that it marks: {marked}.")
    return plan


def _scenario(runs: list[Plan], counted: Sequence[Trace], path: Path, choices: Choices) -> Inferred:
    typical, *again = typical_first(runs)
    # Medians describe no single run, so it is the typical run that must replay.
    plan = merged([checked(typical), *again])
    trace = plan.trace
    # Each scenario of a file has tables of its own.
    stem = path.name.removesuffix(".yaml")
    own_path = path.with_name(f"{stem}-{trace.scenario}{path.name[len(stem) :]}") if trace.scenario else path
    bodies = bodies_of(plan, again, counted, own_path)
    written = write_scenario(plan, bodies, own_path, choices.repeat, choices.rate)

    is_timed = trace.of_kind(Kind.KERNEL) & ~np.isin(trace.calls["id"], list(bodies.launches))
    notes = [
        *written.mapping.get("measured_on", {}).get("lacks", ()),
        *plan.warnings,
        *plan.notes,
        *about_source(plan.source),
        *(note for device in plan.devices for note in device.notes),
        *([EQUAL_GROUPS] if is_timed.any() and not trace.is_counted else []),
        *about_calls(trace, plan.steps, choices.repeat or 1),
        *bodies.notes,
    ]
    files = dict.fromkeys(os.path.basename(each.file) for each in (*(run.trace for run in runs), *counted))
    devices = dict.fromkeys(f"{each.name} ({each.platform})" for each in trace.devices if each.platform)
    origin = f"Imported from {', '.join(files)}" + (
        f", recorded on {', '.join(devices)}." if devices else f" ({trace.format})."
    )
    parts = [replace(selected(run.source, choices.window, choices.range), run=n) for n, run in enumerate(runs)]
    return Inferred(*written, origin, list(dict.fromkeys(notes)), parts)
