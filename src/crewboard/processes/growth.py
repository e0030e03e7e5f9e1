"""How much the calling process and its descendants have added to a disk."""

import ctypes
import os
import stat
import struct
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_SLICE = 0.03  # seconds of one look that go to walking folders, so that a huge tree delays no decision
_LIBC = ctypes.CDLL(None)
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_BTIME_OFFSET = 80


class Growth:
    """Counts the files in `folders`, and those that the processes have open for writing, deleted or not.

    Only a file that was written after `since` counts: whole if it was made after `young`, and otherwise by what it has
    grown since it was first seen here.
    Each new file counts at least `least` bytes, as a disk also holds only so many.
    """

    def __init__(self, device: int, folders: Sequence[Path], since: float, young: float, least: int) -> None:
        self._device = device
        self._folders = folders
        self._since = since
        self._young = young
        self._least = least
        self._first_sizes: dict[int, int] = {}  # of the older files, by inode
        self._walk = self._files()
        self._walked = 0  # in the walk that is under way
        self._in_folders = 0  # by the last whole walk
        self._largest = 0
        self.largest_file: str | None = None

    def look(self, pids: Sequence[int]) -> int:
        """Return the bytes added, as far as they are known by now."""
        self._continue_walk()
        inside = 0
        outside = 0
        for link, name, status in _open_for_writing(pids):
            added = self._added(link, name, status)
            if status.st_nlink and any(Path(name).is_relative_to(folder) for folder in self._folders):
                inside += added
            else:
                outside += added
        return outside + max(inside, self._walked, self._in_folders)

    def _continue_walk(self) -> None:
        pause_at = time.monotonic() + _SLICE
        for path, status in self._walk:
            self._walked += self._added(path, path, status)
            if time.monotonic() > pause_at:
                return
        self._in_folders = self._walked
        self._walked = 0
        self._walk = self._files()

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        waiting = [str(folder) for folder in self._folders]
        while waiting:
            with suppress(OSError), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except OSError:
                        continue
                    if stat.S_ISDIR(status.st_mode):
                        waiting.append(entry.path)
                    yield entry.path, status

    def _added(self, path: str, name: str, status: os.stat_result) -> int:
        if status.st_dev != self._device or status.st_ctime < self._since:
            return 0
        size = status.st_blocks * 512
        if _made_at(path, status) >= self._young:
            added = max(size, self._least)
        else:
            smallest = min(size, self._first_sizes.get(status.st_ino, size))
            self._first_sizes[status.st_ino] = smallest
            added = size - smallest
        if not stat.S_ISREG(status.st_mode):
            return added
        if added > self._largest:
            self._largest = added
            self.largest_file = name
        return added // max(status.st_nlink, 1)


def _made_at(path: str, status: os.stat_result) -> float:
    """Return when the file was made, or else when it last changed, on a file system that does not keep that."""
    if sys.platform == "darwin":
        return status.st_birthtime
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    failed = _LIBC.statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
    (known,) = struct.unpack_from("I", answer)
    if failed or not known & _STATX_BTIME:
        return status.st_ctime
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return float(seconds + nanoseconds / 1e9)


def _open_for_writing(pids: Sequence[int]) -> list[tuple[str, str, os.stat_result]]:
    """Return the link in /proc, name and status of each file that the processes write. It needs Linux."""
    found = {}
    for pid in pids:
        for link in _descriptors(pid):
            with suppress(OSError):
                if not os.lstat(link).st_mode & stat.S_IWUSR:
                    continue
                status = os.stat(link)
                if stat.S_ISREG(status.st_mode):
                    found[status.st_dev, status.st_ino] = (link, os.readlink(link), status)
    return list(found.values())


def _descriptors(pid: int) -> list[str]:
    try:
        return [f"/proc/{pid}/fd/{number}" for number in os.listdir(f"/proc/{pid}/fd")]
    except OSError:
        return []
