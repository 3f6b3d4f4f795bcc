"""Draw six families of plain programs, and write them to results/hardware/families.

python benchmarks/devices/families.py

They share no code with the suite, so that a habit of its generator cannot flatter the devices.
"""

import random
from pathlib import Path

import yaml

FOLDER = Path(__file__).resolve().parents[2] / "results" / "hardware" / "families"
CASES = 30


def launch(kernel, groups, items, **keys):
    return {"enqueue_kernel": kernel, "global_size": groups * items, "local_size": items, **keys}


def kernel(us, *steps):
    return {"body": [{"compute": f"{us}us"}, *steps]}


def odd_groups(dice):
    """Groups of 65 to 321 work-items."""
    items = dice.choice((dice.randrange(65, 322, 32), dice.randint(65, 321)))
    step = launch("k", dice.randint(1000, 20000), items, count=dice.choice((1, 1, 2, 3)))
    return {"kernels": {"k": kernel(dice.randint(10, 200))}, "host": [step]}


def many_queues(dice):
    """10 to 32 queues, which the host fills in turn or one after another."""
    queues = [f"s{number}" for number in range(dice.randint(10, 32))]
    rounds = dice.randint(1, 8)
    order = queues * rounds if dice.random() < 0.7 else [queue for queue in queues for _ in range(rounds)]
    shape = dice.randint(1, 8), dice.choice((64, 128, 256))
    host = [launch("k", *shape, queue=queue) for queue in order]
    return {"queues": queues, "kernels": {"k": kernel(dice.randint(100, 1000))}, "host": host}


def round_trips(dice, groups=(1, 16, 64, 132, 528), sizes=(32, 64, 128, 256)):
    """A finish or a small blocking read after each launch."""
    read = {"enqueue_transfer": "flag", "direction": "read", "bytes": dice.choice((4, 16, 256)), "blocking": True}
    steps = [launch("k", dice.choice(groups), dice.choice(sizes)), dice.choice(({"finish": None}, read))]
    host = [{"repeat": dice.randint(5, 50), "do": steps}]
    return {"kernels": {"k": kernel(dice.choice((2, 5, 10, 20, 50, 100)))}, "host": host}


def round_trips_on_a_cpu(dice):
    """A finish or a small blocking read after each launch."""
    return round_trips(dice, groups=(1, 2, 2, 4, 8), sizes=(1, 16, 64))


def upload_compute_download(dice):
    """Upload, compute and download, with 64 KiB to 16 MiB."""
    size = 2 ** dice.randint(16, 24)
    steps = [
        {"enqueue_transfer": "up", "direction": "write", "bytes": size, "blocking": dice.random() < 0.25},
        launch("k", dice.choice((64, 132, 528, 1056)), 256),
        {"enqueue_transfer": "down", "direction": "read", "bytes": size, "blocking": dice.random() < 0.6},
    ]
    return {"kernels": {"k": kernel(dice.randint(10, 200))}, "host": [{"repeat": dice.randint(1, 8), "do": steps}]}


def empty_children(dice):
    """250 to 500 children that do nothing."""
    children = dice.randint(250, 500)
    flags = dice.choice(("no_wait", "no_wait", "wait_kernel", "wait_work_group"))
    groups = dice.choice((1, 1, 2, 4, 16, children))
    items = dice.choice((1, 1, 16, 64))
    calls = launch("child", 1, dice.choice((1, 1, 16, 64)), per="work_group", count=children // groups, flags=flags)
    kernels = {"root": kernel(0, calls), "child": kernel(0)}
    if dice.random() < 0.25:
        width = round(children**0.5)
        kernels["root"] = kernel(0, launch("middle", 1, 1, per="kernel", count=width, flags=flags))
        kernels["middle"] = kernel(0, calls | {"count": width - 1})
        groups = 1
    return {"kernels": kernels, "host": [launch("root", groups, items)]}


FAMILIES = {
    "odd-groups": (odd_groups, "nvidia-h200-opencl"),
    "many-queues": (many_queues, "nvidia-h200-opencl"),
    "round-trips": (round_trips, "nvidia-h200-opencl"),
    "upload-compute-download": (upload_compute_download, "nvidia-h200-opencl"),
    "cpu-round-trips": (round_trips_on_a_cpu, "intel-cpu-runtime"),
    "empty-children": (empty_children, "intel-cpu-runtime"),
}


def documents(family):
    draw, device = FAMILIES[family]
    dice = random.Random(family)
    return [{"name": f"{family}-{number:02}", "device": device, **draw(dice)} for number in range(CASES)]


if __name__ == "__main__":
    for family in FAMILIES:
        text = yaml.safe_dump_all(documents(family), sort_keys=False, default_flow_style=None, width=120)
        (FOLDER / f"{family}.yaml").write_text(text, "utf-8")
