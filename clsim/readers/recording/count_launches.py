"""From the samples of a counted recording to the work of each launch, in the keys of a `work` step."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.model import counted_work
from clsim.model.counted_work import Geometry
from clsim.readers.recording import count_rows as layout
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.working_sets import working_sets
from clsim.trace.counts import CountedKernel, CountedLaunch

Floats = NDArray[np.float64]
Rows = NDArray[Any]

_ALONG_PATH = ("chain", "load_waits", "miss_waits", "reread_waits", "local_waits")
_NEEDED = (
    "chain",
    "load_waits",
    "miss_waits",
    "local_waits",
    "issued",
    "active",
    "busiest",
    "barriers",
    "atomic_passes",
)
#: Samples whose weights lie within this factor of the one nearest to a group all stand for that group.
_ALIKE = 1.1
#: Patterns of addresses that differ by no more than this are alike, as in `count_sampling.c`.
_LIKE_PATTERNS = 1.5
#: Gaps of up to this share of a footprint may be an error of sampling.
_FEW_GAPS = 0.1
#: No GPU spills a kernel that needs no more registers than these.
_FEW_REGISTERS = 32
#: Groups are kept apart if the slowest exceeds their mean by this factor.
_UNEVEN = 1.1
#: About as many groups as the largest device runs at once. A slow group matters if it adds a twentieth to a launch
#: that is spread over so many.
_MOST_RESIDENT = 4096


def counted_geometries(file: RecordingFile) -> list[Geometry]:
    """The geometries that a recording has counts for. The first is that of the device that the program was shown."""
    listed = next((note["geometries"] for note in file.notes("counted") if "geometries" in note), [()])
    try:
        found = [Geometry(*map(int, sizes)) for sizes in listed]
    except (TypeError, ValueError):
        found = []
    if not found or min(map(min, found)) < 1:
        raise file.damaged("it does not say what it was counted for")
    return found


def read_launches(file: RecordingFile) -> dict[int, CountedLaunch]:
    """Every launch that was counted to its end, by its id. That of a launch by the host is its command's number."""
    try:
        facts = {note["id"]: note["facts"] for note in file.notes("counted_kernel")}
        kernels = {
            number: CountedKernel(**{name: each[name] for name in CountedKernel._fields if name in each})
            for number, each in facts.items()
        }
        keys = next((each.get("keys", layout.UNLISTED_KEYS) for each in facts.values()), layout.UNLISTED_KEYS)
        columns = {key: keys.index(key) for key in (*keys, *_NEEDED)}
    except (KeyError, TypeError, ValueError, AttributeError):
        raise file.damaged("the facts of a counted kernel are incomplete") from None
    rows = file.table("count_launches", layout.LAUNCH)
    samples = _by_launch(file.table("count_samples", layout.sample_row(len(keys))))
    runs = _by_launch(file.table("count_runs", layout.RUN))
    buffers = file.table("count_buffers", layout.BUFFER)
    estimates = {int(each["launch"]): each for each in file.table("count_estimates", layout.ESTIMATES)}
    geometries = counted_geometries(file)
    warmth = working_sets(buffers)
    footprints: dict[int, list[int]] = {}
    spans: dict[int, int] = {}
    for command, _, low, high, read, written, _ in buffers.tolist():
        spans[command] = max(spans.get(command, 0), high - low)
        sums = footprints.setdefault(command, [0, 0])
        sums[0] += read
        sums[1] += written
    has_children = set(rows["command"][rows["id"] != rows["command"]].tolist())

    launches = {}
    for row in rows:
        number = int(row["id"])
        command = int(row["command"])
        if number not in samples or number not in runs or row["kernel"] not in kernels:
            continue  # The file is cut short.
        if not _is_sound(row, samples[number], runs[number], estimates.get(number)):
            raise file.damaged("a counted launch has impossible numbers")
        # A tree's footprint is exact as a whole, and only bounds the estimate for each of its launches.
        exact = footprints.get(command, [0, 0])
        estimated = float(row["unique_read"]), float(row["unique_written"])
        unique = np.minimum(exact, estimated) if command in has_children and command in footprints else estimated
        items = float(np.prod(row["global_size"], dtype=float))
        read, written = unique if command in has_children else exact
        of_launch = {
            "unique_read_bytes": read / items,
            "unique_written_bytes": written / items,
            "working_set": warmth.get(command, 0),
            # Memory of unknown size, such as a program's own variables, may lie anywhere.
            "scattered_range": min(float(row["scattered_range"]), spans.get(command, math.inf)),
        }
        found = {}
        for place, geometry in enumerate(geometries):
            own = samples[number]
            own = own[own["counts"][:, columns["geometry"]] == place] if len(geometries) > 1 else own
            if len(own):
                launch = _launch(
                    row, estimates.get(number), kernels[row["kernel"]], own, runs[number], columns, geometry
                )
                launch.work |= of_launch
                launch.work["fill_bytes"] = _fill_bytes(launch.work)
                found[geometry] = launch
        if geometries[0] in found:
            launches[number] = found.pop(geometries[0])
            launches[number].others = found
    return launches


