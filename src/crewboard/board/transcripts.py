"""The messages that an agent has exchanged over a task, from which its next run carries on."""

from collections.abc import Sequence

from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Task


def append(tx: Tx, run: Run, messages: Sequence[str]) -> None:
    sql = "INSERT INTO transcripts (task_id, run_id, message) VALUES (?, ?, ?)"
    tx.many(sql, [(run.task_id, run.id, message) for message in messages])


def of(tx: Tx, task_id: str) -> list[str]:
    return tx.column("SELECT message FROM transcripts WHERE task_id = ? ORDER BY id", task_id)


def last_writer(tx: Tx, task_id: str) -> int | None:
    run_id: int | None = tx.value("SELECT run_id FROM transcripts WHERE task_id = ? ORDER BY id DESC LIMIT 1", task_id)
    return run_id


def resumable(tx: Tx, task: Task) -> bool:
    """Another role does not carry on from this one's messages."""
    return bool(tx.rows("SELECT 1 FROM runs WHERE id = ? AND profile = ?", last_writer(tx, task.id), task.assignee))


def cards_in_folder(tx: Tx, task: Task) -> list[str]:
    """Return the tasks with saved messages that work in this task's `dir:` folder."""
    sql = """SELECT id FROM tasks WHERE id IN (SELECT task_id FROM transcripts)
             AND workspace_path = ? AND COALESCE(host, '') = ?"""
    return tx.column(sql, task.workspace_path, task.host or "")


def clear(tx: Tx, task_id: str) -> None:
    tx.rows("DELETE FROM transcripts WHERE task_id = ?", task_id)
