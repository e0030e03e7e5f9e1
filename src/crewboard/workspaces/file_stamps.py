"""The names, sizes and times of a folder's files, which tell cheaply whether any has changed."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class FileStamp(NamedTuple):
    name: str
    size: int
    modified: int  # in nanoseconds


def walk(folder: Path) -> Iterator[str]:
    """Yield the names of the folder's files, those nearest the top first. Links are not followed."""
    queue = [""]
    for parent in queue:
        with suppress(OSError), os.scandir(folder / parent) as found:
            for entry in sorted(found, key=lambda one: one.name):
                name = os.path.join(parent, entry.name)
                if not entry.is_dir(follow_symlinks=False):
                    yield name
                elif entry.name != ".git":  # even `git status` writes there
                    queue.append(name)


def entries(folder: Path, names: Iterable[str]) -> list[FileStamp]:
    """Return an entry for each of the files that exists."""
    found = []
    for name in names:
        with suppress(OSError):
            status = os.lstat(os.path.join(folder, name))
            found.append(FileStamp(name, status.st_size, status.st_mtime_ns))
    return found
