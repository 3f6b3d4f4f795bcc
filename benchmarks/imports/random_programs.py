"""Random programs, the changes that are tried on them, and what a profiler could see of a simulated run."""

from __future__ import annotations

import math
import random
from typing import Any, NamedTuple

import clsim

Step = dict[str, Any]


class Program(NamedTuple):
    """`steps` are unrolled, and their times are numbers of nanoseconds."""

    size: dict[str, Any]  # the device's compute units, and what each holds
    device: dict[str, Any]  # its other keys
    latency: dict[str, int]
    kernels: dict[str, dict[str, Any]]
    queues: list[str]
    steps: list[Step]


class Change(NamedTuple):
    kind: str  # "one kernel", "all kernels", "compute units", "host" or "transfers"
    factor: float
    kernel: str


class Seen(NamedTuple):
    """One call of the host, with its command if it enqueued one."""

    step: Step
    since: int
    until: int
    queued: int = 0
    start: int = 0
    end: int = 0


def _between(draw: random.Random, low: float, high: float) -> int:
    """Each decade is as likely as another."""
    return round(math.exp(draw.uniform(math.log(low), math.log(high))))


def random_program(seed: int) -> Program:
    """A loop over 1 to 4 queues, with kernels, transfers, wait lists, host work and every way of waiting."""
    draw = random.Random(seed)
    units = draw.choice([4, 8, 16, 32, 64])
    holds = {"work_groups": draw.choice([8, 16, 32]), "work_items": draw.choice([1024, 2048])}
    device: dict[str, Any] = {"stamps": {"host_start": draw.choice(["first_group"] * 3 + ["ready"])}}
    if draw.random() < 0.25:
        device["host_queue"] = {"depth": draw.choice([4, 8, 16])}
    ranges = {"enqueue": (2, 15), "wake": (1, 10), "arrival": (2, 10), "order": (0.5, 2), "dependency": (1, 4)}
    latency = {f"host_{key}": _between(draw, low * 1000, high * 1000) for key, (low, high) in ranges.items()}
    latency["host_launch"] = _between(draw, 200, 3000)
    # The work-groups of one kernel in four differ from each other.
    spreads = {f"k{n}": draw.choice([0, 0, 0, 0.3]) for n in range(draw.randint(2, 6))}
    kernels = {
        name: {"body": [{"compute": f"time * lognormal(1, {spread})" if spread else "time"}]}
        for name, spread in spreads.items()
    }
    queues = [f"q{n}" for n in range(draw.randint(1, 4))]

    body = [
        _random_command(draw, list(kernels), queues, units * holds["work_items"], n) for n in range(draw.randint(2, 8))
    ]
    steps: list[Step] = []
    for lap in range(draw.randint(4, 12)):
        for number, command in enumerate(body):
            steps += _unrolled(command, draw, lap * len(body) + number, len(body))
    size = {"compute_units": units, "per_compute_unit": holds}
    return Program(size, device, latency, kernels, queues, [*steps, {"finish": None}])


