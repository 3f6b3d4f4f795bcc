"""Finding the loops that a GPU's compiler unrolls otherwise than this LLVM has."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from typing import Any

from clsim.counting import ir
from clsim.counting.accesses import accesses
from clsim.counting.addresses import Addresses
from clsim.counting.flow import Flow, find_flow
from clsim.counting.ir import Function, Instruction, Layout


def leaves_midway(module: Any) -> bool:
    """Whether a loop without other branches is left from its middle, as one of 251 turns is once unrolled by four."""
    for name, definition in ir.definitions(str(module)).items():
        if ir.is_kernel(definition) and "!llvm.loop" in definition:
            flow = find_flow(ir.read_function(definition, module.get_function(name)))
            for at, (block, following) in enumerate(itertools.pairwise(flow.blocks)):
                has_test = "!llvm.loop" in block.instructions[-1].text
                if has_test and flow.loop_ends.get(block.name) == at + 1 and following.successors == [block.name]:
                    return True
    return False


def marked_for_unrolling(module: Any) -> str | None:
    """The module's text with the loops marked that are unrolled whole, to keep a private array in registers.

    It is None if there are none.
    """
    text = str(module)
    layout = Layout(text)
    number = first = 1 + max(map(int, re.findall(r"(?m)^!(\d+) = ", text)), default=0)
    for name, definition in ir.definitions(text).items():
        if not (ir.is_kernel(definition) and " = alloca " in definition):
            continue
        function = ir.read_function(definition, module.get_function(name))
        flow = find_flow(function)
        changed = definition
        for header in _indexing_loops(function, flow, layout):
            number += 1
            first_block = next(at for at, block in enumerate(flow.blocks) if block.name == header)
            for block in flow.blocks[first_block : flow.loop_ends[header] + 1]:
                if header in block.successors:
                    jump = block.instructions[-1].text
                    marked = re.sub(r", !llvm\.loop !\d+", "", jump) + f", !llvm.loop !{number}"
                    at = changed.index(f"\n{block.name}:")
                    changed = changed[:at] + changed[at:].replace(f"  {jump}\n", f"  {marked}\n", 1)
            text += f"\n!{number} = distinct !{{!{number}, !{first}}}"
        text = text.replace(definition, changed)
    return f'{text}\n!{first} = !{{!"llvm.loop.unroll.full"}}\n' if number > first else None


def _indexing_loops(function: Function, flow: Flow, layout: Layout) -> list[str]:
    """The first blocks of the loops whose counters, and nothing else, index a private array."""
    addresses = Addresses(function, layout)
    defined = {each.name: each for each in function.instructions if each.name}
    counters = {
        each.name: block.name
        for block in flow.blocks
        for each in block.instructions
        if each.opcode == "phi" and block.name in flow.loop_ends
    }
    inputs: dict[str, set[str]] = defaultdict(set)
    for instruction in function.instructions:
        for access in accesses(instruction, layout):
            if addresses.space(access.pointer) == ir.PRIVATE:
                values = [access.pointer.value, *([access.element.value] if access.element else [])]
                for origin in addresses.origins(access.pointer):
                    inputs[origin.value] |= _inputs(values, defined, counters)
    return sorted({counters[name] for found in inputs.values() if found <= counters.keys() for name in found})


def _inputs(values: list[str], defined: dict[str, Instruction], counters: dict[str, str]) -> set[str]:
    """The loop counters, and the values that no compiler can know, from which these are computed."""
    found = set()
    seen = set()
    while values:
        name = values.pop()
        made = defined.get(name)
        if name in seen or ir.is_constant(name) or (made and made.opcode == "alloca"):
            continue
        seen.add(name)
        is_unknown = made is None or made.opcode == "load" or (made.opcode == "call" and "llvm." not in made.subject)
        if is_unknown or name in counters:
            found.add(name)
        if made and not is_unknown:
            values += [operand.value for operand in made.operands]
    return found
