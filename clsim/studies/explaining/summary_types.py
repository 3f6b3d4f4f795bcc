"""The fields of `clsim explain --json`. Times are true ones, in ns."""

from typing import Any, TypedDict

from clsim.timeline.summary_types import Interval, RunOutcome


class Activity(TypedDict):
    cause: str
    ns: int


class Cause(Activity):
    """`meanwhile` splits a wait by what the awaited work was doing."""

    share: float
    meanwhile: list[Activity]


class KernelTime(TypedDict):
    kernel: str
    commands: int
    ns: int


class Split(TypedDict):
    """The time of a path. The causes add up to the total, and so do the kernels."""

    total_ns: int
    causes: list[Cause]
    kernels: list[KernelTime]


class RequestsSplit(Split):
    requests: list[int]
    latency_ns: dict[str, int]


class StreamSplit(TypedDict):
    name: str
    counted: int
    slow: RequestsSplit
    typical: RequestsSplit


class CommandTimes(TypedDict):
    end_minus_start_ns: int | None
    complete_minus_start_ns: int | None


class CommandSplit(TypedDict):
    id: int
    kernel: str
    kind: str
    depth: int
    status: str
    device: str
    descendants: int
    true: CommandTimes
    reported: CommandTimes
    phases: dict[str, Split]


class Limit(TypedDict):
    key: str
    value: Any
    ns: int
    share: float


class LineCost(TypedDict):
    """A line's share of its kernel's time. `source` is its text, if the recording kept that."""

    line: int
    share: float
    source: str | None


class KernelBound(TypedDict):
    """`busy` has the share of its time for which each resource was busy, the busiest first, which `bound` names."""

    kernel: str
    running_ns: int
    bound: str
    busy: dict[str, float]
    #: The share of a warp's work-items that take part in an instruction.
    active: float
    #: The share of a busy compute unit's work-items that were its.
    occupancy: float | None
    #: Arithmetic instructions of single work-items, and those for each byte of global memory that a launch touches.
    operations_per_s: float
    operations_per_byte: float | None
    lines: list[LineCost]


class Roofline(TypedDict):
    device: str
    operations_per_s: float
    bytes_per_s: dict[str, float]


class Suspect(TypedDict):
    """A fault of the program, and the evidence for it."""

    kernel: str | None
    line: int | None
    kind: str
    reason: str


class Finding(Suspect):
    """What it would gain to mend a fault. `set` simulates the program without it."""

    gain: float
    gain_ci95: Interval
    value_ns: float | None
    #: The share of the kernel's own END-START that goes, for a fault within a kernel.
    kernel_gain: float | None
    set: dict[str, Any]


class Change(TypedDict):
    key: str
    unit: str
    before: Any
    after: Any
    set: dict[str, Any]
    value_ns: float | None
    gain: float | None
    gain_ci95: Interval
    status: str
    failed_enqueues: float


class Gains(TypedDict):
    metric: str
    value_ns: float | None
    possible: int
    tried: int
    #: The faults whose gain was not simulated.
    suspects: list[Suspect]
    changes: list[Change]
    harmful: list[Change]


class ExplanationSummary(RunOutcome, Split):
    subject: str
    streams: list[StreamSplit]
    command: CommandSplit | None
    limits: list[Limit]
    bounds: list[KernelBound]
    roofline: Roofline | None
    findings: list[Finding]
    gains: Gains | None
