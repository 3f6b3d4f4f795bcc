"""What a kernel can do with events. Whatever OpenCL leaves undefined is an error that names its place."""

from __future__ import annotations

from clsim.engine.commands import PENDING, Command, Event
from clsim.engine.groups import Cohort
from clsim.engine.ledger import Ledger
from clsim.engine.runtime.device_calls import DeviceCalls, pool_refusal
from clsim.engine.stamps import captured_pair
from clsim.errors import InputError, Place


class EventCalls:
    """The methods have the names of OpenCL C's functions, but for `read_profiling_info` and `leak_event`."""

    def __init__(self, calls: DeviceCalls, ledger: Ledger) -> None:
        self.calls = calls
        self.ledger = ledger

    def create_user_event(self, group: Cohort, name: str, place: Place) -> tuple[int, Event]:
        """Returns a code and the event. With the pool full the event is invalid, and a call that waits for it fails."""
        queue = self.calls.queue(group, None, place)
        event = Event(None, name, place)
        if refusal := pool_refusal(queue):
            event.valid = False
            return self.calls.lose(group, "(user event)", place, refusal), event
        self.ledger.spend(place)
        queue.pool.add(event)
        group.hold(event)
        return 0, event

    def set_user_event_status(self, group: Cohort, event: Event, status: int, place: Place) -> None:
        """Complete a user event, or with a negative status fail it. Doing so twice is an InputError."""
        _must_exist(event, place)
        set_user_event(event, status, place, self.ledger.clock.now, group.kernel, group.group, group.units[0])

    def capture_event_profiling_info(self, group: Cohort, event: Event, place: Place) -> None:
        """Ask for a command's two profiling values. An event may be captured once, if its queue has profiling."""
        _must_exist(event, place)
        if event.what == "user_event" or not event.command:
            hint = "Only the events of enqueue_kernel and enqueue_marker have profiling information."
            raise InputError(f"capturing the {event} is undefined", place, hint)
        if event.captured:
            hint = f"The first is at {event.captured}. Each event may be captured once, by one work-item."
            raise InputError(f"a second capture of the {event} is undefined", place, hint)
        if event.pool and not event.pool.profiling:
            hint = f"Set device_queues.{event.pool.queue}.profiling to true."
            raise InputError(
                f"the {event} cannot be captured: queue '{event.pool.queue}' has no profiling", place, hint
            )
        event.captured = place
        self.ledger.captured.append(event.command.id)

    def read_profiling_info(self, group: Cohort, event: Event, place: Place) -> Command:
        """Check that a captured event's values are there to be read. Returns the command that they describe."""
        if not (event.captured and event.command):
            hint = "Add capture_event_profiling_info before this step."
            raise InputError(f"there are no values to read: the {event} was never captured", place, hint)
        if event.status == PENDING:
            raise InputError(
                f"the values of the {event} are read too early, at {self.ledger.clock.now:,}ns: it is not complete",
                place,
                "Read them in a kernel that has this event in its wait list.",
            )
        if event.status:
            raise InputError(f"there are no values to read: the {event} failed with status {event.status}", place)
        return event.command

    def captured_values(self, group: Cohort, event: Event, place: Place) -> tuple[int, int]:
        """END - START and COMPLETE - START, as the device writes them to the capture buffer."""
        return captured_pair(self.read_profiling_info(group, event, place), self.calls.device.described.stamps)

    def retain_event(self, group: Cohort, event: Event, place: Place) -> None:
        """Add a reference that outlives the work-group, and that only `release_event` drops."""
        _must_exist(event, place)
        event.kept += 1

    def release_event(self, group: Cohort, event: Event, place: Place) -> None:
        """Drop a reference that was retained or leaked, and else the one that the caller would drop when it ends."""
        _must_exist(event, place)
        if event.kept:
            event.kept -= 1
            event.destroy_if_unused()
        else:
            event.drop_holder(_holder(group, event, place))

    def leak_event(self, group: Cohort, event: Event, place: Place) -> None:
        """Keep the reference that the caller would drop when it ends."""
        _must_exist(event, place)
        event.kept += 1
        event.drop_holder(_holder(group, event, place))


def set_user_event(
    event: Event, status: int, place: Place, now: int, kernel: Command | None, group: int, unit: int = 0
) -> None:
    """Complete or fail a user event. Without a `kernel` it is the host that does so, and `group` is its thread."""
    if event.what != "user_event":
        raise InputError(f"only a user event's status can be set, not that of the {event}", place)
    if event.status != PENDING:
        raise InputError(f"the status of the {event} is set a second time", place, "It can be set only once.")
    event.command = kernel
    event.group = group
    event.fire(now, unit, status)
    event.destroy_if_unused()


def _holder(group: Cohort, event: Event, place: Place) -> object:
    for holder in (group, group.kernel):
        if holder in event.holders:
            return holder
    raise InputError(f"'{group.kernel.name}' has no reference left to the {event}", place, "It was released before.")


def _must_exist(event: Event, place: Place) -> None:
    if not event.valid:
        hint = "An event is destroyed once it is released and complete, and nothing waits for it."
        raise InputError(f"the {event} no longer exists, so using it is undefined", place, hint)
