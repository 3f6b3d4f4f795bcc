"""The kinds of loop that the replay treats apart."""

from __future__ import annotations

from clsim.counting.flow import Flow
from clsim.counting.operations import Flag, Kind, Operation, weight

Blocks = dict[str, list[Operation]]
#: An assembler unrolls a loop by four once more if its body, already unrolled by four, is no longer than this.
_SHORT_BODY = 48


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


def unrolls_again(flow: Flow, position: int, blocks: Blocks) -> bool:
    """Whether this block is a short loop by itself, which counts its turns and has been unrolled by four.

    An unsigned index may wrap, so its addresses do not advance evenly, and then the loop stays as it is.
    """
    block = flow.blocks[position]
    operations = blocks[block.name]
    if flow.loops[position] != (position, position) or weight(operations) > _SHORT_BODY:
        return False
    defined = {each.name: each for each in block.instructions}
    test = next((defined.get(each.value) for each in block.instructions[-1].operands), None)
    steps = [defined[each.value] for each in test.operands if each.value in defined] if test else []
    counts_fours = any(each.opcode == "add" and _is_multiple_of_four(each.operands[1].value) for each in steps)
    wraps = any(
        each.opcode == "zext" and each.type == "i64" and " nneg " not in each.text for each in block.instructions
    )
    return counts_fours and not wraps and not any(each.kind == Kind.BARRIER for each in operations)


def _is_multiple_of_four(value: str) -> bool:
    return value.lstrip("-").isdigit() and int(value) % 4 == 0
