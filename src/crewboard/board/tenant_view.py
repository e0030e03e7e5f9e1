"""Reading a board as if it held only some tenants' work.

Each query is given its own version of every table that it names, so no query has to remember the rule.
"""

import re
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from typing import Any

from crewboard.board import schedules
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import marks


def _is_our_task(column: str) -> str:
    return f"EXISTS (SELECT 1 FROM {{schema}}.tasks AS ours WHERE ours.id = t.{column} AND ours.tenant IN {{tenants}})"


_OUR_PROJECTS = "(SELECT project FROM {schema}.tasks WHERE tenant IN {tenants})"
_OF_A_TASK = [
    "allowances",
    "chat_contexts",
    "comments",
    "events",
    "files",
    "firings",
    "folder_changes",
    "forge_threads",
    "landings",
    "news",
    "outages",
    "outbox",
    "packed_runs",
    "progress_messages",
    "purged_spend",
    "questions",
    "revisions",
    "runs",
    "shown_work",
    "silent_results",
    "snapshot_waivers",
    "sources",
    "spans",
    "subscriptions",
    "traces",
    "transcripts",
]

_SEARCH = ["search_progress", *(f"search_pieces{part}" for part in ("", "_config", "_data", "_docsize", "_idx"))]

# Which rows `t` of each table are seen. A test requires every table of a board here.
ROWS = {
    "tasks": "COALESCE(tenant, '') IN {tenants}",  # written so as not to draw the planner from a query's own index
    **dict.fromkeys(["ledger", "fine_ledger", "memories", "brandings", "purged_runs"], "tenant IN {tenants}"),
    **dict.fromkeys(_OF_A_TASK, _is_our_task("task_id")),
    **dict.fromkeys(["merge_queues", "forge_polls"], f"project IN {_OUR_PROJECTS}"),
    **dict.fromkeys(["audit", "imported_memories", "purged", "request_keys", "taken_issues"], "1 = 0"),
    **dict.fromkeys(["board", "hosts", "sent_parts"], "1 = 1"),  # the last has only numbers
    **dict.fromkeys(_SEARCH, "1 = 0"),
    "links": f"{_is_our_task('parent_id')} AND {_is_our_task('child_id')}",
    "projects": f"name IN {_OUR_PROJECTS}",
    "schedules": "id IN {schedules}",
}
# Why the board is paused, and what it has spent today, are about everyone's work.
_COLUMNS = {
    "board": """name, description, icon, day, 0 AS day_tokens, 0 AS day_usd, CAST(NULL AS TEXT) AS paused_cause,
                CASE WHEN paused IS NOT NULL THEN 'ask an admin why' END AS paused"""
}
_WITH = re.compile(r"\s*WITH(?: RECURSIVE)?\s", re.IGNORECASE)


def of(whole: Tx, tenants: Sequence[str]) -> Tx:
    """Return a reading transaction in which only these tenants' rows exist."""

    @cache
    def our_schedules() -> str:
        ids = [str(one.id) for one in schedules.everything(whole) if one.tenant in tenants]
        return f"({', '.join(ids) or 'NULL'})"

    def rows(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        named = [word for word in dict.fromkeys(re.findall(r"\w+", sql)) if word in ROWS]
        if not named:
            return whole.rows(sql, *parameters)
        views = ", ".join(_view(table, whole.schema, tenants, our_schedules) for table in named)
        values = [*tenants] * (views.count("?") // len(tenants))
        own_with = _WITH.match(sql)
        rest = f", {sql[own_with.end() :]}" if own_with else sql
        return whole.rows(f"WITH RECURSIVE {views} {rest}", *values, *parameters)

    view = copy(whole)
    view.rows = rows
    view.is_partial = True
    return view


def is_foreign(tx: Tx, task_id: str, tenants: Sequence[str]) -> bool:
    """Return whether the board has this task, and it belongs to none of these tenants."""
    return any(tenant not in tenants for (tenant,) in tx.all_rows("SELECT tenant FROM tasks WHERE id = ?", task_id))


def _view(table: str, schema: str, tenants: Sequence[str], our_schedules: Callable[[], str]) -> str:
    ids = our_schedules() if table == "schedules" else ""
    seen = ROWS[table].format(schema=schema, tenants=f"({marks(tenants)})", schedules=ids)
    return f"{table} AS NOT MATERIALIZED (SELECT {_COLUMNS.get(table, '*')} FROM {schema}.{table} AS t WHERE {seen})"
