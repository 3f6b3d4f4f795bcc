"""Output analysis for simulated queues: how much of a run is warm-up, and how long a run has to be.

Each function takes one series for each run, in order of arrival.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clsim.timeline.commands import Column

#: A run has forgotten its empty start once it lasts this many correlation times.
_TIMES_IN_A_RUN = 50
#: An interval for p99 needs about this many independent values in all runs together, seven of them beyond p99.
_TIMES_IN_ALL = 700
#: Values that all lie within this share of each other need no longer run.
_NEGLIGIBLE = 0.01
_BATCH = 5


def warm_up(by_run: Sequence[Column], may_start_slow: bool) -> int:
    """How many values to leave out, up to a quarter, by the marginal standard error rule (MSER-5).

    The runs are averaged, and then batches of five. The rule cuts where the mean of the rest has the least
    squared standard error. It would also cut a slow stretch that is part of the load. So a start that is slower than
    the rest is cut only if the stream `may_start_slow`, and its very first batch is slower than any that stays.
    """
    batches = min(map(len, by_run)) // _BATCH
    if batches < 4:
        return 0
    means = np.mean([values[: batches * _BATCH] for values in by_run], axis=0).reshape(-1, _BATCH).mean(axis=1)
    backwards = means[::-1] - means[-1]
    counts = np.arange(1, batches + 1)
    squares = np.cumsum(backwards**2) - np.cumsum(backwards) ** 2 / counts
    errors = (squares / counts**2)[::-1]
    cut = int(errors[: batches // 4 + 1].argmin())
    if cut and means[:cut].mean() > means[cut:].mean() and not (may_start_slow and means[0] > means[cut:].max()):
        return 0
    return cut * _BATCH


def correlation(by_run: Sequence[Column]) -> tuple[float, float]:
    """The integrated autocorrelation time, and the correlation of each value with the next.

    The time is how many successive values tell as much as one independent value. Autocovariances are summed in
    pairs for as long as the pairs are positive (Geyer's initial positive sequence).
    """
    length = min(map(len, by_run))
    if length < 2:
        return 1, 0
    size = 1 << (2 * max(map(len, by_run))).bit_length()
    power = sum(np.abs(np.fft.rfft(values - values.mean(), size)) ** 2 for values in by_run)
    covariances = np.fft.irfft(power)[: length - length % 2]
    if covariances[0] <= 0:
        return 1, 0
    pairs = covariances.reshape(-1, 2).sum(axis=1)
    positive = pairs[: np.append(pairs <= 0, True).argmax()]
    return max(1.0, float(2 * positive.sum() / covariances[0] - 1)), float(covariances[1] / covariances[0])


def length_needed(by_run: Sequence[Column]) -> float:
    """The values that each run should have. A run that is far too short understates this too.

    Several runs give confidence intervals, and need enough values for those. One run only has to settle.
    """
    pooled = np.concatenate(by_run)
    if not len(pooled) or np.ptp(pooled) <= _NEGLIGIBLE * pooled.min():
        return 0
    time, with_next = correlation(by_run)
    if len(by_run) == 1:
        return _TIMES_IN_A_RUN * time if time > 2 else 0
    # With several servers, much of a latency is its own independent service time, which hides how slowly waits change.
    return time / max(with_next, 0.5) * max(_TIMES_IN_A_RUN, _TIMES_IN_ALL / len(by_run))
