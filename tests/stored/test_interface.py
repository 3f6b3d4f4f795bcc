"""Programs written against a release keep working, and the interface grows only on purpose."""

import inspect
import operator
import re
from pathlib import Path

import pytest
import simpy
import yaml

import clsim
from clsim.cli import COMMANDS, main
from clsim.model import grammar
from clsim.model.device import KEYS

FORMAT_1 = Path(__file__).parent / "format_1"
SCENARIO = FORMAT_1 / "scenario.yaml"
RELEASED = yaml.safe_load((FORMAT_1.with_name("release_0_1_0") / "interface.yaml").read_text("utf-8"))
#: Whatever is added here must be kept in every later release.
NEW_NAMES = {"Comparison", "Recorded", "Source", "System", "compare", "record"}
NEW_COMMANDS = {"compare", "record"}
ANSWERS = {
    "simulate": lambda: clsim.simulate(SCENARIO),
    "explain": lambda: clsim.explain(SCENARIO, jobs=1),
    "sweep": lambda: clsim.sweep(SCENARIO, {"device.compute_units": [1, 2]}, jobs=1),
    "capacity": lambda: clsim.capacity(FORMAT_1 / "study.yaml", jobs=1),
    "sensitivity": lambda: clsim.sensitivity(SCENARIO, jobs=1),
    "validate": lambda: clsim.validate(SCENARIO, FORMAT_1 / "measured.csv"),
}


def arguments(function):
    found = inspect.signature(function).parameters.values()
    return ["*" * (each.kind is each.KEYWORD_ONLY) + str(each.replace(annotation=each.empty)) for each in found]


def fields(value, path=""):
    """The dotted names of a summary's fields. The entries of a list count as one."""
    if isinstance(value, dict):
        return {path[1:]}.union(*(fields(item, f"{path}.{key}") for key, item in value.items()))
    return {path[1:]}.union(*(fields(item, path) for item in value)) if isinstance(value, list) else {path[1:]}


def test_the_names_and_commands_are_exactly_these():
    assert set(clsim.__all__) == set(RELEASED["names"]) | NEW_NAMES
    assert set(COMMANDS) == set(RELEASED["flags"]) | NEW_COMMANDS


def test_a_users_model_has_exactly_these_calls():
    system = clsim.System(simpy.Environment(), SCENARIO)
    enqueues = {f"enqueue_{what}" for what in ("kernel", "transfer", "marker", "barrier", "command_buffer")}
    objects = system, system.queue(), system.request()
    assert [{name for name in dir(each) if not name.startswith("_")} for each in objects] == [
        {"params", "queue", "request", "result", "enqueue_iteration"},
        {*enqueues, "flush", "finish", "name", "unfinished"},
        {"finish", "reject"},
    ]


@pytest.mark.parametrize("name", RELEASED["arguments"])
def test_arguments_keep_their_names_defaults_and_positions(name):
    released = RELEASED["arguments"][name]
    today = arguments(operator.attrgetter(name)(clsim))
    positional = [each for each in released if not each.startswith("*")]
    assert today[: len(positional)] == positional
    assert set(released) <= set(today)
    assert all("=" in each for each in set(today) - set(released))


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags_remain(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(RELEASED["flags"][command]) <= set(re.findall(r"-[\w-]+", capsys.readouterr().out))


@pytest.mark.parametrize("call", RELEASED["fields"])
def test_fields_remain(call):
    assert set(RELEASED["fields"][call]) - fields(ANSWERS[call]().summary) == set()


def test_columns_keep_their_order():
    assert list(clsim.simulate(SCENARIO).commands)[: len(RELEASED["columns"])] == RELEASED["columns"]


def test_the_keys_of_devices_and_steps_remain():
    assert set(RELEASED["device_keys"]) <= set(KEYS)
    for step, options in RELEASED["steps"].items():
        assert set(options) <= set(grammar.STEPS[step].options)
