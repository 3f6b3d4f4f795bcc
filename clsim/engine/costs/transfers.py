"""What a transfer takes, by its size, its direction and the kind of host memory."""

from __future__ import annotations

from typing import NamedTuple

from clsim.engine.costs.timers import timer
from clsim.model.device import Device

#: This share of the time that a staging thread has been idle is added to its wake-up.
_SLEEP_SHARE = 0.25


class Staging(NamedTuple):
    """The nanoseconds that the host spends copying between pageable memory and the driver's pinned buffer."""

    whole: int
    #: Of the piece that is copied before a write's engine can begin, or after a read's engine has finished.
    piece: int
    #: What the engine takes for that piece.
    engine_piece: int


class Carriage(NamedTuple):
    """How one transfer is carried out. Times are in nanoseconds."""

    direction: str
    #: What its copy engine takes if it never has to wait for staging.
    engine: int
    staging: Staging | None = None
    #: What the caller spends in its enqueue call on copying the data, and whether it then blocks until COMPLETE.
    inline: int = 0
    blocks_caller: bool = False


class TransferCosts:
    """The device's `transfers` keys, applied to one transfer at a time."""

    def __init__(self, device: Device) -> None:
        self._keys = device.transfers
        self._latency = timer(device.transfers.latency)

    def carriage(self, direction: str, size: int, pinned: bool, path: int) -> Carriage:
        """How a transfer of `size` bytes is carried out. `path` decides the draw of its latency."""
        keys = self._keys
        latency = self._latency(path)
        pageable_rate = keys.bytes_per_second
        pinned_rate = keys.pinned_bytes_per_second or pageable_rate
        if direction == "copy":
            return Carriage(direction, latency + _time(size, keys.copy_bytes_per_second or pageable_rate))
        if pinned:
            return Carriage(direction, latency + _time(size, pinned_rate))
        if direction == "read" and pageable_rate:
            pageable_rate /= keys.read_scale
        if keys.staging == "none":
            return Carriage(direction, latency + _time(size, pageable_rate))

        # Pinned memory is never the slower of the two, whatever a study makes of the pageable rate.
        engine_rate = max(pinned_rate or 0, pageable_rate or 0)
        engine = latency + _time(size, engine_rate)
        if direction == "write" and size <= keys.inline_size:
            return Carriage(direction, engine, inline=_time(size, pageable_rate))
        piece = min(size, keys.staging_size)
        staging = Staging(_time(size, pageable_rate), _time(piece, pageable_rate), latency + _time(piece, engine_rate))
        return Carriage(direction, engine, staging, blocks_caller=keys.staging == "caller")

    def to_peer(self, size: int, path: int) -> int | None:
        """The time of a transfer straight to another device. None where the two have no link."""
        rate = self._keys.peer_bytes_per_second
        return self._latency(path) + _time(size, rate) if rate else None

    def wake(self, idle: int) -> int:
        """How long whoever stages takes to go on, after being idle for so long."""
        return self._keys.staging_wake + min(self._keys.staging_sleep, round(idle * _SLEEP_SHARE))


def _time(size: int, rate: float | None) -> int:
    return round(size * 1e9 / rate) if rate else 0
