"""A copy of a kernel's body, which reports to the layer while it does its own work unchanged.

In both copies each work-item adds up the weights of its blocks and the offsets that it accesses, marks the global
memory that it touches, and lists its atomics. In the sampled copy it also logs its blocks and addresses. The constants
follow the layer's `count*` files.
"""

from __future__ import annotations

import itertools
import re

from clsim.counting import ir, prices
from clsim.counting.accesses import Access
from clsim.counting.built_ins import SUB_GROUP_LANE
from clsim.counting.description import contends, coordinates, logged_words
from clsim.counting.flow import Flow
from clsim.counting.ir import Function, Instruction, Operand
from clsim.counting.lowering import Lowering
from clsim.counting.operations import Flag, Kind, Operation, weight
from clsim.counting.wrapper import ENQUEUE, ENQUEUED, EVENT, LOG_LANES, POINTER, STATE, Code

_BURST = 64
#: The marks of reads, and then those of writes, have a byte for each burst of 40 bits of addresses.
_MARKS = (1 << 40) // _BURST
_ROW = 8 * LOG_LANES
_MOST_ITEMS = 8192
#: What a work-item leaves for the layer as it ends.
_TOTALS = ("weight", "signature", "listed")
_EACH_LANE, _MERGED, _FLAG_STORE, _EXCHANGED = (kind << 56 for kind in range(1, 5))
_EVENT_CALLS = {
    "enqueue_marker": 0,
    "create_user_event": 1,
    "set_user_event_status": 2,
    "capture_event_profiling_info": 4,
}
_WRITES = (Kind.STORE, Kind.ATOMIC, Kind.LOCAL_STORE, Kind.LOCAL_ATOMIC)


