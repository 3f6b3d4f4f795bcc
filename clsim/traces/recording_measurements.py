"""The captured pairs of a recording, as measurements."""

from __future__ import annotations

from clsim.traces import stamps
from clsim.traces.measured_tables import Launch, Launches
from clsim.traces.recording import Recording


def launches(recording: Recording) -> Launches:
    """A row for each launch that ran."""
    columns = zip(recording.kernel, recording.captured.tolist(), recording.groups.tolist(), strict=True)
    rows = [
        Launch(("", 0, kernel), 1, end, complete, stamps.NEVER_WRITTEN if end < 0 else None)
        for kernel, (end, complete), groups in columns
        if groups
    ]
    return Launches("recording", rows)