def _random_command(draw: random.Random, kernels: list[str], queues: list[str], items: int, number: int) -> Step:
    command: Step = {"queue": draw.choice(queues), "time": _between(draw, 10_000, 300_000)}
    if number and draw.random() < 0.25:
        direction = draw.choice(["write", "read"])
        command |= {"enqueue_transfer": direction, "direction": direction, "blocking": draw.random() < 0.3}
    else:
        local_size = draw.choice([64, 128, 256, 512])
        groups = max(_between(draw, items / 50, items * 5) // local_size, 1)
        command |= {
            "enqueue_kernel": draw.choice(kernels),
            "global_size": groups * local_size,
            "local_size": local_size,
        }
    return command | {
        "needs": draw.randint(1, 3) if draw.random() < 0.35 else 0,  # the command so many before it
        "work": _between(draw, 5_000, 500_000) if draw.random() < 0.4 else 0,
        "then": draw.choices(["", "all", "queue", "event", "last lap"], [16, 1, 1, 1, 1])[0],
    }


def _unrolled(command: Step, draw: random.Random, number: int, lap: int) -> list[Step]:
    """The steps around one command of the loop. Its times vary by about 10% from lap to lap."""
    step = {key: value for key, value in command.items() if key not in ("needs", "work", "then")}
    step |= {"time": round(command["time"] * draw.lognormvariate(0, 0.1)), "event": f"e{number}"}
    if 0 < command["needs"] <= number:
        step["wait_for"] = f"e{number - command['needs']}"
    work = [{"wait": round(command["work"] * draw.lognormvariate(0, 0.1))}] if command["work"] else []
    waits: dict[str, list[Step]] = {
        "all": [{"finish": None}],
        "queue": [{"finish": command["queue"]}],
        "event": [{"wait_for_events": f"e{number}"}],
        "last lap": [{"wait_for_events": f"e{number - lap}"}] * (number >= lap),
    }
    return [*work, step, *waits.get(command["then"], [])]


def random_change(program: Program, seed: int) -> Change:
    draw = random.Random(f"change {seed}")
    kinds = ["one kernel", "all kernels", "compute units", "host"]
    kinds += ["transfers"] * any("enqueue_transfer" in step for step in program.steps)
    kernel = draw.choice([step["enqueue_kernel"] for step in program.steps if "enqueue_kernel" in step])
    return Change(draw.choice(kinds), draw.choice([0.25, 0.5, 2, 4]), kernel)


def settings(program: Program, change: Change) -> dict[str, Any]:
    """The change, as a user makes it to an imported scenario."""
    if change.kind == "compute units":
        return {"device.compute_units": round(program.size["compute_units"] * change.factor)}
    keys = {
        "one kernel": f"kernels.{change.kernel}.scale",
        "all kernels": "device.compute_scale",
        "host": "params.host_scale",
        "transfers": "params.transfer_scale",
    }
    return {keys[change.kind]: change.factor}


def simulate(program: Program, change: Change | None = None) -> clsim.Result:
    """The program itself. A faster host makes its calls faster too, and wakes sooner."""
    host, transfers = (change.factor if change and change.kind == kind else 1 for kind in ("host", "transfers"))
    steps = []
    for step in map(dict, program.steps):
        if "wait" in step:
            step["wait"] = f"{round(step['wait'] * host)}ns"
        elif "enqueue_kernel" in step:
            step["args"] = {"time": f"{step.pop('time')}ns"}
        elif "enqueue_transfer" in step:
            step["time"] = f"{round(step['time'] * transfers)}ns"
        steps.append(step)
    latency = {
        key: f"{round(ns * (host if key in ('host_enqueue', 'host_wake') else 1))}ns"
        for key, ns in program.latency.items()
    }
    scenario = {
        "device": program.size | program.device | {"latency": latency},
        "kernels": {name: kernel | {"args": {"time": "0ns"}} for name, kernel in program.kernels.items()},
        "queues": program.queues,
        "host": steps,
    }
    is_setting = change and change.kind not in ("host", "transfers")
    return clsim.simulate(scenario, set=settings(program, change) if change and is_setting else {})


def observe(program: Program) -> list[Seen]:
    """Each call of a run of the program, with the stamps that its device reports."""
    commands = simulate(program).commands
    stamps = zip(*(commands[f"{stamp}_ns"].tolist() for stamp in ("queued", "start", "end")), strict=True)
    seen: list[Seen] = []
    now = 0

    def after_waiting(ends: list[int]) -> int:
        return max(ends) + program.latency["host_wake"] if max(ends, default=0) > now else now

    for step in program.steps:
        since = now
        if "wait" in step:
            now += step["wait"]
        elif "event" in step:
            queued, start, end = next(stamps)
            now = queued + program.latency["host_enqueue"]
            now = after_waiting([end] * step.get("blocking", False))
            seen.append(Seen(step, since, now, queued, start, end))
        else:
            now = after_waiting([call.end for call in seen if _is_awaited(call.step, step)])
            seen.append(Seen(step, since, now))
    return seen


def _is_awaited(command: Step, wait: Step) -> bool:
    if "finish" in wait:
        return "event" in command and wait["finish"] in (None, command["queue"])
    return command.get("event") == wait["wait_for_events"]
