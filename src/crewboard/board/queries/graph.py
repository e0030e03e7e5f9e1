"""A bounded part of the graph of links and subtasks."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import marks
from crewboard.domain.states import Status

_CONNECTED = """(part_of IS NOT NULL
    OR EXISTS (SELECT 1 FROM links WHERE parent_id = card.id)
    OR EXISTS (SELECT 1 FROM links WHERE child_id = card.id)
    OR EXISTS (SELECT 1 FROM tasks WHERE part_of = card.id))"""
# The `|| ''` keeps the planner from starting at every blocked task of the board.
_STEPS = (
    "SELECT id FROM links JOIN tasks ON id = child_id WHERE parent_id IN ({}) AND status || '' = 'blocked'",
    "SELECT id FROM links JOIN tasks ON id = parent_id WHERE child_id IN ({}) AND status || '' = 'blocked'",
    "SELECT id FROM tasks WHERE part_of IN ({}) AND status || '' = 'blocked'",
    "SELECT child_id FROM links WHERE parent_id IN ({})",
    "SELECT part_of FROM tasks WHERE id IN ({}) AND part_of IS NOT NULL",
    "SELECT parent_id FROM links WHERE child_id IN ({}) AND met = 0",
    "SELECT id FROM tasks WHERE part_of IN ({}) AND ending IS NULL",
    "SELECT parent_id FROM links WHERE child_id IN ({}) AND met = 1",
    "SELECT id FROM tasks WHERE part_of IN ({}) AND ending IS NOT NULL",
)
_COUNTS = (
    "SELECT parent_id, COUNT(*) FROM links WHERE parent_id IN ({}) GROUP BY parent_id",
    "SELECT child_id, COUNT(*) FROM links WHERE child_id IN ({}) GROUP BY child_id",
    "SELECT part_of, COUNT(*) FROM tasks WHERE part_of IN ({}) GROUP BY part_of",
    "SELECT id, 1 FROM tasks WHERE id IN ({}) AND part_of IS NOT NULL",
)


def connected(tx: Tx, status: Status, limit: int) -> list[str]:
    """Return connected tasks in the order of the queue's index, so that the search stops at the limit."""
    sql = f"SELECT id FROM tasks AS card WHERE status = ? AND {_CONNECTED} ORDER BY assignee, priority DESC, seq"
    return tx.column(f"{sql} LIMIT ?", status, limit)


def lately_done(tx: Tx, among: int) -> list[str]:
    """Return those of the last tasks to succeed that are connected and not archived, newest first."""
    sql = f"""SELECT id FROM (
                  SELECT id, part_of, status, completed_at FROM tasks WHERE ending = 'succeeded'
                  ORDER BY completed_at DESC LIMIT ?) AS card
              WHERE status = 'done' AND {_CONNECTED} ORDER BY completed_at DESC"""
    return tx.column(sql, among)


def around(tx: Tx, start: Sequence[str], limit: int) -> list[str]:
    """Return `start` and the tasks nearest to it. Each kind of neighbour takes a turn, so none crowds out the rest."""
    found = list(start)
    ring = list(start)
    while ring and len(found) < limit:
        kinds = [tx.column(f"{step.format(marks(ring))} LIMIT ?", *ring, limit * 10) for step in _STEPS]
        reached = dict.fromkeys(task_id for turn in zip_longest(*kinds) for task_id in turn if task_id)
        seen = set(found)
        ring = [task_id for task_id in reached if task_id not in seen][: limit - len(found)]
        found += ring
    return found


def degrees(tx: Tx, task_ids: Sequence[str]) -> Counter[str]:
    """Return how many links and subtask relations each task has."""
    total: Counter[str] = Counter()
    for sql in _COUNTS if task_ids else ():
        total.update(dict(tx.rows(sql.format(marks(task_ids)), *task_ids)))
    return total
