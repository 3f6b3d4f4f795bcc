"""A kernel's body in Python, for a launch tree that depends on real data: building a quadtree over points.

    python scenarios/quadtree.py               # over clustered points that it makes up
    python scenarios/quadtree.py points.csv    # over your own: a header, then a row of x,y for each

The body really sorts its points into quadrants, so the tree of launches is the one that a GPU would build.
Only the compute times are illustrative.
"""

import sys

import numpy as np

import clsim

LEAF_POINTS = 64
# Points that coincide can never be told apart, so the tree needs a floor.
MAX_DEPTH = 12


def split(group: clsim.WorkGroup, points, centre, half_side):
    """One work-group sorts a square's points into quadrants, and launches a child for each that is crowded."""
    yield group.compute(2000 + 15 * len(points))  # ns
    if group.depth == MAX_DEPTH:
        return
    upper = points >= centre
    for corner in np.array([[0, 0], [1, 0], [0, 1], [1, 1]]):
        inside = points[(upper == corner).all(axis=1)]
        if len(inside) > LEAF_POINTS:
            args = {"points": inside, "centre": centre + (corner - 0.5) * half_side, "half_side": half_side / 2}
            code, event = yield group.enqueue_kernel("split", 128, 128, args=args, event=group.depth == 0)
            if code == 0 and event:
                group.capture_event_profiling_info(event)


def scenario(points):
    """A mapping laid out like a scenario file."""
    low, high = points.min(axis=0), points.max(axis=0)

    def build(group: clsim.WorkGroup):
        yield from split(group, points, (low + high) / 2, (high - low).max() / 2)

    return {
        "name": "quadtree",
        "device": "nvidia-h200-cuda",
        "kernels": {"build": {"body": build}, "split": {"body": split}},
        "host": [{"enqueue_kernel": "build", "global_size": 128, "local_size": 128}],
    }


def clustered_points():
    random = np.random.default_rng(0)
    return random.random((5, 2)).repeat(4000, axis=0) + random.normal(0, 0.03, (20_000, 2))


if __name__ == "__main__":
    points = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, ndmin=2) if sys.argv[1:] else clustered_points()
    result = clsim.simulate(scenario(points))
    print(result)
    print("launches at each depth:", np.bincount(result.commands["depth"]).tolist())
    for own, with_children in result.captures.tolist():
        print(f"a top quadrant took {own:,} ns itself, and {with_children:,} ns with all below it")
