"""Numbers and users' names as people read them."""

from __future__ import annotations

NOTHING = "-"


def printable(text: object, keep: str = "") -> str:
    """With control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in str(text))


def duration(ns: float | None) -> str:
    """To four figures, in the unit that suits it: `22.35 us`."""
    if ns is None:
        return NOTHING
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if abs(ns) >= size * 0.99995:
            return f"{ns / size:,.0f} {unit}" if abs(ns) >= 1e12 else f"{ns / size:.4g} {unit}"
    return f"{ns:.4g} ns"


def size(count: float | None) -> str:
    if count is None:
        return NOTHING
    for unit, factor in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= factor:
            return f"{count / factor:.4g} {unit}"
    return f"{count:g} B"


def number(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.4g}"


def percent(share: float | None, signed: bool = False) -> str:
    return NOTHING if share is None else f"{share:+.1%}" if signed else f"{share:.1%}"


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"
