"""`clsim.compare`: two traces, recordings or scenarios side by side."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clsim.errors import InputError, Place
from clsim.files.text import StrPath, decode
from clsim.model.catalog import DeviceLike
from clsim.model.loading import ScenarioLike, Settings, load
from clsim.model.scenario import Scenario
from clsim.studies.comparing.changes import change, changes
from clsim.studies.comparing.matching import RANDOM_RUNS
from clsim.studies.comparing.measured_profiles import Picked, measured_profile
from clsim.studies.comparing.profiles import WHOLES, Profile, simulated_profile
from clsim.studies.simulate import simulate
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result
from clsim.timeline.summary import Summary
from clsim.version import __version__

FORMAT = 1
#: A scenario, the result of simulating one, a measured file, or several files with repeats of one program.
Compared = ScenarioLike | Result | Sequence[StrPath]

_SCENARIO_KEY = re.compile(r"""^(?:kernels|host)\s*:|"(?:enqueue_kernel|enqueue_transfer)"\s*:""", re.M | re.I)


class Comparison(Displayed):
    """What `clsim.compare` gives back. `summary` is what `--json` prints; changes in it are shares: 0.05 is 5%."""

    _COMMAND = "compare"

    def __init__(self, summary: Summary) -> None:
        self.summary = summary

    def __repr__(self) -> str:
        size = "" if self.change is None else f" {self.change:+.1%},"
        names = f"{self.summary['a']['name']!r} to {self.summary['b']['name']!r}"
        return f"<Comparison of {names}:{size} {'passed' if self.passed else 'FAILED'}>"

    @property
    def change(self) -> float | None:
        """The share by which B's whole is longer than A's: negative if B is faster, and None if A takes no time."""
        share: float | None = self.summary["whole"]["change"]
        return share

    @property
    def passed(self) -> bool:
        """Whether B completes and, if `max_slowdown` was given, stays within it and loses no work."""
        return bool(self.summary["passed"])

    def to_pandas(self) -> Any:
        """A row for each kernel, the largest change first: `summary["kernels"]`."""
        import pandas

        return pandas.DataFrame(self.summary["kernels"])


def compare(
    a: Compared,
    b: Compared,
    *,
    max_slowdown: float | None = None,
    name: str | None = None,
    window: str | None = None,
    range: str | None = None,
    device: DeviceLike | None = None,
    set: Settings | None = None,
    seed: int = 0,
    runs: int | None = None,
    jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Comparison:
    """Say what changed from `a` to `b`: the whole, and each kernel by its share of the change.

    Each is a trace, a recording, a table of means, a scenario or a `Result`. A list of files, a folder or a pattern
    such as `"before*.rec"` holds repeated runs, which show the noise best. With `max_slowdown`, such as 0.05, the
    comparison fails if the whole of `b` is longer by more than that share, or if `b` loses work.

    `name` picks one scenario of a file that holds several. `window` or `range` picks a part of each trace or recording,
    as for `import_trace`. `device`, `set`, `seed`, `runs` and `jobs` are as for `simulate`, and apply to each side
    that is a scenario. One with distributions is run 15 times by default.
    """
    if max_slowdown is not None and not max_slowdown >= 0:
        raise InputError(f"{max_slowdown} is not a share of 0 or more", Place(key="max_slowdown"))
    if (device is not None or set) and not (is_scenario(a) or is_scenario(b)):
        hint = "To ask what a change would do to a trace, make a scenario of it with clsim import."
        raise InputError("only a scenario can be changed, and neither side is one", hint=hint)
    picked = Picked(name, window, range)
    if window is not None and range is not None:
        raise InputError("a window and a range cannot both pick the part to compare", Place(key="range"), "Give one.")
    is_simulated = all(is_scenario(each) or isinstance(each, Result) for each in (a, b))
    if is_simulated and (window is not None or range is not None):
        raise InputError("a window or a range picks a part of a trace or a recording, and neither side is one")

    def profile(source: Any) -> Profile:
        if is_scenario(source):
            scenario = load(source, name=name, device=device, set=set)
            count = runs if runs is not None else RANDOM_RUNS if scenario.is_random else 1
            source = simulate(scenario, seed=seed, runs=count, jobs=jobs, progress=progress)
        return simulated_profile(source) if isinstance(source, Result) else measured_profile(files_of(source), picked)

    before = profile(a)
    after = profile(b)
    summary: Summary = {
        "format": FORMAT,
        "version": __version__,
        "a": before.about | {"runs": len(before.runs), "lost": before.lost},
        "b": after.about | {"runs": len(after.runs), "lost": after.lost},
        **changes(before, after),
        "arrivals": _latencies(before, after),
        "window": window,
        "range": range,
        "max_slowdown": max_slowdown,
    }
    faults = _faults(summary)
    summary |= {"passed": not faults, "faults": faults}
    return Comparison(summary | {"warnings": _warnings(summary, before, after)})


def is_scenario(source: object) -> bool:
    """Whether `source` is something that `load` reads. A file tells by its suffix, or else by its first lines."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Scenario | Mapping)
    if os.fspath(source).lower().removesuffix(".gz").endswith((".yaml", ".yml")):
        return True
    if not os.path.isfile(source):  # A pipe can be read only once.
        return False
    try:
        with open(source, "rb") as file:
            return bool(_SCENARIO_KEY.search(decode(file.read(2**16), Place())))
    except (OSError, InputError):
        return False


