"""The inputs of the kernels in kernels.cl. Importing this adds them to the PROGRAMS of libraries.py."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from libraries import PROGRAMS, noise


def kernel(function):
    """`function` gives the global size, the local size and the arguments of the kernel that has its name."""

    def prepare(queue):
        source = (Path(__file__).parent / "kernels.cl").read_text()
        compiled = cl.Kernel(cl.Program(queue.context, source).build(), function.__name__)
        items, group, arguments = function(np.random.default_rng(1))
        values = [cla.to_device(queue, value).data if np.ndim(value) else np.int32(value) for value in arguments]
        compiled.set_args(*values)
        return lambda: (cl.enqueue_nd_range_kernel(queue, compiled, items, group), values)

    PROGRAMS[function.__name__] = prepare
    return function


def zeros(count):
    return np.zeros(count, np.int32)


@kernel
def global_histogram(rng):
    return (1 << 22,), (256,), [noise(1 << 22), zeros(256)]


@kernel
def local_histogram(rng):
    return (1 << 18,), (256,), [noise(1 << 24), zeros(256), 1 << 24]


@kernel
def deposit(rng):
    return (1 << 22,), (128,), [noise(1 << 23), zeros(1025 * 1024)]


@kernel
def append(rng):
    return (1 << 23,), (256,), [noise(1 << 23), zeros(1 << 23), zeros(1)]


@kernel
def collatz(rng):
    return (1 << 20,), (128,), [zeros(1 << 20)]


@kernel
def julia(rng):
    return (1536, 1024), (16, 16), [zeros(1536 * 1024)]


@kernel
def gravity(rng):
    return (8192,), (128,), [rng.random(4 * 8192), np.zeros(4 * 8192)]


@kernel
def binary_search(rng):
    return (1 << 21,), (256,), [np.sort(noise(1 << 22)), rng.random(1 << 21, np.float32), zeros(1 << 21), 1 << 22]


@kernel
def page_rank(rng):
    pages = 1 << 20
    starts = np.concatenate([[0], np.cumsum(rng.geometric(1 / 8, pages))]).astype(np.int32)
    return (pages,), (128,), [starts, rng.integers(0, pages, starts[-1], np.int32), noise(pages), zeros(pages)]


@kernel
def nearest_centre(rng):
    return (1 << 20,), (256,), [noise(1 << 22), rng.random(4 * 96, np.float32), zeros(1 << 20), 96]
