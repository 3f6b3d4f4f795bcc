"""The description of a kernel that its instrumented twin carries, from which the layer replays a work-group."""

from __future__ import annotations

import json
import struct
import zlib
from collections import Counter, defaultdict
from typing import Any

from clsim.counting import ir, prices
from clsim.counting.flow import Flow
from clsim.counting.ir import Function, Operand
from clsim.counting.loops import has_open_loop
from clsim.counting.lowering import Lowering
from clsim.counting.operations import NO_FLAGS, Flag, Kind, Operation, weight
from clsim.counting.registers import Registers
from clsim.model.counted_work import FUNCTIONS
from clsim.readers.recording.count_rows import INSTRUCTION_KEYS, OVERLAPPING, WEIGHTS

# These follow `count.h`.
_HEADER = struct.Struct("<12Ii")
_BLOCK = struct.Struct("<9I")
_PART = struct.Struct(f"<3I{1 + len(INSTRUCTION_KEYS)}f")
_OPERATION = struct.Struct("<10I")
_SOURCES = 3
_MOST_PLACES = 1 << 16
#: CLK_FILTER_LINEAR, in the initialiser of a sampler.
_LINEAR = 0x20
_NO_ARGUMENT = 0xFFFFFFFF


def coordinates(operation: Operation) -> Operand:
    """The coordinates that a read or write of an image is given."""
    operands = operation.instruction.operands
    return operands[2 if "Sampler" in operands[1].type else 1]


def logged_words(operation: Operation) -> int:
    """How many words a sampled work-item logs for this operation."""
    if operation.kind in (Kind.IMAGE_LOAD, Kind.IMAGE_STORE):
        return 2 if ir.elements(coordinates(operation).type)[0] > 2 else 1
    return int(operation.access is not None)


def contends(operation: Operation) -> bool:
    """Whether every work-item lists this access, for the layer to find where a launch contends."""
    return operation.kind == Kind.ATOMIC or Flag.IS_FLAG in operation.flags


def describe(
    function: Function, flow: Flow, lowering: Lowering, facts: dict[str, Any], registers: Registers, child: int
) -> bytes:
    """Pack the kernel's blocks and operations.

    `facts` goes into the recording, with the line of each place. `child` is the kernel's number among the
    program's blocks, or -1.
    """
    everything = [operation for block in lowering.blocks.values() for operation in block]
    writer = _Writer(function, everything)
    blocks = []
    parts = []
    for position, block in enumerate(flow.blocks):
        operations = lowering.blocks[block.name]
        first = len(writer.rows)
        if _is_boundary(block.name, flow, lowering):
            writer.add(Kind.BOUNDARY, "", [])
        by_place = defaultdict(list)
        for operation in operations:
            writer.add_operation(operation, ["#predicate"] if block.name in lowering.predicated else [])
            by_place[writer.place(operation), operation.steers].append(operation)
        parts += [_PART.pack(position, *key, weight(own), *_counts(own)) for key, own in by_place.items()]
        in_flight = registers.in_flight[flow.loops[position][1] > 0]
        sizes = 1 + sum(map(logged_words, operations)), weight(operations), in_flight
        loop = *flow.loops[position], flow.loops[position][0] in lowering.retry_loops, lowering.joins[position]
        blocks.append(_BLOCK.pack(first, len(writer.rows), *sizes, *loop))

    has_barrier = any(operation.kind == Kind.BARRIER for operation in everything)
    most_words = 1 + max(sum(map(logged_words, block)) for block in lowering.blocks.values())
    written = json.dumps(facts | {"lines": list(writer.places)}).encode()
    content = b"".join([*blocks, *parts, *writer.rows, written, b"\0"])
    lengths = len(blocks), len(parts), len(writer.rows), len(writer.places), len(writer.slots), most_words
    traits = registers.window, has_barrier, has_open_loop(flow, lowering.blocks), any(map(contends, everything))
    return _HEADER.pack(*lengths, len(function.parameters), *traits, zlib.crc32(content) | 1, child) + content


def _counts(operations: list[Operation]) -> list[float]:
    counts: Counter[str] = Counter()
    for each in operations:
        counts.update(each.price.counts)
        if each.is_uniform and each.access:
            counts["uniform_loads"] += each.access.pieces if each.kind == Kind.LOAD else 0
        elif each.is_uniform:
            counts.update({"uniform": sum(each.price.counts.values())})
        counts.update(prices.plain_on_one_alu(each.instruction, each.price, each.is_uniform or each.fused_uniform))
    return [counts[key] for key in INSTRUCTION_KEYS]