def _fill_bytes(work: Mapping[str, float]) -> float:
    """Stores that leave half of their footprint or more untouched have gaps in every burst."""
    footprint = work["unique_written_bytes"]
    if not footprint or "used_written_bytes" not in work:
        return 0
    gaps = 1 - (work["used_written_bytes"] - work["private_written_bytes"]) / footprint
    return max(0, footprint * min(2 * gaps, 1) - work["unique_read_bytes"]) if gaps > _FEW_GAPS else 0


def _is_sound(row: np.void, samples: Rows, runs: Rows, more: np.void | None) -> bool:
    if not (1 <= row["dimensions"] <= 3 and row["local_size"].all() and row["global_size"].all()):
        return False
    sizes = zip(row["global_size"].tolist(), row["local_size"].tolist(), strict=True)
    groups = math.prod(-(-whole // part) for whole, part in sizes)
    estimates = row[["unique_read", "unique_written", "scattered_range", "busiest_atomics"]].tolist()
    weights = (table[key] for table in (samples, runs) for key in ("summed", "most"))
    numbers = np.concatenate([samples["counts"].ravel(), estimates, () if more is None else more.tolist(), *weights])
    return bool(((numbers >= 0) & (numbers < 1e30)).all()) and groups == sum(runs["groups"].tolist())


def _by_launch(rows: Rows) -> dict[int, Rows]:
    rows = rows[np.argsort(rows["launch"], kind="stable")]
    numbers, starts = np.unique(rows["launch"], return_index=True)
    return dict(zip(numbers.tolist(), np.split(rows, starts[1:]), strict=False))


def _launch(
    row: np.void,
    more: np.void | None,
    kernel: CountedKernel,
    samples: Rows,
    runs: Rows,
    columns: Mapping[str, int],
    geometry: Geometry,
) -> CountedLaunch:
    groups = runs["groups"].astype(np.int64)
    counts = _extrapolate(samples, runs, columns)
    totals = dict(zip(columns, (groups @ counts).tolist(), strict=True))
    group_count = int(groups.sum())
    warps = group_count * -(-int(row["local_size"].prod()) // geometry.warp_size)
    items = float(np.prod(row["global_size"], dtype=float))
    issued = totals["issued"] or 1.0

    imbalance = max(1.0, totals["busiest"] * warps / group_count / issued)
    if more is not None:
        totals["flag_stores"] *= float(more["flag_share"])
        totals["exchanges"] = float(more["exchanges"])
        totals["exchange_passes"] = totals["atomic_passes"] * min(
            1, totals["exchanges"] / (totals["atomic_lanes"] or 1)
        )
        totals["shared_bytes"] = min(float(more["shared_bytes"]), totals["read_bytes"])
    work = {}
    for key in counted_work.COUNTS:
        if key in totals and key in _ALONG_PATH:
            work[key] = totals[key] / group_count / imbalance
        elif key in totals:
            work[key] = totals[key] / (items if key in counted_work.TRAFFIC else warps)
    work["imbalance"] = imbalance
    work["active"] = totals["active"] / issued / geometry.warp_size or 1.0
    passes = totals["atomic_passes"] if more is None else float(more["atomic_passes"])
    work["atomic_spread"] = max(1.0, passes / row["busiest_atomics"]) if row["busiest_atomics"] else 0
    work["reuse_distance"] = totals["reuse_distances"] / (totals["reread_bytes"] or 1)
    if more is None:  # The first layout has distances for the whole group.
        work["reuse_distance"] *= group_count / items
    else:
        far = totals["far_bytes"]
        work["far_distance"] = 2 ** min(totals["far_log_distances"] / far, 64) if far else 0
        work["private_bytes"] = min(totals["private_bytes"] / items, kernel.private_bytes)
        work["live_registers"] = kernel.needed_registers if kernel.needed_registers > _FEW_REGISTERS else 0
        calls = sum(totals[key] * weight for key, weight in layout.WEIGHTS.items()) / warps * imbalance
        work["overlapped_calls"] = max(0, 1 - totals["call_chain"] / group_count / calls) if calls else 0
        work |= {key: float(more[key]) for key in ("sharing", "exchange_conflict")}
    stated = zip(Geometry._fields, geometry, Geometry(), strict=True)
    work |= {name: size for name, size, usual in stated if size != usual or name == "warp_size"}

    own_issued = counts[:, columns["issued"]]
    own_busiest = counts[:, columns["busiest"]]
    times = own_issued * group_count / issued
    own_imbalance = np.maximum(1, own_busiest * warps / group_count / np.maximum(own_issued, 1e-9))
    mean_busiest = totals["busiest"] / group_count
    outlasts = (own_busiest.max() - mean_busiest) * _MOST_RESIDENT > totals["busiest"] / 20
    if not outlasts or max(own_busiest.max() / (mean_busiest or 1), times.max()) < _UNEVEN:
        groups = np.array([group_count])
        times = np.ones(1)
        own_imbalance = np.array([imbalance])
    dimensions = int(row["dimensions"])
    whole, group = (tuple(row[key][:dimensions].tolist()) for key in ("global_size", "local_size"))
    local_memory = kernel.local_memory + int(row["local_bytes"])
    return CountedLaunch(
        int(row["id"]), int(row["command"]), kernel, whole, group, local_memory, work, groups, times, own_imbalance
    )


def _extrapolate(samples: Rows, runs: Rows, columns: Mapping[str, int]) -> Floats:
    """The counts of one group of each run: those of the samples most like it, scaled to its weight."""
    groups = runs["groups"]
    summed = runs["summed"].astype(float)
    most = runs["most"].astype(float)
    sampled = samples["summed"].astype(float) + 1
    distance = np.abs(np.log((summed[:, None] + 1) / sampled))
    if "is_extra" in columns:
        patterns = samples["counts"][:, [columns["read_pattern"], columns["write_pattern"]]]
        apart = np.abs(runs["patterns"][:, None] / layout.PATTERN_SCALE - patterns).sum(axis=2)
        # Other patterns count as another weight does. Which groups are sampled as extras can depend on timing, so
        # they stand only for groups that no other sample is like.
        distance += np.log(2) * np.maximum(apart / _LIKE_PATTERNS - 0.5, 0)
        distance += np.log(2) / 2 * samples["counts"][:, columns["is_extra"]]
    shares = (distance <= distance.min(axis=1, keepdims=True) + np.log(_ALIKE)).astype(float)
    # The first group is always sampled, and often lies at an edge, so it stands for no more than one group.
    shares[:, samples["group"] == 0] *= min(1, len(samples) / groups.sum())
    counts: Floats = shares @ samples["counts"].astype(float)
    scale = np.repeat(((summed + 1) / (shares @ sampled))[:, None], counts.shape[1], axis=1)
    by_busiest = (most + 1) / (shares @ (samples["most"].astype(float) + 1))
    for key in columns.keys() & {*_ALONG_PATH, "busiest", "call_chain"}:
        scale[:, columns[key]] = by_busiest
    scale[:, columns["barriers"]] = np.minimum(by_busiest, scale[:, columns["barriers"]])
    counts *= scale
    return counts
