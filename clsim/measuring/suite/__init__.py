"""The built-in suite: sweeps of one effect at a time and random mixes to fit on, and other random cases to judge on.

Every case is sized to the device, and the same for the same device and seed. Its name begins with that of its part.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from clsim.measuring.hardware import Hardware
from clsim.measuring.suite import features, host, programs, queues, trees
from clsim.measuring.suite.documents import Document
from clsim.measuring.suite.sizing import Sizing


class Part(NamedTuple):
    """One family of cases. `needs` is what a device must have for it to run."""

    sweeps: Callable[[Sizing], Iterable[Document]]
    draw: Callable[[Sizing, random.Random, str], Document] | None
    needs: str = ""


_ENQUEUE, _GPU, _CUDA, _OPENCL = "device-side enqueue", "a GPU", "CUDA", "OpenCL"
PARTS = {
    "trees": Part(trees.tree_sweeps, trees.draw_tree, _ENQUEUE),
    "short": Part(trees.short_sweeps, trees.draw_short, _ENQUEUE),
    "queues": Part(queues.queue_sweeps, queues.draw_queues),
    "rates": Part(queues.rate_sweeps, queues.draw_rates),
    "warps": Part(queues.warp_sweeps, queues.draw_warps, _GPU),
    "channels": Part(queues.channel_sweeps, queues.draw_channels, _GPU),
    "host": Part(host.host_sweeps, host.draw_host),
    "transfers": Part(host.transfer_sweeps, host.draw_transfers),
    "joins": Part(trees.join_sweeps, trees.draw_join, _CUDA),
    "priorities": Part(features.priority_sweeps, features.draw_priorities, "priorities"),
    "sub-devices": Part(features.sub_device_sweeps, features.draw_sub_devices, "sub-devices"),
    "command-buffers": Part(features.command_buffer_sweeps, features.draw_command_buffers, "command-buffers"),
    "threads": Part(features.thread_sweeps, features.draw_threads, "threads"),
    "programs": Part(lambda device: (), programs.draw_program),
    # These are the microbenchmarks of the cost model, which are kernels and not scenarios.
    "work": Part(lambda device: (), None, _GPU),
    # And these are patterns of calls, timed by the host's clock.
    "driver": Part(lambda device: (), None, _OPENCL),
}


def parts_for(hardware: Hardware) -> list[str]:
    """The names of the parts that can run on this device."""
    has = {
        _ENQUEUE: hardware.has_device_enqueue,
        _GPU: hardware.limits.type != "CPU",
        _CUDA: hardware.backend == "cuda",
        _OPENCL: hardware.backend == "opencl",
    }
    return [name for name, part in PARTS.items() if has.get(part.needs, part.needs in ("", *hardware.features))]


class Suite:
    """The cases of some parts, for one device and seed."""

    def __init__(self, hardware: Hardware, parts: Sequence[str], seed: int) -> None:
        self.device = Sizing(hardware)
        self.parts = parts
        self.seed = seed

    def calibration(self, mixes: int) -> list[Document]:
        """The cases to fit on: every sweep, and `mixes` random cases of each part."""
        sweeps = [case for part in self.parts for case in PARTS[part].sweeps(self.device)]
        return [*queues.place_sweeps(self.device), *sweeps, *self._drawn("mix", mixes)]

    def validation(self, cases: int) -> list[Document]:
        """So many random cases of each part, to judge on."""
        return self._drawn("unseen", cases)

    def _drawn(self, label: str, count: int) -> list[Document]:
        cases = []
        for part in self.parts:
            dice = random.Random(f"{self.seed} {part} {label}")
            if draw := PARTS[part].draw:
                cases += [draw(self.device, dice, f"{part}-{label}-{k:02}") for k in range(count)]
        return cases