def files_of(source: StrPath | Sequence[StrPath]) -> list[str]:
    """The measured files that a name, a folder, a pattern or a list of them stands for."""
    if not isinstance(source, str | os.PathLike | Sequence):
        raise InputError(f"expected a scenario, a result or files, but found a {type(source).__name__}")
    files = []
    for path in [source] if isinstance(source, str | os.PathLike) else source:
        name = os.fspath(path)
        pattern = os.path.join(glob.escape(name), "*") if os.path.isdir(name) else name
        if pattern == name and (os.path.lexists(name) or not re.search(r"[*?\[]", name)):
            files.append(name)
        elif found := sorted(filter(os.path.isfile, glob.glob(pattern))):
            files += found
        else:
            raise InputError("this folder is empty" if pattern != name else "no file matches this", Place(name))
    if not files:
        raise InputError("there is no file to compare")
    return files


def _latencies(before: Profile, after: Profile) -> list[Summary]:
    """Under load the whole mostly tells how long requests kept arriving, and their latency tells more."""
    if not (before.simulated and after.simulated):
        return []
    later = {stream["name"]: stream["latency_ns"] for stream in after.simulated["arrivals"]}
    rows = []
    for stream in before.simulated["arrivals"]:
        for statistic in ("mean", "p50", "p99"):
            times: tuple[Any, Any] = stream["latency_ns"][statistic], later.get(stream["name"], {}).get(statistic)
            if None not in times:
                found = change(*times, None)
                rows.append({"name": stream["name"], "statistic": statistic})
                rows[-1] |= {key: found[key] for key in ("a_ns", "b_ns", "change_ns", "change")}
    return rows


def _faults(summary: Summary) -> list[str]:
    limit = summary["max_slowdown"]
    whole = summary["whole"]
    faults = []
    if summary["b"]["lost"] and (limit is not None or summary["b"].get("status", "complete") != "complete"):
        faults.append(f"B loses work: {'; '.join(summary['b']['lost'])}. Its times leave that work out.")
    if limit is not None and whole["b_ns"] > whole["a_ns"] * (1 + limit + 1e-12):
        size = "longer" if whole["change"] is None else f"{whole['change']:.2%} longer"
        doubt = " That is within the noise: more runs would tell." if whole["stands_out"] is False else ""
        faults.append(f"The whole of B is {size}, which is above the limit of {limit * 100:g}%.{doubt}")
    return faults


def _warnings(summary: Summary, before: Profile, after: Profile) -> list[str]:
    warnings = []
    for letter, profile in (("A", before), ("B", after)):
        if profile.lost and not any(fault.startswith(f"{letter} loses") for fault in summary["faults"]):
            warnings.append(f"{letter} loses work: {'; '.join(profile.lost)}. Its times leave that work out.")
    if not any(row["kind"] == "kernel" and row["state"] == "both" for row in summary["kernels"]):
        warnings.append("A and B have no kernel in common. Are they runs of the same program?")
    if summary["whole"]["measure"] == "kernel_time":
        warnings.append(
            f"The whole is {WHOLES['kernel_time']}, since A or B does not say when its launches ran. "
            "It leaves out gaps, transfers and overlap."
        )
    if summary["a"]["source"] != summary["b"]["source"]:
        warnings.append("One side is simulated and the other measured, so the change includes the error of the model.")
    if summary["arrivals"] and summary["max_slowdown"] is not None:
        warnings.append(
            "The limit holds the whole, and not the latency of requests. clsim capacity takes such targets."
        )
    warnings += [line for line in before.warnings if line in after.warnings]
    for letter, own, other in (("A", before, after), ("B", after, before)):
        warnings += [f"{letter}: {line}" for line in own.warnings if line not in other.warnings]
    return warnings
