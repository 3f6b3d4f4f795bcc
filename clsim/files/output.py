"""Writing results: whole or not at all, never over an input, and with users' text kept as text."""

from __future__ import annotations

import contextlib
import csv
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from clsim.errors import InputError, Place
from clsim.files.text import StrPath

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would replace an input."""
    sources = [Path(path) for path in inputs if Path(path).exists()]
    seen: set[Path] = set()
    for output in filter(None, outputs):
        path, place = Path(output), Place(os.fspath(output))
        if path.is_dir():
            raise InputError("this is a folder, not a file", place, "Give a file name to write to.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"the folder {path.parent} does not exist", place)
        if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
            raise InputError("there is no permission to write this", place)
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError("this output would replace an input", place, "Give another name.")
        if path.resolve() in seen:
            raise InputError("two outputs have this name", place, "Give each its own.")
        seen.add(path.resolve())


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a temporary path that becomes `path` if the block succeeds, and vanishes if it does not."""
    target = Path(path)
    is_stream = target.exists() and not target.is_file()  # a pipe or /dev/stdout cannot be replaced
    target = target if is_stream else target.resolve()
    temporary = target if is_stream else target.with_name(f".{target.stem}.{os.getpid()}.tmp{target.suffix}")
    try:
        yield temporary
        if not is_stream:
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", Place(os.fspath(path))) from None
    finally:
        if not is_stream:
            with contextlib.suppress(OSError):
                temporary.unlink()


@contextlib.contextmanager
def replacing_all(paths: Iterable[StrPath]) -> Iterator[list[Path]]:
    """As `replacing`, for files that belong together: none is replaced until all are written."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(replacing(path)) for path in paths]


def write_text(path: StrPath, text: str) -> None:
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
