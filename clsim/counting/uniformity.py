"""Which values a compiler knows to be the same for all work-items of a warp."""

from __future__ import annotations

from collections import defaultdict

from clsim.counting import prices
from clsim.counting.flow import Flow
from clsim.counting.ir import Instruction

_OWN_TO_WORK_ITEM = (
    *("get_global_id", "get_local_id", "get_global_linear", "get_local_linear", "get_sub_group"),
    *("atom", "work_group_scan", "sub_group_scan", "intel_sub_group"),
)


def varying_values(flow: Flow) -> set[str]:
    """The values that follow from a work-item's own ID, directly or through the way that it took."""
    users: dict[str, list[str]] = defaultdict(list)
    pending = []
    conditions = {block.name: [each.value for each in block.instructions[-1].operands] for block in flow.blocks}
    for block in flow.blocks:
        before = flow.predecessors[block.name]
        deciding = [] if block.name in flow.loop_ends else [*before, *(b for a in before for b in flow.predecessors[a])]
        for each in block.instructions:
            ways = [value for name in deciding for value in conditions[name]] if each.opcode == "phi" else []
            for value in [*(operand.value for operand in each.operands), *ways]:
                users[value].append(each.name)
            if _is_own(each):
                pending.append(each.name)
    found: set[str] = set()
    while pending:
        if (name := pending.pop()) and name not in found:
            found.add(name)
            pending += users[name]
    return found


def _is_own(instruction: Instruction) -> bool:
    if instruction.opcode == "call":
        return prices.plain_name(instruction.subject).startswith(_OWN_TO_WORK_ITEM)
    return instruction.opcode in ("alloca", "atomicrmw", "cmpxchg")
