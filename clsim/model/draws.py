"""Counter-based random draws: a value is a hash of where it is drawn, so no order of events can change it."""

from __future__ import annotations

import math
import operator
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place
from clsim.model.frame import Frame

_MASK = 2**64 - 1
# Odd constants with no small linear relation. The first, and the two of `mix`, are SplitMix64's.
_GROUP = 0x9E3779B97F4A7C15
_ITEM = 0xD1B54A32D192ED03
_CALL = 0x8CB92BA72F3D8DD7
_FIRST = 0xBF58476D1CE4E5B9
_SECOND = 0x94D049BB133111EB


def mix(x: int) -> int:
    """SplitMix64's hash of the low 64 bits of `x`. Inputs that are close give unrelated results."""
    x &= _MASK
    x = (x ^ x >> 30) * _FIRST & _MASK
    x = (x ^ x >> 27) * _SECOND & _MASK
    return x ^ x >> 31


def site(name: str) -> int:
    """The hash of a site's name. A site is one step or expression of a program, such as `parent/0/count`."""
    text = name.encode(errors="replace")
    return mix(zlib.crc32(text) << 32 | zlib.adler32(text))


def checked_seed(seed: SupportsIndex) -> int:
    """A seed that a caller gave, as an `int`. Anything but a whole number, Python's or NumPy's, is an InputError."""
    try:
        return operator.index(seed)
    except TypeError:
        raise InputError(f"expected a whole number, but found {seed!r}", Place(key="seed")) from None


def root_path(seed: int, run: int) -> int:
    """The path of the host program in one run. Every launch's path, and so every draw, derives from it."""
    return mix(mix(seed * _GROUP + _ITEM) + run * _CALL)


def bits(frame: Frame, where: int) -> int:
    """The 64 random bits of one call by one work-item at one site."""
    return mix(frame.launch.path + where + frame.group * _GROUP + frame.item * _ITEM + frame.i * _CALL)


def bits_of_groups(frame: Frame, where: int) -> NDArray[np.uint64]:
    """`bits` for each of `frame.groups`."""
    x: NDArray[np.uint64] = frame.groups.astype(np.uint64) * np.uint64(_GROUP)
    x += np.uint64((frame.launch.path + where) & _MASK)
    x ^= x >> np.uint64(30)
    x *= np.uint64(_FIRST)
    x ^= x >> np.uint64(27)
    x *= np.uint64(_SECOND)
    x ^= x >> np.uint64(31)
    return x


# Each distribution takes `lib`, which is `math` for one draw and `numpy` for an array of them.


def _require(condition: Any, message: str) -> None:
    if condition is not True and not np.all(condition):
        raise ValueError(message)


def _unit(x: Any) -> Any:
    """Uniform on the open interval from 0 to 1."""
    return ((x >> 12) + 0.5) * 2.0**-52


def _gauss(lib: Any, x: Any) -> Any:
    """Box and Muller's transform, on 40 bits for the radius and 24 for the angle."""
    radius = lib.sqrt(-2.0 * lib.log(((x >> 24) + 0.5) * 2.0**-40))
    return radius * lib.cos(((x & 0xFFFFFF) + 0.5) * (math.pi * 2.0**-24))


def _uniform(lib: Any, x: Any, low: Any, high: Any) -> Any:
    _require(low <= high, "uniform(a, b) needs a <= b")
    return low + (high - low) * _unit(x)


def _normal(lib: Any, x: Any, mean: Any, sd: Any) -> Any:
    _require(sd >= 0, "normal(mean, sd) needs sd >= 0")
    return mean + sd * _gauss(lib, x)


def _lognormal(lib: Any, x: Any, median: Any, sigma: Any) -> Any:
    _require((median >= 0) & (sigma >= 0), "lognormal(median, sigma) needs both to be 0 or more")
    return median * lib.exp(sigma * _gauss(lib, x))


def _exponential(lib: Any, x: Any, mean: Any) -> Any:
    _require(mean >= 0, "exponential(mean) needs a mean of 0 or more")
    return -mean * lib.log(_unit(x))


def _bernoulli(lib: Any, x: Any, p: Any) -> Any:
    _require((p >= 0) & (p <= 1), "bernoulli(p) needs p from 0 to 1")
    return (_unit(x) < p) * 1


def _poisson(lib: Any, x: int, mean: float) -> int:
    _require(0 <= mean <= 1e10, "poisson(mean) needs a mean from 0 to 1e10")
    u = _unit(x)
    if mean > 500:  # exp(-mean) would soon underflow
        from scipy.special import pdtrik

        return math.ceil(float(pdtrik(u, mean)))
    k = 0
    term = math.exp(-mean)
    while u > term > 0:
        u -= term
        k += 1
        term *= mean / k
    return k


def _sample(lib: Any, x: Any, values: Sequence[Any]) -> Any:
    _require(len(values) > 0, "there is nothing to sample from")
    return values[x % len(values)]


class Distribution(NamedTuple):
    """A distribution that expressions can draw from, by `draw(lib, random_bits, *parameters)`.

    The first `scaled` parameters carry the unit of the result, and the others have none.
    """

    draw: Callable[..., Any]
    parameters: tuple[str, ...]
    scaled: int
    takes_arrays: bool = True


DISTRIBUTIONS = {
    "uniform": Distribution(_uniform, ("a", "b"), 2),
    "normal": Distribution(_normal, ("mean", "sd"), 2),
    "lognormal": Distribution(_lognormal, ("median", "sigma"), 1),
    "exponential": Distribution(_exponential, ("mean",), 1),
    "bernoulli": Distribution(_bernoulli, ("p",), 0),
    "poisson": Distribution(_poisson, ("mean",), 0, takes_arrays=False),
    "sample": Distribution(_sample, ("values",), 1),
}
