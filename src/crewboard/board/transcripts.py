"""The messages that an agent has exchanged over a task, from which its next run carries on."""

from collections.abc import Sequence

from crewboard.board import packed_runs
from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Task

_PACKED = ""  # the one row that stands for all the messages of a packed run
_UNPACKED = "FROM transcripts WHERE task_id = ? AND run_id = ? AND message <> ?"


def append(tx: Tx, run: Run, messages: Sequence[str]) -> None:
    sql = "INSERT INTO transcripts (task_id, run_id, message) VALUES (?, ?, ?)"
    tx.many(sql, [(run.task_id, run.id, message) for message in messages])


def of(tx: Tx, task_id: str) -> list[str]:
    messages: list[str] = []
    for run_id, message in tx.rows("SELECT run_id, message FROM transcripts WHERE task_id = ? ORDER BY id", task_id):
        messages += packed_runs.messages(tx, run_id) if message == _PACKED else [message]
    return messages


def long_runs(tx: Tx, least_bytes: int, task_id: str | None) -> list[int]:
    """Return the runs, of one task or of all, that have this many bytes of messages that are not packed."""
    sql = "SELECT run_id FROM transcripts {} GROUP BY run_id HAVING SUM(octet_length(message)) >= ?"
    if task_id:
        return tx.column(sql.format("WHERE task_id = ?"), task_id, least_bytes)
    return tx.column(sql.format(""), least_bytes)


def unpacked(tx: Tx, run: Run) -> list[str]:
    return tx.column(f"SELECT message {_UNPACKED} ORDER BY id", run.task_id, run.id, _PACKED)


def mark_packed(tx: Tx, run: Run) -> bool:
    """Leave one row in place of an ended run's messages. Return False if they have been dropped or packed."""
    first = tx.value(f"SELECT MIN(id) {_UNPACKED}", run.task_id, run.id, _PACKED)
    if first is None:
        return False
    tx.rows("UPDATE transcripts SET message = ? WHERE id = ?", _PACKED, first)
    tx.rows(f"DELETE {_UNPACKED}", run.task_id, run.id, _PACKED)
    return True


def last_writer(tx: Tx, task_id: str) -> int | None:
    run_id: int | None = tx.value("SELECT run_id FROM transcripts WHERE task_id = ? ORDER BY id DESC LIMIT 1", task_id)
    return run_id


def resumable(tx: Tx, task: Task) -> bool:
    """Return whether the task's messages are its assignee's. Another profile does not carry on from them."""
    return bool(tx.rows("SELECT 1 FROM runs WHERE id = ? AND profile = ?", last_writer(tx, task.id), task.assignee))


def cards_in_folder(tx: Tx, task: Task) -> list[str]:
    """Return the tasks with saved messages that work in this task's `dir:` folder."""
    sql = """SELECT id FROM tasks WHERE id IN (SELECT task_id FROM transcripts)
             AND workspace_path = ? AND COALESCE(host, '') = ?"""
    return tx.column(sql, task.workspace_path, task.host or "")


def clear(tx: Tx, task_id: str) -> None:
    tx.rows("DELETE FROM transcripts WHERE task_id = ?", task_id)
