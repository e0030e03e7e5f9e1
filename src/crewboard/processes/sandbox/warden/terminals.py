"""The command's own pseudo-terminals. A rule for /dev/pts would open the user's too, so the warden opens these."""

import errno
import fcntl
import os
import struct
import threading

from crewboard.processes.sandbox.warden import kernel
from crewboard.processes.sandbox.warden.calls import Answer, Call

MOST = 64
_NEW = "/dev/ptmx"
_GET_NUMBER = 0x80045430
_KEPT_FLAGS = os.O_ACCMODE | os.O_NONBLOCK
_lock = threading.Lock()
# Each terminal's own file, by its name. Once it is closed that file opens nothing, whoever gets the name next.
_pinned: dict[str, int] = {}


def open_own(call: Call, path: str, flags: int) -> Answer | None:
    """Answer a call that opens a new terminal, or the other end of one. Return None for any other path."""
    own_flags = flags & _KEPT_FLAGS | os.O_NOCTTY
    with _lock:
        if path == _NEW:
            return call.give(_make(call, own_flags), flags)
        if path in _pinned:
            return call.give(call.open(f"/proc/self/fd/{_pinned[path]}", own_flags), flags)
    return None


def _make(call: Call, flags: int) -> int:
    closed = [name for name, file in _pinned.items() if not os.fstat(file).st_nlink]
    for name in closed:
        os.close(_pinned.pop(name))
    if len(_pinned) >= MOST:
        raise kernel.error(errno.ENOSPC)
    terminal = call.open(_NEW, flags)
    [number] = struct.unpack("I", fcntl.ioctl(terminal, _GET_NUMBER, bytes(4)))
    name = f"/dev/pts/{number}"
    _pinned[name] = os.open(name, os.O_PATH)
    return terminal
