"""The tasks that schedules have put up.

A firing's predecessor is looked up when it is wanted. No task holds a copy of it or a link to it, so nothing grows.
"""

from collections.abc import Collection

from crewboard.board import tasks
from crewboard.board.connection import Tx
from crewboard.board.past import NOTHING_TO_REPORT
from crewboard.board.row_mapping import rows_for
from crewboard.domain.records import Task

_IS_SILENT = f"(result = '{NOTHING_TO_REPORT}' AND tasks.id IN (SELECT task_id FROM silent_results))"
_HAS_REPORT = f"ending = 'succeeded' AND result <> '' AND NOT {_IS_SILENT}"


def add(tx: Tx, task: Task, schedule_id: int) -> None:
    tx.rows("INSERT INTO firings (task_id, schedule_id) VALUES (?, ?)", task.id, schedule_id)


def is_scheduled(tx: Tx, task: Task) -> bool:
    """Return whether a schedule put up the task, or the tree that it is part of."""
    return bool(tx.rows("SELECT 1 FROM firings WHERE task_id = ?", task.tree))


def previous(tx: Tx, task: Task) -> Task | None:
    """Return the last earlier firing of the task's schedule that succeeded and had something to say."""
    own = tx.rows("SELECT schedule_id, id FROM firings WHERE task_id = ?", task.tree)
    if not own:
        return None
    schedule_id, position = own[0]
    clauses = f"""JOIN firings ON task_id = tasks.id
                  WHERE schedule_id = ? AND firings.id < ? AND COALESCE(tenant, '') = ? AND {_HAS_REPORT}
                  ORDER BY firings.id DESC"""
    return tasks.TASKS.first(tx, clauses, schedule_id, position, task.tenant or "")


def readers(tx: Tx, task_ids: Collection[str]) -> set[str]:
    """Return the tasks that may have been handed the result of one of these as the previous firing's."""
    found: set[str] = set()
    for schedule_id, position in rows_for(tx, "SELECT schedule_id, id FROM firings WHERE task_id IN ({})", task_ids):
        found.update(_until_replaced(tx, schedule_id, position))
    return found


def _until_replaced(tx: Tx, schedule_id: int | None, position: int) -> list[str]:
    """Return the tasks of the later firings that were put up before one of those had a result of its own."""
    later = "FROM tasks JOIN firings ON task_id = tasks.id WHERE schedule_id = ? AND firings.id > ?"
    replaced_at = tx.value(f"SELECT MIN(completed_at) {later} AND {_HAS_REPORT}", schedule_id, position)
    roots = tx.column(f"SELECT tasks.id {later} AND created_at <= ?", schedule_id, position, replaced_at or tx.now)
    parts = [part for root in roots for part in tx.column("SELECT id FROM tasks WHERE root_id = ?", root)]
    return [*roots, *parts]
