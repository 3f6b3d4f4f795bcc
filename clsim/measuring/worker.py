"""The child process that touches the device, so that a hang or a crash of a driver cannot take clsim along.

It reads a pickled `Job` from stdin. On stdout it writes the source once that is built, then a `Report` for each
scenario; or else an exception.
"""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from clsim.errors import InputError
from clsim.measuring.plan import TRANSFERS, WORD, Action, Plan
from clsim.measuring.runner import UNWRITTEN, Failure, Job, Report, Runner, Stamped, Times
from clsim.readers import stamps
from clsim.readers.measurements import Row, Whole

WARM_UPS = 3


def reports(job: Job, runner: Runner) -> Iterator[Report]:
    shift = 0
    for name, plans in job.plans.items():
        report = Report([], {}, [], [])
        for run in range(-WARM_UPS, job.runs):
            plan = plans[max(run, 0) % len(plans)]
            times, shift = runner.run(plan, shift), (shift + plan.reads) % WORD
            # Leaving out only the runs that fail would keep the lucky ones.
            if failures := _failures(name, plan, times):
                report = Report([], {}, failures, [])
                break
            if run >= 0:
                _add_run(report, name, run, plan, times, job.hardware.has_device_enqueue)
                report.commands.extend(_stamped(name, run, plan, times))
        yield report
        gc.collect()


def _failures(name: str, plan: Plan, times: Times) -> list[Failure]:
    causes = {id: f"the call failed with {code}" for id, code in times.failures.items()}
    if not causes:
        doubtful = (times.end < 0) | (times.end > times.complete) | (times.complete >= stamps.LONGEST)
        for id in np.flatnonzero(doubtful & (plan.kernels >= 0)).tolist():
            fault = stamps.pair_fault(int(times.end[id]) % 2**64, int(times.complete[id]) % 2**64)
            causes[id] = f"its profiling values are unusable ({fault})"
    counts = Counter((plan.origins[id].kernel, str(plan.origins[id].place), cause) for id, cause in causes.items())
    return [Failure(name, cause, kernel, place, count) for (kernel, place, cause), count in counts.items()]


def _add_run(report: Report, name: str, run: int, plan: Plan, times: Times, has_complete: bool) -> None:
    launched = plan.kernels >= 0
    counts, ends, completes = (
        np.bincount(plan.kernels[launched], None if values is None else values[launched]).tolist()
        for values in (None, times.end, times.complete)
    )
    for kernel, count, end, complete in zip(plan.kernel_names, counts, ends, completes, strict=True):
        report.rows.append(Row(name, run, kernel, count, end / count, complete / count if has_complete else None))
    if has_complete and plan.root is not None:
        report.whole[name, run] = Whole(int(times.complete[plan.root]), plan.kernel_names[0])
    elif times.span is not None:
        report.whole[name, run] = Whole(times.span)


def _stamped(name: str, run: int, plan: Plan, times: Times) -> Iterator[Stamped]:
    for id, row in enumerate([] if times.stamps is None else times.stamps.tolist()):
        call, _ = plan.call(id)
        origin = plan.origins[id]
        known: list[Any] = [None if stamp == UNWRITTEN else stamp for stamp in row]
        queue = plan.queues[call.queue].name
        if call.action == Action.KERNEL:
            yield Stamped(name, run, origin.kernel, "kernel", queue, "", None, *known)
        elif call.action in TRANSFERS:
            direction = Action(call.action).name.lower()
            yield Stamped(name, run, origin.transfer, "transfer", queue, direction, call.amount, *known)


def _runner(job: Job) -> Runner:
    if job.hardware.backend == "cuda":
        from clsim.measuring.cuda_runner import CudaRunner

        return CudaRunner(job)
    from clsim.measuring.opencl_runner import OpenCLRunner

    return OpenCLRunner(job)


def _end_with_parent() -> None:
    os.read(0, 1)  # returns once the parent's end of the pipe closes, however the parent went
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def main() -> None:
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()  # a collection between two enqueue calls would be measured
    gc.freeze()

    def send(message: object) -> None:
        pickle.dump(message, channel)
        channel.flush()

    try:
        runner = _runner(job)
        send(runner.source)
        for report in reports(job, runner):
            send(report)
    except InputError as error:
        send(error)
    except Exception as error:  # whatever a runtime raises; its own class may not pickle
        send(RuntimeError(str(error) or repr(error)))


if __name__ == "__main__":
    main()
