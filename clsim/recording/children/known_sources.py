"""The sources behind the binaries of programs that enqueue from the device.

A program with a cache builds from source once, and afterwards hands the runtime the binary. So whenever such a
program is built under the recorder, its preprocessed source is kept in the user's cache, under its binary's hash.
"""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from clsim.errors import InputError
from clsim.files.cache import cache_folder
from clsim.files.output import write_text
from clsim.recording.children.preprocessing import Expanded

_KEPT = 256


class Source(NamedTuple):
    """A program's preprocessed units, each with its options for the compiler."""

    texts: list[Expanded]
    options: list[str]
    link_options: str


def remember(binary: bytes, source: Source) -> None:
    """Keep the source of a binary, if the cache can be written. Only the newest are kept."""
    if path := _path(binary):
        content = source._asdict() | {"texts": list(map(dataclasses.astuple, source.texts))}
        with contextlib.suppress(OSError, InputError):
            path.parent.mkdir(mode=0o700, exist_ok=True)
            write_text(path, json.dumps(content))
            for old in sorted(path.parent.glob("*.json"), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
                old.unlink()


def recall(binary: bytes) -> Source | None:
    """The source of a binary, if it is known."""
    if path := _path(binary):
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
            content = json.loads(path.read_bytes())
            return Source(**content | {"texts": [Expanded(*text) for text in content["texts"]]})
    return None


def _path(binary: bytes) -> Path | None:
    folder = cache_folder()
    return folder / "sources" / f"{hashlib.sha256(binary).hexdigest()}.json" if folder and binary else None
