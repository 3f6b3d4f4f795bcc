"""Random programs and devices for property tests, in a plain form that `as_scenario` turns into a scenario."""

import functools

import numpy as np
from hypothesis import strategies as st

import clsim
from clsim.engine.costs.work_model import CONTENTION, DRAM, ISSUE, LATENCY, RESOURCES

# Few and small values, so that things often happen at the same instant.
TIMES = st.sampled_from([0, 0, 1, 2, 3, 5, 10, 20])
LATENCIES = (
    "enqueue", "launch", "dependency", "setup", "start", "work_group", "work_group_release", "end", "completion"
)  # fmt: skip
POLICIES = ("first_come", "newest_first", "work_stealing", "rounds")
COMPUTE = st.fixed_dictionaries({"times": st.lists(TIMES | st.integers(1, 40), min_size=1, max_size=5)})
AMOUNTS = st.lists(st.sampled_from([0, 4, 7, 30, 64]), min_size=1, max_size=3)
SHARED = st.fixed_dictionaries({"flops": AMOUNTS, "bytes": AMOUNTS})
# Odd numbers, so that no work ends within rounding of a whole nanosecond.
BUSY = st.sampled_from([0, 3.13, 17.71, 60.07])
WORK = st.fixed_dictionaries(
    {"alone": st.sampled_from([7.19, 83.03]), "issue": BUSY, "dram": BUSY, "atomics": st.sampled_from([0, 0, 20.11])}
    | {"scale": st.sampled_from([[1], [1], [1], [1, 2.3, 0.4]])}
)
FAIL = st.fixed_dictionaries({"fails_in": st.integers(0, 2)})


@st.composite
def devices(draw):
    return {
        "compute_units": draw(st.integers(1, 4)),
        "per_compute_unit": {
            "work_groups": draw(st.integers(1, 4)),
            "work_items": draw(st.sampled_from([4, 6, 9, 100])),
            "local_memory": draw(st.sampled_from([3, 5, 100])),
        },
        "device_queue": draw(st.just({}) | st.fixed_dictionaries({"size": st.integers(0, 12)})),
        "latency": {name: draw(TIMES) for name in LATENCIES},
        "enqueue_calls": {"serial": draw(st.booleans())},
        "dispatch": {
            "policy": draw(st.sampled_from(POLICIES)),
            "running_kernels": draw(st.sampled_from([1000, 1, 2])),
            "launch_interval": draw(st.sampled_from([0, 0, 3])),
            "group_interval": draw(st.sampled_from([0, 0, 1, 4])),
            "steal": draw(TIMES),
            "round_time": draw(TIMES),
            "round_size": draw(st.sampled_from([1000, 1, 3])),
        },
        # Per nanosecond.
        "rates": {
            "flops_per_compute_unit": draw(st.sampled_from([2, 5])),
            "flops_per_work_item": draw(st.sampled_from([1, 8])),
            "bytes_per_device": draw(st.sampled_from([3, 16])),
            "bytes_per_work_item": draw(st.sampled_from([1, 16])),
        },
    }


@st.composite
def launches(draw, kernel, most_items):
    if draw(st.booleans()):
        return {
            "kernel": kernel,
            "global_size": [draw(st.integers(1, most_items))],
            "local_size": [draw(st.integers(1, 4))],
        }
    side = st.integers(1, round(most_items**0.5))
    return {"kernel": kernel, "global_size": [draw(side), draw(side)], "local_size": [2, draw(st.integers(1, 2))]}


@st.composite
def enqueues(draw, kernel, most_items, callers):
    return draw(launches(kernel, most_items)) | {
        "per": draw(st.sampled_from(callers)),
        "count": draw(st.integers(1, 2)),
        "flags": draw(st.sampled_from(["no_wait", "wait_kernel", "wait_work_group"])),
        "chain": draw(st.booleans()),
        "after_earlier": draw(st.booleans()),
    }


@st.composite
def programs(draw, failures=True):
    """`top` enqueues `middle`, which enqueues `leaf`. `wide` has many groups, of which only the first enqueues."""
    callers = ["kernel", "work_group", "work_item"]
    steps = {
        "top": COMPUTE | enqueues("middle", 4, callers) | enqueues("wide", 90, ["kernel"]),
        "middle": COMPUTE | enqueues("leaf", 6, callers[:2]),
        "wide": COMPUTE | COMPUTE | enqueues("leaf", 30, ["kernel"]),
        "leaf": COMPUTE,
    }
    extras = draw(st.sampled_from([st.nothing(), st.nothing(), SHARED] + [FAIL, SHARED | FAIL] * failures))
    steps = {name: step | extras for name, step in steps.items()}
    kernels = {
        name: {"local_memory": draw(st.integers(0, 3)), "body": draw(st.lists(step, min_size=1, max_size=3))}
        for name, step in steps.items()
    }
    calls = draw(st.lists(launches("top", 5) | launches("wide", 200) | launches("leaf", 200), min_size=1, max_size=4))
    host = [call | {"queue": draw(st.sampled_from("ab")), "wait": draw(TIMES | st.integers(0, 300))} for call in calls]
    priorities = {"a": "medium", "b": draw(st.sampled_from(["medium", "medium", "high", "low"]))}
    return {"device": draw(devices()), "kernels": kernels, "host": host, "priorities": priorities}


