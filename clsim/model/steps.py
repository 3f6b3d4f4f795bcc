"""The steps of a kernel's body and of the host program. `guard` is a step's `if`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from clsim.errors import InputError, Place
from clsim.model.arrivals import Timing
from clsim.model.expressions import Expr
from clsim.model.frame import Frame
from clsim.model.ndrange import Sizes


class EventRef(NamedTuple):
    """The events made under a name, or with `position` just one of them."""

    name: str
    position: Expr[int] | None = None
    #: The step is per work-item, and so was a step that made the name: each work-item sees its own.
    own: bool = False


class Compute(NamedTuple):
    """A fixed time: `compute` in a body, `wait` on the host."""

    place: Place
    guard: Expr[bool] | None
    time: Expr[int]


class Work(NamedTuple):
    """`compute` at rates shared with whatever else runs."""

    place: Place
    guard: Expr[bool] | None
    flops: Expr[float]
    bytes: Expr[float]


class CountedWork(NamedTuple):
    """`work`: what the group does, by the keys of `counted_work`. The device's cost model gives its time."""

    place: Place
    guard: Expr[bool] | None
    counts: dict[str, Expr[float]]


class Let(NamedTuple):
    """`let`: names with their values, each of which may use those before it."""

    place: Place
    guard: Expr[bool] | None
    values: tuple[tuple[str, Expr[Any]], ...]

    def bind(self, frame: Frame) -> None:
        """Evaluate the values in order, and set their names in `frame`. The caller has checked `guard`."""
        for name, value in self.values:
            frame.bind(name, value.get(frame))


class Fail(NamedTuple):
    """`fail`: the work-group ends here, and its kernel gets this negative status. A status of 0 does nothing."""

    place: Place
    guard: Expr[bool] | None
    status: Expr[int]


class Enqueue(NamedTuple):
    """A command for a queue. `action` is the step's own key, such as `enqueue_marker`."""

    place: Place
    guard: Expr[bool] | None
    action: str
    site: int
    per: int
    calls: Expr[int]
    chain: bool
    wait_for: tuple[EventRef, ...]
    queue: Expr[str] | None
    event: str
    result: str
    delay: Expr[int]
    what: KernelCall | Transfer | BufferCall | None


class KernelCall(NamedTuple):
    """The kernel, range, flag and arguments of an `enqueue_kernel` step. A size of None was left out."""

    kernel: Expr[str]
    global_size: Expr[Sizes]
    local_size: Expr[Sizes] | None
    global_offset: Expr[Sizes] | None
    local_args: Expr[Sizes] | None
    flags: Expr[int]
    args: tuple[tuple[str, Expr[Any]], ...]
    event_args: tuple[tuple[str, EventRef], ...]
    line: Expr[int] | None = None


class Transfer(NamedTuple):
    """What an `enqueue_transfer` step moves. It has `bytes`, a fixed `time`, or both."""

    name: Expr[str]
    direction: Expr[str]
    bytes: Expr[int] | None
    time: Expr[int] | None
    blocking: bool
    pinned: bool
    #: A queue of the device that receives the bytes, for a copy between devices.
    to: Expr[str] | None
    #: It is the call that blocks, and not a wait after it.
    blocks_in_call: bool
    mapped: bool
    untouched: Expr[bool]


class BufferCall(NamedTuple):
    """The command buffer to enqueue."""

    name: Expr[str]


class EventStep(NamedTuple):
    """Something done to events. `action` is the step's own key, such as `release_event`."""

    place: Place
    guard: Expr[bool] | None
    action: str
    per: int
    events: tuple[EventRef, ...]
    status: Expr[int]
    result: str


class QueueStep(NamedTuple):
    """`flush`, `finish` or `set_default_device_queue`. No queue means all of the host's."""

    place: Place
    guard: Expr[bool] | None
    action: str
    queue: Expr[str] | None


class DriverCall(NamedTuple):
    """`allocate` with its bytes, or `build` with its number of programs."""

    place: Place
    guard: Expr[bool] | None
    action: str
    amount: Expr[int]
    queue: Expr[str] | None
    pinned: bool


class Repeat(NamedTuple):
    """`repeat`: the host runs the steps so many times, one round after another."""

    place: Place
    guard: Expr[bool] | None
    site: int
    times: Expr[int]
    steps: tuple[Step, ...]
    #: The event names that its steps make. In each round they stand for that round's events.
    events: frozenset[str]


class Arrivals(NamedTuple):
    """Requests that come whether or not earlier ones are done. A run may be lengthened to `max_count` of them."""

    place: Place
    guard: Expr[bool] | None
    site: int
    name: str
    timing: Timing
    warm_up: Expr[int] | None
    max_count: int | None
    steps: tuple[Step, ...]
    events: frozenset[str]


class Threads(NamedTuple):
    """Host threads that each run the steps. The step ends when all of them have."""

    place: Place
    guard: Expr[bool] | None
    site: int
    number: Expr[int]
    steps: tuple[Step, ...]
    events: frozenset[str]


class RecordBuffer(NamedTuple):
    """Steps whose commands are recorded under a name, and not enqueued."""

    place: Place
    guard: Expr[bool] | None
    name: str
    steps: tuple[Step, ...]


Step = (
    Compute
    | Work
    | CountedWork
    | Let
    | Fail
    | Enqueue
    | EventStep
    | QueueStep
    | DriverCall
    | Repeat
    | Arrivals
    | Threads
    | RecordBuffer
)


class Kernel(NamedTuple):
    """A kernel as the scenario declares it.

    Its body is `steps`, or else the generator `function`. `scale` multiplies all that it computes.
    """

    name: str
    place: Place
    defaults: tuple[tuple[str, Expr[Any]], ...]
    #: All its arguments, and whether a caller must give each: the steps use it, and it has no default.
    arguments: dict[str, bool]
    event_args: frozenset[str]
    local_memory: Expr[int]
    registers: int | None
    scale: float
    steps: tuple[Step, ...]
    function: Callable[..., Any] | None
    #: Some of `counted_work.REMEDIES`.
    mended: tuple[str, ...] = ()
    #: The file with the counts of its source's lines, from the scenario's folder.
    lines: str = ""

    def require(self, given: Collection[str], place: Place) -> None:
        """Raise an InputError at `place`, the call, unless the arguments that are `given` include all required ones."""
        for name, required in self.arguments.items():
            if required and name not in given:
                hint = f"Add args: {{{name}: ...}} here, or give it a default under kernels.{self.name}.args."
                raise InputError(f"'{self.name}' needs the argument '{name}'", place, hint)


def walk(steps: tuple[Step, ...]) -> list[Step]:
    """The steps, with those inside others."""
    found: list[Step] = []
    for step in steps:
        found.append(step)
        if isinstance(step, Repeat | Arrivals | Threads | RecordBuffer):
            found += walk(step.steps)
    return found
