"""The host's own costs: its enqueue calls, its waking after a wait, and its transfers."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator

from clsim.measuring.suite.documents import Document, case, enqueue, queue_names, repeat, timed, transfer
from clsim.measuring.suite.sizing import KIB, MIB, Sizing, spread

TRANSFER_SIZES = (4, 4 * KIB, 16 * KIB, 64 * KIB, 128 * KIB, 256 * KIB, MIB, 2 * MIB, 4 * MIB, 16 * MIB, 64 * MIB)
_FINISH: Document = {"finish": None}


def host_sweeps(device: Sizing) -> Iterator[Document]:
    launch = enqueue("k", 1, device.small)
    for count in (4, 32, 128):
        yield case(f"host-row-{count}", timed(k=0), [launch | {"count": count}])
    yield case("host-row-waiting", timed(k=50), [launch | {"count": 32}])
    yield case("host-markers", timed(k=0), [launch, repeat(32, {"enqueue_marker": None}), launch])
    waits: dict[str, list[Document]] = {
        "finish": [launch, _FINISH],
        "event": [launch | {"event": "done"}, {"wait_for_events": ["done"]}],
        "read": [launch, transfer("read", 4, blocking=True)],
        "write": [launch, transfer("write", 4, blocking=True)],
    }
    for (wait, steps), us in itertools.product(waits.items(), (0, 10, 30, 100, 500)):
        yield case(f"host-{wait}-{us}us", timed(k=us), [repeat(16 if us < 500 else 6, *steps)])
    wide = enqueue("k", device.units * 4, device.medium)
    for wait in ("finish", "read"):
        yield case(f"host-{wait}-wide", timed(k=10), [repeat(16, wide, waits[wait][1])])
    pause = {"wait": "100us"}
    yield case("host-pause", timed(k=10), [repeat(16, launch, pause)])
    yield case("host-pause-finish", timed(k=10), [repeat(16, launch, pause, _FINISH)])


def draw_host(device: Sizing, dice: random.Random, name: str) -> Document:
    """A program that goes back to the host after each launch."""
    groups = spread(dice, 1, device.units * 4)
    launch = enqueue("k", groups, dice.choice(device.sizes))
    wait = dice.choice((_FINISH, transfer("read", dice.choice((4, 4, 64, 1024, 4096)), blocking=True)))
    return case(name, timed(k=spread(dice, 2, 200)), [repeat(dice.randint(4, 24), launch, wait)])


def _kinds_of_transfer() -> Iterator[tuple[str, str, bool]]:
    for direction in ("write", "read"):
        yield direction, direction, False
        yield f"pinned-{direction}", direction, True
    yield "copy", "copy", False


def transfer_sweeps(device: Sizing) -> Iterator[Document]:
    launch = enqueue("k", 1, device.small)
    sizes = [size for size in TRANSFER_SIZES if size * 16 <= device.hardware.memory]
    for (kind, direction, pinned), size in itertools.product(_kinds_of_transfer(), sizes):
        count = 8 if size <= MIB else 3 if size <= 16 * MIB else 1
        for blocking in (False, True):
            step = transfer(direction, size, pinned=pinned, blocking=blocking)
            name = f"transfers-{kind}-{'blocking' if blocking else 'row'}-{size}"
            yield case(name, timed(k=0), [launch, repeat(count, step), launch])
    yield from _overlap_sweeps(device)


def _overlap_sweeps(device: Sizing) -> Iterator[Document]:
    """Whether a transfer holds its caller, which transfers run side by side, and how an engine takes turns."""
    names = queue_names(2)
    launch = enqueue("k", 1, device.small)
    probe = enqueue("probe", 1, device.small, queue="q1")
    for (kind, direction, pinned), size in itertools.product(_kinds_of_transfer(), (4 * KIB, 256 * KIB, 4 * MIB)):
        host = [launch, transfer(direction, size, pinned=pinned), probe, launch]
        yield case(f"transfers-{kind}-behind-{size}", timed(k=500, probe=0), host, names)
    for pinned in (False, True):
        prefix = "transfers-pinned" if pinned else "transfers"
        for way in ("write", "read"):
            held, free = (transfer(way, 256 * KIB, pinned=pinned, queue=queue) for queue in names)
            host = [launch, held, free, probe, launch]
            yield case(f"{prefix}-{way}-overtaking", timed(k=500, probe=0), host, names)
        for first, second in itertools.product(("write", "read"), repeat=2):
            pair = [transfer(way, 4 * MIB, pinned=pinned, queue=f"q{k}") for k, way in enumerate((first, second))]
            yield case(f"{prefix}-{first}-beside-{second}", timed(k=0, probe=0), [*pair * 3, launch, probe], names)
        piece = transfer("write", 8 * MIB, pinned=pinned)
        small = transfer("write", 256 * KIB, pinned=pinned, queue="q1")
        for name, steps in {"pieces": [piece], "spaced-pieces": [piece, launch]}.items():
            yield case(f"{prefix}-{name}", timed(k=2, probe=0), [repeat(8, *steps), small, probe, launch], names)


def draw_transfers(device: Sizing, dice: random.Random, name: str) -> Document:
    """A program that uploads, computes and downloads, in one or several batches."""
    names = queue_names(dice.choice((1, 1, 1, 2, 3, 4)))
    size = spread(dice, 64, 16 * KIB) * KIB
    pinned = dice.random() < 0.25
    blocking = len(names) == 1 and dice.random() < 0.5
    groups = spread(dice, 1, device.units * 8)
    items = dice.choice(device.sizes)
    result = dice.choice((size, size, spread(dice, 64, size // KIB) * KIB))
    batches = [
        [
            transfer("write", size, queue=queue, pinned=pinned),
            enqueue("k", groups, items, queue=queue),
            transfer("read", result, queue=queue, pinned=pinned, blocking=blocking),
        ]
        for queue in names
    ]
    rounds = dice.randint(1, max(1, min(6, 32 * MIB // (size * len(names)))))
    return case(name, timed(k=spread(dice, 10, 300)), [repeat(rounds, *itertools.chain(*batches))], names)
