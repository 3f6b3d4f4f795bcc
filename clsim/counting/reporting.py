"""The code that is added to a kernel, so that it reports to the layer while it does its own work unchanged.

A kernel becomes two copies of its body inside a wrapper. The wrapper asks the layer whether this work-group is
sampled. In both copies each work-item adds up the weights of its blocks and marks the sectors that it touches. In the
sampled copy it also logs its blocks and addresses. The constants follow `count.h`.
"""

from __future__ import annotations

import itertools
import re

from clsim.counting import ir, prices
from clsim.counting.description import coordinates, logged_words, weight
from clsim.counting.flow import Flow
from clsim.counting.ir import Function, Instruction, Operand
from clsim.counting.lowering import Lowering
from clsim.counting.operations import Kind, Operation
from clsim.counting.optimise import BARRIER, GEOMETRY, local_index
from clsim.model.counted_work import SECTOR, WARP

#: The layer maps its table of functions and its marks at fixed addresses, so that compiled twins can be kept.
_TABLE = 0x2000_0000_0000
_ADDRESS_BITS = 40
_MARKS = 1 << _ADDRESS_BITS >> 5
_READ_MARKS = _TABLE + _MARKS
_WRITE_MARKS = _TABLE + 2 * _MARKS
_BEGIN, _END, _ENQUEUE, _ENQUEUED, _EVENT = range(5)
#: The words of local memory in which a group and the layer exchange what they know.
_GROUP, _LOG, _WARP_LOG_BYTES, _LOG_ROOM, _WEIGHTS, _DESCRIPTION, _LAUNCH, _DIMENSIONS, _GEOMETRY = range(9)
_ARGUMENTS = _GEOMETRY + 12
_ROW = 8 * WARP

_POINTER = "ptr addrspace(1)"
#: What the twin of a kernel takes after the kernel's own arguments.
HIDDEN_PARAMETERS = (f"{_POINTER} %clsim.buffer", "i32 %clsim.launch", "i32 %clsim.spans")
_STATE = ("group", "item", "weights", "log", "room")
_EVENT_CALLS = {
    "enqueue_marker": 0,
    "create_user_event": 1,
    "set_user_event_status": 2,
    "capture_event_profiling_info": 4,
}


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
        return self.value(f"inttoptr i64 {address} to {_POINTER}")

    def call_layer(self, function: int, *words: str | int) -> str:
        target = self.value(f"load ptr, {_POINTER} {self.pointer(_TABLE + 8 * function)}, align 8")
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

    # The log of a warp has a row for each word, so that a vector of work-items writes to adjacent places.
    log = read(_LOG)
    warp = code.value(f"mul i64 {code.value(f'udiv i64 %clsim.item, {WARP}')}, {read(_WARP_LOG_BYTES)}")
    lane = code.value(f"mul i64 {code.value(f'urem i64 %clsim.item, {WARP}')}, 8")
    own_log = code.value(f"add i64 {log}, {code.value(f'add i64 {warp}, {lane}')}")
    group = read(_GROUP)
    state = group, "%clsim.item", read(_WEIGHTS), own_log, read(_LOG_ROOM)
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


