"""Where the time of a run or of one command went, what binds, and what would gain most."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from clsim.engine.commands import UNSET
from clsim.errors import InputError, Place, suggest
from clsim.model.catalog import DeviceLike
from clsim.model.loading import ScenarioLike, Settings
from clsim.studies.explaining.gains import best_changes, metric_of
from clsim.studies.running.point_runner import Execution
from clsim.studies.simulate import simulate
from clsim.timeline.causes import Piece, totals
from clsim.timeline.commands import Commands
from clsim.timeline.critical_path import Paths
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result, records
from clsim.timeline.statistics import tidy
from clsim.timeline.summary import Summary

FORMAT = 1
#: The fields of `run --json` that an explanation repeats.
_FROM_RUN = (
    "scenario", "device", "seed", "runs", "inputs", "status", "by_status", "commands", "unfinished_commands",
    "makespan_ns", "makespan_ci95_ns", "failed_commands", "failed_enqueues", "failures", "deadlock", "warnings",
    "runs_with_failed_enqueues", "unstable", "utilisation", "fixed_time_share",
)  # fmt: skip


class Explanation(Displayed):
    """`summary` is what `clsim explain --json` prints, and `result` the simulation that it explains."""

    def __init__(self, result: Result, summary: Summary) -> None:
        self.result, self.summary = result, summary

    def __repr__(self) -> str:
        parts = ", ".join(f"{cause} {ns:,}" for cause, ns in self.causes.items())
        lost = f", {self.result.failed_enqueues:,} FAILED ENQUEUES" if self.result.failed_enqueues else ""
        return f"<Explanation of {self.summary['total_ns']:,} ns of {self.result.scenario.name!r}: {parts}{lost}>"

    @property
    def causes(self) -> dict[str, int]:
        """The ns of each cause, longest first. They add up to `summary["total_ns"]`."""
        return {part["cause"]: part["ns"] for part in self.summary["causes"]}

    def to_pandas(self) -> Any:
        """A row for each cause. It needs pandas."""
        import pandas

        return pandas.DataFrame(self.summary["causes"], columns=["cause", "ns", "share"]).set_index("cause")


def explain(
    scenario: ScenarioLike,
    *,
    command: int | str | None = None,
    device: DeviceLike | None = None,
    set: Settings | None = None,
    seed: int = 0,
    runs: int = 1,
    changes: int = 5,
    jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Explanation:
    """Split the critical path of a run by cause, or with `command` that command's time from QUEUED to COMPLETE.

    `command` is an id, or a kernel's name for its launch with the longest COMPLETE - START. Up to `changes` of the
    best changes are listed, each found by simulating it; 0 simulates none. The path is that of the first run, and
    the gains are over all `runs`. The other arguments are those of `simulate` and `sweep`.
    """
    if changes < 0:
        raise InputError(f"there cannot be {changes} changes", Place(key="changes"))
    result = simulate(scenario, device=device, set=set, seed=seed, runs=runs, detail=True, jobs=jobs, progress=progress)
    commands, paths = result.commands, Paths(records(result)[0])
    shown = _most_telling(result) if command is None else _find(command, result)
    phases = {} if shown is None else paths.of_command(shown)
    pieces = paths.of_run() if command is None else [piece for phase in phases.values() for piece in phase]
    summary = {"format": FORMAT, **{name: result.summary[name] for name in _FROM_RUN}}
    summary |= {"subject": "run" if command is None else "command", **_split(pieces, commands)}
    summary["command"] = None if shown is None else _describe(shown, commands, phases)
    summary["limits"] = _limits(pieces, result)
    summary["gains"] = None
    if changes:
        metric = metric_of(result, None if command is None else shown)
        summary["gains"] = best_changes(result, pieces, metric, changes, Execution(jobs=jobs, progress=progress))
    return Explanation(result, summary)


def _find(command: int | str, result: Result) -> int:
    commands, place = result.commands, Place(key="command")
    names, count = commands["kernel"], len(commands["id"])
    if isinstance(command, str) and len(rows := np.flatnonzero(names == command)):
        done = commands["true_complete_ns"][rows]
        start = commands["true_start_ns"][rows]
        return int(rows[np.where((done != UNSET) & (start != UNSET), done - start, -1).argmax()])
    if command in result.scenario.kernels:
        raise InputError(f"'{command}' is never launched in this run", place)
    number = str(command).removeprefix("#")
    if not number.removeprefix("-").isdecimal():
        raise InputError(f"there is no kernel '{command}'", place, suggest(command, dict.fromkeys(names.tolist())))
    if len(number) > 18 or not 0 <= int(number) < count:
        hint = f"The run has {count:,}, counted from 0. `clsim run --commands OUT.csv` lists them."
        raise InputError(f"there is no command {number}", place, hint)
    return int(number)


def _most_telling(result: Result) -> int | None:
    """Under arrivals the slowest host command, and otherwise the parent that completes longest after its END."""
    commands = result.commands
    since, rows = commands["true_queued_ns"], commands["parent"] == UNSET
    if not result.summary["arrivals"]:
        since, rows = commands["true_end_ns"], rows & np.isin(commands["id"], commands["parent"])
    times = np.where(rows, commands["true_complete_ns"] - since, 0)
    return int(times.argmax()) if times.max(initial=0) > 0 else None


def _split(pieces: Sequence[Piece], commands: Commands) -> Summary:
    """The causes add up to the total, and so do the kernels. So does `meanwhile` to its cause, where it has entries."""
    total = pieces[-1].end - pieces[0].start if pieces else 0
    pairs = totals(pieces, attrgetter("cause", "activity"))
    causes = []
    for cause, ns in totals(pieces, attrgetter("cause")).items():
        inner = {activity: time for (outer, activity), time in pairs.items() if outer == cause}
        meanwhile = [{"cause": name, "ns": time} for name, time in inner.items() if list(inner) != [cause]]
        causes.append({"cause": cause, "ns": ns, "share": tidy(ns / total), "meanwhile": meanwhile})
    kernels: dict[str, Summary] = {}
    for command, ns in totals(pieces, attrgetter("command")).items():
        name = "(host)" if command == UNSET else commands["kernel"][command]
        entry = kernels.setdefault(name, {"kernel": name, "commands": 0, "ns": 0})
        entry["commands"] += command != UNSET
        entry["ns"] += ns
    return {"total_ns": total, "causes": causes, "kernels": sorted(kernels.values(), key=lambda entry: -entry["ns"])}


def _describe(command: int, commands: Commands, phases: dict[str, list[Piece]]) -> Summary:
    row = {name: column.item(command) for name, column in commands.items()}
    family = {command}
    for child, parent in enumerate(commands["parent"][command:].tolist(), command):
        if parent in family:
            family.add(child)

    def since_start(stamp: str) -> int | None:
        time: int = row[f"true_{stamp}_ns"]
        return None if UNSET in (time, row["true_start_ns"]) else time - row["true_start_ns"]

    values = {stamp: f"{stamp}_minus_start_ns" for stamp in ("end", "complete")}
    return {
        **{name: row[name] for name in ("id", "kernel", "kind", "depth", "status")},
        "descendants": len(family) - 1,
        "true": {name: since_start(stamp) for stamp, name in values.items()},
        "reported": {name: None if row[name] == UNSET else row[name] for name in values.values()},
        "phases": {phase: _split(pieces, commands) for phase, pieces in phases.items()},
    }


def _limits(pieces: Sequence[Piece], result: Result) -> list[Summary]:
    """The time for which the path stood at each limit, longest first."""

    def limit(piece: Piece) -> str:
        if piece.activity == "sharing":
            return "rates"
        if piece.activity == "compute_unit":
            return piece.limit or "compute_units"
        return piece.limit or ("host_queue.depth" if piece.cause == "host_queue" else "")

    device, times = result.scenario.device, totals(pieces, limit)
    total = sum(times.values())
    return [
        {
            "key": f"device.{key}",
            "value": None if key == "rates" else device.get(key),
            "ns": ns,
            "share": tidy(ns / total),
        }
        for key, ns in times.items()
        if key
    ]
