"""The cards that a chat is shown when it asks how things stand. A `tenant` of None means every card."""

from crewboard.board.connection import Tx

_OF_TENANT = "? IN ('', tenant)"
_UNFINISHED = f"FROM tasks WHERE ending IS NULL AND {_OF_TENANT} AND id <> ?"


def unfinished_counts(tx: Tx, tenant: str | None, but: str) -> dict[str, int]:
    """Return how many unfinished tasks have each status."""
    return dict(tx.rows(f"SELECT status, COUNT(*) {_UNFINISHED} GROUP BY status", tenant or "", but))


def unfinished(tx: Tx, tenant: str | None, but: str, limit: int) -> list[str]:
    """Return the ids of unfinished tasks: those that wait for a person, then those that run, then the newest."""
    urgency = "CASE WHEN status IN ('blocked', 'review') THEN 0 WHEN status = 'running' THEN 1 ELSE 2 END"
    return tx.column(f"SELECT id {_UNFINISHED} ORDER BY {urgency}, seq DESC LIMIT ?", tenant or "", but, limit)


def finished(tx: Tx, tenant: str | None, limit: int) -> list[str]:
    """Return the ids of the latest tasks that are done and part of no other."""
    sql = f"""SELECT id FROM tasks WHERE status = 'done' AND ending IS NOT NULL AND part_of IS NULL AND {_OF_TENANT}
              ORDER BY moved_at DESC LIMIT ?"""
    return tx.column(sql, tenant or "", limit)
