"""Kernels that enqueue kernels: ordinary trees, very short children, and children that join their siblings."""

from __future__ import annotations

import random
from collections.abc import Iterator

from clsim.measuring.suite.documents import Document, Level, case, enqueue, repeat, timed, tree
from clsim.measuring.suite.sizing import LONGEST_US, Sizing, spread

_FLAGS = ("no_wait", "wait_kernel", "wait_work_group")
_MOST_SHORT_CHILDREN = 500


def _ways(device: Sizing) -> list[tuple[str, bool]]:
    return [(flags, chain) for flags in _FLAGS for chain in (False, True) if device.allows("kernel", flags, chain)]


def tree_sweeps(device: Sizing) -> Iterator[Document]:
    small = device.small
    leaf = Level(1, small, 10)
    for flags, chain in _ways(device):
        name = f"trees-{flags}{'-chain' * chain}"
        parent = Level(1, small, 10, "kernel", 1, flags, chain, 5)
        for calls in (2, 16) if chain else (1, 16):
            yield tree(f"{name}-{calls}", [parent._replace(calls=calls), leaf])
        yield tree(f"{name}-deep", [parent._replace(us_after=0)] * 5 + [leaf])
        yield tree(f"{name}-order", [parent._replace(us=100, calls=2)] * 3 + [Level(device.units, small, 100)])
    yield tree("trees-order-wide", [Level(4, small, 100, "work_group")] * 2 + [Level(device.units, small, 200)])
    yield tree("trees-empty-children", [Level(1, small, 10, calls=16), leaf._replace(us=0)])
    yield tree("trees-large-child", [Level(1, small, 10, calls=2), Level(device.units * 30, device.medium, 10)])
    for groups in sorted({min(groups, device.most_launches) for groups in (4, 32, device.units, device.units * 4)}):
        yield tree(f"trees-per-group-{groups}", [Level(groups, small, 10, "work_group"), leaf])
    yield tree("trees-chains", [Level(8, small, 10, "work_group", 4, chain=True), leaf])
    for items in (size for size in device.sizes[::2] if 1 < size <= device.most_launches):
        yield tree(f"trees-per-item-{items}", [Level(1, items, 10, "work_item"), leaf])
    if not device.is_cpu:
        yield tree("trees-running", [Level(device.most_launches, small, 10, "work_group"), leaf._replace(us=1000)])


def draw_tree(device: Sizing, dice: random.Random, name: str) -> Document:
    while True:
        levels: list[Level] = []
        launches = 1
        total = 0
        us = 0.0
        for _ in range(dice.randint(2, 4)):
            groups, items, memory = device.shape(dice)
            way = None
            while not way or not device.allows(*way):
                way = dice.choice(("kernel", "kernel", "work_group")), dice.choice(_FLAGS), dice.random() < 0.4
            times = spread(dice, 3, 200), dice.choice((0, spread(dice, 3, 200)))
            level = Level(groups, items, times[0], way[0], dice.choice((1, 1, 2, 4, 8)), *way[1:], times[1], memory)
            levels.append(level)
            total += launches
            us += launches * groups * sum(times) / device.held(items, memory)
            launches *= level.calls * (groups if level.per == "work_group" else 1)
        if total <= device.most_launches and us <= LONGEST_US:
            return tree(name, levels)


