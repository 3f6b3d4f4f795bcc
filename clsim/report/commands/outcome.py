"""How the runs of a scenario ended, and how far their figures can be trusted. `run` and `explain` open with this."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from clsim.report.blocks import Alerts, Report, Text, Tone
from clsim.report.commands.common import facts_of
from clsim.report.text import assignments, counted, duration, number, with_interval
from clsim.timeline.evidence import in_words
from clsim.timeline.summary_types import RunOutcome

if TYPE_CHECKING:
    from clsim.report.blocks import Block

_STATUSES = {"failed": "FAILED", "deadlock": "DEADLOCK"}
OVERLOAD = "overloaded: it grows with the length of the run"


def report_on(command: str, summary: RunOutcome, blocks: list[Block]) -> Report:
    """The headline and all that went wrong or is doubtful, followed by these blocks."""
    return Report(
        command,
        headline(summary),
        [
            Alerts("bad", _alarms(summary)),
            *map(Text, [*_range_and_parts(summary), *in_words(summary["rests_on"])]),
            Alerts("warning", summary["warnings"]),
            *blocks,
        ],
        tone(summary),
        assignments(summary["inputs"]["settings"]),
        facts_of([summary["inputs"]], summary["runs"]),
        summary["scenario"],
    )


def verdicts(summary: RunOutcome) -> list[str]:
    """Each way in which the runs went wrong, in a word or two."""
    words = [_STATUSES[status] for status in reversed(summary["by_status"]) if status != "complete"]
    if summary["failed_enqueues"]:
        words.append("LOST WORK")
    if overloaded(summary):
        words.append("OVERLOADED")
    return words


def tone(summary: RunOutcome) -> Tone:
    """Red for a run that went wrong in any way."""
    return "bad" if verdicts(summary) else ""


def overloaded(summary: RunOutcome) -> list[str]:
    """The streams whose backlog grows although they have not stalled."""
    return [stream["name"] for stream in summary["arrivals"] if not (stream["stable"] or stream["stalled"])]


def work_left_out(summary: RunOutcome) -> str:
    """The flaw of every time in runs that did not do all of their work, or nothing."""
    parts = []
    if summary["failed_enqueues"]:
        parts.append(f"the work of {counted(summary['failed_enqueues'], 'failed enqueue')}{_at_limit(summary)}")
    if summary["unfinished_commands"] or summary["deadlock"]:
        parts.append(f"{counted(summary['unfinished_commands'], 'command')} that never completed")
    if summary["failed_commands"]:
        parts.append(counted(summary["failed_commands"], "failed command"))
    return f"leaves out {' and '.join(parts)}" if parts else ""


def limit_hit(summary: RunOutcome) -> str:
    """The key at which most enqueues failed, or nothing."""
    at_limits = [failure for failure in summary["failures"] if failure["limit"]]
    return max(at_limits, key=lambda failure: failure["calls"])["limit"] if at_limits else ""


def headline(summary: RunOutcome) -> str:
    """What was run, how it ended and how long it took."""
    line = f"{summary['scenario']} on {summary['device']}: {_ending(summary)}"
    if 0 < (lossy := summary["runs_with_failed_enqueues"]) < summary["runs"]:
        line += f", with FAILED ENQUEUES in {lossy:,} of {summary['runs']:,} runs{_at_limit(summary)}"
    elif lost := summary["failed_enqueues"]:
        line += f", with {counted(lost, 'failed enqueue').upper()}{_at_limit(summary)}"
    if unfinished := sum(stream["unfinished"] for stream in summary["arrivals"]):
        requests = counted(sum(stream["measured_requests"] for stream in summary["arrivals"]), "request")
        line += f"; {number(unfinished)} of {requests}{_per_run(summary)} {fate(summary).upper()}"
    if names := overloaded(summary):
        line += f", but OVERLOADED by {', '.join(map(repr, names))}"
    return line


def likely_range(bounds: Sequence[float | None] | None) -> str:
    """Where the real time should lie, or nothing if the times are hand-written."""
    if not bounds:
        return ""
    low, high = bounds
    return f"{duration(low)} or more" if high is None else f"{duration(low)} to {duration(high)}"


def _range_and_parts(summary: RunOutcome) -> list[str]:
    if not summary["makespan_range_ns"] or work_left_out(summary):
        return []
    parts = sorted(summary["makespan_parts_ns"].items(), key=lambda part: -part[1])
    lines = [f"Nine times in ten, the real time is {likely_range(summary['makespan_range_ns'])}."]
    if shown := [f"{name} {duration(ns)}" for name, ns in parts if ns]:
        lines.append(f"The time goes to {', '.join(shown)}.")
    return lines


def fate(summary: RunOutcome) -> str:
    """What becomes of the requests that are not served."""
    stalls = any(stream["stalled"] for stream in summary["arrivals"])
    fails = any(stream["unfinished"] > stream["stalled"] for stream in summary["arrivals"])
    return "fail or never finish" if stalls and fails else "fail" if fails else "never finish"


def _at_limit(summary: RunOutcome) -> str:
    return f" at {key}" if (key := limit_hit(summary)) else ""


def _per_run(summary: RunOutcome) -> str:
    return " per run" if summary["runs"] > 1 else ""


def _ending(summary: RunOutcome) -> str:
    """Runs that ended in different ways are never averaged together."""
    runs = summary["runs"]
    by_status = summary["by_status"]
    phrases = []
    for status, own in reversed(by_status.items()):
        time = with_interval(own["makespan_ns"], own["makespan_ci95_ns"], "time")
        time += " or more" if summary["lacks"] else ""
        if status == "complete" and len(by_status) > 1:
            phrases.append(f"{own['runs']:,} {'completes' if own['runs'] == 1 else 'complete'} in {time}")
        elif status == "complete":
            phrases.append(f"complete in {time}" + (f" (mean of {runs:,} runs, 95% confidence)" if runs > 1 else ""))
        elif runs > 1:
            phrases.append(f"{_STATUSES[status]} in {own['runs']:,} of {runs:,} runs")
        elif status == "deadlock":
            phrases.append(f"DEADLOCK after {duration(summary['stalled_at_ns'])}")
        else:
            phrases.append(f"FAILED after {time}")
    return "; ".join(phrases)


def _alarms(summary: RunOutcome) -> list[str]:
    """Lost enqueues come first, since they are often the cause of the rest."""
    lines = []
    for failure in summary["failures"]:
        limit = f" ({failure['limit']})" if failure["limit"] else ""
        lines.append(
            f"lost: {number(failure['calls'])} x '{failure['kernel']}' from '{failure['caller']}'{_per_run(summary)}, "
            f"first at {duration(failure['first_ns'])}. {failure['code']}: {failure['reason']}{limit}. "
            f"At {failure['place']}"
        )
    if stalled := summary["by_status"].get("deadlock"):
        which = f" in run {stalled['first_run'] + 1:,}" if summary["runs"] > 1 else ""
        since = f"nothing ran after {duration(summary['stalled_at_ns'])}"
        lines += [f"deadlock{which}: {line}" for line in [*summary["deadlock"], since]]
    if failed := summary["failed_commands"]:
        commands = counted(failed, "command") + _per_run(summary)
        lines.append(f"failed: {commands} finished with a negative status, which --commands lists")
    return lines
