"""What a recording's calls refer to: devices, queues, the shapes of launches, and command buffers."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.readers.recording import rows
from clsim.readers.recording.container import Note, RecordingFile
from clsim.trace.calls import Kind

Size = tuple[int, ...]

# These are bits of CL_QUEUE_PROPERTIES
_OUT_OF_ORDER = 1
_PROFILING = 2
_ON_DEVICE = 4
_ON_DEVICE_DEFAULT = 8
_CPU = 2  # a bit of CL_DEVICE_TYPE
_PRIORITIES = {1: "high", 4: "low"}  # values of CL_QUEUE_PRIORITY_KHR
_LARGEST_RANGE = 2**62


class RecordedDevice(NamedTuple):
    """A device as its driver described it. The same device in several processes is one."""

    name: str
    platform: str
    position: int  # among the devices of its platform
    is_cpu: bool
    compute_units: int
    largest_group: int
    local_memory: int


class Queue(NamedTuple):
    """A queue of the host, or with `on_device` a device queue."""

    device: int  # an index into the devices
    out_of_order: bool
    priority: str  # empty for the default
    sub_device: int  # 0 for the whole device; queues of one sub-device have the same number
    compute_units: int  # that it may use
    on_device: bool
    is_default: bool
    size: int  # of a device queue, in bytes
    profiling: bool  # whether the program itself asked for it


class Shape(NamedTuple):
    """A kernel and the sizes that it was launched with."""

    kernel: str
    global_size: Size
    local_size: Size  # empty where the program left it open
    offset: Size  # empty where it is all zeros
    local_memory: int


@dataclass(frozen=True, eq=False)
class Objects:
    """Each list is in the order in which the recording names its members."""

    devices: list[RecordedDevice]
    queues: list[Queue]
    shapes: list[Shape]  # each once
    command_buffers: list[list[int]]  # the shapes of the launches in each
    queue_ids: NDArray[np.int64]
    shape_of_id: dict[int, int]
    buffer_of_id: dict[int, int]

    def details(self, written: NDArray[np.void]) -> NDArray[np.int32]:
        """The rows' `detail`, with the recording's ids turned into indices, or into -1 where they are unknown."""
        details: NDArray[np.int32] = written["detail"].astype(np.int32)
        for kind, index in ((Kind.KERNEL, self.shape_of_id), (Kind.COMMAND_BUFFER, self.buffer_of_id)):
            own = written["kind"] == kind
            ids, inverse = np.unique(written["detail"][own], return_inverse=True)
            details[own] = np.array([index.get(each, -1) for each in ids.tolist()], np.int32)[inverse]
        return details


def read_objects(file: RecordingFile, written: NDArray[np.void], succeeded: NDArray[np.bool_]) -> Objects:
    """`written` are the rows of the stream of calls. Only shapes that a call which succeeded has used are kept."""
    try:
        devices, queues, queue_ids = _devices_and_queues(file)
        kernels = {
            _number(note, "id"): (str(note["name"]), tuple(map(int, note["required_size"])))
            for note in file.notes("kernel")
        }
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise file.damaged("a device, queue or kernel is not described in full") from None
    buffer_ids = np.unique(written["detail"][succeeded & (written["kind"] == Kind.COMMAND_BUFFER)]).tolist()
    buffered = file.table("buffered", rows.BUFFERED)
    buffered = buffered[np.isin(buffered["buffer"], buffer_ids)]
    used = np.append(written["detail"][succeeded & (written["kind"] == Kind.KERNEL)], buffered["shape"])
    shapes, shape_of_id = _shapes(file, used, kernels)
    buffers: dict[int, list[int]] = {each: [] for each in buffer_ids}
    for buffer, shape in buffered.tolist():
        if shape in shape_of_id:
            buffers[buffer].append(shape_of_id[shape])
    buffer_of_id = {each: index for index, each in enumerate(buffers)}
    return Objects(
        devices, queues, shapes, list(buffers.values()), np.array(queue_ids, np.int64), shape_of_id, buffer_of_id
    )


def _number(note: Note, key: str) -> int:
    if not 0 <= (number := int(note[key])) < 2**63:
        raise ValueError(key)
    return number


def _devices_and_queues(file: RecordingFile) -> tuple[list[RecordedDevice], list[Queue], list[int]]:
    described = {_number(note, "id"): note for note in file.notes("device")}

    def whole(note: Note) -> Note:
        return whole(described[note["parent"]]) if note["parent"] else note

    devices: dict[RecordedDevice, int] = {}
    queues = []
    ids = []
    for note in file.notes("queue"):
        own = described[note["device"]]
        root = whole(own)
        device = RecordedDevice(
            name=str(root["name"]).strip(),
            platform=str(root["platform"]).strip(),
            position=_number(root, "position"),
            is_cpu=bool(_number(root, "type") & _CPU),
            compute_units=max(_number(root, "compute_units"), 1),
            largest_group=_number(root, "largest_group"),
            local_memory=_number(root, "local_memory"),
        )
        bits = _number(note, "properties")
        queue = Queue(
            device=devices.setdefault(device, len(devices)),
            out_of_order=bool(bits & _OUT_OF_ORDER),
            priority=_PRIORITIES.get(note["priority"], ""),
            sub_device=0 if own is root else own["id"],
            compute_units=max(_number(own, "compute_units"), 1),
            on_device=bool(bits & _ON_DEVICE),
            is_default=bool(bits & _ON_DEVICE_DEFAULT),
            size=_number(note, "size"),
            profiling=bool(bits & _PROFILING),
        )
        queues.append(queue)
        ids.append(_number(note, "id"))
    return *_with_overlapping_parts_apart(list(devices), queues), ids


def _with_overlapping_parts_apart(
    devices: list[RecordedDevice], queues: list[Queue]
) -> tuple[list[RecordedDevice], list[Queue]]:
    """Sub-devices that share their compute units with other queues, as the whole device's do, become devices."""
    for number, device in enumerate(devices.copy()):
        parts = {queue.sub_device: queue.compute_units for queue in queues if queue.device == number}
        if sum(parts.values()) <= device.compute_units:
            continue
        new = {part: len(devices) + at for at, part in enumerate(filter(None, parts))}
        devices += [device._replace(compute_units=parts[part]) for part in new]
        queues = [
            queue._replace(device=new[queue.sub_device], sub_device=0) if queue.sub_device in new else queue
            for queue in queues
        ]
    return devices, queues