@st.composite
def repeated_launches(draw):
    """A few launches, mostly of counted work, each made several times: alone, and while others come."""
    plain = st.lists(COMPUTE | SHARED, min_size=1, max_size=1)
    first_calls = st.tuples(enqueues("k2", 30, ["kernel"]), WORK).map(list)
    bodies = [st.lists(WORK, min_size=1, max_size=1), first_calls | st.lists(WORK | COMPUTE, min_size=1, max_size=2)]
    bodies.append(plain | bodies[0])
    kernels = {f"k{k}": {"local_memory": draw(st.integers(0, 3)), "body": draw(body)} for k, body in enumerate(bodies)}
    choices = [draw(launches(name, most)) for name, most in (("k0", 150), ("k1", 60), ("k2", 40))]
    host = [call | {"queue": "a", "wait": 10**6} for call in choices]
    for _ in range(2):
        host.append(draw(st.sampled_from(choices)) | {"queue": "a", "wait": 10**6})
        for queue in draw(st.sampled_from(["b", "ab", "bb", "a"])):
            host.append(draw(st.sampled_from(choices)) | {"queue": queue, "wait": draw(TIMES | st.integers(0, 900))})
    work = {"turnaround": 41.37, "group_interval": draw(st.sampled_from([1.1, 9.7])), "mixed_efficiency": 0.8}
    priorities = {"a": "medium", "b": draw(st.sampled_from(["medium", "high", "high", "low"]))}
    device = draw(devices())
    if device["dispatch"]["policy"] == "work_stealing" and draw(st.booleans()):
        device["per_compute_unit"]["work_groups"] = 1  # as on a CPU
    return {"device": device | {"work": work}, "kernels": kernels, "host": host, "priorities": priorities}


def price_at_face_value(model, given, *_):
    """In place of `WorkModel.demands`: the counts of a `WORK` step are nanoseconds."""
    rows = {"chain": LATENCY, "float": RESOURCES.index(ISSUE), "read_bytes": RESOURCES.index(DRAM)}
    demands = np.zeros((LATENCY + 1, 1))
    for key, row in (rows | {"atomic_passes": RESOURCES.index(CONTENTION)}).items():
        demands[row] = given[key]
    return demands, []


def _with_work_keys(device):
    """The device with all the keys that counted work needs. Those that it does not state have no effect here."""
    device = dict(device)
    if work := device.pop("work", None):
        keys = {name: _h200().get(name) for name in clsim.load_device("ideal").missing_work_keys}
        keys |= {"pipelines.clock": 1e9, "pipelines.work_groups": 1 / work["group_interval"], "stalls.overlap": 2}
        keys |= {"stalls.work_group": work["turnaround"], "memory.mixed_efficiency": work["mixed_efficiency"]}
        for name, value in keys.items():
            section, key = name.split(".")
            device[section] = {key: f"{value}ns" if key.endswith("latency") else value} | device.get(section, {})
    return device


@functools.cache
def _h200():
    return clsim.load_device("nvidia-h200-opencl")


def as_scenario(program):
    device = _with_work_keys(program["device"])
    in_ns = {
        name: f"{device['dispatch'][name]}ns" for name in ("launch_interval", "group_interval", "steal", "round_time")
    }
    return {
        "device": device
        | {
            "latency": {name: f"{time}ns" for name, time in device["latency"].items()},
            "dispatch": device["dispatch"] | in_ns,
            "rates": {name: rate * 1e9 for name, rate in device["rates"].items()},
            "device_queue": device["device_queue"] | {"command_size": 1},
        },
        "kernels": {name: kernel | {"body": _body(kernel["body"])} for name, kernel in program["kernels"].items()},
        "queues": {name: {"priority": priority} for name, priority in program["priorities"].items()},
        "host": [step for call in program["host"] for step in ({"wait": f"{call['wait']}ns"}, _enqueue(call))],
    }


def _enqueue(call):
    keys = ("global_size", "local_size", "queue", "per", "count", "flags", "chain")
    return {"enqueue_kernel": call["kernel"]} | {key: call[key] for key in keys if key in call}


def _by_group(values):
    return f"{values}[group_id % {len(values)}]" if values[1:] else str(values[0])


def _body(steps):
    body, names = [], []
    for step in steps:
        if "times" in step:
            body.append({"compute": f"{_by_group(step['times'])} * 1ns"})
            continue
        if "alone" in step:
            keys = {"chain": "alone", "float": "issue", "read_bytes": "dram", "atomic_passes": "atomics"}
            counts = {key: step[name] for key, name in keys.items()}
            body.append({"work": counts | {"times": _by_group(step["scale"]), "working_set": 1}})
            continue
        if "flops" in step:
            body.append({"compute": {what: _by_group(amounts) for what, amounts in step.items()}})
            continue
        if "fails_in" in step:
            body.append({"fail": -7, "if": f"group_id == {step['fails_in']}"})
            continue
        body.append(_enqueue(step) | {"wait_for": list(names) if step["after_earlier"] else []})
        if step["per"] != "work_item":
            names.append(f"e{len(names)}")
            body[-1]["event"] = names[-1]
    return body
