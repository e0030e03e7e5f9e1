"""What a folder holds, entry by entry, and how two such listings differ."""

import hashlib
import os
import stat
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

FILE = "file"
FOLDER = "folder"
LINK = "link"
OTHER = "other"  # a pipe, socket or device, which is never opened or restored
_KINDS = {stat.S_IFREG: FILE, stat.S_IFDIR: FOLDER, stat.S_IFLNK: LINK}


class Entry(NamedTuple):
    kind: str
    mode: int
    size: int
    modified_ns: int
    changed_ns: int  # unlike the time of modification, no program can set it back
    inode: int
    content: str = ""  # a link's target, or a file's SHA-256 once it has been read

    def is_untouched_since(self, earlier: "Entry") -> bool:
        return self._replace(content=earlier.content) == earlier


class Change(NamedTuple):
    before: Entry | None
    after: Entry | None


Listing = dict[str, Entry]
Changes = dict[str, Change]
History = dict[str, list[Change]]  # over several runs, oldest first


def _entry(path: str | Path) -> Entry:
    status = os.lstat(path)
    kind = _KINDS.get(stat.S_IFMT(status.st_mode), OTHER)
    size = status.st_size if kind == FILE else 0
    target = os.readlink(path) if kind == LINK else ""
    mode = stat.S_IMODE(status.st_mode)
    return Entry(kind, mode, size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, target)


def is_direct(path: Path) -> bool:
    """Return whether the way to `path` leads through no link."""
    return os.path.realpath(path) == str(path)


def walk(folder: Path, *, skip_unreadable: bool = False) -> Iterator[tuple[str, Entry]]:
    """Yield each entry with its relative path. No link is followed, and no file is read."""
    prefixes = [""] if is_direct(folder) else []
    skipped = (OSError,) if skip_unreadable else (FileNotFoundError,)
    while prefixes:
        prefix = prefixes.pop()
        try:
            names = os.listdir(folder / prefix)
        except skipped:
            continue
        for name in names:
            try:
                entry = _entry(f"{folder}/{prefix}{name}")
            except skipped:
                continue
            if entry.kind == FOLDER:
                prefixes.append(f"{prefix}{name}/")
            if entry.kind != OTHER:
                yield prefix + name, entry


def open_file(path: Path) -> BufferedReader:
    """Open a listed file, without following or waiting for what may have taken its place."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK))


def with_digest(path: Path, entry: Entry) -> Entry:
    """Return the entry with its file's digest, or as it is if the file cannot be read."""
    try:
        with open_file(path) as file:
            return entry._replace(content=hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return entry


def look(path: Path) -> Entry | None:
    """Return what is at `path` now. Behind a link there is nothing of the folder's own."""
    if not is_direct(path.parent) or not os.path.lexists(path):
        return None
    entry = _entry(path)
    return with_digest(path, entry) if entry.kind == FILE else entry


def same(one: Entry | None, other: Entry | None) -> bool:
    if one is None or other is None:
        return one is other
    if (one.kind, one.mode, one.size) != (other.kind, other.mode, other.size):
        return False
    if one.kind == FILE and not (one.content and other.content):
        return one.modified_ns == other.modified_ns
    return one.content == other.content


def differences(before: Listing, after: Listing) -> Changes:
    changes = {name: Change(before.get(name), after.get(name)) for name in sorted(before.keys() | after.keys())}
    return {name: change for name, change in changes.items() if not same(*change)}
