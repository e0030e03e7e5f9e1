"""Free space: the floor that the board keeps on a disk, and the reserve that it gives up when the disk is full."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.settings.config import MB, Settings
from crewboard.settings.home import Home

RESERVE = 4 * MB
_LARGEST_FLOOR = 0.05  # of the disk, so that a small one can be used


class Disk(NamedTuple):
    device: int
    size: int
    free: int
    files: int  # how many it can hold; 0 if there is no such limit
    free_files: int

    @property
    def room(self) -> int:
        """Free bytes, or as large a share of the disk as it has of its files left, if that is less."""
        if not self.files:
            return self.free
        return min(self.free, self.size * self.free_files // self.files)

    def floor(self, settings: Settings) -> int:
        """Return how many bytes are kept free."""
        return min(settings.disk_floor_mb * MB, int(self.size * _LARGEST_FLOOR))


def disk_of(folder: Path) -> Disk:
    """Return the disk that holds `folder`, or will when it is made."""
    while not os.path.exists(folder):
        folder = folder.parent
    usage = os.statvfs(folder)
    size = usage.f_blocks * usage.f_frsize
    free = usage.f_bavail * usage.f_frsize
    return Disk(os.stat(folder).st_dev, size, free, usage.f_files, usage.f_favail)


def shortage(folder: Path, settings: Settings) -> Reason | None:
    """Return why no run may start on the disk of `folder`, or None."""
    disk = disk_of(folder)
    floor = disk.floor(settings)
    if disk.room >= floor:
        return None
    if disk.free >= floor:
        return Reason(Code.DISK_LOW_ON_FILES, folder=str(folder), files=disk.free_files)
    return Reason(Code.DISK_LOW, folder=str(folder), free_mb=disk.free // MB, floor_mb=floor // MB)


def keep_reserve(home: Home) -> None:
    """Make the reserve, if it is missing and there is room to spare."""
    if not home.reserve.exists() and disk_of(home.live).room > 3 * RESERVE:
        home.reserve.write_bytes(os.urandom(RESERVE))  # a compressing file system would set nothing aside for zeros


def release_reserve(home: Home) -> None:
    """Give the reserve up if the disk is full, so that the board can still be opened and a card be cancelled."""
    with suppress(OSError):  # there is none, or the home is read-only
        if disk_of(home.live).room < RESERVE // 4:
            home.reserve.unlink()
