"""Ordinary OpenCL programs that enqueue from the device, with their inputs.

    python trees.py NAME [RUNS]    runs programs/NAME.cl through PyOpenCL and prints the root's COMPLETE-START in ns

Each function gives the root's global size, local size and arguments. A name such as `spmv-LONG=128` is a variant.
"""

import re
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
RESULTS = HERE.parents[1] / "results" / "launch_trees"
PROGRAMS = {}
#: A program's macro and the values that were tried for it. The first is the program's own.
CHOICES = {
    ("spmv", "LONG"): (512, 128, 256, 2048, 8192, 32768, 200000),
    ("quicksort", "SHORT"): (256, 64, 1024, 4096),
    ("queens", "DEPTH"): (2, 1, 3),
    ("segments", "CHUNK"): (2048, 512, 8192, 32768),
    ("sieve", "CHUNK"): (4096, 1024, 16384, 65536),
    ("mandelbrot", "LEAF"): (32, 16, 64, 128),
    ("mandelbrot", "ROWS"): (8, 2, 32),
    ("join", "MANY"): (1024, 256, 4096),
    ("product", "BLOCK"): (64, 32, 256),
    ("discs", "WIDE"): (48, 24, 96),
    ("pushes", "HUB"): (512, 128, 2048, 16384),
    ("series", "EACH"): (4, 1, 16, 64),
    ("voxels", "LEAF"): (64, 32, 128, 256),
    ("cells", "DENSE"): (32, 20, 64, 128),
    ("subsets", "DEPTH"): (2, 1, 3),
    ("crops", "PIXELS"): (8, 1, 64, 512),
    ("postings", "COMMON"): (1024, 128, 384, 4096),
    ("sources", "GROUP"): (128, 32, 512, 1024),
    ("divisors", "TRIALS"): (1024, 256, 4096, 16384),
}
INT = np.int32
FLOAT = np.float32


def program(function):
    PROGRAMS[function.__name__] = lambda: function(np.random.default_rng(1))
    return function


def variants(name, macro):
    """By each value of the macro, the name of the program that has it."""
    own, *others = CHOICES[name, macro]
    return {own: name} | {value: f"{name}-{macro}={value}" for value in others}


def all_names():
    return list(dict.fromkeys([*PROGRAMS, *(name for choice in CHOICES for name in variants(*choice).values())]))


def described(variant):
    """The source, whose kernel is named `root`, the macros to build it with, and the root's sizes and arguments."""
    name, *changes = variant.split("-")
    path = HERE.parents[1] / "examples/mandelbrot.cl" if name == "mandelbrot" else HERE / f"programs/{name}.cl"
    macros = {macro: values[0] for (own, macro), values in CHOICES.items() if own == name}
    macros |= dict(change.split("=") for change in changes)
    items, group, arguments = PROGRAMS[name]()
    sizes = (np.ravel(size).tolist() for size in (items, group))
    source = re.sub(r"kernel void \w+", "kernel void root", path.read_text("utf-8"))
    return source, [f"-D{macro}={value}" for macro, value in macros.items()], *sizes, arguments


def starts(lengths):
    return np.concatenate([[0], np.cumsum(lengths)]).astype(INT)


@program
def mariani(rng):
    return 16 * 16 * 128, 128, [np.zeros(4096 * 4096, INT), INT(4096)]


@program
def spmv(rng):
    rows = 1 << 18
    first = starts(np.minimum(6 * (1 + rng.pareto(1.4, rows)), 100_000).astype(INT))
    return (
        rows,
        128,
        [
            first,
            rng.integers(0, rows, first[-1], INT),
            rng.integers(0, 9, first[-1], INT),
            rng.integers(0, 9, rows, INT),
            np.zeros(rows, INT),
        ],
    )


@program
def jacobi(rng):
    return 2048 * 2048, 256, [rng.random(2048 * 2048, FLOAT), np.zeros(2048 * 2048, FLOAT), INT(2048), INT(20)]


@program
def search(rng):
    vertices = 1 << 21
    levels, sizes = np.full(vertices, -1, INT), np.zeros(256, INT)
    levels[0], sizes[0] = 0, 1
    return 1, 1, [rng.integers(0, vertices, 4 * vertices, INT), levels, np.zeros(vertices, INT), sizes]


@program
def queens(rng):
    return 12, 12, [np.zeros(1, INT), INT(12)]


