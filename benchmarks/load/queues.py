"""The queues M/M/1, M/M/c and M/D/1: their exact latencies, and their requests by a plain recursion.

Times are in ns, and the mean service time is 1 ms.
"""

from __future__ import annotations

import heapq
import math
from decimal import Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

SERVICE = 1_000_000


class Queue(NamedTuple):
    """Poisson arrivals that keep `servers` busy for the share `load` of the time, served in order."""

    servers: int
    is_exponential: bool
    load: float

    @property
    def name(self) -> str:
        return f"M/{'M' if self.is_exponential else 'D'}/{self.servers}"

    @property
    def interval(self) -> float:
        return SERVICE / (self.load * self.servers)

    def scenario(self, count: int) -> dict[str, Any]:
        """The same queue for clsim: a request is one work-group, and a server one compute unit."""
        request = [{"enqueue_kernel": "serve", "global_size": 1}]
        return {
            "device": {"compute_units": self.servers},
            "queues": {"main": {"out_of_order": True}},
            "kernels": {"serve": {"body": [{"compute": "exponential(1ms)" if self.is_exponential else "1ms"}]}},
            "host": [{"arrivals": "r", "count": count, "interval": f"exponential({self.interval}ns)", "do": request}],
        }

    def mean(self) -> float:
        """By Erlang's C formula, or by that of Pollaczek and Khinchine."""
        if self.is_exponential:
            return SERVICE * (1 + self._waits() / (self.servers * (1 - self.load)))
        return SERVICE * (1 + self.load / (2 * (1 - self.load)))

    def percentile(self, rank: float) -> float:
        return SERVICE * float(brentq(lambda time: self._beyond(time) - (1 - rank / 100), 1, 20 / (1 - self.load)))

    def _waits(self) -> float:
        """The chance that a request finds all servers busy."""
        offered = self.load * self.servers
        busy = offered**self.servers / math.factorial(self.servers) / (1 - self.load)
        return busy / (busy + sum(offered**k / math.factorial(k) for k in range(self.servers)))

    def _beyond(self, time: float) -> float:
        """The chance that a latency is longer than this many service times."""
        if self.is_exponential:
            drain = self.servers * (1 - self.load)
            both = (drain * math.exp(-time) - math.exp(-drain * time)) / (drain - 1)
            return (1 - self._waits()) * math.exp(-time) + self._waits() * both
        with localcontext(prec=400):  # The terms of Erlang's series for the wait nearly cancel.
            parts = [Decimal(self.load) * (k - Decimal(time - 1)) for k in range(int(time - 1) + 1)]
            series = sum((x**k if k else 1) / Decimal(math.factorial(k)) * (-x).exp() for k, x in enumerate(parts))
            return float(1 - Decimal(1 - self.load) * series)

    def requests(self, seed: tuple[int, ...], count: int) -> tuple[Any, Any]:
        """When each request arrives and is done. A longer run of one seed begins with the shorter one."""
        gaps, times = (np.random.default_rng((*seed, part)) for part in range(2))
        arrived = np.rint(gaps.exponential(self.interval, count)).astype(np.int64).cumsum()
        service = np.rint(times.exponential(SERVICE, count)) if self.is_exponential else np.full(count, SERVICE)
        return arrived, done_at(arrived, service.astype(np.int64), self.servers)


def done_at(arrived: Any, service: Any, servers: int) -> Any:
    """Lindley's recursion for one server, and that of Kiefer and Wolfowitz for several."""
    if servers == 1:
        served = service.cumsum()
        return served + np.maximum.accumulate(arrived - (served - service))
    free = [0] * servers
    done = []
    for arrival, time in zip(arrived.tolist(), service.tolist(), strict=True):
        done.append(end := max(arrival, free[0]) + time)
        heapq.heapreplace(free, end)
    return np.array(done)
