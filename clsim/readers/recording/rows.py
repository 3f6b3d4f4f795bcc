"""The rows that the layer's host stage writes, as recording/layer/ declares them."""

from __future__ import annotations

from enum import IntEnum, IntFlag

import numpy as np


class Kind(IntEnum):
    """What a call did. Those below `CREATE_USER_EVENT` enqueue a command."""

    KERNEL = 1
    READ = 2
    WRITE = 3
    COPY = 4
    FILL = 5
    MAP = 6
    UNMAP = 7
    MIGRATE = 8
    MARKER = 9
    BARRIER = 10
    NATIVE_KERNEL = 11
    COMMAND_BUFFER = 12
    OTHER_COMMAND = 13
    CREATE_USER_EVENT = 32
    SET_USER_EVENT = 33
    FLUSH = 34
    FINISH = 35
    WAIT = 36
    POLL = 37
    CALLBACK = 38
    BUILD = 39
    SET_DEFAULT_QUEUE = 40
    #: A buffer, an image or SVM is created. TO_DEVICE: the call copies the host's data for it (CL_MEM_COPY_HOST_PTR).
    ALLOCATE = 41
    #: The next command of the thread is the first to use the memory whose ALLOCATE has the id `detail`. The row takes
    #: no time. TO_DEVICE: the host's data is uploaded now (CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR).
    FIRST_USE = 42
    #: The program asked for an event's status and found it complete, but had not been waiting for that as in a POLL.
    LOOK = 43
    #: The last release of memory that a command has used. `detail` is as in FIRST_USE, and its wait list the last use.
    RELEASE = 44


class Flag(IntFlag):
    """Facts about a command."""

    BLOCKING = 1
    TO_HOST = 2
    TO_DEVICE = 4
    PINNED = 8
    IMAGE = 16
    SVM = 32
    UNTOUCHED = 64  # most of the host's pages had never been touched
    EVENT = 128  # the program asked for its event


CALL = np.dtype(
    [
        ("id", "<u4"),
        ("kind", "u1"),
        ("flags", "u1"),
        ("result", "<i2"),
        ("thread", "<u4"),
        ("queue", "<u4"),
        ("detail", "<u4"),
        ("waits", "<u4"),
        ("bytes", "<i8"),
        ("called", "<i8"),
        ("returned", "<i8"),
        ("recording_before", "<i8"),
        ("recording_within", "<i8"),
    ]
)
WAIT = np.dtype("<u4")
STAMPS = np.dtype([("id", "<u4"), ("status", "<i4"), ("stamps", "<i8", 5)])
SHAPE = np.dtype(
    [
        ("id", "<u4"),
        ("kernel", "<u4"),
        ("global_size", "<u8", 3),
        ("offset", "<u8", 3),
        ("local_size", "<u4", 3),
        ("dimensions", "<u4"),
        ("local_memory", "<u8"),
    ]
)
ANNOUNCED = np.dtype([("id", "<u4"), ("shape", "<u4")])
BUFFERED = np.dtype([("buffer", "<u4"), ("shape", "<u4")])
