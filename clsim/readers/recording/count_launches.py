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
    "missed_lines",
    "local_waits",
    "issued",
    "active",
    "busiest",
    "barriers",
    "atomic_passes",
)
_OF_LAUNCH = ("unique_read_bytes", "unique_written_bytes", "working_set", "scattered_range")
_BLOCK = 4096
#: Samples whose weights lie within this factor of the one nearest to a group all stand for that group.
_ALIKE = 1.1
#: Patterns of addresses that differ by no more than this are alike, as in `count_sampling.c`.
_LIKE_PATTERNS = 1.5
#: Gaps of up to this share of a footprint may be an error of sampling.
_FEW_GAPS = 0.1
#: A group whose scattered accesses span more than this share of the launch's has no part of its own.
_OWN_PART = 0.5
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
    tables = (
        _ByLaunch(file.table("count_samples", layout.sample_row(len(keys))), rows["id"]),
        _ByLaunch(file.table("count_runs", layout.RUN), rows["id"]),
        _ByLaunch(file.table("count_estimates", layout.ESTIMATES), rows["id"]),
    )
    of_launches = _footprints(rows, file.table("count_buffers", layout.BUFFER))
    geometries = counted_geometries(file)

    def read(at: int) -> CountedLaunch | None:
        row = rows[at]
        samples, runs, estimates = (table.rows(at) for table in tables)
        more = estimates[-1] if len(estimates) else None
        if not len(samples) or not len(runs) or row["kernel"] not in kernels:
            return None  # The file is cut short.
        if not _is_sound(row, samples, runs, more):
            raise file.damaged("a counted launch has impossible numbers")
        found = {}
        for place, geometry in enumerate(geometries):
            own = samples[samples["counts"][:, columns["geometry"]] == place] if len(geometries) > 1 else samples
            if len(own):
                found[geometry] = launch = _launch(row, more, kernels[row["kernel"]], own, runs, columns, geometry)
                launch.work |= {key: float(of_launches[key][at]) for key in _OF_LAUNCH}
                if launch.work.get("group_range", 0) > _OWN_PART * launch.work["scattered_range"]:
                    launch.work["group_range"] = 0
                launch.work["fill_bytes"] = _fill_bytes(launch.work)
        if first := found.pop(geometries[0], None):
            first.others = found
        return first

    # Equal launches are read once, and are one object.
    signatures = _hashes(rows, ("id", "command")) + _hashes(of_launches, ()) + sum(each.hashes for each in tables)
    _, first, kind = np.unique(signatures, return_index=True, return_inverse=True)
    distinct = list(map(read, first.tolist()))
    return {
        number: launch for number, k in zip(rows["id"].tolist(), kind.tolist(), strict=True) if (launch := distinct[k])
    }


class _ByLaunch:
    """The rows of a stream for each of some launches. `hashes` are equal where those are, in whatever order."""

    def __init__(self, rows: Rows, launches: Rows) -> None:
        self._rows = rows
        self._order = np.argsort(rows["launch"], kind="stable")
        numbers = rows["launch"][self._order]
        self._first, self._stop = np.searchsorted(numbers, launches), np.searchsorted(numbers, launches, "right")
        hashes = _hashes(rows, ("launch",))[self._order]
        if "groups" in (rows.dtype.names or ()):  # The order of runs is that of the work-groups.
            hashes *= 2 * (np.arange(len(numbers)) - np.searchsorted(numbers, numbers)).astype(np.uint64) + 1
        sums = np.append(np.uint64(0), np.cumsum(hashes))
        self.hashes = sums[self._stop] - sums[self._first]

    def rows(self, at: int) -> Rows:
        return self._rows[self._order[self._first[at] : self._stop[at]]]


def _hashes(rows: Rows, ignored: tuple[str, ...]) -> NDArray[np.uint64]:
    """64 bits for each row, from all its fields but these."""
    hashes = np.zeros(len(rows), np.uint64)
    draw = np.random.default_rng(rows.itemsize)
    for name in rows.dtype.names or ():
        if name not in ignored and len(rows):
            words = rows[name].view(f"u{rows[name].itemsize}").reshape(len(rows), -1)
            factors = draw.integers(2**63, size=words.shape[1], dtype=np.uint64) * 2 + 1
            for first in range(0, len(rows), _BLOCK):
                hashes[first : first + _BLOCK] += words[first : first + _BLOCK] @ factors
            hashes ^= hashes >> 29
            hashes *= factors[0]
    return hashes


