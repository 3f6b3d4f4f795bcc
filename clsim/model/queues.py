"""The host queues of a scenario: the device that each is on, its priority, and the sub-device that it may make."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from clsim.errors import NOWHERE, Place, suggest
from clsim.files.nodes import Node
from clsim.model import expressions as kinds
from clsim.model import grammar
from clsim.model.codes import MEDIUM, PRIORITIES
from clsim.model.device_entries import ONLY
from clsim.model.expressions import fixed
from clsim.model.scope import Scope

_MOST_COPIES = 1024


class HostQueue(NamedTuple):
    """A host queue as the scenario declares it under `queues`."""

    out_of_order: bool = False
    auto_flush: bool = True
    #: The entry of `devices` that it is on.
    device: str = ""
    priority: int = MEDIUM
    #: The queue that makes the sub-device which it is on, or "" if it is on the device itself.
    sub_device: str = ""
    #: What the sub-device takes, if this queue makes one. `bandwidth` is a share of the device's.
    compute_units: int | None = None
    bandwidth: float | None = None
    place: Place = NOWHERE
    profiling: bool = False
    events: bool = False
    copies: int = 1  # on each copy of its device


def read_queues(nodes: Mapping[str, Node], devices: list[str], scope: Scope, profiling: bool) -> dict[str, HostQueue]:
    """The `queues` of a scenario whose `devices` have these names. `profiling` is that key's default."""
    fields = {name: node.fields(grammar.HOST_QUEUE) for name, node in nodes.items()}
    queues = {name: _queue(name, own, nodes[name].place, devices[0], scope, profiling) for name, own in fields.items()}
    # A queue with `compute_units: 0` can be named too, so that a study can begin with no sub-device.
    owners = {name: queue for name, queue in queues.items() if "compute_units" in fields[name]}
    for name, queue in queues.items():
        if queue.device in devices:
            continue
        node = fields[name]["device"]
        if queue.device not in queues:
            named = [device for device in devices if device != ONLY]
            hint = f"{suggest(queue.device, [*named, *owners])} Name an entry of `devices`."
            raise node.error(f"unknown device '{queue.device}'", hint.strip())
        if queue.device not in owners:
            raise node.error(f"the queue '{queue.device}' makes no sub-device to share", "Give it compute_units.")
        owner = owners[queue.device]
        if queue.sub_device or owner.device not in devices:
            raise node.error("a sub-device cannot be divided again", "Take the compute units from its device.")
        queues[name] = queue._replace(device=owner.device, sub_device=owner.sub_device)
    return queues


def _queue(
    name: str, fields: Mapping[str, Node], place: Place, first_device: str, scope: Scope, profiling: bool
) -> HostQueue:
    def switch(key: str, default: bool) -> bool:
        return fixed(fields[key], kinds.TRUTH, scope) if key in fields else default

    queue = HostQueue(
        switch("out_of_order", False),
        switch("auto_flush", True),
        first_device,
        place=place,
        profiling=switch("profiling", profiling),
        events=switch("events", False),
        copies=fixed(fields["count"], kinds.POSITIVE, scope) if "count" in fields else 1,
    )
    if queue.copies > _MOST_COPIES:
        raise fields["count"].error(f"a device has {_MOST_COPIES:,} copies of a queue at most")
    given = {key: node for key, node in fields.items() if node.value is not None}
    if node := given.get("device"):
        is_param = node.text() in scope.params
        queue = queue._replace(device=str(fixed(node, kinds.ANY, scope)) if is_param else node.text())
    if node := given.get("priority"):
        queue = queue._replace(priority=PRIORITIES.index(fixed(node, kinds.choice(*PRIORITIES), scope)))
    if (node := given.get("compute_units")) and (units := fixed(node, kinds.COUNT, scope)):
        queue = queue._replace(sub_device=name, compute_units=units, place=node.place)
    if node := given.get("bandwidth"):
        if "compute_units" not in given:
            raise node.error("only a sub-device can take a share of the bandwidth", "Give the queue compute_units.")
        if not (share := fixed(node, kinds.RATE, scope)) <= 1:
            raise node.error(f"a share is at most 1, not {share:g}", "For example, 0.25 is a quarter of the device's.")
        queue = queue._replace(bandwidth=share if queue.sub_device else None)
    return queue
