"""The fields of `clsim run --json`. Counts are means per run, and times are in ns."""

from typing import Any, NotRequired, TypedDict

#: `mean`, `min`, `max` and percentiles such as `p99`, each None without values. With several runs, also 95% intervals
#: such as `mean_ci95`.
Statistics = dict[str, Any]
#: A 95% interval, or None where there is none.
Interval = list[float] | None


class Inputs(TypedDict):
    """All that it takes, beside the scenario's files, to get the same answer again."""

    version: str
    scenario: str
    device: str
    seed: int
    settings: dict[str, str]
    params: dict[str, Any]
    #: The program, in a study that varies its arguments.
    command: NotRequired[Any]


class StatusSummary(TypedDict):
    """The runs that ended in one way."""

    runs: int
    first_run: int
    makespan_ns: float
    makespan_ci95_ns: Interval


class Failure(TypedDict):
    """Enqueue calls that failed in one way at one place. `limit` is the key to change, where there is one."""

    kernel: str
    caller: str
    calls: float
    first_ns: int
    code: str
    limit: str
    reason: str
    place: str


class Launches(TypedDict):
    """Some commands. The statistics are of those that completed."""

    launches: float
    never_ran: float
    stalled: float
    failed: float
    end_minus_start_ns: Statistics
    complete_minus_start_ns: Statistics
    complete_minus_queued_ns: Statistics


class LaunchesOnDevice(Launches):
    device: str


class KernelSummary(Launches):
    kernel: str
    failed_enqueues: float
    host_launches: float
    #: The host's launches, if kernels launch it too.
    from_host: Launches | None
    by_device: list[LaunchesOnDevice]


class TransferSummary(Launches):
    transfer: str


class Rates(TypedDict):
    offered_per_s: float | None
    throughput_per_s: float | None


class StreamSummary(Rates):
    """One stream of requests. All but the counts leave the warm-up out."""

    name: str
    requests: float
    measured_requests: float
    warm_up: float
    #: Those that failed or stalled, and of them those that stalled.
    unfinished: float
    stalled: float
    rejected: float
    rejected_share: float
    latency_ns: Statistics
    response_ns: Statistics
    stable: bool
    near_saturation: bool
    long_enough: bool
    needed_requests: int | None


class DeviceSummary(TypedDict):
    name: str
    device: str
    compute_units: int
    commands: float
    peaks: dict[str, int]
    capacities: dict[str, int | None]
    utilisation: dict[str, float | None]


class QueueSummary(TypedDict):
    name: str
    device: str
    priority: str
    commands: float
    start_minus_queued_ns: Statistics


class HostSummary(TypedDict):
    threads: float
    command_buffers: float
    buffered_commands: float


class Capture(TypedDict):
    command: int
    kernel: str
    line: NotRequired[int]  # of its enqueue_kernel, where that is known
    value: list[int]


class Unknown(TypedDict):
    """A part of the time for which there is no evidence. It may lie between these multiples of the prediction."""

    reason: str
    factors: list[float | None]


class EvidenceSummary(TypedDict):
    """What the makespan is made of, and how far it can be trusted."""

    #: It should hold the real time nine times in ten. Its top is None if it is open, and hand-written times have none.
    makespan_range_ns: list[int | None] | None
    makespan_parts_ns: dict[str, int]
    rests_on: list[dict[str, Any]]
    lacks: list[str]
    unknown: list[Unknown]
    assumed: list[str]
    missing: list[str]


class RunOutcome(EvidenceSummary):
    """What was run, how it ended and how far it can be trusted. `clsim explain --json` has these fields too."""

    format: int
    scenario: str
    device: str
    seed: int
    runs: int
    inputs: Inputs
    status: str
    by_status: dict[str, StatusSummary]
    makespan_ns: float
    makespan_ci95_ns: Interval
    commands: float
    failed_commands: float
    unfinished_commands: float
    failed_enqueues: float
    runs_with_failed_enqueues: int
    failures: list[Failure]
    deadlock: list[str]
    #: In the first run that deadlocked, when the last command stopped running.
    stalled_at_ns: int | None
    arrivals: list[StreamSummary]
    unstable: list[str]
    utilisation: dict[str, float | None]
    fixed_time_share: float | None
    host_blocked_ns: float
    warnings: list[str]


class RunSummary(RunOutcome):
    kernels: list[KernelSummary]
    transfers: list[TransferSummary]
    captures: list[Capture]
    peaks: dict[str, int]
    capacities: dict[str, int | None]
    devices: list[DeviceSummary]
    host_queues: list[QueueSummary]
    host: HostSummary
    shared_in_batches: bool
    leaked_events: float
