"""A plain model with one record per work-group, and no cohorts, short cut or SimPy. It shares no code with clsim.

It reads the mappings of `programs.py`, whose values are plain numbers: times are in ns, and a list of times is
indexed by the group.
"""

import itertools
import math
from types import SimpleNamespace

UNLIMITED = 10**18


class Oracle:
    def __init__(self, program):
        self.program, self.device = program, program["device"]
        self.latency, self.dispatch = self.device["latency"], self.device["dispatch"]
        self.now = self.lost = self.next_launch = self.busy_until = 0
        self.commands, self.groups, self.line = [], [], []
        self.host = list(program["host"])
        self.host_due = self.host[0]["wait"]

    def run(self):
        while True:
            while self.settle() or self.retire() or self.advance() or self.place():
                pass
            times = [self.host_due if self.host else None, self.next_launch]
            times += [time for group in self.groups for time in (group.due, group.free)]
            times += [time for c in self.commands if c.complete is None for time in (c.placeable, c.ends, c.completes)]
            later = [time for time in times if time is not None and time > self.now]
            if not later:
                return self
            self.now = min(later)

    def add(self, call, parent, waits):
        sizes = []
        for whole, part in zip(call["global_size"], call["local_size"], strict=True):
            sizes.append([min(part, whole - start) for start in range(0, whole, part)])
        command = SimpleNamespace(
            id=len(self.commands),
            kernel=self.program["kernels"][call["kernel"]],
            shapes=[shape[::-1] for shape in itertools.product(*sizes[::-1])],
            parent=parent,
            waits=waits,
            queue=call.get("queue"),
            queued=self.now,
            children=[],
            placed=0,
            finished=0,
            in_line=False,
            **dict.fromkeys(["submit", "placeable", "start", "ends", "end", "completes", "complete"]),
        )
        self.commands.append(command)
        return command

    def settle(self):
        """The host enqueues, and commands whose waits are over learn when they can be placed."""
        changed = False
        while self.host and self.host_due == self.now:
            call = self.host.pop(0)
            earlier = [c for c in self.commands if c.queue == call["queue"]][-1:]
            self.add(call, None, [lambda c=c: c.complete for c in earlier]).submit = self.now
            self.host_due += self.host[0]["wait"] if self.host else 0
            changed = True
        for command in self.commands:
            if command.submit is not None and command.placeable is None:
                times = [wait() for wait in command.waits]
                if None not in times:
                    ready = max([self.now] + [time + self.latency["dependency"] for time in times])
                    command.placeable = ready + self.latency["launch"] if command.parent else self.now
                    changed = True
        return changed

    def retire(self):
        changed = False
        for command in self.commands:
            if command.end is None and command.ends == self.now:
                self.end(command)
                changed = True
            elif command.complete is None and command.completes == self.now:
                self.complete(command)
                changed = True
        return changed

    def end(self, command):
        command.end = self.now
        self.close(command)

    def close(self, command):
        if command.end is not None and all(child.complete is not None for child in command.children):
            command.completes = self.now + self.latency["completion"]
            if command.completes == self.now:
                self.complete(command)

    def complete(self, command):
        command.complete = self.now
        if command.parent:
            self.close(command.parent)

    def advance(self):
        due = sorted((g for g in self.groups if g.due == self.now), key=lambda g: (g.command.id, g.index))
        for group in due:
            delay = next((delay for delay in group.body if delay), None)
            if delay:
                group.due += delay
                continue
            group.due, group.end, group.free = None, self.now, self.now + self.latency["work_group_release"]
            command = group.command
            command.finished += 1
            if command.finished == len(command.shapes):
                command.ends = self.now + self.latency["end"]
                if command.ends == self.now:
                    self.end(command)
        return bool(due)

    def body(self, group):
        made = []
        for step in group.command.kernel["body"]:
            if "times" in step:
                yield step["times"][group.index % len(step["times"])]
                continue
            callers = {"kernel": int(group.index == 0), "work_group": 1, "work_item": group.items}[step["per"]]
            calls = [(item, i) for item in range(callers) for i in range(step["count"])]
            rounds = [[call] for call in calls]
            if not self.device["enqueue_calls"]["serial"] and callers:
                rounds = [[(item, i) for item in range(callers)] for i in range(step["count"])]
            before, previous = list(made), {}
            for together in rounds:
                children = [self.enqueue(group, step, before, previous, item) for item, _ in together]
                yield self.latency["enqueue"]
                for child in filter(None, children):
                    child.submit = self.now
                    made += [child] if step["per"] != "work_item" else []

    def enqueue(self, group, step, before, previous, item):
        held = sum(c.parent is not None and c.complete is None for c in self.commands)
        if held >= self.device["device_queue"].get("size", UNLIMITED):
            self.lost += 1
            return None
        awaited = (before if step["after_earlier"] else []) + ([previous[item]] if item in previous else [])
        waits = [lambda c=c: c.complete for c in awaited]
        if step["flags"] != "no_wait":
            waits.append(lambda: (group.command if step["flags"] == "wait_kernel" else group).end)
        child = self.add(step, group.command, waits)
        group.command.children.append(child)
        if step["chain"]:
            previous[item] = child
        return child

    def room(self, unit, items, memory):
        limits = self.device["per_compute_unit"]
        held = [group for group in self.groups if group.unit == unit]
        return min(
            limits["work_groups"] - len(held),
            (limits["work_items"] - sum(group.items for group in held)) // items,
            (limits["local_memory"] - sum(group.memory for group in held)) // memory if memory else UNLIMITED,
        )

    def place(self):
        self.groups = [group for group in self.groups if group.free is None or group.free > self.now]
        for command in self.commands:
            if command.placeable == self.now and not command.in_line:
                command.in_line = True
                self.line.insert(0 if self.dispatch["policy"] == "newest_first" else len(self.line), command)
        changed = False
        while self.line and (batch := self.fill(self.head())):
            self.begin(self.line[0], batch)
            changed = True
            if self.line[0].placed == len(self.line[0].shapes):
                self.line.pop(0)
        return changed

    def may_place(self, command):
        running = sum(c.start is not None and c.end is None for c in self.commands)
        return command.placed or (running < self.dispatch["running_kernels"] and self.now >= self.next_launch)

    def head(self):
        """A kernel that may not start lets one pass that has started."""
        if not self.may_place(self.line[0]) and (started := [k for k, c in enumerate(self.line) if c.placed]):
            self.line.insert(0, self.line.pop(started[0]))
        return self.line[0]

    def fill(self, command):
        """Give places to as many of the kernel's next groups of one shape as fit."""
        if not self.may_place(command):
            return []
        batch, shape, memory = [], command.shapes[command.placed], command.kernel["local_memory"]
        for index in range(command.placed, len(command.shapes)):
            rooms = [self.room(unit, math.prod(shape), memory) for unit in range(self.device["compute_units"])]
            if command.shapes[index] != shape or not max(rooms):
                break
            group = SimpleNamespace(command=command, index=index, items=math.prod(shape), memory=memory)
            group.unit, group.free, group.end = rooms.index(max(rooms)), None, None
            self.groups.append(group)
            batch.append(group)
        return batch

    def begin(self, command, batch):
        time = max(self.now, self.busy_until)
        self.busy_until = time + len(batch) * self.dispatch["group_interval"]
        if command.placed:
            for group, unit in zip(batch, sorted(group.unit for group in batch), strict=True):
                group.unit = unit
        else:
            command.start, self.next_launch = time, self.now + self.dispatch["launch_interval"]
        command.placed += len(batch)
        for group in batch:
            group.due, group.body = time + self.latency["work_group"], self.body(group)
