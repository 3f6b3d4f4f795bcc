"""What the readers of text logs share: finding their lines among whatever else was printed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from clsim.files.tables import lines
from clsim.readers.collector import Collector

UNREADABLE = "cut short or garbled"
STAMP = r"(\d{1,20})"


def records(text: str, mark: str, pattern: str, collector: Collector) -> Iterator[re.Match[str]]:
    """The pattern's match in each line that matches `mark`. Such a line without a match is counted."""
    is_marked = re.compile(mark).search
    search = re.compile(pattern, re.ASCII).search
    for line in lines(text):
        if is_marked(line):
            if match := search(line):
                yield match
            else:
                collector.set_aside[UNREADABLE] += 1
