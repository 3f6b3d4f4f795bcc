"""The seal in a recording's header: how the command ended, and checksums of the file as it was then."""

from __future__ import annotations

import mmap
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_LAST_ID = slice(24, 28)  # A process that outlives the command may still count it up.
_AT = 36
_SEAL = struct.Struct("<IiIQ")  # 1, the exit status, the checksum of all from _LACKS on, the file's length
_END = _AT + _SEAL.size  # The header's own checksum follows.
_LACKS = _END + 4  # Sentences, one a line, fill the header's page from here.
_PAGE = 4096
_BLOCK = 1 << 22
CUT_SHORT = "The file is cut short, and was read as far as it goes."


class Ending(NamedTuple):
    """What a seal says."""

    status: int | None  # the exit status, or minus the number of a signal; None if it is not known
    lacks: list[str]


class BrokenSealError(Exception):
    """A checksum is wrong. The text is a clause that says which."""


def seal(path: Path, status: int, lacks: Sequence[str]) -> None:
    """Close the recording of a command that has ended. The layer writes nothing into it afterwards."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        _SEAL.pack_into(content, _AT, 1, status, 0, 0)
        content[_LACKS:_PAGE] = "\n".join(lacks).encode().ljust(_PAGE, b"\0")[: _PAGE - _LACKS]
        _SEAL.pack_into(content, _AT, 1, status, _checksum(content, len(content)), len(content))
        content[_END:_LACKS] = _header_checksum(content)


def read_seal(content: bytes | mmap.mmap, is_expected: bool) -> Ending:
    """Check the file against its seal. `is_expected` is false for layout 2, which has none."""
    if not any(content[_AT:_LACKS]) or len(content) < _LACKS:
        unsealed = "The recording was never closed, so it may hold only a part of the program."
        return Ending(None, [unsealed] if is_expected else [])
    _, status, checksum, length = _SEAL.unpack_from(content, _AT)
    if content[_END:_LACKS] != _header_checksum(content):
        raise BrokenSealError("its header does not match its checksum")
    if len(content) >= length and _checksum(content, length) != checksum:
        raise BrokenSealError("its content does not match its checksum")
    lacks = content[_LACKS:_PAGE].rstrip(b"\0").decode(errors="replace").splitlines()
    return Ending(status, lacks if len(content) >= length else [*lacks, CUT_SHORT])


def _header_checksum(content: bytes | mmap.mmap) -> bytes:
    return zlib.crc32(content[: _LAST_ID.start] + content[_LAST_ID.stop : _END]).to_bytes(4, "little")


def _checksum(content: bytes | mmap.mmap, length: int) -> int:
    checksum = 0
    for start in range(_LACKS, length, _BLOCK):
        checksum = zlib.crc32(content[start : min(start + _BLOCK, length)], checksum)
        if isinstance(content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            content.madvise(mmap.MADV_DONTNEED)  # or the whole of a large file would count as memory
    return checksum
