"""How the engine is built: its SimPy processes, SimPy's public interface, and no large import cycle."""

import ast
import re
from pathlib import Path
from unittest import mock

import simpy
from scipy.sparse import dok_array
from scipy.sparse.csgraph import connected_components

import clsim

SOURCE = Path(__file__).parents[2] / "clsim"
TREE = {
    "kernels": {"k": {"body": [{"enqueue_kernel": "k", "global_size": 1, "count": 3, "if": "depth < 3"}]}},
    "host": [{"enqueue_kernel": "k", "global_size": 1}],
}


def test_each_launch_is_a_process():
    def processes(launches):
        with mock.patch.object(simpy.Process, "__init__", autospec=True, side_effect=simpy.Process.__init__) as made:
            assert clsim.simulate(TREE, set={"host[0].count": launches}).summary["commands"] == 40 * launches
        return made.call_count

    assert processes(2) - processes(1) == 40


def test_each_device_queue_and_each_devices_compute_units_are_processes():
    def processes(devices, queues):
        scenario = TREE | {"devices": {"gpu": {"base": "ideal", "count": devices}}, "device_queues": queues}
        with mock.patch.object(simpy.Process, "__init__", autospec=True, side_effect=simpy.Process.__init__) as made:
            clsim.simulate(scenario)
        return [
            sum(part in repr(call.args[2]) for call in made.call_args_list) for part in ("DeviceQueue", "ComputeUnits")
        ]

    queues, units = processes(1, ["default"])
    assert units == 1
    assert processes(1, ["default", "other"]) == [queues + 1, 1]
    assert processes(3, ["default"]) == [3 * queues, 3]


def test_no_private_field_of_simpy_is_used():
    env = simpy.Environment()
    examples = env, env.timeout(0), env.process(event for event in [env.event()])
    private = {name for each in examples for name in dir(each) if re.fullmatch(r"_[a-z][a-z_]*", name)}
    assert {"_queue", "_ok", "_value"} <= private
    for path in (SOURCE / "engine").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ClassDef):
                is_simpy = any("simpy" in ast.unparse(base) for base in node.bases)
                for used in ast.walk(node):
                    if isinstance(used, ast.Attribute) and (is_simpy or ast.unparse(used.value) != "self"):
                        assert used.attr not in private, f"{path}:{used.lineno}"


def test_no_import_cycle_has_more_than_three_modules():
    """Imports inside functions count, and so do those that are only for types."""
    paths = {".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    numbers = {name: number for number, name in enumerate(paths)}
    imports = dok_array((len(paths), len(paths)))
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                for alias in node.names:
                    found = next(
                        (each for each in (f"{module}.{alias.name}", module or alias.name) if each in paths), None
                    )
                    if found:
                        imports[numbers[name], numbers[found]] = 1
    _, labels = connected_components(imports, connection="strong")
    cycles = [[name for name in paths if labels[numbers[name]] == label] for label in set(labels)]
    assert not "\n".join(" ".join(cycle) for cycle in cycles if len(cycle) > 3)
