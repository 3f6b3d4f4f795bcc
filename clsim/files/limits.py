"""Limits on input, set well above real use so that a runaway file is refused quickly."""

from __future__ import annotations

import os
from typing import NamedTuple

from clsim.errors import NOWHERE, InputError, Place


class Limit(NamedTuple):
    """A ceiling that the environment variable `variable` can raise."""

    variable: str
    default: int
    what: str

    @property
    def value(self) -> int:
        """The ceiling now: the variable's value if it is set, and else the default."""
        text = os.environ.get(self.variable)
        if text is None:
            return self.default
        try:
            return int(float(text))
        except (ValueError, OverflowError):
            raise InputError(f"'{text}' is not a number", Place(key=self.variable)) from None

    def exceeded(self, place: Place = NOWHERE) -> InputError:
        """The error for input at `place` that goes past the ceiling. It says how to raise that."""
        return InputError(
            f"more than {self.value:,} {self.what}",
            place,
            f"If that is meant, raise the limit with the environment variable {self.variable}.",
        )

    def check(self, amount: float, place: Place = NOWHERE) -> None:
        """Raise an InputError if `amount` is above the ceiling."""
        if amount > self.value:
            raise self.exceeded(place)


YAML_BYTES = Limit("CLSIM_MAX_YAML_BYTES", 16 * 2**20, "bytes in a YAML file")
DATA_BYTES = Limit("CLSIM_MAX_DATA_BYTES", 4 * 2**30, "bytes in a trace or table, once unpacked")
GZIP_RATIO = Limit("CLSIM_MAX_GZIP_RATIO", 200, "bytes unpacked from each byte of a gzip file, past 64 MiB")
TABLE_CELLS = Limit("CLSIM_MAX_TABLE_CELLS", 500_000_000, "cells in a table, empty ones included")
RECORDED_GROUPS = Limit("CLSIM_MAX_RECORDED_GROUPS", 20_000_000, "work-groups in a recording")
NESTING = Limit("CLSIM_MAX_NESTING", 64, "levels of nesting")
YAML_VALUES = Limit("CLSIM_MAX_YAML_VALUES", 1_000_000, "values in a YAML file, with its aliases expanded")
EXPRESSION_TERMS = Limit("CLSIM_MAX_EXPRESSION_TERMS", 20_000, "terms in one expression")
LIST_ENTRIES = Limit("CLSIM_MAX_LIST_ENTRIES", 50_000_000, "entries in the lists that expressions build or go through")
COMMANDS = Limit("CLSIM_MAX_COMMANDS", 5_000_000, "commands, events and enqueue calls in one run")
MEASURED_ENTRIES = Limit("CLSIM_MAX_MEASURED_ENTRIES", 500_000, "calls and unlike work-groups in one measured run")
POINTS = Limit("CLSIM_MAX_POINTS", 200_000, "points in one study")
TURNS = Limit("CLSIM_MAX_TURNS", 200_000_000, "turns of `per: work_item` steps, and of conditions on `i`, in one run")
WORK_GROUPS = Limit("CLSIM_MAX_WORK_GROUPS", 2_000_000_000, "work-groups in one run")
