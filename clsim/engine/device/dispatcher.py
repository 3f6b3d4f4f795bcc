"""The dispatcher: it gives free slots to the work-groups of waiting kernels, by priority and then by its policy."""

from __future__ import annotations

from heapq import heappop, heappush

from clsim.engine.clock import NEVER
from clsim.engine.commands import Command
from clsim.engine.device.own_ranges import OwnRanges
from clsim.engine.device.policies import POLICIES
from clsim.engine.device.policies.base import Policy
from clsim.engine.device.policies.work_stealing import WorkStealing
from clsim.engine.device.shortcut import Shortcut
from clsim.engine.device.slots import Slots
from clsim.engine.device.starter import Starter
from clsim.engine.device.timetable import DISPATCH, Agenda, Timetable
from clsim.engine.groups import Shape
from clsim.engine.hooks import Hooks
from clsim.model.codes import MEDIUM
from clsim.model.device_keys import Dispatch


class Dispatcher:
    """Gives slots to the kernels that are offered to it.

    It takes a turn only when that can start a work-group, and then catches up on what has happened since.
    """

    def __init__(
        self, timetable: Timetable, limits: Dispatch, slots: Slots, starter: Starter, shortcut: Shortcut, hooks: Hooks
    ) -> None:
        self.timetable = timetable
        self.limits = limits
        self.slots = slots
        self.starter = starter
        self.shortcut = shortcut
        self._own_ranges = OwnRanges(shortcut)
        self.hooks = hooks
        self.agenda: Agenda[None] = Agenda(timetable, DISPATCH, self._take_turn)
        #: The kernels that no policy has yet, by the time from which they are dispatchable and then by command.
        self._offers: list[tuple[int, int, Command]] = []
        #: A policy for each priority that is in use, the most urgent first.
        self._policies = {MEDIUM: POLICIES[limits.policy](limits, slots, starter)}
        #: Whether all kernels wait in one line, so that a new kernel can never overtake.
        self._in_strict_order = self._policies[MEDIUM].keeps_order
        #: What held up the next work-group at the end of the latest turn.
        self._obstacle: Shape | str = ""

    def has_thief(self, priority: int, unit: int) -> bool:
        """Whether another compute unit would take work of this priority from this one, as it has none of its own."""
        return priority in self._policies and self._policies[priority].has_thief(unit)

    def offer(self, kernel: Command, time: int) -> None:
        """The kernel is dispatchable from `time` on."""
        kernel.dispatchable = time
        heappush(self._offers, (time, kernel.id, kernel))
        if kernel.priority not in self._policies:
            self._add_priority(kernel.priority)
        if not (self._obstacle and self._in_strict_order):
            self.agenda.at(time)

    def kernel_ended(self, now: int) -> None:
        """A kernel that ran work-groups has reached its END, so another may start."""
        starter = self.starter
        if self._obstacle and starter.running == starter.most_running:
            self.agenda.at(now)
        starter.running -= 1

    def binding_limit(self) -> str:
        """The device key that keeps the next work-group waiting, or ""."""
        obstacle = self._obstacle
        return obstacle if isinstance(obstacle, str) else self.slots.occupancy.binding_limit(obstacle)

    def _add_priority(self, priority: int) -> None:
        self._policies[priority] = POLICIES[self.limits.policy](self.limits, self.slots, self.starter)
        self._policies = dict(sorted(self._policies.items()))
        self._in_strict_order = False
        # Offers that were left waiting behind a blocked kernel may now overtake it.
        self.agenda.at(self.timetable.clock.now)

    def _take_turn(self, _: list[None], now: int) -> None:
        slots = self.slots
        slots.catch_up(now)
        offers = self._offers
        while offers and offers[0][0] <= now:
            kernel = heappop(offers)[2]
            self._policies[kernel.priority].add(kernel)
        self._obstacle = ""
        for policy in self._policies.values():
            obstacle = policy.dispatch(now)
            if isinstance(obstacle, Shape):  # the next free slot is this policy's, so those below it must wait
                if not self._obstacle:
                    self._try_shortcut(policy, now)
                self._obstacle = obstacle
                break
            self._obstacle = self._obstacle or obstacle
        slots.last_freed = -1
        self.hooks.dispatched(slots.device, now, self.binding_limit)
        self._plan_next_turn(now)

    def _try_shortcut(self, policy: Policy, now: int) -> None:
        if (kernel := policy.refilling_kernel()) and self.shortcut.worthwhile(kernel, now):
            self.shortcut.run_ahead(kernel, now, self._horizon())
        elif isinstance(policy, WorkStealing) and self._own_ranges.worthwhile(policy):
            self._own_ranges.run_ahead(policy, self._horizon())

    def _horizon(self) -> int:
        """When something next happens that the short cut cannot foresee."""
        horizon = self._offers[0][0] if self._offers and not self._in_strict_order else NEVER
        return min(horizon, self.timetable.next_besides(self.agenda, self.starter.units.agenda))

    def _plan_next_turn(self, now: int) -> None:
        obstacle = self._obstacle
        slots = self.slots
        # In strict order, nothing can start until the kernel at the head of the line is no longer held up.
        only_head = obstacle and self._in_strict_order
        needs_slot = isinstance(obstacle, Shape)
        if self._offers and not only_head:
            self.agenda.at(self._offers[0][0])
        if obstacle and now < self.starter.next_launch and not (only_head and needs_slot):
            self.agenda.at(self.starter.next_launch)
        if needs_slot or (obstacle and not only_head):
            slots.on_free = self.agenda.at
            if slots.lingering:
                self.agenda.at(slots.lingering[0][0])
        else:
            slots.on_free = None
