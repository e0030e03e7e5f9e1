"""When each project's forge is next looked at, and what went wrong the last time."""

import json
from math import inf
from typing import Any, NamedTuple

from crewboard.board import pausing
from crewboard.board.connection import Tx


class Poll(NamedTuple):
    due_at: float = 0
    limited_until: float = 0  # the forge has asked for no request before this
    trouble: str | None = None


def get(tx: Tx, project: str) -> Poll:
    rows = tx.rows("SELECT due_at, limited_until, trouble FROM forge_polls WHERE project = ?", project)
    return Poll(*rows[0]) if rows else Poll()


def put(tx: Tx, project: str, poll: Poll) -> None:
    sql = """INSERT INTO forge_polls (project, due_at, limited_until, trouble) VALUES (?, ?, ?, ?)
             ON CONFLICT (project) DO UPDATE
             SET due_at = excluded.due_at, limited_until = excluded.limited_until, trouble = excluded.trouble"""
    tx.rows(sql, project, *poll)


def waits(tx: Tx, host: str | None) -> dict[str, float]:
    """Return the seconds until each forge is due, by project: those of a host, or all. A paused board has none."""
    sql = """SELECT name, COALESCE(due_at, 0) FROM projects LEFT JOIN forge_polls ON project = name
             WHERE forge IS NOT NULL AND host = COALESCE(?, host)"""
    rows = tx.rows(sql, host)
    return {name: due_at - tx.now for name, due_at in rows} if rows and not pausing.paused(tx) else {}


def is_due(tx: Tx, project: str) -> bool:
    return waits(tx, None).get(project, inf) <= 0


def replies(tx: Tx, project: str) -> dict[str, Any]:
    return dict(json.loads(tx.value("SELECT replies FROM forge_polls WHERE project = ?", project) or "{}"))


def keep_replies(tx: Tx, project: str, found: dict[str, Any]) -> None:
    tx.rows("UPDATE forge_polls SET replies = ? WHERE project = ?", json.dumps(found), project)


def look_again(tx: Tx, project: str | None = None) -> None:
    """Make one project's forge due, or all, as far as a rate limit allows."""
    tx.rows("UPDATE forge_polls SET due_at = limited_until WHERE project = COALESCE(?, project)", project)
    tx.changed = True
