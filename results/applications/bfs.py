"""The breadth-first search's graph, and the same search in NumPy."""

import numpy as np

CONSTANTS = {"GROUP": 64, "MANY_EDGES": 64}
RANGE = (1,), (1,)
RESULT = 2
REACH = 12


def graph(size):
    """Offsets and edges of a `size` x `size` grid of vertices, linked at random to others nearby.

    Most have 4 to 28 edges; one in 200 has 200 to 600.
    """
    random = np.random.default_rng(size)
    is_hub = random.random(size**2) < 1 / 200
    degrees = np.where(is_hub, random.integers(200, 601, size**2), random.integers(4, 29, size**2))
    place = np.divmod(np.repeat(np.arange(size**2, dtype=np.int32), degrees), size)
    y, x = (np.clip(a + random.integers(-REACH, REACH + 1, len(a), np.int32), 0, size - 1) for a in place)
    return np.r_[0, np.cumsum(degrees)].astype(np.int32), y * size + x


def arguments(size):
    """For a search from vertex 0."""
    levels, found, sizes = np.full(size**2, -1, np.int32), *np.zeros((2, size**2 + 1), np.int32)
    levels[0], sizes[0] = 0, 1
    return [*graph(size), levels, found, sizes]


def frontiers(offsets, edges):
    """The vertices of each level."""
    seen = np.zeros(len(offsets) - 1, bool)
    frontier = np.array([0])
    while len(frontier):
        seen[frontier] = True
        yield frontier
        degrees = offsets[frontier + 1] - offsets[frontier]
        ends = np.cumsum(degrees)
        reached = edges[np.repeat(offsets[frontier + 1] - ends, degrees) + np.arange(ends[-1])]
        frontier = np.unique(reached[~seen[reached]])


def expected(size):
    levels = np.full(size**2, -1, np.int32)
    for level, frontier in enumerate(frontiers(*graph(size))):
        levels[frontier] = level
    return levels
