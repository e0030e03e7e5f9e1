"""Putting a folder back as it was before some runs. No version is lost, and a second call finishes the first."""

import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from crewboard.domain.errors import Conflict, StorageError, TooLarge
from crewboard.settings import disk
from crewboard.workspaces.undo import repositories, scans
from crewboard.workspaces.undo.scans import FILE, FOLDER, LINK, Change, Entry, History
from crewboard.workspaces.undo.snapshots import RunRecord

UNDONE = "undone"  # in the kept folder: the runs' own versions
EARLIER = "earlier"  # and the earlier versions of files that were changed since


@dataclass
class Restored:
    restored: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # changed since, by somebody else


def restore(records: Sequence[RunRecord], contents: Path, kept: Path) -> Restored:
    """Take back the changes of these runs, which are in one folder and come oldest first."""
    folder = records[0].folder
    if not scans.is_direct(folder):
        raise Conflict(f"{folder} has been replaced by a link. Remove the link, then undo again.")
    folder.mkdir(parents=True, exist_ok=True)
    history: History = defaultdict(list)
    for record in records:
        for name, change in record.changes.items():
            history[name].append(change)
    _reopen_folders(folder, history)
    steps, left = _plan(folder, history)
    staying = steps.keys() & _of_repositories(folder, history, left, records[0].ended_ns, contents)
    left |= staying
    steps = {name: step for name, step in steps.items() if name not in staying}
    _check_contents(steps, contents)
    _keep_undone_versions(folder, steps, kept / UNDONE)
    result = _apply(folder, steps, contents)
    result.left = sorted(left.union(result.left))
    for name in result.left:
        earlier = history[name][0].before
        if earlier and earlier.kind != FOLDER:
            (kept / EARLIER / name).parent.mkdir(parents=True, exist_ok=True)
            _put(kept / EARLIER / name, earlier, contents)
    return result


def _reopen_folders(folder: Path, history: History) -> None:
    """Let the owner into each folder that a run closed, as what is inside cannot be compared otherwise."""
    for name in sorted(history):
        after = history[name][-1].after
        closed = after and after.kind == FOLDER and after.mode & 0o500 != 0o500
        before = history[name][0].before
        if closed and before and before.kind == FOLDER and scans.same(scans.look(folder / name), after):
            (folder / name).chmod(before.mode)


def _plan(folder: Path, history: History) -> tuple[dict[str, Change], set[str]]:
    """Return the change to take back at each path, and the paths that somebody else has changed."""
    steps: dict[str, Change] = {}
    left: set[str] = set()
    for name, changes in sorted(history.items()):
        now = scans.look(folder / name)
        if scans.same(now, changes[0].before):
            continue
        wanted = now
        for change in reversed(changes):
            if scans.same(wanted, change.after):
                wanted = change.before
            elif not scans.same(wanted, change.before):
                left.add(name)
                break
        if not scans.same(wanted, now):
            steps[name] = Change(wanted, now)
    return steps, left


def _of_repositories(folder: Path, history: History, left: set[str], since_ns: int, contents: Path) -> set[str]:
    """Return the paths in `.git` folders that stay, as they hold commits which may be somebody else's."""
    whole = set(repositories.used_since(folder, history, left, since_ns))
    staying = {name for name in history if repositories.of(name) in whole}
    for repository in set(repositories.that_grew(history)) - whole:
        staying |= repositories.staying(folder, repository, history, contents)
    return staying


def _check_contents(steps: dict[str, Change], contents: Path) -> None:
    for name, (wanted, _) in steps.items():
        if wanted and wanted.kind == FILE:
            stored = scans.look(contents.resolve() / wanted.content)
            if not stored or stored.content != wanted.content:
                raise StorageError(f"The snapshot's copy of {name!r} is missing or damaged. No file was changed.")


def _keep_undone_versions(folder: Path, steps: dict[str, Change], kept: Path) -> None:
    """Keep each version that is about to go. If one cannot be kept, none is, and nothing has changed."""
    versions = {name: now for name, (_, now) in steps.items() if now and now.kind != FOLDER}
    try:
        for name, entry in versions.items():
            _keep(folder / name, entry, kept / name)
    except (OSError, TooLarge):
        shutil.rmtree(kept, ignore_errors=True)
        raise


def _keep(path: Path, entry: Entry, copy: Path) -> None:
    """On one disk, a hard link takes no room. The file may be the one that has filled the disk."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        os.link(path, copy, follow_symlinks=False)
        return
    if entry.size > shutil.disk_usage(copy.parent).free // 2:
        raise TooLarge(f"There is no room to keep a copy of {path}. Move or delete it, then undo again.")
    with _permitted(path, stat.S_IRUSR):
        shutil.copy2(path, copy, follow_symlinks=False)
    if entry.kind == FILE:
        disk.sync(copy)


@contextmanager
def _permitted(path: Path, rights: int) -> Iterator[None]:
    """Give the owner these rights for a moment."""
    mode = stat.S_IMODE(path.lstat().st_mode)
    if mode & rights == rights:
        yield
        return
    path.chmod(mode | rights)
    try:
        yield
    finally:
        path.chmod(mode)


def _apply(folder: Path, steps: dict[str, Change], contents: Path) -> Restored:
    result = Restored()
    for name, (wanted, now) in reversed(steps.items()):
        if not now or (wanted and wanted.kind == now.kind):
            continue
        if not _remove(folder / name, now):
            result.left.append(name)
        elif not wanted:
            result.removed.insert(0, name)
    occupied = set(result.left)
    for name, (wanted, _) in steps.items():
        if not wanted or name in occupied:
            continue
        path = folder / name
        if not _make_parent(path):
            result.left.append(name)
            continue
        with _permitted(path.parent, stat.S_IWUSR):
            _put(path, wanted, contents)
        result.restored.append(name)
    return result


def _remove(path: Path, entry: Entry) -> bool:
    """Return False for a folder that holds somebody else's files."""
    if entry.kind == FOLDER:
        with _permitted(path, stat.S_IRUSR):
            if any(path.iterdir()):
                return False
    with _permitted(path.parent, stat.S_IWUSR):
        if entry.kind == FOLDER:
            path.rmdir()
        else:
            path.unlink()
    return True


def _make_parent(path: Path) -> bool:
    """Return False if a link or a file is in the way."""
    if not scans.is_direct(path.parent):
        return False
    with suppress(FileExistsError, NotADirectoryError):
        path.parent.mkdir(parents=True, exist_ok=True)
    return path.parent.is_dir()


def _put(path: Path, entry: Entry, contents: Path) -> None:
    if entry.kind == LINK:
        path.unlink(missing_ok=True)
        path.symlink_to(entry.content)
    elif entry.kind == FOLDER:
        path.mkdir(exist_ok=True)
        path.chmod(entry.mode)
    else:
        with (contents / entry.content).open("rb") as stored, disk.whole(path, mode=0o600) as file:
            shutil.copyfileobj(stored, file)
            os.fchmod(file.fileno(), entry.mode)
        os.utime(path, ns=(entry.modified_ns, entry.modified_ns))
