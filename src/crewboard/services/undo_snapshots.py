"""Snapshots around a run in a `dir:` workspace. They read the whole folder, so never call this in a transaction."""

import os
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import folder_changes, runs
from crewboard.domain.errors import TooLarge
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.workspaces.undo import snapshots
from crewboard.workspaces.undo.scans import FOLDER, Changes
from crewboard.workspaces.undo.snapshots import UndoStore


def readable(name: str) -> str:
    """Return a file's name as text that can be stored and printed, whatever its bytes."""
    return os.fsencode(name).decode(errors="replace")


def begin(session: Session, task: Task, run: Run) -> Verdict | None:
    """Snapshot the card's folder. If that cannot be done, return the verdict that asks a person."""
    folder = Path(task.workspace_path or "")
    with snapshots.locked(session.home, alone=False):
        record_missed_changes(session)
        try:
            UndoStore(session.home, session.board).take(folder, task.id, run.id, session.settings)
        except (TooLarge, OSError) as error:
            cause = readable(str(error))
        else:
            return None
    with session.write() as tx:
        if folder_changes.is_waived(tx, task.id):
            folder_changes.add(tx, task.id, run.id, [[], [], []], no_snapshot=cause)
            return None
    question = Reason(Code.NO_SNAPSHOT, folder=str(folder), error=cause)
    return Verdict.because(Outcome.BLOCKED, question, BlockKind.NO_SNAPSHOT)


def altered_so_far(session: Session, task: Task) -> list[str]:
    """Return the files that the acting run, or an earlier one of its card that stands, has changed or deleted."""
    with snapshots.locked(session.home, alone=False):
        store = UndoStore(session.home, session.board)
        changes = store.changes_so_far(task.id, session.run_id or 0, session.settings)
    _, changed, deleted = _by_kind(session, changes)
    with session.read() as tx:
        standing = [one for one in folder_changes.of(tx, task.id) if not one.undone_at]
    earlier = [name for one in standing for name in one.changed + one.deleted]
    return sorted({*changed, *deleted, *earlier})


def record_changes(session: Session, run: Run) -> None:
    """Record what a run of this host changed, once its processes are gone. A second call does nothing."""
    with snapshots.locked(session.home, alone=False):
        try:
            _record(session, run)
        except OSError:  # such as a full disk, which must not keep the run open; `record_missed_changes` follows
            return


def record_missed_changes(session: Session) -> None:
    """Record the changes of runs that were closed without that, as by another host. The caller holds the lock."""
    for run_id in UndoStore(session.home, session.board).open_runs():
        with session.read() as tx:
            run = runs.get(tx, run_id)
        if run and run.ended_at:
            _record(session, run)


def _record(session: Session, run: Run) -> None:
    store = UndoStore(session.home, session.board)
    changes = store.compare(run.task_id, run.id, session.settings, run.ended_at)
    if changes:
        paths = _by_kind(session, changes)
        with session.unfenced() as tx:
            folder_changes.add(tx, run.task_id, run.id, paths)
    store.close(run.task_id, run.id)


def _by_kind(session: Session, changes: Changes) -> list[list[str]]:
    """Return the added, the changed and the deleted paths."""
    added: list[str] = []
    changed: list[str] = []
    deleted: list[str] = []
    mask = session.current.mask
    for name, (before, after) in changes.items():
        entry = after or before
        shown = mask(readable(name)) + ("/" if entry and entry.kind == FOLDER else "")
        if not before:
            added.append(shown)
        elif not after:
            deleted.append(shown)
        else:
            changed.append(shown)
    return [added, changed, deleted]


def collect(session: Session) -> list[str]:
    """Remove the snapshots of cards that ended more than `undo_days` ago, and return those cards."""
    store = UndoStore(session.home, session.board)
    if not store.root.exists():
        return []
    with snapshots.locked(session.home, alone=True):
        record_missed_changes(session)
        with session.read() as tx:
            cutoff = tx.now - tx.settings.undo_days * 86400
            expired = sorted(card for card in store.cards() if folder_changes.ended_before(tx, card, cutoff))
        store.forget(set(expired))
    return expired