def short_sweeps(device: Sizing) -> Iterator[Document]:
    """Children that do next to nothing, so that the runtime's own work is all that takes time."""
    small = device.small
    most = int(min(_MOST_SHORT_CHILDREN, device.queue_room))
    empty = Level(1, small, 0)
    for flags, chain in _ways(device):
        for calls in (most // 8, most * 3 // 4):
            parent = Level(1, small, 0, "kernel", calls, flags, chain)
            yield tree(f"short-{flags}{'-chain' * chain}-{calls}", [parent, empty])
    many = most * 3 // 4
    for us in (0.5, 2):
        yield tree(f"short-{us}us", [Level(1, small, 0, calls=many), Level(1, small, us)])
    for groups, items in ((1, device.medium), (4, small), (16, small)):
        yield tree(f"short-child-{groups}x{items}", [Level(1, small, 0, calls=many), Level(groups, items, 0)])
    yield tree("short-per-group", [Level(many, small, 0, "work_group"), empty])
    for groups in (2, 4, 8, 16):
        yield tree(f"short-groups-{groups}", [Level(groups, small, 0, "work_group", max(1, many // groups)), empty])
    yield tree("short-groups-items", [Level(4, min(many // 4, device.largest_group), 0, "work_item"), empty])
    yield tree("short-per-item", [Level(1, min(many, device.largest_group), 0, "work_item"), empty])
    for calls, depth in ((2, 7), (4, 4), (16, 2)):
        if calls**depth * 1.5 <= most:
            yield tree(f"short-tree-{calls}", [Level(1, small, 0, calls=calls)] * depth + [empty])
    yield tree("short-deep", [empty] * 20)


def draw_short(device: Sizing, dice: random.Random, name: str) -> Document:
    most = int(min(_MOST_SHORT_CHILDREN, device.queue_room))
    us = dice.choice((0, 0, 0, 0.5, 1))
    while True:
        levels = []
        launches = 1
        total = 0
        for _ in range(dice.choice((1, 1, 2, 3, 4))):
            per = dice.choice(("kernel", "work_group", "work_item"))
            flags = dice.choice(("no_wait", *_FLAGS))
            groups = spread(dice, 1, most) if per == "work_group" else dice.choice((1, 1, 2))
            items = dice.choice(device.sizes)
            calls = 1 if per == "work_item" else spread(dice, 1, most if per == "kernel" else 4)
            levels.append(Level(groups, items, us, per, calls, flags, per == "kernel" and dice.random() < 0.2))
            launches *= calls * {"kernel": 1, "work_group": groups, "work_item": groups * items}[per]
            total += launches
        if most // 4 <= total <= most and all(device.allows(each.per, each.flags, each.chain) for each in levels):
            return tree(name, [*levels, Level(1, dice.choice(device.sizes), us)])


def _join(name: str, parent: Level, worker: Level, last: Level, tails: int = 1) -> Document:
    body = [
        {"compute": f"{parent.us}us"},
        enqueue("worker", worker.groups, worker.items, per="work_group", count=parent.calls),
        enqueue("last", last.groups, last.items, flags="tail_launch", count=tails),
    ]
    kernels = {"parent": {"body": body}} | timed(worker=worker.us, last=last.us)
    return case(name, kernels, [enqueue("parent", parent.groups, parent.items)])


def join_sweeps(device: Sizing) -> Iterator[Document]:
    """A tail launch waits for its parent's other children. A host command waits for a whole tree."""
    one = Level(1, device.small, 10)
    for groups, us in ((1, 0), (1, 100), (8, 100), (64, 20)):
        yield _join(f"joins-{groups}x{us}us", one._replace(groups=groups), one._replace(us=us), one)
    yield _join("joins-three-tails", one, one._replace(us=50), one, tails=3)
    for flags in ("no_wait", "wait_kernel"):
        small_tree = tree("", [one._replace(flags=flags), one])
        launch = small_tree["host"][0]
        yield small_tree | {"name": f"joins-host-{flags}-row", "host": [repeat(8, launch)]}
        yield small_tree | {"name": f"joins-host-{flags}-finish", "host": [repeat(8, launch, {"finish": None})]}
    step = Level(64, device.medium, 10, flags="wait_kernel")
    yield tree("joins-chain", [step] * 20)


def draw_join(device: Sizing, dice: random.Random, name: str) -> Document:
    parent, worker, last = (
        Level(spread(dice, 1, most), dice.choice(device.sizes[:4]), spread(dice, 3, 200))
        for most in (32, 64, device.units * 8)
    )
    return _join(name, parent._replace(calls=dice.choice((1, 1, 2, 4))), worker, last, dice.choice((1, 1, 1, 2)))
