"""Telling whether results come from the same simulator."""

from __future__ import annotations

import functools
import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
_SHAPE_RESULTS = ("files", "model", "engine", "timeline", "studies")


@functools.cache
def code_version() -> str:
    """A digest of the source that results depend on. A version number would miss an edited checkout."""
    digest = hashlib.sha256()
    for path in sorted(path for package in _SHAPE_RESULTS for path in (_PACKAGE / package).rglob("*.py")):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
