"""What was run, in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from clsim.report.terminal import say
from clsim.timeline.summary import Summary


def assignments(values: Mapping[str, Any]) -> str:
    """`a=1, b=2`."""
    return ", ".join(
        f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in values.items()
    )


def print_settings(inputs: Summary) -> None:
    """Say which keys were changed, if any, since the answer holds for those and not for the file as it stands."""
    if inputs["settings"]:
        say(f"  with {assignments(inputs['settings'])}")
