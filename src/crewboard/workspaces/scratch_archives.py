"""A scratch folder as one file, and which run's files a host's copy of it holds."""

import fcntl
import os
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from crewboard.domain.errors import Invalid, TooLarge
from crewboard.workspaces import tar_entries

_HEADER = 512


def _entries(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        yield path
        if path.is_dir() and not path.is_symlink():
            yield from _entries(path)


def _require_within_limit(size: int, limit: int, folder: Path) -> None:
    if size > limit:
        raise TooLarge(f"{folder} holds more than {limit:,} bytes, the limit for sharing it (setting scratch_bytes).")


def pack(folder: Path, target: IO[bytes], limit: int) -> int:
    """Write the folder as a tar, and return its size: 0 if empty. Links stay links; pipes and sockets are left out."""
    if folder.is_symlink():
        raise Invalid(f"The workspace {folder} has been replaced by a link.")
    size = 0
    with tarfile.open(fileobj=target, mode="w") as archive:
        for path in _entries(folder) if folder.is_dir() else ():
            status = path.lstat()
            entry = tarfile.TarInfo(str(path.relative_to(folder)))
            entry.mode = status.st_mode & 0o777
            entry.mtime = status.st_mtime
            entry.size = status.st_size if stat.S_ISREG(status.st_mode) else 0
            size += _HEADER + entry.size
            _require_within_limit(size, limit, folder)
            if stat.S_ISREG(status.st_mode):
                with path.open("rb") as file:
                    archive.addfile(entry, file)
            elif stat.S_ISDIR(status.st_mode):
                entry.type = tarfile.DIRTYPE
                archive.addfile(entry)
            elif stat.S_ISLNK(status.st_mode):
                entry.type = tarfile.SYMTYPE
                entry.linkname = os.readlink(path)
                if Path(entry.linkname).is_relative_to(folder):  # the folder's path differs between hosts
                    entry.linkname = os.path.relpath(entry.linkname, path.parent)
                archive.addfile(entry)
    return size


def unpack(source: Path | None, folder: Path, limit: int) -> None:
    """Replace the folder with a snapshot, or with nothing. If that fails, the folder stays as it was."""
    with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=folder.parent, ignore_cleanup_errors=True) as spare:
        fresh = Path(spare, "new").resolve()
        fresh.mkdir()
        try:
            if source:
                _extract(source, fresh, folder, limit)
        except (tarfile.TarError, FileExistsError, NotADirectoryError) as error:
            raise Invalid(f"The snapshot of {folder.name} is damaged: {error}. Run that card again.") from error
        if os.path.lexists(folder):
            folder.rename(Path(spare, "old"))
        fresh.rename(folder)


def _extract(source: Path, into: Path, folder: Path, limit: int) -> None:
    size = 0
    with tarfile.open(source, "r:") as archive:
        for entry in archive:
            size += _HEADER + entry.size
            _require_within_limit(size, limit, folder)
            tar_entries.extract(archive, entry, into, least_mode=0o600)
            if entry.isfile():
                os.utime(into / entry.name, (entry.mtime, entry.mtime))


class Version:
    """The id of the last run whose files are in this host's copy of a folder, or 0."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def get(self) -> int:
        return int(os.pread(self._descriptor, 20, 0) or 0)

    def is_older_than(self, folder: Path) -> bool:
        """Return whether anything in the folder has changed since `set` was last called."""
        set_at = os.fstat(self._descriptor).st_mtime_ns if self.get() else 0
        return any(path.lstat().st_ctime_ns > set_at for path in (folder, *_entries(folder)))

    def set(self, run_id: int) -> None:
        os.pwrite(self._descriptor, b"%020d" % run_id, 0)


@contextmanager
def version(folder: Path) -> Iterator[Version]:
    """Lock the folder's version against other processes. It is kept beside the folder, out of a worker's reach."""
    notes = folder.parent / ".versions"
    notes.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(notes / folder.name, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield Version(descriptor)
    finally:
        os.close(descriptor)