def _shapes(
    file: RecordingFile, used: NDArray[Any], kernels: dict[int, tuple[str, Size]]
) -> tuple[list[Shape], dict[int, int]]:
    """The distinct shapes, and the index of the one that each id stands for."""
    table = file.table("shapes", rows.SHAPE)
    table = table[np.isin(table["id"], used) & np.isin(table["kernel"], list(kernels))]
    ids = table["id"].tolist()
    table["id"] = 0
    _, first, inverse = np.unique(table.view(f"V{table.itemsize}"), return_index=True, return_inverse=True)
    shapes: dict[Shape, int] = {}
    index = np.zeros(len(first), np.int64)
    for number in np.argsort(first).tolist():
        row = table[first[number]]
        name, required = kernels[int(row["kernel"])]
        whole, local, offset = (
            tuple(row[key][: row["dimensions"]].tolist()) for key in ("global_size", "local_size", "offset")
        )
        if not 1 <= row["dimensions"] <= 3 or max(prod(whole), prod(local), *offset) >= _LARGEST_RANGE:
            raise file.damaged(f"a launch of {name!r} has an impossible range")
        # A kernel that requires a size leaves the runtime no choice.
        local = next((size for size in (local, required[: len(whole)]) if all(size) and len(size) == len(whole)), ())
        shape = Shape(name, whole, local, offset if any(offset) else (), int(row["local_memory"]) % 2**32)
        index[number] = shapes.setdefault(shape, len(shapes))
    return list(shapes), dict(zip(ids, index[inverse].tolist(), strict=True))
