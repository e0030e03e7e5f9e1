"""A task's thread."""

from crewboard.board import events
from crewboard.board.connection import Tx
from crewboard.board.tables import Table
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Comment

COMMENTS = Table("comments", Comment)


def add(tx: Tx, task_id: str, author: str, body: str, run_id: int | None) -> Comment:
    events.record(tx, task_id, EventKind.COMMENTED, run_id, author=author, body=body)
    return COMMENTS.insert(tx, task_id=task_id, run_id=run_id, author=author, body=body, created_at=tx.now)


def of(tx: Tx, task_id: str, after: int = 0) -> list[Comment]:
    return COMMENTS.select(tx, "WHERE task_id = ? AND id > ? ORDER BY id", task_id, after)


def newest(tx: Tx, task_id: str, limit: int, *, by_people: bool) -> list[Comment]:
    who = "run_id IS NULL" if by_people else "run_id IS NOT NULL"
    return COMMENTS.select(tx, f"WHERE task_id = ? AND {who} ORDER BY id DESC LIMIT ?", task_id, limit)


def count(tx: Tx, task_id: str) -> int:
    return int(tx.value("SELECT COUNT(*) FROM comments WHERE task_id = ?", task_id))


def by_people_since(tx: Tx, task_id: str, since: float, after: int) -> list[Comment]:
    clauses = "WHERE task_id = ? AND id > ? AND created_at >= ? AND run_id IS NULL ORDER BY id"
    return COMMENTS.select(tx, clauses, task_id, after, since)
