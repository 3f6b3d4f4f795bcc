"""From what is known of the inside of launches to their kernels' bodies."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from clsim.infer.bodies import Bodies, HostLaunches
from clsim.infer.counts.bodies import corrected_bodies, counted_bodies
from clsim.infer.counts.lines import with_lines
from clsim.infer.trees.bodies import timed_bodies
from clsim.model.device import Device
from clsim.trace.groups import Counts, Groups, TimedTrees


def find_bodies(
    launches: HostLaunches,
    own: Groups | None,
    others: Sequence[Groups | None],
    devices: Sequence[Device],
    path: Path,
) -> Bodies:
    """The bodies for a scenario at `path`, whose tables go beside it.

    `own` belongs to the run that made `launches`. `others` belong to further runs of the program: timed trees are
    merged by their medians, and counts are joined to the launches' times.
    """
    if isinstance(own, Counts):
        bodies = counted_bodies(launches, own.for_geometry(devices[0].geometry), path)
        return with_lines(bodies, launches, [own], path)
    bodies = Bodies()
    if own:
        again = [each for each in others if isinstance(each, TimedTrees)]
        bodies = timed_bodies(launches, [own, *again], devices, path)
    if counted := [each.for_geometry(devices[0].geometry) for each in others if isinstance(each, Counts)]:
        bodies = bodies.merged(with_lines(corrected_bodies(launches, counted, devices, path), launches, counted, path))
    return bodies
