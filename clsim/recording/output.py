"""The file that a command's processes record into, from its creation to its seal."""

from __future__ import annotations

import contextlib
import gzip
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from clsim.errors import InputError, Place
from clsim.files.output import replacing
from clsim.readers.recording.container import RecordingFile, empty_recording, open_recording
from clsim.readers.recording.seal import seal

_SECONDS_TO_SETTLE = 0.05


@contextlib.contextmanager
def new_recording(target: Path, scratch: Path) -> Iterator[Path]:
    """An empty recording for the layer to write into. If the block fails or deletes it, an older `target` stays.

    It has the target's own name while it grows, even if it is to be packed, so that it survives whatever ends clsim.
    """
    is_stream = target.exists() and not target.is_file()
    path = scratch / "recording" if is_stream else target.resolve()
    older = path.with_name(f".clsim.{os.getpid()}.older")
    with _reserved(path, target):
        try:
            if path.exists():
                path.replace(older)
            start_again(path)
        except OSError as error:
            raise _unwritable(error, target) from None
        try:
            yield path
        except InputError:
            path.unlink(missing_ok=True)
            raise
        finally:
            if older.exists() and not path.exists():
                older.replace(path)
            older.unlink(missing_ok=True)
        if path.exists() and (is_stream or target.suffix == ".gz"):
            with (
                replacing(target) as temporary,
                path.open("rb") as source,
                temporary.open("wb") as copy,
                gzip.GzipFile("", "wb", 6, copy, mtime=0) if target.suffix == ".gz" else copy as sink,
            ):
                shutil.copyfileobj(source, sink)


def start_again(path: Path) -> None:
    """Make `path` an empty recording. Whoever has the old file open keeps that."""
    path.unlink(missing_ok=True)
    path.write_bytes(empty_recording())


def close_recording(path: Path, status: int, lacks: Sequence[str]) -> RecordingFile:
    """Seal the recording of a command that has ended with `status`, and open it for reading."""
    processes = [note["pid"] for note in open_recording(path).notes("process")]
    if any(map(_is_running, processes)):
        time.sleep(_SECONDS_TO_SETTLE)  # A child may be on its way out.
    if any(map(_is_running, processes)):
        lacks = [*lacks, "A process was still running when the command ended. What it did afterwards is missing."]
        seal(path, status, lacks)
        time.sleep(_SECONDS_TO_SETTLE)  # It may have been in the middle of a row.
    seal(path, status, lacks)
    return open_recording(path)


def _is_running(process: int) -> bool:
    """Whether the process of that number still has the layer loaded. One that has ended maps nothing."""
    try:
        return b"/layer-" in Path(f"/proc/{process}/maps").read_bytes()
    except OSError:
        return False


@contextlib.contextmanager
def _reserved(path: Path, target: Path) -> Iterator[None]:
    """Keep any other `record` from this file. The lock ends with its process, so none is ever stale."""
    import fcntl  # Only recording needs Linux.

    lock = path.with_name(f".{path.name[-200:]}.lock")
    while True:
        try:
            file = lock.open("wb")
        except OSError as error:
            raise _unwritable(error, target) from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                message = "another `clsim record` is writing this file"
                raise InputError(message, Place(os.fspath(target)), "Give each its own -o.") from None
            except OSError:
                pass  # The file system has no locks.
            if not os.fstat(file.fileno()).st_nlink:
                continue  # Its last owner has just removed it.
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
            return


def _unwritable(error: OSError, target: Path) -> InputError:
    return InputError(f"cannot write the file: {error.strerror}", Place(os.fspath(target)))
