"""Taking back what a card's runs changed in its `dir:` workspace."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import claims, comments, events, folder_changes, runs, tasks
from crewboard.domain.errors import Conflict, NotFound, phrase
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.domain.text import count, some
from crewboard.services import undo_snapshots
from crewboard.workspaces.undo import repositories, restoring, snapshots
from crewboard.workspaces.undo.snapshots import RunRecord, UndoStore


@dataclass
class Undone:
    """What `undo` did. Paths are relative to `folder`."""

    id: str
    folder: str
    restored: list[str]
    removed: list[str]
    left: list[str]  # somebody changed these after the run, so they stay as they are
    kept_in: str | None  # the folder with the versions that are not in `folder`
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"Undid {self.id} in {self.folder}."
        if self.restored:
            yield f"Put back {count(len(self.restored), 'path')}: {_named(self.restored)}"
        if self.removed:
            yield f"Removed {count(len(self.removed), 'path')} that it added: {_named(self.removed)}"
        if self.left:
            yield f"Left {count(len(self.left), 'path')} that somebody else may have changed: {_named(self.left)}"
        yield from self.notes


def _named(paths: list[str]) -> str:
    return some(folder_changes.visible_first(paths))


def undo(session: Session, task: Task) -> Undone:
    if task.workspace_kind is not WorkspaceKind.DIR or not task.workspace_path:
        raise Conflict(f"{task.id} has a {task.workspace_kind} workspace. Undo is for a dir: folder.")
    store = UndoStore(session.home, session.board)
    with snapshots.locked(session.home, alone=True):  # a run that starts now waits for it before its snapshot
        _refuse_while_written(session, Path(task.workspace_path))
        undo_snapshots.record_missed_changes(session)
        records, notes = _records_to_undo(session, store, task)
        (store.kept / task.id).mkdir(parents=True, exist_ok=True)
        kept = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=store.kept / task.id))
        done = restoring.restore(list(records.values()), store.contents, kept)
        result = _result(task, done, kept, notes)
        with session.write() as tx:
            by = session.actor_name(tx)
            for run_id in records:
                folder_changes.mark_undone(tx, run_id)
            comments.add(tx, task.id, by, session.current.mask(str(result)), None)
            events.record(tx, task.id, EventKind.UNDONE, by=by)
            if not runs.current(tx, tasks.get(tx, task.id)):
                claims.start_over(tx, task.id)  # its agent would carry on from files that are gone
    return result


def _result(task: Task, done: restoring.Restored, kept: Path, notes: list[str]) -> Undone:
    if any(map(repositories.of, done.left)):
        notes.append("New commits stay, since they may be somebody else's. See `git log --all` and `git status`.")
    if (kept / restoring.UNDONE).exists():
        notes.append(f"The card's own versions are in {kept / restoring.UNDONE}")
    if (kept / restoring.EARLIER).exists():
        notes.append(f"The earlier versions of what was left are in {kept / restoring.EARLIER}")
    if not any(kept.iterdir()):
        kept.rmdir()
    return Undone(
        task.id,
        task.workspace_path or "",
        restored=[undo_snapshots.readable(name) for name in done.restored],
        removed=[undo_snapshots.readable(name) for name in done.removed],
        left=[undo_snapshots.readable(name) for name in done.left],
        kept_in=str(kept) if kept.exists() else None,
        notes=notes,
    )


def _refuse_while_written(session: Session, folder: Path) -> None:
    with session.unrestricted():
        boards = session.catalog.names()
    for board in boards:
        with session.unrestricted(), session.on(board) as other, other.read() as tx:
            here = [run.task_id for run in runs.live(tx) if not run.host or session.is_local(run)]
            writers = [task for task in tasks.several(tx, here) if task.workspace_kind is WorkspaceKind.DIR]
        for writer in writers:
            theirs = Path(writer.workspace_path or "")
            if theirs.is_relative_to(folder) or folder.is_relative_to(theirs):
                if session.actor.tenants or session.actor.boards:
                    raise Conflict(phrase("A card is writing in that folder. Wait for it."))
                raise Conflict(f'{writer.id} (board "{board}") is writing in {theirs}. Wait for it, or cancel it.')


def _records_to_undo(session: Session, store: UndoStore, task: Task) -> tuple[dict[int, RunRecord], list[str]]:
    """Return the records of the runs that can be undone here, and a sentence on each run that cannot."""
    with session.read() as tx:
        known = folder_changes.of(tx, task.id)
        attempts_by_id = {run.id: run for run in runs.of(tx, task.id)}
    on_disk = store.records(task.id)
    records: dict[int, RunRecord] = {}
    notes: list[str] = []
    for changes in known:
        run = attempts_by_id[changes.run_id]
        host = run.host or task.host  # a run claimed by hand records none
        if changes.undone_at:
            continue
        if changes.no_snapshot:
            notes.append(f"Run {run.id} had no snapshot, so it cannot be undone: {changes.no_snapshot}.")
        elif run.id in on_disk:
            records[run.id] = on_disk[run.id]
        elif session.in_fleet and host not in (None, session.home.host):
            note = f"Runs on the host {host} are undone there, as no backup has their snapshots."
            if note not in notes:
                notes.append(note)
        else:
            notes.append(f"The snapshot of run {run.id} is gone: gc removes it after undo_days, and no backup has it.")
    if records:
        return records, notes
    if notes:
        raise Conflict(" ".join(notes))
    if known:
        raise Conflict(phrase("{task} has been undone already.", task=task.id))
    raise NotFound(
        phrase(
            "No run of {task} is known to have changed {folder}, so there is nothing to undo.",
            task=task.id,
            folder=task.workspace_path,
        )
    )
