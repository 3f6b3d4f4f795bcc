"""Finding the counts of each launch of a timeline: by its kernel's name, by its size, and then by its place in line."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clsim.infer.bodies import Shape, Size
from clsim.trace.counts import CountedLaunch


class Joined(NamedTuple):
    """`launches` has the counts of each timed launch, or None. `resized` names the kernels counted at another size."""

    launches: list[CountedLaunch | None]
    resized: list[str]


def join(timed: Sequence[Shape], counted: Iterable[CountedLaunch]) -> Joined:
    """Both sequences are in the order of their launches.

    Launches of one kernel and size may still differ in their arguments. They are paired from the last backwards, and
    round again if the timeline has more, so a program's later and warmer rounds stand for its others.
    """
    by_name: dict[str, list[CountedLaunch]] = defaultdict(list)
    for launch in counted:
        by_name[launch.kernel.name].append(launch)
    places: dict[Shape, list[int]] = defaultdict(list)
    for place, each in enumerate(timed):
        places[each].append(place)

    found: list[CountedLaunch | None] = [None] * len(timed)
    resized = []
    for wanted, own in places.items():
        if wanted.kernel not in by_name:
            continue
        distances = [_distance(wanted, launch) for launch in by_name[wanted.kernel]]
        least = min(distances)
        nearest = [launch for launch, each in zip(by_name[wanted.kernel], distances, strict=True) if each == least]
        if least[0]:
            resized.append(wanted.kernel)
        for turn, place in enumerate(own, -len(own)):
            found[place] = nearest[turn % len(nearest)]
    return Joined(found, list(dict.fromkeys(resized)))


def _distance(wanted: Shape, launch: CountedLaunch) -> tuple[float, bool, bool]:
    """How far the numbers of work-items are apart, and whether the shapes of the range and of its groups differ."""
    if not wanted.global_size:
        return 0, False, False
    apart = abs(math.log(max(1, math.prod(wanted.global_size)) / math.prod(launch.global_size)))
    other_groups = bool(wanted.local_size) and _padded(wanted.local_size) != _padded(launch.local_size)
    return apart, _padded(wanted.global_size) != _padded(launch.global_size), other_groups


def _padded(size: Size) -> Size:
    return (*size, 1, 1)[:3]
