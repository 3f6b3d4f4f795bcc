"""A program's growth as the kernels and the host's steps of a scenario, with formulas in the problem's size."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.counts.kernels import work_keys
from clsim.infer.launch_table import rounded
from clsim.infer.scenario_files import table_path
from clsim.infer.sizes.growth import AXES, Growth
from clsim.infer.sizes.laws import ONE
from clsim.infer.sizes.series import PARTS, Series, in_parts
from clsim.infer.sizes.structure import Step, walk
from clsim.infer.writer.call_steps import CallSteps
from clsim.infer.writer.columns import Rounds
from clsim.model import counted_work
from clsim.model.dump import Commented, duration
from clsim.trace.calls import Kind
from clsim.trace.forest import Floats

#: Work-groups are kept apart if some part of a launch has this many times the mean work.
_UNEVEN = 1.1


class _Names:
    """The names of the loops around one step. Profiles are added to `columns`, under `key`."""

    def __init__(self, size: str, loops: list[int], columns: dict[str, Floats], key: str) -> None:
        self.size = size
        self._loops = loops
        self._columns = columns
        self._key = key

    def round(self, level: int) -> str:
        return f"round{self._loops[level]}"

    def rounds(self, level: int) -> str:
        return f"rounds{self._loops[level]}"

    def profile(self, level: int, values: Floats) -> str:
        self._columns[self._key] = values
        return f"{self._key}[part{self._loops[level]}]"


class _Events:
    """Each step whose events are awaited has a name for them, and counts them. These are `NamedEvents`."""

    def __init__(self, growth: Growth, numbers: dict[Step, int]) -> None:
        trace = growth.runs[-1].plan.trace
        calls = {step: own.value for step, own in growth.visits.items() if not step.body}
        step_of = {row: step for step, rows in calls.items() for row in rows.tolist()}
        last_rows = [rows[-1] for rows in calls.values()]
        awaited: dict[tuple[int, Step], list[int]] = {}
        for waiter, row in np.transpose(trace.wait_lists)[np.isin(trace.wait_lists.waiter, last_rows)].tolist():
            awaited.setdefault((waiter, step_of[row]), []).append(row)
        #: By the last row of each step.
        self.names = {int(calls[step][-1]): f"done{numbers[step]}" for _, step in awaited}
        self.counters: dict[Step, str] = {}
        self._lists: dict[int, list[str]] = {}
        for (waiter, step), rows in awaited.items():
            reference = f"done{numbers[step]}"
            if len(rows) == 1 and len(calls[step]) > 1:
                self.counters[step] = f"made{numbers[step]}"
                back = np.searchsorted(calls[step], waiter) - np.searchsorted(calls[step], rows[0])
                reference += f"[max(-1, {self.counters[step]} - {back})]"
            self._lists.setdefault(waiter, []).append(reference)

    def made(self, row: int) -> str | None:
        return self.names.get(row)

    def wait_list(self, rounds: Rounds) -> list[str]:
        return self._lists.get(int(rounds.rows[0]), [])


class GrowingSteps:
    """Writes a scenario at `path`. `base` has the kernels as the largest recording alone gives them."""

    def __init__(self, growth: Growth, base: Bodies, path: Path) -> None:
        self._growth = growth
        self._trace = growth.runs[-1].plan.trace
        self._loops = dict(walk(growth.steps))
        self._numbers = {step: number for number, step in enumerate(self._loops)}
        self._events = _Events(growth, self._numbers)
        self._columns: dict[str, Floats] = {}
        self._values = {step: self._expressions(step) for step in self._loops}
        self._arguments: dict[Step, Keys] = {}
        steps: dict[str, list[Step]] = {}
        for step in self._loops:
            if "working_set" in self._values[step]:
                steps.setdefault(self._trace.names[self._trace.calls["work"][self._row(step)]], []).append(step)
        merged = {name: base.kernels[name] | self._kernel(own) for name, own in steps.items()}
        kernels = {name: {key: value for key, value in keys.items() if value} for name, keys in merged.items()}

        size = growth.runs[-1].size
        params: Keys = {Commented(growth.name, "the problem's size"): int(size) if size.is_integer() else size}
        params |= dict.fromkeys(self._events.counters.values(), 0)
        lines = {keys.get("lines") for keys in kernels.values()}
        tables = {file: table for file, table in base.tables.items() if file.name in lines}
        if self._columns:
            file = table_path(path, "profiles")
            params[Commented("profiles", f"for each of {PARTS} parts of a loop or a launch, a factor")] = file.name
            params |= {name: f"column(profiles, '{name}')" for name in self._columns}
            tables[file] = {name: rounded(values) for name, values in self._columns.items()}
        launches = {command: launch for command, launch in base.launches.items() if launch[0] in kernels}
        #: The kernels, and all params.
        self.bodies = base._replace(kernels=kernels, launches=launches, params=params, tables=tables)

    def host(self, calls: CallSteps, steps: list[Step] | None = None) -> list[Any]:
        """The host's steps. `calls` writes those of the largest recording."""
        written: list[Any] = []
        for step in self._growth.steps if steps is None else steps:
            written += self._loop(step, self.host(calls, step.body)) if step.body else self._call(step, calls)
        return written

    def _row(self, step: Step) -> int:
        return int(self._growth.visits[step].value[-1])

    def _expressions(self, step: Step) -> dict[str, str]:
        loops = [self._numbers[loop] for loop in self._loops[step]]
        return {
            key: series.expression(_Names(self._growth.name, loops, self._columns, f"{key}_{self._numbers[step]}"))
            for key, series in self._growth.series[step].items()
        }

    def _loop(self, step: Step, body: list[Any]) -> list[Keys]:
        number = self._numbers[step]
        rounds = _whole(self._values[step]["rounds"], "round")
        names = {f"round{number}": "i", f"part{number}": f"(2 * i + 1) * {PARTS // 2} // rounds{number}"}
        text = str(body)
        if not (used := {name: value for name, value in names.items() if re.search(rf"\b{name}\b", text)}):
            return [{"repeat": rounds, "do": body}] if body else []
        return [{"let": {f"rounds{number}": rounds}}, {"repeat": f"rounds{number}", "do": [{"let": used}, *body]}]

    def _call(self, step: Step, calls: CallSteps) -> list[Keys]:
        values = self._values[step]
        row = self._row(step)
        host = self._growth.series[step]["host_ns"].law
        time = duration(int(host.factor)) if host.term is ONE else f"{values['host_ns']} * 1ns"
        if "bytes" in values:
            calls.columns.given["bytes", row] = _whole(values["bytes"], "ceil")
        keys = calls.step(Rounds(np.array([row]), str(row)), self._events)
        if self._trace.calls["kind"][row] == Kind.KERNEL:
            keys |= self._range(step)
        if step in self._arguments:
            keys["args"] = self._arguments[step]
        counter = self._events.counters.get(step)
        steps = [
            {"wait": f"{time} * host_scale"} if host.factor else {},
            {key: value for key, value in keys.items() if value != {}},
            {"let": {counter: f"{counter} + 1"}} if counter else {},
        ]
        return [each for each in steps if each]

    def _range(self, step: Step) -> Keys:
        """The local size is the largest that was seen. The global size stays a multiple of it."""
        works = [self._trace.works[work] for work in set(self._trace.calls["work"][self._growth.visits[step].value])]
        local = max((work.local_size for work in works), key=lambda size: np.prod(size))
        sizes = []
        for axis, group in zip(AXES, local or [1] * len(works[0].global_size), strict=False):
            items = self._values[step][f"items_{axis}"]
            # The laws' numbers are rounded, so a little beyond a whole number of groups is that number.
            exact = items.isdecimal() and not int(items) % group
            sizes.append(items if exact else f"{group} * max(1, ceil({items} / {group} - 0.05))")
        given = {"global_size": sizes} | ({"local_size": list(local)} if local else {})
        return {key: size[0] if len(size) == 1 else size for key, size in given.items()}

    def _kernel(self, steps: list[Step]) -> Keys:
        """What is the same in all of a kernel's steps stands in its body, and the rest comes as arguments."""
        values: dict[str, Any] = {}
        for step in steps:
            self._arguments[step] = {}
        for key in ("local_memory", *counted_work.COUNTS):
            if key not in self._values[steps[0]]:
                continue
            own = [self._values[step][key] for step in steps]
            if len(set(own)) == 1 and all(_is_steady(self._growth.series[step][key]) for step in steps):
                values[key] = int(own[0]) if own[0].isdecimal() else own[0]
                continue
            values[key] = key
            for step, expression in zip(steps, own, strict=True):
                self._arguments[step][key] = expression
        memory = values.pop("local_memory")
        if (shares := self._group_shares(steps)).max() > _UNEVEN:
            column = f"groups_{self._numbers[steps[0]]}"
            self._columns[column] = shares
            values["times"] = f"{column}[(2 * group_id + 1) * {PARTS // 2} // num_groups]"
        return {
            "args": list(self._arguments[steps[0]]),
            "fixed": ["global_size", "local_size"],
            "local_memory": _whole(memory, "ceil") if isinstance(memory, str) else memory,
            "body": [{"work": work_keys(values) or {"integer": 0}}],
        }

    def _group_shares(self, steps: list[Step]) -> Floats:
        """The work in each part of a launch's groups, over their mean. Launches count by their work."""
        total = np.zeros(PARTS)
        for launch in (launch for step in steps for launch in self._growth.launches(step)):
            weight = launch.groups.sum() * launch.instructions
            total += weight * (
                in_parts(launch.times, PARTS, launch.groups.astype(float)) if len(launch.groups) > 1 else 1
            )
        shares: Floats = total / total.mean()
        return shares


def _is_steady(series: Series) -> bool:
    return series.profile is None and not series.ratio


def _whole(expression: str, function: str) -> str:
    return expression if expression.isdecimal() else f"{function}({expression})"
