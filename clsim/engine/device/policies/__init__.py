"""Dispatch policies: each chooses which work-groups go next, and to which compute units."""

from clsim.engine.device.policies.base import Policy
from clsim.engine.device.policies.first_come import FirstCome, NewestFirst
from clsim.engine.device.policies.work_stealing import WorkStealing

#: Under `rounds` a scheduler decides when kernels reach the dispatcher, which then serves them as they come.
POLICIES: dict[str, type[Policy]] = {
    "first_come": FirstCome,
    "newest_first": NewestFirst,
    "work_stealing": WorkStealing,
    "rounds": FirstCome,
}
