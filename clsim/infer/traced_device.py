"""The device that a trace was recorded on, from what the user says, what the trace says and what must be assumed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import prod

from clsim.infer.room import Capacity
from clsim.model.device import Device
from clsim.model.measured_on import MeasuredOn
from clsim.trace.trace import DeviceFacts, Work

# A GPU of middle size. Its limits per compute unit are those of most NVIDIA and AMD designs.
_ASSUMED = {"compute_units": 32, "work_groups": 32, "work_items": 2048, "local_memory": 0}
_WORDS = {
    "compute_units": "{} compute units",
    "work_groups": "{} work-groups on each",
    "work_items": "{:,} work-items on each",
}


@dataclass(frozen=True)
class TracedDevice:
    """`device` is what the scenario will run on."""

    device: Device
    is_guessed: bool  # whether its number of compute units is
    has_costs: bool  # whether the user's description says what launches cost on it
    notes: list[str]

    @property
    def capacity(self) -> Capacity:
        unit = self.device.per_compute_unit
        limits = unit.work_groups, unit.work_items or 0, unit.local_memory or 0, unit.local_memory_overhead
        return Capacity(self.device.compute_units, *limits, unit.warp_size or 1)

    @property
    def stamps_when_ready(self) -> bool:
        return self.device.stamps.host_start == "ready"

    def changed(self, settings: dict[str, object]) -> TracedDevice:
        return replace(self, device=self.device.changed(settings))

    def as_run(self, includes: tuple[str, ...]) -> Device:
        """The device without the costs that the scenario's times include."""
        return MeasuredOn(includes=includes).without_included(self.device)


def traced_device(facts: DeviceFacts, works: list[Work], given: Device) -> TracedDevice:
    """What the user says in `given` counts over what the trace says, and the rest is assumed."""
    settings: dict[str, object] = {}
    assumed = []
    for field, usual in _ASSUMED.items():
        key = field if field == "compute_units" else f"per_compute_unit.{field}"
        # A device file describes a whole device, so its defaults count too.
        if not given.files and key not in given.nodes:
            settings[key] = getattr(facts, field) or usual or None
            assumed += [field] * (field in _WORDS and not getattr(facts, field))
    is_named = given.files or given.name != "custom"
    name = given.name.removesuffix(", changed") if is_named else facts.name or "imported"
    device = Device(given.nodes, given.about._replace(name=name)).changed(settings)
    notes = []
    if assumed:
        words = ", ".join(_WORDS[field].format(_ASSUMED[field]) for field in assumed)
        notes.append(f"The trace does not describe the device fully. Assumed: {words}.")
    if "compute_units" in assumed:
        notes[0] += " For the true size, import again with --device or --set device.compute_units=N."
    elif facts.compute_units not in (0, device.compute_units):
        notes.append(
            f"The trace says that its device had {facts.compute_units:,} compute units, but the "
            f"{device.compute_units:,} of '{name}' are used. --device names the device that was traced; to predict "
            "another, give that to `clsim run`."
        )
    if widened := _to_fit(device, works):
        notes.append(f"What the trace ran does not fit the device as described, so {', '.join(widened)} was raised.")
    has_costs = any(key.startswith(("latency.", "dispatch.")) for key in given.settings())
    return TracedDevice(device.changed(widened), "compute_units" in assumed, has_costs, notes)


def _to_fit(device: Device, works: list[Work]) -> dict[str, object]:
    """The changes after which every launch of the trace is possible, as it evidently was."""
    items = max(prod(work.local_size) for work in works)
    memory = max(work.local_memory for work in works)
    needs = {
        "max_work_group_size": items,
        "per_compute_unit.work_items": items,
        "per_compute_unit.registers": items * device.per_compute_unit.default_registers,
        "max_local_memory": memory,
        "per_compute_unit.local_memory": memory + device.per_compute_unit.local_memory_overhead,
    }
    changes: dict[str, object] = {key: need for key, need in needs.items() if (device.get(key) or need) < need}
    sizes = (zip(work.global_size, work.local_size, strict=False) for work in works)
    if not device.non_uniform_work_groups and any(whole % part for pairs in sizes for whole, part in pairs):
        changes["non_uniform_work_groups"] = True
    return changes
