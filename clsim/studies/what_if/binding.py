"""What keeps a point from meeting its target."""

from __future__ import annotations

from collections.abc import Collection

from clsim.model.loading import Settings
from clsim.studies.running.conditions import Formula
from clsim.studies.running.improvements import candidates
from clsim.studies.running.point_runner import PointRunner
from clsim.studies.running.points import Outcome

#: An improvement that moves the metric by less than this share of it is not what binds.
_LEAST_SHARE = 0.01


def binding(
    runner: PointRunner, settings: Settings, target: Formula, allowed: Collection[str], suspect: str | None
) -> dict[str, str | None]:
    """The `limit` is a key to change, where there is one. `suspect` is a key known to help."""
    (outcome,) = runner.measure([settings])
    faults = outcome.faults - set(allowed)
    if outcome.error:
        return {"limit": None, "reason": f"it cannot run: {outcome.reason}"}
    if outcome.failures and (faults or any("failed_enqueues" in name for name in target.fields)):
        worst = max(outcome.failures, key=lambda failure: failure["calls"])
        return {"limit": worst["limit"] or None, "reason": f"enqueues fail, since {worst['reason']}"}
    if faults:
        return {"limit": None, "reason": "it ends in deadlock" if "deadlock" in faults else "commands fail"}
    for bound in target.bounds():
        spare = bound.spare(outcome.values)
        if spare is not None and (spare < 0 or (spare == 0 and "=" not in bound.sign)):
            reason = f"{bound.metric.text} is too {'high' if '<' in bound.sign else 'low'}"
            if suspect:
                return {"limit": suspect, "reason": reason}
            improvements = candidates(runner.experiment.at(settings))
            # Faster kernels would always help. They are the answer only if no larger limit or rate does.
            for kinds in (("limit", "rate"), ("latency", "kernel")):
                tried = [own for own in improvements if own.kind in kinds]
                found = runner.measure([{**settings, **own.settings} for own in tried], "finding what binds: ")
                gains = [(bound.spare(own.values) if _is_as_sound(own, outcome) else None) for own in found]
                ranked = [(gain - spare, own.key) for gain, own in zip(gains, tried, strict=True) if gain is not None]
                gain, key = max(ranked, key=lambda pair: pair[0], default=(0, ""))
                if gain > _LEAST_SHARE * abs(outcome.value(bound.metric)):
                    among = "no larger limit helps, and of all times" if "kernel" in kinds else "of all limits"
                    return {"limit": key, "reason": f"{reason}; {among}, improving this one twofold helps most"}
            return {"limit": None, "reason": f"{reason}, and no single limit, latency or kernel changes that"}
    missing = next((name for name in target.fields if outcome.values[name] is None), None)
    return {"limit": suspect, "reason": f"{missing} has no value" if missing else "the target is not met"}


def _is_as_sound(outcome: Outcome, other: Outcome) -> bool:
    return outcome.faults <= other.faults and outcome.row["failed_enqueues"] <= other.row["failed_enqueues"]
