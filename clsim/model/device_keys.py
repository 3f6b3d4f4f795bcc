"""Every key of a device, by section. The defaults describe an ideal device; None means no limit."""

from __future__ import annotations

from clsim.model.expressions import (
    COUNT,
    FINE_TIME,
    POSITIVE,
    RATE,
    SIZE,
    SIZE_LIST,
    TIME,
    TRUTH,
    Expr,
    choice,
)
from clsim.model.keys import Section, key, latency


class PerComputeUnit(Section):
    """What one compute unit holds at a time."""

    work_groups: int = key(POSITIVE, 1, "Work-groups.", role="limit")
    work_items: int | None = key(POSITIVE, None, "Work-items.", role="limit")
    local_memory: int | None = key(SIZE, None, "Local memory.", needs="local_memory", role="limit")
    local_memory_overhead: int = key(SIZE, 0, "What each group takes beyond what it asks for.")
    carve_outs: tuple[int, ...] = key(
        SIZE_LIST,
        (),
        "The sizes that local memory can be set to, where it shares storage with a cache. A kernel needs the "
        "smallest that holds as many of its groups as fit. A unit keeps its size until it is empty, and until "
        "then refuses kernels that need more.",
        needs="memory",
    )
    child_carve_out_items: int | None = key(
        POSITIVE,
        None,
        "A device-enqueued kernel's carve-out is chosen to hold only this many work-items.",
        needs="enqueue carve_outs",
    )
    registers: int | None = key(POSITIVE, None, "Registers.", role="limit")
    default_registers: int = key(
        COUNT, 0, "What a work-item takes if its kernel does not give `registers`.", needs="registers"
    )
    default_registers_reading: int = key(
        COUNT, 0, "The same, for a kernel that moves `bytes`, if that is more.", needs="registers bytes"
    )


class DeviceQueueLimits(Section):
    """Limits on device-side enqueue. A call that would pass one fails."""

    queues: int | None = key(
        COUNT, None, "How many device queues may exist. 0: no device-side enqueue.", needs="enqueue"
    )
    size: int | None = key(
        SIZE, None, "The size that the program asks for, in bytes.", needs="enqueue command_size device_size"
    )
    max_size: int | None = key(SIZE, None, "The largest size that it may ask for.", needs="enqueue command_size")
    command_size: int | None = key(POSITIVE, None, "The bytes that one command takes.", needs="enqueue")
    held_until: str = key(
        choice("complete", "end", "start"), "complete", "When a command gives its bytes back.", needs="enqueue"
    )
    events: int | None = key(COUNT, None, "Events alive at once, per queue.", needs="enqueue events", role="limit")
    max_depth: int | None = key(
        COUNT, None, "The deepest child. A host-launched kernel has depth 0.", needs="enqueue", role="limit"
    )
    max_children: int | None = key(
        COUNT, None, "Commands that one launch may enqueue in its lifetime.", needs="enqueue", role="limit"
    )
    max_wait_list: int | None = key(COUNT, None, "Events in one wait list.", needs="enqueue wait_list", role="limit")
    max_work_group_size: int | None = key(POSITIVE, None, "Work-items in a child's group.", needs="enqueue")
    max_local_memory: int | None = key(SIZE, None, "Local memory of a child's group.", needs="enqueue local_memory")
    replaceable_default: bool = key(
        TRUTH, True, "Whether the host can set another default device queue.", needs="enqueue"
    )
    specific_codes: bool = key(TRUTH, True, "Whether a debug build returns specific error codes.", needs="enqueue")


class HostQueueLimits(Section):
    """Limits on host queues."""

    depth: int | None = key(POSITIVE, None, "Unfinished commands per queue. One more blocks the caller.", role="limit")
    first_in_first_out: bool = key(
        TRUTH, False, "A waiting command holds back later ones even in an out-of-order queue.", needs="out_of_order"
    )


