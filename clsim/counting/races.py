"""Whether a race between work-groups may decide how much work there is. The CPU's outcome then need not be a GPU's."""

from __future__ import annotations

from clsim.counting.flow import Flow
from clsim.counting.lowering import Lowering
from clsim.counting.operations import Flag, Kind, Operation


def depends_on_race(flow: Flow, lowering: Lowering) -> bool:
    """Whether the kernel polls memory that it writes, or has a branch on what other work-items may be writing.

    The result of an atomic addition is left out: it gives out places, and their number is the same in any order.
    """
    operations = [each for block in flow.blocks for each in lowering.blocks[block.name]]
    addresses = lowering.addresses
    written = [
        each.access.pointer
        for each in operations
        if each.access and each.kind in (Kind.STORE, Kind.ATOMIC) and Flag.RETRIES not in each.flags
    ]
    loaded = _reached(
        [each.result for each in operations if each.kind == Kind.LOAD and not each.is_uniform], operations
    )
    racing = []
    for each in operations:
        if each.kind != Kind.LOAD or each.access is None:
            continue
        origins = addresses.origins(each.access.pointer)
        stores = [pointer for pointer in written if addresses.origins(pointer) & origins]
        if stores and Flag.BYPASSES_L1 in each.flags:
            return True
        # An address that comes from memory, as a neighbour's in a graph does, may be any work-item's.
        if stores and loaded.intersection(each.sources):
            racing.append(each.result)
    reached = _reached(racing, operations)
    return any(each.kind == Kind.BRANCH and reached.intersection(each.sources) for each in operations)


def _reached(values: list[str], operations: list[Operation]) -> set[str]:
    found = set(values)
    for each in operations:
        if each.result.startswith("%") and found.intersection(each.sources):
            found.add(each.result)
    return found
