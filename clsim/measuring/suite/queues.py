"""Kernels on host queues: what a compute unit holds, how queues interleave, and the rates that groups share."""

from __future__ import annotations

import random
from collections.abc import Iterator

from clsim.measuring.suite.documents import Document, Launch, case, enqueue, on_queues, queue_names, timed
from clsim.measuring.suite.sizing import KIB, Sizing, spread

_MOST_QUEUES = 32


def place_sweeps(device: Sizing) -> Iterator[Document]:
    """Kernels of many waves show how many groups a compute unit holds."""
    each = 12 if device.is_cpu else 280
    shapes = [("groups", device.small, 0), ("items", device.medium, 0), ("items", device.sizes[-1], 0)]
    for name, items, memory in dict.fromkeys(shapes + [("memory", device.small, size) for size in device.memories]):
        launch = Launch(device.units * each, items, 50, local_memory=memory)
        yield on_queues(f"places-{name}-{items}-{memory // KIB}", [launch])
    for us in (0, 10, 100):
        yield on_queues(f"single-{us}us", [Launch(1, device.small, us)])
    yield on_queues("empty-groups", [Launch(device.units * 150, device.small, 0)])


def queue_sweeps(device: Sizing) -> Iterator[Document]:
    small = device.small
    for us in (0, 100):
        yield on_queues(f"queues-in-order-{us}us", [Launch(1, small, us)] * 8)
        across = [Launch(1, small, us, queue=k % 2, after=k - 1 if k else None) for k in range(8)]
        yield on_queues(f"queues-across-{us}us", across)
    yield on_queues("queues-side-by-side", [Launch(1, small, 200, queue=k) for k in range(4)])
    launch = enqueue("k", 1, small)
    if not device.is_cuda:
        yield case("queues-unflushed", timed(k=10), [launch, {"wait": "500us"}, launch], {"q0": {"auto_flush": False}})
    if device.has_out_of_order:
        yield case("queues-out-of-order", timed(k=200), [launch] * 4, {"q0": {"out_of_order": True}})
    large = Launch(device.units * (4 if device.is_cpu else 32), device.medium, 200)
    yield on_queues("queues-behind-large", [large, Launch(1, device.medium, 10, queue=1)])


def draw_queues(device: Sizing, dice: random.Random, name: str) -> Document:
    return on_queues(name, _mix(device, dice, shares_rates=False))


def rate_sweeps(device: Sizing) -> Iterator[Document]:
    units = device.units
    large = device.sizes[-1] if device.is_cpu else device.medium
    shapes = [(1, large), (units, large), (units * 4, large), (units * 16, large)]
    shapes += [(1, device.small), (units * 4, device.small)] * (not device.is_cpu)
    for kind, amount in device.amounts.items():
        for groups, items in dict.fromkeys(shapes):
            yield on_queues(f"rates-{kind}-{groups}x{items}", [Launch(groups, items, amount, kind)])
        yield on_queues(f"rates-{kind}-short", [Launch(units * 16, large, amount // 16, kind)])
    both = [Launch(units, large, amount * 2, kind, k) for k, (kind, amount) in enumerate(device.amounts.items())]
    yield on_queues("rates-side-by-side", both)


def draw_rates(device: Sizing, dice: random.Random, name: str) -> Document:
    return on_queues(name, _mix(device, dice, shares_rates=True))


def _mix(device: Sizing, dice: random.Random, shares_rates: bool) -> list[Launch]:
    queues = dice.randint(1, 4)
    launches = []
    for k in range(dice.randint(2, 4 if shares_rates else 8)):
        groups, items, memory = device.shape(dice)
        queue = dice.randrange(queues)
        after = dice.randrange(k) if k and dice.random() < 0.25 else None
        if not shares_rates:
            launches.append(Launch(groups, items, spread(dice, 3, 200), "time", queue, after, memory))
            continue
        kind = dice.choice(list(device.amounts))
        amount = spread(dice, device.amounts[kind] // 16, device.amounts[kind])
        items = device.sizes[-1] if device.is_cpu else items  # A core's rate depends on filling its vectors.
        launches.append(Launch(groups, items, amount, kind, queue, after))
    return launches


def warp_sweeps(device: Sizing) -> Iterator[Document]:
    """Groups of sizes that leave their last warp nearly empty, or nearly full."""
    for items in (size for size in (65, 81, 97, 129, 159, 161, 225, 257, 321, 673) if size <= device.largest_group):
        yield on_queues(f"warps-{items}", [Launch(device.units * 2048 * 8 // items, items, 30)])
    for kind, amount in device.amounts.items():
        for items in (33, 65, 129):
            yield on_queues(f"warps-{kind}-{items}", [Launch(device.units * 64, items, amount // 8, kind)])


def draw_warps(device: Sizing, dice: random.Random, name: str) -> Document:
    queues = dice.choice((1, 1, 2, 3))
    launches = []
    for _ in range(dice.choice((1, 1, 2, 4))):
        items = min(device.largest_group, dice.choice((dice.randint(33, 400), 32 * dice.randint(2, 10) + 1)))
        groups = spread(dice, device.units * 4, device.units * 128)
        launches.append(Launch(groups, items, spread(dice, 5, 100), queue=dice.randrange(queues)))
    return on_queues(name, launches)


def channel_sweeps(device: Sizing) -> Iterator[Document]:
    """Small kernels on many queues, which run side by side only as far as the queues have channels of their own."""
    for count in (4, 8, 9, 13, 16, 24, 32):
        names = queue_names(count)
        each = [enqueue("k", 1, device.small, queue=name) for name in names]
        orders = {"once": each, "in-turn": each * 3, "one-by-one": [step for step in each for _ in range(3)]}
        for order, host in orders.items():
            yield case(f"channels-{order}-{count}", timed(k=1000 if order == "once" else 600), host, names)
    names = queue_names(17)
    for stride in (4, 8, 16):
        host = [enqueue("k", 1, device.small, queue=name) for name in names[::stride]] * 3
        yield case(f"channels-stride-{stride}", timed(k=300), host, names)


def draw_channels(device: Sizing, dice: random.Random, name: str) -> Document:
    names = queue_names(dice.randint(9, _MOST_QUEUES))
    each = dice.randint(1, 6)
    order = names * each
    if (way := dice.randrange(4)) == 0:
        order.sort(key=names.index)
    elif way == 1:
        dice.shuffle(order)
    kernels = timed(**{f"k{k}": spread(dice, 50, 800) for k in range(dice.choice((1, 1, 3)))})
    shapes = {kernel: (spread(dice, 1, 16), dice.choice(device.sizes[:4])) for kernel in kernels}
    chosen = [dice.choice(list(kernels)) for _ in order]
    host = [enqueue(kernel, *shapes[kernel], queue=queue) for kernel, queue in zip(chosen, order, strict=True)]
    return case(name, kernels, host, names)