@program
def sieve(rng):
    primes = np.array([n for n in range(2, 4096) if all(n % d for d in range(2, int(n**0.5) + 1))][:512], INT)
    return 512, 64, [primes, np.zeros(1 << 23, INT), INT(1 << 23)]


@program
def levels(rng):
    return 1 << 23, 256, [rng.integers(0, 9, 1 << 25, INT), np.zeros(1 << 16, INT), INT(1 << 25)]


@program
def quadrature(rng):
    return 64 * 128, 128, [np.zeros(1, INT)]


@program
def paths(rng):
    return 1024 * 1024, 256, [rng.integers(1, 1000, 1024 * 1024, INT), INT(1024), INT(19)]


@program
def segments(rng):
    first = starts(rng.integers(2000, 120_000, 128))
    return 128, 32, [first, rng.integers(0, 1 << 20, first[-1], INT), np.zeros(128 * 512, INT)]


@program
def ranks(rng):
    first = starts(rng.integers(200, 3000, 96))
    return 96 * 32, 32, [first, rng.integers(0, 1 << 30, first[-1], INT), np.zeros(first[-1], INT)]


@program
def carpet(rng):
    return 18684 * 256, 256, [np.zeros(2187 * 2187, INT), INT(2187)]


@program
def curves(rng):
    return 1024, 64, [rng.random(6 * 1024, FLOAT), np.zeros(2048 * 1024, FLOAT)]


@program
def quicksort(rng):
    return 1, 1, [rng.integers(0, 1 << 30, 8192, INT), np.zeros(8192, INT), INT(8192)]


@program
def merges(rng):
    return 1 << 20, 256, [rng.integers(0, 1 << 30, 1 << 20, INT), np.zeros(1 << 20, INT)]


@program
def tiles(rng):
    first = starts(np.minimum(rng.geometric(1 / 400, 512), 2000))
    return 512 * 64, 64, [first, rng.random(2 * first[-1], FLOAT), np.zeros(first[-1], FLOAT)]


@program
def mandelbrot(rng):
    return (256, 8), (32, 1), [np.zeros(1024 * 1024, INT), INT(1024)]


@program
def quadtree(rng):
    points = np.clip(rng.normal(0.45, 0.15, (1 << 17, 2)), 0, 0.999).astype(FLOAT)
    quadrants = (points >= 0.5) @ [1, 2]
    first, ranges = starts(np.bincount(quadrants)), np.zeros((5461, 2), INT)
    ranges[1:5] = np.transpose([first[:-1], first[1:]])
    return 4 * 256, 256, [points[quadrants.argsort(kind="stable")], np.zeros_like(points), ranges]


@program
def triangles(rng):
    vertices = 1 << 15
    degrees = np.minimum(3 * (1 + rng.pareto(1.7, vertices)), 8000).astype(INT)
    keys = np.repeat(np.arange(vertices), degrees) * vertices + rng.integers(0, vertices, degrees.sum())
    return vertices, 128, [starts(degrees), (np.sort(keys) % vertices).astype(INT), np.zeros(vertices, INT)]


@program
def elimination(rng):
    return 1536, 128, [rng.random((1536, 1536), FLOAT) + 1536 * np.eye(1536, dtype=FLOAT), INT(1536), INT(12)]


@program
def refine(rng):
    y, x = np.mgrid[:1056, :1056]
    field = np.tanh((np.hypot(x - 500, y - 520) - 380) / 12).astype(FLOAT)
    return 1024 * 128, 128, [field, np.zeros(400 * 128 * 128, FLOAT), np.zeros(1, INT), INT(1056)]


@program
def softmax(rng):
    first = starts(rng.integers(5000, 150_000, 64))
    return 64, 32, [first, rng.random(first[-1], FLOAT), np.zeros(64, INT)]


@program
def unpack(rng):
    phrases = 1 << 16
    first = starts(
        np.where(rng.random(phrases) < 1 / 256, rng.integers(1000, 160_000, phrases), rng.integers(2, 40, phrases))
    )
    sources, dictionary = rng.integers(0, 1 << 24, phrases, INT), np.ones((1 << 24) + 160_000, INT)
    return phrases, 256, [first, sources, dictionary, np.zeros(first[-1], INT)]


@program
def kmeans(rng):
    count = 1 << 18
    return count, 256, [rng.random(2 * count, FLOAT), rng.random(512, FLOAT), np.zeros(768, INT), INT(count)]


