"""The operations that a GPU would issue for a kernel, as the replay knows them."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from clsim.counting.accesses import Access
from clsim.counting.ir import Instruction
from clsim.counting.prices import FREE, Price
from clsim.readers.recording.count_rows import WEIGHTS


class Kind(enum.IntEnum):
    """What the replay does for an operation. `count.h` has the same list, with the meanings."""

    COMPUTE = 0
    BRANCH = enum.auto()
    BOUNDARY = enum.auto()
    BARRIER = enum.auto()
    SHUFFLE = enum.auto()
    LOAD = enum.auto()
    STORE = enum.auto()
    ATOMIC = enum.auto()
    LOCAL_LOAD = enum.auto()
    LOCAL_STORE = enum.auto()
    LOCAL_ATOMIC = enum.auto()
    CONSTANT_LOAD = enum.auto()
    PRIVATE_LOAD = enum.auto()
    PRIVATE_STORE = enum.auto()
    IMAGE_LOAD = enum.auto()
    IMAGE_STORE = enum.auto()


class Flag(enum.IntFlag):
    """What else the replay must know of an operation. `count.h` has the same list."""

    MERGES = enum.auto()  # an atomic that the compiler combines over the warp, and one work-item makes
    INCREMENTS = enum.auto()  # one that adds 1 and gives no result, which local memory combines itself
    EXCHANGES = enum.auto()  # a compare-and-exchange
    RETRIES = enum.auto()  # one that is repeated until it succeeds
    IS_FLAG = enum.auto()  # a store to one address for the whole warp
    BYPASSES_L1 = enum.auto()  # a volatile or atomic load
    IS_TABLE = enum.auto()  # a load from one of the program's own constant arrays, as global memory
    FLOAT_COORDINATES = enum.auto()
    NORMALISED = enum.auto()
    MAYBE_NORMALISED = enum.auto()
    HAS_DEPTH = enum.auto()
    FILTERS = enum.auto()
    IS_CALL = enum.auto()  # of a maths function
    OF_VECTOR = enum.auto()  # a part of a vector that is not aligned
    IS_HOISTED = enum.auto()  # what a global load needs, and so goes ahead of other work with it
    IS_CARRIED = enum.auto()  # a load of what the turn before has loaded, which a joined turn does not repeat


NO_FLAGS = Flag(0)
#: The loads that go through L1.
CACHED_LOADS = (Kind.LOAD, Kind.PRIVATE_LOAD, Kind.IMAGE_LOAD)


@dataclass(eq=False)
class Operation:
    """`result` and `sources` name values. A name that starts with `#` stands for the contents of a memory."""

    instruction: Instruction
    price: Price = FREE
    sources: list[str] = field(default_factory=list)
    result: str = ""
    kind: Kind = Kind.COMPUTE
    access: Access | None = None
    has_effect: bool = False
    is_fused: bool = False
    fused_uniform: bool = False  # whether what it took in is the same for the whole warp
    steers: bool = False  # whether joined turns of its loop share one, as they do the step to the next turn
    is_uniform: bool = False  # whether it is integer work, or a load, that is the same for the whole warp
    flags: Flag = NO_FLAGS
    #: Of a local load, the width of each that was merged into it. Of a global one, that of the load that it may join.
    merged_width: int = 0


def weight(operations: list[Operation]) -> int:
    """About how many instructions these are."""
    return round(sum(n * WEIGHTS.get(key, 1) for each in operations for key, n in each.price.counts.items()))
