"""Counts over a whole board."""

from collections import Counter

from crewboard.board.connection import Tx
from crewboard.board.queries import columns
from crewboard.domain.states import Status


def oldest_ready(tx: Tx) -> float | None:
    """Return the time of the oldest ready task. The test of `ending` picks the quickest index."""
    at: float | None = tx.value("SELECT MIN(moved_at) FROM tasks WHERE status = 'ready' AND ending IS NULL")
    return at


def wanted_again(tx: Tx, task_id: str) -> bool:
    """Return whether an archived task is unfinished again, or has an unfinished child."""
    sql = """SELECT 1 FROM tasks WHERE id = ? AND status <> 'archived'
             UNION ALL SELECT 1 FROM links JOIN tasks ON id = child_id WHERE parent_id = ? AND ending IS NULL"""
    return bool(tx.rows(sql, task_id, task_id))


def unneeded_scratch(tx: Tx, archived_before: float) -> list[str]:
    """Return the archived tasks whose scratch folder no unfinished task can read, through a link or through a tree."""
    return tx.column(
        """WITH RECURSIVE needed (id) AS (
               SELECT id FROM (
                   SELECT parent_id AS id FROM links JOIN tasks ON id = child_id WHERE ending IS NULL
                   UNION SELECT id FROM tasks WHERE ending IS NULL
                   UNION SELECT part_of FROM tasks WHERE ending IS NULL AND part_of IS NOT NULL) AS direct
               UNION SELECT tasks.id FROM tasks JOIN needed ON tasks.part_of = needed.id)
           SELECT id FROM tasks
           WHERE status = 'archived' AND workspace_kind <> 'dir' AND workspace_path IS NOT NULL AND moved_at <= ?
           EXCEPT SELECT id FROM needed""",
        archived_before,
    )


def counts(tx: Tx) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
    """Return the tasks that are not archived: by status, and by assignee and status."""
    by_status: Counter[str] = Counter()
    by_assignee: dict[str, dict[str, int]] = {}
    for status, assignee, count in columns.tally(tx, None):
        if status != Status.ARCHIVED:
            by_status[status] += count
            if assignee:
                by_assignee.setdefault(assignee, {})[status] = count
    return dict(by_status), by_assignee
