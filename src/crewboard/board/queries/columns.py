"""A board seen as columns: how many tasks each has, and its first few."""

from dataclasses import replace

from crewboard.board import tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.states import Status

Tally = list[tuple[str, str | None, int]]  # status, assignee, count


def tally(tx: Tx, wanted: tasks.Filter) -> Tally:
    """Return the tasks of every status and assignee that have the filter's tenant and words."""
    where, values = tasks.Filter(tenant=wanted.tenant or None, search=wanted.search, archived=True).sql()
    # Words are found sooner by reading the table in order than through an index, which the `||` rules out.
    status = "status || ''" if wanted.search else "status"
    return tx.rows(f"SELECT {status}, assignee, COUNT(*) FROM tasks WHERE {where} GROUP BY 1, 2", *values)


def first(tx: Tx, wanted: tasks.Filter, status: Status, limit: int) -> list[Task]:
    """Return a column's first tasks: unfinished ones in the order in which they start, finished ones latest first."""
    where, values = replace(wanted, status=status, assignee=None, tenant=None).sql()
    for column, value in (("assignee", wanted.assignee), ("tenant", wanted.tenant)):
        if value is not None:  # written so as not to draw the planner to the column's index, which has another order
            where += f" AND COALESCE({column}, '') = ?"
            values.append(value)
    ended = status in (Status.DONE, Status.ARCHIVED)
    ending = "NOT NULL" if ended else "NULL"
    order = tasks.ORDERS["updated" if ended else "priority"]
    sql = f"SELECT id FROM tasks WHERE {where} AND ending IS {ending} ORDER BY {order} LIMIT ?"
    return tasks.several(tx, tx.column(sql, *values, limit))


def tenants(tx: Tx, limit: int) -> list[str]:
    """Return the tenants. It hops along the index, so that it takes no longer on a large board."""
    sql = """WITH RECURSIVE found (name) AS (
                 SELECT MIN(tenant) FROM tasks WHERE tenant IS NOT NULL
                 UNION ALL SELECT (SELECT MIN(tenant) FROM tasks WHERE tenant > name) FROM found WHERE name IS NOT NULL)
             SELECT name FROM found WHERE name <> '' LIMIT ?"""
    return tx.column(sql, limit)
