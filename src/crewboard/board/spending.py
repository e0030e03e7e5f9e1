"""What model requests have used: by task and tree from the runs, and by day, profile and tenant from a ledger."""

from typing import Any, Literal

from crewboard.board.connection import Tx
from crewboard.domain import clock
from crewboard.domain.records import Task
from crewboard.domain.spend import Spend

_QUARTER = 900  # seconds; every time zone's midnight is at the start of one
_ADDED = "requests, input_tokens, output_tokens, cost_usd, cached_tokens, unknown_requests"
_USED = f"{_ADDED}, unpriced_tokens"
_UNPRICED = "CASE WHEN cost_usd IS NULL THEN input_tokens + output_tokens ELSE unpriced_tokens END"
_SUMS = ", ".join(f"SUM({column})" for column in (*_ADDED.split(", "), _UNPRICED))


def record(tx: Tx, task: Task, profile: str, used: Spend) -> None:
    for table, column, seconds in (("ledger", "day", clock.DAY), ("fine_ledger", "quarter", _QUARTER)):
        tx.rows(
            f"""INSERT INTO {table} AS kept ({column}, profile, tenant, {_USED})
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT ({column}, profile, tenant) DO UPDATE SET
                   requests = kept.requests + excluded.requests,
                   input_tokens = kept.input_tokens + excluded.input_tokens,
                   output_tokens = kept.output_tokens + excluded.output_tokens,
                   cached_tokens = kept.cached_tokens + excluded.cached_tokens,
                   unknown_requests = kept.unknown_requests + excluded.unknown_requests,
                   unpriced_tokens = kept.unpriced_tokens + excluded.unpriced_tokens,
                   cost_usd = COALESCE(kept.cost_usd + excluded.cost_usd, kept.cost_usd, excluded.cost_usd)""",
            *(int(tx.now // seconds), profile, task.tenant or ""),
            *(used.requests, used.input_tokens, used.output_tokens, used.cost_usd, used.cached_tokens),
            *(used.unknown_requests, used.tokens_beyond_cost),
        )


def of_card(tx: Tx, task_id: str) -> Spend:
    return _spend(*tx.rows(f"SELECT {_SUMS} FROM runs WHERE task_id = ?", task_id)[0])


def of_tree(tx: Tx, task_id: str) -> Spend:
    """Return what the task and its subtasks at every level have used."""
    sql = f"""WITH RECURSIVE tree (id) AS (
                  SELECT id FROM tasks WHERE id = ? UNION ALL SELECT tasks.id FROM tree JOIN tasks ON part_of = tree.id)
              SELECT {_SUMS} FROM (
                  SELECT {_USED} FROM tree JOIN runs ON task_id = tree.id
                  UNION ALL SELECT {_USED} FROM tree JOIN purged_spend ON task_id = tree.id) AS used"""
    return _spend(*tx.rows(sql, task_id)[0])


def total(tx: Tx, since: float = 0) -> Spend:
    return _spend(*tx.rows(f"SELECT {_SUMS} FROM {_rows_since(since)}")[0])


def between(tx: Tx, start: float, end: float) -> Spend:
    return _spend(*tx.rows(f"SELECT {_SUMS} FROM {_rows_since(start)} AND quarter < ?", int(end // _QUARTER))[0])


def by(tx: Tx, column: Literal["profile", "tenant"], since: float = 0) -> dict[str, Spend]:
    """Return the spend by profile or tenant. Tasks with no tenant are under ""."""
    sql = f"SELECT {column}, {_SUMS} FROM {_rows_since(since)} GROUP BY {column} ORDER BY {column}"
    return {key: _spend(*sums) for key, *sums in tx.rows(sql)}


def _rows_since(since: float) -> str:
    """Return where a sum comes from. That of all time reads the daily ledger, which has far fewer rows."""
    return f"fine_ledger WHERE quarter >= {int(since // _QUARTER)}" if since else "ledger"


def _spend(
    requests: Any, sent: Any, received: Any, usd: float | None, cached: Any, unknown: Any, unpriced: Any
) -> Spend:
    unknown = max(int(unknown or 0), 0)  # a report may settle steps of the day before
    return Spend(
        int(requests or 0), int(sent or 0), int(received or 0), usd, int(cached or 0), unknown, int(unpriced or 0)
    )
