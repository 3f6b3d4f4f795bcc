"""The kinds of loop that the replay treats apart."""

from __future__ import annotations

from clsim.counting import ir
from clsim.counting.flow import Flow
from clsim.counting.operations import Flag, Kind, Operation, weight
from clsim.counting.pointers import Pointers

Blocks = dict[str, list[Operation]]
#: A loop that is unrolled by four is unrolled by four once more while it stays within the first of these numbers of
#: instructions. With a fixed count it is unrolled further, up to the second.
_COUNTED_BODY, _FIXED_BODY = 224, 256


def mark_retries(flow: Flow, blocks: Blocks) -> set[int]:
    """Mark each compare-and-exchange that a loop repeats on one address. Gives the positions of those loops."""
    made_in = {each.name: at for at, block in enumerate(flow.blocks) for each in block.instructions}
    exchanges = [
        (at, each)
        for at, block in enumerate(flow.blocks)
        for each in blocks[block.name]
        if Flag.EXCHANGES in each.flags
    ]
    loops = set()
    pointers = set()
    for at, each in exchanges:
        first, last = flow.loops[at]
        if last and each.access and made_in.get(each.access.pointer.value, -1) < first:
            loops.add(first)
            pointers.add(each.access.pointer)
    for _, each in exchanges:  # A compiler may have put the first try ahead of its loop.
        if each.access and each.access.pointer in pointers:
            each.flags |= Flag.RETRIES
    return loops


def has_open_loop(flow: Flow, blocks: Blocks) -> bool:
    """Whether data may decide if a loop runs, or for how long, so that any group may be far slower than the rest."""
    position = {block.name: at for at, block in enumerate(flow.blocks)}
    latest = max(map(position.__getitem__, flow.loop_ends), default=0)
    makers = {each.result: each for operations in blocks.values() for each in operations if each.result[:1] == "%"}
    pending = []
    for at, block in enumerate(flow.blocks):
        first, last = flow.loops[at]
        leaves = last and not all(first <= position[name] <= last for name in block.successors)
        if len(block.successors) > 1 and (leaves or at < latest):
            pending.append(blocks[block.name][-1])
    while pending:
        operation = pending.pop()
        if operation.kind not in (Kind.COMPUTE, Kind.BRANCH) or operation.instruction.opcode == "fcmp":
            return True
        pending += (makers.pop(name) for name in operation.sources if name in makers)
    return False


def join(flow: Flow, position: int, blocks: Blocks, pointers: Pointers) -> int:
    """How many turns of this block a compiler unrolls into one beyond those that LLVM has here. Marks what they share.

    It must be a short loop by itself that counts its turns. An unsigned index may wrap, so its addresses do not
    advance evenly, and then the loop stays as it is. So does one that LLVM was free to unroll and has left, as a
    pragma may ask.
    """
    block = flow.blocks[position]
    operations = blocks[block.name]
    if not position or flow.loops[position] != (position, position) or not block.instructions[-1].operands:
        return 1
    made = {each.result: each for each in operations}
    test = made.get(block.instructions[-1].operands[0].value)
    if (
        test is None
        or test.instruction.opcode != "icmp"
        or any(pointers.wraps(each.name) for each in block.instructions)
    ):
        return 1
    compared, limit = sorted((each.value for each in test.instruction.operands), key=made.__contains__, reverse=True)
    counter = made.get(compared)
    steps = [pointers.step(value, position) for value in [compared, *counter.sources]] if counter else []
    strides = [abs(step[()]) for step in steps if step and step.keys() == {()}]
    if counter is None or limit in made or not strides:
        return 1
    if strides[0] == 1 and not any(each.kind == Kind.BARRIER for each in operations):
        return 1
    for each in (counter, test, operations[-1]):
        each.steers = True
    size = weight([each for each in operations if not each.steers])
    if ir.is_constant(limit):
        _mark_carried(operations, position, pointers)
        return next(turns for turns in (8, 4, 2, 1) if turns * size <= _FIXED_BODY or turns == 1)
    return 4 if 4 * size <= _COUNTED_BODY else 1


def _mark_carried(operations: list[Operation], position: int, pointers: Pointers) -> None:
    """A window that slides over an array, as a filter's does, is loaded once for all the turns that are joined."""
    if any(each.has_effect and not each.access and each.kind != Kind.BRANCH for each in operations):
        return
    changed = {each.sources[-1] for each in operations if each.access and each.access.action != "load"}
    loads = {
        each: (pointers.addresses.of(each.access.pointer), each.access.width, each.access.pieces)
        for each in operations
        if each.access and each.kind in (Kind.LOAD, Kind.LOCAL_LOAD) and Flag.BYPASSES_L1 not in each.flags
    }
    loaded = set(loads.values())
    for each, (address, *size) in loads.items():
        stride = pointers.stride(address, position)
        if (
            stride
            and each.sources[-1] not in changed
            and (address._replace(offset=address.offset + stride), *size) in loaded
        ):
            each.flags |= Flag.IS_CARRIED
            each.steers = True
