"""Where counts and imported scenarios are kept between commands."""

from __future__ import annotations

import atexit
import functools
import hashlib
import shutil
import tempfile
from pathlib import Path

from clsim.files.cache import cache_folder, trim
from clsim.version import code_version

_KEPT_BYTES = 1 << 30


def folder_for(*identity: object) -> Path:
    """The folder for what this version of clsim makes of `identity`. It may be empty."""
    digest = hashlib.sha256(repr((code_version(), identity)).encode(errors="backslashreplace")).hexdigest()
    top = cache_folder("sources") or _temporary_folder()
    folder = top / digest[:32]
    if not folder.exists():
        trim(top, _KEPT_BYTES)
    folder.mkdir(exist_ok=True)
    folder.touch()
    return folder


@functools.cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="clsim-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