def _footprints(rows: Rows, buffers: Rows) -> Rows:
    """For each launch, the keys `_OF_LAUNCH`."""
    commands, place = np.unique(np.append(rows["command"], buffers["command"]), return_inverse=True)
    own, of_buffer = place[: len(rows)], place[len(rows) :]
    is_marked = np.bincount(of_buffer, minlength=len(commands))[own] > 0
    has_children = np.isin(rows["command"], rows["command"][rows["id"] != rows["command"]])
    items = rows["global_size"].prod(1, dtype=float).clip(1)
    found = np.zeros(len(rows), [(key, float) for key in _OF_LAUNCH])
    for way in ("read", "written"):
        exact = np.bincount(of_buffer, buffers[way], len(commands))[own]
        # A tree's footprint is exact as a whole, and only bounds the estimate for each of its launches.
        estimated = np.where(is_marked, np.minimum(exact, rows[f"unique_{way}"]), rows[f"unique_{way}"])
        found[f"unique_{way}_bytes"] = np.where(has_children, estimated, exact) / items
    sets = working_sets(buffers)
    found["working_set"] = [sets.get(command, 0) for command in rows["command"].tolist()]
    spans = np.zeros(len(commands))
    np.maximum.at(spans, of_buffer, buffers["high"].astype(float) - buffers["low"])
    # Memory of unknown size, such as a program's own variables, may lie anywhere.
    found["scattered_range"] = np.minimum(rows["scattered_range"], np.where(is_marked, spans[own], np.inf))
    return found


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
        work["live_registers"] = kernel.registers if kernel.registers > _FEW_REGISTERS else 0
        work["required_size"] = float(kernel.requires_size and kernel.registers > _FEW_REGISTERS)
        work["sunk_registers"] = kernel.sunk_registers * (kernel.sunk_registers > _FEW_REGISTERS + kernel.registers)
        calls = {key: totals[key] * weight / warps * imbalance for key, weight in layout.WEIGHTS.items()}
        hidden = sum(calls[key] for key in layout.OVERLAPPING) - totals["call_chain"] / group_count
        work["overlapped_calls"] = hidden / sum(calls.values()) if hidden > 0 else 0
        work["group_range"] = totals.get("scattered_spans", 0) / (totals.get("scattered") or 1)
        work["races"] = float(kernel.races)
        work |= {key: float(more[key]) for key in ("sharing", "exchange_conflict")}
    stated = zip(Geometry._fields, geometry, Geometry(), strict=True)
    work |= {name: size for name, size, usual in stated if size != usual or name == "warp_size"}

    own_busiest = counts[:, columns["busiest"]]
    times = counts[:, columns["issued"]] * group_count / issued
    mean_busiest = totals["busiest"] / group_count
    outlasts = (own_busiest.max() - mean_busiest) * _MOST_RESIDENT > totals["busiest"] / 20
    if not outlasts or max(own_busiest.max() / (mean_busiest or 1), times.max()) < _UNEVEN:
        groups = np.array([group_count])
        times = np.ones(1)
        own_imbalance = np.array([imbalance])
    else:
        # A group gets the mean mix of work, but its latency is that of its own path.
        paths, of_mean = (_path_cycles(each, columns) for each in (counts, (groups @ counts)[None] / group_count))
        own_imbalance = np.maximum(1, imbalance * paths / np.maximum(times * of_mean, 1e-9))
    dimensions = int(row["dimensions"])
    whole, group = (tuple(row[key][:dimensions].tolist()) for key in ("global_size", "local_size"))
    local_memory = kernel.local_memory + int(row["local_bytes"])
    return CountedLaunch(kernel, whole, group, local_memory, work, groups, times, own_imbalance)


def _path_cycles(counts: Floats, columns: Mapping[str, int]) -> Floats:
    """Roughly how long groups with these counts take alone, on any GPU. Only the ratios are used.

    As in the cost model, a stall on more lines lasts longer, since one of them is likelier to come from DRAM.
    """
    own = {key: counts[:, column] for key, column in columns.items()}
    busiest_lines = own["missed_lines"] * own["busiest"] / np.maximum(own["issued"], 1e-9)
    lines = np.maximum(busiest_lines / np.maximum(own["miss_waits"], 1e-9), 1)
    stalls = 30 * (own["load_waits"] + own["local_waits"]) + 300 * own["miss_waits"] * lines**0.25
    cycles: Floats = np.hypot(4 * own["chain"], 2 * own["busiest"]) + stalls
    return cycles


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
        # Other patterns count as another weight does. The extra samples are the heaviest of their kinds, so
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
