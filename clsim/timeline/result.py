"""What `clsim.simulate` gives back."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from clsim.model.scenario import Scenario
from clsim.timeline.commands import Column, Commands
from clsim.timeline.display import Displayed
from clsim.timeline.load import request_columns, streams_of
from clsim.timeline.run import Run
from clsim.timeline.statistics import mean
from clsim.timeline.summary import summarise, worst_status
from clsim.timeline.summary_types import RunSummary


class Result(Displayed):
    """One or more runs of a scenario. Times are in ns. `commands` and `captures` are those of the first run."""

    _COMMAND = "run"

    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        runs: Sequence[Run],
        percentiles: Sequence[float] = (),
        longer: Sequence[Run] = (),
    ) -> None:
        self.scenario = scenario
        self.seed = seed
        self._runs = list(runs)
        self._percentiles = percentiles
        self._longer = longer

    def __repr__(self) -> str:
        lost = f", {self.failed_enqueues:,} FAILED ENQUEUES" if self.failed_enqueues else ""
        if self.status != "deadlock" and self._runs[0].requests and self.summary["unstable"]:
            lost += ", OVERLOADED"
        return f"<Result of {self.scenario.name!r}: {self.status} in {self.makespan_ns:,} ns{lost}>"

    @property
    def runs(self) -> list[Result]:
        """Each run by itself."""
        return [Result(self.scenario, self.seed, [run], self._percentiles) for run in self._runs]

    @property
    def status(self) -> str:
        """`complete`, `failed` or `deadlock`: the worst of the runs."""
        return worst_status(self._runs)

    @property
    def makespan_ns(self) -> float:
        """From the first QUEUED to the last COMPLETE, in true time: the mean of the runs."""
        return mean([run.makespan_ns for run in self._runs])

    @property
    def failed_enqueues(self) -> float:
        """How many device-side calls were refused, as the mean of the runs. The times leave their work out."""
        return mean([run.failed_enqueues for run in self._runs])

    @property
    def commands(self) -> Commands:
        """A column for each fact about the commands of the first run."""
        return self._runs[0].commands

    @property
    def captures(self) -> Column:
        """As the capture buffer would hold them: a row of END - START and COMPLETE - START, in command order."""
        return np.array([capture["value"] for capture in self.summary["captures"]], dtype=np.uint64).reshape(-1, 2)

    @functools.cached_property
    def summary(self) -> RunSummary:
        """What `clsim run --json` prints."""
        return summarise(self.scenario, self.seed, self._runs, self._percentiles, self._longer)

    @property
    def requests(self) -> dict[str, Column]:
        """A column for each name, with a row for each request of the first run, as `clsim run --requests` has."""
        return request_columns(streams_of(self.scenario, [run.requests for run in self._runs]))

    def to_pandas(self) -> Any:
        """`commands` as a DataFrame."""
        return self.commands.to_pandas()


def records(result: Result) -> list[Run]:
    """The runs as clsim's own studies and reports read them. They are no part of the public interface."""
    return result._runs


def longer_records(result: Result) -> Sequence[Run]:
    """The lengthened runs that gave the figures of `arrivals`. Empty if the runs were not lengthened."""
    return result._longer
