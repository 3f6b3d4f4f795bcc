"""Refusing settings that would make a kernel's recorded counts or times stale."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from clsim.errors import InputError, suggest
from clsim.files.nodes import Node, fold
from clsim.model import grammar

_SIZES = ("global_size", "local_size")
#: A device chooses an open local size by these keys.
_CHOOSING = ("default_local_size", "host_default_items")
_WHY = {
    "local_size": "coalescing, reuse within a group and the work of each group follow the local size",
    "global_size": "the work or the data of each work-item may follow the global size",
}
_HOW = {
    "local_size": "Let the program choose it, and count it for each value: "
    "`clsim sweep --vary tile=8,16 -- ./app {tile}`.",
    "global_size": "Count the program at each size: `clsim sweep --vary n=256,512 -- ./app {n}`. For sizes too large "
    "to count, use `clsim import --size`.",
}


class StaleError(InputError):
    """A setting asks what a recording cannot answer."""


def names_a_size(keys: Iterable[str]) -> bool:
    """Whether any of these settings is a launch's size, or one by which a device chooses that."""
    return any(fold(word) in (*_SIZES, *_CHOOSING) for key in keys for word in re.split(r"[.\[]", key))


def _fixed_sizes(kernel: Node) -> list[str]:
    """The sizes under a kernel's key `fixed`."""
    listed = kernel.fields(grammar.KERNEL).get("fixed")
    entries = listed.one_or_more() if listed and listed.value != "[]" else []
    for entry in entries:
        if fold(entry.text()) not in _SIZES:
            raise entry.error(f"'{entry.text()}' cannot be fixed", suggest(entry.text(), _SIZES))
    return [fold(entry.text()) for entry in entries]


def check_settings(before: Node, after: Node, settings: Mapping[str, Node]) -> list[str]:
    """Raise a StaleError if `settings`, which made one document into the other, change a fixed size.

    Returns a warning for each recorded kernel whose global size they change, where that is not fixed.
    """
    chooser = next((node for key, node in settings.items() if key.startswith("device") and names_a_size([key])), None)
    if not chooser and all(fold(key).startswith(("params.", "device")) for key in settings):
        return []
    kernels = after.fields(grammar.SCENARIO).get("kernels")
    fixed = {name: _fixed_sizes(kernel) for name, kernel in (kernels.named() if kernels else {}).items()}
    if not any(fixed.values()):
        return []
    written = {(kernel, *map(_terms, sizes)) for kernel, *sizes in _launches(before)}
    warnings = []
    for kernel, *sizes in _launches(after):
        name = kernel if kernel in fixed else max(fixed, key=lambda name: len(fixed[name]))  # given by an expression
        changed = []
        if (kernel, *map(_terms, sizes)) not in written:
            same_local = any(other == kernel and local == _terms(sizes[1]) for other, _, local in written)
            changed = [("global_size", sizes[0])] if same_local else [("local_size", sizes[1])]
        if chooser and not _terms(sizes[1]):
            changed.append(("local_size", chooser))
        for size, node in changed:
            if size in fixed[name]:
                message = f"'{name}' was recorded with another {size}, and {_WHY[size]}"
                raise StaleError(message, (node or after).place, _HOW[size])
            if size == "global_size" and fixed[name]:
                warnings.append(
                    f"'{name}' was counted with another global_size. Each work-item is taken to do what it did then, "
                    "on data of its own."
                )
    return list(dict.fromkeys(warnings))


def _launches(node: Node) -> Iterator[tuple[str, Node | None, Node | None]]:
    """The kernel, global size and local size of each `enqueue_kernel` step under a node."""
    if isinstance(node.value, dict):
        keys = {fold(key): value for key, value in node.value.items()}
        if "enqueue_kernel" in keys:
            yield str(keys["enqueue_kernel"].value).strip(), keys.get("global_size"), keys.get("local_size")
            return
    if isinstance(node.value, dict | list):
        for item in node.value.values() if isinstance(node.value, dict) else node.value:
            yield from _launches(item)


def _terms(size: Node | None) -> tuple[str, ...]:
    """A size, the same whether it is written as a list or as the text of one."""
    plain = size.plain() if size else None
    return () if plain is None else tuple(re.findall(r"[^\s\[\],'\"]+", str(plain)))
