"""Importing profilers' timelines: one or more runs of a program, on one or more devices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place
from clsim.files.yaml_text import duration
from clsim.infer import medians, selection
from clsim.infer.bodies import Bodies
from clsim.infer.check import checked
from clsim.infer.counted import with_counted_sizes, with_counted_work
from clsim.infer.notes import about_delays
from clsim.infer.plan import Plan, make_plan
from clsim.infer.scenario_files import ScenarioFiles
from clsim.infer.scenario_text import scenario_files
from clsim.model.catalog import load_device
from clsim.model.device import Device
from clsim.readers.recording.calls import Run
from clsim.trace.trace import Trace


class Choices(NamedTuple):
    """What the user asked of an import. `import_trace` describes each."""

    device: Device | None = None
    window: str | None = None
    range: str | None = None
    repeat: int | None = None
    guess: bool = True


def import_timelines(
    traces: Sequence[Trace], output: Path, choices: Choices, counted: Sequence[Run] = ()
) -> tuple[ScenarioFiles, list[Trace]]:
    """The scenarios to write at `output`, and the part of each trace that they stand for.

    Traces with the same `scenario` are runs of one program. The work in the `counted` recordings takes the place
    of the measured times, and is corrected to their medians.
    """
    runs: dict[str, list[Plan]] = {}
    for trace in traces:
        if plan := _chosen_part(with_counted_sizes(trace, counted) if counted else trace, choices):
            runs.setdefault(trace.scenario, []).append(plan)
    if not runs:
        raise _nothing_chosen(traces[0], choices)
    documents = [_scenario(plans, output, choices, counted) for plans in runs.values()]
    files = ScenarioFiles(
        "---\n".join(document.text for document in documents),
        {path: table for document in documents for path, table in document.tables.items()},
        list(dict.fromkeys(note for document in documents for note in document.notes)),
    )
    return files, [replace(_traced_part(plan), run=run) for plans in runs.values() for run, plan in enumerate(plans)]


def _chosen_part(trace: Trace, choices: Choices) -> Plan | None:
    plan = make_plan(trace, [choices.device or load_device({})] * len(trace.devices), choices.guess)
    if choices.window is not None:
        return selection.in_window(plan, choices.window)
    if choices.range is not None:
        return selection.in_range(plan, choices.range)
    if marked := selection.marked_ranges(trace):
        plan.notes.append(f"The whole trace is imported. --range picks one of the ranges that it marks: {marked}.")
    return plan


def _scenario(plans: list[Plan], output: Path, choices: Choices, counted: Sequence[Run]) -> ScenarioFiles:
    # Medians describe no single run, so it is the typical run that must replay.
    typical = medians.typical(plans)
    typical.notes.extend(about_delays(typical.trace, typical.delay, typical.calls.enqueued))
    plan = medians.merged(checked(typical, output), plans)
    if choices.repeat:
        plan = selection.repeated(plan, choices.repeat)
    plan, bodies = with_counted_work(plan, counted, output) if counted else (plan, Bodies())
    return scenario_files(plan, bodies, output)


def _traced_part(plan: Plan) -> Trace:
    trace = plan.trace
    rows = np.sort(plan.rows)
    if len(rows) == len(trace.start):
        return trace
    part = trace.subset(rows)
    return replace(part, kernels={name: trace.kernels[name] for name in part.kernels})


def _nothing_chosen(trace: Trace, choices: Choices) -> InputError:
    if choices.window is not None:
        last = duration(int(trace.start[trace.is_kernel].max()))
        hint = f"Times count from the first stamp, and the last kernel starts at {last}."
        return InputError(f"no kernel starts in the window {choices.window}", Place(trace.file), hint)
    marked = selection.marked_ranges(trace)
    hint = f"It has: {marked}." if marked else "It marks none: they come from NVTX, ROCTx or PyTorch. Use --window."
    return InputError(f"no marked range that holds a kernel matches '{choices.range}'", Place(trace.file), hint)
