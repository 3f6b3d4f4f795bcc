"""A kernel with its range, checked against the device once however often it is launched."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from clsim.engine.commands import Command
from clsim.engine.occupancy import Shape
from clsim.errors import InputError, Place
from clsim.model.codes import Code
from clsim.model.frame import Frame
from clsim.model.ndrange import NDRange, Sizes
from clsim.model.steps import KernelCall

if TYPE_CHECKING:
    from clsim.engine.bodies import Body
    from clsim.engine.simulation import Simulation


class Refusal(NamedTuple):
    """Why an enqueue fails. `limit` is the key to change, where there is one."""

    code: Code
    limit: str
    reason: str


class Target(NamedTuple):
    """`shape` is None where local memory depends on the launch."""

    body: Body
    range: NDRange
    local_args: int
    shape: Shape | None
    refusal: Refusal | None


class Targets:
    def __init__(self, sim: Simulation, on_device: bool) -> None:
        self.sim, self.device, self.on_device = sim, sim.device, on_device
        self.must_divide = sim.scenario.build_options.uniform_work_group_size or not sim.device.non_uniform_work_groups
        self.known: dict[tuple[Any, ...], Target] = {}

    def of(self, call: KernelCall, frame: Frame, place: Place) -> Target:
        local, offset, args = (
            v.get(frame) if v else () for v in (call.local_size, call.global_offset, call.local_args)
        )
        kernel = call.kernel.get(frame)
        if call.kernel.varies:  # otherwise this was checked when the scenario was read
            self.sim.scenario.kernels[kernel].require([name for name, _ in call.args], place)
        return self.find(kernel, call.global_size.get(frame), local, offset, args, place)

    def find(self, kernel: str, size: Sizes, local: Sizes, offset: Sizes, local_args: Sizes, place: Place) -> Target:
        key = kernel, size, local, offset, local_args
        if (target := self.known.get(key)) is None:
            if len(self.known) > 10_000:
                self.known.clear()
            for name, other in (("local_size", local), ("global_offset", offset)):
                if other and len(other) != len(size):
                    raise InputError(f"global_size has {len(size)} dimension(s), but {name} has {len(other)}", place)
            target = self.known[key] = self.check(self.sim.body(kernel), size, local, offset, local_args)
        return target

    def check(self, body: Body, size: Sizes, local: Sizes, offset: Sizes, local_args: Sizes) -> Target:
        local = local or self.default_local_size(size)
        space = NDRange(size, tuple(part or 1 for part in local), offset)
        refusal = self.range_refusal(size, local)
        if not all(local_args):
            refusal = refusal or Refusal(Code.CLK_INVALID_ARG_SIZE, "", "a local-memory argument has size 0")
        memory, shape = body.kernel.local_memory, None
        if not refusal and not memory.varies:
            found = self.shape(body, space, memory.value + sum(local_args))
            shape, refusal = (found, None) if isinstance(found, Shape) else (None, found)
        return Target(body, space, sum(local_args), shape, refusal)

    def default_local_size(self, size: Sizes) -> Sizes:
        parts = [max(1, min(pair)) for pair in zip(size, self.device.default_local_size[len(size) - 1], strict=True)]
        # An implementation never picks a size that it would then refuse.
        limits = [*self.item_limits().values(), self.device.per_compute_unit.work_items]
        while any(limit and prod(parts) > limit for limit in limits):
            parts[parts.index(max(parts))] //= 2
        while self.must_divide and (odd := [d for d, part in enumerate(parts) if size[d] % part]):
            parts[odd[0]] -= 1
        return tuple(parts)

    def range_refusal(self, size: Sizes, local: Sizes) -> Refusal | None:
        if not all(local):
            return Refusal(Code.CLK_INVALID_NDRANGE, "", "a local size is 0")
        if self.must_divide and any(whole % part for whole, part in zip(size, local, strict=True)):
            return Refusal(Code.CLK_INVALID_NDRANGE, "", "the local size must divide the global size, and does not")
        return _above(prod(local), "work-items", self.item_limits(), Code.CLK_INVALID_NDRANGE)

    def item_limits(self) -> dict[str, int | None]:
        limits = {"max_work_group_size": self.device.max_work_group_size}
        if self.on_device:
            limits["device_queue.max_work_group_size"] = self.device.device_queue.max_work_group_size
        return limits

    def shape(self, body: Body, space: NDRange, memory: int) -> Shape | Refusal:
        device, unit, code = self.device, self.device.per_compute_unit, Code.CLK_OUT_OF_RESOURCES
        asked = {"max_local_memory": device.max_local_memory}
        if self.on_device:
            asked["device_queue.max_local_memory"] = device.device_queue.max_local_memory
        items, taken = max(1, space.work_items), memory + unit.local_memory_overhead
        return (
            _above(items, "work-items", {"per_compute_unit.work_items": unit.work_items}, code)
            or _above(memory, "bytes of local memory", asked, code)
            or _above(taken, "bytes of local memory", {"per_compute_unit.local_memory": unit.local_memory}, code)
            or _above(body.registers * items, "registers", {"per_compute_unit.registers": unit.registers}, code)
            or self.sim.dispatcher.occupancy.shape_of(items, memory, body.registers, self.on_device)
        )

    def apply(self, target: Target, command: Command, args: dict[str, Any] | None) -> Refusal | None:
        """Make `command` a launch of the target, unless that is refused."""
        body, space, local_args, shape, refusal = target
        if refusal:
            return refusal
        command.body, command.range, command.live = body, space, space.groups
        if args or body.kernel.defaults:
            command.args = args = args or {}
            for name, default in body.kernel.defaults:
                if name not in args:
                    args[name] = default.get(Frame(command))
        found = shape or self.shape(body, space, body.kernel.local_memory.get(Frame(command)) + local_args)
        if isinstance(found, Refusal):
            return found
        command.shape = found
        return None


def _above(amount: int, what: str, limits: dict[str, int | None], code: Code) -> Refusal | None:
    for key, limit in limits.items():
        if limit is not None and amount > limit:
            return Refusal(code, f"device.{key}", f"a work-group with {amount:,} {what} is above {key} ({limit:,})")
    return None
