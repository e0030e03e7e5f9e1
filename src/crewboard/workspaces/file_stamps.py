"""The names, sizes and times of a folder's files, which tell cheaply whether any has changed."""

import heapq
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from crewboard.workspaces.rebuilt import is_rebuilt

_LATEST = 100


class FileStamp(NamedTuple):
    modified: int  # in nanoseconds
    name: str
    size: int


class Summary(NamedTuple):
    digest: str
    files: int
    latest: list[FileStamp]  # those that were written last

    def written_after(self, time_ns: int) -> list[str]:
        return sorted(stamp.name for stamp in self.latest if stamp.modified > time_ns)


def of_folder(folder: Path) -> Summary:
    """Sum up all of a folder's files, apart from `.git`, caches and installed packages. Links are not followed."""
    return of_files(folder, (name for name, is_folder in _walk(folder) if not is_folder))


def has_more_than(folder: Path, entries: int) -> bool:
    """Return whether `of_folder` would meet more files and folders than that, without going further."""
    return any(islice(_walk(folder), entries, None))


def of_files(folder: Path, names: Iterable[str]) -> Summary:
    """Sum up those of the files that exist, one at a time. Their order does not matter."""
    total = 0
    files = 0
    latest: list[FileStamp] = []
    for name in names:
        try:
            status = os.lstat(os.path.join(folder, name))
        except OSError:
            continue
        stamp = FileStamp(status.st_mtime_ns, name, status.st_size)
        total += int.from_bytes(sha256(ascii(tuple(stamp)).encode()).digest())
        files += 1
        heapq.heappush(latest, stamp)
        if len(latest) > _LATEST:
            heapq.heappop(latest)
    return Summary(f"{total:x}", files, latest)


def _walk(folder: Path) -> Iterator[tuple[str, bool]]:
    """Yield each name, and whether it is a folder's."""
    waiting = [""]
    while waiting:
        parent = waiting.pop()
        with suppress(OSError), os.scandir(folder / parent) as found:
            for entry in found:
                name = os.path.join(parent, entry.name)
                is_folder = entry.is_dir(follow_symlinks=False)
                yield name, is_folder
                if is_folder and _holds_work(folder / name, folder):
                    waiting.append(name)


def _holds_work(folder: Path, workspace: Path) -> bool:
    try:
        return folder.name != ".git" and not is_rebuilt(folder, workspace)  # even `git status` writes in `.git`
    except OSError:  # it cannot be entered
        return False
