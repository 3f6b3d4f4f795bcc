"""Scheduler rounds, as in AMD's ROCm and Intel's GPU runtime. Each round is a SimPy process."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable
from heapq import heappop, heappush

import simpy

from clsim.engine.clock import NEVER, ROUND, Clock, Process
from clsim.engine.commands import Command, Signal
from clsim.engine.device.queues import DeviceQueue
from clsim.engine.hooks import Hooks
from clsim.model.device_keys import Dispatch


class Rounds:
    """An enqueue only leaves a record. When the host-launched kernel has ended, a scheduler runs.

    It retires the last batch, launches children that are ready, and runs again when all of those have ended.
    """

    def __init__(self, limits: Dispatch, clock: Clock, hooks: Hooks) -> None:
        self.clock = clock
        self.limits = limits
        self.hooks = hooks
        #: The tree of each kernel that has had children.
        self.trees: dict[Command, Tree] = {}

    def submit(self, child: Command) -> None:
        """Record the child once it is ready. It reaches the dispatcher only when a round chooses it."""
        self.clock.timeout(child.ready - self.clock.now).callbacks.append(lambda _: self._record(child))

    def end_seen(self, kernel: Command) -> simpy.Event | None:
        """An event that triggers when the next round retires the kernel. None for a kernel that is in no tree."""
        if not (kernel.parent or kernel.children):
            return None
        tree = self._tree(kernel.parent or kernel)
        seen = tree.ended[kernel] = self.clock.env.event()
        tree.running -= 1
        self._wake(tree, "end", kernel)
        return seen

    def _tree(self, parent: Command) -> Tree:
        line = [parent]
        while line[-1] not in self.trees and (above := line[-1].parent):
            line.append(above)
        tree = self.trees.get(line[-1]) or Tree(self.limits)
        self.trees.update(dict.fromkeys(line, tree))
        return tree

    def _record(self, child: Command) -> None:
        assert child.parent
        tree = self._tree(child.parent)
        tree.add(child)
        self._wake(tree, "ready", child)

    def _wake(self, tree: Tree, what: str, kernel: Command) -> None:
        if not tree.running and not tree.in_round:
            tree.in_round = True
            cause = Signal(what, kernel)
            cause.fire(self.clock.now)
            self.clock.env.process(self._round(tree, cause))

    def _round(self, tree: Tree, cause: Signal) -> Process:
        clock = self.clock
        yield clock.timeout(self.limits.round_time)
        retired = list(tree.ended)
        for kernel in retired:
            tree.ended.pop(kernel).succeed()
        yield clock.settled(ROUND)  # Children that the retired kernels release are launched in this same round.
        chosen = tree.choose()
        self.hooks.round_ended(cause, clock.now, retired, chosen)
        for child in chosen:
            assert isinstance(child.queue, DeviceQueue)
            child.queue.launch(child, clock.now)
        tree.running += len(chosen)
        tree.in_round = False


class Tree:
    """A host-launched kernel and its descendants, which have one scheduler to themselves."""

    def __init__(self, limits: Dispatch) -> None:
        self.limits = limits
        #: The children that are ready, oldest first, each with the scheduler thread that will find its record.
        self.ready: list[tuple[int, Hashable, Command]] = []
        self.size = limits.round_size or NEVER
        self.stride = limits.round_stride
        self.calls: Counter[tuple[Command | None, int, int]] = Counter()
        #: The kernels that have ended since the last round, each with the event that tells it of the next.
        self.ended: dict[Command, simpy.Event] = {}
        self.running = 1  # the host-launched kernel
        self.in_round = False

    def add(self, child: Command) -> None:
        """Record a child that is ready, for a later round to choose."""
        queue = child.queue
        if self.limits.round_stride_step and isinstance(queue, DeviceQueue) and queue.size:
            self.stride = self.limits.round_stride * max(1, queue.size // self.limits.round_stride_step)
            self.size = self.limits.round_size or math.ceil(queue.capacity / self.stride)
        heappush(self.ready, (child.id, self._thread(child), child))

    def choose(self) -> list[Command]:
        """Each scheduler thread launches the oldest child that it has."""
        chosen: dict[Hashable, Command] = {}
        passed = []
        while self.ready and len(chosen) < self.size:
            _, thread, child = entry = heappop(self.ready)
            if chosen.setdefault(thread, child) is not child:
                passed.append(entry)
        for entry in passed:
            heappush(self.ready, entry)
        return list(chosen.values())

    def _thread(self, child: Command) -> Hashable:
        """Successive calls of a work-item fill adjacent records, and each thread scans a stride of them."""
        if self.stride == 1:
            return child.id
        caller = child.parent, child.by_group, child.by_item
        self.calls[caller] += 1
        return caller, (self.calls[caller] - 1) // self.stride
