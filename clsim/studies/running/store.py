"""The finished points of a study that is not finished, kept so that it can resume."""

from __future__ import annotations

import contextlib
import hashlib
import json
import time
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import simpy

from clsim.errors import InputError, Place
from clsim.files.text import StrPath
from clsim.version import code_version

FORMAT = 1
_KEPT_S = 30 * 24 * 3600
_NAME = "clsim-study-{}.points"


class Store:
    """A file named after a digest of `inputs` and of the code, so that other inputs never find it.

    It has a line for each point: a checksum, and JSON. A line that was cut short or damaged is passed over.
    """

    def __init__(self, folder: StrPath, inputs: object) -> None:
        identity = repr((FORMAT, code_version(), np.__version__, simpy.__version__, inputs))
        self._digest = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()
        self._path = Path(folder, _NAME.format(self._digest[:32]))
        self.saved: dict[str, Any] = {}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file: BinaryIO = self._path.open("a+b", buffering=0)
            self._file.seek(0)
            content = self._file.read()
            self._file.write(b"\n" if content else b"")
        except OSError as error:
            raise self._unwritable(error) from None
        for line in content.splitlines():
            checksum, _, text = line.partition(b" ")
            if checksum == self._checksum(text):
                entry = json.loads(text)
                self.saved[entry["point"]] = entry["outcome"]
        self._forget_abandoned()

    def add(self, point: str, outcome: Any) -> None:
        text = json.dumps({"format": FORMAT, "point": point, "outcome": outcome}).encode()
        try:
            self._file.write(self._checksum(text) + b" " + text + b"\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def close(self, finished: bool) -> None:
        is_empty = not self._file.tell()
        self._file.close()
        if finished or is_empty:
            with contextlib.suppress(OSError):
                self._path.unlink()

    def _checksum(self, text: bytes) -> bytes:
        return b"%08x" % zlib.crc32(text, zlib.crc32(self._digest.encode()))

    def _forget_abandoned(self) -> None:
        for path in self._path.parent.glob(_NAME.format("*")):
            with contextlib.suppress(OSError):
                if path != self._path and time.time() - path.stat().st_mtime > _KEPT_S:
                    path.unlink()

    def _unwritable(self, error: OSError) -> InputError:
        place = Place(str(self._path.parent))
        return InputError(f"cannot save the study's points here: {error.strerror}", place, "Give another store.")
