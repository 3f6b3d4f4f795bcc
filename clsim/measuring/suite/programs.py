"""Random programs that draw on every step and key that can be measured, to judge a device on what users write."""

from __future__ import annotations

import random

from clsim.measuring.plan import BYTES_PER_READ, FLOPS_PER_ROUND
from clsim.measuring.suite.documents import Document, case, queue_names, repeat, transfer
from clsim.measuring.suite.sizing import KIB, MIB, Sizing, spread

#: The depth at which a kernel has no children.
_LEAF = 2


def draw_program(device: Sizing, dice: random.Random, name: str) -> Document:
    writer = _Writer(device, dice)
    host = [writer.launch(), *writer.steps(dice.randint(3, 10), may_loop=True)]
    return case(name, writer.kernels, host, writer.queues)


class _Writer:
    """Draws the steps of one program, and collects the kernels and events that they name."""

    def __init__(self, device: Sizing, dice: random.Random) -> None:
        self.device = device
        self.dice = dice
        self.kernels: Document = {}
        self.events: list[str] = []
        self.named = 0
        self.queues = {name: self.queue_keys() for name in queue_names(dice.choice((1, 2, 2, 3, 4, 12)))}
        # A CPU has too few cores to spare some for a sub-device.
        if not device.is_cpu and self.sometimes_with("sub-devices", 0.25):
            self.queues["q0"]["compute_units"] = dice.choice(device.sub_device_sizes)

    def sometimes(self, share: float) -> bool:
        return self.dice.random() < share

    def sometimes_with(self, feature: str, share: float) -> bool:
        return feature in self.device.hardware.features and self.sometimes(share)

    def queue_keys(self) -> Document:
        if self.sometimes_with("priorities", 0.3):
            return {"priority": self.dice.choice(("high", "low"))}
        if self.device.is_cuda:
            return {}
        return self.dice.choice(({}, {}, {}, {}, {"out_of_order": self.device.has_out_of_order}, {"auto_flush": False}))

    def steps(self, count: int, may_loop: bool) -> list[Document]:
        kinds = [self.launch] * 6 + [self.transfer, self.transfer, self.marker, self.wait, self.wait]
        steps = []
        for _ in range(count):
            if may_loop and self.sometimes(0.12):
                outside = list(self.events)
                steps.append(repeat(self.dice.randint(2, 5), *self.steps(self.dice.randint(1, 3), may_loop=False)))
                self.events = outside
            elif not self.device.is_cuda and self.sometimes(0.05):
                steps += self.gated_launch()
            elif may_loop and self.sometimes_with("command-buffers", 0.08):
                steps += self.command_buffer()
            elif may_loop and self.sometimes_with("threads", 0.06):
                steps.append(self.threads())
            else:
                steps.append(self.dice.choice(kinds)())
        return steps

    def new_name(self) -> str:
        self.named += 1
        return f"e{self.named}"

    def ordering(self) -> Document:
        """A queue, and perhaps a wait list and an event. Only flushed commands get events, which others can wait on."""
        keys: Document = {"queue": self.dice.choice(list(self.queues))}
        if self.events and self.sometimes(0.25):
            keys["wait_for"] = [self.dice.choice(self.events)]
        if self.queues[keys["queue"]].get("auto_flush", True) and self.sometimes(0.5):
            keys["event"] = self.new_name()
            self.events.append(keys["event"])
        return keys

    def ranges(self, most_groups: int) -> tuple[Document, int]:
        """The keys of a range of 1 to 3 dimensions, and the work-items of one group."""
        device = self.device
        groups = spread(self.dice, 1, most_groups)
        items = self.dice.choice((*device.sizes, min(device.largest_group, self.dice.randint(1, 300))))
        dimensions = self.dice.choice((1, 1, 2, 3)) if items % 4 == 0 else 1
        local = [items // 2 ** (dimensions - 1), *[2] * (dimensions - 1)]
        whole = [local[0] * groups, *local[1:]]
        if device.hardware.non_uniform and dimensions == 1 and self.sometimes(0.2):
            whole[0] += self.dice.randrange(items)
        return {"global_size": whole, "local_size": local}, items

    def work(self, items: int) -> Document:
        dice = self.dice
        us = spread(dice, 2, 100)
        times = (f"{us}us", f"{us}us", f"uniform({us}us, {2 * us}us)", f"{us}us * (1 + group_id % 3)", "0us")
        if self.device.is_cpu or self.sometimes(0.75):  # A core's rates depend on the compiler's use of vectors.
            return {"compute": dice.choice(times)}
        sizes = {"flops": FLOPS_PER_ROUND, "bytes": BYTES_PER_READ}
        kind = dice.choice(list(sizes))
        most = self.device.amounts[kind] // 2
        return {"compute": {kind: spread(dice, most // 16, most) * items * sizes[kind]}}

    def kernel(self, depth: int) -> Document:
        """Define a kernel, and give the step that launches it."""
        device = self.device
        name = f"k{len(self.kernels)}"
        kernel = self.kernels[name] = {}
        is_parent = device.hardware.has_device_enqueue and depth < _LEAF and self.sometimes(0.25)
        keys, items = self.ranges(4 if is_parent else device.units * 4)
        body = [self.work(items)]
        if is_parent:
            body += self.children(depth + 1, items)
        if self.sometimes(0.15):
            body.append(self.work(items) | {"if": "group_id % 2 == 0"})
        if device.memories and self.sometimes(0.15):
            kernel["local_memory"] = self.dice.choice(device.memories)
        elif self.sometimes(0.1):
            keys["local_args"] = [KIB]
        if self.sometimes(0.1):
            kernel["scale"] = self.dice.choice((0.5, 2))
        kernel["body"] = body
        return {"enqueue_kernel": name, **keys}

    def children(self, depth: int, items: int) -> list[Document]:
        dice = self.dice
        callers = ("kernel", "work_group", "work_item")[: 3 if items <= 4 and depth == 1 else 2]
        way = None
        while not way or not self.device.allows(*way):
            way = dice.choice(callers), dice.choice(("no_wait", "wait_kernel", "wait_work_group")), self.sometimes(0.3)
        first = self.kernel(depth) | {"per": way[0], "flags": way[1], "chain": way[2], "count": dice.randint(1, 3)}
        if self.device.is_cuda and way[1] == "no_wait" and self.sometimes(0.3):
            return [first, self.kernel(_LEAF) | {"per": "kernel", "flags": "tail_launch"}]
        if self.device.is_cuda or way[0] == "work_item" or self.sometimes(0.6):
            return [first]
        done = self.new_name()
        steps = [first | {"event": done}]
        if self.sometimes(0.5):
            marked = self.new_name()
            steps.append({"enqueue_marker": marked, "wait_for": [done], "per": way[0]})
            done = marked
        return [*steps, self.kernel(_LEAF) | {"per": way[0], "wait_for": [done]}]

    def launch(self) -> Document:
        several = {"count": self.dice.randint(2, 6), "chain": self.sometimes(0.3)} if self.sometimes(0.2) else {}
        return self.kernel(0) | several | self.ordering()

    def gated_launch(self) -> list[Document]:
        gate = self.new_name()
        return [
            {"create_user_event": gate},
            self.kernel(0) | {"queue": self.dice.choice(list(self.queues)), "wait_for": [gate]},
            {"wait": f"{spread(self.dice, 10, 200)}us"},
            {"set_user_event_status": gate},
        ]

    def command_buffer(self) -> list[Document]:
        name = self.new_name()
        recorded = [self.kernel(_LEAF) | {"count": self.dice.randint(1, 8)} for _ in range(self.dice.randint(1, 3))]
        enqueued = {"enqueue_command_buffer": name, "count": self.dice.randint(1, 3), **self.ordering()}
        return [{"command_buffer": name, "do": recorded}, enqueued]

    def threads(self) -> Document:
        queue = self.dice.choice(list(self.queues))
        steps = [self.kernel(_LEAF) | {"queue": queue, "count": self.dice.randint(1, 4)}]
        if self.sometimes(0.5):
            steps.append({"finish": queue})
        return {"threads": self.dice.randint(2, 4), "do": steps}

    def transfer(self) -> Document:
        direction = self.dice.choice(("write", "write", "read", "read", "copy"))
        pinned = direction != "copy" and self.sometimes(0.3)
        step = transfer(direction, spread(self.dice, 4, 4 * MIB), pinned=pinned, blocking=self.sometimes(0.3))
        return step | self.ordering()

    def marker(self) -> Document:
        keys = self.ordering()
        return {self.dice.choice(("enqueue_marker", "enqueue_barrier")): keys.pop("event", None), **keys}

    def wait(self) -> Document:
        queue = self.dice.choice(list(self.queues))
        steps: list[Document] = [{"finish": queue}, {"finish": None}, {"flush": queue}]
        steps.append({"wait": f"{spread(self.dice, 10, 300)}us"})
        steps += [{"wait_for_events": [self.dice.choice(self.events)]}] if self.events else []
        return self.dice.choice(steps)
