"""The order in which a warp runs a kernel's blocks when its work-items have gone different ways."""

from __future__ import annotations

from typing import NamedTuple

from clsim.counting.ir import Block, Function


class Flow(NamedTuple):
    """A warp always runs the earliest of `blocks` that any of its work-items has reached, so they meet again.

    Each block comes after all that lead to it, but for the jumps that repeat a loop, and a loop's blocks lie together.
    `loop_ends` gives the position of each loop's last block by the name of its first. Work-items that repeat the
    loop wait there for the others.
    """

    blocks: list[Block]
    loop_ends: dict[str, int]
    predecessors: dict[str, list[str]]
    #: For each block, the positions of the first and last block of the innermost loop that it lies in, or zeros.
    loops: list[tuple[int, int]]


def find_flow(function: Function) -> Flow:
    """Order the blocks that can be reached."""
    successors = {block.name: block.successors for block in function.blocks}
    reached, repeats = _search(function.blocks[0].name, successors)
    predecessors: dict[str, list[str]] = {name: [] for name in reached}
    for name in reached:
        for successor in successors[name]:
            predecessors[successor].append(name)

    position = {name: number for number, name in enumerate(reached)}
    loops: dict[str, set[str]] = {}
    for last, first in repeats:
        body = loops.setdefault(first, {first})
        pending = [last]
        while pending:
            name = pending.pop()
            if name not in body and position[name] > position[first]:
                body.add(name)
                pending += predecessors[name]

    # Sorting by the enclosing loops' first blocks, outermost first, keeps each loop together.
    def nesting(name: str) -> list[int]:
        return [*sorted(position[first] for first, body in loops.items() if name in body), position[name]]

    order = sorted(reached, key=nesting)
    position = {name: number for number, name in enumerate(order)}
    blocks = {block.name: block for block in function.blocks}
    ends = {first: max(position[name] for name in body) for first, body in loops.items()}
    innermost = [(0, 0)] * len(order)
    for first in sorted(ends, key=position.__getitem__):
        for number in range(position[first], ends[first] + 1):
            innermost[number] = position[first], ends[first]
    return Flow([blocks[name] for name in order], ends, predecessors, innermost)


def _search(entry: str, successors: dict[str, list[str]]) -> tuple[list[str], list[tuple[str, str]]]:
    """The blocks in reverse post-order, and the jumps that go back."""
    finished = []
    repeats = []
    is_open = {entry: True}
    path = [(entry, reversed(successors[entry]))]
    while path:
        name, remaining = path[-1]
        successor = next(remaining, None)
        if successor is None:
            is_open[name] = False
            finished.append(name)
            path.pop()
        elif successor not in is_open:
            is_open[successor] = True
            path.append((successor, reversed(successors[successor])))
        elif is_open[successor]:
            repeats.append((name, successor))
    return finished[::-1], repeats
