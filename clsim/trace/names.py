"""The names that scenarios and measurements give to a program's kernels and transfers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

_LONGEST_NAME = 64


def short_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct identifier for each name: `void ns::add<float>(float*)` gives `add`, the next `add_2`."""
    stems = {name: _stem(name) for name in names}
    taken = {name for name, stem in stems.items() if name == stem}
    counts: Counter[str] = Counter()
    short = {}
    for name, stem in stems.items():
        candidate = stem
        while name != stem and candidate in taken:
            counts[stem] += 1
            candidate = f"{stem}_{counts[stem] + 1}"
        taken.add(candidate)
        short[name] = candidate
    return short


def _stem(name: str) -> str:
    text = name.replace("(anonymous namespace)", "").replace("<unnamed>", "")
    head = re.split(r"[<(]", text.removeprefix("void "), maxsplit=1)[0].rpartition("::")[2]
    stem = "_".join(re.findall(r"\w+", head or text))[:_LONGEST_NAME] or "kernel"
    return f"kernel_{stem}" if stem[0].isdigit() else stem  # a table would read it as a number


def names_a_device(scenario: str | None) -> bool:
    """Whether this is a name that an import gives to one device of a trace that has several: `device0` and so on."""
    return bool(re.fullmatch(r"device\d+", scenario or ""))
