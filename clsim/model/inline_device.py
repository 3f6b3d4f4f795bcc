"""A device written inside a scenario may use its params. Their values are written out, so the device stands alone."""

from __future__ import annotations

import re
from pathlib import Path

from clsim.files.nodes import Node, fold
from clsim.model import grammar
from clsim.model.device import Device
from clsim.model.params import NAME, names_in, read_params
from clsim.model.scope import Scope, Tables
from clsim.model.terms import Term


def without_params(device: Node, document: Node, folder: Path, tables: Tables) -> Node:
    """A device of the scenario `document`, with the values of the params that it uses written out."""
    fields = document.fields(grammar.SCENARIO)
    if not isinstance(device.value, dict) or "params" not in fields:
        return device
    keys = {key: node for key, node in device.value.items() if fold(key) in Device.entries()}
    if not names_in(Node(keys, device.place)) & fields["params"].named().keys():
        return device
    words = [name for key in ("kernels", "queues") if key in fields for name in fields[key].named_or_listed()]
    scope = Scope(folder, words, dict(tables))
    read_params(fields["params"], scope)
    return Node(device.value | {key: _written_out(node, scope) for key, node in keys.items()}, device.place)


def follow_params(device: Device, before: Node, after: Node) -> Device:
    """Bring up to date the keys that came from the scenario's own device, which was `before` and is now `after`."""
    if before == after or not isinstance(after.value, dict):
        return device
    old, new = (
        Device.flatten({fold(key): node for key, node in own.named().items() if fold(key) in Device.entries()})
        if isinstance(own.value, dict)
        else {}
        for own in (before, after)
    )
    return device.changed({key: node for key, node in new.items() if device.nodes.get(key) == old.get(key) != node})


def _written_out(node: Node, scope: Scope) -> Node:
    if isinstance(node.value, dict):
        return Node({key: _written_out(item, scope) for key, item in node.value.items()}, node.place)
    if isinstance(node.value, list):
        return Node([_written_out(item, scope) for item in node.value], node.place)
    if not isinstance(node.value, str):
        return node

    def replace(match: re.Match[str]) -> str:
        if (term := scope.params.get(match[0])) is None:
            return match[0]
        if term.varies:
            raise node.error(f"'{match[0]}' is drawn anew for each run, so the device cannot use it")
        text = _literal(term.value, term)
        return text if match[0] == node.value else f"({text})"

    return Node(NAME.sub(replace, node.value), node.place)


def _literal(value: object, term: Term) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(_literal(entry, term) for entry in value)}]"
    return repr(value) + ("ns" if term.unit == 1 else "")
