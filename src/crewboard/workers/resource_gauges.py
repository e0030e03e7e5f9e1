"""Whether a run takes more of the machine than it may.

A gauge first reads a figure of the whole machine, which is cheap. It measures the run only when that figure moves.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import psutil

from crewboard.processes import machine, process_trees
from crewboard.processes.growth import Growth
from crewboard.settings import disk_space
from crewboard.settings.config import MB, Settings
from crewboard.settings.disk_space import Disk

# In floors of free space. A run is stopped well above the floor, so that other cards can still start afterwards.
_WATCHED_UNDER = 3
_STOPPED_UNDER = 2
_HARMLESS = 0.25  # what a run may still add to a disk that is running out
_FORESIGHT = 200 * MB  # a small disk's floor is less than a fast writer adds between two looks
_YOUNG_SECONDS = 1  # a file of this age counts whole, as one allocation may begin before a look and show after it

_CLOCK_TICK = 0.02  # a file's times may be this much behind the clock
_SHORT_OF_MEMORY = 0.05  # of the machine's
_MEMORY_SHARE = 1 / 3


class Gauge(Protocol):
    def read(self) -> str | None:
        """Return the reason to stop the run, or None."""


class Pace:
    """Keeps a measurement to a share of one processor."""

    def __init__(self, share: float, least_pause: float = 0) -> None:
        self._share = share
        self._least_pause = least_pause
        self._began = 0.0
        self._next = time.monotonic() + least_pause

    def is_due(self) -> bool:
        self._began = time.thread_time()
        return time.monotonic() >= self._next

    def rest(self) -> None:
        cost = time.thread_time() - self._began
        self._next = time.monotonic() + max(cost / self._share, self._least_pause)


class DiskGauge:
    def __init__(self, place: Path, disk: Disk, folders: Sequence[Path], settings: Settings, began: float) -> None:
        """`disk` is the disk of `place` as the run began. `folders` are the run's own."""
        self.disk = disk  # as it was last seen
        self._place = place
        self._began = began
        self._folders = folders
        self._limit = settings.run_disk_mb * MB
        self._floor = disk.floor(settings)
        self._most_free = disk.free
        self._in_all = self._growth(disk, began)
        self._lately = self._growth(disk, began)  # since the disk last had plenty of room
        self._last_room = disk.room
        self._pace_in_all = Pace(0.05)
        self._pace = Pace(0.05)

    def _growth(self, disk: Disk, since: float) -> Growth:
        least = disk.size // disk.files if disk.files else 0
        young = max(since - _YOUNG_SECONDS, self._began)
        return Growth(disk.device, self._folders, since - _CLOCK_TICK, young - _CLOCK_TICK, least)

    def read(self) -> str | None:
        now = time.time()
        disk = disk_space.disk_of(self._place)
        lost = max(self.disk.room - disk.room, 0)
        self.disk = disk
        self._most_free = max(self._most_free, disk.free)
        if _room_soon(disk, lost) >= _WATCHED_UNDER * self._floor:
            self._lately = self._growth(disk, now)
            return self._over_limit(disk)
        return self._near_floor(disk, lost) or self._over_limit(disk)

    def _near_floor(self, disk: Disk, lost: int) -> str | None:
        harmless = _HARMLESS * self._floor
        falling = self._last_room - disk.room > harmless / 4
        if not (self._pace.is_due() or falling):
            return None
        self._last_room = disk.room
        added = self._lately.look(_pids())
        self._pace.rest()
        own_pace = min(lost, added)  # the rest was written by others, or by the board's snapshot
        if _room_soon(disk, own_pace) >= _STOPPED_UNDER * self._floor or added <= harmless:
            return None
        left = f"{disk.free // MB:,} MB" if disk.room == disk.free else f"room for {disk.free_files:,} files"
        return (
            f"it was filling the disk of {self._place}, which has {left} left (setting disk_floor_mb). "
            f"{_advice(self._lately)}"
        )

    def _over_limit(self, disk: Disk) -> str | None:
        lost = self._most_free - disk.free
        if lost < self._limit / 10 or not self._pace_in_all.is_due():
            return None
        added = self._in_all.look(_pids())
        if added > self._limit:  # one look may count a file that was deleted and the one that took its place
            added = self._in_all.look(_pids())
        self._pace_in_all.rest()
        if added <= self._limit:
            return None
        return (
            f"it added {added // MB:,} MB to the disk of {self._place}, "
            f"and the limit is {self._limit // MB:,} MB (setting run_disk_mb). {_advice(self._in_all)}"
        )


def _room_soon(disk: Disk, pace: int) -> int:
    """Return the room that is left after three more looks, if each finds `pace` bytes less."""
    return disk.room - min(3 * pace, _FORESIGHT)


def _pids() -> list[int]:
    return [process.pid for process in process_trees.descendants()]


def _advice(growth: Growth) -> str:
    largest = f"The file that grew most is {growth.largest_file}. " if growth.largest_file else ""
    return f"{largest}Remove what is not needed, and write less."


class ProcessGauge:
    def __init__(self, settings: Settings) -> None:
        self._limit = min([settings.run_processes, *(limit // 2 for limit in machine.thread_limits())])
        self._others = 0  # the fewest threads that were not this run's, since it was last counted
        self._pace = Pace(0.003, least_pause=2)

    def read(self) -> str | None:
        everyone = machine.thread_count()
        self._others = min(self._others, everyone)
        if 0 < everyone <= self._limit:  # counting the run's own reads every process, which many runs cannot afford
            return None
        if not (self._pace.is_due() or everyone - self._others > self._limit):
            return None
        own = 0
        for process in process_trees.descendants():
            with suppress(psutil.Error):
                own += process.num_threads()
        self._pace.rest()
        self._others = max(everyone - own, 0)
        if own <= self._limit:
            return None
        return (
            f"it had {own:,} processes and threads at once, and the limit is {self._limit:,} "
            "(setting run_processes, or half of what the machine allows). Start fewer at a time."
        )


class MemoryGauge:
    def __init__(self, settings: Settings) -> None:
        self._set_limit = settings.run_memory_mb
        self._pace = Pace(0.05)

    def read(self) -> str | None:
        if not self._pace.is_due():
            return None
        limit = self._limit()
        if limit is None:
            return None
        used = _memory_used(limit)
        self._pace.rest()
        if used <= limit:
            return None
        return (
            f"it used {used // MB:,} MB of memory, and the limit is {limit // MB:,} MB "
            "(setting run_memory_mb, or a third of a machine that is running out). Hold less at a time."
        )

    def _limit(self) -> int | None:
        if self._set_limit:
            return self._set_limit * MB
        memory = psutil.virtual_memory()
        if memory.available > memory.total * _SHORT_OF_MEMORY:
            return None
        return int(memory.total * _MEMORY_SHARE)


def _memory_used(limit: int) -> int:
    """Return the memory in use. Shared pages are split among their users only past `limit`, as that is slow."""
    resident = {}
    for process in (psutil.Process(), *process_trees.descendants()):
        with suppress(psutil.Error):
            resident[process] = process.memory_info().rss
    if sum(resident.values()) > limit:
        for process, size in resident.items():
            with suppress(psutil.Error):
                resident[process] = getattr(process.memory_full_info(), "pss", size)
    return sum(resident.values())
