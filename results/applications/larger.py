"""Scenarios for inputs of any size. The launches come from the algorithm, and every cost from one recording.

Each function takes the tables that `clsim import` wrote for the recorded size, and returns a scenario.
"""

import csv
import functools
from pathlib import Path
from typing import NamedTuple

import bfs
import mandelbrot
import numpy as np
from run import SIZES
from scipy.optimize import nnls

import clsim

LANES = 16  # Intel's compiler runs this many work-items in step, each for as long as the slowest


class Launch(NamedTuple):
    kernel: str
    times: np.ndarray  # of each work-group
    children: dict[int, int]  # by work-group, the last launch that it enqueued


def read_launches(scenario):
    """The launches of the imported scenario at this path."""
    with open(scenario.with_suffix(".launches.csv")) as file:
        kernels = [row["kernel"] for row in csv.DictReader(file)]
    rows = np.loadtxt(scenario.with_suffix(".groups.csv"), np.int64, delimiter=",", skiprows=1)
    launches = []
    for kernel, own in zip(kernels, np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1), strict=True):
        _, group, time, calls, child = own.T
        children = dict(zip(group[calls > 0].tolist(), child[calls > 0].tolist(), strict=True))
        launches.append(Launch(kernel, np.bincount(group, time), children))
    return launches


def costs(samples):
    """The time for a unit of each kind of work, from pairs of the amounts and the time that they took."""
    amounts, times = zip(*samples, strict=True)
    return nnls(np.array(amounts, float), np.array(times))[0]


def mean_time(launches, kernel):
    return float(np.concatenate([launch.times for launch in launches if launch.kernel == kernel]).mean())


def mandelbrot_scenario(launches, size, flags):
    """Python bodies that follow the tiles of the NumPy version. A group's time is linear in its steps."""

    def work(dwells):
        return 1, dwells.size, dwells.reshape(-1, LANES).max(1).sum()

    def tile_of(group_id, across, x, y, width):
        return x + group_id % across * width, y + group_id // across * width, width

    recorded, samples = _tiles(SIZES["mandelbrot"]), {"tiles": [], "fill": [], "pixels": []}
    pending = [(launches[0], mandelbrot.ROOT_TILES, 0, 0, SIZES["mandelbrot"] // mandelbrot.ROOT_TILES)]
    for launch, *square in pending:
        for group_id, time in enumerate(launch.times):
            x, y, width = tile_of(group_id, *square)
            tile, child = recorded[x, y, width], launches[launch.children[group_id]]
            samples["tiles"].append((work(tile.border), time))
            if child.kernel == "tiles":
                pending.append((child, 2, x, y, width // 2))
            else:
                amounts = (1, width) if child.kernel == "fill" else work(tile.pixels)
                samples[child.kernel] += [(amounts, time) for time in child.times]
    cost, found = {kernel: costs(own) for kernel, own in samples.items()}, _tiles(size)

    def tiles(group, x, y, width):
        x, y, width = tile_of(group.group_id, group.num_groups[0], x, y, width)
        tile, items, leaf = found[x, y, width], mandelbrot.GROUP, [mandelbrot.LEAF] * 2
        yield group.compute(cost["tiles"] @ work(tile.border))
        if tile.is_flat:
            child, args = ("fill", width, items), {"time": cost["fill"] @ (1, width)}
        elif tile.pixels is None:
            child, args = ("tiles", [2 * items, 2], [items, 1]), {"x": x, "y": y, "width": width // 2}
        else:
            child, args = ("pixels", leaf, leaf), {"time": cost["pixels"] @ work(tile.pixels)}
        yield group.enqueue_kernel(*child, flags=flags, args=args)

    bodies = {"mandelbrot": tiles, "tiles": tiles, "fill": _leaf, "pixels": _leaf}
    return _scenario(bodies, mandelbrot.RANGE, {"x": 0, "y": 0, "width": size // mandelbrot.ROOT_TILES})


def quicksort_scenario(launches, size, flags):
    """A parametric scenario, which knows nothing of the keys."""
    partitions = [launch.times for launch in launches if launch.kernel == "partition"]
    block, missing = costs(((len(times), -1), times.sum()) for times in partitions)
    times = {"block": block, "missing": missing} | {k: mean_time(launches, k) for k in ("split", "finish")}
    settings = {f"params.{name}_time": f"{time:.0f}ns" for name, time in times.items()}
    return clsim.load(
        Path(__file__).with_name("quicksort.yaml"),
        set=settings | {"params.size": size, "params.flags": flags},
    )


def bfs_scenario(launches, size, flags):
    """Python bodies that follow the levels of the NumPy version. A group's time is linear in its edges."""
    items, many = bfs.CONSTANTS["GROUP"], bfs.CONSTANTS["MANY_EDGES"]

    def work(degrees):
        return -(-len(degrees) // items), degrees[degrees <= many].sum()

    # Which group gets which vertex differs from run to run, so whole levels are compared.
    totals = [launch.times.sum() for launch in launches if launch.kernel == "expand"]
    cost = costs(zip(map(work, _degrees(SIZES["bfs"])), totals, strict=True))
    hub_time, advance_time, levels = (
        mean_time(launches, "hub"),
        mean_time(launches, "advance"),
        _degrees(size),
    )

    def enqueue(group, kernel, count, **options):
        return group.enqueue_kernel(kernel, -(-count // items) * items, items, flags=flags, **options)

    def advance(group, level):
        yield group.compute(advance_time)
        if level < len(levels):
            _, expanded = yield enqueue(group, "expand", len(levels[level]), event=True, args={"level": level})
            yield group.enqueue_kernel("advance", 1, flags=flags, wait_for=[expanded], args={"level": level + 1})

    def expand(group, level):
        degrees = levels[level][group.group_id * items :][:items]
        yield group.compute(cost @ work(degrees))
        for edges in degrees[degrees > many]:
            yield enqueue(group, "hub", edges, args={"time": hub_time})

    return _scenario({"bfs": advance, "advance": advance, "expand": expand, "hub": _leaf}, bfs.RANGE, {"level": 0})


SCENARIOS = {"mandelbrot": mandelbrot_scenario, "quicksort": quicksort_scenario, "bfs": bfs_scenario}

_tiles = functools.cache(mandelbrot.tiles)


@functools.cache
def _degrees(size):
    offsets, edges = bfs.graph(size)
    return [np.diff(offsets)[frontier] for frontier in bfs.frontiers(offsets, edges)]


def _leaf(group, time):
    yield group.compute(time)


def _scenario(bodies, sizes, args):
    root = {
        "enqueue_kernel": next(iter(bodies)),
        "global_size": sizes[0],
        "local_size": sizes[1],
        "args": args,
    }
    return clsim.load({"kernels": {name: {"body": body} for name, body in bodies.items()}, "host": [root]})
