"""Whether the board is paused."""

from crewboard.board import events
from crewboard.board.connection import Tx


def paused(tx: Tx) -> str | None:
    """Why the board is paused, if it is."""
    reason: str | None = tx.value("SELECT paused FROM board")
    return reason


def pause(tx: Tx, reason: str, by: str | None = None) -> None:
    if not paused(tx):
        tx.rows("UPDATE board SET paused = ?", reason)
        events.record(tx, None, "paused", reason=reason, by=by)


def resume(tx: Tx, by: str) -> None:
    if paused(tx):
        tx.rows("UPDATE board SET paused = NULL")
        events.record(tx, None, "resumed", by=by)
