"""The append-only record of everything that happened on a board."""

import json

from crewboard.board.connection import Tx
from crewboard.board.tables import Table, stored
from crewboard.domain.records import Event, Json
from crewboard.domain.text import clip

EVENTS = Table("events", Event, payload=json.loads)


def record(tx: Tx, task_id: str | None, kind: str, run_id: int | None = None, /, **payload: object) -> None:
    """Long text is cut: the card, run or comment holds it whole."""
    brief: Json = {k: clip(v, 2000) if isinstance(v, str) else v for k, v in payload.items() if v is not None}
    tx.rows(
        "INSERT INTO events (task_id, run_id, kind, created_at, payload) VALUES (?, ?, ?, ?, ?)",
        task_id,
        run_id,
        kind,
        tx.now,
        stored(brief) if brief else "{}",
    )
    tx.changed = True


def of(tx: Tx, task_id: str, after: int = 0, limit: int = 2**62) -> list[Event]:
    return EVENTS.select(tx, "WHERE task_id = ? AND id > ? ORDER BY id LIMIT ?", task_id, after, limit)


def happened(tx: Tx, task_id: str, kind: str, not_before: float) -> bool:
    sql = "SELECT 1 FROM events WHERE task_id = ? AND kind = ? AND created_at >= ? LIMIT 1"
    return bool(tx.rows(sql, task_id, kind, not_before))


def since(tx: Tx, after: int, limit: int = 1000) -> list[Event]:
    return EVENTS.select(tx, "WHERE id > ? ORDER BY id LIMIT ?", after, limit)


def latest_id(tx: Tx) -> int:
    return int(tx.value("SELECT MAX(id) FROM events") or 0)
