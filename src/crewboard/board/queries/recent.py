"""What has run and what was finished, across the whole board."""

from collections.abc import Iterable

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import column_for, rows_for
from crewboard.board.runs import RUNS
from crewboard.domain.records import Run
from crewboard.domain.states import Outcome

_OF_GOAL = "task_id IN (SELECT id FROM tasks WHERE root_id = ? UNION ALL SELECT id FROM tasks WHERE id = ?)"


def latest_runs(tx: Tx, limit: int) -> list[Run]:
    """Return live runs and then ended ones, the newest of each first."""
    live = RUNS.select(tx, "WHERE ended_at IS NULL")
    ended = RUNS.select(tx, "WHERE ended_at IS NOT NULL ORDER BY id DESC LIMIT ?", limit)
    return [*sorted(live, key=lambda run: -run.id), *ended][:limit]


def runs_of_goal(tx: Tx, goal_id: str, limit: int) -> list[Run]:
    """Return the runs of a goal and its subtasks, in the order of `latest_runs`."""
    return RUNS.select(tx, f"WHERE {_OF_GOAL} ORDER BY ended_at IS NOT NULL, id DESC LIMIT ?", goal_id, goal_id, limit)


def ended_as(tx: Tx, outcomes: Iterable[Outcome], limit: int, goal_id: str | None) -> list[Run]:
    """Return the latest runs with these outcomes. Each is asked for by itself, so that its index gives the order."""
    scope, values = (f"AND {_OF_GOAL}", [goal_id, goal_id]) if goal_id else ("", [])
    clauses = f"WHERE outcome = ? {scope} ORDER BY id DESC LIMIT ?"
    found = [run for outcome in outcomes for run in RUNS.select(tx, clauses, outcome, *values, limit)]
    return sorted(found, key=lambda run: -run.id)[:limit]


def goals_of(tx: Tx, task_ids: list[str]) -> list[str]:
    """Return the roots of those tasks that are subtasks."""
    sql = "SELECT DISTINCT root_id FROM tasks WHERE id IN ({}) AND root_id IS NOT NULL"
    return column_for(tx, sql, task_ids)


def waited_from(tx: Tx, run_ids: list[int]) -> dict[int, float]:
    """Return, for each run, when its task's run before it ended, or else when the task was made."""
    sql = """SELECT run.id, COALESCE(
                     (SELECT ended_at FROM runs WHERE task_id = run.task_id AND id < run.id ORDER BY id DESC LIMIT 1),
                     tasks.created_at)
             FROM runs AS run JOIN tasks ON tasks.id = run.task_id WHERE run.id IN ({})"""
    return dict(rows_for(tx, sql, run_ids))


def titles(tx: Tx, task_ids: list[str]) -> dict[str, str]:
    return dict(rows_for(tx, "SELECT id, title FROM tasks WHERE id IN ({})", task_ids))


def finished_between(tx: Tx, start: float, end: float) -> list[tuple[str | None, str | None, int]]:
    """Return how many tasks succeeded in this time, by assignee and tenant."""
    sql = """SELECT assignee, tenant, COUNT(*) FROM tasks
             WHERE ending = 'succeeded' AND completed_at >= ? AND completed_at < ? GROUP BY assignee, tenant"""
    return tx.rows(sql, start, end)
