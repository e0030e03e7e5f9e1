"""The list of a task's artifacts and attachments. The bytes are in the board's file store."""

from crewboard.board import events
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import File, Run

FILES = Table("files", File, derived=1)
CURRENT = "kind NOT IN ('superseded', 'replaced')"
_HANDED_IN = "kind IN ('artifact', 'source')"


def add(tx: Tx, task_id: str, run_id: int | None, kind: str, key: str, size: int, by: str) -> File:
    name = key.rpartition("/")[2]
    events.record(tx, task_id, EventKind.ATTACHED, run_id, name=name, by=by)
    return FILES.insert(
        tx, task_id=task_id, run_id=run_id, kind=kind, name=name, key=key, size=size, created_by=by, created_at=tx.now
    )


def keep_artifacts(tx: Tx, run: Run) -> None:
    """Have the run's artifacts supersede those of the same names from earlier runs, which stay as history."""
    sql = f"""UPDATE files SET kind = 'superseded'
             WHERE task_id = ? AND {_HANDED_IN} AND run_id < ? AND name IN (
                 SELECT name FROM files WHERE task_id = ? AND {_HANDED_IN} AND run_id = ?)"""
    tx.rows(sql, run.task_id, run.id, run.task_id, run.id)


def supersede_attachments(tx: Tx, new: File) -> None:
    """Keep the task's earlier attachments of this name only as history."""
    sql = "UPDATE files SET kind = 'replaced' WHERE task_id = ? AND kind = 'attachment' AND name = ? AND id < ?"
    tx.rows(sql, new.task_id, new.name, new.id)


def remove_attachment(tx: Tx, file: File, by: str) -> list[str]:
    """Take an attachment off its task, with its earlier versions. Return their keys."""
    versions = FILES.select(tx, "WHERE task_id = ? AND kind = 'replaced' AND name = ?", file.task_id, file.name)
    versions.append(file)
    tx.many("DELETE FROM files WHERE id = ?", [(one.id,) for one in versions])
    events.record(tx, file.task_id, EventKind.DETACHED, name=file.name, by=by)
    return [one.key for one in versions]


def keys(tx: Tx, task_id: str) -> set[str]:
    return set(tx.column("SELECT key FROM files WHERE task_id = ?", task_id))


def drop_artifacts(tx: Tx, run: Run) -> None:
    tx.rows(f"DELETE FROM files WHERE task_id = ? AND run_id = ? AND {_HANDED_IN}", run.task_id, run.id)


def move_artifacts(tx: Tx, old: Run, new: Run) -> None:
    sql = f"UPDATE files SET run_id = ? WHERE task_id = ? AND run_id = ? AND {_HANDED_IN}"
    tx.rows(sql, new.id, old.task_id, old.id)


def get(tx: Tx, file_id: int) -> File | None:
    return FILES.first(tx, "WHERE id = ?", file_id)


def of(tx: Tx, task_id: str) -> list[File]:
    return FILES.select(tx, f"WHERE task_id = ? AND {CURRENT} ORDER BY id", task_id)


def attachments(tx: Tx, task_id: str) -> list[File]:
    return FILES.select(tx, "WHERE task_id = ? AND kind = 'attachment' ORDER BY id", task_id)


def of_tree(tx: Tx, root_id: str, tenant: str | None, limit: int) -> list[File]:
    """Return the files that the tenant has in a tree: attachments and then artifacts, the newest first."""
    members = "SELECT id FROM tasks WHERE (id = ? OR root_id = ?) AND COALESCE(tenant, '') = ?"
    where = f"WHERE task_id IN ({members}) AND {CURRENT} ORDER BY {_HANDED_IN}, id DESC LIMIT ?"
    return FILES.select(tx, where, root_id, root_id, tenant or "", limit)


def superseded(tx: Tx, task_id: str) -> list[File]:
    return FILES.select(tx, f"WHERE task_id = ? AND NOT {CURRENT} ORDER BY id", task_id)
