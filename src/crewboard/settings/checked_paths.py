"""Paths in folders that a worker can change at any moment, also between a check and the use that it allows."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PosixPath
from typing import IO, Any, Self

# Where there is O_PATH, a folder on the way need not be readable.
_ON_THE_WAY = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


class CheckedPath(PosixPath):
    """An absolute path whose links were resolved before it was checked. Using it follows no link.

    Whatever would hand it to the system by name raises `TypeError`, so give a library or a program the open file.
    """

    def __fspath__(self) -> str:
        raise TypeError(f"{self} may be used only through its own methods, which follow no link.")

    @contextmanager
    def _folder(self, *, make: bool = False) -> Iterator[int]:
        """Open the folder that holds it, one name at a time from the root."""
        folder = os.open("/", _ON_THE_WAY)
        try:
            for name in self.parent.parts[1:]:
                if make:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                outer, folder = folder, os.open(name, _ON_THE_WAY, dir_fd=folder)
                os.close(outer)
            yield folder
        except OSError as error:
            cause = "A link has taken its place" if error.errno == errno.ELOOP else error.strerror
            raise OSError(error.errno, cause, str(self)) from None
        finally:
            os.close(folder)

    def _descriptor(self, flags: int) -> int:
        with self._folder() as folder:
            # Without O_NONBLOCK, a pipe in its place would hang the caller.
            return os.open(self.name or ".", flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)

    def open(self, mode: str = "r", **options: Any) -> IO[Any]:  # type: ignore[override]
        """Open an ordinary file to read it."""
        if mode not in ("r", "rb"):
            raise TypeError(f"{self} is written only by `save`, which can follow no link.")
        descriptor = self._descriptor(os.O_RDONLY)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "Not an ordinary file", str(self))
        return open(descriptor, mode, **options)

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return bytes(file.read())

    def children(self) -> list[Self]:
        descriptor = self._descriptor(os.O_RDONLY | os.O_DIRECTORY)
        try:
            return [self / name for name in sorted(os.listdir(descriptor))]
        finally:
            os.close(descriptor)

    def save(self, data: bytes) -> None:
        """Write the file in one step, so that a kill halfway leaves the old one whole. Folders are made as needed."""
        draft = f".new-{os.urandom(16).hex()}"
        with self._folder(make=True) as folder:
            try:
                with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder), "wb") as file:
                    if self.is_file():
                        os.fchmod(file.fileno(), stat.S_IMODE(self.stat().st_mode))
                    file.write(data)
                os.replace(draft, self.name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)

    def stat(self) -> os.stat_result:  # type: ignore[override]
        with self._folder() as folder:
            return os.stat(self.name or ".", dir_fd=folder, follow_symlinks=False)

    def exists(self) -> bool:
        return self._is(bool)

    def is_file(self) -> bool:
        return self._is(stat.S_ISREG)

    def is_dir(self) -> bool:
        return self._is(stat.S_ISDIR)

    def is_symlink(self) -> bool:
        return self._is(stat.S_ISLNK)

    def _is(self, kind: Callable[[int], bool]) -> bool:
        try:
            return kind(self.stat().st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return False
