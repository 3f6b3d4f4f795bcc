"""A comparison of two traces, recordings or scenarios, for the terminal."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.report.inputs_text import assignments
from clsim.report.terminal import say, table, warn
from clsim.report.text import NOTHING, Rows, counted, duration, number, percent
from clsim.studies.comparing.matching import listed
from clsim.studies.comparing.profiles import WHOLES
from clsim.timeline.summary import Summary

_FEW_ROWS = 8
_MOST_ROWS = 20
_NOISE = {
    "exact": "Both sides are simulated without distributions, so there is no noise.",
    "runs": "Noise is the 95% interval that the repeated runs give.",
    "launches": "With one run of each, noise is judged from the scatter among launches. That misses drift from run to "
    "run: give a folder or a pattern of repeated runs to see it.",
    "unknown": "The launches of these runs are too few or too unlike to show the noise. Give a folder or a pattern "
    "of repeated runs.",
}


def print_comparison(summary: Summary, everything: bool = False) -> None:
    """Of many kernels only those that changed most are shown, unless `everything` is asked for."""
    say(headline(summary), "bold" if summary["passed"] else "bold red")
    for letter in "ab":
        say(f"  {letter.upper()}: {describe_side(summary[letter])}")
    say()
    rows = rows_of_interest(summary)
    changed = sum(bool(row["change_ns"]) for row in rows)
    shown = rows if everything or len(rows) <= _FEW_ROWS else rows[: min(changed, _MOST_ROWS)]
    header, cells = kernel_table(shown)
    whole = ["(whole)", "", *change_cells(summary["whole"]), "", verdict(summary["whole"])]
    table(header, [whole, *cells], (0, len(header) - 1))
    if rest := rows[len(shown) :]:
        total = signed(sum(row["change_ns"] for row in rest))
        how = f"change by {total} together" if changed > len(shown) else "do not change"
        say(f"  and {len(rest):,} more, which {how}. --all shows each.")
    if summary["arrivals"]:
        say()
        table(*latency_table(summary))
    say()
    for line in [*presence_lines(summary), *method_lines(summary)]:
        say(f"  {line}")
    print_remarks(summary, stderr=False)
    if summary["passed"] and summary["max_slowdown"] is not None:
        say(f"Passed: B is not more than {summary['max_slowdown'] * 100:g}% slower, and loses no work.", "bold green")


def print_remarks(summary: Summary, stderr: bool = True) -> None:
    """The warnings, and the reasons for which the comparison fails."""
    warn(summary["warnings"], stderr=stderr)
    for line in summary["faults"]:
        say(f"FAILED: {line}", "bold red", stderr=stderr)


def headline(summary: Summary) -> str:
    """How the whole changed, and whether that stands out from the noise."""
    whole = summary["whole"]
    times = f"{duration(whole['a_ns'])} to {duration(whole['b_ns'])}"
    if not whole["change_ns"]:
        line = f"B takes as long as A: {duration(whole['a_ns'])}"
    else:
        size = duration(abs(whole["change_ns"])) if whole["change"] is None else _size(abs(whole["change"]))
        line = f"B takes {size} {'more' if whole['change_ns'] > 0 else 'less'} time than A: {times}"
        line += ", which is within the noise" if whole["stands_out"] is False else ""
    return line + "".join(f", and {letter.upper()} LOSES WORK" for letter in "ab" if summary[letter]["lost"])


def describe_side(side: Summary) -> str:
    """Where the times of A or B come from."""
    device = f" on {side['device']}" if side["device"] else ""
    how = "simulated" if side["source"] == "simulated" else side["format"]
    runs = f", {'mean' if how == 'simulated' else 'median'} of {side['runs']:,} runs" if side["runs"] > 1 else ""
    settings = side["inputs"]["settings"] if "inputs" in side else {}
    return f"{side['name']}{device} ({how}{runs})" + (f" with {assignments(settings)}" if settings else "")


def rows_of_interest(summary: Summary) -> list[Summary]:
    """The kernels and transfers, and the idle time if there is any."""
    return [row for row in summary["kernels"] if row["kind"] != "idle" or row["a_ns"] or row["b_ns"]]


def kernel_table(rows: Sequence[Summary]) -> Rows:
    """Each kernel's time over all of its launches, on both sides."""
    header = ["kernel", "launches", "time\nin A", "in B", "change", "", "share of\nchange", "verdict"]
    cells = [
        [
            row["kernel"] + (" (transfer)" if row["kind"] == "transfer" else ""),
            _launches(row),
            *change_cells(row),
            percent(row["share"], signed=True)
            if abs(row["share"]) >= 0.0005
            else "0%"
            if row["change_ns"]
            else NOTHING,
            verdict(row),
        ]
        for row in rows
    ]
    return header, cells


def latency_table(summary: Summary) -> Rows:
    """The latency of the requests of each `arrivals` step that both scenarios have."""
    rows = [[f"{row['name']}, {row['statistic']}", *change_cells(row)] for row in summary["arrivals"]]
    return ["latency", "in A", "in B", "change", ""], rows


def change_cells(row: Summary) -> list[str]:
    """The two times, the difference with its noise, and the difference as a share."""
    state = row.get("state", "both")
    noise = f" ± {duration(row['noise_ns'])}" if row.get("noise_ns") else ""
    return [
        NOTHING if state == "added" else duration(row["a_ns"]),
        NOTHING if state == "removed" else duration(row["b_ns"]),
        signed(row["change_ns"]) + noise,
        percent(row["change"], signed=True) if row["change_ns"] and state == "both" else "",
    ]


def verdict(row: Summary) -> str:
    """A change in a word or two."""
    if row.get("state", "both") != "both":
        return str(row["state"])
    if not row["change_ns"]:
        return "same"
    word = "longer" if row["change_ns"] > 0 else "shorter"
    return {True: word, False: "within noise", None: f"{word}, noise unknown"}[row["stands_out"]]


def presence_lines(summary: Summary) -> list[str]:
    """The kernels that only one side has."""
    states = [state for state in ("added", "removed") if summary[state]]
    return [f"{counted(len(summary[state]), 'kernel')} {state}: {listed(summary[state])}." for state in states]


def method_lines(summary: Summary) -> list[str]:
    """What the figures are, and what the noise rests on."""
    return [
        f"The whole is {WHOLES[summary['whole']['measure']]}. A kernel's time is END-START over all its launches.",
        _NOISE[summary["noise"]],
    ]


def signed(ns: float) -> str:
    """A difference of times, with its sign."""
    return "0" if not ns else ("+" if ns > 0 else "") + duration(ns)


def _size(share: float) -> str:
    return percent(share) if share >= 0.0005 else "under 0.1%"


def _launches(row: Summary) -> str:
    if row["a_launches"] == row["b_launches"]:
        return "" if row["a_launches"] is None else number(row["a_launches"])
    return f"{number(row['a_launches'])} -> {number(row['b_launches'])}"
