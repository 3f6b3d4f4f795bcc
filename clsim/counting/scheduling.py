"""What a GPU's compiler does to the operations when it assigns registers and orders the instructions.

Each rule was read off the machine code that NVIDIA's assembler makes of real kernels.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict

from clsim.counting import ir, prices
from clsim.counting.accesses import WIDEST, Access
from clsim.counting.addresses import Addresses
from clsim.counting.built_ins import OF_VECTOR
from clsim.counting.flow import Flow
from clsim.counting.ir import Function
from clsim.counting.operations import CACHED_LOADS, NO_FLAGS, Flag, Kind, Operation, weight
from clsim.counting.prices import Price

Blocks = dict[str, list[Operation]]
#: A compiler runs a block of up to this many instructions under a predicate.
_PREDICATED = 7
#: Every kernel sets up its stack and its access to memory, and ends.
_FRAME = 3


def share_reciprocals(blocks: Blocks, flow: Flow) -> None:
    """A kernel that divides by the same integer again works out its reciprocal once, and then multiplies.

    For a signed division it does so in each turn of a loop.
    """
    position = {block.name: number for number, block in enumerate(flow.blocks)}
    made_in = {each.name: position[block.name] for block in flow.blocks for each in block.instructions}
    known = set()
    for name, operations in blocks.items():
        loop = flow.loops[position[name]][0]
        for each in operations:
            if "integer_divide" in each.price.counts:
                divisor = each.instruction.operands[-1].value
                is_signed = each.instruction.opcode in ("sdiv", "srem")
                if (divisor, loop) in known or (made_in.get(divisor, 0) < loop and not is_signed):
                    each.price = prices.BY_RECIPROCAL[is_signed].times(each.price.counts["integer_divide"])
                known.add((divisor, loop))


def share_reductions(blocks: Blocks) -> None:
    """The sine and the cosine of one angle in one block cost what `sincos` does."""
    for operations in blocks.values():
        first: dict[str, Operation] = {}
        for each in operations:
            if each.price.counts.keys() == {"sin"} and not each.has_effect:
                other = first.setdefault(each.instruction.operands[0].value, each)
                if other is not each:
                    other.price = prices.SINE_AND_COSINE.times(each.price.counts["sin"])
                    each.price = prices.FREE
                    each.sources = [other.result]


def predicate(blocks: Blocks, flow: Flow) -> set[str]:
    """Take away the branches around short blocks, and give those blocks."""
    after = {block.name: block.successors for block in flow.blocks}
    found = set()
    for name, successors in after.items():
        sides = {
            each
            for each in successors
            if len(flow.predecessors[each]) == len(after[each]) == 1 and _can_be_predicated(blocks[each])
        }
        joined = {after[each][0] if each in sides else each for each in successors}
        if len(successors) == 2 and len(joined) == 1:
            blocks[name][-1].price = prices.price(integer=1)
            found |= sides
    return found


def _can_be_predicated(operations: list[Operation]) -> bool:
    """A call or an atomic keeps its branch, however short the block."""
    calls = any(each.has_effect and (not each.access or each.access.action == "atomic") for each in operations)
    addresses = [each for each in operations if each.instruction.opcode == "getelementptr" and weight([each])]
    return weight(operations) - weight(addresses) + len(addresses) <= _PREDICATED and not calls


def hoist_addresses(blocks: Blocks, flow: Flow, predicated: set[str]) -> None:
    """Mark what global loads need. A compiler starts those as early as its registers allow."""
    makers = {each.result: each for operations in blocks.values() for each in operations if each.result[:1] == "%"}
    pending = []
    for name, operations in blocks.items():
        loads = [each for each in operations if each.kind in CACHED_LOADS]
        pending += loads
        if loads and name in predicated:
            pending.append(blocks[flow.predecessors[name][0]][-1])
    while pending:
        operation = pending.pop()
        if Flag.IS_HOISTED not in operation.flags:
            operation.flags |= Flag.IS_HOISTED
            pending += filter(None, map(makers.get, operation.sources))


def add_moves(blocks: Blocks, flow: Flow, function: Function, varying: set[str]) -> None:
    """Add the instructions that compute nothing and still take their turn.

    Those load each argument, set a variable to a constant on one side of an `if`, and mark where the work-items
    of a warp meet again after a branch on which they may part.
    """
    position = {block.name: number for number, block in enumerate(flow.blocks)}
    used = {operand.value for each in function.instructions for operand in each.operands}
    entry = blocks[flow.blocks[0].name]
    if entry:
        _add(entry[0], _FRAME + sum(parameter.value in used for parameter in function.parameters))
    for block in flow.blocks:
        repeats = any(position[successor] <= position[block.name] for successor in block.successors)
        for each in blocks[block.name]:
            values = [operand.value for operand in each.instruction.operands]
            if each.instruction.opcode == "phi" and block.name not in flow.loop_ends:
                _add(each, int(each.instruction.type != "i1" and any(map(ir.is_constant, values))))
            elif "branch" in each.price.counts and not repeats and varying.intersection(values):
                _add(each, 2)


def let_loads_overtake(operations: list[Operation], addresses: Addresses) -> None:
    """A load need not wait for its block's earlier stores if they all lie at other fixed distances from it."""
    stored: dict[str, list[Access]] = defaultdict(list)
    for operation in operations:
        access = operation.access
        if access and access.action == "store":
            stored[operation.result].append(access)
        elif access and access.action == "load":
            earlier = stored[operation.sources[-1]]
            if earlier and all(_lie_apart(access, each, addresses) for each in earlier):
                operation.sources.pop()


