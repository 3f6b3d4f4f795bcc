"""The answer of a capacity study, for the terminal."""

from __future__ import annotations

from typing import Any

from clsim.report.study_text import bounds_in, fault, runs_each, subject
from clsim.report.terminal import say, table
from clsim.report.text import Rows, counted, exact, number, percent, rounded, with_interval
from clsim.timeline.summary import Summary

_AROUND = 3


def print_capacity(summary: Summary) -> None:
    say(headline(summary), "bold red" if summary["value"] is None else "bold")
    for line in findings(summary):
        say(f"  {line}")
    if tried := summary["tried"]:
        values = [row["value"] for row in tried]
        fallback = 0 if summary["largest"] else len(tried) - 1
        middle = fallback if summary["value"] is None else values.index(summary["value"])
        header, rows = tried_table(summary | {"tried": tried[max(0, middle - _AROUND) : middle + _AROUND + 1]})
        say()
        table(header, rows, [2])
    say()


def headline(summary: Summary) -> str:
    key, target = summary["key"], summary["target"]
    if summary["value"] is None:
        legal = "legal " if summary["max_size"] is not None else ""
        return f"{subject(summary)}: NO {legal}value of {key} in the range meets {target}"
    best = (("first", "last") if isinstance(summary["value"], str) else ("smallest", "largest"))[summary["largest"]]
    return f"{subject(summary)}: {key} = {_answer(summary['value'], summary['unit'])} is the {best} that meets {target}"


def findings(summary: Summary) -> list[str]:
    unit, lines = summary["unit"], []
    if not summary["monotone"]:
        steady, beyond = summary["steady_value"], "smaller" if summary["largest"] else "larger"
        rest = "So does the last" if steady is None else f"From {exact(steady, unit)} on, all that were tried meet it"
        lines.append(f"NOT MONOTONE: some {beyond} values miss the target. {rest}.")
    if (bounds := summary["value_ci95"]) and bounds != [None, None]:
        low, high = ("the end of the range" if end is None else exact(end, unit) for end in bounds)
        between = f"lies between {low} and {high}. More runs narrow that"
        lines.append(f"Noise: with 95% confidence the answer {'is exactly this' if low == high else between}.")
    if summary["headroom"]:
        lines += _headroom(summary["headroom"], unit, summary["largest"])
    if binds := summary["binds"]:
        where = "" if binds["at"] is None else f"at {exact(binds['at'], unit)}, "
        lines.append(f"Binds: {binds['limit'] + ': ' if binds['limit'] else ''}{where}{binds['reason']}.")
    if summary["max_size"] is not None and (summary["value"] is None or summary["largest"]):
        needed = f" It would take {_answer(summary['needed'], unit)}." if summary["needed"] else ""
        lines.append(f"The device allows {exact(summary['max_size'], unit)} at most.{needed}")
    better = "in the range" if summary["value"] is None else "better than the answer"
    sure = f" None {better} was left out." if summary["exhaustive"] and summary["tried"] else ""
    return [*lines, f"Tried {counted(len(summary['tried']), 'value')}{runs_each(summary)}.{sure}"]


def _answer(value: Any, unit: str) -> str:
    text = exact(value, unit)
    return f"{text} ({rounded(value, unit)})" if text.endswith(" B") and value >= 2**16 else text


def _headroom(headroom: Summary, unit: str, largest: bool) -> list[str]:
    lines = []
    for bound in headroom["bounds"]:
        value = with_interval(bound["value"], bound["ci95"], bound["unit"])
        spare = "" if bound["spare"] is None else f", {percent(bound['spare'])} to spare"
        lines.append(f"Headroom: {bound['metric']} is {value} against {rounded(bound['limit'], bound['unit'])}{spare}.")
    if (spare := headroom["spare"]) is not None:
        verdict = f"{percent(spare)} to spare" if spare >= 0 else f"which is too {'much' if largest else 'little'}"
        lines.append(f"Headroom: the scenario has {exact(headroom['current'], unit)}, {verdict}.")
    used = [
        f"{name.replace('_', ' ')} {number(limit['peak'])} of {number(limit['capacity'])}"
        for name, limit in headroom["limits"].items()
    ]
    return lines + [f"Peaks at the answer: {', '.join(used)}."] * bool(used)


def tried_table(summary: Summary) -> Rows:
    metric = summary["metric"]
    rows = [
        [
            exact(row["value"], summary["unit"]),
            with_interval(row["metric"], bounds_in(row, "metric_"), metric["unit"]),
            ", ".join(filter(None, ["meets" if row["meets"] else "misses", fault(row)])),
        ]
        for row in summary["tried"]
    ]
    return [summary["key"], metric["name"], "target"], rows
