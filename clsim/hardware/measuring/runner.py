"""What the two backends have in common: the job that they get, and what a run gives."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from clsim.hardware.measuring.hardware import Hardware
from clsim.hardware.measuring.plan import Plan, Program
from clsim.traces.measurements import Row, Whole

UNWRITTEN = -1


class Job(NamedTuple):
    hardware: Hardware
    program: Program
    #: By scenario: a plan for each run, or one for all.
    plans: dict[str, list[Plan]]
    runs: int
    #: For the compiler's files. The parent process removes it.
    folder: str


class Times(NamedTuple):
    """By the id of the call. `end` is END−START, or UNWRITTEN; `failures` has the calls that failed, and why."""

    end: NDArray[np.int64]
    complete: NDArray[np.int64]
    failures: dict[int, str]
    #: From the first QUEUED to the last COMPLETE, where the runtime stamps QUEUED.
    span: int | None


class Failure(NamedTuple):
    """Why a scenario has no measurement. The last three are set where calls of one step are the cause."""

    scenario: str
    reason: str
    kernel: str = ""
    place: str = ""
    calls: int = 0


class Report(NamedTuple):
    """All runs of one scenario. With failures, it has nothing else."""

    rows: list[Row]
    whole: dict[tuple[str, int], Whole]
    failures: list[Failure]


class Runner(Protocol):
    source: str

    def run(self, plan: Plan, shift: int) -> Times:
        """Reads begin `shift` elements further on."""


def blank_outcomes(plan: Plan) -> NDArray[np.int64]:
    """An `Outcome` of the harness for each call."""
    outcomes = np.zeros((len(plan.origins), 4), np.int64)
    outcomes[:, 0] = UNWRITTEN
    return outcomes
