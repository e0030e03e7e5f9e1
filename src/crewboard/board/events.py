"""The append-only record of everything that happened on a board."""

from crewboard.board import past
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table, stored
from crewboard.domain.kinds import EVENT_KINDS, EventKind
from crewboard.domain.records import Event, Json
from crewboard.domain.text import clip

EVENTS = Table("events", Event, kind=lambda kind: EVENT_KINDS.get(kind, kind))
_NOT_CHANGES = (EventKind.CREATED, EventKind.PROMOTED)


def record(tx: Tx, task_id: str | None, kind: EventKind, run_id: int | None = None, /, **payload: object) -> None:
    """Add an event, and update what `past` keeps. Long text is cut: the task, run or comment holds it whole."""
    brief: Json = {
        name: clip(value, 2000) if isinstance(value, str) else value
        for name, value in payload.items()
        if value is not None
    }
    tx.rows(
        "INSERT INTO events (task_id, run_id, kind, created_at, payload) VALUES (?, ?, ?, ?, ?)",
        task_id,
        run_id,
        kind,
        tx.now,
        stored(brief) if brief else "{}",
    )
    tx.changed = True
    if task_id:
        tx.with_events.append(task_id)
    if task_id and not run_id and kind not in _NOT_CHANGES:
        past.note_change(tx, task_id)
    if task_id and kind == EventKind.EDITED:
        past.note_edit(tx, task_id)


def of(tx: Tx, task_id: str, after: int = 0, limit: int = 2**62) -> list[Event]:
    return EVENTS.select(tx, "WHERE task_id = ? AND id > ? ORDER BY id LIMIT ?", task_id, after, limit)


def has_kind(tx: Tx, kind: str) -> bool:
    """Return whether any event is of this kind. It reads them all."""
    return bool(tx.rows("SELECT 1 FROM events WHERE kind = ? LIMIT 1", kind))


def since(tx: Tx, after: int, limit: int = 1000) -> list[Event]:
    return EVENTS.select(tx, "WHERE id > ? ORDER BY id LIMIT ?", after, limit)


def latest_id(tx: Tx) -> int:
    return int(tx.value("SELECT MAX(id) FROM events") or 0)


def latest_id_in_tree(tx: Tx, root_id: str) -> int:
    """Return the id of the newest event of a root or any of its subtasks."""
    of_each = "SELECT MAX(events.id) FROM events WHERE task_id = tasks.id"
    return int(tx.value(f"SELECT MAX(({of_each})) FROM tasks WHERE root_id = ? OR id = ?", root_id, root_id) or 0)
