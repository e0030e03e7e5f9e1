"""The file that holds a backup or an export: a gzipped tar, written and read as a stream."""

import gzip
import json
import os
import re
import shutil
import stat
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from tempfile import NamedTemporaryFile, SpooledTemporaryFile
from typing import IO

from crewboard.domain.errors import Conflict, Invalid, NotFound, StorageError, phrase
from crewboard.domain.text import slug
from crewboard.settings import disk
from crewboard.workspaces import tar_entries

FORMAT = 1
_MANIFEST = "crewboard.json"
_MEGABYTE = 2**20
_PLACES = re.compile(
    r"config\.toml|current-board|(profiles|threads|databases|shared)/.+|boards/[^/]+/(?!kanban\.db).+", re.S
)
# A link anywhere else would be followed by the board itself.
_LINK_PLACES = re.compile(r"(profiles|threads|boards/[^/]+/workspaces)/[^/]+/.+", re.S)


@dataclass
class Manifest:
    kind: str  # "backup" or "export"
    home: str
    host: str
    boards: list[str]
    format: int = FORMAT


class Writer:
    def __init__(self, tar: tarfile.TarFile, spool: Path) -> None:
        self._tar = tar
        self._spool = spool

    def add(self, name: str, source: IO[bytes], mode: int = 0o600, modified: float = 0) -> None:
        """Add a file. It may be changing, and a tar header states the size first, so it is copied beforehand."""
        with SpooledTemporaryFile(_MEGABYTE, dir=str(self._spool)) as copy:
            shutil.copyfileobj(source, copy)
            entry = tarfile.TarInfo(name)
            entry.size = copy.tell()
            entry.mode = mode
            entry.mtime = int(modified)
            copy.seek(0)
            self._put(entry, copy)

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            self.add(name, file)

    def add_folder(self, name: str, folder: Path, wanted: Callable[[str], bool] = bool) -> None:
        """Add a folder that workers may be changing. What vanishes is skipped, and no link inside it is followed.

        `wanted` is asked about each path, from the folder. A folder that is not wanted is not entered.
        """
        if not folder.is_dir():
            return
        top = folder.resolve()
        for path, folders, files, descriptor in os.fwalk(top, onerror=_raise_unless_gone):
            here = Path(path).relative_to(top)
            folders[:] = [child for child in folders if wanted(str(here / child))]
            kept = [child for child in files if wanted(str(here / child))]
            for child in sorted((*folders, *kept)):
                try:
                    self._add_child(f"{name}/{here / child}", child, descriptor)
                except FileNotFoundError:
                    continue
                except PermissionError as error:
                    raise StorageError(f"Cannot read {Path(path, child)}. Make it readable, and try again.") from error

    def _add_child(self, name: str, child: str, parent: int) -> None:
        status = os.lstat(child, dir_fd=parent)
        entry = tarfile.TarInfo(name)
        if stat.S_ISREG(status.st_mode):
            with open(os.open(child, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent), "rb") as file:
                self.add(name, file, status.st_mode & 0o777, status.st_mtime)
        elif stat.S_ISDIR(status.st_mode):
            entry.type = tarfile.DIRTYPE
            entry.mode = 0o700
            self._put(entry)
        elif stat.S_ISLNK(status.st_mode) and _LINK_PLACES.fullmatch(name):
            entry.type = tarfile.SYMTYPE
            entry.linkname = os.readlink(child, dir_fd=parent)
            self._put(entry)

    def _put(self, entry: tarfile.TarInfo, content: IO[bytes] | None = None) -> None:
        self._tar.addfile(entry, content)
        _drop_headers(self._tar)


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _drop_headers(tar: tarfile.TarFile) -> None:
    """Free the headers read or written so far, which tarfile would keep in memory."""
    tar.members.clear()  # type: ignore[attr-defined]


@contextmanager
def writing(path: Path, manifest: Manifest) -> Iterator[Writer]:
    """Write an archive. It is its owner's alone, and gets its name only when it is whole and on the disk."""
    taken = Conflict(phrase("{path} exists already, and is left as it is. Name a new file.", path=path))
    if os.path.lexists(path):
        raise taken
    if not path.parent.is_dir():
        raise NotFound(phrase("There is no folder {folder}. Make it, or name another.", folder=path.parent))
    with ExitStack() as stack:
        draft = stack.enter_context(NamedTemporaryFile(dir=path.parent, prefix=".kanban-partial-", delete=False))
        stack.callback(Path(draft.name).unlink, missing_ok=True)
        with gzip.GzipFile("", "wb", 3, draft) as packed, tarfile.open(fileobj=packed, mode="w|") as tar:
            writer = Writer(tar, path.parent)
            writer.add(_MANIFEST, BytesIO(json.dumps(asdict(manifest)).encode()))
            yield writer
        draft.flush()
        os.fsync(draft.fileno())
        try:
            path.touch(0o600, exist_ok=False)  # a hard link would claim the name too, but FAT has none
        except FileExistsError:
            raise taken from None
        os.replace(draft.name, path)
    disk.sync(path.parent)


def unpack(path: Path, folder: Path) -> Manifest:
    """Unpack an archive into an empty folder. This returns only if the checksum of the whole archive is right."""
    if not path.is_file():
        raise NotFound(phrase("There is no file {path}.", path=path))
    try:
        with gzip.open(path) as packed, tarfile.open(fileobj=packed, mode="r|") as tar:
            manifest = _manifest(path, tar)
            _drop_headers(tar)
            while entry := tar.next():
                _extract(tar, entry, folder)
                _drop_headers(tar)
            while packed.read(_MEGABYTE):  # gzip checks its sum at the very end
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, FileExistsError) as error:
        raise damaged(path, error) from error
    return manifest


def damaged(path: Path, cause: object) -> Invalid:
    return Invalid(
        phrase(
            "{path} is damaged, cut short or no Crewboard archive ({cause}). Nothing was changed.",
            path=path,
            cause=cause,
        )
    )


def _manifest(path: Path, tar: tarfile.TarFile) -> Manifest:
    first = tar.next()
    content = tar.extractfile(first) if first and first.name == _MANIFEST and first.isfile() else None
    if not content:
        raise ValueError(f"it does not begin with {_MANIFEST}")
    try:
        fields = json.loads(content.read(_MEGABYTE))
        if fields["format"] > FORMAT:
            raise Invalid(phrase("{path} was written by a newer Crewboard. Upgrade Crewboard to load it.", path=path))
        boards = [slug(board, "board") for board in fields["boards"]]
        return Manifest(str(fields["kind"]), str(fields["home"]), str(fields["host"]), boards)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{_MANIFEST} is incomplete") from error


def _extract(tar: tarfile.TarFile, entry: tarfile.TarInfo, folder: Path) -> None:
    places = _LINK_PLACES if entry.issym() else _PLACES
    if not places.fullmatch(entry.name):
        raise ValueError(f"the entry {entry.name!r} is out of place")
    tar_entries.extract(tar, entry, folder, least_mode=0o400)
    if entry.isfile() and entry.mtime:  # 0 stands for a time that was not kept
        os.utime(folder / entry.name, (entry.mtime, entry.mtime))
