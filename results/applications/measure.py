"""Record one configuration of a program, and time it and the others with the recorder off."""

import contextlib
import csv
import datetime
import functools
import multiprocessing
import signal
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from run import SIZES, Program, keep_median, prepare

from clsim.files.output import write_csv
from clsim.hardware.runtime import pick_device

DATA = Path(__file__).with_name("data")
LARGER = {"mandelbrot": (2048, 4096), "quicksort": (2**21, 2**22), "bfs": (768, 1024)}
RECORDERS = {"off": {"enabled": False}, "on": {}, "no_clock": {"clock": False}}
ROUNDS = 21


class Case(NamedTuple):
    program: str
    size: int
    cores: int = 2
    flags: str = "no_wait"
    recorder: str = "off"


def cases(program):
    recorded, (larger, largest) = Case(program, SIZES[program]), LARGER[program]
    return [
        recorded._replace(recorder="no_clock"),
        recorded._replace(recorder="on"),
        recorded,
        recorded._replace(cores=1),
        recorded._replace(flags="wait_kernel"),
        recorded._replace(flags="wait_work_group"),
        recorded._replace(size=larger),
        recorded._replace(size=largest),
        recorded._replace(size=larger, cores=1, flags="wait_kernel"),
    ]


def recording_path(case):
    return DATA / f"{case.program}{'' if case.recorder == 'on' else '-no-clock'}.rec.gz"


def measure(program):
    """A shared machine's speed drifts, so the cases take turns: each round runs every one of them."""
    times = {case: [] for case in cases(program)}
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        spawn = multiprocessing.get_context("spawn")
        workers = {
            cores: stack.enter_context(ProcessPoolExecutor(1, spawn, _start_worker, (program, cores)))
            for cores in {case.cores for case in times}
        }
        for turn in range(ROUNDS):
            for case, own in times.items():
                own.append(workers[case.cores].submit(_run, case, folder / f"{case.recorder}{turn}.gz").result())
        device = workers[1].submit(_describe_device).result()
        for case, own in times.items():
            if case.recorder != "off":
                keep_median(own, [folder / f"{case.recorder}{k}.gz" for k in range(ROUNDS)], recording_path(case))
    about = device, datetime.date.today().isoformat()
    rows = [(*case, turn, time, *about) for case, own in times.items() for turn, time in enumerate(own)]
    write_csv(DATA / f"{program}.csv", [*Case._fields, "run", "complete_minus_start_ns", "device", "date"], rows)


def read(program):
    """The stored times of each case, and where and when they were taken."""
    times = {}
    with open(DATA / f"{program}.csv", newline="") as file:
        for row in csv.DictReader(file):
            case = Case(program, int(row["size"]), int(row["cores"]), row["flags"], row["recorder"])
            times.setdefault(case, []).append(int(row["complete_minus_start_ns"]))
    return times, f"{row['device']}, {row['date']}"


def _start_worker(program, cores):
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops its workers
    prepare(program, cores)


@functools.cache
def _program(case):
    return Program(case.program, case.size, case.flags, groups=2**16, **RECORDERS[case.recorder])


def _run(case, path):
    program = _program(case)
    program.run()  # the case before has had the caches
    time = program.run()
    if case.recorder != "off":
        program.recorder.save(path)
    return time


def _describe_device():
    device = pick_device(device_enqueue=True)
    return f"{device} {device.driver.partition('_')[0]}"
