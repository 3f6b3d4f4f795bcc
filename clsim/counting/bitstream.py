"""Making the debugging information of Intel's compiler readable, by LLVM's documented bitstream format.

Intel's LLVM writes one operand more into the record of a compile unit than LLVM accepts. It is merged into the one
before, in place, so that every offset in the file stays as it is.
"""

from __future__ import annotations

_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED = range(4)
_FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = range(1, 6)
_LITERAL = 0
_MODULE, _METADATA = 8, 15
_COMPILE_UNIT = 20
_MOST_OPERANDS = 23


def readable(bitcode: bytes) -> bytes:
    """The same module, with compile units that LLVM reads."""
    bits = _Bits(bitcode)
    _mend_block(bits, 0, 2)
    return bytes(bits.content)


class _Bits:
    def __init__(self, content: bytes) -> None:
        self.content = bytearray(content)
        self.at = 32  # after the magic number

    def fixed(self, width: int) -> int:
        word = int.from_bytes(self.content[self.at // 8 : self.at // 8 + 9], "little") >> self.at % 8
        self.at += width
        return word & (1 << width) - 1

    def write(self, at: int, width: int, value: int) -> None:
        for bit in range(width):
            byte, place = divmod(at + bit, 8)
            self.content[byte] = self.content[byte] & ~(1 << place) | (value >> bit & 1) << place

    def vbr(self, width: int) -> int:
        value = shift = 0
        more = 1 << width - 1
        while (chunk := self.fixed(width)) & more:
            value |= (chunk ^ more) << shift
            shift += width - 1
        return value | chunk << shift

    def align(self) -> None:
        self.at += -self.at % 32

    def scalar(self, encoding: int, value: int) -> None:
        if encoding == _VBR:
            self.vbr(value)
        elif encoding != _LITERAL:
            self.at += 6 if encoding == _CHAR6 else value


def _mend_block(bits: _Bits, block: int, width: int) -> None:
    abbreviations: list[list[tuple[int, int]]] = []
    while bits.at < 8 * len(bits.content) and (kind := bits.fixed(width)) != _END_BLOCK:
        if kind == _ENTER_BLOCK:
            inner, inner_width = bits.vbr(8), bits.vbr(4)
            bits.align()
            end = 32 * bits.fixed(32) + bits.at
            if inner in (_MODULE, _METADATA):
                _mend_block(bits, inner, inner_width)
            bits.at = end
        elif kind == _DEFINE_ABBREVIATION:
            operands = []
            for _ in range(bits.vbr(5)):
                encoding = _LITERAL if bits.fixed(1) else bits.fixed(3)
                has_value = encoding <= _VBR
                operands.append((encoding, bits.vbr(8 if encoding == _LITERAL else 5) if has_value else 0))
            abbreviations.append(operands)
        elif kind == _UNABBREVIATED:
            is_unit = bits.vbr(6) == _COMPILE_UNIT and block == _METADATA
            length_at = bits.at
            length = bits.vbr(6)
            for operand in range(1, length + 1):
                bits.vbr(6)
                if is_unit and _MOST_OPERANDS <= operand < length:
                    bits.write(bits.at - 1, 1, 1)  # The highest bit of a chunk says that another follows.
                    bits.write(length_at, 6, _MOST_OPERANDS)
        else:
            remaining = iter(abbreviations[kind - 4])
            for encoding, value in remaining:
                if encoding == _ARRAY:
                    element = next(remaining)
                    for _ in range(bits.vbr(6)):
                        bits.scalar(*element)
                elif encoding == _BLOB:
                    size = bits.vbr(6)
                    bits.align()
                    bits.at += 8 * size
                    bits.align()
                else:
                    bits.scalar(encoding, value)
