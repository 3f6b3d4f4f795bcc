"""Finding everything that a program reads, so that its counts are reused only while all of that is unchanged.

A seccomp filter (see seccomp_unotify(2)) stops each call that names a file until clsim has looked at that file. So it
sees programs in any language, their libraries and their child processes. It needs Linux 5.9 on x86-64.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import hashlib
import os
import re
import select
import socket
import stat
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence

#: For each system call that names a file: which arguments are its folder, its path and the flags of an open.
_NAMING = {
    2: (None, 0, 1),  # open
    4: (None, 0, None),  # stat
    6: (None, 0, None),  # lstat
    21: (None, 0, None),  # access
    59: (None, 0, None),  # execve
    89: (None, 0, None),  # readlink
    257: (0, 1, 2),  # openat
    262: (0, 1, None),  # newfstatat
    267: (0, 1, None),  # readlinkat
    269: (0, 1, None),  # faccessat
    322: (0, 1, None),  # execveat
    332: (0, 1, None),  # statx
    439: (0, 1, None),  # faccessat2
}
_READS = (0, 19, 275)  # read, readv and splice, which matter on standard input
_CONNECT, _EXECVE, _NEWFSTATAT, _SECCOMP = 42, 59, 262, 317
_OPAQUE = (30, 425, 437)  # shmat, io_uring_setup and openat2
_X86_64 = 0xC000003E
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_NOTICE = struct.Struct("QIIiIQ6Q")
_AT_FDCWD, _AT_EMPTY_PATH = -100, 0x1000
_DESCRIPTOR = re.compile(r"/dev/stdin$|/(dev|proc/[^/]+)/fd/\d+$")
_NO_INPUTS = re.compile(r"/(proc|sys)(/|$)|/dev/(null|zero|u?random|tty|pts/\d+|std(out|err))$")


def state_of(path: str, is_listed: bool) -> str:
    """Text that changes when a file does. A folder's entries count only if it `is_listed`."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            names = sorted(os.listdir(os.fsencode(path))) if is_listed else []
            return "folder " + hashlib.sha256(b"\0".join(names)).hexdigest()
    except OSError as error:
        return f"error {error.errno}"
    if not stat.S_ISREG(status.st_mode):
        return "stream"
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Watcher:
    """Run the program within `watching()`, and call `install` in its process before it starts.

    `inputs` then has the state in which it found each file. Paths that begin with one of `ignored` are clsim's own.
    """

    def __init__(self, ignored: Sequence[str]) -> None:
        self.inputs: dict[tuple[str, bool], str] = {}
        #: Whether `inputs` is all that it read. A pipe, a socket or a device could give something else next time.
        self.is_complete = True
        self.read_standard_input = False
        self._ignored = tuple(ignored)
        self._written: set[str] = set()
        self._known_processes: set[int] = set()
        self._ours, self._theirs = socket.socketpair()
        self._libc = ctypes.CDLL(None)
        self._filter = ctypes.create_string_buffer(code := _filter())
        self._program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._filter))

    def install(self) -> None:
        """Put this process and its descendants under the filter."""
        self._libc.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
        listener = self._libc.syscall(_SECCOMP, 1, 8, self._program) if _can_continue() else -1  # with a listener
        socket.send_fds(self._theirs, [b"."], [listener] if listener >= 0 else [])

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Answer the filter while the block runs."""
        thread = threading.Thread(target=self._serve, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._theirs.close()
            thread.join()
            self._ours.close()

    def _serve(self) -> None:
        waiting = select.poll()
        waiting.register(self._ours, select.POLLIN)
        listeners = set()
        is_over = False
        while not is_over:
            for descriptor, events in waiting.poll():
                if descriptor == self._ours.fileno():
                    message, received, *_ = socket.recv_fds(self._ours, 1, 1)
                    is_over = not message
                    self.is_complete &= is_over or bool(received)
                    for listener in received:
                        with contextlib.suppress(OSError):
                            fcntl.ioctl(listener, _SET_FLAGS, 1)  # Take turns on one core, which is quicker.
                        waiting.register(listener, select.POLLIN)
                        listeners.add(listener)
                elif events & select.POLLIN:
                    with _stopped_call(descriptor) as call:
                        self._look_at(*call)
                else:
                    waiting.unregister(descriptor)
        for listener in listeners:
            self._let_go(listener)

    def _let_go(self, listener: int) -> None:
        """A process that outlives the program keeps the filter, and needs someone to let its calls pass."""
        if not _has_no_process(listener, 0):
            self.is_complete = False
            command = [sys.executable, "-I", __file__, str(listener)]
            quiet = subprocess.DEVNULL
            subprocess.Popen(command, pass_fds=[listener], start_new_session=True, stdout=quiet, stderr=quiet)
        os.close(listener)

    def _look_at(self, process: int, number: int, arguments: Sequence[int]) -> None:
        try:
            if process and process not in self._known_processes:
                self._known_processes.add(process)
                self._note(os.readlink(f"/proc/{process}/exe"), None)  # An interpreter is never opened by name.
            if number in _NAMING:
                self._note_named(process, number, arguments)
            elif number in _READS:
                self._note_standard_input(process)
            elif number == _CONNECT:
                family, path = struct.unpack_from("H108s", _memory(process, arguments[1]).ljust(110, b"\0"))
                self.is_complete &= family == socket.AF_UNIX and path[0] != 0
                self._note(os.fsdecode(path.partition(b"\0")[0]), os.O_RDWR)
            elif process:
                self.is_complete = False
        except (OSError, OverflowError):
            self.is_complete = False

    def _note_named(self, process: int, number: int, arguments: Sequence[int]) -> None:
        folder, name, flags = (None if index is None else arguments[index] for index in _NAMING[number])
        if name and (path := os.fsdecode(_memory(process, name).partition(b"\0")[0])):
            if not path.startswith("/"):
                descriptor = _AT_FDCWD if folder is None else ctypes.c_int(folder).value
                start = "cwd" if descriptor == _AT_FDCWD else f"fd/{descriptor}"
                path = os.path.join(os.readlink(f"/proc/{process}/{start}"), path)
            self._note(path, flags)
        if number == _EXECVE:
            self._known_processes.discard(process)

    def _note_standard_input(self, process: int) -> None:
        with contextlib.suppress(OSError):  # One of the two has none.
            if os.path.samestat(status := os.stat(f"/proc/{process}/fd/0"), os.fstat(0)):
                is_stream = not os.path.samestat(status, os.stat(os.devnull))
                self.read_standard_input |= is_stream
                self.is_complete &= not is_stream

    def _note(self, path: str, flags: int | None) -> None:
        """`flags` are those with which the file is opened, and None if it is only looked at."""
        opened = flags is not None
        if _DESCRIPTOR.match(path):
            self.is_complete &= not opened
        elif _NO_INPUTS.match(path) or path.startswith(self._ignored) or path in self._written:
            return
        elif flags is not None and flags & (os.O_TRUNC | os.O_EXCL):
            self._written.add(path)
        elif (path, opened) not in self.inputs and not (flags and flags & os.O_WRONLY):
            state = self.inputs[path, opened] = state_of(path, opened)
            self.is_complete &= not (opened and state == "stream")


def _filter() -> bytes:
    """Classic BPF over `struct seccomp_data`, which has the call at 0, the architecture at 4 and arguments from 16."""

    def load(offset: int) -> tuple[int, int, int, int]:
        return 0x20, 0, 0, offset

    def only_if(value: int, then: int = 1, test: int = 0x15) -> tuple[int, int, int, int]:
        """Skip so many instructions unless what was loaded equals `value`, or with the test 0x45 has its bits."""
        return test, 0, then, value

    allow, notify = (0x06, 0, 0, _ALLOW), (0x06, 0, 0, _NOTIFY)
    code = [load(4), (0x15, 1, 0, _X86_64), notify, load(0)]
    code += [only_if(_NEWFSTATAT, 4), load(40), only_if(_AT_EMPTY_PATH, test=0x45), allow, notify]  # fstat
    for number in _READS:
        code += [only_if(number, 4), load(16), only_if(0), notify, allow]
    for number in (*_NAMING, _CONNECT, *_OPAQUE):
        code += [only_if(number), notify]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*code, allow])


def _can_continue() -> bool:
    """Whether this kernel can let a stopped call go on, and says when a filter's last process has gone."""
    system = os.uname()
    return system.machine == "x86_64" and [int(part) for part in re.findall(r"\d+", system.release)[:2]] >= [5, 9]


def _memory(process: int, address: int) -> bytes:
    """As much of a process's memory as a path can take."""
    with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), 4096, address)


@contextlib.contextmanager
def _stopped_call(listener: int) -> Iterator[tuple[int, int, Sequence[int]]]:
    """The process, number and arguments of the next call, which goes on after the block. All 0 if it was withdrawn."""
    notice = bytearray(_NOTICE.size)
    with contextlib.suppress(OSError):
        fcntl.ioctl(listener, _RECEIVE, notice)
    identity, process, _, number, architecture, _, *arguments = _NOTICE.unpack(notice)
    try:
        yield process, number if architecture == _X86_64 else -1, arguments
    finally:
        with contextlib.suppress(OSError):
            fcntl.ioctl(listener, _SEND, struct.pack("QqiI", identity, 0, 0, 1))  # SECCOMP_USER_NOTIF_FLAG_CONTINUE


def _has_no_process(listener: int, milliseconds: int | None) -> bool:
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    return any(events & select.POLLHUP for _, events in waiting.poll(milliseconds))


if __name__ == "__main__":
    while not _has_no_process(int(sys.argv[1]), None):
        with _stopped_call(int(sys.argv[1])):
            pass
