"""The description of a kernel that its instrumented twin carries, from which the layer replays a work-group."""

from __future__ import annotations

import json
import re
import struct
import zlib
from collections import Counter
from typing import Any

from clsim.counting import ir, prices
from clsim.counting.flow import Flow
from clsim.counting.ir import Function, Operand
from clsim.counting.lowering import Lowering
from clsim.counting.operations import Kind, Operation
from clsim.model.counted_work import FUNCTIONS
from clsim.readers.recording.count_rows import INSTRUCTION_KEYS

# These follow `count.h`.
_HEADER = struct.Struct("<7Ii")
_BLOCK = struct.Struct(f"<6I{len(INSTRUCTION_KEYS)}f")
_OPERATION = struct.Struct("<10I")
_SOURCES = 3
_ADDS, _FLOAT_COORDINATES, _NORMALISED, _MAYBE_NORMALISED, _HAS_DEPTH, _IS_TABLE, _FILTERS = (
    1 << bit for bit in range(7)
)
#: CLK_FILTER_LINEAR, in the initialiser of a sampler.
_LINEAR = 0x20
_NO_ARGUMENT = 0xFFFFFFFF

#: A compiler runs a block of up to this many instructions under a predicate, and can move loads past it.
_PREDICATED = 12
#: Registers that every kernel needs beyond the values that it holds.
_SPARE_REGISTERS = 8


def weight(operations: list[Operation]) -> int:
    """About how many instructions these are."""
    total = sum(n * prices.WEIGHTS.get(key, 1) for each in operations for key, n in each.price.counts.items())
    return round(total)


def coordinates(operation: Operation) -> Operand:
    """The coordinates that a read or write of an image is given."""
    operands = operation.instruction.operands
    return operands[2 if "Sampler" in operands[1].type else 1]


def logged_words(operation: Operation) -> int:
    """How many words a sampled work-item logs for this operation."""
    if operation.kind in (Kind.IMAGE_LOAD, Kind.IMAGE_STORE):
        return 2 if ir.elements(coordinates(operation).type)[0] > 2 else 1
    return int(operation.access is not None)


def describe(function: Function, flow: Flow, lowering: Lowering, facts: dict[str, Any], child: int) -> bytes:
    """Pack the kernel's blocks and operations.

    `facts` goes into the recording as it is. `child` is its number among the program's blocks, or -1.
    """
    writer = _Writer(function)
    blocks = []
    for block in flow.blocks:
        operations = lowering.blocks[block.name]
        first = len(writer.rows)
        if _is_boundary(block.name, flow, lowering):
            writer.add(Kind.BOUNDARY, "", [])
        for operation in operations:
            writer.add_operation(operation)
        counts: Counter[str] = Counter()
        for operation in operations:
            counts.update(operation.price.counts)
        words = 1 + sum(map(logged_words, operations))
        loop_end = flow.loop_ends.get(block.name, 0)
        numbers = first, len(writer.rows), words, weight(operations), loop_end, not block.successors
        blocks.append(_BLOCK.pack(*numbers, *(counts[key] for key in INSTRUCTION_KEYS)))

    everything = [operation for block in lowering.blocks.values() for operation in block]
    has_barrier = any(operation.kind == Kind.BARRIER for operation in everything)
    most_words = 1 + max(sum(map(logged_words, block)) for block in lowering.blocks.values())
    content = b"".join([*blocks, *writer.rows, json.dumps(facts).encode(), b"\0"])
    sizes = len(blocks), len(writer.rows), len(writer.slots), most_words, len(function.parameters)
    return _HEADER.pack(*sizes, has_barrier, zlib.crc32(content) | 1, child) + content


