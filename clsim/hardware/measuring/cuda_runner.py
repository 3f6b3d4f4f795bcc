"""Running plans through CUDA dynamic parallelism, which stands in for device-side enqueue on NVIDIA's GPUs."""

from __future__ import annotations

import ctypes
import os
import shutil
import subprocess
from ctypes import c_size_t, c_uint, c_void_p
from pathlib import Path

import numpy as np

from clsim.errors import InputError, Place
from clsim.hardware.measuring.plan import Action, Call, Plan, inexpressible
from clsim.hardware.measuring.runner import UNWRITTEN, Job, Times, blank_outcomes
from clsim.hardware.measuring.source import generate, read_window
from clsim.model.codes import NO_WAIT, WAIT_KERNEL, WAIT_WORK_GROUP

_PENDING_LAUNCHES = 8192  # four times CUDA's default, as the built-in device was measured
_ON_HOST = (Action.KERNEL, Action.MARKER, Action.BARRIER, Action.FLUSH, Action.FINISH, Action.WAIT_FOR_EVENTS)
_IN_ORDER = "It must be its parent's only child, or all the children must be one work-item's chain with wait_kernel."


def check_plan(plan: Plan) -> None:
    """Refuse what CUDA's streams would order differently than OpenCL does."""

    def refusal(what: str, place: Place, hint: str = "") -> InputError:
        return inexpressible(f"with CUDA, {what}", place, hint)

    last_child: dict[int, Call] = {}
    last_chained: dict[tuple[int, int], int] = {}
    for id, (_, _, place, parent, group, _) in enumerate(plan.origins):
        call, named = plan.call(id)
        if parent < 0:
            if call.action not in (*_ON_HOST, Action.PAUSE):
                raise refusal("a transfer or a user event", place)
            if plan.queues[call.queue].out_of_order or not plan.queues[call.queue].auto_flush:
                raise refusal("a queue that is out of order or holds commands until a flush", place)
            continue
        if call.action != Action.KERNEL:
            raise refusal("a marker or a user event in a kernel", place)
        if call.flags == WAIT_WORK_GROUP:
            raise refusal("wait_work_group", place)
        # Tail launches run one after another, and only once all other children are complete.
        sibling, last_child[parent] = last_child.get(parent), call
        before = last_chained.get((parent, group)) if call.chained else None
        if sibling and WAIT_KERNEL in (call.flags, sibling.flags):
            if call.flags != sibling.flags or named != [sibling.id]:
                raise refusal("this child beside one with wait_kernel", place, _IN_ORDER)
        elif named != ([] if before is None else [before]):
            hint = "A work-group has one in-order stream, which can stand for one chain."
            raise refusal("a wait list, or a second chain in a work-group,", place, hint)
        if call.chained and call.flags == NO_WAIT:
            last_chained[parent, group] = id


def find_compiler() -> str:
    folders = [os.environ.get(name, "") for name in ("CUDA_HOME", "CUDA_PATH")] + ["/usr/local/cuda"]
    found = shutil.which("nvcc") or shutil.which("nvcc", path=os.pathsep.join(f"{f}/bin" for f in folders if f))
    if not found:
        raise InputError("nvcc was not found", hint="Install CUDA 12 or later, and put nvcc on PATH or set CUDA_HOME.")
    return found


def compile_library(source: str, architecture: str, folder: Path) -> Path:
    code, library = folder / "measure.cu", folder / "measure.so"
    code.write_text(source, "utf-8")
    # With 32 registers, a unit holds as many work-items as it can.
    options = ["-O2", "-std=c++17", f"-arch={architecture}", "-rdc=true", "-maxrregcount=32"]
    command = [find_compiler(), *options, "-shared", "-Xcompiler=-fPIC", str(code), "-lcudadevrt", "-o", str(library)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise InputError(f"nvcc failed: {(done.stderr or done.stdout)[-2000:]}", hint="It takes CUDA 12 or later.")
    return library


class CudaRunner:
    def __init__(self, job: Job) -> None:
        self.source = generate(job.program, job.hardware)
        self.library = ctypes.CDLL(str(compile_library(self.source, job.hardware.limits.version, Path(job.folder))))
        self.library.clsim_prepare.restype = self.library.clsim_run.restype = ctypes.c_char_p
        plans = [plan for plans in job.plans.values() for plan in plans]
        elements = read_window(job.program, job.hardware) + job.program.group_reads
        words, calls = max(len(plan.table) for plan in plans), max(len(plan.origins) for plan in plans)
        sizes = map(c_size_t, (_PENDING_LAUNCHES, elements, words, calls))
        _check(self.library.clsim_prepare(job.hardware.number, *sizes))

    def run(self, plan: Plan, shift: int) -> Times:
        outcomes = blank_outcomes(plan)
        _check(
            self.library.clsim_run(
                *(c_void_p(plan.table.ctypes.data), c_size_t(len(plan.table)), c_void_p(outcomes.ctypes.data)),
                *(c_size_t(len(outcomes)), c_size_t(plan.host_calls), c_size_t(len(plan.queues)), c_uint(shift)),
            )
        )
        return times_of(plan, outcomes)


def times_of(plan: Plan, outcomes: np.ndarray) -> Times:
    """CUDA has no COMPLETE, so the latest END in a launch's subtree stands for it."""
    start, end, codes = outcomes[:, 0], outcomes[:, 1], outcomes[:, 2]
    latest = end.tolist()
    for id in reversed(range(len(latest))):
        if (parent := plan.origins[id].parent) >= 0:
            latest[parent] = max(latest[parent], latest[id])
    failures = {id: f"CUDA error {codes[id]}" for id in np.flatnonzero(codes).tolist()}
    return Times(np.where(start == UNWRITTEN, UNWRITTEN, end - start), np.array(latest) - start, failures, None)


def _check(problem: bytes | None) -> None:
    if problem:
        raise RuntimeError(f"CUDA: {problem.decode(errors='replace')}")
