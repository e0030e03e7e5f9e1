"""What has run and what was finished, across the whole board."""

from crewboard.board.connection import Tx
from crewboard.board.runs import RUNS
from crewboard.board.tables import batches, marks
from crewboard.domain.records import Run


def latest_runs(tx: Tx, limit: int) -> list[Run]:
    """Live runs and then ended ones, the newest of each first."""
    live = RUNS.select(tx, "WHERE ended_at IS NULL")
    ended = RUNS.select(tx, "WHERE ended_at IS NOT NULL ORDER BY id DESC LIMIT ?", limit)
    return [*sorted(live, key=lambda run: -run.id), *ended][:limit]


def titles(tx: Tx, task_ids: list[str]) -> dict[str, str]:
    sql = "SELECT id, title FROM tasks WHERE id IN ({})"
    return {task_id: title for ids in batches(task_ids) for task_id, title in tx.rows(sql.format(marks(ids)), *ids)}


def finished_on(tx: Tx, day: int) -> list[tuple[str | None, str | None, int]]:
    """Return how many tasks succeeded on one of the ledger's days, by assignee and tenant."""
    sql = """SELECT assignee, tenant, COUNT(*) FROM tasks
             WHERE ending = 'succeeded' AND completed_at >= ? AND completed_at < ? GROUP BY assignee, tenant"""
    return tx.rows(sql, day * 86400, (day + 1) * 86400)
