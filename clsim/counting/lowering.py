"""Turning an optimised kernel into the operations that a GPU would issue for it.

This does on paper what the last stages of a GPU's compiler do. It shares addresses that differ by a constant, fuses
pairs of operations, merges neighbouring reads of local memory, and keeps in registers what can be kept there.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from clsim.counting import ir, loops, prices, scheduling
from clsim.counting.accesses import WIDEST, Access, accesses, computes_too
from clsim.counting.addresses import Addresses
from clsim.counting.flow import Flow
from clsim.counting.ir import Function, Instruction, Layout, Operand
from clsim.counting.operations import NO_FLAGS, Flag, Kind, Operation
from clsim.counting.pointers import Pointers
from clsim.counting.prices import FREE, Price, price
from clsim.counting.uniformity import varying_values

_KINDS = {
    ir.GLOBAL: {"load": (Kind.LOAD, "loads"), "store": (Kind.STORE, "stores"), "atomic": (Kind.ATOMIC, "atomics")},
    ir.LOCAL: {
        "load": (Kind.LOCAL_LOAD, "local"),
        "store": (Kind.LOCAL_STORE, "local"),
        "atomic": (Kind.LOCAL_ATOMIC, "local"),
    },
    ir.CONSTANT: {"load": (Kind.CONSTANT_LOAD, "constant")},
    ir.PRIVATE: {"load": (Kind.PRIVATE_LOAD, "loads"), "store": (Kind.PRIVATE_STORE, "stores")},
}
#: The operations that take in one of these when they are its only use, as a multiply-add takes in a multiplication.
_FUSES = {
    "fadd": {"fmul"},
    "fsub": {"fmul"},
    "add": {"mul", "add", "sub", "shl", "mul24"},
    "sub": {"mul", "add", "sub"},
    **dict.fromkeys(("and", "or", "xor"), frozenset({"and", "or", "xor"})),
}
#: The instructions that a scalar unit has.
_SCALAR = {"integer", "logic", "multiply", "branch"}
_MOVES = ("phi", "freeze", "alloca", "shufflevector", "extractvalue", "insertvalue", "ret", "unreachable")


class UncountableError(Exception):
    """The kernel has something that cannot be followed. The message says what."""


class Style(NamedTuple):
    """How a program as a whole is compiled."""

    contracts: bool  # whether a multiplication and an addition may be fused
    # NVIDIA's OpenCL reads `constant` arguments as global memory, and then the program's own constant arrays too.
    has_constant_cache: bool


class Lowering:
    """`blocks` has the operations of each block, by its name.

    A child reads what its block captured through its first parameter.
    """

    def __init__(self, function: Function, flow: Flow, layout: Layout, style: Style, *, is_child: bool) -> None:
        self.addresses = Addresses(function, layout)
        self._layout = layout
        self._style = style
        self._defined = {each.name: each for each in function.instructions if each.name}
        parameters = dict(zip(function.parameters, function.declared, strict=True))
        self._restricted = {each for each, text in parameters.items() if " noalias " in text}
        self._arguments = {each for each, text in parameters.items() if " byval(" in text}
        self._arguments |= set(function.parameters[:is_child])
        self._in_memory = self._indexed_arrays(function)
        self._pointers = Pointers(flow, self.addresses)
        self._varying = varying_values(flow)
        self._used = {operand.value for each in function.instructions for operand in each.operands}
        self.blocks = {
            block.name: [operation for each in block.instructions for operation in self._lower(each)]
            for block in flow.blocks
        }
        self._drop_unused()
        self._fuse()
        scheduling.share_reciprocals(self.blocks, flow)
        scheduling.share_reductions(self.blocks)
        #: The blocks that run under a predicate, with no branch around them.
        self.predicated = scheduling.predicate(self.blocks, flow)
        scheduling.add_moves(self.blocks, flow, function, self._varying)
        #: For each block, how many of its turns the compiler joins into one, if it is a loop by itself.
        self.joins = [loops.join(flow, at, self.blocks, self._pointers) for at in range(len(flow.blocks))]
        #: The positions of the loops that repeat a compare-and-exchange until it succeeds.
        self.retry_loops = loops.mark_retries(flow, self.blocks)
        for operations in self.blocks.values():
            self._merge_local_loads(operations)
            scheduling.let_loads_overtake(operations, self.addresses)
            for each in operations:
                each.is_uniform = self._is_uniform(each)
        scheduling.keep_clobbered_loads_on_lanes(self.blocks, flow)
        for operations in self.blocks.values():
            scheduling.find_wide_accesses(operations, self.addresses)
        scheduling.hoist_addresses(self.blocks, flow, self.predicated)

    @property
    def private_arrays(self) -> dict[str, int]:
        """The size of each private array that cannot be kept in registers."""
        arrays = (self._defined.get(each.value) for each in sorted(self._in_memory))
        return {each.name: self._layout.size(each.subject) for each in arrays if each and each.opcode == "alloca"}

    def _is_uniform(self, operation: Operation) -> bool:
        instruction = operation.instruction
        if self._varying.intersection([instruction.name, *(each.value for each in instruction.operands)]):
            return False
        if operation.access:
            return operation.kind in (Kind.LOAD, Kind.CONSTANT_LOAD) and not operation.access.is_block
        return operation.price.counts.keys() <= _SCALAR and ir.elements(instruction.type)[1] not in ("float", "double")

    def _indexed_arrays(self, function: Function) -> set[Operand]:
        """The private variables that some access reaches at an offset that is not constant."""
        found: set[Operand] = set()
        for instruction in function.instructions:
            for access in accesses(instruction, self._layout):
                if self.addresses.space(access.pointer) == ir.PRIVATE and not self._is_fixed(access):
                    found |= self.addresses.origins(access.pointer)
        return found

    def _is_fixed(self, access: Access) -> bool:
        address = self.addresses.of(access.pointer)
        origins = [each.value for each in self.addresses.origins(access.pointer)]
        indexed = access.element is not None and not ir.is_constant(access.element.value)
        return not address.terms and not indexed and origins == [address.base]

    def _lower(self, instruction: Instruction) -> list[Operation]:
        opcode = instruction.opcode
        sources = [each.value for each in instruction.operands if each.value in self._defined]
        operation = Operation(instruction, FREE, sources, instruction.name)
        if found := accesses(instruction, self._layout):
            made = [self._access(instruction, access, sources) for access in found]
            if not computes_too(instruction):
                return made
            operation.price = prices.arithmetic(instruction)
            operation.has_effect = True
            made[0].sources.append(instruction.name)
            return [operation, *(store for store in made if store.access)]
        if opcode == "call":
            return self._call(operation)
        if opcode in ("br", "switch"):
            tests = (
                max(1, (len(re.findall("label ", instruction.text)) - 1).bit_length()) if instruction.operands else 0
            )
            operation.price = price(branch=tests, logic=tests * (opcode == "switch"))
            operation.kind = Kind.BRANCH
            operation.has_effect = bool(tests)
        elif opcode == "getelementptr":
            self._pointers.lower(operation)
        elif opcode in ("extractelement", "insertelement"):
            if not ir.is_constant(instruction.operands[-1].value):
                operation.price = price(2, logic=2 * ir.elements(instruction.operands[0].type)[0])
        elif opcode not in _MOVES and opcode != "fence":
            operation.price = self._arithmetic(instruction)
        return [operation]

    def _arithmetic(self, instruction: Instruction) -> Price:
        values = [each.value for each in instruction.operands]
        found = prices.arithmetic(instruction)
        if instruction.type == "i1" and instruction.opcode in ("and", "or", "xor", "select"):
            return FREE  # A comparison combines its outcome with an earlier one.
        if instruction.type != "i64" or instruction.opcode not in ir.BINARY:
            return found
        # These move or select one half of a pair of registers.
        if values[1] == {"and": "4294967295", "shl": "32", "lshr": "32", "ashr": "32"}.get(instruction.opcode):
            return FREE
        narrow = [ir.is_constant(value) or self._is_narrow(value) for value in values]
        if instruction.opcode == "mul" and all(narrow):
            return price(multiply=1)
        return found

    def _is_narrow(self, value: str) -> bool:
        made = self._defined.get(value)
        if made is None:
            return False
        is_half = made.opcode in ("and", "lshr", "ashr") and made.operands[1].value in ("32", "4294967295")
        return is_half or made.opcode in ("zext", "sext") or prices.plain_name(made.subject).startswith("get_")

    def _access(self, instruction: Instruction, access: Access, sources: list[str]) -> Operation:
        space = self.addresses.space(access.pointer)
        origins = self.addresses.origins(access.pointer)
        has_effect = access.action != "load" or not instruction.name  # The load of a copy has no result of its own.
        operation = Operation(instruction, FREE, list(sources), instruction.name, has_effect=has_effect)
        is_variable = all(each.value.startswith("@") for each in origins)
        is_argument = bool(origins) and origins <= self._arguments
        if is_argument or (space == ir.PRIVATE and is_variable):
            space = ir.CONSTANT
        elif space == ir.CONSTANT and not (is_variable and (self._style.has_constant_cache or self._is_fixed(access))):
            space = ir.GLOBAL
            operation.flags = Flag.IS_TABLE if is_variable else NO_FLAGS
        in_registers = space == ir.PRIVATE and not origins & self._in_memory
        in_instruction = space == ir.CONSTANT and (is_argument or is_variable) and self._is_fixed(access)
        if in_registers or in_instruction or access.action not in _KINDS[space]:
            return operation

        if space == ir.CONSTANT and instruction.opcode == "load":
            # The cache for constants gives narrow elements one by one, and others eight bytes at a time.
            element = ir.bits(ir.elements(instruction.type)[1]) // 8
            width = min(access.width, element if 0 < element < 4 else 8)
            access = access._replace(width=width, pieces=access.pieces * access.width // width)
        operation.kind, key = _KINDS[space][access.action]
        operation.access = access
        operation.price = Price({key: access.pieces, "multiply": access.element is not None})
        operation.flags |= self._flags(operation, access)
        if Flag.MERGES in operation.flags:
            operation.price = Price(operation.price.counts | {"logic": 4})
        # A load cannot be moved ahead of a store that may write the same memory.
        is_separate = space == ir.GLOBAL and len(origins) == 1 and origins <= self._restricted
        memory = f"#{next(iter(origins)).value}" if is_separate else f"#{space}"
        if access.action == "store":
            operation.result = memory
        operation.sources.append(memory)
        return operation

    def _flags(self, operation: Operation, access: Access) -> Flag:
        instruction = operation.instruction
        has_one_address = not (
            access.is_block or {access.pointer.value, (access.element or access.pointer).value} & self._varying
        )
        if operation.kind == Kind.LOAD:
            return Flag.BYPASSES_L1 if re.search(r"load (volatile|atomic)|atomic_load", instruction.text) else NO_FLAGS
        if operation.kind == Kind.STORE:
            return Flag.IS_FLAG if has_one_address else NO_FLAGS
        if access.action != "atomic":
            return NO_FLAGS
        name = prices.plain_name(instruction.subject) or instruction.text.partition(" = ")[2].partition(" ptr")[0]
        if re.search("cmpxchg|compare_exchange", name):
            return Flag.EXCHANGES
        is_unused = instruction.name not in self._used
        # With a result, a compiler combines only sums, since it can then give each work-item its own by a scan.
        combines = re.search(r"[_ ](add|sub|inc|dec)", name) or (is_unused and re.search("min|max|and|or", name))
        if combines and has_one_address and ir.elements(instruction.type)[1].startswith("i"):
            return Flag.MERGES
        adds_one = "_inc" in name or ("add" in name and instruction.operands[1].value == "1")
        return Flag.INCREMENTS if adds_one and is_unused else NO_FLAGS

    def _call(self, operation: Operation) -> list[Operation]:
        instruction = operation.instruction
        if instruction.subject.startswith("%"):
            raise UncountableError("it calls a function through a pointer, or has inline assembly")
        name = prices.plain_name(instruction.subject)
        operation.has_effect = not instruction.name and not prices.is_ignored(name)
        count = ir.elements(instruction.type)[0] * (1 + (ir.bits(instruction.type) > 32))
        if name in ("barrier", "work_group_barrier"):
            operation.kind = Kind.BARRIER
            operation.price = price(barriers=1)
        elif name.startswith("work_group_"):
            # Each warp combines its own values by shuffles, and the warps exchange theirs through local memory.
            steps = 6 if "reduce" in name or "scan" in name else 1
            operation.kind = Kind.SHUFFLE
            operation.price = price(steps + 1, local=2 * steps * count, integer=2.5 * steps * count)
            barrier = Operation(instruction, price(barriers=2), [operation.result], kind=Kind.BARRIER, has_effect=True)
            return [operation, barrier]
        elif "sub_group_" in name and not name.startswith("get_") and instruction.name:
            steps = 5 if "reduce" in name or "scan" in name else 1
            operation.kind = Kind.SHUFFLE
            operation.price = price(steps, local=steps * count, integer=steps * count)
        elif name.startswith(("read_image", "write_image")):
            reads = name.startswith("read")
            operation.kind = Kind.IMAGE_LOAD if reads else Kind.IMAGE_STORE
            operation.price = price(images=1) if reads else price(stores=1)
        elif re.search("enqueue_(kernel|marker)|_event|printf|_pipe", name):
            operation.has_effect = True  # A device's own keys say what the runtime's calls cost.
        else:
            operation.price = prices.arithmetic(instruction)
            operation.has_effect |= any(each.type.startswith("ptr") for each in instruction.operands)
        return [operation]

    def _drop_unused(self) -> None:
        everything = [operation for operations in self.blocks.values() for operation in operations]
        makers = {operation.result: operation for operation in everything}
        pending = [operation for operation in everything if operation.has_effect]
        used = set(pending)
        while pending:
            for source in pending.pop().sources:
                if source in makers and makers[source] not in used:
                    used.add(makers[source])
                    pending.append(makers[source])
        self.blocks = {name: [each for each in block if each in used] for name, block in self.blocks.items()}

    def _fuse(self) -> None:
        uses = Counter(source for block in self.blocks.values() for each in block for source in each.sources)
        for operations in self.blocks.values():
            makers = {each.result: each for each in operations if uses[each.result] == 1}
            for operation in operations:
                opcode = operation.instruction.opcode
                if (
                    opcode not in _FUSES
                    or not operation.price.depth
                    or (opcode[0] == "f" and not self._style.contracts)
                ):
                    continue
                for inner in filter(None, map(makers.get, operation.sources)):
                    name = prices.plain_name(inner.instruction.subject) or inner.instruction.opcode
                    by_variable = name == "shl" and not ir.is_constant(inner.instruction.operands[1].value)
                    if name in _FUSES[opcode] and inner.price.depth and not inner.is_fused and not by_variable:
                        operation.price = inner.price
                        operation.is_fused = True
                        operation.fused_uniform = inner.result not in self._varying
                        inner.price = FREE
                        break

    def _merge_local_loads(self, operations: list[Operation]) -> None:
        """Make one wide load of the loads that fill an aligned piece of local memory with no store between them.

        An array is aligned only as it was declared, since an OpenCL driver places it after it has compiled the kernel.
        """
        neighbours: dict[object, dict[int, Operation]] = defaultdict(dict)
        stores = 0
        for operation in operations:
            stores += operation.kind in (Kind.LOCAL_STORE, Kind.LOCAL_ATOMIC, Kind.BARRIER)
            access = operation.access
            if operation.kind == Kind.LOCAL_LOAD and access and access.pieces == 1 and access.element is None:
                address = self.addresses.of(access.pointer)
                if address.base.startswith("@"):
                    neighbours[stores, address.variable_part, access.width].setdefault(address.offset, operation)
        position = {operation: number for number, operation in enumerate(operations)}
        for loads in neighbours.values():
            for width in (WIDEST, WIDEST // 2):
                for offset in sorted(loads):
                    access = loads[offset].access if offset in loads else None
                    if access is None or offset % width or access.width >= width:
                        continue
                    offsets = range(offset, offset + width, access.width)
                    base, terms, _ = self.addresses.of(access.pointer)
                    aligned = math.gcd(self._layout.alignments[base], *(factor for _, factor in terms)) >= width
                    if aligned and all(each in loads for each in offsets):
                        _merge(sorted((loads.pop(each) for each in offsets), key=position.__getitem__), width)


def _merge(loads: list[Operation], width: int) -> None:
    first, *others = loads
    assert first.access is not None
    if not all(each.steers for each in loads):
        first.flags &= ~Flag.IS_CARRIED
        first.steers = False
    first.merged_width = first.access.width
    first.access = first.access._replace(width=width)
    for other in others:
        other.kind = Kind.COMPUTE
        other.access = None
        other.price = FREE
        other.sources = [first.result]
