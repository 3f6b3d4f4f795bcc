"""Reading the steps of one kernel's body, or of the host program, from the nodes of a file."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any, TypeVar

from clsim.errors import Place, suggest
from clsim.files.nodes import Node, fold
from clsim.model import counted_work, draws, grammar
from clsim.model import expressions as kinds
from clsim.model.arrivals import Calendar, read_timing
from clsim.model.codes import EXEC_TIME, NO_WAIT, PER_KERNEL, PER_WORK_GROUP, PER_WORK_ITEM
from clsim.model.expressions import Expr, Kind, expression, fixed, literal
from clsim.model.operators import describe
from clsim.model.scope import CALL_INDEX, Scope, check_name
from clsim.model.signatures import Signatures, events_made_in
from clsim.model.steps import (
    Arrivals,
    BufferCall,
    Compute,
    CountedWork,
    Enqueue,
    EventRef,
    EventStep,
    Fail,
    KernelCall,
    Let,
    QueueStep,
    RecordBuffer,
    Repeat,
    Step,
    Threads,
    Transfer,
    Work,
)
from clsim.model.terms import GROUP, Term, apply, constant

T = TypeVar("T")
# The host has no work-groups, so its frames use `group` for the round of a loop.
_ROUND = Term(lambda frame: frame.group, 0, GROUP)
_DIRECTIONS = kinds.choice("write", "read", "copy")


class Program:
    """What the readers of one scenario's steps share."""

    def __init__(self, signatures: Signatures, queues: Collection[str], device_queues: Collection[str]) -> None:
        self.signatures = signatures
        self.queues = queues
        self.device_queues = device_queues
        #: An argument's unit was learnt, so steps that use it must be read again.
        self.learnt = False
        self.calls: list[KernelCall] = []
        self.calendar = Calendar()
        #: The command buffers that the steps so far record.
        self.buffers: set[str] = set()


