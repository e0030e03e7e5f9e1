"""Carrying a run's files between hosts. With no shared store, nothing here does anything.

None of it may be called under the write lock. `Run.snapshot_bytes` is the record of what the store holds: a snapshot
that a run uploads after it was ended elsewhere is never recorded, and so never read.
"""

import io
import tempfile
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import IO

from crewboard.access.session import Session
from crewboard.board import claims, comments, files, run_ending, runs, tasks, transcripts
from crewboard.domain.errors import NotFound
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import Outcome, WorkspaceKind
from crewboard.services import file_storage, run_packing, task_sources
from crewboard.workspaces import folders, scratch_archives

LOG_SECONDS = 2.0


def fetch(session: Session, card: Task) -> None:
    """Bring a card's files, and its scratch folder, up to date on this host."""
    store = file_storage.shared_store(session)
    if not store:
        return
    with session.read() as tx:
        listed = files.of(tx, card.id)
        saved = runs.with_snapshot(tx, card.id)
    for file in listed:
        try:
            file_storage.local(session, file.key)
        except NotFound:
            if file.run_id in (None, *(run.id for run in saved)):  # or it was lost with the host of its run
                raise
    if card.workspace_kind is not WorkspaceKind.SCRATCH:
        return
    folder = folders.location(session.home, session.board, card)
    if not saved and not folder.is_dir():
        return
    with scratch_archives.version(folder) as held:
        if _is_undone(session, card, held.get()):
            scratch_archives.unpack(None, folder, 0)
            folder.rmdir()
            held.set(0)
        if not saved or (folder.is_dir() and held.get() >= saved[-1].id):
            return
        latest = saved[-1]
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=folder.parent) as spare:
            copy = Path(spare, "snapshot") if latest.snapshot_bytes else None
            if not copy or store.get(file_storage.snapshot_key(session.board, card.id, latest.id), copy):
                was_shared = held.get() in (run.id for run in saved)  # otherwise a lost run made the changes
                if was_shared and folder.is_dir() and held.is_older_than(folder):
                    _set_aside(session, card, folder, latest)
                scratch_archives.unpack(copy, folder, max(session.settings.scratch_bytes, latest.snapshot_bytes or 0))
            elif held.get() or not folder.is_dir():  # otherwise the folder was restored here from a backup
                url = session.settings.files_url
                raise NotFound(f"The workspace of {card.id} is not in the file store {url}. Check KANBAN_FILES_URL.")
        held.set(latest.id)


def _set_aside(session: Session, card: Task, folder: Path, latest: Run) -> None:
    """Keep a copy that a person has changed, which a later run's is about to replace."""
    kept = session.home.boards / session.board / "kept" / card.id
    kept.mkdir(parents=True, exist_ok=True)
    place = folder.rename(tempfile.mkdtemp(prefix=f"before-run-{latest.id}-", dir=kept))
    note = f"Files were changed by hand on {session.home.host}, and run {latest.id} lacked them. They are in {place}."
    with session.write() as tx:
        comments.add(tx, card.id, "kanban", note, latest.id)


def _is_undone(session: Session, card: Task, run_id: int) -> bool:
    """Return whether a restore has taken this run out of the task's past."""
    if not run_id:
        return False
    with session.read() as tx:
        run = runs.get(tx, run_id)
    return not run or run.task_id != card.id


def fetch_handoff(session: Session, task: Task) -> None:
    """Fetch the files of a task, of its sources, of its goal and of the work that it follows up."""
    if session.settings.files_url:
        with session.read() as tx:
            cards = task_sources.sources(tx, task)
            given = task_sources.goal_files(tx, task)
            earlier = task_sources.earlier_files(tx, task)
            offered = task_sources.chat_files(tx, task)
        for card in (*cards, task):
            fetch(session, card)
        for file in given + earlier + offered:
            try:
                file_storage.local(session, file.key)
            except NotFound:
                # A run's may have been lost with its host, and a chat must go on without one that nobody asked for.
                if not file.run_id and file not in offered:
                    raise


def begin(session: Session, task: Task, run: Run) -> None:
    """Fetch what the run may read. It starts over unless this host has the files that its earlier steps made."""
    if not file_storage.agreed_store(session):
        return
    fetch_handoff(session, task)
    if task.workspace_kind is not WorkspaceKind.SCRATCH:
        return
    with session.read() as tx:
        writer = runs.get(tx, transcripts.last_writer(tx, task.id) or 0)
    folder = folders.location(session.home, session.board, task)
    with scratch_archives.version(folder) as held:
        if writer:
            made_here = writer.host == run.host and not held.get()
            has_its_files = folder.is_dir() and (held.get() >= writer.id or made_here)
            if not has_its_files:
                with session.write() as tx:
                    claims.start_over(tx, task.id)
        held.set(run.id)


def upload(session: Session, task: Task, run: Run) -> int | None:
    """Upload what a run of this host has left, once its processes are gone. Returns its `snapshot_bytes`."""
    if not file_storage.agreed_store(session):
        return None
    put_log(session, run)
    put_files(session, run)
    return _put_workspace(session, task, run)


