"""A board seen as columns: how many tasks each has, and its first few."""

from collections.abc import Sequence

from crewboard.board import tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import marks
from crewboard.domain.records import Task
from crewboard.domain.states import Status

Tally = list[tuple[str, str | None, int]]  # status, assignee, count
_ENDED = (Status.DONE, Status.ARCHIVED)


def tally(tx: Tx, tenant: str | None) -> Tally:
    """Return how many of the tenant's tasks, or of all, have each status and assignee."""
    where, values = tasks.Filter(tenant=tenant, archived=True).sql()
    return tx.rows(f"SELECT status, assignee, COUNT(*) FROM tasks WHERE {where} GROUP BY 1, 2", *values)


def first(tx: Tx, wanted: tasks.Filter, status: Status, limit: int) -> list[Task]:
    """Return a column's first tasks: unfinished ones in the order in which they start, finished ones latest first."""
    where, values = tasks.Filter(status=status).sql()
    for column, value in (("assignee", wanted.assignee), ("tenant", wanted.tenant)):
        if value is not None:  # written so as not to draw the planner to the column's index, which has another order
            where += f" AND COALESCE({column}, '') = ?"
            values.append(value)
    ending = "NOT NULL" if status in _ENDED else "NULL"
    order = tasks.ORDERS["updated" if status in _ENDED else "priority"]
    sql = f"SELECT id FROM tasks WHERE {where} AND ending IS {ending} ORDER BY {order} LIMIT ?"
    return tasks.several(tx, tx.column(sql, *values, limit))


def arranged(tx: Tx, numbers: Sequence[int]) -> dict[str, list[str]]:
    """Return the ids of the tasks with these numbers by status, in the order of `first`."""
    if not numbers:
        return {}
    order = f"CASE WHEN ending IS NULL THEN 0 ELSE moved_at END DESC, {tasks.ORDERS['priority']}"
    found: dict[str, list[str]] = {}
    sql = f"SELECT status, id FROM tasks WHERE seq IN ({marks(numbers)}) ORDER BY {order}"
    for status, task_id in tx.rows(sql, *numbers):
        found.setdefault(status, []).append(task_id)
    return found


def numbered(tx: Tx, numbers: Sequence[int]) -> list[Task]:
    """Return the tasks with these numbers, newest first."""
    return tasks.TASKS.select(tx, f"WHERE seq IN ({marks(numbers)}) ORDER BY seq DESC", *numbers) if numbers else []


def named(tx: Tx, task_ids: Sequence[str]) -> list[Task]:
    """Return those of the tasks that exist, newest first."""
    return tasks.TASKS.select(tx, f"WHERE id IN ({marks(task_ids)}) ORDER BY seq DESC", *task_ids) if task_ids else []


def tenants(tx: Tx, limit: int) -> list[str]:
    """Return the tenants. It hops along the index, so that it takes no longer on a large board."""
    sql = """WITH RECURSIVE found (name) AS (
                 SELECT MIN(tenant) FROM tasks WHERE tenant IS NOT NULL
                 UNION ALL SELECT (SELECT MIN(tenant) FROM tasks WHERE tenant > name) FROM found WHERE name IS NOT NULL)
             SELECT name FROM found WHERE name <> '' LIMIT ?"""
    return tx.column(sql, limit)
