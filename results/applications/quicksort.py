"""The quicksort's input, and NumPy's answer."""

import numpy as np

CONSTANTS = {"GROUP": 64, "SHARE": 64, "LEAF": 2048, "SAMPLES": 15}
RANGE = (1,), (1,)
RESULT = 0


def arguments(size):
    """For `size` random keys."""
    keys = np.random.default_rng(size).integers(2**32, size=size, dtype=np.uint32)
    return [keys, np.zeros_like(keys), np.zeros(3 + size // 4, np.uint32), np.int32(size)]


def expected(size):
    return np.sort(arguments(size)[RESULT])
