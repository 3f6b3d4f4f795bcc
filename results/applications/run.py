"""Run one of the three programs on a real device, check it against NumPy, and time or record it."""

import argparse
import importlib
import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

from clsim.errors import InputError
from clsim.files.output import replacing
from clsim.hardware import runtime
from clsim.hardware.recorder import Recorder
from clsim.model.codes import FLAGS

SIZES = {"mandelbrot": 1024, "quicksort": 2**19, "bfs": 512}
WARM_UP = 3


class Program:
    """One program with its input on the device. `recorder` are the options of its `Recorder`."""

    def __init__(self, name, size, flags="no_wait", **recorder):
        self.host = importlib.import_module(name)
        self.cl = cl = runtime.opencl()
        context = cl.Context([runtime.pick_device(device_enqueue=True).handle])
        self.device_queue = runtime.default_device_queue(context)
        self.queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        self.recorder = Recorder(context, **recorder)
        constants = self.host.CONSTANTS | {"FLAGS": f"CLK_ENQUEUE_FLAGS_{flags.upper()}"}
        source = Path(__file__).with_name(f"{name}.cl").read_text()
        self.kernel = cl.Kernel(self.recorder.build(source, [f"-D{k}={v}" for k, v in constants.items()]), name)
        self.inputs, self.expected = self.host.arguments(size), self.host.expected(size)
        self.arguments = [
            cl.Buffer(context, cl.mem_flags.READ_WRITE, value.nbytes) if value.ndim else value for value in self.inputs
        ]

    def run(self):
        """Run from fresh input, check the result, and return the root's COMPLETE - START in ns."""
        self.recorder.reset()
        for argument, value in zip(self.arguments, self.inputs, strict=True):
            if value.ndim:
                self.cl.enqueue_copy(self.queue, argument, value)
        event = self.recorder.launch(self.kernel, self.queue, *self.host.RANGE, *self.arguments)
        self.queue.finish()
        result = np.empty_like(self.expected)
        self.cl.enqueue_copy(self.queue, result, self.arguments[self.host.RESULT])
        if wrong := np.count_nonzero(result != self.expected):
            raise RuntimeError(f"{wrong:,} of {result.size:,} values differ from NumPy's")
        return event.profile.complete - event.profile.start

    def time(self, runs):
        return [self.run() for _ in range(WARM_UP + runs)][WARM_UP:]

    def record(self, runs, path):
        """Like `time`, and keep one run's recording."""
        self.time(0)
        with tempfile.TemporaryDirectory() as folder:
            times, files = [], [Path(folder, f"{k}{Path(path).suffix}") for k in range(runs)]
            for file in files:
                times.append(self.run())
                self.recorder.save(file)
            keep_median(times, files, path)
        return times


def keep_median(times, recordings, path):
    """Any one run may have been disturbed, so the one in the middle stands for them all."""
    with replacing(path) as temporary:
        temporary.write_bytes(recordings[times.index(statistics.median_low(times))].read_bytes())


def prepare(name, cores=None):
    """Set what Intel's runtime reads when it is loaded."""
    if name == "bfs":
        # The compiler leaves the plain kernels scalar, but would widen the recorded ones, to their cost.
        os.environ["CL_CONFIG_CPU_VECTORIZER_MODE"] = "1"
    if cores:
        # Children ignore CL_CONFIG_CPU_TBB_NUM_WORKERS=1 and sub-devices: they still run on two cores.
        allowed = sorted(os.sched_getaffinity(0))
        if not 0 < cores <= len(allowed):
            raise ValueError(f"{cores} cores were asked for, and there are {len(allowed)}")
        os.sched_setaffinity(0, allowed[:cores])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=SIZES)
    parser.add_argument("--size", type=int, help="the image's or grid's side, or the number of keys")
    parser.add_argument("--flags", choices=FLAGS, default="no_wait")
    parser.add_argument("--cores", type=int, help="how many of the CPU's cores to use")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--record", metavar="FILE", help="write the median run's recording")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    try:
        prepare(args.program, args.cores)
        program = Program(args.program, args.size or SIZES[args.program], args.flags, enabled=bool(args.record))
        times = program.record(args.runs, args.record) if args.record else program.time(args.runs)
    except (InputError, ValueError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    print(f"matches NumPy; COMPLETE - START: {statistics.median(times) / 1e6:.2f} ms, the median of {args.runs}")


if __name__ == "__main__":
    main()
