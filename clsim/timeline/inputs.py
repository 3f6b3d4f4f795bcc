"""What was run: the `inputs` that every page and every JSON answer carries."""

from __future__ import annotations

from typing import Any

from clsim.files.nodes import Node
from clsim.model.expressions import Expr
from clsim.model.scenario import Scenario
from clsim.timeline.summary_types import Inputs
from clsim.version import __version__

_LONGEST_VALUE = 300


def describe_inputs(scenario: Scenario, seed: int) -> Inputs:
    """What was run, with the settings and params as they were written."""
    return {
        "version": __version__,
        "scenario": scenario.name,
        "device": scenario.device_label,
        "seed": seed,
        "settings": {key: as_written(node) for key, node in scenario.settings.items()},
        "params": {name: _param(param) for name, param in scenario.params.items()},
    }


def as_written(node: Node) -> str:
    """A value as one line of YAML would give it. A long one is cut short."""
    text = _flow(node.plain())
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _param(param: Expr[Any]) -> Any:
    """A plain number or a word is given as its value. A time, a list or a distribution is given as it was written."""
    if param.varies or param.term.unit or isinstance(param.value, tuple):
        return as_written(param.node)
    return str(param.value) if isinstance(param.value, str) else param.value


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flow, value[:_LONGEST_VALUE])) + "]"
    if callable(value):
        return f"the Python function {getattr(value, '__name__', type(value).__name__)}"
    return "null" if value is None else str(value)
