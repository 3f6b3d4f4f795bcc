"""Opening users' files: gzip, byte-order marks, UTF-16, Windows-1252 and any line ending."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import stat
import zlib

from clsim.errors import InputError, Place
from clsim.files.inputs import note_read
from clsim.files.limits import DATA_BYTES, GZIP_RATIO, Limit

StrPath = str | os.PathLike[str]

_ALWAYS_UNPACKED = 64 * 2**20  # a recorder's buffer is mostly zeros, and packs as well as any bomb

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    encoding = _encoding(content)
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding:
            raise InputError(f"the text is not valid {encoding} at byte {error.start}", place) from None
        text = content.decode("cp1252", errors="replace")
    if "\0" in text.rstrip("\0"):
        raise InputError("this is a binary file, not text", place)
    text = text.rstrip("\0\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: StrPath, limit: Limit = DATA_BYTES) -> str:
    """The file's text, unpacked and decoded. A file that cannot be read raises an InputError that names it."""
    return decode(read_bytes(path, limit), Place(os.fspath(path)))


def _encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # UTF-16 without a mark: mostly ASCII, so nearly every other byte is zero.
    even = content[0:400:2]
    odd = content[1:400:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros and zeros.count(0) > 0.8 * len(zeros) and not letters.count(0):
            return encoding
    return None
