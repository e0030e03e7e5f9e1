"""A system call that waits for the warden's answer."""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress
from enum import Enum, auto

from crewboard.processes.sandbox.warden import kernel
from crewboard.processes.sandbox.warden.plan import Plan

_RECEIVE, _SEND, _IS_WAITING, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_AND_ANSWER = 2
_PATH_BYTES = 4096


class Answer(Enum):
    PASS = auto()  # the kernel carries it out, under Landlock's rules
    GIVEN = auto()


Handler = Callable[..., Answer | None]  # takes the call and its arguments. None says that it has been done


class Call:
    def __init__(self, listener: int, plan: Plan) -> None:
        notice = bytearray(80)
        fcntl.ioctl(listener, _RECEIVE, notice)
        self._id, self.pid, _, self.number, _, _, *self._arguments = struct.unpack("QIIiIQ6Q", notice)
        self._listener = listener
        self.plan = plan
        self.stack = ExitStack()

    def answer(self, handler: Handler) -> None:
        code = 0
        answer = None
        try:
            with self.stack:
                answer = handler(self, *self._arguments)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the caller must not wait for ever
            code = getattr(error, "errno", None) or errno.EINVAL
        if answer is not Answer.GIVEN:
            with suppress(FileNotFoundError):  # it was killed meanwhile
                fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, 0, -code, answer is Answer.PASS))

    def give(self, descriptor: int, flags: int) -> Answer:
        """Answer with a copy of one of the warden's descriptors."""
        request = struct.pack("QIIII", self._id, _AND_ANSWER, descriptor, 0, flags & os.O_CLOEXEC)
        fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(request))
        return Answer.GIVEN

    def read(self, address: int, size: int) -> bytes:
        memory = self.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        fcntl.ioctl(self._listener, _IS_WAITING, struct.pack("Q", self._id))  # so the pid is still the caller's
        return os.pread(memory, size, address)

    def text(self, address: int) -> str:
        return os.fsdecode(self.read(address, _PATH_BYTES).partition(b"\0")[0])

    def path(self, folder: int, name: str) -> str:
        """Return the warden's way to what the caller calls `name`, starting from its descriptor `folder`."""
        own = f"/proc/{self.pid}"
        if name.startswith("/proc/self/"):
            return own + name.removeprefix("/proc/self")
        if name.startswith("/dev/shm/"):
            return self.plan.memory + name.removeprefix("/dev/shm")
        start = f"{own}/cwd" if signed(folder) == kernel.AT_FDCWD else f"{own}/fd/{signed(folder)}"
        return os.path.join(start, name) if name else start

    def open(self, path: str, flags: int, mode: int = 0) -> int:
        descriptor = os.open(path, flags, mode)
        self.stack.callback(os.close, descriptor)
        return descriptor

    def pin(self, path: str, flags: int = 0) -> str:
        """Return a link to the file that is at `path` now. It keeps leading there, whatever is moved."""
        return f"/proc/self/fd/{self.open(path, os.O_PATH | flags)}"

    def pin_writable(self, path: str, flags: int = 0) -> str:
        pinned = self.pin(path, flags)
        if not self.plan.may_change(os.readlink(pinned)):
            raise kernel.error(errno.EACCES)
        return pinned


def signed(argument: int) -> int:
    return ctypes.c_int(argument).value