class Latency(Section):
    """Fixed costs. Each may be a distribution."""

    enqueue: Expr[int] = latency(
        "What one device-side enqueue call costs its caller.", needs="enqueue", shortens="enqueue"
    )
    launch: Expr[int] = latency(
        "From a device-enqueued kernel being ready until its first group can be placed.", needs="enqueue"
    )
    dependency: Expr[int] = latency(
        "From what a device-enqueued kernel waited for until it is ready.",
        needs="enqueue waiting",
        shortens="dependency",
    )
    parent_end: Expr[int] = latency(
        "Added to `dependency` after the END of a parent that is itself a child.",
        needs="enqueue wait_kernel",
        shortens="dependency",
    )
    setup: Expr[int] = latency(
        "How long a device-enqueued kernel's first groups hold their places before START.", needs="enqueue"
    )
    start: Expr[int] = latency(
        "From a device-enqueued kernel's START until its first groups begin.", 300, needs="enqueue", shortens="overhead"
    )
    work_group: Expr[int] = latency("From a group being placed until its body begins.", 300, shortens="overhead")
    work_group_release: Expr[int] = latency("From a group's end until its place is free.", 300, shortens="overhead")
    end: Expr[int] = latency("From the end of a kernel's last group until its END.", shortens="overhead")
    completion: Expr[int] = latency(
        "From the later of END and the children's COMPLETE until COMPLETE.", shortens="completion"
    )
    host_enqueue: Expr[int] = latency("What one enqueue call costs the host.", 10_000, shortens="host_call")
    host_first_enqueue: Expr[int] = latency("Added to the host's first call.", shortens="host_call")
    host_submit: Expr[int] = latency("From a host command being flushed until SUBMIT.")
    host_arrival: Expr[int] = latency("From SUBMIT until a host command can be ready.")
    host_fetch: Expr[int] = latency("From that arrival until `host_launch` can begin. It overlaps any waiting.")
    host_first_fetch: Expr[int] = latency("Added to `host_fetch` for the first command.")
    host_order: Expr[int] = latency(
        "From the COMPLETE of a command until one of the same host queue is ready.",
        needs="host_order",
        shortens="dependency",
    )
    host_dependency: Expr[int] = latency(
        "The same, for a command that waited for any other event.", needs="host_events", shortens="dependency"
    )
    host_launch: Expr[int] = latency("From a host-launched kernel being ready until a group can be placed.")
    host_start: Expr[int] = latency(
        "From a host-launched kernel's START until its first groups begin.", shortens="overhead"
    )
    host_wake: Expr[int] = latency(
        "From what the host waited for until it goes on.", needs="host_wait", shortens="host_wake"
    )


class EnqueueCalls(Section):
    """How device-side enqueue calls get in each other's way. A call's cost is fixed when it begins."""

    serial: bool = key(TRUTH, False, "A group's work-items call one after another, as on a CPU.", needs="enqueue")
    appended: int | None = key(
        TIME,
        None,
        "In place of `latency.enqueue`, for a caller's second and later wait_kernel calls.",
        1000,
        needs="enqueue wait_kernel",
        shortens="enqueue",
    )
    unit_contention: float = key(
        FINE_TIME,
        0,
        "Added for each other call under way on the compute unit.",
        300,
        needs="enqueue",
        shortens="enqueue_contention",
    )
    device_contention: float = key(
        FINE_TIME,
        0,
        "Added for the other calls under way on the device: times their number to a power.",
        500,
        needs="enqueue",
        shortens="enqueue_contention",
    )
    device_exponent: float = key(RATE, 1, "That power.", 0.5, needs="enqueue contention")


class Dispatch(Section):
    """Which work-group goes where, and how fast."""

    policy: str = key(
        choice("first_come", "newest_first", "work_stealing", "rounds"),
        "first_come",
        "`first_come`: kernels place their groups in the order in which they became placeable. "
        "`newest_first`: the reverse, which walks a tree depth first. "
        "`work_stealing`: each compute unit takes its own newest work, or else another's oldest. "
        "`rounds`: a scheduler launches children in batches, each when the batch before has ended.",
    )
    running_kernels: int | None = key(
        POSITIVE, None, "Kernels between START and END at once.", needs="overlap", role="limit"
    )
    launch_interval: int = key(TIME, 0, "The least time between the first groups of two kernels.", 200)
    group_interval: float = key(
        FINE_TIME, 0, "The dispatcher's time per group. Later groups wait for it.", 1, shortens="overhead"
    )
    refill_burst: int | None = key(
        POSITIVE, None, "Places that have just come free are filled unit by unit, this many groups to each."
    )
    group_spread: float = key(
        FINE_TIME, 0, "END is later by this for each group that finishes last.", 1, shortens="overhead"
    )
    backlog: int = key(
        TIME,
        0,
        "Handling the END of an ordered child takes this much longer for each other in hand.",
        500,
        needs="enqueue waiting",
    )
    tail_calls: bool = key(
        TRUTH,
        False,
        "A parent completes with its wait_kernel child, with no more latency.",
        needs="enqueue wait_kernel",
    )
    steal: int = key(
        TIME,
        0,
        "With `work_stealing`: what taking another unit's work costs.",
        1000,
        needs="work_stealing",
        shortens="launch",
    )
    round_time: int = key(
        TIME,
        0,
        "With `rounds`: what one pass of the scheduler takes.",
        10_000,
        needs="rounds enqueue",
        shortens="round",
    )
    round_size: int | None = key(
        POSITIVE, None, "With `rounds`: launches per round.", needs="rounds enqueue", role="limit", shortens="round"
    )
    round_stride: int = key(
        POSITIVE,
        1,
        "With `rounds`: of this many successive calls by one work-item, one goes out per round.",
        needs="rounds enqueue",
    )


