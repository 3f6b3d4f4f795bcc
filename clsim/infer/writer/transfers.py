"""The steps of transfers, and the params that change them."""

from __future__ import annotations

import numpy as np

from clsim.infer.bodies import Keys
from clsim.infer.engines import COPY, DIRECTIONS
from clsim.infer.plan import Plan
from clsim.infer.writer.columns import Columns, Rounds, size
from clsim.model.dump import Commented
from clsim.trace.calls import NONE, Flag, Ints, Kind, Mask, groups_of

_MOST_SCALES = 20


class Transfers:
    """`name` has for each call an index into `names`, or NONE for one that is no transfer."""

    def __init__(self, plan: Plan) -> None:
        trace = plan.trace
        self._plan = plan
        self._calls = calls = trace.calls
        is_transfer = trace.is_transfer
        self.names = list(dict.fromkeys(trace.names[work] for work in np.unique(calls["work"][is_transfer]).tolist()))
        numbers = {name: number for number, name in enumerate(self.names)}
        self.name = np.where(
            is_transfer, np.array([numbers.get(name, NONE) for name in trace.names])[calls["work"]], NONE
        )
        self._has_scales = 1 < len(self.names) <= _MOST_SCALES and all(name.isascii() for name in self.names)
        self._has_bytes = is_transfer & ((calls["bytes"] > 0) | plan.source.has_all_calls)
        self._is_mapped = trace.of_kind(Kind.MAP, Kind.UNMAP)
        self._uses_host = is_transfer & (plan.steps["direction"] != COPY) & ~self._is_mapped
        self._is_pinned = self._uses_host & (calls["flags"] & Flag.PINNED > 0)
        self._pinned_time = self._times_if_pinned()

    def params(self) -> Keys:
        """There is no `pinned` if what pinning gains is not known."""
        if not self.names:
            return {}
        params: Keys = {Commented("transfer_scale", "multiplies each transfer"): 1}
        params |= {f"scale_{name}": "transfer_scale" for name in self.names if self._has_scales}
        if self._pinned_time is not None:
            params[Commented("pinned", "true pins the host's memory of every transfer")] = False
        return params

    def kinds(self) -> list[Ints | Mask]:
        """Columns in all of which two transfers agree if one step can make both."""
        flags = self._calls["flags"] & (Flag.BLOCKING | Flag.UNTOUCHED) * (self.name != NONE)
        return [flags, self._has_bytes, self._is_mapped, self._uses_host, self._is_pinned, self.name * self._has_scales]

    def step(self, rounds: Rounds, columns: Columns) -> Keys:
        """What these transfers do."""
        row = rounds.rows[0]
        steps = self._plan.steps
        scale = f"scale_{self.names[self.name[row]]}" if self._has_scales else "transfer_scale"
        step: Keys = {
            "enqueue_transfer": columns.text("transfer", self.names, self.name, rounds),
            "direction": columns.text("direction", list(DIRECTIONS), steps["direction"], rounds),
        }
        may_be_pinned = self._pinned_time is not None and self._uses_host[row] and not self._is_pinned[row]
        if self._has_bytes[row]:
            amount = columns.number("bytes", self._calls["bytes"], rounds._replace(is_regular=False), size)
            step["bytes"] = amount and f"ceil({amount} * {scale})"
        if not self._plan.trace.is_counted:
            time = columns.time("transfer_ns", steps["time"], rounds)
            if (
                may_be_pinned
                and self._pinned_time is not None
                and (self._pinned_time < steps["time"])[rounds.rows].any()
            ):
                time = f"({columns.time('pinned_ns', self._pinned_time, rounds)} if pinned else {time})"
            step["time"] = f"{time} * {scale}"
        flags = Flag(int(self._calls["flags"][row]))
        facts = {
            "blocking": Flag.BLOCKING in flags and "call",
            "pinned": "pinned" if may_be_pinned else bool(self._is_pinned[row]),
            "mapped": bool(self._is_mapped[row]),
            "untouched": Flag.UNTOUCHED in flags and ("not pinned" if may_be_pinned else True),
        }
        return step | {key: value for key, value in facts.items() if value}

    def _times_if_pinned(self) -> Ints | None:
        """By the device's rate for pinned memory, or else by the trace's own pinned transfers."""
        plan = self._plan
        times: Ints = plan.steps["time"].copy()
        pageable = np.flatnonzero(self._uses_host & ~self._is_pinned)
        if plan.trace.is_counted or not len(pageable):
            return times
        if not self._has_bytes[pageable].all():
            return None
        sizes = self._calls["bytes"]
        for number, own in groups_of(plan.trace.on_device[pageable]).items():
            device = plan.devices[number].device
            seen = self._is_pinned & (plan.trace.on_device == number) & (sizes > 0) & (times > 0)
            seen_rate = (sizes[seen] * 1e9 / times[seen]).max(initial=0)
            if not (rate := device.transfers.pinned_bytes_per_second or seen_rate):
                return None
            latency = device.get("transfers.latency")
            rows = pageable[own]
            times[rows] = np.minimum(
                times[rows], sizes[rows] * 1e9 / rate + (latency if isinstance(latency, int) else 0)
            )
        return times
