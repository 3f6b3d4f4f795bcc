"""Finding, for each kernel of a recording, one list of enqueue steps that all its work-groups can follow."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from clsim.traces.recordings.dump import HOST, Recording

Group = tuple[int, int]  # a launch and one of its work-groups


@dataclass(eq=False)
class Step:
    """An enqueue step. `calls` holds the launches that each work-group made with it."""

    kernel: str
    flags: int
    chain: bool
    waits: frozenset[Step]
    calls: dict[Group, list[int]] = field(default_factory=dict)


@dataclass
class _Run:
    """Calls of one work-group that one step can make. `waits` are positions among the group's runs."""

    launches: list[int]
    waits: frozenset[int]
    chain: bool = False


@dataclass
class Bodies:
    steps: dict[str, list[Step]]  # by enqueuing kernel
    lost_waits: int  # wait-list entries that no step expresses


def find_bodies(recording: Recording) -> Bodies:
    """Calls that launched nothing are left out."""
    parents, groups, counts = recording.parent.tolist(), recording.group.tolist(), recording.groups.tolist()
    calls: dict[Group, list[int]] = defaultdict(list)
    for launch, group in enumerate(zip(parents, groups, strict=True)):
        if group[0] != HOST and counts[launch]:
            calls[group].append(launch)

    flags, items = recording.flags.tolist(), recording.item.tolist()
    kinds = list(zip(recording.kernel, flags, strict=True))
    runs, lost = {}, 0
    for group, launches in calls.items():
        own = frozenset(launches)
        waits = {launch: own.intersection(recording.wait_lists[launch]) for launch in launches}
        lost += sum(other not in own for launch in launches for other in recording.wait_lists[launch])
        if not any(waits.values()) and len({items[launch] for launch in launches}) > 1:
            launches.sort(key=kinds.__getitem__)  # the calls of different work-items have no order
        runs[group] = _runs(launches, kinds, waits)

    steps: dict[str, list[Step]] = {name: [] for name, n in zip(recording.kernel, counts, strict=True) if n}
    # The longest patterns go first, so that the shorter ones find their steps in place.
    for group in sorted(runs, key=lambda group: -len(runs[group])):
        _fit(steps[recording.kernel[group[0]]], group, runs[group], kinds)
    return Bodies(steps, lost)


def _runs(launches: list[int], kinds: list[tuple[str, int]], waits: dict[int, frozenset[int]]) -> list[_Run]:
    waiters: dict[int, set[int]] = {launch: set() for launch in launches}
    for launch in launches:
        for other in waits[launch]:
            waiters[other].add(launch)
    runs: list[_Run] = []
    position: dict[int, int] = {}
    for launch in launches:
        run = runs[-1] if runs and kinds[runs[-1].launches[0]] == kinds[launch] else None
        last = run.launches[-1] if run else launch
        follows = waits[launch] == {last} and waiters[last] == {launch}
        if run and follows and (run.chain or len(run.launches) == 1):
            run.chain = True
        elif not run or run.chain or (waits[launch], waiters[launch]) != (waits[last], waiters[last]):
            runs.append(_Run([], frozenset(position[other] for other in waits[launch])))
        runs[-1].launches.append(launch)
        position[launch] = len(runs) - 1
    return runs


def _fit(steps: list[Step], group: Group, runs: list[_Run], kinds: list[tuple[str, int]]) -> None:
    """Give each run the next step that matches it, and insert one where there is none."""
    chosen: list[Step] = []
    first = 0
    for run in runs:
        wanted = *kinds[run.launches[0]], run.chain, frozenset(chosen[k] for k in run.waits)
        for at in range(first, len(steps)):
            if (steps[at].kernel, steps[at].flags, steps[at].chain, steps[at].waits) == wanted:
                break
        else:
            at = first
            steps.insert(at, Step(*wanted))
        steps[at].calls[group] = run.launches
        chosen.append(steps[at])
        first = at + 1
