"""Snapshots of `dir:` folders, in a board's `undo` folder.

contents/SHA256     each file's bytes, once
folders/KEY         a folder's last snapshot, which spares the next from reading unchanged files
open/ID-RUN         the snapshot of a run whose changes have not been worked out yet
changes/ID-RUN      what a run changed
kept/ID/TIME/       the versions that an undo did not leave in the folder, as ordinary files
"""

import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from crewboard.domain.errors import TooLarge
from crewboard.settings import disk, file_locks
from crewboard.settings.config import MB, Settings
from crewboard.settings.home import Home
from crewboard.workspaces.undo import scans
from crewboard.workspaces.undo.scans import FILE, Change, Changes, Entry, Listing

NAME = "undo"
_COARSEST_CLOCK_NS = 2 * 10**9

Version = tuple[Path, str]  # a file's place, and the digest of its content


@dataclass
class Snapshot:
    folder: Path
    taken_ns: int = 0
    entries: Listing = field(default_factory=dict)

    def known(self, name: str, entry: Entry) -> Entry | None:
        """Return the file's entry with its digest, if the file is sure to be as it was.

        One that was written just before the snapshot may have been written again within the same tick.
        """
        earlier = self.entries.get(name)
        if earlier and entry.is_untouched_since(earlier) and entry.changed_ns < self.taken_ns - _COARSEST_CLOCK_NS:
            return earlier
        return None


@dataclass
class RunRecord:
    folder: Path
    ended_ns: int
    changes: Changes


@contextmanager
def locked(home: Home, *, alone: bool) -> Iterator[None]:
    """Take the undo lock: shared to snapshot, alone to undo or collect. It is the home's, as boards share folders."""
    home.live.mkdir(exist_ok=True)
    with file_locks.held(home.live / "undo.lock", shared=not alone):
        yield


