"""Running plans through CUDA dynamic parallelism, which stands in for device-side enqueue on NVIDIA's GPUs."""

from __future__ import annotations

import ctypes
import os
import shutil
import subprocess
from ctypes import c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place
from clsim.measuring.plan import TRANSFERS, Action, Call, Plan, inexpressible
from clsim.measuring.runner import UNWRITTEN, Job, Times, blank_outcomes, from_first_queued
from clsim.measuring.source import generate, read_window
from clsim.model.codes import NO_WAIT, TAIL_LAUNCH, WAIT_KERNEL, WAIT_WORK_GROUP

_PENDING_LAUNCHES = 8192  # four times CUDA's default, as the built-in device was measured
_PRIORITIES = ("low", "medium", "high")
_IN_ORDER = "Use tail_launch, or make all the parent's children one work-item's chain with wait_kernel."


def check_plan(plan: Plan) -> None:
    """Refuse what CUDA's streams would order differently than OpenCL does."""

    def refusal(what: str, place: Place, hint: str = "") -> InputError:
        return inexpressible(f"with CUDA, {what}", place, hint)

    last_child: dict[int, Call] = {}
    last_chained: dict[tuple[int, int], int] = {}
    for id, origin in enumerate(plan.origins):
        call, named = plan.call(id)
        place = origin.place
        if origin.parent < 0:
            if call.action in (Action.CREATE_EVENT, Action.SET_EVENT):
                raise refusal("a user event", place)
            if plan.queues[call.queue].out_of_order or not plan.queues[call.queue].auto_flush:
                raise refusal("a queue that is out of order or holds commands until a flush", place)
            continue
        if call.action != Action.KERNEL:
            raise refusal("a marker or a user event in a kernel", place)
        if call.flags == WAIT_WORK_GROUP:
            raise refusal("wait_work_group", place)
        # Tail launches run one after another, and only once all other children are complete.
        sibling = last_child.get(origin.parent)
        last_child[origin.parent] = call
        before = last_chained.get((origin.parent, origin.group)) if call.chained else None
        if sibling and WAIT_KERNEL in (call.flags, sibling.flags):
            if call.flags != sibling.flags or named != [sibling.id]:
                raise refusal("this child beside one with wait_kernel", place, _IN_ORDER)
        elif call.flags == TAIL_LAUNCH and call.chained and sibling and named == [sibling.id]:
            continue
        elif named != ([] if before is None else [before]):
            hint = "A work-group has one in-order stream, which can stand for one chain."
            raise refusal("a wait list, or a second chain in a work-group,", place, hint)
        if call.chained and call.flags == NO_WAIT:
            last_chained[origin.parent, origin.group] = id


def find_compiler() -> str:
    folders = [os.environ.get(name, "") for name in ("CUDA_HOME", "CUDA_PATH")] + ["/usr/local/cuda"]
    found = shutil.which("nvcc") or shutil.which("nvcc", path=os.pathsep.join(f"{f}/bin" for f in folders if f))
    if not found:
        raise InputError("nvcc was not found", hint="Install CUDA 12 or later, and put nvcc on PATH or set CUDA_HOME.")
    return found


def compile_library(source: str, architecture: str, folder: Path) -> Path:
    code = folder / "measure.cu"
    library = folder / "measure.so"
    code.write_text(source, "utf-8")
    # With 32 registers, a unit holds as many work-items as it can.
    options = ["-O2", "-std=c++17", f"-arch={architecture}", "-rdc=true", "-maxrregcount=32"]
    command = [find_compiler(), *options, "-shared", "-Xcompiler=-fPIC", str(code), "-lcudadevrt", "-o", str(library)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise InputError(f"nvcc failed: {(done.stderr or done.stdout)[-2000:]}", hint="It takes CUDA 12 or later.")
    return library


class CudaRunner:
    """Runs plans through the functions of harness_host.cu."""

    def __init__(self, job: Job) -> None:
        self.source = generate(job.program, job.hardware)
        self.library = ctypes.CDLL(str(compile_library(self.source, job.hardware.limits.version, Path(job.folder))))
        self.loaded: Plan | None = None
        self.queues = b""
        plans = [plan for plans in job.plans.values() for plan in plans]
        elements = read_window(job.program, job.hardware) + job.program.group_reads
        words = max(len(plan.table) for plan in plans)
        calls = max(len(plan.origins) for plan in plans)
        self.call("clsim_prepare", job.hardware.number, _PENDING_LAUNCHES, elements, words, calls)

    def call(self, name: str, *arguments: int | NDArray[Any]) -> None:
        function = getattr(self.library, name)
        function.restype = ctypes.c_char_p
        values = [c_size_t(each) if isinstance(each, int) else c_void_p(each.ctypes.data) for each in arguments]
        if problem := function(*values):
            raise RuntimeError(f"CUDA: {problem.decode(errors='replace')}")

    def run(self, plan: Plan, shift: int) -> Times:
        queues = np.array([(_PRIORITIES.index(each.priority), each.compute_units or 0) for each in plan.queues], "u4")
        if len({each.priority for each in plan.queues}) == 1:
            queues[:, 0] = 0  # This is the priority of a stream that is given none.
        if queues.tobytes() != self.queues:
            self.queues = queues.tobytes()
            self.call("clsim_make_streams", queues, len(queues))
        if plan is not self.loaded or plan.reads:  # A graph keeps the `shift` that it was recorded with.
            self.loaded = plan
            self.call("clsim_load", plan.table, len(plan.table), plan.host_calls, shift)
        outcomes = blank_outcomes(plan)
        called = np.zeros(plan.host_calls + 1, np.int64)
        self.call("clsim_run", outcomes, len(outcomes), called, shift)
        return times_of(plan, outcomes, called)


def times_of(plan: Plan, outcomes: NDArray[np.int64], called: NDArray[np.int64]) -> Times:
    """Turn clock readings into OpenCL's stamps.

    `called` has the moment of each of the host's calls, which stands for QUEUED, and then the moment at which the
    host saw the device idle. CUDA has no COMPLETE, so the latest END in a launch's subtree stands for it.
    """
    start, end, codes = outcomes[:, :3].T
    latest = end.tolist()
    for id in reversed(range(len(latest))):
        if (parent := plan.origins[id].parent) >= 0:
            latest[parent] = max(latest[parent], latest[id])
    stamps = np.full((plan.host_calls, 4), UNWRITTEN, np.int64)
    ends_in_transfer = {}
    for id in range(plan.host_calls):
        call = plan.call(id)[0]
        if call.action == Action.KERNEL:
            stamps[id] = called[id], UNWRITTEN, start[id], end[id]
            ends_in_transfer[call.queue] = False
        elif call.action in TRANSFERS:
            stamps[id, 0] = called[id]
            ends_in_transfer[call.queue] = True
    # No clock is read in a transfer, so a run that ends in one is over when the host sees that it is.
    last = int(called[-1]) if any(ends_in_transfer.values()) else max(latest)
    first, stamps = from_first_queued(stamps)
    failures = {id: f"CUDA error {codes[id]}" for id in np.flatnonzero(codes).tolist()}
    durations = np.where(start == UNWRITTEN, UNWRITTEN, end - start)
    return Times(durations, np.array(latest) - start, failures, last - first, stamps)
