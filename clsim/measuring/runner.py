"""What the two backends have in common: the job that they get, and what a run gives."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from clsim.measuring.hardware import Hardware
from clsim.measuring.plan import Plan, Program
from clsim.readers.measurements import Row, Whole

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
    #: QUEUED, SUBMIT, START and END of each of the host's calls, from the first QUEUED. Some may be UNWRITTEN.
    stamps: NDArray[np.int64] | None = None


class Stamped(NamedTuple):
    """One kernel or transfer that the host enqueued in one run. A stamp that the runtime does not take is None."""

    scenario: str
    run: int
    kernel: str
    kind: str
    queue: str
    direction: str
    bytes: int | None
    queued_ns: int
    submit_ns: int | None
    start_ns: int | None
    end_ns: int | None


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
    commands: list[Stamped]


class Runner(Protocol):
    source: str

    def run(self, plan: Plan, shift: int) -> Times:
        """Reads begin `shift` elements further on."""


def blank_outcomes(plan: Plan) -> NDArray[np.int64]:
    """An `Outcome` of the harness for each call."""
    outcomes = np.zeros((len(plan.origins), 4), np.int64)
    outcomes[:, 0] = UNWRITTEN
    return outcomes


def from_first_queued(stamps: NDArray[np.int64]) -> tuple[int, NDArray[np.int64]]:
    """The first QUEUED, and the stamps counted from it."""
    first = int(stamps[stamps[:, 0] != UNWRITTEN, 0].min())
    return first, np.where(stamps == UNWRITTEN, UNWRITTEN, np.maximum(stamps - first, 0))
