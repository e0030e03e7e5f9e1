"""A task's thread."""

from crewboard.board import events, news, runs, tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Comment, Delivery, Task

COMMENTS = Table("comments", Comment)
_MOST_MATERIAL = 20
_IS_NOT_MATERIAL = "COALESCE(delivery, '') <> 'material'"


def add(tx: Tx, task_id: str, author: str, body: str, run_id: int | None, **place: str | int) -> Comment:
    """Add a comment. `place` is its `file` and `line`, if it has them."""
    events.record(tx, task_id, EventKind.COMMENTED, run_id, author=author, body=body)
    task = tasks.get(tx, task_id)
    delivery = _first_delivery(tx, task) if news.steers(tx, task, run_id) else None
    comment = COMMENTS.insert(
        tx, task_id=task_id, run_id=run_id, author=author, body=body, created_at=tx.now, delivery=delivery, **place
    )
    if delivery:
        news.note_comment(tx, task, author, run_id, comment.id)
    return comment


def keep_material(tx: Tx, task_id: str, author: str, body: str) -> None:
    """Keep a stranger's words, up to a limit. They are no event, no news and no part of a hand-off."""
    kept = tx.value("SELECT COUNT(*) FROM comments WHERE task_id = ? AND delivery = 'material'", task_id)
    if kept == _MOST_MATERIAL:
        body = "More was written by people without write access. Read it on the forge."
    if kept <= _MOST_MATERIAL:
        COMMENTS.insert(
            tx, task_id=task_id, run_id=None, author=author, body=body, created_at=tx.now, delivery=Delivery.MATERIAL
        )


def _first_delivery(tx: Tx, task: Task) -> Delivery:
    run = runs.current(tx, task)
    is_command = run and run.worker_pid and not news.is_heard_by(tx, run)
    return Delivery.UNSEEN if task.ending or is_command else Delivery.PENDING


def get(tx: Tx, comment_id: int) -> Comment | None:
    return COMMENTS.first(tx, "WHERE id = ?", comment_id)


def of(tx: Tx, task_id: str, after: int = 0) -> list[Comment]:
    return COMMENTS.select(tx, "WHERE task_id = ? AND id > ? ORDER BY id", task_id, after)


def newest(tx: Tx, task_id: str, limit: int, *, by_people: bool) -> list[Comment]:
    who = f"run_id IS NULL AND {_IS_NOT_MATERIAL}" if by_people else "run_id IS NOT NULL"
    return COMMENTS.select(tx, f"WHERE task_id = ? AND {who} ORDER BY id DESC LIMIT ?", task_id, limit)


def count(tx: Tx, task_id: str) -> int:
    return int(tx.value(f"SELECT COUNT(*) FROM comments WHERE task_id = ? AND {_IS_NOT_MATERIAL}", task_id))


def by_people_since(tx: Tx, task_id: str, since: float, after: int) -> list[Comment]:
    clauses = f"WHERE task_id = ? AND id > ? AND created_at >= ? AND run_id IS NULL AND {_IS_NOT_MATERIAL} ORDER BY id"
    return COMMENTS.select(tx, clauses, task_id, after, since)
