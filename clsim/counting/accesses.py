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


class Access(NamedTuple):
    """`pieces` adjacent loads, stores or atomics of `width` bytes each. They begin at `pointer + element * stride`."""

    action: str
    pointer: Operand
    width: int
    pieces: int = 1
    element: Operand | None = None
    stride: int = 0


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
    if vector := re.fullmatch(r"v(load|store)(a?)(_half)?(\d*)(?:_rt.)?", name):
        count = int(vector[4] or 1)
        width = 2 if vector[3] else ir.bits(instruction.type if vector[1] == "load" else operands[0].type) // 8
        if vector[2]:
            size = width * (count + (count == 3))
            return [_aligned(vector[1], operands[-1], size, size)._replace(element=operands[-2], stride=size)]
        return [Access(vector[1], operands[-1], width, count, operands[-2], width * count)]
    if name.startswith(("atomic_", "atom_")) and operands[0].type.startswith("ptr"):
        plain = {"load": "load", "store": "store", "init": "store"}.get(name.split("_")[1])
        value = operands[1].type if plain == "store" else instruction.type
        return [Access(plain or "atomic", operands[0], max(4, ir.bits(value) // 8) if value != "void" else 4)]
    return []


def _aligned(action: str, pointer: Operand, size: int, alignment: int) -> Access:
    width = math.gcd(size, alignment, WIDEST)
    return Access(action, pointer, width, size // width)
