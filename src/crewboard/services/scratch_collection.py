"""Removing a scratch folder, and its snapshots in the shared store, unless they hold the only copy of a file."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import claims, files, runs, transcripts
from crewboard.domain.errors import NotFound
from crewboard.domain.records import File, Task
from crewboard.services import file_storage, shared_files
from crewboard.workspaces import folders, scratch_archives
from crewboard.workspaces.rebuilt import is_rebuilt


def collect(session: Session, task: Task) -> bool:
    """Remove what can go without loss, and return whether the folder or its snapshots went."""
    folder = folders.location(session.home, session.board, task)
    with session.read() as tx:
        saved = runs.with_snapshot(tx, task.id)
        has_steps = transcripts.last_writer(tx, task.id)
    if saved and session.settings.files_url:
        if not folder.is_dir():  # only a host that has the files can judge them
            return False
        with scratch_archives.version(folder) as held:
            if held.get() < saved[-1].id:
                is_unchanged = held.get() in (run.id for run in saved) and not held.is_older_than(folder)
                is_spare = is_unchanged or not _has_only_copy(session, task, folder)
                return is_spare and folders.collect(session.home, session.board, task.id)
    if _has_only_copy(session, task, folder):
        _remove_rebuilt(folder)
        return False
    if has_steps:  # they speak of these files, on whichever host the card is retried
        with session.write() as tx:
            claims.start_over(tx, task.id)
    return shared_files.collect(session, task) | folders.collect(session.home, session.board, task.id)


def _remove_rebuilt(folder: Path) -> None:
    """Remove the caches and installed packages of a folder that stays."""
    for parent, inner, _ in os.walk(folder):
        for name in inner:
            if is_rebuilt(Path(parent, name), folder):
                shutil.rmtree(Path(parent, name), ignore_errors=True)  # which refuses a link


def _has_only_copy(session: Session, task: Task, folder: Path) -> bool:
    """Return whether the folder has a file that the card's stored files lack. One that cannot be read counts."""
    if not folders.is_real(folder):
        return False
    with session.read() as tx:
        stored = files.of(tx, task.id) + files.superseded(tx, task.id)
    given = [folder / folders.REVIEWED_DIFF, folder / folders.RESOLUTION_DIFF] if task.review_of else []
    try:
        return any(path not in given and not _is_stored(session, path, stored) for path in _own_files(folder))
    except (OSError, NotFound):
        return True


def _own_files(folder: Path) -> Iterator[Path]:
    """Yield the regular files, apart from caches and installed packages."""
    queue = [folder]
    for parent in queue:
        for path in parent.iterdir():
            if path.is_symlink() or is_rebuilt(path, folder):
                continue
            if path.is_file():
                yield path
            elif path.is_dir():
                queue.append(path)


def _is_stored(session: Session, path: Path, stored: list[File]) -> bool:
    size = path.stat().st_size
    copies = (file_storage.local(session, file.key) for file in stored if file.size == size)
    return any(filecmp.cmp(path, copy, shallow=False) for copy in copies)
