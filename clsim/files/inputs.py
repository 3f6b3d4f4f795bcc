"""Which files a command has read, so that none of its outputs may replace one of them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar

_READ: ContextVar[set[str] | None] = ContextVar("files_read", default=None)


@contextlib.contextmanager
def tracking_inputs() -> Iterator[None]:
    """Within the block, `files_read` lists every file that clsim has read."""
    token = _READ.set(set())
    try:
        yield
    finally:
        _READ.reset(token)


def note_read(path: str | os.PathLike[str]) -> None:
    """Count `path` as an input. Outside `tracking_inputs` this does nothing."""
    if (read := _READ.get()) is not None:
        read.add(os.fspath(path))


def files_read() -> list[str]:
    """The files read so far within `tracking_inputs`, as their readers named them."""
    return sorted(_READ.get() or ())