def _write(file: Path, folder: Path, time_ns: int, entries: Listing | Changes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with disk.whole(file, mode=0o600) as new:
        new.write(json.dumps([str(folder), time_ns, entries]).encode())


def _read_snapshot(file: Path) -> Snapshot:
    folder, taken_ns, entries = json.loads(file.read_bytes())
    return Snapshot(Path(folder), taken_ns, {name: Entry(*values) for name, values in entries.items()})


def _read_record(file: Path) -> RunRecord:
    folder, ended_ns, pairs = json.loads(file.read_bytes())
    changes = {name: Change(*(values and Entry(*values) for values in pair)) for name, pair in pairs.items()}
    return RunRecord(Path(folder), ended_ns, changes)


def _card(file: Path) -> str:
    return file.name.partition("-")[0]


def _run(file: Path) -> int:
    return int(file.name.partition("-")[2])


def _list_within_limits(folder: Path, settings: Settings) -> Listing:
    entries: Listing = {}
    size = 0
    for name, entry in scans.walk(folder):
        entries[name] = entry
        size += entry.size
        if len(entries) > settings.undo_files:
            raise TooLarge(f"it holds more than {settings.undo_files:,} files and folders (setting undo_files)")
        if size > settings.undo_bytes:
            raise TooLarge(f"it holds more than {settings.undo_bytes:,} bytes (setting undo_bytes)")
    return entries


class UndoStore:
    """One board's snapshots. The caller holds `locked`."""

    def __init__(self, home: Home, board: str) -> None:
        self.root = home.boards / board / NAME
        self.contents = self.root / "contents"
        self.kept = self.root / "kept"

    def _files(self, part: str, card: str = "t_*") -> list[Path]:
        return sorted((self.root / part).glob(f"{card}-*"), key=_run)

    def _last_snapshot(self, folder: Path) -> Path:
        return self.root / "folders" / hashlib.sha256(bytes(folder)).hexdigest()

    def take(self, folder: Path, task_id: str, run_id: int, settings: Settings) -> None:
        """Snapshot the folder for a run. Past a limit, raise TooLarge before any file is read."""
        taken_ns = time.time_ns()
        entries = _list_within_limits(folder, settings)
        last_file = self._last_snapshot(folder)
        last = _read_snapshot(last_file) if last_file.exists() else Snapshot(folder)
        entries = {name: last.known(name, entry) or entry for name, entry in entries.items()}
        self._store_new_files(folder, entries)
        _write(self.root / "open" / f"{task_id}-{run_id}", folder, taken_ns, entries)
        _write(last_file, folder, taken_ns, entries)

    def _store_new_files(self, folder: Path, entries: Listing) -> None:
        unread = [name for name, entry in entries.items() if entry.kind == FILE and not entry.content]
        self.contents.mkdir(parents=True, exist_ok=True)
        needed = sum(entries[name].size for name in unread)
        if needed > shutil.disk_usage(self.contents).free // 2:
            raise TooLarge(f"its {needed:,} bytes would take over half of the free space in {self.root}")
        with tempfile.TemporaryDirectory(prefix=disk.DRAFT, dir=self.root) as spare:
            draft = Path(spare, "draft")
            for name in unread:
                try:
                    digest = _copy(folder / name, draft)
                except FileNotFoundError:
                    del entries[name]
                    continue
                entries[name] = entries[name]._replace(content=digest)
                if not (self.contents / digest).exists():
                    draft.rename(Path(spare, digest))
            draft.unlink(missing_ok=True)
            copies = list(Path(spare).iterdir())
            disk.sync(*copies)  # all at the end, which is far quicker than one by one
            for copy in copies:
                copy.rename(self.contents / copy.name)
        disk.sync(self.contents)

    def open_runs(self) -> list[int]:
        return [_run(file) for file in self._files("open")]

    def changes_so_far(self, task_id: str, run_id: int, settings: Settings) -> Changes:
        """Return what a live run has changed, and store nothing. With no snapshot, that is nothing."""
        file = self.root / "open" / f"{task_id}-{run_id}"
        if not file.exists():
            return {}
        before = _read_snapshot(file)
        return scans.differences(before.entries, _list_again(before, settings.undo_bytes))

    def compare(self, task_id: str, run_id: int, settings: Settings, ended_at: float | None) -> Changes | None:
        """Work out and store what the run changed. Return None if it has no open snapshot.

        With `ended_at`, the run ended a while ago, and what was written after that is not its work.
        """
        name = f"{task_id}-{run_id}"
        record_file = self.root / "changes" / name
        try:
            before = _read_snapshot(self.root / "open" / name)
        except FileNotFoundError:
            return None
        if record_file.exists():
            return _read_record(record_file).changes
        ended_ns = int(ended_at * 10**9) if ended_at else time.time_ns()
        after = _list_again(before, settings.undo_bytes)
        changes = scans.differences(before.entries, after)
        for path, (_, now) in list(changes.items()) if ended_at else ():
            if now and now.kind != scans.FOLDER and now.changed_ns > ended_ns:
                del changes[path]
        _write(record_file, before.folder, ended_ns, changes)
        return changes

    def close(self, task_id: str, run_id: int) -> None:
        (self.root / "open" / f"{task_id}-{run_id}").unlink(missing_ok=True)

    def records(self, task_id: str) -> dict[int, RunRecord]:
        """Return what each of the task's runs changed, oldest first."""
        return {_run(file): _read_record(file) for file in self._files("changes", task_id)}

    def cards(self) -> set[str]:
        return {_card(file) for file in (*self._files("open"), *self._files("changes"))}

    def size(self) -> int:
        return sum(entry.size for _, entry in scans.walk(self.root, skip_unreadable=True))

    def forget(self, task_ids: Container[str]) -> None:
        """Remove these tasks' snapshots, and every content that no other needs."""
        for file in (*self._files("open"), *self._files("changes")):
            if _card(file) in task_ids:
                file.unlink()
        self._sweep()

    def erase(self, task_ids: Container[str]) -> None:
        """Forget these tasks. Where a later snapshot took in a file of theirs, it gets the version before that."""
        for file in self._files("open"):
            if _card(file) in task_ids:
                self._last_snapshot(_read_snapshot(file).folder).unlink(missing_ok=True)
        replaced: dict[Version | None, Entry | None] = {}  # what each version of theirs took the place of
        for file in self._files("changes"):
            if not (replaced or _card(file) in task_ids):
                continue
            record = _read_record(file)
            changes = {
                name: Change(replaced.get(_version(record, name, before), before), after)
                for name, (before, after) in record.changes.items()
            }
            if _card(file) in task_ids:
                self._last_snapshot(record.folder).unlink(missing_ok=True)
                replaced |= {_version(record, name, after): before for name, (before, after) in changes.items()}
                replaced.pop(None, None)
            elif changes != record.changes:
                real = {name: change for name, change in changes.items() if not scans.same(*change)}
                _write(file, record.folder, record.ended_ns, real)
        self.forget(task_ids)

    def kept_of(self, task_ids: Container[str]) -> list[Path]:
        """Return the folders in which an undo of these tasks has kept files."""
        return sorted(folder for folder in self.kept.glob("*") if folder.name in task_ids and any(folder.iterdir()))

    def _sweep(self) -> None:
        snapshots = [_read_snapshot(file) for file in self._files("open")]
        records = [_read_record(file) for file in self._files("changes")]
        in_use = {self._last_snapshot(one.folder) for one in snapshots}
        in_use |= {self._last_snapshot(one.folder) for one in records}
        for file in list(self.root.glob("folders/*")):
            if file in in_use:
                snapshots.append(_read_snapshot(file))
            else:
                file.unlink()
        needed = {entry.content for snapshot in snapshots for entry in snapshot.entries.values()}
        needed |= {before.content for record in records for before, _ in record.changes.values() if before}
        for file in list(self.contents.glob("*")):
            if file.name not in needed:
                file.unlink()
        for draft in list(self.root.glob(f"{disk.DRAFT}*")):
            shutil.rmtree(draft)
        for part in ("open", "changes"):
            for draft in list(self.root.glob(f"{part}/{disk.DRAFT}*")):
                with suppress(FileNotFoundError):
                    draft.unlink()


def _version(record: RunRecord, name: str, entry: Entry | None) -> Version | None:
    return (record.folder / name, entry.content) if entry and entry.kind == FILE else None


def _copy(source: Path, target: Path) -> str:
    """Copy a file, and return the digest of the bytes that were copied."""
    digest = hashlib.sha256()
    with scans.open_file(source) as original, target.open("wb") as copy:
        while chunk := original.read(MB):
            digest.update(chunk)
            copy.write(chunk)
    return digest.hexdigest()


def _list_again(before: Snapshot, read_limit: int) -> Listing:
    """List the folder, reading only touched files. Past `read_limit` bytes, size and time stand for a content."""
    entries: Listing = {}
    for name, entry in scans.walk(before.folder, skip_unreadable=True):
        known = before.known(name, entry)
        if entry.kind == FILE and not known and entry.size <= read_limit:
            read_limit -= entry.size
            known = scans.with_digest(before.folder / name, entry)
        entries[name] = known or entry
    return entries
