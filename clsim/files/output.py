"""Writing results: whole or not at all, never over an input, and with users' text kept as text."""

from __future__ import annotations

import contextlib
import csv
import itertools
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from clsim.errors import InputError, Place
from clsim.files.inputs import files_read
from clsim.files.text import StrPath

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MOST_LINKS = 40
_TEMPORARIES = itertools.count()


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would replace an input.

    Every file that the running command has read so far counts as an input, beside `inputs`.
    """
    sources = {identity for path in (*inputs, *files_read()) if (identity := _identity(path))}
    seen: set[str] = set()
    for output in filter(None, outputs):
        place = Place(os.fspath(output))
        _check_writable(Path(output), place)
        if _identity(output) in sources:
            raise InputError("this output would replace an input", place, "Give another name.")
        if os.path.realpath(output) in seen:
            raise InputError("two outputs have this name", place, "Give each its own.")
        seen.add(os.path.realpath(output))


def _identity(path: StrPath) -> tuple[int, int] | None:
    """What is equal for all names of one regular file. None for anything else."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _check_writable(path: Path, place: Place) -> None:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = None
    except (OSError, ValueError) as error:  # Such as a loop of links, or a name that is too long.
        raise _unwritable(error, place) from None
    if (mode and stat.S_ISDIR(mode)) or place.file.endswith(os.sep):
        raise InputError("this is a folder, not a file", place, "Give a file name to write to.")
    if _descriptor(path) is not None:
        return
    folder = os.path.dirname(os.path.realpath(path))
    if not mode and not os.path.isdir(folder):
        raise InputError(f"the folder {path.parent} does not exist", place)
    # A regular file is replaced by a new one, which takes a folder that can be written too.
    needed: list[StrPath] = [folder] if not mode else [path, folder] if stat.S_ISREG(mode) else [path]
    if not all(os.access(each, os.W_OK) for each in needed):
        raise InputError("there is no permission to write this", place)


def is_standard_output(path: StrPath) -> bool:
    """Whether writing to `path` writes to the program's standard output, as `/dev/stdout` does."""
    return _descriptor(Path(path)) == 1


def _descriptor(path: Path) -> int | None:
    """The open file descriptor that `path` stands for, if any. Opening it anew would undo a shell's `>>`."""
    name = os.path.abspath(path)
    for _ in range(_MOST_LINKS):
        folder, last = os.path.split(name)
        if last.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    for descriptor in (1, 2):  # As in `--commands all.csv >> all.csv`.
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            if (status.st_dev, status.st_ino) == _identity(path):
                return descriptor
    return None


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a temporary path whose content goes to `path` if the block succeeds. Otherwise `path` stays as it was.

    A file is replaced in one step. A pipe, a device or an open descriptor is written to, and never emptied.
    Whatever keeps it from being written raises an InputError, but for a pipe that its reader has closed.
    """
    place = Place(os.fspath(path))
    try:
        descriptor = _descriptor(Path(path))
        if descriptor is not None or (os.path.exists(path) and not os.path.isfile(path)):
            yield from _through_stream(Path(path), descriptor)
        else:
            yield from _in_place_of(Path(os.path.realpath(path)))
    except BrokenPipeError:
        raise
    except UnicodeEncodeError as error:
        text = re.split(r"[\n,<>\"]", error.object[max(error.start - 40, 0) : error.start])[-1]
        raise InputError(
            f"cannot write the file: the name that begins '{text}' is not valid UTF-8",
            place,
            "It comes from a file name or an argument in another encoding. Rename the file, or give it a 'name:'.",
        ) from None
    except OSError as error:
        raise _unwritable(error, place) from None


def _in_place_of(target: Path) -> Iterator[Path]:
    with contextlib.suppress(FileNotFoundError):
        target.stat()  # It raises for a loop of links, which must not be replaced.
    # The name is short, since the target's own may be as long as a name can be. Its suffix picks a plot's format.
    temporary = target.with_name(f".clsim.{os.getpid()}.{next(_TEMPORARIES)}.tmp{target.suffix[:16]}")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _through_stream(target: Path, descriptor: int | None) -> Iterator[Path]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="clsim-") as folder:
        temporary = Path(folder, f"output{target.suffix[:16]}")
        yield temporary
        opened = target.open("wb") if descriptor is None else open(descriptor, "wb", closefd=False)  # noqa: SIM115
        with opened as stream, temporary.open("rb") as content:
            shutil.copyfileobj(content, stream)


def _unwritable(error: Exception, place: Place) -> InputError:
    return InputError(f"cannot write the file: {getattr(error, 'strerror', None) or error}", place)


@contextlib.contextmanager
def replacing_all(paths: Iterable[StrPath]) -> Iterator[list[Path]]:
    """As `replacing`, for files that belong together: none is replaced until all are written."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(replacing(path)) for path in paths]


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text through `replacing`."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table in which no text is taken for a formula by a spreadsheet."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_inert, header))
        writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _inert(text: str) -> str:
    return "'" + text if text.lstrip("' ").startswith(_FORMULA_STARTS) else text


def unescape_cell(text: str) -> str:
    """The text that `write_csv` was given for this cell."""
    return text[1:] if text.startswith("'") and text.lstrip("' ").startswith(_FORMULA_STARTS) else text
