"""The inside of a recording's launches."""

from __future__ import annotations

from clsim.readers.recording.calls import Run
from clsim.readers.recording.tree_counts import read_counts
from clsim.readers.recording.trees import read_trees
from clsim.trace.groups import Groups


def read_groups(run: Run) -> Groups | None:
    """The counts of a counted run, or else its timed trees if it has any."""
    return read_counts(run) if run.is_counted else read_trees(run)
