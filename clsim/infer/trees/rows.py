"""Expressions by which the work-groups of one kernel find their rows of the table of work-groups."""

from __future__ import annotations


class OwnRows:
    """The kernel has the groups that it was recorded with.

    `first` is an expression for the table's number of the launch's first group, and `group` for the group's own.
    """

    def __init__(self, first: float | str, group: str, steps: int) -> None:
        #: The names which the expressions use, for a `let` step.
        self.names = {"row": _first_row(f"{first} + {group}" if group else str(first), steps)}

    def amount(self, column: str, step: int) -> str:
        """The work-group's value in a column, before the step of this number."""
        return _cell(column, "row", step)

    def calls(self, step: int) -> tuple[str, str]:
        """How many calls the work-group makes in a step, and the first of their launches."""
        return _cell("calls", "row", step), _cell("child", "row", step)


class ResampledRows:
    """As `OwnRows`, where the device chooses the local size, and so may have more or fewer than `groups` groups.

    Each takes its share of the recorded groups, from `since` to `until`, out of running totals.
    """

    def __init__(self, first: float | str, groups: float | str, steps: int) -> None:
        self.names = {
            "since": f"{first} + group_id * {groups} / num_groups",
            "until": f"{first} + (group_id + 1) * {groups} / num_groups",
            "row": _first_row("since", steps),
            "last_row": _first_row("ceil(until) - 1", steps),
        }

    def amount(self, column: str, step: int) -> str:
        until = _total(f"{column}_before", column, "last_row", "until", step)
        since = _total(f"{column}_before", column, "row", "since", step)
        return f"max(0, {until} - ({since}))"

    def calls(self, step: int) -> tuple[str, str]:
        first = _total("child", "calls", "row", "ceil(since)", step)
        return f"({_total('child', 'calls', 'last_row', 'ceil(until)', step)} - ({first}))", first


def _first_row(group: str, steps: int) -> str:
    last_row = f"position(first_group, {group})"
    return f"{last_row} - {steps}" if steps else last_row


def _cell(column: str, row: str, step: int) -> str:
    return f"{column}[{row} + {step}]" if step else f"{column}[{row}]"


def _total(before: str, each: str, row: str, group: str, step: int) -> str:
    return f"{_cell(before, row, step)} + ({group} - first_group[{row}]) * {_cell(each, row, step)}"
