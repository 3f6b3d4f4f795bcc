"""What sweep, capacity and sensitivity have in common: their options, and the way from question to outputs."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from clsim.cli import options, outputs
from clsim.cli.programs import source_of
from clsim.files.cache import cache_folder
from clsim.files.output import check_outputs, write_csv
from clsim.files.text import StrPath
from clsim.report.blocks import Report
from clsim.report.picture import check_picture_name
from clsim.report.progress import progress_line
from clsim.report.terminal import say
from clsim.studies.running.point_runner import Execution
from clsim.studies.what_if.answers import Answer
from clsim.studies.what_if.ask import study_of
from clsim.studies.what_if.study import Study

Found = TypeVar("Found", bound=Answer[Any])


def add_arguments(parser: argparse.ArgumentParser, rows: str, random_runs: int | None = None) -> None:
    """Declare the options that all studies have. `rows` says what a row of the study's CSV stands for."""
    options.add_scenario_options(parser, "a scenario or study file", None, random_runs)
    parser.set_defaults(seed=None)  # a study file may give it
    output = outputs.add_options(parser, plot=True)
    output.add_argument("-o", "--output", metavar="OUT.csv", help=f"write a row for each {rows}")
    means = parser.add_argument_group("where it runs")
    workers = means.add_mutually_exclusive_group()
    options.add_jobs_option(workers)
    workers.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    means.add_argument(
        "--store", metavar="FOLDER", help="where points are saved until the study is done (default: ~/.cache/clsim)"
    )


def conduct(
    kind: str,
    run: Callable[[Study, Execution], Found],
    describe: Callable[[Found], Report],
    arguments: argparse.Namespace,
    **asked: Any,
) -> Found:
    """Carry a study out and hand its answer over. Its saved points are kept until every output has been made."""
    asked |= {"seed": arguments.seed, "runs": arguments.runs, "set": options.settings(arguments)}
    check_outputs([arguments.output, arguments.plot, arguments.html])
    check_picture_name(arguments.plot)
    with source_of(arguments.file, arguments) as source:
        make = Study if kind == "sensitivity" else study_of  # An improvement is made to the work as it was counted.
        study = make(kind, source, name=arguments.scenario, device=arguments.device, **asked)
    check_outputs([arguments.output, arguments.plot, arguments.html], study.files)
    store = arguments.store or cache_folder()
    with contextlib.ExitStack() as until_delivered:
        with progress_line(study.scenario.name) as progress:
            answer = run(study, Execution(arguments.jobs, arguments.scheduler, store, progress, until_delivered))
        if answer.resumed:
            say(f"Resumed: {answer.resumed:,} points had been saved by an earlier call.", stderr=True)
        with outputs.Delivery(arguments, arguments.output, arguments.html) as delivery:
            delivery.write(arguments.output, lambda path: _write_rows(path, answer.rows))
            delivery.answer(answer.summary, describe(answer))
    return answer


def _cells(name: str, value: Any) -> Iterable[tuple[str, Any]]:
    """A range takes two columns."""
    if name != "makespan_range_ns":
        return [(name, value)]
    return zip((f"{name}.low", f"{name}.high"), value or (None, None), strict=True)


def _write_rows(path: StrPath, rows: list[dict[str, Any]]) -> None:
    rows = [dict(cell for name, value in row.items() for cell in _cells(name, value)) for row in rows]
    cells = ([str(cell).lower() if isinstance(cell, bool) else cell for cell in row.values()] for row in rows)
    write_csv(path, list(rows[0]) if rows else ["value"], cells)
