"""Writes that Landlock cannot allow without allowing too much: beside a read-only `.git`, and to /dev/shm.

The warden makes those itself. Every other write is passed on, for Landlock to decide.
"""

import errno
import os
from contextlib import suppress
from pathlib import Path

from crewboard.processes.sandbox.warden import kernel, seccomp, terminals
from crewboard.processes.sandbox.warden.calls import Answer, Call, Handler
from crewboard.processes.sandbox.warden.kernel import AT_FDCWD
from crewboard.processes.sandbox.warden.plan import is_within

_AT_REMOVE_FOLDER = 0x200
_CREAT = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


def _entry(call: Call, folder: int, address: int) -> str | None:
    """Return a pinned way to the named entry of a folder, if it is the warden's to change."""
    plan = call.plan
    try:
        parent, name = os.path.split(call.path(folder, call.text(address)).rstrip("/"))
        pinned = call.pin(parent, os.O_DIRECTORY)
    except OSError:
        return None
    path = os.path.join(os.readlink(pinned), name)
    if name in ("", ".", "..") or not plan.may_change(path) or plan.below(path) - {"write"}:
        return None
    around = [one for one, access in plan.paths.items() if access == "write" and is_within(os.path.dirname(path), one)]
    is_ours = any(one == plan.memory or plan.below(one) - {"write"} for one in around)
    return f"{pinned}/{name}" if is_ours else None


def _masked(call: Call, mode: int) -> int:
    status = Path(f"/proc/{call.pid}/status").read_bytes()
    return mode & 0o7777 & ~int(status.split(b"\nUmask:")[1].split()[0], 8)


def _open(call: Call, folder: int, name: int, flags: int, mode: int, *_: int) -> Answer:
    path = ""
    with suppress(OSError):  # the kernel says what is wrong with the name
        path = call.text(name)
    if answer := terminals.open_own(call, path, flags):
        return answer
    entry = _entry(call, folder, name)
    if not entry or os.path.islink(entry):
        return Answer.PASS
    return call.give(call.open(entry, flags & 0x7FFFFFFF | os.O_NOFOLLOW, _masked(call, mode)), flags)


def _make_folder(call: Call, folder: int, name: int, mode: int, *_: int) -> Answer | None:
    entry = _entry(call, folder, name)
    if not entry:
        return Answer.PASS
    os.mkdir(entry, _masked(call, mode))
    return None


def _remove(call: Call, folder: int, name: int, flags: int, *_: int) -> Answer | None:
    entry = _entry(call, folder, name)
    if not entry:
        return Answer.PASS
    (os.rmdir if flags & _AT_REMOVE_FOLDER else os.unlink)(entry)
    return None


def _symlink(call: Call, target: int, folder: int, name: int, *_: int) -> Answer | None:
    entry = _entry(call, folder, name)
    if not entry:
        return Answer.PASS
    os.symlink(call.text(target), entry)
    return None


def _link(call: Call, old_folder: int, old_name: int, folder: int, name: int, *_: int) -> Answer | None:
    old, new = _entry(call, old_folder, old_name), _entry(call, folder, name)
    if not old or not new:
        return Answer.PASS
    os.link(old, new, follow_symlinks=False)
    return None


def _rename(call: Call, old_folder: int, old_name: int, folder: int, name: int, flags: int, *_: int) -> Answer | None:
    old, new = _entry(call, old_folder, old_name), _entry(call, folder, name)
    if not old and not new:
        return Answer.PASS
    if not old or not new:
        raise kernel.error(errno.EXDEV)  # as between two disks, so the caller copies
    kernel.call(seccomp.numbers()["renameat2"], AT_FDCWD, os.fsencode(old), AT_FDCWD, os.fsencode(new), flags)
    return None


HANDLERS: dict[str, Handler] = {
    "open": lambda call, *rest: _open(call, AT_FDCWD, *rest),
    "creat": lambda call, name, mode, *_: _open(call, AT_FDCWD, name, _CREAT, mode),
    "openat": _open,
    "mkdir": lambda call, *rest: _make_folder(call, AT_FDCWD, *rest),
    "mkdirat": _make_folder,
    "rmdir": lambda call, name, *_: _remove(call, AT_FDCWD, name, _AT_REMOVE_FOLDER),
    "unlink": lambda call, name, *_: _remove(call, AT_FDCWD, name, 0),
    "unlinkat": _remove,
    "symlink": lambda call, target, name, *_: _symlink(call, target, AT_FDCWD, name),
    "symlinkat": _symlink,
    "link": lambda call, old, new, *_: _link(call, AT_FDCWD, old, AT_FDCWD, new),
    "linkat": _link,
    "rename": lambda call, old, new, *_: _rename(call, AT_FDCWD, old, AT_FDCWD, new, 0),
    "renameat": lambda call, old_folder, old, folder, new, *_: _rename(call, old_folder, old, folder, new, 0),
    "renameat2": _rename,
}
