"""What model requests have used: by task and tree from the runs, and by day, profile and tenant from a ledger."""

from typing import Any, Literal

from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.spend import Spend

_ADDED = "requests, input_tokens, output_tokens, cost_usd, cached_tokens, unknown_requests"
_USED = f"{_ADDED}, unpriced_tokens"
_UNPRICED = "CASE WHEN cost_usd IS NULL THEN input_tokens + output_tokens ELSE unpriced_tokens END"
_SUMS = ", ".join(f"SUM({column})" for column in (*_ADDED.split(", "), _UNPRICED))


def record(tx: Tx, task: Task, profile: str, used: Spend) -> None:
    tx.rows(
        f"""INSERT INTO ledger (day, profile, tenant, {_USED})
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (day, profile, tenant) DO UPDATE SET
               requests = ledger.requests + excluded.requests,
               input_tokens = ledger.input_tokens + excluded.input_tokens,
               output_tokens = ledger.output_tokens + excluded.output_tokens,
               cached_tokens = ledger.cached_tokens + excluded.cached_tokens,
               unknown_requests = ledger.unknown_requests + excluded.unknown_requests,
               unpriced_tokens = ledger.unpriced_tokens + excluded.unpriced_tokens,
               cost_usd = COALESCE(ledger.cost_usd + excluded.cost_usd, ledger.cost_usd, excluded.cost_usd)""",
        *(int(tx.now // 86400), profile, task.tenant or ""),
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


def start_of(tx: Tx, days: int) -> int:
    """Return when a period of this many days began. It ends with today, in UTC."""
    return (int(tx.now // 86400) - days + 1) * 86400


def total(tx: Tx, since: float = 0) -> Spend:
    return _spend(*tx.rows(f"SELECT {_SUMS} FROM ledger WHERE day >= ?", int(since // 86400))[0])


def by(tx: Tx, column: Literal["day", "profile", "tenant"], since: float = 0) -> dict[Any, Spend]:
    """Return the spend by profile or tenant. Days count from 1970, in UTC. Tasks with no tenant are under ""."""
    sql = f"SELECT {column}, {_SUMS} FROM ledger WHERE day >= ? GROUP BY {column} ORDER BY {column}"
    return {key: _spend(*sums) for key, *sums in tx.rows(sql, int(since // 86400))}


def _spend(
    requests: Any, sent: Any, received: Any, usd: float | None, cached: Any, unknown: Any, unpriced: Any
) -> Spend:
    unknown = max(int(unknown or 0), 0)  # a report may settle steps of the day before
    return Spend(
        int(requests or 0), int(sent or 0), int(received or 0), usd, int(cached or 0), unknown, int(unpriced or 0)
    )
