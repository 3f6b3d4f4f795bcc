"""A launch that meets an idle device, as an equal launch has before, runs just as that one did.

So it is not simulated. Should another kernel arrive meanwhile, it is simulated after all, from its start: the device's
processes then take their overdue turns at once, and in order.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable

from clsim.engine.commands import UNSET, Command
from clsim.engine.costs.counted import Totals
from clsim.engine.costs.groups import PARTS_PER_NS
from clsim.engine.demands import Floats
from clsim.engine.device.skips.base import Skip
from clsim.engine.device.starter import Starter
from clsim.engine.groups import Shape

#: The most launches that a device remembers.
_MOST = 10_000


class Accounts:
    """The sums that a launch adds to: those of its device and its shared resources, and those of its kernel."""

    def __init__(self, starter: Starter, kernel: Command) -> None:
        units = starter.units
        self.fixed_time = units.fixed_time
        self.shared_time = units.shared.time
        self.busy_time = units.slots.busy_time
        self.held_time: dict[Shape, int] = dict(units.slots.held_time)
        self.totals: Totals | None = units.shared.costs.counted.totals.get(kernel.name)
        self.demands: Floats | float = self.totals.demands.copy() if self.totals else 0.0
        self.active = float(self.totals.active) if self.totals else 0.0

    def subtract(self, earlier: Accounts) -> None:
        """Keep only what has been added since."""
        self.fixed_time -= earlier.fixed_time
        self.shared_time -= earlier.shared_time
        self.busy_time -= earlier.busy_time
        held = {shape: time - earlier.held_time.get(shape, 0) for shape, time in self.held_time.items()}
        self.held_time = {shape: time for shape, time in held.items() if time}
        self.demands -= earlier.demands
        self.active -= earlier.active

    def add_again(self, starter: Starter) -> None:
        """Add it all to the sums themselves."""
        units = starter.units
        units.fixed_time += self.fixed_time
        units.shared.time += self.shared_time
        units.slots.busy_time += self.busy_time
        for shape, time in self.held_time.items():
            units.slots.held_time[shape] += time
        if self.totals:
            self.totals.demands += self.demands
            self.totals.active += self.active


class Precedent:
    """A launch that was dispatched at `began`, and then had the device to itself."""

    def __init__(self, key: Hashable, kernel: Command, began: int, accounts: Accounts) -> None:
        self.key = key
        self.kernel = kernel
        self.began = began
        self.accounts = accounts
        #: From `began` until its last work-group ended, and what its groups added to the time from then until END.
        self.duration = 0
        self.tail = 0


class Replay(Skip):
    """The kernel runs as `precedent` did, from `now` on. `simulate` dispatches a kernel as of a time."""

    def __init__(
        self,
        starter: Starter,
        kernel: Command,
        precedent: Precedent,
        now: int,
        simulate: Callable[[Command, int], None],
    ) -> None:
        super().__init__(now + precedent.duration)
        self._starter = starter
        self._kernel = kernel
        self._precedent = precedent
        self._began = now
        self._simulate = simulate
        starter.admit(now)
        kernel.start = precedent.kernel.start + now - precedent.began

    def stop(self, now: int, is_disturbed: bool) -> None:
        starter = self._starter
        kernel = self._kernel
        precedent = self._precedent
        if now < self.until:
            starter.running -= 1
            starter.next_launch = 0
            kernel.start = UNSET
            self._simulate(kernel, self._began)
            return
        units = starter.units
        precedent.accounts.add_again(starter)
        units.slots.last_freed = now
        units.hooks.launch_replayed(units.slots.device, kernel, precedent.kernel, self._began - precedent.began)
        kernel.dispatched = kernel.groups_left
        kernel.groups_left = 0
        units.end_kernel(kernel, precedent.kernel.unit, now + precedent.tail)


class Precedents:
    """The host-launched kernels that have had one device to themselves, by all that decides how they ran."""

    def __init__(self, starter: Starter, simulate: Callable[[Command, int], None]) -> None:
        self._starter = starter
        self._simulate = simulate
        self._known: dict[Hashable, Precedent] = {}
        #: The launch that will become one, if it stays alone. The dispatcher clears this when another comes.
        self.candidate: Precedent | None = None

    def replay(self, kernel: Command, now: int) -> Replay | None:
        """The replay of a kernel that may start on an idle device `now`, if it has a precedent."""
        starter = self._starter
        costs = starter.units.costs
        body = kernel.body
        if kernel.parent or body.draws or costs.drawn or costs.busy_until > now * PARTS_PER_NS:
            return None
        lead = starter.launch_costs.around_start(kernel)[1]
        after_another = starter.slots.last_freed == now
        args = tuple(kernel.args.items())
        key: Hashable = (body, kernel.range, kernel.shape, args, lead, after_another)
        if precedent := self._known.get(key):
            return Replay(starter, kernel, precedent, now, self._simulate)
        if not body.alone(kernel, 0, 1):
            self.candidate = Precedent(key, kernel, now, Accounts(starter, kernel))
        return None

    def kernel_ended(self, kernel: Command) -> None:
        """Remember the kernel if it was alone, and left the device idle when its last work-group ended."""
        precedent = self.candidate
        if precedent is None or precedent.kernel is not kernel:
            return
        self.candidate = None
        starter = self._starter
        units = starter.units
        ended = units.last_end
        units.slots.catch_up(ended)
        if units.slots.occupancy.busy or units.costs.busy_until > ended * PARTS_PER_NS:
            return
        accounts = Accounts(starter, kernel)
        accounts.subtract(precedent.accounts)
        precedent.accounts = accounts
        precedent.duration = ended - precedent.began
        precedent.tail = kernel.end - ended - units.costs.end(kernel.path)
        if len(self._known) >= _MOST:
            self._known.clear()
        self._known[precedent.key] = precedent
        units.hooks.launch_ran_alone(units.slots.device, kernel, precedent.began)
