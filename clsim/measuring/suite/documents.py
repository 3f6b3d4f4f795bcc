"""Building blocks of the suite's cases. A case is the mapping that a scenario file would hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from clsim.measuring.plan import BYTES_PER_READ, FLOPS_PER_ROUND

Document = dict[str, Any]


class Level(NamedTuple):
    """A kernel of a tree: it computes, enqueues the next level unless it is the last, and computes again."""

    groups: int
    items: int
    us: float
    per: str = "kernel"
    calls: int = 1
    flags: str = "no_wait"
    chain: bool = False
    us_after: int = 0
    local_memory: int = 0


class Launch(NamedTuple):
    """A kernel on a host queue. `amount` is microseconds, or rounds or reads per work-item."""

    groups: int
    items: int
    amount: int
    kind: str = "time"
    queue: int = 0
    after: int | None = None
    local_memory: int = 0


def timed(**microseconds: float) -> Document:
    """Kernels of these names, whose groups each take a fixed time."""
    return {name: {"body": [{"compute": f"{us}us"}]} for name, us in microseconds.items()}


def enqueue(name: str, groups: int, items: int, **options: Any) -> Document:
    return {"enqueue_kernel": name, "global_size": groups * items, "local_size": items, **options}


def transfer(direction: str, size: int, **options: Any) -> Document:
    """Options that are false are left out."""
    given = {key: value for key, value in options.items() if value}
    return {"enqueue_transfer": direction, "direction": direction, "bytes": size, **given}


def repeat(times: int, *steps: Document) -> Document:
    return {"repeat": times, "do": list(steps)}


def queue_names(count: int) -> list[str]:
    return [f"q{number}" for number in range(count)]


def case(name: str, kernels: Document, host: list[Document], queues: Sequence[str] | Document = ()) -> Document:
    return {"name": name, "kernels": kernels, **({"queues": queues} if queues else {}), "host": host}


def _kernel(body: list[Document], local_memory: int) -> Document:
    return ({"local_memory": local_memory} if local_memory else {}) | {"body": body}


def tree(name: str, levels: Sequence[Level]) -> Document:
    """The host launches the first level."""
    kernels = {}
    for depth, level in enumerate(levels):
        body: list[Document] = [{"compute": f"{level.us}us"}]
        if depth + 1 < len(levels):
            child = levels[depth + 1]
            how = {"per": level.per, "count": level.calls, "flags": level.flags, "chain": level.chain}
            body.append(enqueue(f"level{depth + 1}", child.groups, child.items, **how))
            body += [{"compute": f"{level.us_after}us"}] * bool(level.us_after)
        kernels[f"level{depth}"] = _kernel(body, level.local_memory)
    return case(name, kernels, [enqueue("level0", levels[0].groups, levels[0].items)])


def on_queues(name: str, launches: Sequence[Launch]) -> Document:
    """The host enqueues these in order, each as a kernel of its own."""
    kernels = {}
    host = []
    sizes = {"flops": FLOPS_PER_ROUND, "bytes": BYTES_PER_READ}
    for k, launch in enumerate(launches):
        is_time = launch.kind == "time"
        work = f"{launch.amount}us" if is_time else {launch.kind: launch.amount * launch.items * sizes[launch.kind]}
        kernels[f"k{k}"] = _kernel([{"compute": work}], launch.local_memory)
        step = enqueue(f"k{k}", launch.groups, launch.items, queue=f"q{launch.queue}", event=f"e{k}")
        host.append(step | ({} if launch.after is None else {"wait_for": [f"e{launch.after}"]}))
    return case(name, kernels, host, [f"q{number}" for number in sorted({launch.queue for launch in launches})])
