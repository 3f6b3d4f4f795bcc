"""Reading the steps of one kernel's body, or of the host program, from the nodes of a file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from clsim.files.nodes import Node, fold
from clsim.model import counted_work, draws, grammar
from clsim.model import expressions as kinds
from clsim.model.arrivals import read_timing
from clsim.model.codes import EXEC_TIME, PER_KERNEL, PER_WORK_GROUP, PER_WORK_ITEM
from clsim.model.enqueue_reader import Program, declare_result, read_enqueue
from clsim.model.event_names import EventNames
from clsim.model.expressions import Expr, fixed
from clsim.model.scope import ROUND_INDEX, THREAD_INDEX, Scope, check_name
from clsim.model.signatures import events_made_in
from clsim.model.step_keys import StepKeys, read_keys
from clsim.model.steps import (
    Arrivals,
    Compute,
    CountedWork,
    DriverCall,
    EventRef,
    EventStep,
    Fail,
    Let,
    QueueStep,
    RecordBuffer,
    Repeat,
    Step,
    Threads,
    Work,
)
from clsim.model.terms import Term

#: A step's `if`, or None if it has none.
Guard = Expr[bool] | None


class StepReader:
    """Reads steps in order, and keeps the names and events that each one makes for those after it.

    `events` are the event names that exist before the first step.
    """

    def __init__(self, program: Program, scope: Scope, events: Iterable[str] = ()) -> None:
        self._program = program
        self._scope = scope
        self._events = EventNames(events)
        self._in_loop = False
        self._in_buffer = False

    def steps(self, node: Node, site: str) -> tuple[Step, ...]:
        """Read a list of steps, or raise an InputError at the first mistake. `site` names the list in the program."""
        items = enumerate(node.items())
        return tuple(self._step(read_keys(item, self._scope, f"{site}/{k}", self._in_buffer)) for k, item in items)

    def _step(self, step: StepKeys) -> Step:
        self._scope.in_item_step = step.setting("per", kinds.CALLER, PER_KERNEL) == PER_WORK_ITEM
        if step.action.startswith("enqueue_"):
            return read_enqueue(step, self._events, self._program)
        action = step.action
        place = step.place
        guard = step.optional("if", kinds.TRUTH)
        match action:
            case "compute" if isinstance(step.own.value, dict):
                return _shared_work(step, guard)
            case "work":
                return _counted_work(step, guard)
            case "compute" | "wait":
                return Compute(place, guard, step.get(action, kinds.TIME))
            case "let":
                return Let(place, guard, tuple((name, self._let(name, step, guard)) for name in step.own.named()))
            case "fail":
                return _fail(step, guard)
            case "flush" | "finish":
                queue = None if step.own.value is None else step.host_queue(action, self._program.queues)
                return QueueStep(place, guard, action, queue)
            case "allocate" | "build":
                amount = step.get(action, kinds.SIZE if action == "allocate" else kinds.COUNT)
                queue = step.host_queue("queue", self._program.queues) if "queue" in step.fields else None
                return DriverCall(place, guard, action, amount, queue, step.setting("pinned", kinds.TRUTH, False))
            case "set_default_device_queue":
                return QueueStep(place, guard, action, step.name(action, "device queue", self._program.device_queues))
            case "repeat":
                times = step.get(action, kinds.COUNT)
                return Repeat(place, guard, draws.site(step.site), times, *self._loop(step, ROUND_INDEX))
            case "threads":
                return self._threads(step, guard)
            case "command_buffer":
                return self._command_buffer(step, guard)
            case "arrivals":
                return self._arrivals(step, guard)
        return self._event_step(step, guard)

    def _let(self, name: str, step: StepKeys, guard: Guard) -> Expr[Any]:
        """Read one entry of a `let` step, and make its name known to the steps that follow."""
        node = step.own.value[name]
        value = step.compile(node, kinds.ANY, name)
        varies = value.varies | (guard.varies if guard else 0)
        self._scope.let(check_name(name, node.place), value.term.unit, varies, bool(guard) or self._in_loop)
        return value

    def _event_step(self, step: StepKeys, guard: Guard) -> EventStep:
        """Read a step that acts on events and enqueues nothing, such as `release_event`."""
        per = step.setting("per", kinds.CALLER, PER_WORK_GROUP)
        if (name := step.fields.get("name")) and name.text().upper() not in (EXEC_TIME, "1"):
            raise name.error(f"unknown profiling name '{name.value}'", f"The only one is {EXEC_TIME}.")
        if step.action == "create_user_event":
            step.own.text()  # This refuses an event without a name.
            events: tuple[EventRef, ...] = (EventRef(self._events.declare(step.own, per)),)
        elif not (events := self._events.references(step.action, step, per)):
            raise step.own.error("name an event")
        status = step.get("status", kinds.STATUS, 0)
        return EventStep(step.place, guard, step.action, per, events, status, declare_result(step, per))

    def _threads(self, step: StepKeys, guard: Guard) -> Threads:
        """The events that the threads make are known after the step, but not their other names."""
        number = step.get("threads", kinds.COUNT)
        thread = self._inner(self._events.known)
        thread._scope.in_threads = True
        steps, made = thread._loop(step, THREAD_INDEX)
        self._events.known |= dict.fromkeys(made, False)
        self._events.made |= made
        return Threads(step.place, guard, draws.site(step.site), number, steps, made)

    def _command_buffer(self, step: StepKeys, guard: Guard) -> RecordBuffer:
        """The events of a command buffer are OpenCL's sync points, which are apart from the events outside it."""
        name = step.own.text()
        recorder = self._inner(())
        recorder._in_buffer = True
        steps = recorder.steps(step.fields["do"], step.site)
        self._program.buffers.add(name)
        return RecordBuffer(step.place, guard, name, steps)

    def _arrivals(self, step: StepKeys, guard: Guard) -> Arrivals:
        """The names and events that a request makes are known only inside it."""
        name = step.own.text()
        fields = step.fields
        warm_up = step.optional("warm_up", kinds.COUNT)
        max_count = fixed(fields["max_count"], kinds.COUNT, self._scope) if "max_count" in fields else None
        request = self._inner(self._events.known)
        request._scope.in_threads = False
        request._scope.names["i"] = ROUND_INDEX
        timing = read_timing(fields, self._scope, request._scope, step.site, self._program.calendar)
        steps, made = request._loop(step, ROUND_INDEX)
        return Arrivals(step.place, guard, draws.site(step.site), name, timing, warm_up, max_count, steps, made)

    def _inner(self, events: Iterable[str]) -> StepReader:
        """A reader for the steps under `do`, which sees these events, and whose names are its own."""
        return StepReader(self._program, self._scope.inner(), events)

    def _loop(self, step: StepKeys, index: Term) -> tuple[tuple[Step, ...], frozenset[str]]:
        """The steps under `do`, in which `i` stands for `index`, and the event names that they make."""
        body = step.fields["do"]
        names = self._scope.names
        outer_index = names.get("i")
        outer_made = self._events.made
        outer_in_loop = self._in_loop
        names["i"] = index
        self._events.made = set()
        self._in_loop = True
        for name in _names_set_in(body) & set(self._scope.params) - set(names):
            # From the second round on, even the earlier steps see the new value.
            self._scope.let(name, None, 0, conditional=True)
        self._events.ahead |= events_made_in(body)
        steps = self.steps(body, step.site)
        made = frozenset(self._events.made)
        self._events.made = outer_made | made
        self._in_loop = outer_in_loop
        del names["i"]
        if outer_index:
            names["i"] = outer_index
        return steps, made


def _shared_work(step: StepKeys, guard: Guard) -> Work:
    amounts = step._replace(fields=step.own.fields(grammar.WORK))
    if not amounts.fields:
        raise step.own.error("give flops, bytes or both")
    return Work(step.place, guard, amounts.get("flops", kinds.AMOUNT, 0), amounts.get("bytes", kinds.AMOUNT, 0))


def _counted_work(step: StepKeys, guard: Guard) -> CountedWork:
    counts = step.own.fields(counted_work.COUNTS)
    if not counts:
        raise step.own.error("give at least one count", "For example: work: {float: 100, loads: 2, stores: 1}")
    return CountedWork(step.place, guard, {key: step.compile(node, kinds.AMOUNT, key) for key, node in counts.items()})


def _fail(step: StepKeys, guard: Guard) -> Fail:
    status = step.get("fail", kinds.STATUS)
    if not status.varies and not status.value:
        raise step.own.error("a failure needs a negative status", "For example: fail: -5")
    return Fail(step.place, guard, status)


def _names_set_in(steps: Node) -> set[str]:
    entries = [entry for step in steps.items() if isinstance(step.value, dict) for entry in step.value.items()]
    return {name for key, node in entries if fold(key) == "let" for name in node.named()}
