"""What an answer rests on: the numbers that its device only assumes, and the costs that its device lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from clsim.model.device import KEYS, Device
from clsim.model.features import Features
from clsim.model.scenario import Scenario
from clsim.timeline.run import Run


class Cost(NamedTuple):
    """Something that takes time on every real device. A device states it by giving any one of `keys`."""

    what: str
    #: Words of `features.FEATURES`.
    needs: str
    keys: tuple[str, ...]


_COSTS = (
    Cost("a device-side enqueue call", "enqueue", ("latency.enqueue",)),
    Cost("the launch of a child", "enqueue", ("latency.launch", "latency.setup", "dispatch.round_time")),
    Cost("the host's enqueue call", "host_order", ("latency.host_enqueue",)),
    Cost("a launch from the host", "host_order", ("latency.host_launch", "latency.host_arrival")),
    Cost("waking the host", "round_trip", ("latency.host_wake",)),
    Cost("the size of a transfer", "transfer", ("transfers.bytes_per_second",)),
)
#: Where these are not given, the simulation takes the cost of the more common case.
_REPLACED = (
    Cost("pinned transfers are taken to be as slow as pageable ones", "pinned", ("transfers.pinned_bytes_per_second",)),
    Cost("copies are taken to be as slow as transfers from the host", "copy", ("transfers.copy_bytes_per_second",)),
    Cost("a command buffer is taken to cost what one launch does", "command_buffer", ("command_buffers.enqueue",)),
)
#: The assumed limits that decide when a device queue is full.
_QUEUE_LIMITS = ("device_queue.command_size", "device_queue.held_until")
_RATE = "transfers.bytes_per_second"


class Assumptions:
    """`assumed` and `missing` name only keys that bear on these runs. `warnings` says the same in words."""

    def __init__(self, scenario: Scenario, runs: Sequence[Run]) -> None:
        device = scenario.device
        present = _exercised(scenario, runs)
        self.assumed = _assumed(device, present, any(run.shared_time_ns for run in runs))
        given = set(device.settings())
        if scenario.measured_on and "host_costs" in scenario.measured_on.includes:
            given.add("latency.host_launch")  # It lies in the measured gaps between commands.
        lacking, replaced = (
            [cost for cost in costs if cost.needs in present and given.isdisjoint(cost.keys)]
            for costs in (_COSTS, _REPLACED)
        )
        self.missing = [cost.keys[0] for cost in lacking + replaced]
        if _RATE not in given:
            replaced = [cost for cost in replaced if not cost.keys[0].startswith("transfers.")]
        if _is_idealised(device):
            lacking = [cost for cost in lacking if _RATE in cost.keys]
            replaced = []
        self.warnings = _warnings(device.name, self.assumed, lacking, replaced)


def _exercised(scenario: Scenario, runs: Sequence[Run]) -> set[str]:
    """The scenario's features, less those that these runs show it not to have used."""
    present = set(Features(scenario).present)
    enqueues = any(run.failed_enqueues or run.commands["depth"].any() for run in runs)
    several = any((run.commands["depth"] == 0).sum() > 1 for run in runs)
    present = (present - {"enqueue", "host_order"}) | ({"enqueue"} if enqueues else set())
    present = present | {"host_order"} if several else present - {"round_trip"}
    if not any((run.commands["kind"] == "transfer").any() for run in runs):
        present -= {"transfer", "pageable", "pinned", "copy", "read"}
    return present


def _assumed(device: Device, present: set[str], shares_rates: bool) -> list[str]:
    limits = [name for name in _QUEUE_LIMITS if device.about.sources.get(name) == "assumed"]
    times = [name for name in device.assumed_times if shares_rates or not name.startswith("rates.")]
    return [
        name for name in limits + times if name.startswith("rates.") or present.issuperset(KEYS[name].needs.split())
    ]


def _is_idealised(device: Device) -> bool:
    """A device that states no latency at all is meant to have none."""
    return not any(name.startswith("latency.") for name in device.settings())


def _warnings(device: str, assumed: list[str], lacking: list[Cost], replaced: list[Cost]) -> list[str]:
    warnings = []
    if any(_RATE in cost.keys for cost in lacking):
        warnings.append(f"A cost is missing: the device has no {_RATE}, so the size of a transfer takes no time.")
    if costs := ", ".join(f"{cost.what} ({cost.keys[0]})" for cost in lacking if _RATE not in cost.keys):
        warnings.append(
            f"Costs that this run needs are missing from '{device}' and take no time, so the run is too fast: {costs}. "
            "Set them, to 0 if that is meant, or find them with 'clsim measure --suite'."
        )
    warnings += [f"{cost.keys[0]} is missing from '{device}', so {cost.what}." for cost in replaced]
    if limits := [name for name in assumed if name in _QUEUE_LIMITS]:
        warnings.append(
            f"How many commands the device queue of '{device}' holds rests on assumed keys: {', '.join(limits)}."
        )
    if times := [name for name in assumed if name not in _QUEUE_LIMITS]:
        warnings.append(f"These numbers of '{device}' are assumed, not measured: {', '.join(times)}.")
    return warnings
