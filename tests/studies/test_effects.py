"""Refusing a key that does matter would be worse than sweeping one that does not."""

from pathlib import Path

import pytest

import clsim
from clsim.model.device import KEYS
from clsim.studies.running.effects import Effects

SCENARIOS = Path(__file__).parents[2] / "scenarios"
OTHER_VALUES = {"time": "7us", "count": 1, "size": 256, "number": 1.5}


@pytest.mark.parametrize(
    ("file", "changes"),
    [
        ("flat.yaml", {}),
        ("burst.yaml", {}),
        (SCENARIOS / "parent_and_child.yaml", {"device": "nvidia-h200-cuda"}),
        (SCENARIOS / "sierpinski.yaml", {"params.levels": 1, "device": "amd-rocm"}),
        (
            SCENARIOS / "studies/bfs_levels.yaml",
            {"params.levels": 2, "params.frontier": 256, "params.launcher": "host"},
        ),
        (SCENARIOS / "studies/service.yaml", {"host[0].count": 3}),
    ],
)
def test_a_key_said_to_have_no_effect_has_none(file, changes):
    scenario, checked = clsim.load(file, set=changes), 0
    effects, before = Effects(scenario), clsim.simulate(scenario).commands
    for name, key in KEYS.items():
        if not effects.why_none(f"device.{name}") or name.endswith(("queue.size", "default_local_size")):
            continue
        switched = [True, False] if key.kind.name == "boolean" else key.kind.words
        for value in switched or [OTHER_VALUES.get(key.kind.name, [1024])]:
            after = clsim.simulate(scenario, set={f"device.{name}": value}).commands
            assert all((after[column] == before[column]).all() for column in before), name
            checked += 1
    assert checked > 10
