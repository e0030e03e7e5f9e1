"""Landlock's rules for a plan. A rule covers all below it, so a folder with an exception is granted entry by entry."""

import os
import stat
import struct
from contextlib import suppress

from crewboard.processes.sandbox.warden import kernel
from crewboard.processes.sandbox.warden.plan import Plan, is_within

SOCKETS_VERSION = 9  # the first that has a say in which socket files are reached
_SCOPES_VERSION = 6
_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE = 1 << 14
_REACH_SOCKET = 1 << 16
_SIGNALS_AND_ABSTRACT_SOCKETS = 3
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _REACH_SOCKET
_READ = _EXECUTE | _READ_FILE | _LIST
# A command starts in a session of its own, so /dev/tty is never the user's terminal.
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")


def version() -> int:
    return kernel.call(_CREATE, None, 0, 1)


class Ruleset:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._all = (1 << 15) - 1 | (_REACH_SOCKET if plan.version >= SOCKETS_VERSION else 0)
        scopes = _SIGNALS_AND_ABSTRACT_SOCKETS if plan.version >= _SCOPES_VERSION else 0
        self._descriptor = kernel.call(_CREATE, struct.pack("3Q", self._all, 0, scopes), 24, 0)
        for device in _DEVICES:
            self._allow(device, _READ_FILE | _WRITE_FILE)
        self._allow("/proc", _READ_FILE | _LIST)
        for path, access in plan.paths.items():
            if access in ("read", "write"):
                self._grant(path, _READ_FILE | _EXECUTE, {"hide", "private"})
            if access in ("read", "write", "list"):
                self._grant(path, _LIST, {"hide"})
            if access == "write":
                self._grant(path, self._all & ~_READ & ~_MAKE_DEVICES, {"hide", "private", "read"})

    def enforce(self) -> None:
        kernel.call(_RESTRICT, self._descriptor, 0)

    def _grant(self, path: str, rights: int, exceptions: set[str]) -> None:
        """Allow `rights` below the path, but for the paths whose access is one of `exceptions`."""
        public = self._plan.public if rights & _READ_FILE else []
        if path in public:
            self._grant_public(path, rights)
        elif self._plan.below(path) & exceptions or any(is_within(one, path) for one in public):
            for entry in self._entries(path):
                self._grant(entry, rights, exceptions)
        else:
            self._allow(path, rights)

    def _grant_public(self, path: str, rights: int) -> None:
        with suppress(FileNotFoundError):
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode) and mode & stat.S_IROTH:
                self._allow(path, rights)
            elif stat.S_ISDIR(mode) and mode & stat.S_IXOTH:
                for entry in self._entries(path):
                    self._grant_public(entry, rights)

    def _entries(self, folder: str) -> list[str]:
        """Return what is in the folder and has no rule of its own."""
        try:
            entries = [entry.path for entry in os.scandir(folder) if not entry.is_symlink()]
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return []
        return [entry for entry in entries if entry not in self._plan.paths]

    def _allow(self, path: str, rights: int) -> None:
        try:
            target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _OF_FILES
        if rights and os.readlink(f"/proc/self/fd/{target}") == path:  # no link has been put on the way
            kernel.call(_ADD_RULE, self._descriptor, 1, struct.pack("=Qi", rights, target), 0)
        os.close(target)
