"""The answer of a capacity study, for the terminal."""

from __future__ import annotations

from typing import Any

from clsim.report.inputs_text import print_settings
from clsim.report.study_layout import targets_of
from clsim.report.study_text import bounds_in, note, runs_each, subject
from clsim.report.terminal import say, table
from clsim.report.text import Rows, counted, exact, number, percent, rounded, with_interval
from clsim.timeline.summary import Summary

_AROUND = 3
_MOST_COMBINATIONS = 12


def print_capacity(summary: Summary) -> None:
    """The answer, what it rests on, and the values that were tried around it."""
    say(headline(summary), "bold red" if summary["value"] is None else "bold")
    print_settings(summary["inputs"])
    for line in findings(summary):
        say(f"  {line}")
    if summary["combinations"]:
        header, rows = combinations_table(summary | {"combinations": summary["combinations"][:_MOST_COMBINATIONS]})
        say()
        table(header, rows, [len(header) - 1])
        if (more := len(summary["combinations"]) - _MOST_COMBINATIONS) > 0:
            say(f"  and {more:,} more, which -o lists")
    elif tried := summary["tried"]:
        values = [row["value"] for row in tried]
        fallback = 0 if summary["largest"] else len(tried) - 1
        middle = fallback if summary["value"] is None else values.index(summary["value"])
        header, rows = tried_table(summary | {"tried": tried[max(0, middle - _AROUND) : middle + _AROUND + 1]})
        say()
        table(header, rows, [len(header) - 1])
    say()


def headline(summary: Summary) -> str:
    """The value that meets the target, or that none does."""
    key = summary["key"]
    target = summary["target"]
    if cost := summary["cost"]:
        if not summary["values"]:
            return f"{subject(summary)}: NO values of {', '.join(summary['keys'])} in their ranges meet {target}"
        values = ", ".join(
            f"{key} = {_answer(value, summary['units'][key])}" for key, value in summary["values"].items()
        )
        least = rounded(cost["value"], cost["unit"])
        return f"{subject(summary)}: {values} meets {target} at the least cost, {least}"
    if summary["value"] is None:
        legal = "legal " if summary["max_size"] is not None else ""
        return f"{subject(summary)}: NO {legal}value of {key} in the range meets {target}"
    best = (("first", "last") if isinstance(summary["value"], str) else ("smallest", "largest"))[summary["largest"]]
    return f"{subject(summary)}: {key} = {_answer(summary['value'], summary['unit'])} is the {best} that meets {target}"


def findings(summary: Summary) -> list[str]:
    """Sentences on the noise, the room to spare, the limit that binds, and how much was searched."""
    unit = summary["unit"]
    lines = []
    if summary["cost"] and len(summary["keys"]) > 1 and summary["values"]:
        lines.append(f"What follows is about {summary['key']}, with the other keys as in the answer.")
    if not summary["monotone"]:
        steady = summary["steady_value"]
        beyond = "smaller" if summary["largest"] else "larger"
        rest = "So does the last" if steady is None else f"From {exact(steady, unit)} on, all that were tried meet it"
        lines.append(f"NOT MONOTONE: some {beyond} values miss the target. {rest}.")
    if (bounds := summary["value_ci95"]) and bounds != [None, None]:
        low, high = ("the end of the range" if end is None else exact(end, unit) for end in bounds)
        between = f"lies between {low} and {high}. More runs narrow that"
        if not summary["long_enough"]:
            between = f"lies between {low} and {high}. Longer runs narrow that: raise max_count under arrivals"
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
    """Each value that was tried, with every number that the target bounds. The last column is its verdict."""
    targets = list({target.name: target for target in targets_of(summary)}.values())
    rows = [
        [
            exact(row["value"], summary["unit"]),
            *(with_interval(row[each.column], bounds_in(row, f"{each.column}_"), each.unit) for each in targets),
            ", ".join(filter(None, ["meets" if row["meets"] else "misses", note(row)])),
        ]
        for row in summary["tried"]
    ]
    return [summary["key"], *(target.name for target in targets), "target"], rows


def combinations_table(summary: Summary) -> Rows:
    """The cheapest answer at each combination of the keys that were not searched."""
    metric = summary["metric"]
    verdicts = {True: "meets", False: "misses at every value", None: "misses at every cheaper value"}
    rows = [
        [
            *(exact(row[key], summary["units"][key]) for key in summary["keys"]),
            rounded(row["cost"], summary["cost"]["unit"]),
            with_interval(row["metric"], bounds_in(row, "metric_"), metric["unit"]),
            ", ".join(filter(None, [verdicts[row["meets"]], row["meets"] and note(row)])),
        ]
        for row in summary["combinations"]
    ]
    return [*summary["keys"], "cost", metric["name"], "target"], rows