class Rates(Section):
    """The throughput that `compute: {flops, bytes}` shares. All rates are per second."""

    flops_per_compute_unit: float | None = key(
        RATE, None, "Arithmetic of one compute unit.", 1e11, needs="flops", role="rate", shortens="compute sharing"
    )
    flops_per_work_item: float | None = key(
        RATE, None, "The most that one work-item gets.", 1e9, needs="flops", role="rate", shortens="compute sharing"
    )
    oldest_first: int | None = key(
        POSITIVE,
        None,
        "Arithmetic goes to the oldest groups first, not to all alike. Of groups placed together, "
        "this many work-items at a time count as one age.",
        needs="flops",
    )
    bytes_per_device: float | None = key(
        RATE, None, "Memory bandwidth.", 1e12, needs="bytes", role="rate", shortens="compute sharing"
    )
    bytes_per_work_item: float | None = key(
        RATE,
        None,
        "The most that one work-item gets: bound by latency.",
        1e8,
        needs="bytes",
        role="rate",
        shortens="compute sharing",
    )
    saturation: float | None = key(
        RATE, None, "How sharply demand meets the bandwidth. Without it, at a corner.", 3, needs="bytes"
    )
    starvation: float | None = key(
        RATE,
        None,
        "Reads on a unit slow by a factor of e for this many work-items that do arithmetic there.",
        100,
        needs="flops bytes",
    )
    flops_latency: int = key(
        TIME, 0, "Added to END after a last group that did arithmetic.", 300, needs="flops", shortens="compute sharing"
    )
    bytes_latency: int = key(
        TIME, 0, "Added to END after a last group that moved bytes.", 300, needs="bytes", shortens="compute sharing"
    )


class Transfers(Section):
    """What `enqueue_transfer` takes. Each direction carries one transfer at a time."""

    bytes_per_second: float | None = key(
        RATE,
        None,
        "Without it, a transfer takes only its latency.",
        1e10,
        needs="transfer",
        role="rate",
        shortens="transfer transfer_engine",
    )
    latency: Expr[int] = latency(
        "Added to each transfer that is given in bytes.", needs="transfer", shortens="transfer transfer_engine"
    )


class Stamps(Section):
    """Where the runtime takes the stamps that it reports. None of this changes what happens."""

    resolution: float = key(FINE_TIME, 1, "One tick of the timer. Stamps are rounded down to it.")
    start: str = key(
        choice("first_group", "ready"),
        "first_group",
        "START of a child. `ready`: when it can be placed, after `launch`.",
        needs="enqueue",
    )
    end: str = key(
        choice("last_group", "retired"), "last_group", "Its END. `retired`: when the runtime saw it.", needs="enqueue"
    )
    complete: str = key(
        choice("complete", "last_end"), "complete", "COMPLETE. `last_end`: the latest END in the subtree."
    )
    host_start: str = key(
        choice("first_group", "ready"), "first_group", "START of a host-launched kernel. `ready`: before `host_launch`."
    )
    host_end: str = key(
        choice("last_group", "with_children"),
        "last_group",
        "Its END. `with_children`: its COMPLETE, unless it has a wait_kernel child.",
    )
    host_complete_is_end: bool = key(TRUTH, False, "A host-launched kernel reports its END as COMPLETE.")
