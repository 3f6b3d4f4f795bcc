"""The operations that a GPU would issue for a kernel, as the replay knows them."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from clsim.counting.accesses import Access
from clsim.counting.ir import Instruction
from clsim.counting.prices import FREE, Price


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
    is_table: bool = False  # whether it reads one of the program's own constant arrays
