"""What a recording with counts holds, for the user who has just made it."""

from __future__ import annotations

import numpy as np

from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.count_rows import LAUNCH


def counted_launches(file: RecordingFile) -> tuple[int, int]:
    """How many launches by the host were counted, and how many children."""
    rows = file.table("count_launches", LAUNCH)
    by_host = int(np.count_nonzero(rows["id"] == rows["command"]))
    return by_host, len(rows) - by_host


def describe_counts(file: RecordingFile, launches: int) -> str:
    """A sentence on the counts. `launches` is how many kernels the host enqueued."""
    by_host, children = counted_launches(file)
    some = "" if by_host == launches else f"only {by_host:,} of " if by_host else "none of "
    and_children = f" and {children:,} child{'ren' * (children != 1)}" if children else ""
    shown = "".join(f", as chosen for {note.get('device')}" for note in file.notes("shown_as")[:1])
    return f"Counted the work of {some}{launches:,} kernel launch{'es' * (launches != 1)}{and_children}{shown}."