def registers(flow: Flow, lowering: Lowering) -> int:
    """An estimate of the registers of a work-item, from the most 32-bit values that are alive at once."""
    operations = [operation for block in flow.blocks for operation in lowering.blocks[block.name]]
    block_ends = [0]
    for block in flow.blocks:
        block_ends.append(block_ends[-1] + len(lowering.blocks[block.name]))
    position = {block.name: number for number, block in enumerate(flow.blocks)}
    loops = [(block_ends[position[first]], block_ends[last + 1]) for first, last in flow.loop_ends.items()]

    made: dict[str, tuple[int, int]] = {}
    same: dict[str, str] = {}
    last_use: dict[str, int] = {}
    for at, operation in enumerate(operations):
        sources = [same.get(source, source) for source in operation.sources]
        for source in filter(made.__contains__, sources):
            # A value that a loop takes from outside lives until the loop's end.
            ends = [end for start, end in loops if made[source][0] < start <= at < end]
            last_use[source] = max([at, last_use.get(source, 0), *ends])
        is_copy = not operation.price.counts and operation.instruction.opcode != "phi"
        if is_copy and sources:
            same[operation.result] = sources[0]
        elif operation.result.startswith("%") and not is_copy:
            made[operation.result] = at, _words(operation.instruction.type)

    changes = [0] * (len(operations) + 1)
    for name, end in last_use.items():
        changes[made[name][0]] += made[name][1]
        changes[end] -= made[name][1]
    alive = most = 0
    for change in changes:
        alive += change
        most = max(most, alive)
    return most + _SPARE_REGISTERS


def _words(kind: str) -> int:
    if kind.startswith("ptr"):
        return 2 if ir.space(kind) in (ir.GLOBAL, ir.GENERIC) else 1
    return 0 if kind == "i1" else ir.elements(kind)[0] * (1 + (ir.bits(kind) > 32))


def _is_boundary(name: str, flow: Flow, lowering: Lowering) -> bool:
    """Whether the compiler cannot start this block's instructions before those of the blocks ahead of it."""
    if name in flow.loop_ends:
        return True
    predecessors = flow.predecessors[name]
    if len(predecessors) == 1:
        return weight(lowering.blocks[name]) > _PREDICATED
    small = [each for each in predecessors if weight(lowering.blocks[each]) <= _PREDICATED]
    return len(predecessors) - len(small) > 1


class _Writer:
    """Numbers the values, and packs the operations. Slot 0 is the value that is always ready."""

    def __init__(self, function: Function) -> None:
        self.rows: list[bytes] = []
        self.slots = {"": 0, "#unused": 1}
        self._parameters = [parameter.value for parameter in function.parameters]
        self._defined = {each.name: each for each in function.instructions}

    def add_operation(self, operation: Operation) -> None:
        counts = operation.price.counts
        latency = operation.price.depth
        # The cost model knows how long each function takes, so a call is one link of the chain.
        links = 1 if counts.keys() & {*FUNCTIONS, "special"} else latency
        width = pieces = flags = 0
        argument = _NO_ARGUMENT
        if operation.access:
            width = operation.access.width
            pieces = operation.access.pieces
            instruction = operation.instruction
            adds = re.search(r"_(add|sub|inc|dec)|atomicrmw (add|sub)", instruction.subject or instruction.text)
            flags = _ADDS * bool(adds) | _IS_TABLE * operation.is_table
        elif operation.kind == Kind.SHUFFLE:
            pieces = int(counts["local"])
        elif operation.kind in (Kind.IMAGE_LOAD, Kind.IMAGE_STORE):
            image = operation.instruction.operands[0].value
            argument = self._parameters.index(image) if image in self._parameters else _NO_ARGUMENT
            flags = self._image_flags(operation)
        detail = latency, links, width | pieces << 16, flags, argument
        self.add(operation.kind, operation.result, operation.sources, detail)

    def add(self, kind: Kind, result: str, sources: list[str], detail: tuple[int, ...] = (0,) * 5) -> None:
        sources = list(dict.fromkeys(sources))
        while len(sources) > _SOURCES:
            self.add(Kind.COMPUTE, "#sources", sources[:_SOURCES])
            sources = ["#sources", *sources[_SOURCES:]]
        names = [result or "#unused", *sources, *[""] * (_SOURCES - len(sources))]
        self.rows.append(_OPERATION.pack(kind, *(self.slots.setdefault(n, len(self.slots)) for n in names), *detail))

    def _image_flags(self, operation: Operation) -> int:
        count, scalar = ir.elements(coordinates(operation).type)
        flags = _HAS_DEPTH if count > 2 else 0
        if scalar != "float":
            return flags
        sampler = self._defined.get(operation.instruction.operands[1].value)
        bits = ir.integer(sampler.operands[0].value) if sampler and "translate_sampler" in sampler.subject else None
        if bits is not None and bits & _LINEAR:
            flags |= _FILTERS
        # The lowest bit of a sampler's initialiser is CLK_NORMALIZED_COORDS_TRUE.
        return flags | _FLOAT_COORDINATES | (_MAYBE_NORMALISED if bits is None else _NORMALISED * (bits & 1))
