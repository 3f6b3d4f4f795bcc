"""What it costs to work out an address. A compiler derives it from a close one where it can, and drops the index."""

from __future__ import annotations

from collections import deque

from clsim.counting import ir
from clsim.counting.addresses import Address, Addresses
from clsim.counting.flow import Flow
from clsim.counting.indices import Sum, added
from clsim.counting.ir import Operand
from clsim.counting.operations import Operation
from clsim.counting.prices import Price, price

#: A pointer of 64 bits plus an index of 32 bits times a size, plus an offset of 64 bits, and an address of 32 bits.
_SCALED, _ADDED, _SHORT = price(multiply=1, integer=2), price(integer=2), price(multiply=1)
#: So many of the latest addresses are looked through for a close one.
_LATEST = 8


class Pointers:
    """Prices the `getelementptr`s of one function, in the order of its flow."""

    def __init__(self, flow: Flow, addresses: Addresses) -> None:
        self._flow = flow
        self.addresses = addresses
        self._made = {each.name: (at, each) for at, block in enumerate(flow.blocks) for each in block.instructions}
        self._computed: dict[object, str] = {}
        self._latest: deque[tuple[int, str, Address]] = deque(maxlen=_LATEST)

    def step(self, value: str, position: int) -> Sum | None:
        """What each turn adds to a counter of the innermost loop around that block. None if it is no such counter."""
        first, last = self._flow.loops[position]
        at, made = self._made.get(value, (0, None))
        if made is None or made.opcode != "phi" or at != first or not last:
            return None
        later = {each.value for each in made.operands if self._changes(each.value, position)}
        step = added(self.addresses.indices.of(later.pop()), {(value,): 1}, -1) if len(later) == 1 else None
        return None if not step or any(self._changes(each, position) for product in step for each in product) else step

    def stride(self, address: Address, position: int) -> int | None:
        """The bytes that each turn of the loop around that block adds to an address, if a compiler knows them."""
        steps = self._advances(address, position)
        factors = [
            factor for product, factor in address.terms if any(self._changes(each, position) for each in product)
        ]
        if not steps or any(step.keys() != {()} for step in steps):
            return None
        return sum(step[()] * factor for step, factor in zip(steps, factors, strict=True))

    def wraps(self, value: str) -> bool:
        return value in self.addresses.indices.wrapping

    def lower(self, operation: Operation) -> None:
        """Give the operation its price, and the sources that it then needs."""
        instruction = operation.instruction
        parent, *indices = instruction.operands
        address = self.addresses.of(Operand(instruction.type, instruction.name))
        first = self._computed.setdefault(address.variable_part, instruction.name)
        if address.terms == self.addresses.of(parent).terms:
            operation.sources = [parent.value]
            return
        if first != instruction.name:
            operation.sources = [first]
            return
        position = self._made[instruction.name][0]
        prices = [_SCALED if self._is_extended(each) else _ADDED for each in indices if not ir.is_constant(each.value)]
        if steps := self._advances(address, position):
            operation.sources = [address.base, *sorted(address.values)]
            operation.steers = all(step.keys() == {()} for step in steps)
            prices = [_ADDED if operation.steers else _SCALED]
        elif close := self._close_to(address, position):
            operation.sources = close
            prices = [_SCALED]
        self._latest.append((position, instruction.name, address))
        if self.addresses.space(parent) in (ir.LOCAL, ir.PRIVATE):
            prices = [_SHORT] * len(prices)
        operation.price = Price({key: sum(each.counts.get(key, 0) for each in prices) for key in _SCALED.counts})

    def _is_extended(self, index: Operand) -> bool:
        return index.value in self._made and self._made[index.value][1].opcode in ("sext", "zext", "ashr", "and")

    def _changes(self, value: str, position: int) -> bool:
        first, last = self._flow.loops[position]
        return bool(last) and first <= self._made.get(value, (-1,))[0] <= last

    def _advances(self, address: Address, position: int) -> list[Sum]:
        """The parts of what each turn of its loop adds to an address, if that is always the same."""
        steps = []
        for product, _ in address.terms:
            changing = [value for value in product if self._changes(value, position)]
            step = self.step(changing[0], position) if len(changing) == 1 else None
            if changing and not step:
                return []
            if step:
                steps.append(step if len(product) == 1 else {product: 1})
        return [] if self._changes(address.base, position) else steps

    def _close_to(self, address: Address, position: int) -> list[str]:
        """An earlier pointer of the block and a value, a multiple of which leads from there to `address`."""
        for at, name, earlier in reversed(self._latest):
            if (at, earlier.base) == (position, address.base) and earlier.values <= address.values:
                apart = list(added(dict(address.terms), dict(earlier.terms), -1))
                if len(apart) == 1 and len(apart[0]) == 1:
                    return [name, apart[0][0]]
        return []
