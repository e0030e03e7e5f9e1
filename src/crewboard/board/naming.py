"""The name, description and icon that a board shows."""

from crewboard.board import events
from crewboard.board.connection import Tx
from crewboard.domain.kinds import EventKind


def name(tx: Tx) -> str:
    return str(tx.value("SELECT name FROM board") or tx.board)


def rename(tx: Tx, new: str) -> None:
    tx.rows("UPDATE board SET name = ?", new)
    events.record(tx, None, EventKind.RENAMED, name=new)


def description(tx: Tx) -> str | None:
    return tx.value("SELECT description FROM board") or None


def icon(tx: Tx) -> str | None:
    return tx.value("SELECT icon FROM board") or None


def describe(tx: Tx, *, description: str | None, icon: str | None) -> None:
    tx.rows("UPDATE board SET description = ?, icon = ?", description, icon)
    tx.changed = True