class Body(Code):
    """One copy of a kernel's body. `children` gives the number of each block's kernel, by name."""

    def __init__(self, flow: Flow, lowering: Lowering, children: dict[str, int], *, is_sampled: bool) -> None:
        super().__init__()
        self._flow = flow
        self._lowering = lowering
        self._children = children
        self._is_sampled = is_sampled
        self._marked: set[object] = set()
        self._row = ""
        self._words = 0

    def definition(self, function: Function, number: int) -> str:
        name = f"clsim.{'sampled' if self._is_sampled else 'plain'}{number}"
        parameters = ", ".join([*map(str, function.parameters), *(f"i64 %clsim.{each}" for each in _STATE)])
        self.lines.append("clsim.entry:")
        for variable in ("weight", "logged"):
            self.do(f"%clsim.{variable} = alloca i64, align 8")
            self.do(f"store i64 0, ptr %clsim.{variable}")
        for instruction in function.blocks[0].instructions:
            if instruction.opcode == "alloca":
                self.do(instruction.text)
        self.do(f"br label %{function.blocks[0].name}")
        for position, block in enumerate(self._flow.blocks):
            self._block(position, block)
        heading = f"define internal spir_func void @{name}({parameters}) alwaysinline convergent nounwind {{"
        return "\n".join([heading, *self.lines, "}"])

    def _block(self, position: int, block: ir.Block) -> None:
        operations = self._lowering.blocks[block.name]
        by_instruction: dict[Instruction, list[Operation]] = {}
        for operation in operations:
            by_instruction.setdefault(operation.instruction, []).append(operation)
        self.lines.append(f"{block.name}:")
        self._marked.clear()
        phis = [each for each in block.instructions if each.opcode == "phi"]
        for phi in phis:
            self.do(phi.text)

        total = self.value(f"add i64 {self.value('load i64, ptr %clsim.weight')}, {weight(operations)}")
        self.do(f"store i64 {total}, ptr %clsim.weight")
        if self._is_sampled:
            self._start_log(1 + sum(map(logged_words, operations)))
            self._log(position)
        for instruction in block.instructions[len(phis) :]:
            for operation in by_instruction.get(instruction, []):
                self._report(operation)
            if instruction.opcode == "ret":
                own = self.value(f"getelementptr i64, {_POINTER} {self.pointer('%clsim.weights')}, i64 %clsim.item")
                self.do(f"store i64 {total}, {_POINTER} {own}, align 8")
            if instruction.subject.startswith("__enqueue_kernel"):
                self._enqueue(instruction, total)
            elif instruction.opcode == "call" and prices.plain_name(instruction.subject) in _EVENT_CALLS:
                self._event_call(instruction, total)
            elif instruction.opcode != "alloca" or position:
                self.do(instruction.text)

    def _start_log(self, words: int) -> None:
        """Take this block's rows of the log. Once the log is full, every block takes the spare rows after it."""
        logged = self.value("load i64, ptr %clsim.logged")
        self._row = self.pointer(self.value(f"add i64 %clsim.log, {logged}"))
        self._words = 0
        wanted = self.value(f"add i64 {logged}, {words * _ROW}")
        fits = self.value(f"icmp ult i64 {wanted}, %clsim.room")
        self.do(f"store i64 {self.value(f'select i1 {fits}, i64 {wanted}, i64 %clsim.room')}, ptr %clsim.logged")

    def _log(self, word: str | int) -> None:
        place = self.value(f"getelementptr i8, {_POINTER} {self._row}, i64 {self._words * _ROW}")
        self.do(f"store i64 {word}, {_POINTER} {place}, align 8")
        self._words += 1

    def _report(self, operation: Operation) -> None:
        access = operation.access
        if operation.kind in (Kind.IMAGE_LOAD, Kind.IMAGE_STORE) and self._is_sampled:
            self._log_coordinates(coordinates(operation))
        is_global = operation.kind in (Kind.LOAD, Kind.STORE, Kind.ATOMIC) and not operation.is_table
        if access is None or not (is_global or self._is_sampled):
            return
        address = self.word(access.pointer)
        if access.element is not None:
            address = self.value(
                f"add i64 {address}, {self.value(f'mul i64 {self.word(access.element)}, {access.stride}')}"
            )
        if operation.kind in (Kind.PRIVATE_LOAD, Kind.PRIVATE_STORE):
            origins = self._lowering.addresses.origins(access.pointer)
            if len(origins) == 1:
                address = self.value(f"sub i64 {address}, {self.word(origins.pop())}")
        if self._is_sampled:
            self._log(address)
        if is_global:
            known = self._lowering.addresses.of(access.pointer)
            marks = _READ_MARKS if operation.kind == Kind.LOAD else _WRITE_MARKS
            for offset in range(0, access.width * access.pieces, SECTOR):
                # Accesses a few bytes apart touch the same sectors over a whole launch, so one mark serves them.
                place = marks, known.variable_part, access.element, (known.offset + offset) // SECTOR
                if place not in self._marked:
                    self._marked.add(place)
                    self._mark(marks + offset // SECTOR, address)

    def _mark(self, marks: int, address: str) -> None:
        sector = self.value(f"and i64 {self.value(f'lshr i64 {address}, 5')}, {_MARKS - 1}")
        self.do(f"call spir_func void @clsim.mark({_POINTER} {self.pointer(self.value(f'add i64 {sector}, {marks}'))})")

    def _log_coordinates(self, vector: Operand) -> None:
        count, scalar = ir.elements(vector.type)
        words = []
        for index in range(min(count, 3)):
            one = self.value(f"extractelement {vector}, i64 {index}") if count > 1 else vector.value
            words.append(self.value(f"zext i32 {self.value(f'bitcast {scalar} {one} to i32')} to i64"))
        self._log(self._packed(words[1], 32, words[0]) if count > 1 else words[0])
        if count > 2:
            self._log(words[2])

    def _enqueue(self, call: Instruction, done: str) -> None:
        """Tell the layer of the child first, since the child may start before the call returns."""
        has_events = "events" in call.subject
        _, flags, ndrange, *rest = call.operands
        events = [self.word(each) for each in rest[:3]] if has_events else ["0"] * 3
        kernel, block, *local = rest[3:] if has_events else rest
        named = re.search(rf"@({ir.NAME})", kernel.value)
        child = self._children[named[1].strip('"')] if named else -1
        sizes = [self.word(each) for each in local] or ["0"] * 2
        told = [self.word(flags), self.word(ndrange), self.word(block)]
        handle = self.call_layer(_ENQUEUE, "%clsim.group", self._packed(done, 16, "%clsim.item"), child, *told)
        self.do(call.text)
        result = self.word(Operand("i32", call.name))
        self.call_layer(_ENQUEUED, handle, result, self._packed(sizes[0], 32, events[0]), *events[1:], sizes[1])

    def _event_call(self, call: Instruction, done: str) -> None:
        self.do(call.text)
        name = prices.plain_name(call.subject)
        if name == "enqueue_marker":
            words = [self.word(each) for each in (Operand("i32", call.name), *call.operands[1:])]
        else:
            event = Operand(call.type, call.name) if call.name else call.operands[0]
            place = self.value(f"alloca {event.type}, align 8")
            self.lines.insert(1, self.lines.pop())
            self.do(f"store {event}, ptr {place}, align 8")
            status = "0" if call.name else self.word(call.operands[1])
            words = [status, "0", "0", self.word(Operand("ptr", place))]
        words[1] = self._packed(_EVENT_CALLS[name], 32, words[1])
        self.call_layer(_EVENT, "%clsim.group", self._packed(done, 16, "%clsim.item"), *words)

    def _packed(self, high: str | int, shift: int, low: str) -> str:
        return self.value(f"or i64 {self.value(f'shl i64 {high}, {shift}')}, {low}")


#: Reading first keeps the cores from taking a line of marks from each other when they all read the same data.
MARK_FUNCTION = f"""
define internal spir_func void @clsim.mark({_POINTER} %mark) alwaysinline nounwind {{
entry:
  %marks = load i32, {_POINTER} %mark, align 1
  %own = and i32 %marks, 1
  %is_new = icmp eq i32 %own, 0
  br i1 %is_new, label %set, label %done
set:
  store i8 1, {_POINTER} %mark, align 1
  br label %done
done:
  ret void
}}
"""
