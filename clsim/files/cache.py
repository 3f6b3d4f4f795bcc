"""clsim's folder in the user's cache. It holds kernels and counts, so it is private."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from pathlib import Path

#: Another process may still be using an entry that is younger than this.
_IN_USE_SECONDS = 3600


def cache_folder(*parts: str) -> Path | None:
    """That folder, or one inside it. None if nothing can be written there."""
    try:
        cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        top = Path(cache, "clsim").absolute()
        folder = top.joinpath(*parts)
        folder.mkdir(parents=True, exist_ok=True)
        if top.stat().st_mode & 0o077:
            top.chmod(0o700)
    except (OSError, RuntimeError):  # RuntimeError: there is no home folder
        return None
    return folder if os.access(folder, os.W_OK) else None


def trim(folder: Path, most_bytes: int) -> None:
    """Drop the files and folders in `folder` that were touched longest ago, once all take more than `most_bytes`."""
    with contextlib.suppress(OSError):
        total = 0
        for touched, entry in sorted(((entry.stat().st_mtime, entry) for entry in folder.iterdir()), reverse=True):
            total += sum(file.stat().st_size for file in (entry, *entry.rglob("*")))
            if total > most_bytes and time.time() - touched > _IN_USE_SECONDS:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
