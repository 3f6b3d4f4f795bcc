"""Who launched what: the launches that have the same line of kernels above them make one row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clsim.report.blocks import Cell, Left, Row, Table
from clsim.report.commands.common import footnote, marked
from clsim.report.text import duration, number
from clsim.report.timeline_chart import Family
from clsim.timeline.commands import Column, Commands

#: From this depth on, all levels are taken together.
_DEEPEST = 8


class Branch(NamedTuple):
    """The launches of one family of kernels at one place in the tree, by their rows among the commands."""

    family: int
    rows: Column
    children: list[Branch]


def launch_tree(commands: Commands, kinds: list[Family], flaw: str) -> Table:
    """A table in which each kernel stands, indented, under the one that enqueued it."""
    family = np.full(len(commands["id"]), -1)
    for k, kind in enumerate(kinds):
        family[kind.rows] = k
    branches = list(_walk(_grow(commands, family), 0))
    means = [_means(commands, branch.rows) for branch, _ in branches]
    longest = max((whole or 0 for _, whole in means), default=0) or 1
    rows: list[Row] = []
    for (branch, level), (own, whole) in zip(branches, means, strict=True):
        name, colour, _ = kinds[branch.family]
        low = commands["depth"][branch.rows].min()
        high = commands["depth"][branch.rows].max()
        bars = [(own or 0) / longest, max((whole or 0) - (own or 0), 0) / longest]
        rows.append(
            [
                Cell(name, indent=level),
                f"{low:,}" if low == high else f"{low:,} to {high:,}",
                number(len(branch.rows)),
                number(int(commands["work_groups"][branch.rows].sum())),
                marked(duration(own), flaw),
                marked(duration(whole), flaw),
                Cell(bars=bars, colour=colour),
            ]
        )
    header = [Left("kernel"), "depth", "launches", "work-groups", "END-START\nmean", "COMPLETE-START\nmean", Left()]
    return Table(header, rows, footnote(flaw))


def _grow(commands: Commands, family: Column) -> list[Branch]:
    """A level at a time, since a tree may be too deep for recursion and too large for a loop over its commands."""
    depth = commands["depth"]
    parent = commands["parent"]
    kernels = np.flatnonzero(commands["kind"] == "kernel")
    branches = [Branch(-1, kernels[:0], [])]
    branch_of = np.zeros(len(depth), dtype=np.int64)
    above = parent.copy()
    while (deep := (depth > _DEEPEST) & (depth[above] >= _DEEPEST)).any():
        above[deep] = above[above[deep]]
    for level in range(_DEEPEST + 1):
        rows = kernels[np.minimum(depth[kernels], _DEEPEST) == level]
        keys = (branch_of[above[rows]] if level else 0) * (family.max(initial=0) + 1) + family[rows]
        order = np.argsort(keys, kind="stable")
        for own in np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else ():
            branch = Branch(int(family[own[0]]), own, [])
            branches[branch_of[above[own[0]]] if level else 0].children.append(branch)
            branch_of[own] = len(branches)
            branches.append(branch)
    return branches[0].children


def _walk(branches: list[Branch], level: int) -> Iterator[tuple[Branch, int]]:
    for branch in branches:
        yield branch, level
        yield from _walk(branch.children, level + 1)


def _means(commands: Commands, rows: Column) -> tuple[float | None, float | None]:
    rows = rows[commands["end_minus_start_ns"][rows] >= 0]
    if not len(rows):
        return None, None
    return commands["end_minus_start_ns"][rows].mean(), commands["complete_minus_start_ns"][rows].mean()
