"""Unified memory that migrates on demand. The kernel waits for it, and more compute units would not shorten that."""

from __future__ import annotations

import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clsim.readers.collector import Collector
from clsim.readers.profilers.streams import Command
from clsim.trace.names import short_names
from clsim.trace.times import covered
from clsim.trace.trace import Work


class Migration(NamedTuple):
    """A time in which a device served page faults. `bytes` is 0 where it is not known."""

    device: str
    start: int
    end: int
    bytes: int


def split_migrations(commands: list[Command], migrations: Sequence[Migration], collector: Collector) -> None:
    """Make the part of each kernel's time in which memory migrated a transfer before it. It joins `commands`."""
    waited: Counter[str] = Counter()
    moved: Counter[str] = Counter()
    unused = set(migrations)
    for device in {migration.device for migration in migrations}:
        own = sorted(migration for migration in migrations if migration.device == device)
        starts = [migration.start for migration in own]
        for key, command in list(enumerate(commands)):
            if not command.work.is_kernel or command.track.device != device:
                continue
            during = own[bisect.bisect_left(starts, command.start) : bisect.bisect_left(starts, command.end)]
            if during and (time := _covered(during, command.end - 1)):
                name = short_names([command.work.name])[command.work.name]
                transfer = Work(f"migration_during_{name}", is_kernel=False)
                commands[key] = command._replace(start=command.start + time)
                commands.append(command._replace(work=transfer, end=command.start + time))
                waited[name] += time
                moved[name] += sum(migration.bytes for migration in during)
                unused.difference_update(during)
    for name, time in waited.most_common():
        what = f"{moved[name] / 2**20:,.4g} MiB of unified memory migrate" if moved[name] else "Unified memory migrates"
        collector.warnings.append(
            f"{what} during {name}, on page faults. Those {time / 1e6:,.3g} ms are the transfer "
            f"migration_during_{name}, and no part of the kernel's time. Prefetching would shorten them."
        )
    if unused:
        collector.notes.append(f"Migrations of unified memory outside any kernel were left out: {len(unused):,}.")


def _covered(migrations: Sequence[Migration], until: int) -> int:
    """The length of the union of their times, up to `until`. They come in order of start."""
    start, end = np.array([migration[1:3] for migration in migrations]).T
    return covered(start, end.clip(max=until))
