"""Whether the board is paused."""

from crewboard.board import events
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import stored
from crewboard.domain import reasons
from crewboard.domain.kinds import EventKind
from crewboard.domain.reasons import Reason


def paused(tx: Tx) -> str | None:
    """Return why the board is paused, in English, or None."""
    text: str | None = tx.value("SELECT paused FROM board")
    return text


def cause(tx: Tx) -> Reason | None:
    """Return why the board is paused, or None."""
    text, data = tx.rows("SELECT paused, paused_cause FROM board")[0]
    if data:
        return reasons.load(data)
    return reasons.words(text) if text else None


def pause(tx: Tx, reason: Reason | str, by: str | None = None) -> None:
    """Start no more tasks. A reason that is text is somebody's own words."""
    if not paused(tx):
        tx.rows("UPDATE board SET paused = ?, paused_cause = ?", str(reason), stored(reasons.of(reason)))
        events.record(tx, None, EventKind.PAUSED, reason=str(reason), by=by)


def resume(tx: Tx, by: str) -> None:
    if paused(tx):
        tx.rows("UPDATE board SET paused = NULL, paused_cause = NULL")
        events.record(tx, None, EventKind.RESUMED, by=by)
