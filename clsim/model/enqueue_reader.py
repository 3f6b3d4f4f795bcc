"""Reading a step that enqueues a kernel, transfer, command buffer, marker or barrier."""

from __future__ import annotations

from collections.abc import Collection

from clsim.model import draws
from clsim.model import expressions as kinds
from clsim.model.arrivals import Calendar
from clsim.model.codes import NO_WAIT, PER_KERNEL, PER_WORK_GROUP, PER_WORK_ITEM
from clsim.model.event_names import EventNames
from clsim.model.expressions import literal
from clsim.model.scope import CALL_INDEX, ROUND_INDEX, THREAD_INDEX, check_name
from clsim.model.signatures import Signatures
from clsim.model.step_keys import StepKeys
from clsim.model.steps import BufferCall, Enqueue, KernelCall, Transfer

DIRECTIONS = kinds.choice("write", "read", "copy")


class Program:
    """What the readers of one scenario's steps share: what they may refer to, and what they have found."""

    def __init__(self, signatures: Signatures, queues: Collection[str], device_queues: Collection[str]) -> None:
        self.signatures = signatures
        self.queues = queues
        self.device_queues = device_queues
        #: An argument's unit was learnt, so steps that use it must be read again.
        self.must_read_again = False
        self.calls: list[KernelCall] = []
        self.calendar = Calendar()
        #: The command buffers that the steps so far record.
        self.buffers: set[str] = set()


def read_enqueue(step: StepKeys, events: EventNames, program: Program) -> Enqueue:
    """Read the step, and make the names of its `event` and `result` known to the steps that follow."""
    per = step.setting("per", kinds.CALLER, PER_KERNEL if step.action == "enqueue_kernel" else PER_WORK_GROUP)
    calls = step.get("count", kinds.COUNT, 1)
    call = _in_each_call(step)
    guard = call.optional("if", kinds.TRUTH)
    wait_for = events.references("wait_for", call, per)
    what: KernelCall | Transfer | BufferCall | None = None
    if step.action == "enqueue_kernel":
        what = _kernel_call(call, events, program, per)
    elif step.action == "enqueue_transfer":
        what = _transfer(call, program)
    elif step.action == "enqueue_command_buffer":
        what = BufferCall(call.name(step.action, "command buffer", program.buffers))
    queue = None
    if "queue" in step.fields and step.scope.kernel:
        queue = call.name("queue", "device queue", program.device_queues)
    elif "queue" in step.fields:
        queue = call.host_queue("queue", program.queues)
    delay = call.get("delay", kinds.TIME, 0)
    event = events.declare(step.fields.get("event") if what else step.own, per)
    if step.scope.kernel and not (what or event):
        raise step.own.error("a marker on the device needs a name for its event")
    chain = step.setting("chain", kinds.TRUTH, False)
    site = draws.site(step.site)
    result = declare_result(step, per)
    return Enqueue(step.place, guard, step.action, site, per, calls, chain, wait_for, queue, event, result, delay, what)


def declare_result(step: StepKeys, per: int) -> str:
    """Make the name under the step's `result` known to later steps. Returns it, or "" if there is none."""
    if "result" not in step.fields:
        return ""
    node = step.fields["result"]
    step.scope.result(check_name(node.text(), node.place), per == PER_WORK_ITEM)
    return node.text()


def _in_each_call(step: StepKeys) -> StepKeys:
    """The step as each of its calls sees it. With `count`, `i` counts those calls even inside a loop."""
    if "count" not in step.fields or step.scope.names.get("i") not in (ROUND_INDEX, THREAD_INDEX):
        return step
    scope = step.scope.inner()
    scope.names["i"] = CALL_INDEX
    return step._replace(scope=scope)


def _kernel_call(step: StepKeys, events: EventNames, program: Program, per: int) -> KernelCall:
    """Read the kernel, range and arguments of an `enqueue_kernel` step, and learn the arguments' units."""
    kernel = step.name("enqueue_kernel", "kernel", program.signatures)
    callees = list(program.signatures) if kernel.varies else [kernel.value]
    values = []
    passed_events = []
    for name, node in (step.fields["args"].named() if "args" in step.fields else {}).items():
        arguments = [program.signatures[callee][name] for callee in callees]
        if isinstance(node.value, str) and node.value in events.known and not step.scope.has(node.value):
            if not step.scope.kernel:
                raise node.error("a host event cannot be passed to a kernel")
            passed_events.append((name, events.reference(node, step, per)))
        elif any(argument.is_event for argument in arguments):
            if node.value:  # nothing, or an empty list, is no event
                events.reference(node, step, per)
        else:
            value = step.compile(node, kinds.ANY, f"args/{name}")
            values.append((name, value))
            for argument in arguments:
                program.must_read_again |= argument.learn(value.term, node)
    call = KernelCall(
        kernel,
        step.get("global_size", kinds.SIZES),
        step.optional("local_size", kinds.SIZES),
        step.optional("global_offset", kinds.SIZES),
        step.optional("local_args", kinds.SIZE_LIST),
        step.get("flags", kinds.FLAG, NO_WAIT),
        tuple(values),
        tuple(passed_events),
        step.optional("line", kinds.COUNT),
    )
    program.calls.append(call)
    return call


def _transfer(step: StepKeys, program: Program) -> Transfer:
    size = step.optional("bytes", kinds.SIZE)
    time = step.optional("time", kinds.TIME)
    if size is None and time is None:
        raise step.own.error("give either bytes or time")
    name = step.name("enqueue_transfer", "transfer", None)
    direction = step.get("direction", DIRECTIONS, "write")
    in_call = "blocking" in step.fields and step.fields["blocking"].value == "call"
    blocking = in_call or step.setting("blocking", kinds.TRUTH, False)
    mapped = step.setting("mapped", kinds.TRUTH, False)
    pinned = step.setting("pinned", kinds.TRUTH, False) or mapped
    untouched = step.get("untouched", kinds.TRUTH, False)
    transfer = Transfer(name, direction, size, time, blocking, pinned, None, in_call, mapped, untouched)
    if "to" not in step.fields:
        return transfer
    if "direction" in step.fields and (direction.varies or direction.value != "copy"):
        raise step.fields["direction"].error("a transfer to another device is a copy", "Remove 'direction'.")
    to = step.host_queue("to", program.queues)
    return transfer._replace(direction=literal("copy", DIRECTIONS), to=to)