def keep_clobbered_loads_on_lanes(blocks: Blocks, flow: Flow) -> None:
    """A scalar cache does not see the kernel's stores, so LLVM gives it no load that one of them may come before."""
    position = {block.name: number for number, block in enumerate(flow.blocks)}
    loops = [(position[first], last) for first, last in flow.loop_ends.items()]
    written_from: dict[str, int] = {}
    for at, block in enumerate(flow.blocks):
        reaches = min((first for first, last in loops if first <= at <= last), default=at + 1)
        for each in blocks[block.name]:
            if each.kind in (Kind.STORE, Kind.ATOMIC):
                written_from.setdefault(each.sources[-1], reaches)
    for at, block in enumerate(flow.blocks):
        for each in blocks[block.name]:
            if each.kind == Kind.LOAD and each.access and ir.space(each.access.pointer.type) != ir.CONSTANT:
                each.is_uniform &= at < written_from.get(each.sources[-1], at + 1)


def find_wide_accesses(operations: list[Operation], addresses: Addresses) -> None:
    """Mark the global accesses that other vendors' compilers make into a wide one, however they are aligned.

    Those are the parts of a vector, and under LLVM for AMD also loads of whole words that lie side by side.
    """
    rows: dict[object, dict[int, Operation]] = defaultdict(dict)
    stores: Counter[str] = Counter()
    for each in operations:
        access = each.access
        if each.kind == Kind.BARRIER or (access and access.action != "load"):
            stores[each.sources[-1] if access else ""] += 1
        if each.kind not in (Kind.LOAD, Kind.STORE) or not access or each.is_uniform or each.flags:
            continue
        is_load = each.kind == Kind.LOAD
        each.merged_width = min(access.width * access.pieces, WIDEST)
        each.flags = Flag.OF_VECTOR if access.pieces > 1 or OF_VECTOR in each.instruction.text else NO_FLAGS
        if access.pieces == 1 and access.element is None and (each.flags or (is_load and access.width >= 4)):
            address = addresses.of(access.pointer)
            since = stores[""], stores[each.sources[-1]] if is_load else None
            rows[since, address.variable_part, access.width, each.flags].setdefault(address.offset, each)
    for row in rows.values():
        while row:
            first = min(row)
            width = row[first].merged_width
            adjacent = list(itertools.takewhile(row.__contains__, range(first, first + WIDEST, width)))
            for offset in adjacent:
                row.pop(offset).merged_width = width * len(adjacent)


def _lie_apart(one: Access, other: Access, addresses: Addresses) -> bool:
    first = addresses.of(one.pointer)
    second = addresses.of(other.pointer)
    if (one.element, other.element) != (None, None) or first.variable_part != second.variable_part:
        return False
    return not -one.width * one.pieces < first.offset - second.offset < other.width * other.pieces


def _add(operation: Operation, moves: int) -> None:
    if moves:
        counts = operation.price.counts
        operation.price = Price(counts | {"integer": counts.get("integer", 0) + moves}, operation.price.depth)