class StepReader:
    """Reads steps in order, and keeps the names and events that each one makes for those after it.

    `events` are the event names that exist before the first step. While a step is being read, `fields` has its keys,
    and `site` names it within the program. Every method raises an InputError for what is not allowed.
    """

    def __init__(self, program: Program, scope: Scope, events: Collection[str] = ()) -> None:
        self.program = program
        self.scope = scope
        self.on_host = not scope.kernel
        self.elsewhere = "in a kernel's body" if self.on_host else "on the host"
        #: The event names declared so far, and whether work-items make their own.
        self.events = dict.fromkeys(events, False)
        self.made: set[str] = set()
        self.in_loop = False
        self.in_buffer = False
        #: The names that the enclosing loops make. With an index they may be used ahead of their step.
        self.ahead: set[str] = set()
        self.fields: dict[str, Node] = {}
        self.site = ""

    def steps(self, node: Node, site: str) -> tuple[Step, ...]:
        """Read a list of steps. Each one's site is `site` followed by its index."""
        return tuple(self.step(item, f"{site}/{k}") for k, item in enumerate(node.items()))

    def step(self, node: Node, site: str) -> Step:
        """Read one step of any kind, and make it the current one."""
        if isinstance(node.value, str) and fold(node.value) in grammar.STEPS:  # as in `- finish`
            node = Node({node.value: Node(None, node.place)}, node.place)
        action = self.action(node)
        self.site = site
        self.fields = self.options(node, action)
        own = self.fields[action]
        place = own.place
        self.scope.in_item_step = self.setting("per", kinds.CALLER, PER_KERNEL) == PER_WORK_ITEM
        if action.startswith("enqueue_"):
            return self.enqueue(action, place)
        guard = self.optional("if", kinds.TRUTH)
        match action:
            case "compute" if isinstance(own.value, dict):
                self.fields = own.fields(grammar.WORK)
                if not self.fields:
                    raise own.error("give flops, bytes or both")
                return Work(place, guard, self.get("flops", kinds.AMOUNT, 0), self.get("bytes", kinds.AMOUNT, 0))
            case "work":
                self.fields = own.fields(counted_work.COUNTS)
                if not self.fields:
                    raise own.error("give at least one count", "For example: work: {float: 100, loads: 2, stores: 1}")
                return CountedWork(place, guard, {name: self.get(name, kinds.AMOUNT) for name in self.fields})
            case "compute" | "wait":
                return Compute(place, guard, self.get(action, kinds.TIME))
            case "let":
                return Let(place, guard, tuple(self.let(name, value, guard) for name, value in own.named().items()))
            case "fail":
                status = self.get(action, kinds.STATUS)
                if not status.varies and not status.value:
                    raise own.error("a failure needs a negative status", "For example: fail: -5")
                return Fail(place, guard, status)
            case "flush" | "finish":
                queue = None if own.value is None else self.host_queue(action)
                return QueueStep(place, guard, action, queue)
            case "set_default_device_queue":
                return QueueStep(place, guard, action, self.name(action, "device queue", self.program.device_queues))
            case "repeat":
                times = self.get(action, kinds.COUNT)
                return Repeat(place, guard, draws.site(site), times, *self.loop(self))
            case "threads":
                return self.threads(place, guard)
            case "command_buffer":
                return self.command_buffer(place, guard)
            case "arrivals":
                return self.arrivals(place, guard)
        return self.event_step(action, place, guard)

    def action(self, node: Node) -> str:
        """The one key that says what a step does, such as `compute`, if that is allowed here."""
        where = "host" if self.on_host else "body"
        allowed = [name for name, kind in grammar.STEPS.items() if kind.where in (where, "both")]
        entries = {fold(key): value for key, value in node.named().items()}
        actions = [key for key in entries if key in grammar.STEPS]
        if len(actions) > 1 and actions[1] == "wait" and "wait_for" in grammar.STEPS[actions[0]].options:
            raise entries["wait"].error("unknown key 'wait'", "Did you mean 'wait_for'?")
        if len(actions) > 1:
            message = f"one step cannot be both {actions[0]} and {actions[1]}"
            raise entries[actions[1]].error(message, "Begin each step with its own '- '.")
        if not actions:
            key = next((key for key in entries if key not in grammar.OPTIONS), None)
            if key is None:
                raise node.error("this step does not say what to do", suggest("", allowed))
            hint = "Put a space after the colon." if ":" in key else suggest(key, allowed)
            raise entries[key].error(f"unknown step '{key}'", hint)
        if actions[0] not in allowed:
            hint = "On the host, let time pass with 'wait'." if actions[0] == "compute" else ""
            raise entries[actions[0]].error(f"{actions[0]} is possible only {self.elsewhere}", hint)
        if self.in_buffer and actions[0] not in grammar.IN_BUFFER:
            hint = f"It takes {', '.join(grammar.IN_BUFFER)}."
            raise entries[actions[0]].error(f"a command buffer cannot hold {actions[0]}", hint)
        return actions[0]

    def options(self, node: Node, action: str) -> dict[str, Node]:
        """All the keys of a step, once it is checked that they suit its action and that none is missing."""
        kind = grammar.STEPS[action]
        fields = node.fields((action, "if", *kind.options))
        for key in grammar.NOT_IN["host" if self.on_host else "body"]:
            if key in fields:
                raise fields[key].error(f"'{key}' has a meaning only {self.elsewhere}")
        for key in ("queue", "blocking") if self.in_buffer else ():
            if key in fields:
                hint = "Its commands go to the queue of enqueue_command_buffer, which returns at once."
                raise fields[key].error(f"'{key}' has no meaning in a command buffer", hint)
        for key in kind.required:
            if key not in fields:
                raise fields[action].error(f"'{key}' is missing", f"{key}: {grammar.OPTIONS[key]}")
        return fields

    def get(self, key: str, kind: Kind[T], default: Any = None) -> Expr[T]:
        """The expression under a key of the current step, or a constant `default` if it is not given."""
        if key not in self.fields:
            return literal(default, kind)
        return expression(self.fields[key], kind, self.scope, f"{self.site}/{key}")

    def optional(self, key: str, kind: Kind[T]) -> Expr[T] | None:
        """The expression under a key of the current step, or None if it is not given."""
        return self.get(key, kind) if key in self.fields else None

    def setting(self, key: str, kind: Kind[T], default: T) -> T:
        """The value of a key of the current step that must be the same throughout a run."""
        return fixed(self.fields[key], kind, self.scope) if key in self.fields else default

    def name(self, key: str, what: str, names: Collection[str] | None) -> Expr[str]:
        """One of `names`, or any name if that is None: written out, or given by an expression."""

        def convert(value: Any) -> str:
            if names is not None and value not in names:
                if not isinstance(value, str):
                    raise TypeError(f"expected the name of a {what}, but found {describe(value)}")
                raise ValueError(f"unknown {what} '{value}'\n{suggest(value, names) or 'None is declared.'}")
            return str(value)

        node = self.fields[key]
        text = node.text()
        computed = self.scope.has(text) or re.search(r"\[.*\]|\bif\b.*\belse\b|^sample\(", text)
        if text in (names or ()) or not computed:
            return Expr(constant(text), Kind("name", convert, None), node)
        return self.get(key, Kind("name", convert, None))

    def host_queue(self, key: str) -> Expr[str]:
        """A host queue's name, or with an index one of its copies, as in `work[i]`."""
        node = self.fields[key]
        indexed = re.fullmatch(r"([^\[]+)\[(.+)\]", node.text())
        queues = self.program.queues
        if node.text() in queues or not indexed or (name := indexed[1].strip()) not in queues or self.scope.has(name):
            return self.name(key, "host queue", queues)
        index = expression(Node(indexed[2], node.place), kinds.COUNT, self.scope, f"{self.site}/{key}")
        copy = apply(lambda value: f"{name}[{kinds.COUNT.convert(value)}]", [index.term], None)
        return Expr(copy, Kind("name", str, None), node)

    def let(self, name: str, node: Node, guard: Expr[bool] | None) -> tuple[str, Expr[Any]]:
        """Read one entry of a `let` step, and make its name known to the steps that follow."""
        value = expression(node, kinds.ANY, self.scope, f"{self.site}/{name}")
        varies = value.varies | (guard.varies if guard else 0)
        self.scope.let(check_name(name, node.place), value.term.unit, varies, bool(guard) or self.in_loop)
        return name, value

    def result(self, per: int) -> str:
        """Make the name under the step's `result` known to later steps. Returns it, or "" if there is none."""
        if node := self.fields.get("result"):
            self.scope.result(check_name(node.text(), node.place), per == PER_WORK_ITEM)
        return node.text() if node else ""

    def declare(self, node: Node | None, per: int) -> str:
        """Make an event's name known to later steps. Returns it, or "" if the node is missing or empty."""
        if node is None or node.value is None:
            return ""
        self.events[node.text()] = self.events.get(node.text(), False) or per == PER_WORK_ITEM
        self.made.add(node.text())
        return node.text()

    def event(self, node: Node, per: int) -> EventRef:
        """Read a reference to the events of an earlier step: a name, or a name with an index, as in `done[i]`."""
        name = node.text()
        position = None
        if name not in self.events and (indexed := re.fullmatch(r"([^\[]+)\[(.+)\]", name)):
            name = indexed[1].strip()
            position = expression(Node(indexed[2], node.place), kinds.INDEX, self.scope, f"{self.site}/{name}")
            if name in self.ahead:
                return EventRef(name, position)
        if name not in self.events:
            hint = suggest(name, self.events) or "Name it first, with 'event:' or 'create_user_event:'."
            raise node.error(f"no earlier step makes an event '{name}'", hint)
        return EventRef(name, position, per == PER_WORK_ITEM and self.events[name])

    def event_list(self, key: str, per: int) -> tuple[EventRef, ...]:
        """The references under a key such as `wait_for`, which takes one or a list, and may be left out."""
        return tuple(self.event(node, per) for node in self.fields[key].one_or_more()) if key in self.fields else ()

    def event_step(self, action: str, place: Place, guard: Expr[bool] | None) -> EventStep:
        """Read a step that acts on events and enqueues nothing, such as `release_event`."""
        per = self.setting("per", kinds.CALLER, PER_WORK_GROUP)
        if (name := self.fields.get("name")) and name.text().upper() not in (EXEC_TIME, "1"):
            raise name.error(f"unknown profiling name '{name.value}'", f"The only one is {EXEC_TIME}.")
        own = self.fields[action]
        if action == "create_user_event":
            own.text()
            events: tuple[EventRef, ...] = (EventRef(self.declare(own, per)),)
        elif not (events := self.event_list(action, per)):
            raise own.error("name an event")
        return EventStep(place, guard, action, per, events, self.get("status", kinds.STATUS, 0), self.result(per))

    def enqueue(self, action: str, place: Place) -> Enqueue:
        """Read a step that enqueues a kernel, transfer, command buffer, marker or barrier."""
        is_kernel = action == "enqueue_kernel"
        per = self.setting("per", kinds.CALLER, PER_KERNEL if is_kernel else PER_WORK_GROUP)
        calls = self.get("count", kinds.COUNT, 1)
        outer = self.scope
        if "count" in self.fields and self.scope.names.get("i") is _ROUND:
            self.scope = outer.inner()
            self.scope.names["i"] = CALL_INDEX
        guard = self.optional("if", kinds.TRUTH)
        wait_for = self.event_list("wait_for", per)
        what: KernelCall | Transfer | BufferCall | None = None
        if is_kernel:
            what = self.kernel_call(per)
        elif action == "enqueue_transfer":
            what = self.transfer()
        elif action == "enqueue_command_buffer":
            what = BufferCall(self.name(action, "command buffer", self.program.buffers))
        queue = None
        if "queue" in self.fields:
            on_device = self.program.device_queues
            queue = self.host_queue("queue") if self.on_host else self.name("queue", "device queue", on_device)
        delay = self.get("delay", kinds.TIME, 0)
        self.scope = outer
        event = self.declare(self.fields.get("event") if what else self.fields[action], per)
        if not (what or event or self.on_host):
            raise self.fields[action].error("a marker on the device needs a name for its event")
        chain = self.setting("chain", kinds.TRUTH, False)
        site = draws.site(self.site)
        return Enqueue(
            place,
            guard,
            action,
            site,
            per,
            calls,
            chain,
            wait_for,
            queue,
            event,
            self.result(per),
            delay,
            what,
        )

    def kernel_call(self, per: int) -> KernelCall:
        """Read the kernel, range and arguments of an `enqueue_kernel` step, and learn the arguments' units."""
        signatures = self.program.signatures
        kernel = self.name("enqueue_kernel", "kernel", signatures)
        callees = list(signatures) if kernel.varies else [kernel.value]
        values = []
        events = []
        for name, node in (self.fields["args"].named() if "args" in self.fields else {}).items():
            arguments = [signatures[callee][name] for callee in callees]
            if isinstance(node.value, str) and node.value in self.events and not self.scope.has(node.value):
                if self.on_host:
                    raise node.error("a host event cannot be passed to a kernel")
                events.append((name, self.event(node, per)))
            elif any(argument.is_event for argument in arguments):
                if node.value:  # nothing, or an empty list, is no event
                    self.event(node, per)
            else:
                values.append((name, value := expression(node, kinds.ANY, self.scope, f"{self.site}/args/{name}")))
                self.program.learnt |= any([argument.learn(value.term, node) for argument in arguments])  # noqa: C419
        call = KernelCall(
            kernel,
            self.get("global_size", kinds.SIZES),
            self.optional("local_size", kinds.SIZES),
            self.optional("global_offset", kinds.SIZES),
            self.optional("local_args", kinds.SIZE_LIST),
            self.get("flags", kinds.FLAG, NO_WAIT),
            tuple(values),
            tuple(events),
        )
        self.program.calls.append(call)
        return call

    def transfer(self) -> Transfer:
        """Read the size, direction and destination of an `enqueue_transfer` step."""
        size = self.optional("bytes", kinds.SIZE)
        time = self.optional("time", kinds.TIME)
        if size is None and time is None:
            raise self.fields["enqueue_transfer"].error("give either bytes or time")
        name = self.name("enqueue_transfer", "transfer", None)
        direction = self.get("direction", _DIRECTIONS, "write")
        blocking, pinned = (self.setting(key, kinds.TRUTH, False) for key in ("blocking", "pinned"))
        transfer = Transfer(name, direction, size, time, blocking, pinned)
        if "to" not in self.fields:
            return transfer
        if "direction" in self.fields and (direction.varies or direction.value != "copy"):
            raise self.fields["direction"].error("a transfer to another device is a copy", "Remove 'direction'.")
        return transfer._replace(direction=literal("copy", _DIRECTIONS), to=self.host_queue("to"))

    def threads(self, place: Place, guard: Expr[bool] | None) -> Threads:
        """Read a `threads` step. The events that its threads make are known after it, but not their other names."""
        number = self.get("threads", kinds.COUNT)
        site = draws.site(self.site)
        thread = self.inner(self.events)
        steps, made = thread.loop(thread)
        self.events |= dict.fromkeys(made, False)
        self.made |= made
        return Threads(place, guard, site, number, steps, made)

    def command_buffer(self, place: Place, guard: Expr[bool] | None) -> RecordBuffer:
        """Read a `command_buffer` step. Its events are OpenCL's sync points, which are apart from those outside."""
        name = self.fields["command_buffer"].text()
        recorder = self.inner(())
        recorder.in_buffer = True
        steps = recorder.steps(self.fields["do"], self.site)
        self.program.buffers.add(name)
        return RecordBuffer(place, guard, name, steps)

    def inner(self, events: Collection[str]) -> StepReader:
        """A reader for the steps under `do`, which sees these events, and whose names are its own."""
        reader = StepReader(self.program, self.scope.inner(), events)
        reader.fields = self.fields
        reader.site = self.site
        return reader

    def arrivals(self, place: Place, guard: Expr[bool] | None) -> Arrivals:
        """Read an `arrivals` step. The names and events that a request makes are known only inside it."""
        name = self.fields["arrivals"].text()
        site = draws.site(self.site)
        warm_up = self.optional("warm_up", kinds.COUNT)
        max_count = fixed(self.fields["max_count"], kinds.COUNT, self.scope) if "max_count" in self.fields else None
        request = self.inner(self.events)
        request.scope.names["i"] = _ROUND
        timing = read_timing(self.fields, self.scope, request.scope, self.site, self.program.calendar)
        return Arrivals(place, guard, site, name, timing, warm_up, max_count, *self.loop(request))

    def loop(self, reader: StepReader) -> tuple[tuple[Step, ...], frozenset[str]]:
        """The steps under `do`, and the event names that they make."""
        body = self.fields["do"]
        names = reader.scope.names
        outer_index = names.get("i")
        outer_made = reader.made
        outer_in_loop = reader.in_loop
        names["i"] = _ROUND
        reader.made = set()
        reader.in_loop = True
        for name in _names_set_in(body) & set(reader.scope.params) - set(names):
            # From the second round on, even the earlier steps see the new value.
            reader.scope.let(name, None, 0, conditional=True)
        reader.ahead |= events_made_in(body)
        steps = reader.steps(body, self.site)
        made = frozenset(reader.made)
        reader.made = outer_made | made
        reader.in_loop = outer_in_loop
        del names["i"]
        if outer_index:
            names["i"] = outer_index
        return steps, made


def _names_set_in(steps: Node) -> set[str]:
    entries = [entry for step in steps.items() if isinstance(step.value, dict) for entry in step.value.items()]
    return {name for key, node in entries if fold(key) == "let" for name in node.named()}
