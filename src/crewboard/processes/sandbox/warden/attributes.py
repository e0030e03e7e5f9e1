"""Changes of a file's mode, owner and times, which Landlock would allow on any file that the user owns."""

import os

from crewboard.processes.sandbox.warden import kernel
from crewboard.processes.sandbox.warden.calls import Call, Handler, signed
from crewboard.processes.sandbox.warden.kernel import AT_FDCWD

_AT_NO_FOLLOW = 0x100


def _target(call: Call, folder: int, address: int, flags: int) -> str:
    name = call.text(address) if address else ""
    return call.pin_writable(call.path(folder, name), os.O_NOFOLLOW if name and flags & _AT_NO_FOLLOW else 0)


def _mode(call: Call, folder: int, name: int, mode: int, flags: int = 0, *_: int) -> None:
    os.chmod(_target(call, folder, name, flags), mode & 0o7777)


def _owner(call: Call, folder: int, name: int, user: int, group: int, flags: int = 0, *_: int) -> None:
    os.chown(_target(call, folder, name, flags), signed(user), signed(group))


def _times(call: Call, folder: int, name: int, address: int, flags: int, *_: int) -> None:
    times = call.read(address, 32).ljust(32, b"\0") if address else None
    kernel.checked(kernel.LIBC.utimensat(AT_FDCWD, _target(call, folder, name, flags).encode(), times, 0))


HANDLERS: dict[str, Handler] = {
    "chmod": lambda call, name, mode, *_: _mode(call, AT_FDCWD, name, mode),
    "fchmod": lambda call, file, mode, *_: _mode(call, file, 0, mode),
    "fchmodat": lambda call, folder, name, mode, *_: _mode(call, folder, name, mode),
    "fchmodat2": _mode,
    "chown": lambda call, name, user, group, *_: _owner(call, AT_FDCWD, name, user, group),
    "lchown": lambda call, name, user, group, *_: _owner(call, AT_FDCWD, name, user, group, _AT_NO_FOLLOW),
    "fchown": lambda call, file, user, group, *_: _owner(call, file, 0, user, group),
    "fchownat": _owner,
    "utimensat": _times,
}
