"""The seal in a recording's header: how the command ended, and checksums of the file as it was then."""

from __future__ import annotations

import mmap
import signal
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

_LAST_ID = slice(24, 28)  # A process that outlives the command may still count it up.
_AT = 36
_SEAL = struct.Struct("<IiIQ")  # _SEALED and _OUTLIVED, the exit status, the checksum of the chunks, the file's length
_END = _AT + _SEAL.size  # The header's own checksum follows.
_CHUNKS = _END + 4
_SEALED = 1
_OUTLIVED = 2
_BLOCK = 1 << 22


class Ending(NamedTuple):
    """What a seal says."""

    status: int | None  # the exit status, or minus the number of a signal; None if it is not known
    lacks: list[str]


class BrokenSealError(Exception):
    """A checksum is wrong. The text is a clause that says which."""


def seal(path: Path, status: int, is_outlived: bool) -> None:
    """Close the recording of a command that has ended. The layer writes nothing into it afterwards."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        flags = _SEALED | (_OUTLIVED if is_outlived else 0)
        _SEAL.pack_into(content, _AT, flags, status, 0, 0)
        _SEAL.pack_into(content, _AT, flags, status, _checksum(content, len(content)), len(content))
        content[_END:_CHUNKS] = _header_checksum(content)


def read_seal(content: bytes | mmap.mmap, is_expected: bool) -> Ending:
    """Check the file against its seal. `is_expected` is false for layout 2, which has none."""
    if not any(content[_AT:_CHUNKS]) or len(content) < _CHUNKS:
        unsealed = "The recording was never closed, so it may hold only a part of the program."
        return Ending(None, [unsealed] if is_expected else [])
    flags, status, checksum, length = _SEAL.unpack_from(content, _AT)
    if content[_END:_CHUNKS] != _header_checksum(content):
        raise BrokenSealError("its header does not match its checksum")
    if len(content) >= length and _checksum(content, length) != checksum:
        raise BrokenSealError("its content does not match its checksum")
    lacks = []
    if status:
        lacks.append(f"The program {how_it_ended(status)}, so the recording may hold only a part of its work.")
    if flags & _OUTLIVED:
        lacks.append("A process was still running when the command ended. What it did afterwards is missing.")
    return Ending(status, lacks)


def how_it_ended(status: int) -> str:
    """A predicate, such as "exited with status 1"."""
    if status >= 0:
        return f"exited with status {status}"
    name = signal.strsignal(-status) if -status in signal.valid_signals() else -status
    return f"was ended by a signal ({name})"


def _header_checksum(content: bytes | mmap.mmap) -> bytes:
    return zlib.crc32(content[: _LAST_ID.start] + content[_LAST_ID.stop : _END]).to_bytes(4, "little")


def _checksum(content: bytes | mmap.mmap, length: int) -> int:
    checksum = 0
    for start in range(_CHUNKS, length, _BLOCK):
        checksum = zlib.crc32(content[start : min(start + _BLOCK, length)], checksum)
        if isinstance(content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            content.madvise(mmap.MADV_DONTNEED)  # or the whole of a large file would count as memory
    return checksum