@program
def join(rng):
    sizes = np.minimum(4 * (1 + rng.pareto(1.1, 1 << 15)), 50_000).astype(INT)
    keys = rng.integers(0, len(sizes), 1 << 16, INT)
    places, matches = starts(sizes[keys]), rng.integers(0, 1 << 20, sizes.sum(), INT)
    return len(keys), 128, [keys, starts(sizes), matches, places, np.zeros(2 * places[-1], INT)]


@program
def product(rng):
    return 4, 4, [*rng.random((3, 512 * 512), FLOAT), INT(512)]


@program
def phrases(rng):
    first = starts(rng.integers(1000, 30_000, 200))
    words, wanted = rng.integers(0, 12, first[-1], INT), rng.integers(0, 12, 64, INT)
    return 200 * 32, 32, [first, words, wanted, np.zeros(200 * 16, INT)]


@program
def discs(rng):
    count = 1 << 15
    widths = np.minimum(3 * (1 + rng.pareto(2, count)), 400)
    table = np.column_stack([rng.integers(200, 1848, (count, 2)), widths]).astype(INT)
    return count, 128, [table, np.full(2048 * 2048, count, INT)]


@program
def wavefront(rng):
    pairs = 1 << 14
    return pairs, 128, [rng.integers(0, 4, 32 * pairs, INT), np.zeros(256 * pairs, INT), INT(pairs)]


@program
def pushes(rng):
    count = 1 << 17
    first = starts(np.minimum(5 * (1 + rng.pareto(1.5, count)), 60_000).astype(INT))
    return count, 256, [first, rng.integers(0, count, first[-1], INT), np.zeros(count, INT)]


@program
def series(rng):
    first = starts(rng.integers(5000, 120_000, 96))
    return 96, 32, [first, rng.random(first[-1], FLOAT), rng.random(32, FLOAT), np.zeros(first[-1], FLOAT)]


@program
def voxels(rng):
    return 8, 8, [np.zeros(512 * 512, INT)]


@program
def cells(rng):
    count = 1 << 14
    first = starts(np.minimum(4 * (1 + rng.pareto(2, count)), 1000).astype(INT))
    return count, 64, [first, rng.random(first[-1], FLOAT), np.zeros(first[-1], FLOAT)]


@program
def subsets(rng):
    weights = np.sort(rng.integers(1000, 100_000, 24, INT))
    return 8, 8, [weights, np.zeros(1, INT), INT(weights.sum() // 3)]


@program
def crops(rng):
    widths, heights = rng.integers(60, 700, (2, 64), INT)
    corners, first = rng.integers(0, 3300, (64, 2), INT) @ np.array([4096, 1], INT), starts(widths * heights)
    return 64, 64, [corners, widths, first, rng.random(4096 * 4096, FLOAT), np.zeros(first[-1], FLOAT)]


@program
def postings(rng):
    first = starts(np.minimum(20 * (1 + rng.pareto(1.1, 4096)), 100_000).astype(INT))
    lists = rng.integers(0, 1 << 20, first[-1], INT), rng.integers(1, 5, first[-1], INT)
    return 4096, 64, [first, *lists, np.zeros(1 << 20, INT)]


@program
def sources(rng):
    corners = rng.integers(0, 2000, (256, 2), INT) @ np.array([4096, 1], INT)
    return 256, 64, [corners, rng.random(4096 * 2100, FLOAT), np.zeros(256 * 2048, FLOAT)]


@program
def divisors(rng):
    count = 1 << 14
    roots = np.minimum(30 * (1 + rng.pareto(1.4, count)), 40_000)
    return count, 128, [(roots**2).astype(INT), np.zeros(count, INT)]


if __name__ == "__main__":
    import pyopencl as cl

    source, macros, items, group, arguments = described(sys.argv[1])
    context, bits = cl.create_some_context(interactive=False), cl.command_queue_properties
    queue = cl.CommandQueue(context, properties=bits.PROFILING_ENABLE)
    on_device = cl.CommandQueue(
        context, properties=bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE
    )
    root = cl.Program(context, source).build(["-cl-std=CL2.0", *macros]).root
    for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 1):
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) if a.shape else a for a in arguments]
        event = root(queue, items, group, *buffers)
        event.wait()
        print(event.profile.complete - event.profile.start)
