"""Finding the counts of each launch of a timeline: by its kernel's name, by its size, and then by its place in line."""

from __future__ import annotations

import bisect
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
    by_items: dict[str, dict[int, list[CountedLaunch]]] = defaultdict(dict)
    for launch in counted:
        by_name[launch.kernel.name].append(launch)
        by_items[launch.kernel.name].setdefault(math.prod(launch.global_size), []).append(launch)
    sizes = {name: sorted(own) for name, own in by_items.items()}
    places: dict[Shape, list[int]] = defaultdict(list)
    for place, each in enumerate(timed):
        places[each].append(place)

    found: list[CountedLaunch | None] = [None] * len(timed)
    resized = []
    for wanted, own in places.items():
        if wanted.kernel not in by_name:
            continue
        nearest = by_name[wanted.kernel]
        if wanted.global_size:
            items = _nearest(sizes[wanted.kernel], max(1, math.prod(wanted.global_size)))
            if items != math.prod(wanted.global_size):
                resized.append(wanted.kernel)
            alike = by_items[wanted.kernel][items]
            least = min(_differences(wanted, launch) for launch in alike)
            nearest = [launch for launch in alike if _differences(wanted, launch) == least]
        for turn, place in enumerate(own, -len(own)):
            found[place] = nearest[turn % len(nearest)]
    return Joined(found, list(dict.fromkeys(resized)))


def _nearest(sizes: list[int], wanted: int) -> int:
    """Of these ascending sizes, the one that differs by the smallest factor."""
    above = bisect.bisect_left(sizes, wanted)
    return min(sizes[max(above - 1, 0) : above + 1], key=lambda size: abs(math.log(size / wanted)))


def _differences(wanted: Shape, launch: CountedLaunch) -> tuple[bool, bool]:
    """Whether the shapes of the range and of its groups differ."""
    other_groups = bool(wanted.local_size) and _padded(wanted.local_size) != _padded(launch.local_size)
    return _padded(wanted.global_size) != _padded(launch.global_size), other_groups


def _padded(size: Size) -> Size:
    return (*size, 1, 1)[:3]
