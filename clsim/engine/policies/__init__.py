"""Dispatch policies: each chooses which groups go next, and to which compute units."""

from clsim.engine.policies.base import Policy
from clsim.engine.policies.first_come import FirstCome, NewestFirst
from clsim.engine.policies.rounds import Rounds
from clsim.engine.policies.work_stealing import WorkStealing

POLICIES: dict[str, type[Policy]] = {
    "first_come": FirstCome,
    "newest_first": NewestFirst,
    "work_stealing": WorkStealing,
    "rounds": Rounds,
}
