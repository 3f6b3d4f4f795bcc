"""Recognising the instructions that touch memory, including the built-ins that do."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from clsim.counting import ir
from clsim.counting.ir import Instruction, Layout, Operand
from clsim.counting.prices import plain_name

#: The most bytes that one instruction of a GPU moves for a work-item.
WIDEST = 16
#: A copy of unknown or greater length is followed only this far.
_LONGEST_COPY = 1024
#: The functions that store a second result through their last argument, and whether that is an `int`.
_SECOND_RESULTS = {"fract": False, "modf": False, "sincos": False, "frexp": True, "remquo": True, "lgamma_r": True}


class Access(NamedTuple):
    """`pieces` adjacent loads, stores or atomics of `width` bytes each. They begin at `pointer + element * stride`."""

    action: str
    pointer: Operand
    width: int
    pieces: int = 1
    element: Operand | None = None
    stride: int = 0
    #: Whether the work-items of a sub-group share the pointer, and each takes its own part of what follows.
    is_block: bool = False


def accesses(instruction: Instruction, layout: Layout) -> list[Access]:
    """What `instruction` does to memory, other than images."""
    operands = instruction.operands
    if instruction.opcode == "load":
        return [_aligned("load", operands[0], layout.size(instruction.type), instruction.alignment)]
    if instruction.opcode == "store":
        return [_aligned("store", operands[1], layout.size(operands[0].type), instruction.alignment)]
    if instruction.opcode in ("atomicrmw", "cmpxchg"):
        return [Access("atomic", operands[0], layout.size(operands[1].type))]
    if instruction.opcode != "call" or not operands:
        return []

    name = plain_name(instruction.subject)
    if name in ("memcpy", "memmove", "memset"):
        size = min(ir.integer(operands[2].value) or WIDEST, _LONGEST_COPY)
        alignment = min(map(int, re.findall(r"align (\d+)", instruction.text)), default=1)
        read = [] if name == "memset" else [_aligned("load", operands[1], size, alignment)]
        return [*read, _aligned("store", operands[0], size, alignment)]
    if vector := re.fullmatch(r"v(load|store)(a?)_half(\d*)(?:_rt.)?", name):
        count = int(vector[3] or 1)
        width = 2
        if vector[2]:
            size = width * (count + (count == 3))
            return [_aligned(vector[1], operands[-1], size, size)._replace(element=operands[-2], stride=size)]
        return [Access(vector[1], operands[-1], width, count, operands[-2], width * count)]
    if name.startswith(("atomic_", "atom_")) and operands[0].type.startswith("ptr"):
        plain = {"load": "load", "store": "store", "init": "store"}.get(name.split("_")[1])
        value = operands[1].type if plain == "store" else instruction.type
        return [Access(plain or "atomic", operands[0], max(4, ir.bits(value) // 8) if value != "void" else 4)]
    if name in _SECOND_RESULTS and instruction.subject.startswith("_Z"):
        count, scalar = ir.elements(instruction.type)
        size = (count + (count == 3)) * (4 if _SECOND_RESULTS[name] else ir.bits(scalar) // 8)
        return [_aligned("store", operands[-1], size, size)]
    if name.startswith("intel_sub_group_block_") and operands[0].type.startswith("ptr"):
        count, scalar = ir.elements(instruction.type if "_read" in name else operands[1].type)
        size = count * ir.bits(scalar) // 8
        return [_aligned("load" if "_read" in name else "store", operands[0], size, size)._replace(is_block=True)]
    return []


def computes_too(instruction: Instruction) -> bool:
    """Whether this is a function that does arithmetic beside its access."""
    return plain_name(instruction.subject) in _SECOND_RESULTS


def _aligned(action: str, pointer: Operand, size: int, alignment: int) -> Access:
    width = math.gcd(size, alignment, WIDEST)
    return Access(action, pointer, width, size // width)
