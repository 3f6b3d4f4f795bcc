"""Opening users' files: gzipped or not, in Unicode or a Windows code page, with any line ending."""

from __future__ import annotations

import gzip
import io
import os
import stat
import zlib

import charset_normalizer

from clsim.errors import InputError, Place
from clsim.files.inputs import note_read
from clsim.files.limits import DATA_BYTES, GZIP_RATIO, Limit

StrPath = str | os.PathLike[str]

_ALWAYS_UNPACKED = 64 * 2**20  # a recorder's buffer is mostly zeros, and packs as well as any bomb
#: By rank, where several fit. Latin-1 takes any bytes, so a comment or a title in another code page does no harm.
_ENCODINGS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "latin_1": 2, "utf_16_le": 3, "utf_16_be": 3}
#: Tables and JSON are too full of punctuation for the library's usual limit on what looks unlike prose.
_MOST_CHAOS = 2.0


def read_bytes(path: StrPath, limit: Limit = DATA_BYTES) -> bytes:
    """The file's content, unpacked if it is gzipped."""
    place = Place(os.fspath(path))
    note_read(path)
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            if stat.S_ISCHR(status.st_mode):  # it would never end, or wait for typing
                raise InputError("this is a device, not a file", place)
            limit.check(status.st_size, place)
            packed = file.peek(3)[:3] == b"\x1f\x8b\x08"
            source = gzip.GzipFile(fileobj=file) if packed else file
            content = io.BytesIO()
            while block := source.read(2**20):
                content.write(block)
                limit.check(content.tell(), place)
                if packed and status.st_size and content.tell() > _ALWAYS_UNPACKED:
                    GZIP_RATIO.check(content.tell() / file.tell(), place)
            return content.getvalue()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})", place) from None
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", place) from None
    except ValueError as error:  # a NUL in the path
        raise InputError(f"cannot read the file: {error}", place) from None


def decode(content: bytes, place: Place) -> str:
    """Text with `\\n` line endings, whatever encoding and endings it was saved with."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=list(_ENCODINGS), threshold=_MOST_CHAOS)
    match = min(matches, key=lambda match: _ENCODINGS[match.encoding], default=None)
    if match is None:
        raise InputError("this is a binary file, not text", place)
    text = str(match).rstrip("\0\x1a")
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError("this is a binary file or damaged text: it holds a NUL", place._replace(line=line))
    if not match.encoding.startswith("utf") and not content.decode(errors="ignore").isascii():
        raise _mixed_encodings(content, place)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: StrPath, limit: Limit = DATA_BYTES) -> str:
    """The file's text, unpacked and decoded. A file that cannot be read raises an InputError that names it."""
    return decode(read_bytes(path, limit), Place(os.fspath(path)))


def _mixed_encodings(content: bytes, place: Place) -> InputError:
    """Read in either encoding, such a file would have garbled names."""
    at = len(content.decode(errors="replace").partition("\ufffd")[0].encode())
    return InputError(
        f"the byte 0x{content[at]:02X} at offset {at:,} is not UTF-8, though other text in the file is",
        place._replace(line=content.count(b"\n", 0, at) + 1),
        "Mend that character, or save the file as UTF-8.",
    )
