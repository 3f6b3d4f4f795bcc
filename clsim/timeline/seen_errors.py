"""How far predictions have been from hardware. Each benchmark of accuracy writes one file of `errors/`."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

_FOLDER = Path(__file__).with_name("errors")


class SeenError(NamedTuple):
    """The errors of one kind of prediction on one architecture."""

    #: What was predicted from what, such as `counts: programs`, `times: fewer units` or `host calls`.
    question: str
    architecture: str
    chips: list[str]
    #: What they were seen on, in words: `54 real programs on an H100 and an H200`.
    of: str
    #: How many unlike programs or kernels that is. Their configurations and repeats do not count.
    programs: int
    #: Of |predicted - measured| / measured.
    median: float
    p90: float
    #: The 5th and 95th percentiles of measured / predicted.
    low: float
    high: float

    @staticmethod
    def from_times(
        question: str,
        architecture: str,
        chips: Iterable[str],
        of: str,
        programs: int,
        predicted: Sequence[float],
        measured: Sequence[float],
    ) -> SeenError:
        """From pairs of times that no number of the device was fitted to."""
        ratios = np.divide(measured, predicted)
        figures = [*np.quantile(abs(1 / ratios - 1), [0.5, 0.9]), *np.quantile(ratios, [0.05, 0.95])]
        return SeenError(question, architecture, sorted(chips), of, programs, *np.round(figures, 3).tolist())


def write_errors(benchmark: str, errors: Iterable[SeenError]) -> None:
    """Replace what this benchmark wrote before."""
    lines = ",\n".join(json.dumps(error._asdict()) for error in errors)
    (_FOLDER / f"{benchmark}.json").write_text(f"[\n{lines}\n]\n", "utf-8")


def seen_error(question: str, architecture: str, chip: str) -> SeenError | None:
    """What was seen on this chip, or else on its architecture. Of several, that of the most programs."""
    found = [error for error in _all() if (error.question, error.architecture) == (question, architecture)]
    return max(found, key=lambda error: (chip in error.chips, error.programs), default=None)


@functools.cache
def _all() -> list[SeenError]:
    return [SeenError(**entry) for file in sorted(_FOLDER.glob("*.json")) for entry in json.loads(file.read_bytes())]