class Body(Code):
    """One copy of a kernel's body. `children` gives the number of each block's kernel, by name."""

    def __init__(self, flow: Flow, lowering: Lowering, children: dict[str, int], *, is_sampled: bool) -> None:
        super().__init__()
        self._flow = flow
        self._lowering = lowering
        self._children = children
        self._is_sampled = is_sampled
        arrays = lowering.private_arrays
        self._private_offsets = dict(zip(arrays, itertools.accumulate(arrays.values(), initial=0), strict=False))
        self._noted: set[object] = set()
        self._row = ""
        self._words = 0

    def definition(self, function: Function, number: int) -> str:
        name = f"clsim.{'sampled' if self._is_sampled else 'plain'}{number}"
        parameters = ", ".join([*map(str, function.parameters), *(f"i64 %clsim.{each}" for each in STATE)])
        self.lines.append("clsim.entry:")
        for variable in (*_TOTALS, "logged", "until", "logs"):
            self.do(f"%clsim.{variable} = alloca i64, align 8")
            self._set(variable, 0)
        for instruction in function.blocks[0].instructions:
            if instruction.opcode == "alloca":
                self.do(instruction.text)
        self.do(f"br label %{function.blocks[0].name}")
        for position, block in enumerate(self._flow.blocks):
            self._block(position, block)
        heading = f"define internal spir_func void @{name}({parameters}) alwaysinline convergent nounwind {{"
        return "\n".join([heading, *self.lines, "}"])

    def _get(self, variable: str) -> str:
        return self.value(f"load i64, ptr %clsim.{variable}")

    def _set(self, variable: str, value: str | int) -> None:
        self.do(f"store i64 {value}, ptr %clsim.{variable}")

    def _add(self, variable: str, amount: str | int) -> str:
        total = self.value(f"add i64 {self._get(variable)}, {amount}")
        self._set(variable, total)
        return total

    def _element(self, array: str, index: str | int) -> str:
        return f"{POINTER} " + self.value(f"getelementptr i64, {POINTER} {self.pointer(array)}, i64 {index}")

    def _block(self, position: int, block: ir.Block) -> None:
        operations = self._lowering.blocks[block.name]
        by_instruction: dict[Instruction, list[Operation]] = {}
        for operation in operations:
            by_instruction.setdefault(operation.instruction, []).append(operation)
        self.lines.append(f"{block.name}:")
        self._noted.clear()
        phis = [each for each in block.instructions if each.opcode == "phi"]
        for phi in phis:
            self.do(phi.text)

        # How often a compare-and-exchange is retried depends on timing, which must not change a group's weight.
        is_retried = self._flow.loops[position][0] in self._lowering.retry_loops
        total = self._add("weight", 0 if is_retried else weight(operations))
        if self._is_sampled:
            self._start_log(position, 1 + sum(map(logged_words, operations)))
            self._log(position)
        for instruction in block.instructions[len(phis) :]:
            reported = [(each, self._report(each)) for each in by_instruction.get(instruction, [])]
            if instruction.opcode == "ret":
                self._leave_totals()
            if instruction.subject.startswith("__enqueue_kernel"):
                self._enqueue(instruction, total)
            elif instruction.opcode == "call" and prices.plain_name(instruction.subject) in _EVENT_CALLS:
                self._event_call(instruction, total)
            elif instruction.opcode != "alloca" or position:
                self.do(instruction.text)
            for operation, address in reported:
                if contends(operation):
                    self._list(operation, address)

    def _leave_totals(self) -> None:
        for row, variable in enumerate(_TOTALS):
            own = self._element("%clsim.totals", self.value(f"add i64 %clsim.item, {row * _MOST_ITEMS}"))
            self.do(f"store i64 {self._get(variable)}, {own}, align 8")
        if self._is_sampled:
            self.do(f"store i64 {self._get('logged')}, {self._element('%clsim.log', 0)}, align 8")

    def _start_log(self, position: int, words: int) -> None:
        """Take this block's rows of the log, or the spare rows after it if this visit is not to be logged.

        A first visit to a block of a loop grants half of the room that is left, and a loop stops logging at its first
        block once that is used. So each phase of a long kernel is logged, and all visits are counted.
        """
        logged = self._get("logged")
        wanted = self.value(f"add i64 {logged}, {words * _ROW}")
        logs = self.value(f"icmp ule i64 {wanted}, %clsim.room")
        first, last = self._flow.loops[position]
        if last:
            counter = self._element("%clsim.log", (1 + position) * LOG_LANES)
            visits = self.value(f"load i64, {counter}, align 8")
            self.do(f"store i64 {self.value(f'add i64 {visits}, 1')}, {counter}, align 8")
            is_new = self.value(f"icmp eq i64 {visits}, 0")
            granted = self.value(f"lshr i64 {self.value(f'add i64 {logged}, %clsim.room')}, 1")
            until = self.value(f"select i1 {is_new}, i64 {granted}, i64 {self._get('until')}")
            self._set("until", until)
            if position == first:
                is_on = self.value(f"icmp ult i64 {logged}, {until}")
            else:
                was_on = self.value(f"icmp ne i64 {self._get('logs')}, 0")
                is_on = self.value(f"or i1 {is_new}, {was_on}")
            logs = self.value(f"and i1 {logs}, {is_on}")
            self._set("logs", self.value(f"zext i1 {logs} to i64"))
        self._set("logged", self.value(f"select i1 {logs}, i64 {wanted}, i64 {logged}"))
        row = self.value(f"select i1 {logs}, i64 {logged}, i64 %clsim.room")
        self._row = self.pointer(self.value(f"add i64 %clsim.log, {row}"))
        self._words = 1 + len(self._flow.blocks)

    def _log(self, word: str | int) -> None:
        place = self.value(f"getelementptr i8, {POINTER} {self._row}, i64 {self._words * _ROW}")
        self.do(f"store i64 {word}, {POINTER} {place}, align 8")
        self._words += 1

    def _report(self, operation: Operation) -> str:
        """Report an access before it is made, and give its address."""
        access = operation.access
        if operation.kind in (Kind.IMAGE_LOAD, Kind.IMAGE_STORE) and self._is_sampled:
            self._log_coordinates(coordinates(operation))
        if access is None:
            return ""
        address = self._address(access)
        origins = self._lowering.addresses.origins(access.pointer)
        offset = self.value(f"sub i64 {address}, {self.word(next(iter(origins)))}") if len(origins) == 1 else ""
        if operation.kind in (Kind.PRIVATE_LOAD, Kind.PRIVATE_STORE) and offset:
            address = self.value(f"add i64 {offset}, {self._private_offsets.get(origins.pop().value, 0)}")
        if self._is_sampled:
            self._log(address)
        known = self._lowering.addresses.of(access.pointer)
        writes = operation.kind in _WRITES
        is_signed = offset and Flag.RETRIES not in operation.flags
        if is_signed and self._is_first(writes, known.variable_part, access.element):
            self._add("signature", self.value(f"shl i64 {offset}, 32") if writes else offset)
        if operation.kind in (Kind.LOAD, Kind.STORE, Kind.ATOMIC) and Flag.IS_TABLE not in operation.flags:
            for distance in range(0, access.width * access.pieces, _BURST // 2):
                # Accesses a few bytes apart touch the same bursts over a whole launch, so one mark serves them.
                if self._is_first(writes, known.variable_part, access.element, (known.offset + distance) * 2 // _BURST):
                    self._mark(self.value(f"add i64 {address}, {distance}"), writes)
        return address

    def _address(self, access: Access) -> str:
        address = self.word(access.pointer)
        element, stride = access.element, access.stride
        if access.is_block:
            element = Operand("i32", self.value(f"call spir_func i32 @{SUB_GROUP_LANE}()"))
            stride = access.width * access.pieces
        if element is None:
            return address
        return self.value(f"add i64 {address}, {self.value(f'mul i64 {self.word(element)}, {stride}')}")

    def _is_first(self, *key: object) -> bool:
        """Whether this is the first time in the block that it is asked about."""
        is_first = key not in self._noted
        self._noted.add(key)
        return is_first

    def _mark(self, address: str, writes: bool) -> None:
        burst = self.value(f"and i64 {self.value(f'udiv i64 {address}, {_BURST}')}, {_MARKS - 1}")
        marks = self.value(f"add i64 %clsim.marks, {_MARKS if writes else 0}")
        # Intel's vectoriser cuts the index of a `getelementptr` to 32 bits, so the address is a plain sum.
        mark = self.pointer(self.value(f"add i64 {marks}, {burst}"))
        self.do(f"call spir_func void @clsim.mark({POINTER} {mark})")

    def _list(self, operation: Operation, address: str) -> None:
        """List an atomic or a store to a flag, once it is made. Of a loop that retries, only the success is kept."""
        kinds = {Flag.RETRIES: _EXCHANGED, Flag.MERGES: _MERGED, Flag.IS_FLAG: _FLAG_STORE}
        kind = next((kinds[flag] for flag in kinds if flag in operation.flags), _EACH_LANE)
        listed = self._get("listed")
        fits = self.value(f"icmp ult i64 {listed}, %clsim.entry_room")
        row = self.value(f"select i1 {fits}, i64 {listed}, i64 %clsim.entry_room")
        place = self.value(f"add i64 {self.value(f'mul i64 {row}, %clsim.items')}, %clsim.item")
        self.do(
            f"store i64 {self.value(f'or i64 {address}, {kind}')}, {self._element('%clsim.entries', place)}, align 8"
        )
        succeeded = self._succeeded(operation.instruction) if kind == _EXCHANGED else "true"
        self._add("listed", self.value(f"zext i1 {succeeded} to i64"))

    def _succeeded(self, exchange: Instruction) -> str:
        if exchange.opcode == "cmpxchg":
            return self.value(f"extractvalue {exchange.type} {exchange.name}, 1")
        if exchange.type == "i1":
            return exchange.name
        return self.value(f"icmp eq {exchange.operands[1]}, {exchange.name}")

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
        handle = self.call_layer(ENQUEUE, "%clsim.group", self._packed(done, 16, "%clsim.item"), child, *told)
        self.do(call.text)
        result = self.word(Operand("i32", call.name))
        self.call_layer(ENQUEUED, handle, result, self._packed(sizes[0], 32, events[0]), *events[1:], sizes[1])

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
        self.call_layer(EVENT, "%clsim.group", self._packed(done, 16, "%clsim.item"), *words)

    def _packed(self, high: str | int, shift: int, low: str) -> str:
        return self.value(f"or i64 {self.value(f'shl i64 {high}, {shift}')}, {low}")


#: Reading first keeps the cores from taking a line of marks from each other when they all read the same data.
MARK_FUNCTION = f"""
define internal spir_func void @clsim.mark({POINTER} %mark) alwaysinline nounwind {{
entry:
  %marks = load i32, {POINTER} %mark, align 1
  %own = and i32 %marks, 1
  %is_new = icmp eq i32 %own, 0
  br i1 %is_new, label %set, label %done
set:
  store i8 1, {POINTER} %mark, align 1
  br label %done
done:
  ret void
}}
"""
