"""Small timelines for the tests of import, and a way to import and run them."""

import json

import clsim

HEADER = "kernel,queue,queued_us,start_us,end_us,global_size,local_size\n"


def timeline(scenario, **settings):
    """Name, START and END in us, in the order of the calls. The settings are keys of the device."""
    commands = clsim.simulate(scenario, set={f"device.{key}": value for key, value in settings.items()}).commands
    return list(zip(commands["kernel"], commands["start_ns"] / 1000, commands["end_ns"] / 1000, strict=True))


def makespan(scenario, settings=None, **options):
    """In us."""
    return clsim.simulate(scenario, set=settings, **options).makespan_ns / 1000


def waits(trace):
    """Pairs of a row of the trace's calls, and a row that waited for it."""
    return sorted(zip(trace.wait_lists.awaited.tolist(), trace.wait_lists.waiter.tolist(), strict=True))


class Torch:
    """Builds a Kineto trace. Times are in us, and the device has 4 units that hold 8 groups of 64 each."""

    def __init__(self):
        self.events, self.number = [], 0

    def call(self, name, since, until, thread=1):
        self.number += 1
        return self._add("cuda_runtime", name, since, until, {"correlation": self.number}, thread)

    def kernel(self, name, start, end, stream=1, device=0, groups=1):
        """Of the latest call."""
        where = {"correlation": self.number, "stream": stream, "device": device}
        return self._add("kernel", name, start, end, where | {"grid": [groups, 1, 1], "block": [64, 1, 1]})

    def launch(self, name, called, start, end, thread=1, returned=None, **where):
        return self.call("cudaLaunchKernel", called, returned or called + 1, thread).kernel(name, start, end, **where)

    def copy(self, since, until, start, end, stream=1):
        self.call("cudaMemcpy", since, until)
        return self._add("gpu_memcpy", "Memcpy DtoH", start, end, {"correlation": self.number, "stream": stream})

    def stream_sync(self, since, until, stream, thread=1, device=0):
        self.call("cudaStreamSynchronize", since, until, thread)
        where = {"correlation": self.number, "stream": stream, "device": device}
        return self._add("cuda_sync", "Stream Sync", since, until, where)

    def mark(self, name, since, until):
        return self._add("user_annotation", name, since, until, {})

    def _add(self, category, name, since, until, arguments, thread=1):
        event = {"ph": "X", "cat": category, "name": name, "pid": 0, "tid": thread, "args": arguments}
        self.events.append(event | {"ts": 1000 + since, "dur": until - since})
        return self

    def __str__(self):
        facts = {"name": "Demo", "numSms": 4, "maxThreadsPerMultiprocessor": 512}
        return json.dumps({"deviceProperties": [facts | {"id": 0}, facts | {"id": 1}], "traceEvents": self.events})
