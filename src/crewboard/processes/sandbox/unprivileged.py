"""Showing root's sandbox the system as any user sees it.

Root with no capabilities still owns most files, and so reads them. For bubblewrap, a folder is mounted again with its
owners mapped away. The other back ends look for what others may not read.
"""

import ctypes
import os
import stat
import struct
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from crewboard.processes.sandbox.warden.kernel import AT_FDCWD, LIBC, call, checked

_STAGE = "/dev/pts"  # a folder that always exists, and that the sandbox takes nothing from
_NOBODY = 65534

# From Linux's headers. These calls have one number on every architecture, and glibc wraps them only since 2.36.
_OPEN_TREE = 428
_MOVE_MOUNT = 429
_MOUNT_SETATTR = 442
_AT_EMPTY_PATH = 0x1000
_AT_RECURSIVE = 0x8000
_OPEN_TREE_CLONE = 1
_MOVE_MOUNT_F_EMPTY_PATH = 4
_MOUNT_ATTR_IDMAP = 0x100000
_MS_REC = 0x4000
_MS_PRIVATE = 0x40000
_CLONE_NEWNS = 0x20000
_CLONE_NEWUSER = 0x10000000


class Views:
    """Ownerless mounts of `folders` for one command. Close it when the command has started."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._mounts: dict[str, int] = {}
        self.sources: dict[Path, str] = {}  # where the command's process finds each, after `attach`
        self.refused: list[Path] = []  # those that could not be mounted so
        for folder in folders:
            try:
                mount = _ownerless(folder)
            except (OSError, subprocess.SubprocessError):
                self.refused.append(folder)
                continue
            source = f"{_STAGE}/{len(self._mounts)}"
            self._mounts[source] = mount
            self.sources[folder] = source

    def attach(self) -> None:
        """Attach the mounts, in the command's process before it executes. No other process sees them."""
        checked(LIBC.unshare(_CLONE_NEWNS))
        checked(LIBC.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_PRIVATE), None))
        checked(LIBC.mount(b"tmpfs", _STAGE.encode(), b"tmpfs", ctypes.c_ulong(0), None))
        for source, mount in self._mounts.items():
            os.mkdir(source)
            call(_MOVE_MOUNT, mount, b"", AT_FDCWD, source.encode(), _MOVE_MOUNT_F_EMPTY_PATH)

    def close(self) -> None:
        while self._mounts:
            os.close(self._mounts.popitem()[1])


def is_private(path: Path) -> bool:
    """Return whether others may not read the file, or not enter the folder."""
    mode = path.lstat().st_mode
    needed = stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH
    return not mode & needed


def private_in_proc() -> list[str]:
    """Return the files at the top of /proc that only root reads."""
    return [entry.path for entry in os.scandir("/proc") if entry.is_file() and is_private(Path(entry.path))]


def _ownerless(folder: Path) -> int:
    """Return a descriptor of a detached mount of `folder`, in which root owns nothing."""
    mount = call(_OPEN_TREE, AT_FDCWD, bytes(folder), _OPEN_TREE_CLONE | _AT_RECURSIVE | os.O_CLOEXEC)
    try:
        change = struct.pack("4Q", _MOUNT_ATTR_IDMAP, 0, _MS_PRIVATE, _mapping())
        call(_MOUNT_SETATTR, mount, b"", _AT_EMPTY_PATH | _AT_RECURSIVE, change, len(change))
    except BaseException:
        os.close(mount)
        raise
    return mount


@cache
def _mapping() -> int:
    """Return a descriptor of a user namespace that maps root to nobody, and no other user or group."""

    def enter() -> None:
        checked(LIBC.unshare(_CLONE_NEWUSER))

    with subprocess.Popen(["/bin/sh", "-c", "read _"], stdin=subprocess.PIPE, preexec_fn=enter) as holder:
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{holder.pid}/{name}").write_text(f"0 {_NOBODY} 1")
        return os.open(f"/proc/{holder.pid}/ns/user", os.O_RDONLY)


def private_below(folder: Path) -> list[Path]:
    """Return what others may not read there. It can take seconds, but an earlier answer would lack the newest files."""
    private = ["(", "!", "-perm", "-004", "-o", "-type", "d", "!", "-perm", "-001", ")"]
    search = ["find", str(folder), "!", "-type", "l", *private, "-prune", "-print0"]
    found = subprocess.run(search, env={"PATH": os.defpath}, capture_output=True, check=False).stdout
    return [Path(os.fsdecode(name)) for name in found.split(b"\0") if name]
