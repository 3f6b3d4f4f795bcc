"""The Mandelbrot program's input, and the same algorithm in NumPy."""

from typing import NamedTuple

import numpy as np

CONSTANTS = {"MAX_DWELL": 512, "GROUP": 32, "LEAF": 32}
MAX_DWELL, GROUP, LEAF = CONSTANTS.values()
ROOT_TILES = 8
RANGE = (ROOT_TILES * GROUP, ROOT_TILES), (GROUP, 1)
RESULT = 0


def arguments(size):
    """For an image of `size` x `size` pixels."""
    if size < ROOT_TILES * LEAF or size & (size - 1):
        raise ValueError(f"the size must be a power of two, from {ROOT_TILES * LEAF}")
    return [np.full((size, size), -1, np.int32), np.int32(size)]


def dwell(size, x, y):
    """How many steps each pixel takes to escape."""
    x, y = np.broadcast_arrays(x, y)
    step = np.float32(2 / size)
    cx, cy = x.ravel().astype(np.float32) * step - 1.5, y.ravel().astype(np.float32) * step - 1
    zx, zy, left, steps = cx, cy, np.arange(x.size), np.zeros(x.size, np.int32)
    for n in range(1, MAX_DWELL + 1):
        inside = zx * zx + zy * zy < 4
        if not inside.all():
            zx, zy, cx, cy, left = zx[inside], zy[inside], cx[inside], cy[inside], left[inside]
        steps[left] = n
        zx, zy = zx * zx - zy * zy + cx, 2 * zx * zy + cy
    return steps.reshape(x.shape)


class Tile(NamedTuple):
    """The dwells along a tile's border, in the kernel's order, and those inside if it is computed."""

    border: np.ndarray
    pixels: np.ndarray | None

    @property
    def is_flat(self):
        return self.border.min() == self.border.max()


def tiles(size):
    """Every tile that the algorithm looks at, by its x, y and width."""
    width = size // ROOT_TILES
    x, y = np.mgrid[:size:width, :size:width].reshape(2, -1, 1)
    found = {}
    while len(x):
        along, near, far = np.arange(width), np.zeros(width, int), np.full(width, width - 1)
        borders = dwell(size, x + np.r_[along, along, near, far], y + np.r_[near, far, along, along])
        level = {(a, b, width): Tile(border, None) for a, b, border in zip(x.flat, y.flat, borders, strict=True)}
        mixed = borders.min(1) != borders.max(1)
        x, y = x[mixed], y[mixed]
        found |= level
        if width == LEAF:
            inside = dwell(size, x[:, None] + along, y[:, None] + along[:, None])
            for a, b, pixels in zip(x.flat, y.flat, inside, strict=True):
                found[a, b, width] = Tile(level[a, b, width].border, pixels)
            break
        width //= 2
        x, y = (x + np.array([0, width] * 2)).reshape(-1, 1), (y + np.repeat([0, width], 2)).reshape(-1, 1)
    return found


def expected(size):
    image = np.full((size, size), -1, np.int32)
    for (x, y, width), tile in tiles(size).items():
        if tile.is_flat or tile.pixels is not None:
            image[y : y + width, x : x + width] = tile.border[0] if tile.is_flat else tile.pixels
    return image
