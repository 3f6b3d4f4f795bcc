"""What only some runtimes offer: queue priorities, sub-devices, command buffers and host threads."""

from __future__ import annotations

import random
from collections.abc import Iterator

from clsim.measuring.suite.documents import Document, case, enqueue, queue_names, repeat, timed, transfer
from clsim.measuring.suite.sizing import Sizing, spread

_FINISH: Document = {"finish": None}


def _urgent_beside_bulk(device: Sizing, name: str, queues: Document, waves: int = 10) -> Document:
    """A long kernel follows the urgent one on its queue, so that the whole shows when the urgent one ran."""
    items = device.sizes[-1]
    host = [
        enqueue("bulk", device.held(items) * waves, items, queue="back"),
        {"wait": "50us"},
        enqueue("quick", 8, items, queue="urgent"),
        enqueue("after", 1, device.small, queue="urgent"),
    ]
    return case(name, timed(bulk=100, quick=10, after=2000), host, queues)


def _draw_rivals(device: Sizing, dice: random.Random, name: str, queues: Document) -> Document:
    """Long kernels on the first queue, and then shorter ones on the others."""
    kernels: Document = {}
    host: list[Document] = []
    for number, queue in enumerate(queues):
        for k in range(dice.randint(1, 3)):
            items = dice.choice(device.sizes[2:] or device.sizes)
            full = device.held(items)
            groups = spread(dice, 1, full) if number else spread(dice, full, full * 6)
            kernels |= timed(**{f"{queue}_{k}": spread(dice, 10, 150)})
            host.append(enqueue(f"{queue}_{k}", groups, items, queue=queue))
        host.append({"wait": f"{spread(dice, 10, 100)}us"})
    return case(name, kernels, host, queues)


def priority_sweeps(device: Sizing) -> Iterator[Document]:
    for back, urgent in (("medium", "medium"), ("medium", "high"), ("low", "medium"), ("high", "low")):
        queues = {"back": {"priority": back}, "urgent": {"priority": urgent}}
        yield _urgent_beside_bulk(device, f"priorities-{urgent}-after-{back}", queues)


def draw_priorities(device: Sizing, dice: random.Random, name: str) -> Document:
    priorities = dice.choice(
        (["low", "high"], ["medium", "high"], ["low", "medium", "high"], ["low", "high", "medium"])
    )
    return _draw_rivals(device, dice, name, {f"q{k}": {"priority": each} for k, each in enumerate(priorities)})


def sub_device_sweeps(device: Sizing) -> Iterator[Document]:
    for units in device.sub_device_sizes:
        queues = {"back": {}, "urgent": {"compute_units": units}}
        yield _urgent_beside_bulk(device, f"sub-devices-{units}", queues, waves=24)
        alone = [enqueue("k", units * 16, device.medium, queue="urgent", count=4)]
        yield case(f"sub-devices-{units}-alone", timed(k=20), alone, queues)
        reads = {"k": {"body": [{"compute": {"bytes": device.amounts["bytes"] * device.medium * 4}}]}}
        yield case(f"sub-devices-{units}-reading", reads, alone, queues)


def draw_sub_devices(device: Sizing, dice: random.Random, name: str) -> Document:
    units = dice.choice(device.sub_device_sizes)
    return _draw_rivals(device, dice, name, {"q0": {}, "q1": {"compute_units": units}})


def _buffered(name: str, kernels: Document, recorded: list[Document], times: int, *between: Document) -> Document:
    enqueued = repeat(times, {"enqueue_command_buffer": "frame"}, *between)
    return case(name, kernels, [{"command_buffer": "frame", "do": recorded}, enqueued])


def command_buffer_sweeps(device: Sizing) -> Iterator[Document]:
    for count in (1, 4, 20, 117, 400):
        row = [enqueue("k", 1, device.small, count=count)]
        yield _buffered(f"command-buffers-{count}", timed(k=0), row, 1)
        if count <= 20:
            yield _buffered(f"command-buffers-{count}-row", timed(k=0), row, 8)
            yield _buffered(f"command-buffers-{count}-long", timed(k=30), row, 8)
            yield _buffered(f"command-buffers-{count}-finish", timed(k=10), row, 8, _FINISH)
    wide = [enqueue("k", device.units * 4, device.medium, count=20)]
    yield _buffered("command-buffers-wide", timed(k=10), wide, 4, transfer("read", 4, blocking=True))


def draw_command_buffers(device: Sizing, dice: random.Random, name: str) -> Document:
    kernels = timed(**{f"k{k}": dice.choice((0, spread(dice, 1, 50))) for k in range(dice.randint(1, 4))})
    recorded = [
        enqueue(kernel, spread(dice, 1, device.units * 4), dice.choice(device.sizes), count=spread(dice, 1, 30))
        for kernel in kernels
    ]
    return _buffered(name, kernels, recorded, dice.randint(1, 6), *[_FINISH] * dice.randrange(2))


def _threaded(name: str, threads: int, us: int, *steps: Document) -> Document:
    document = case(name, timed(k=us), [{"threads": threads, "do": list(steps)}], queue_names(threads))
    return {"name": name, "params": {"names": repr(queue_names(threads))}} | document


def _own_queue(rounds: int, launch: Document, waits: bool) -> list[Document]:
    steps = [launch | {"queue": "own"}, *[{"finish": "own"}] * waits]
    return [{"let": {"own": "names[i]"}}, repeat(rounds, *steps)]


def thread_sweeps(device: Sizing) -> Iterator[Document]:
    launch = enqueue("k", 1, device.small)
    for threads in (1, 2, 4):
        yield _threaded(f"threads-{threads}-row", threads, 0, *_own_queue(32, launch, waits=False))
        yield _threaded(f"threads-{threads}-finish", threads, 20, *_own_queue(16, launch, waits=True))


def draw_threads(device: Sizing, dice: random.Random, name: str) -> Document:
    launch = enqueue("k", spread(dice, 1, device.units), dice.choice(device.sizes))
    steps = _own_queue(dice.randint(4, 24), launch, waits=dice.random() < 0.6)
    return _threaded(name, dice.randint(2, 4), spread(dice, 2, 100), *steps)
