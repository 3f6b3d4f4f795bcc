"""The built-in suite: sweeps of one effect at a time and random mixes to fit on, and other random cases to judge on.

Every case is sized to the device, and the same for the same device and seed.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from clsim.hardware.measuring.hardware import Hardware
from clsim.hardware.measuring.plan import BYTES_PER_READ, FLOPS_PER_ROUND
from clsim.model.codes import FLAGS

PARTS = ("trees", "queues", "rates")
Document = dict[str, Any]
_LONGEST_US = 5000  # roughly, of a random case
_KIB = 1024


class Level(NamedTuple):
    """A kernel of a tree: it computes, enqueues the next level unless it is the last, and computes again."""

    groups: int
    items: int
    us: int
    per: str = "kernel"
    calls: int = 1
    flags: str = "no_wait"
    chain: bool = False
    us_after: int = 0
    local_memory: int = 0


class Launch(NamedTuple):
    """A kernel on a host queue. `amount` is microseconds, or rounds or reads per work-item."""

    groups: int
    items: int
    amount: int
    kind: str = "time"
    queue: int = 0
    after: int | None = None
    local_memory: int = 0


def parts_for(hardware: Hardware) -> list[str]:
    """CUDA stamps nothing on the host, so it cannot show what host queues cost, which the mixes of rates use too."""
    if hardware.backend == "cuda":
        return ["trees"]
    return [part for part in PARTS if part != "trees" or hardware.has_device_enqueue]


class Suite:
    def __init__(self, hardware: Hardware, parts: Sequence[str], seed: int) -> None:
        limits = hardware.limits
        self.parts, self.seed, self.is_cuda = parts, seed, hardware.backend == "cuda"
        self.units, self.is_cpu = limits.compute_units or 1, limits.type == "CPU"
        sizes = (1, 4, 16, 64) if self.is_cpu else (32, 64, 128, 256, 512, 1024)
        self.sizes = [size for size in sizes if size <= (limits.max_work_group_size or size)] or [1]
        self.small, self.medium = self.sizes[0], self.sizes[min(3, len(self.sizes) - 1)]
        memories = () if self.is_cpu else [size * _KIB for size in (8, 16, 20, 24, 32)]
        self.memories = [size for size in memories if size <= (limits.local_memory or 0)]
        room = [(limits.queue_preferred_size or math.inf) / 256, (limits.max_events or math.inf) / 2]
        self.most_launches = max(2, int(min(200 if self.is_cpu else 600, *room)))
        #: Rounds of arithmetic and reads of a work-item that take about 100 us in a group alone.
        self.amounts = {"flops": 1024, "bytes": 1024} if self.is_cpu else {"flops": 16384, "bytes": 256}

    def calibration(self, mixes: int) -> list[Document]:
        sweeps = {"trees": self.tree_sweeps, "queues": self.queue_sweeps, "rates": self.rate_sweeps}
        cases = [*self.places(), *(case for part in self.parts for case in sweeps[part]())]
        return cases + self.drawn("mix", mixes)

    def validation(self, cases: int) -> list[Document]:
        return self.drawn("unseen", cases)

    def drawn(self, label: str, count: int) -> list[Document]:
        cases = []
        for part in self.parts:
            dice = random.Random(f"{self.seed} {part} {label}")
            for k in range(count):
                name = f"{part}-{label}-{k:02}"
                cases.append(_tree(name, self.levels(dice)) if part == "trees" else _queues(name, self.mix(dice, part)))
        return cases

    def places(self) -> Iterator[Document]:
        """Kernels of many waves show how many groups a compute unit holds."""
        each = 12 if self.is_cpu else 280
        shapes = [("groups", self.small, 0), ("items", self.medium, 0), ("items", self.sizes[-1], 0)]
        for name, items, memory in dict.fromkeys(shapes + [("memory", self.small, size) for size in self.memories]):
            launch = Launch(self.units * each, items, 50, local_memory=memory)
            yield _queues(f"places-{name}-{items}-{memory // _KIB}", [launch])
        for us in (0, 10, 100):
            yield _queues(f"single-{us}us", [Launch(1, self.small, us)])
        yield _queues("empty-groups", [Launch(self.units * 150, self.small, 0)])

    def tree_sweeps(self) -> Iterator[Document]:
        small, leaf = self.small, Level(1, self.small, 10)
        ways = [(flags, chain) for flags in FLAGS for chain in (False, True) if self.allows("kernel", flags, chain)]
        for flags, chain in ways:
            name, parent = f"trees-{flags}{'-chain' * chain}", Level(1, small, 10, "kernel", 1, flags, chain, 5)
            for calls in (2, 16) if chain else (1, 16):
                yield _tree(f"{name}-{calls}", [parent._replace(calls=calls), leaf])
            yield _tree(f"{name}-deep", [parent._replace(us_after=0)] * 5 + [leaf])
            yield _tree(f"{name}-order", [parent._replace(us=100, calls=2)] * 3 + [Level(self.units, small, 100)])
        yield _tree("trees-order-wide", [Level(4, small, 100, "work_group")] * 2 + [Level(self.units, small, 200)])
        yield _tree("trees-empty-children", [Level(1, small, 10, calls=16), leaf._replace(us=0)])
        yield _tree("trees-large-child", [Level(1, small, 10, calls=2), Level(self.units * 30, self.medium, 10)])
        for groups in sorted({min(groups, self.most_launches) for groups in (4, 32, self.units, self.units * 4)}):
            yield _tree(f"trees-per-group-{groups}", [Level(groups, small, 10, "work_group"), leaf])
        yield _tree("trees-chains", [Level(8, small, 10, "work_group", 4, chain=True), leaf])
        for items in (size for size in self.sizes[::2] if 1 < size <= self.most_launches):
            yield _tree(f"trees-per-item-{items}", [Level(1, items, 10, "work_item"), leaf])
        if not self.is_cpu:
            yield _tree("trees-running", [Level(self.most_launches, small, 10, "work_group"), leaf._replace(us=1000)])

    def queue_sweeps(self) -> Iterator[Document]:
        full = self.units * (4 if self.is_cpu else 32)
        for us in (0, 100):
            yield _queues(f"queues-in-order-{us}us", [Launch(1, self.small, us)] * 8)
            across = [Launch(1, self.small, us, queue=k % 2, after=k - 1 if k else None) for k in range(8)]
            yield _queues(f"queues-across-{us}us", across)
        yield _queues("queues-side-by-side", [Launch(1, self.small, 200, queue=k) for k in range(4)])
        yield _queues("queues-behind-large", [Launch(full, self.medium, 200), Launch(1, self.medium, 10, queue=1)])

    def rate_sweeps(self) -> Iterator[Document]:
        units, large = self.units, self.sizes[-1] if self.is_cpu else self.medium
        shapes = [(1, large), (units, large), (units * 4, large), (units * 16, large)]
        for kind, amount in self.amounts.items():
            for groups, items in dict.fromkeys(shapes + [(1, self.small), (units * 4, self.small)] * (not self.is_cpu)):
                yield _queues(f"rates-{kind}-{groups}x{items}", [Launch(groups, items, amount, kind)])
            yield _queues(f"rates-{kind}-short", [Launch(units * 16, large, amount // 16, kind)])
        both = [Launch(units, large, amount * 2, kind, k) for k, (kind, amount) in enumerate(self.amounts.items())]
        yield _queues("rates-side-by-side", both)

    def allows(self, per: str, flags: str, chain: bool) -> bool:
        """CUDA's streams can stand for only some of the ways to enqueue."""
        if not self.is_cuda:
            return True
        return (per, chain) == ("kernel", True) if flags == "wait_kernel" else flags == "no_wait"

    def shape(self, dice: random.Random) -> tuple[int, int, int]:
        memory = dice.choice(self.memories) if self.memories and dice.random() < 0.2 else 0
        return _spread(dice, 1, self.units * (8 if self.is_cpu else 32)), dice.choice(self.sizes), memory

    def held(self, items: int, memory: int) -> int:
        """A guess at the groups that run at once, good enough to keep cases short."""
        return self.units * (1 if self.is_cpu else max(1, min(16, 2048 // items, 64 * _KIB // (memory or 1))))

    def levels(self, dice: random.Random) -> list[Level]:
        while True:
            levels: list[Level] = []
            launches, total, us = 1, 0, 0.0
            for _ in range(dice.randint(2, 4)):
                groups, items, memory = self.shape(dice)
                way = None
                while not way or not self.allows(*way):
                    way = dice.choice(("kernel", "kernel", "work_group")), dice.choice(FLAGS), dice.random() < 0.4
                times = _spread(dice, 3, 200), dice.choice((0, _spread(dice, 3, 200)))
                level = Level(groups, items, times[0], way[0], dice.choice((1, 1, 2, 4, 8)), *way[1:], times[1], memory)
                levels.append(level)
                total += launches
                us += launches * groups * sum(times) / self.held(items, memory)
                launches *= level.calls * (groups if level.per == "work_group" else 1)
            if total <= self.most_launches and us <= _LONGEST_US:
                return levels

    def mix(self, dice: random.Random, part: str) -> list[Launch]:
        queues, launches = dice.randint(1, 4), list[Launch]()
        for k in range(dice.randint(2, 8 if part == "queues" else 4)):
            (groups, items, memory), queue = self.shape(dice), dice.randrange(queues)
            after = dice.randrange(k) if k and dice.random() < 0.25 else None
            if part == "queues":
                launches.append(Launch(groups, items, _spread(dice, 3, 200), "time", queue, after, memory))
                continue
            kind = dice.choice(list(self.amounts))
            amount = _spread(dice, self.amounts[kind] // 16, self.amounts[kind])
            items = self.sizes[-1] if self.is_cpu else items  # a core's rate depends on filling its vectors
            launches.append(Launch(groups, items, amount, kind, queue, after))
        return launches


def _spread(dice: random.Random, low: int, high: int) -> int:
    return round(math.exp(dice.uniform(math.log(low), math.log(high))))


def _kernel(body: list[Document], local_memory: int) -> Document:
    return ({"local_memory": local_memory} if local_memory else {}) | {"body": body}


def _enqueue(name: str, launch: Level | Launch) -> Document:
    return {"enqueue_kernel": name, "global_size": launch.groups * launch.items, "local_size": launch.items}


def _tree(name: str, levels: Sequence[Level]) -> Document:
    kernels = {}
    for depth, level in enumerate(levels):
        body: list[Document] = [{"compute": f"{level.us}us"}]
        if depth + 1 < len(levels):
            how = {"per": level.per, "count": level.calls, "flags": level.flags, "chain": level.chain}
            body.append(_enqueue(f"level{depth + 1}", levels[depth + 1]) | how)
            body += [{"compute": f"{level.us_after}us"}] * bool(level.us_after)
        kernels[f"level{depth}"] = _kernel(body, level.local_memory)
    return {"name": name, "kernels": kernels, "host": [_enqueue("level0", levels[0])]}


def _queues(name: str, launches: Sequence[Launch]) -> Document:
    kernels, host, sizes = {}, [], {"flops": FLOPS_PER_ROUND, "bytes": BYTES_PER_READ}
    for k, launch in enumerate(launches):
        kind, amount = launch.kind, launch.amount
        work = f"{amount}us" if kind == "time" else {kind: amount * launch.items * sizes[kind]}
        kernels[f"k{k}"] = _kernel([{"compute": work}], launch.local_memory)
        step = _enqueue(f"k{k}", launch) | {"queue": f"q{launch.queue}", "event": f"e{k}"}
        host.append(step | ({} if launch.after is None else {"wait_for": [f"e{launch.after}"]}))
    queues = [f"q{number}" for number in sorted({launch.queue for launch in launches})]
    return {"name": name, "kernels": kernels, "queues": queues, "host": host}