def adopt(session: Session, task: Task, run_id: int) -> None:
    """Upload the log and scratch folder that this host has, as what an imported run left."""
    if not session.settings.files_url:
        return
    with session.read() as tx:
        run = next(run for run in runs.of(tx, task.id) if run.id == run_id)
    put_log(session, run)
    if task.workspace_kind is WorkspaceKind.SCRATCH and task.workspace_path:
        with scratch_archives.version(folders.location(session.home, session.board, task)) as held:
            held.set(run.id)
        size = _put_workspace(session, task, run)
        with session.write() as tx:
            runs.update(tx, run, snapshot_bytes=size)


def upload_changes(session: Session, task: Task) -> None:
    """Upload the scratch folder of a card with no run, if a person has changed this host's copy and it is the latest.

    The store keeps one copy for each run, so the change is recorded as a run.
    """
    folder = folders.location(session.home, session.board, task)
    if task.workspace_kind is not WorkspaceKind.SCRATCH or task.current_run_id or not folder.is_dir():
        return
    with session.read() as tx:
        saved = [run.id for run in runs.with_snapshot(tx, task.id)]
    with scratch_archives.version(folder) as held:
        if held.get() < max(saved, default=0) or not held.is_older_than(folder):
            return
        with session.write() as tx:
            if tasks.get(tx, task.id).current_run_id:
                return
            run = runs.open_for(tx, task, 0, host=session.home.host, profile=None)
            run_ending.close(tx, run, Verdict(Outcome.RECLAIMED, "A person changed files in the workspace."))
        size = _put_snapshot(session, folder, run)
        held.set(run.id)
        with session.write() as tx:
            runs.update(tx, run, snapshot_bytes=size)


def _put_workspace(session: Session, task: Task, run: Run) -> int | None:
    if task.workspace_kind is not WorkspaceKind.SCRATCH or not session.settings.files_url:
        return 0
    folder = folders.location(session.home, session.board, task)
    with scratch_archives.version(folder) as held:
        if held.get() != run.id:  # the run never had the folder, which may be stale
            return None
        size = _put_snapshot(session, folder, run)
        held.set(run.id)  # what changes after this was changed by hand
    return size


def _put_snapshot(session: Session, folder: Path, run: Run) -> int:
    store = file_storage.agreed_store(session)
    assert store
    with tempfile.TemporaryFile(dir=folder.parent) as packed:
        size = scratch_archives.pack(folder, packed, session.settings.scratch_bytes)
        if size:
            packed.seek(0)
            store.put(file_storage.snapshot_key(session.board, run.task_id, run.id), packed)
    return size


def put_files(session: Session, run: Run, done: Container[str] = ()) -> list[str]:
    """Upload the files that a run has declared, except `done`. Its own `kanban` calls have no key to the store."""
    with session.read() as tx:
        keys = [file.key for file in files.of(tx, run.task_id) if file.run_id == run.id and file.key not in done]
    for key in keys:
        path = session.file_store / key
        if path.is_file():
            file_storage.put(session, key, path)
    return keys


def put_log(session: Session, run: Run) -> None:
    path = session.home.log(session.board, run.task_id, run.id)
    if not path.exists():
        return
    if store := file_storage.agreed_store(session):
        so_far = io.BytesIO(path.read_bytes())  # read at once, as the log may grow or shrink
        store.put(file_storage.log_key(session.board, run), so_far)


def open_log(session: Session, run: Run) -> IO[bytes] | None:
    """Open a run's log, wherever it is kept. Return None if it has none."""
    path = session.home.log(session.board, run.task_id, run.id)
    with suppress(FileNotFoundError):
        return path.open("rb")
    packed = run_packing.log(session, run)
    if packed is not None:
        return io.BytesIO(packed)
    with suppress(FileNotFoundError):
        return _fetch_log(session, run, path).open("rb")
    return None


def _fetch_log(session: Session, run: Run, path: Path) -> Path:
    """Fetch the log of a run on another host, and return where it is. There may be no such file."""
    store = file_storage.shared_store(session)
    if not store:
        return path
    so_far = path.with_suffix(".part")
    if run.ended_at:
        store.get(file_storage.log_key(session.board, run), path)
        so_far.unlink(missing_ok=True)
        return path
    if run.host == session.home.host:
        return path
    with suppress(FileNotFoundError):
        if time.time() - so_far.stat().st_mtime < LOG_SECONDS / 2:
            return so_far
    store.get(file_storage.log_key(session.board, run), so_far)
    return so_far


def collect(session: Session, task: Task) -> bool:
    """Remove a card's snapshots from the store."""
    store = file_storage.agreed_store(session) if session.settings.files_url else None
    if not store:
        return False
    with session.read() as tx:
        saved = [run for run in runs.of(tx, task.id) if run.snapshot_bytes]
    if saved:
        store.delete(file_storage.snapshots_key(session.board, task.id))
        with session.write() as tx:
            for run in saved:
                runs.update(tx, run, snapshot_bytes=0)
    return bool(saved)
