"""Whether a key can have any effect on a scenario. Where that cannot be told before a run, it can."""

from __future__ import annotations

import functools

from clsim.files.nodes import Node, fold
from clsim.model.device import KEYS
from clsim.model.features import FEATURES, Features
from clsim.model.loading import is_pattern, split_key
from clsim.model.scenario import Scenario, build_scenario
from clsim.studies.running.point_keys import device_key


class Effects:
    """Tells which keys of one scenario are not worth varying."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._on = functools.cache(functools.partial(Features, scenario))

    def why_none(self, key: str) -> str:
        """Why a key as `--set` takes it can have no effect, or nothing if it can have one."""
        section, name, *rest = [*split_key(key), "", ""]
        section = fold(section)
        features = self._on(self._scenario.device)
        if on_device := device_key(key):
            described = KEYS.get(on_device.name)
            return self._on(on_device.device_in(self._scenario)).lack(described.needs) if described else ""
        if is_pattern(name):  # loading refuses one that matches nothing
            return ""
        if section == "params" and name not in _used_params(self._scenario):
            return "no step uses it"
        if section == "kernels" and name not in features.kernels:
            return f"'{name}' is never launched"
        if (
            section == "kernels"
            and fold(rest[0]) == "scale"
            and not features.kernels[name] & {"fixed", "flops", "bytes", "work"}
        ):
            return f"'{name}' has no compute step"
        has_registers = any(device.per_compute_unit.registers for device in self._scenario.described.values())
        if section == "kernels" and fold(rest[0]) == "registers" and not has_registers:
            return FEATURES["registers"]
        if section == "device_queues" and not features.present & {"enqueue", "events"}:
            return FEATURES["enqueue"]
        return ""


def _used_params(scenario: Scenario) -> set[str]:
    """A param that only unused params name is unused too."""
    if any(kernel.function for kernel in scenario.kernels.values()):
        return set(scenario.params)
    used = {name for _, name in scenario.usage.names} & set(scenario.params)
    if len(used) == len(scenario.params) or not used:
        return used
    entries = dict(scenario.document.named())
    key = next(written for written in entries if fold(written) == "params")
    entries[key] = Node({name: node for name, node in entries[key].named().items() if name in used}, entries[key].place)
    document = Node(entries, scenario.document.place)
    return _used_params(build_scenario(document, "", scenario.described, scenario.folder, scenario.usage.tables))
