"""What was run, as the head of every page lists it."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.report.inputs_text import assignments
from clsim.studies.comparing.matching import listed
from clsim.timeline.summary import Summary


def facts_of(inputs: Sequence[Summary], runs: int = 1, varied: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Labelled facts about the `inputs` of one or more scenarios. What a study has `varied` has no one value."""
    first = inputs[0]
    params = first["params"] if len(inputs) == 1 else {}
    facts = {
        "settings": assignments(first["settings"]),
        "params": assignments({name: value for name, value in params.items() if f"params.{name}" not in varied}),
        "varied": ", ".join(varied),
        "device": "" if "device" in varied else listed([each["device"] for each in inputs]),
        "seed": str(first["seed"]),
        "runs": f"{runs:,}" if runs > 1 else "",
    }
    return [(name, text) for name, text in facts.items() if text]
