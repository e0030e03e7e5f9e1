"""Copying the memory that a forked worker will write to, while it still waits for its order.

A forked process shares its parent's pages until it writes to one, and Python writes to every object that it uses.
Copying those pages is half of a worker's start. Workers all start alike, so the first few note which pages they have
copied by their first model request, or by their program's end, and later ones copy just those beforehand. Only page
numbers pass between them. Where the system refuses, workers only start slower.
"""

import ctypes
import mmap
import os
import re
from array import array
from contextlib import suppress
from itertools import chain
from pathlib import Path

EXAMPLES = 3  # how many workers take notes. A page is copied beforehand only if each of them copied it
_WRITABLE_REGION = re.compile(rb"^(\w+)-(\w+) rw-p ", re.MULTILINE)  # a line of /proc/self/maps
_ENTRY_BYTES = 8  # for each page in /proc/self/pagemap
_OWN_PAGE = 1  # the bit, in an entry's last byte, which says that no other process has the page
_IOV_MAX = 1024


class _Notes:
    """What the workers of one fork server have noted, in memory that they all share."""

    def __init__(self) -> None:
        self.regions: list[tuple[int, memoryview]] = []  # an address, and a byte for each page: 1 if it was not copied
        found = _WRITABLE_REGION.findall(Path("/proc/self/maps").read_bytes())
        sizes = {int(start, 16): (int(end, 16) - int(start, 16)) // mmap.PAGESIZE for start, end in found}
        free = memoryview(mmap.mmap(-1, sum(sizes.values())))
        for address, pages in sizes.items():
            self.regions.append((address, free[:pages]))
            free = free[pages:]
        self.workers = mmap.mmap(-1, 1)  # its one byte counts those that have taken notes
        self.has_own = False  # whether this process is one of them
        self.common: list[array[int]] = []  # each has pairs of an address and a size, as one system call takes them

    def add_own(self) -> None:
        """Mark the pages that this process has not copied."""
        with open("/proc/self/pagemap", "rb", buffering=0) as pagemap:
            for address, untouched in self.regions:
                pagemap.seek(address // mmap.PAGESIZE * _ENTRY_BYTES)
                entries = pagemap.read(len(untouched) * _ENTRY_BYTES)
                for page, flags in enumerate(entries[_ENTRY_BYTES - 1 :: _ENTRY_BYTES]):
                    if not flags & _OWN_PAGE:
                        untouched[page] = 1
        self.has_own = True
        self.workers[0] = min(self.workers[0] + 1, EXAMPLES)

    def list_common(self) -> None:
        """List the stretches of pages that no worker has marked, once there are enough examples."""
        if self.common or self.workers[0] < EXAMPLES:
            return
        stretches = [
            (address + stretch.start() * mmap.PAGESIZE, len(stretch[0]) * mmap.PAGESIZE)
            for address, untouched in self.regions
            for stretch in re.finditer(rb"\0+", untouched)
        ]
        for start in range(0, len(stretches), _IOV_MAX):
            self.common.append(array("L", chain.from_iterable(stretches[start : start + _IOV_MAX])))


_notes: _Notes | None = None


def share() -> None:
    """Let the processes that are forked from now on take notes and use them."""
    global _notes
    with suppress(OSError):
        _notes = _Notes()
        os.register_at_fork(before=_notes.list_common)


def note() -> None:
    """Note which pages this worker has copied so far, if it is among the first and has not done so yet."""
    if _notes and not _notes.has_own and _notes.workers[0] < EXAMPLES:
        with suppress(OSError):
            _notes.add_own()


def copy() -> None:
    """Copy the pages that every worker needs, by having the kernel write each onto itself. No content changes."""
    for pairs in _notes.common if _notes else ():
        address, length = pairs.buffer_info()
        stretches = (ctypes.c_void_p(address), ctypes.c_ulong(length // 2))
        ctypes.CDLL(None).process_vm_writev(os.getpid(), *stretches, *stretches, ctypes.c_ulong(0))
