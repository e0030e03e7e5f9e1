"""The titles, bodies and results that a task had before they were replaced."""

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain.records import Revision, Task

REVISIONS = Table("revisions", Revision)
FIELDS = ("title", "body", "result")


def keep(tx: Tx, task: Task, changes: dict[str, object]) -> None:
    """Keep each text of the task that `changes` is about to replace."""
    for field in FIELDS:
        text = getattr(task, field)
        if text and changes.get(field, text) != text:
            REVISIONS.insert(tx, task_id=task.id, field=field, replaced_at=tx.now, text=text)


def get(tx: Tx, revision_id: int) -> Revision | None:
    return REVISIONS.first(tx, "WHERE id = ?", revision_id)


def of(tx: Tx, task_id: str) -> list[Revision]:
    return REVISIONS.select(tx, "WHERE task_id = ? ORDER BY id", task_id)