def _is_boundary(name: str, flow: Flow, lowering: Lowering) -> bool:
    """Whether the compiler cannot start this block's instructions before those of the blocks ahead of it."""
    return name in flow.loop_ends or not lowering.predicated.intersection([name, *flow.predecessors[name]])


class _Writer:
    """Numbers the values, and packs the operations. Slot 0 is the value that is always ready."""

    def __init__(self, function: Function, operations: list[Operation]) -> None:
        self.rows: list[bytes] = []
        self.slots = {"": 0, "#unused": 1}
        self.places = {0: 0}
        self._parameters = [parameter.value for parameter in function.parameters]
        self._defined = {each.name: each for each in function.instructions}
        self._used = {source for each in operations for source in each.sources}
        #: For each memory that has atomics, the name of the point after the latest.
        self._after = {each.sources[-1]: f"#after{each.sources[-1]}" for each in operations if each.kind == Kind.ATOMIC}

    def place(self, operation: Operation) -> int:
        """The number of the operation's line of the source."""
        line = operation.instruction.line
        return self.places.setdefault(line, len(self.places)) if len(self.places) < _MOST_PLACES else 0

    def add_operation(self, operation: Operation, predicates: list[str]) -> None:
        counts = operation.price.counts
        latency = operation.price.depth
        calls = counts.keys() & FUNCTIONS.keys()
        links = latency
        width = pieces = 0
        flags = operation.flags
        if calls:  # The cost model knows how long each function takes. Those of a vector's elements may overlap.
            flags |= Flag.IS_CALL
            links = round(sum(WEIGHTS[key] * min(counts[key], 1) for key in calls & OVERLAPPING))
        argument = operation.merged_width or _NO_ARGUMENT
        if operation.access:
            width = operation.access.width
            pieces = operation.access.pieces
        elif operation.kind == Kind.SHUFFLE:
            pieces = int(counts["local"])
        elif operation.kind in (Kind.IMAGE_LOAD, Kind.IMAGE_STORE):
            image = operation.instruction.operands[0].value
            argument = self._parameters.index(image) if image in self._parameters else _NO_ARGUMENT
            flags = self._image_flags(operation)
        detail = latency, links, width | pieces << 16, int(flags) | self.place(operation) << 16, argument
        if operation.kind == Kind.BRANCH and "branch" not in counts:
            self.add(Kind.COMPUTE, "#predicate", operation.sources, detail)
            return
        # A load does not overtake an atomic, and its data comes after any that the atomic returns.
        after = [self._after[each] for each in operation.sources if each in self._after]
        sources = operation.sources + predicates + (after if operation.kind == Kind.LOAD else [])
        self.add(operation.kind, operation.result, sources, detail)
        if operation.kind == Kind.ATOMIC:
            self.add(Kind.COMPUTE, after[-1], [operation.result] if operation.result in self._used else sources)

    def add(self, kind: Kind, result: str, sources: list[str], detail: tuple[int, ...] = (0,) * 5) -> None:
        sources = list(dict.fromkeys(sources))
        while len(sources) > _SOURCES:
            self.add(Kind.COMPUTE, "#sources", sources[:_SOURCES])
            sources = ["#sources", *sources[_SOURCES:]]
        names = [result or "#unused", *sources, *[""] * (_SOURCES - len(sources))]
        self.rows.append(_OPERATION.pack(kind, *(self.slots.setdefault(n, len(self.slots)) for n in names), *detail))

    def _image_flags(self, operation: Operation) -> Flag:
        count, scalar = ir.elements(coordinates(operation).type)
        flags = Flag.HAS_DEPTH if count > 2 else NO_FLAGS
        if scalar != "float":
            return flags
        sampler = self._defined.get(operation.instruction.operands[1].value)
        bits = ir.integer(sampler.operands[0].value) if sampler and "translate_sampler" in sampler.subject else None
        if bits is not None and bits & _LINEAR:
            flags |= Flag.FILTERS
        # The lowest bit of a sampler's initialiser is CLK_NORMALIZED_COORDS_TRUE.
        normalised = Flag.MAYBE_NORMALISED if bits is None else Flag.NORMALISED if bits & 1 else NO_FLAGS
        return flags | Flag.FLOAT_COORDINATES | normalised
