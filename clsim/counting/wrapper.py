"""The wrapper that takes a kernel's place, and tells the layer when a work-group begins and ends.

It holds two copies of the kernel's body (`body.py`), and runs the one that logs if the layer gives the group a log.
The constants follow `count.h` and `count_groups.c`.
"""

from __future__ import annotations

import itertools

from clsim.counting import ir
from clsim.counting.built_ins import BARRIER, GEOMETRY, local_index
from clsim.counting.ir import Function, Operand

#: The layer maps its table of functions at a fixed address, so that compiled twins can be kept.
_TABLE = 0x2000_0000_0000
_BEGIN, _END, ENQUEUE, ENQUEUED, EVENT = range(5)
#: The words of local memory in which a group and the layer exchange what they know.
_GROUP, _LOG, _BUNDLE_BYTES, _LOG_ROOM, _TOTALS, _MARKS, _ENTRIES, _ENTRY_ROOM = range(8)
_DESCRIPTION, _LAUNCH, _DIMENSIONS, _GEOMETRY = range(8, 12)
_ARGUMENTS = _GEOMETRY + 12
LOG_LANES = 32

POINTER = "ptr addrspace(1)"
#: What the twin of a kernel takes after the kernel's own arguments.
HIDDEN_PARAMETERS = (f"{POINTER} %clsim.buffer", "i32 %clsim.launch", "i32 %clsim.spans")
#: What a copy of the body takes after them.
STATE = ("group", "item", "items", "log", "room", "totals", "marks", "entries", "entry_room")


class Code:
    """A list of instructions under construction."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._numbers = itertools.count()

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def value(self, instruction: str) -> str:
        """Add an instruction, and return the name of its result."""
        name = f"%clsim.{next(self._numbers)}"
        self.do(f"{name} = {instruction}")
        return name

    def word(self, operand: Operand) -> str:
        """Any scalar as an `i64`."""
        if operand.type.startswith("ptr"):
            return self.value(f"ptrtoint {operand} to i64")
        return operand.value if operand.type == "i64" else self.value(f"sext {operand} to i64")

    def pointer(self, address: str | int) -> str:
        return self.value(f"inttoptr i64 {address} to {POINTER}")

    def call_layer(self, function: int, *words: str | int) -> str:
        target = self.value(f"load ptr, {POINTER} {self.pointer(_TABLE + 8 * function)}, align 8")
        return self.value(f"call spir_func i64 {target}({', '.join(f'i64 {word}' for word in words)})")


def wrapper(function: Function, number: int, description: bytes, trailer: str, *, is_child: bool) -> str:
    """The kernel that takes the place of `function`, and the two variables that it uses."""
    parameters = function.parameters
    shared = f"@clsim.shared{number}"
    code = Code()

    def slot(index: int) -> str:
        return "ptr addrspace(3) " + code.value(f"getelementptr i64, ptr addrspace(3) {shared}, i64 {index}")

    def read(index: int) -> str:
        return code.value(f"load i64, {slot(index)}, align 8")

    def first_item_only(label: str) -> None:
        code.do(f"br i1 %clsim.first, label %{label}, label %{label}.done")
        code.lines.append(f"{label}:")

    def all_items(label: str) -> None:
        code.do(f"br label %{label}.done")
        code.lines.append(f"{label}.done:")

    code.lines += [f"  {line}" for line in local_index("%clsim.item")]
    code.do("%clsim.first = icmp eq i64 %clsim.item, 0")
    first_item_only("clsim.begin")
    told = {
        _DESCRIPTION: code.word(Operand("ptr addrspace(2)", f"@clsim.description{number}")),
        _LAUNCH: code.word(parameters[0]) if is_child else code.value("zext i32 %clsim.launch to i64"),
        _DIMENSIONS: code.word(Operand("i32", code.value("call spir_func i32 @_Z12get_work_dimv()"))),
    }
    queries = itertools.product(("group_id", "local_size", "global_size", "num_groups"), range(3))
    for index, (name, dimension) in enumerate(queries, _GEOMETRY):
        told[index] = code.value(f"call spir_func i64 @{GEOMETRY[name]}(i32 {dimension})")
    for index, parameter in enumerate(parameters, _ARGUMENTS):
        told[index] = code.word(parameter) if ir.space(parameter.type) in (ir.GLOBAL, ir.CONSTANT) else "0"
    for index, word in told.items():
        code.do(f"store i64 {word}, {slot(index)}, align 8")
    code.call_layer(_BEGIN, code.word(Operand("ptr addrspace(3)", shared)))
    all_items("clsim.begin")
    code.do(f"call spir_func void @{BARRIER}(i32 3)")

    # The log of a bundle has a row for each word, so that a vector of work-items writes to adjacent places.
    log = read(_LOG)
    bundle = code.value(f"mul i64 {code.value(f'udiv i64 %clsim.item, {LOG_LANES}')}, {read(_BUNDLE_BYTES)}")
    lane = code.value(f"mul i64 {code.value(f'urem i64 %clsim.item, {LOG_LANES}')}, 8")
    own_log = code.value(f"add i64 {log}, {code.value(f'add i64 {bundle}, {lane}')}")
    state = [read(_GROUP), "%clsim.item", "%clsim.item.items", own_log]
    state += map(read, (_LOG_ROOM, _TOTALS, _MARKS, _ENTRIES, _ENTRY_ROOM))
    arguments = ", ".join([*map(str, parameters), *(f"i64 {each}" for each in state)])
    code.do(f"br i1 {code.value(f'icmp ne i64 {log}, 0')}, label %clsim.sampled, label %clsim.plain")
    for copy in ("sampled", "plain"):
        code.lines.append(f"clsim.{copy}:")
        code.do(f"call spir_func void @clsim.{copy}{number}({arguments})")
        code.do("br label %clsim.join")
    code.lines.append("clsim.join:")
    code.do(f"call spir_func void @{BARRIER}(i32 3)")
    first_item_only("clsim.end")
    code.call_layer(_END, read(_GROUP))
    all_items("clsim.end")

    declared = ", ".join([*function.declared, *(() if is_child else HIDDEN_PARAMETERS)])
    content = f'[{len(description)} x i8] c"' + "".join(f"\\{byte:02X}" for byte in description) + '"'
    return "\n".join(
        [
            f"{shared} = internal addrspace(3) global [{_ARGUMENTS + len(parameters)} x i64] undef, align 8",
            f"@clsim.description{number} = internal addrspace(2) constant {content}, align 8",
            f'define spir_kernel void @"{function.name}"({declared}) {trailer} {{',
            "clsim.entry:",
            *code.lines,
            "  ret void",
            "}",
        ]
    )
