"""Expressions by which the work-groups of one kernel find their rows of the table of work-groups."""

from __future__ import annotations


class Rows:
    """`rows` and `stride` are expressions for the running launch's columns of those names in `Tables`.
    `rows` is empty if every work-group has a row of its own.

    With `is_resampled`, the device chooses the size of the groups, and so may have more or fewer than the table has
    rows. Each group then takes its share of the rows, from the running totals in the columns `NAME_before`.
    """

    def __init__(self, rows: str, stride: str, is_resampled: bool, has_steps: bool) -> None:
        self.is_resampled = is_resampled
        self._stride = stride
        self._rows = rows or "num_groups"
        first = "first_row_of[launch]"
        names = {"row": f"{first} + group_id" + ("" if stride == "1" else f" // {stride}")}
        if is_resampled:
            names = {
                "row": f"{first} + group_id * {rows} // num_groups",
                "next_row": f"max(row + 1, {first} + (group_id + 1) * {rows} // num_groups)",
                "row_share": f"{rows} / num_groups / (next_row - row)",
            }
            if has_steps:
                names["calls_from"] = f"{first} + ceil(group_id * {rows} / num_groups)"
                names["calls_to"] = f"{first} + ceil((group_id + 1) * {rows} / num_groups)"
        #: The step that gives the names which the expressions use.
        self.definitions = {"let": names}

    def amount(self, column: str, step: int) -> str:
        """The work-group's value in a column, before the step of this number."""
        if self.is_resampled:
            return f"({self._between(column, 'row', 'next_row', step)}) * row_share"
        return f"{column}[{self._at('row', step)}]"

    def calls(self, step: int) -> tuple[str, str]:
        """How many calls the work-group makes in a step, and the first of their launches."""
        if self.is_resampled:
            return self._between("calls", "calls_from", "calls_to", step), f"child[{self._at('calls_from', step)}]"
        row = self._at("row", step)
        count = f"calls[{row}]" if self._stride == "1" else f"(calls[{row}] if group_id % {self._stride} == 0 else 0)"
        return count, f"child[{row}]"

    def _between(self, column: str, first: str, stop: str, step: int) -> str:
        return f"{column}_before[{self._at(stop, step)}] - {column}_before[{self._at(first, step)}]"

    def _at(self, row: str, step: int) -> str:
        return row if not step else f"{row} + {self._rows}" if step == 1 else f"{row} + {step} * {self._rows}"
