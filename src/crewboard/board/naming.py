"""The name that a board shows."""

from crewboard.board import events
from crewboard.board.connection import Tx
from crewboard.domain.kinds import EventKind


def name(tx: Tx) -> str:
    return str(tx.value("SELECT name FROM board") or tx.board)


def rename(tx: Tx, new: str) -> None:
    tx.rows("UPDATE board SET name = ?", new)
    events.record(tx, None, EventKind.RENAMED, name=new)
