"""What decisions need to know of a task's or a run's past. These columns are no part of the records."""

from typing import NamedTuple

from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.states import Awaiting, BlockKind, Canceller, Status

NOTHING_TO_REPORT = "Nothing to report."  # the result of a silent task; the words alone do not make one silent


class Past(NamedTuple):
    canceller: Canceller | None  # the last time that it was cancelled
    cancelled_awaiting: Awaiting | None  # what it was waiting for then
    was_on_hold: bool
    was_in_triage: bool
    edited_at: float | None


def of(tx: Tx, task_id: str) -> Past:
    row = tx.rows(f"SELECT {', '.join(Past._fields)} FROM tasks WHERE id = ?", task_id)[0]
    canceller, awaiting, was_on_hold, was_in_triage, edited_at = row
    return Past(
        Canceller(canceller) if canceller else None,
        Awaiting(awaiting) if awaiting else None,
        bool(was_on_hold),
        bool(was_in_triage),
        edited_at,
    )


def note_status(tx: Tx, task: Task) -> None:
    """Remember it if the task is now on hold or in triage."""
    if task.block_kind is BlockKind.HOLD:
        tx.rows("UPDATE tasks SET was_on_hold = 1 WHERE id = ?", task.id)
    elif task.status is Status.TRIAGE:
        tx.rows("UPDATE tasks SET was_in_triage = 1 WHERE id = ?", task.id)


def note_cancel(tx: Tx, task: Task, canceller: Canceller) -> None:
    tx.rows("UPDATE tasks SET canceller = ?, cancelled_awaiting = ? WHERE id = ?", canceller, task.awaiting, task.id)


def note_edit(tx: Tx, task_id: str) -> None:
    tx.rows("UPDATE tasks SET edited_at = ? WHERE id = ?", tx.now, task_id)


def note_import(tx: Tx, task_id: str) -> None:
    tx.rows("UPDATE tasks SET imported_at = ? WHERE id = ?", tx.now, task_id)


def note_change(tx: Tx, task_id: str) -> None:
    """Tell the task's live run, and one that waits for its check, that the task was changed from outside."""
    tx.rows("UPDATE runs SET task_changed = 1 WHERE task_id = ? AND (ended_at IS NULL OR verdict IS NOT NULL)", task_id)


def has_changed_since(tx: Tx, run_id: int) -> bool:
    """Return whether the run's task was changed from outside after the run began."""
    return bool(tx.value("SELECT task_changed FROM runs WHERE id = ?", run_id))


def mark_silent(tx: Tx, task: Task) -> None:
    """Note that the task has nothing to report. That holds for as long as its result is `NOTHING_TO_REPORT`."""
    tx.rows("INSERT INTO silent_results (task_id) VALUES (?) ON CONFLICT DO NOTHING", task.id)


def is_silent(tx: Tx, task: Task) -> bool:
    if task.result != NOTHING_TO_REPORT:
        return False
    return bool(tx.rows("SELECT 1 FROM silent_results WHERE task_id = ?", task.id))
