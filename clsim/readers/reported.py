"""What a profiler reports of commands and calls, in the form in which its reader hands them to the Collector."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from math import prod
from typing import NamedTuple

from clsim.trace.calls import Scope
from clsim.trace.trace import Size, Work

_LARGEST_GROUP = 2**20


class Track(NamedTuple):
    """Where a command ran, in the profiler's own words. An empty name is unknown."""

    device: str = ""
    queue: str = ""
    out_of_order: bool = False
    priority: str = "medium"  # or high, or low


class Call(NamedTuple):
    """The host call that enqueued a command. All commands of a graph, or command buffer, share one."""

    since: int
    until: int
    thread: str = ""
    is_graph: bool = False


class Blocked(NamedTuple):
    """A host call that waits.

    `queue` is the queue, or a queue of the device, and `keys` are the commands, where the profiler says which.
    """

    since: int
    until: int
    scope: Scope
    thread: str = ""
    queue: Track | None = None
    keys: tuple[Hashable, ...] | None = None


def kernel_work(name: str, items: Iterable[int | None], group: Iterable[int | None], local_memory: int = 0) -> Work:
    """A kernel of `items` work-items in groups of `group`. A size with a zero or a gap is unknown."""
    global_size = _size(items)
    local_size = _size(group)
    if not global_size or len(local_size) > len(global_size) or prod(local_size) > _LARGEST_GROUP:
        local_size = ()
    local_size += (1,) * (len(global_size) - len(local_size) if local_size else 0)
    while len(global_size) > 1 and global_size[-1] == 1:
        global_size = global_size[:-1]
        local_size = local_size[:-1]
    return Work(name, True, global_size, local_size, local_memory if 0 < local_memory < 2**32 else 0)


def grid_work(name: str, grid: Iterable[int | None], block: Iterable[int | None], local_memory: int = 0) -> Work:
    """A kernel whose size is given in work-groups, as CUDA and Level Zero give it."""
    local_size = _size(block)
    items = [groups * each for groups, each in zip(_size(grid), local_size, strict=False)]
    return kernel_work(name, items, local_size, local_memory)


def _size(values: Iterable[int | None]) -> Size:
    given = list(values)
    size = tuple(value for value in given if isinstance(value, int) and value > 0)
    return size if len(size) == len(given) <= 3 and prod(size) < 2**50 else ()
