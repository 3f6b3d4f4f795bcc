"""Dates as logs write them."""

import pytest

from clsim.files.dates import DateError, read_dates

S = 10**9
#: 2025-03-14 15:09:26 UTC, which is 20,161 days after 1970-01-01.
MOMENT = (20_161 * 86_400 + 15 * 3600 + 9 * 60 + 26) * S


@pytest.mark.parametrize(
    ("text", "fraction"),
    [
        ("2025-03-14T15:09:26Z", 0),
        ("2025-03-14T15:09:26.123456789Z", 123_456_789),
        ("2025-03-14 15:09:26,5", 500_000_000),
        ("2025-03-14T17:39:26.000010+02:30", 10_000),
        ("2025-03-14 10:09:26-05", 0),
        ("2025-03-14 15:09:26.25 UTC", 250_000_000),
        ("2025-03-14 16:09:26.25 +0100 CET", 250_000_000),
        ("2025/03/14 15:09:26", 0),
        ("[14/Mar/2025:08:09:26 -0700]", 0),
        ("Mar 14, 2025 @ 15:09:26.001", 1_000_000),
        ("Fri, 14 Mar 2025 15:09:26 GMT", 0),
        ("3/14/2025 3:09:26 PM", 0),
        ("14.03.2025 15:09:26", 0),
    ],
)
def test_each_way_of_writing_one_moment(text, fraction):
    assert read_dates([text]) == [MOMENT + fraction]


@pytest.mark.parametrize(
    "cells",
    [
        ["23:59:59.5", "00:00:00.5"],
        ["12/04/2025 23:59:59", "13/04/2025 00:00:00"],
        ["03.04.2025 23:59:59.0", "04.04.2025 00:00"],
        ["04/12/2025 11:59:59 PM", "04/13/2025 12:00:00 AM"],
        ["2025-03-30T01:59:59+01:00", "2025-03-30T03:00:00+02:00"],
        ["Feb 29 23:59:59", "Mar  1 00:00:00"],
    ],
)
def test_one_second_across_midnight_or_a_change_of_the_clocks(cells):
    first, second = read_dates(cells)
    assert second - first == S


@pytest.mark.parametrize("cell", [12, "10us", "blur", "ratio 1:30", "2025-03-14"])
def test_other_cells_are_no_dates(cell):
    assert read_dates([cell]) is None


@pytest.mark.parametrize(
    ("cell", "message"),
    [("n/a", "not a date"), ("2025-02-30 10:00:00", "not a date"), ("2025-03-14 10:00:00Z", "time zone")],
)
def test_a_bad_cell_is_named_by_its_row(cell, message):
    with pytest.raises(DateError, match=message) as error:
        read_dates(["2025-03-14 10:00:00", cell])
    assert error.value.row == 1


@pytest.mark.parametrize("cells", [["03/04/2025 10:00:00"], ["03/04/2025 23:59:59", "04/04/2025 00:00:00"]])
def test_a_column_that_could_have_the_day_or_the_month_first_is_refused(cells):
    with pytest.raises(DateError, match="ambiguous"):
        read_dates(cells)
